//! Flags: storing what the rules find, and what moderators do with them.

use std::collections::HashSet;

use braid_commands::Actor;
use braid_dataflow::{Flag, FlagChange, Rule, Subject};
use braid_domain::{PostId, UserKey, now_micros};
use braid_queries::{Paging, cursor, shapes::Page};
use itertools::Itertools;

use crate::{
    Error, FlagState,
    FlagState::{Dismissed, Open, Voided},
    Flags, Result, StoredFlag, Streams, Tried, call,
    message::Profiles,
    model::subject,
    shapes::{self, time},
};

const MOST_COMPARED: usize = 1000;

impl Streams {
    pub async fn flags(
        &self,
        state: Option<FlagState>,
        paging: Paging,
    ) -> Result<Page<shapes::Flag>> {
        let (which, after) = (state.map_or(Flags::All, Flags::State), paging.after('f')?);
        let mut flags = call!(self.store, flags(which, after, limit = paging.limit + 1))?;
        let next_cursor =
            paging.cut(&mut flags).map(|it| cursor('f', &(it.created_at, &it.flag.id)));
        let users = flags.iter().flat_map(|it| accounts(&it.flag)).map(UserKey::stored);
        let profiles = self.profiles(users.collect()).await?;
        Ok(Page { items: flags.iter().map(|it| shape(it, &profiles)).collect(), next_cursor })
    }

    /// Dismisses a flag, whose votes then count in trends again, or reopens it.
    pub async fn dismiss(
        &self,
        actor: &Actor,
        id: &str,
        dismiss: bool,
        reason: &str,
    ) -> Result<()> {
        let (from, to, action) = if dismiss {
            (Open, Dismissed, "dismiss_flag")
        } else {
            (Dismissed, Open, "reopen_flag")
        };
        match self.flag(id).await?.state {
            Voided => Err(Error::Conflict("the flag's votes are voided: undo that first")),
            state if state == to => Ok(()),
            _ => {
                self.commands.log(actor, action, id, reason).await?;
                self.move_flag(id, from, to).await
            }
        }
    }

    /// The flag is marked first, so that if this is cut short it can be repeated or undone.
    pub async fn void(&self, actor: &Actor, id: &str, reason: &str) -> Result<()> {
        let StoredFlag { state, flag, .. } = self.flag(id).await?;
        if state == Dismissed || !flag.rule.is_about_votes() {
            return Err(Error::Conflict("the flag is dismissed, or has no votes"));
        }
        self.check_targets(actor, &flag).await?;
        self.commands.log(actor, "void_votes", id, reason).await?;
        self.move_flag(id, Open, Voided).await?;
        Ok(self.commands.void_votes(votes(&flag).collect(), true).await?)
    }

    /// Puts back the votes that no other voided flag covers, and reopens the flag.
    pub async fn unvoid(&self, actor: &Actor, id: &str, reason: &str) -> Result<()> {
        let StoredFlag { state: Voided, flag, .. } = self.flag(id).await? else { return Ok(()) };
        self.check_targets(actor, &flag).await?;
        self.commands.log(actor, "restore_votes", id, reason).await?;
        let others = self.some_flags(Flags::VoidedSince(flag.start)).await?;
        let others = others.iter().filter(|other| other.flag.id != id);
        let covered: HashSet<_> = others.flat_map(|other| votes(&other.flag)).collect();
        let free = votes(&flag).filter(|vote| !covered.contains(vote)).collect();
        self.commands.void_votes(free, false).await?;
        self.move_flag(id, Voided, Open).await
    }

    /// Can be repeated. Gives whether it added a flag.
    pub(crate) async fn store_change(&self, change: FlagChange) -> Tried<bool> {
        let flag = match change {
            FlagChange::Raised(flag) => flag,
            FlagChange::Withdrawn(id) => {
                return call!(self.store, delete_open_flag(id)).map(|()| false);
            }
        };
        let found = self.some_flags(Flags::About(subject(&flag).into(), flag.start)).await?;
        if found.iter().any(|it| it.flag == flag) {
            return Ok(false);
        }
        // A run that is read again lacks the posts that were deleted since, and so may have another id.
        let is_same_run = |StoredFlag { flag: old, .. }: &StoredFlag| {
            [old.rule, flag.rule] == [Rule::PostRun; 2]
                && old.id != flag.id
                && old.start <= flag.end
        };
        if found.iter().any(is_same_run) {
            return Ok(false);
        }
        let new = StoredFlag { created_at: now_micros(), state: Open, flag: flag.clone() };
        if call!(self.store, add_flags(flags = vec![new]))? > 0 {
            return Ok(true);
        }
        call!(self.store, update_flag(flag)).map(|()| false)
    }

    async fn check_targets(&self, actor: &Actor, flag: &Flag) -> Result<()> {
        let voters = self.profiles(accounts(flag).map(UserKey::stored).collect()).await?;
        Ok(voters.0.values().try_for_each(|voter| actor.check_rank(voter.role))?)
    }

    async fn move_flag(&self, id: &str, from: FlagState, to: FlagState) -> Result<()> {
        if call!(self.store, move_flag(id = id.into(), from, to))?
            || self.flag(id).await?.state == to
        {
            return Ok(());
        }
        Err(Error::Conflict("another moderator has just changed the flag"))
    }

    async fn flag(&self, id: &str) -> Result<StoredFlag> {
        self.some_flags(Flags::Id(id.into())).await?.pop().ok_or(Error::NoFlag)
    }

    async fn some_flags(&self, which: Flags) -> Tried<Vec<StoredFlag>> {
        call!(self.store, flags(which, after = None, limit = MOST_COMPARED))
    }
}

fn votes(flag: &Flag) -> impl Iterator<Item = (UserKey, PostId)> {
    let acts = flag.evidence.iter().filter(|_| flag.rule.is_about_votes());
    acts.map(|act| (UserKey::stored(act.account.clone()), PostId::stored(act.target.clone())))
}

fn accounts(flag: &Flag) -> impl Iterator<Item = &str> {
    let followed = flag.evidence.iter().filter(|_| flag.rule == Rule::FollowRun);
    let actors = flag.evidence.iter().map(|act| act.account.as_str());
    actors.chain(followed.map(|act| act.target.as_str())).unique()
}

fn shape(StoredFlag { created_at, state, flag }: &StoredFlag, profiles: &Profiles) -> shapes::Flag {
    let on_posts = flag.evidence.iter().filter(|_| flag.rule != Rule::FollowRun);
    let votes = on_posts.clone().filter(|_| flag.rule.is_about_votes());
    let votes = votes.map(|act| shapes::FlaggedVote {
        name: profiles.name(&act.account),
        post_id: act.target.to_string(),
        value: act.value,
        cast_at: time(act.time),
    });
    shapes::Flag {
        id: flag.id.clone(),
        rule: flag.rule.name(),
        subject: match &flag.subject {
            Subject::Account(key) => profiles.name(key),
            Subject::Post(id) => id.to_string(),
        },
        window: shapes::Window { start: time(flag.start), end: time(flag.end) },
        evidence: shapes::Evidence {
            accounts: accounts(flag).map(|key| profiles.name(key)).collect(),
            posts: on_posts.map(|act| act.target.to_string()).unique().collect(),
            votes: votes.collect(),
        },
        state: *state,
        created_at: time(*created_at),
    }
}
