//! Removals, locks, suspensions and roles. Each is a mark on one row, so it is undone by taking the mark off.

use std::{sync::Arc, time::Duration};

use braid_accounts::{Act, Body, Change, Kind, Record, Standing};
use braid_domain::{Mark, PostId, Profile, Revision, Role, StoredPost, UserKey, now};
use braid_queries::{
    Error::{NoPost, NoUser},
    FindStanding, View,
};

use crate::{Actor, Commands, Error, IfMatch, Result, limits, records::act};

const TIMERS_EVERY: Duration = Duration::from_secs(1);
const TIMERS_AT_ONCE: usize = 100;

impl Commands {
    /// Removes or locks a post, or undoes that. A repeat is not logged again.
    pub async fn mark_post(
        &self,
        actor: &Actor,
        id: &PostId,
        mark: Mark,
        on: bool,
        reason: String,
    ) -> Result<()> {
        limits::reason(&reason)?;
        let StoredPost { post, revision, .. } = self.stored_post(id).await?;
        let author = self.author(post.author.as_ref()).await?;
        actor.check_rank(author.as_ref().and_then(|author| author.role))?;
        let (was_on, actions) = match mark {
            Mark::Removed => (post.removed, ["restore_post", "remove_post"]),
            Mark::Locked => (post.locked, ["unlock", "lock"]),
        };
        if was_on != on {
            let logged = act(actions[usize::from(on)], id, author.map(|author| author.name));
            self.add(vec![actor.did(Act { reason, ..logged })]).await?;
        }
        let marked =
            self.compare_and_set(&self.stores.posts, revision, IfMatch::Any, |store, revision| {
                let id = id.clone();
                async move { store.set_mark(id, mark, on, revision).await }
            });
        self.send(marked.await?.ok_or(NoPost)?).await.map(drop)
    }

    /// Deletes anyone's post for good, on an operator's word.
    pub async fn erase_post(&self, id: PostId) -> Result<()> {
        let author = self.author(self.stored_post(&id).await?.post.author.as_ref()).await?;
        self.add(vec![Actor::SHELL.did(act("delete_post", &id, author.map(|it| it.name)))]).await?;
        self.make_tombstone(id).await
    }

    /// Suspends an account until a time, or with none ends its suspension.
    pub async fn suspend(
        &self,
        view: &View,
        actor: &Actor,
        user: &UserKey,
        until: Option<i64>,
        reason: String,
    ) -> Result<()> {
        limits::reason(&reason)?;
        limits::require(until.is_none_or(|until| until > now()), "`until` must be in the future")?;
        let found = view.get(FindStanding(user.clone())).await?;
        actor.check_rank(found.role)?;
        limits::require(actor.name.as_ref() != Some(&found.name), "nobody can suspend themself")?;
        let (action, end) = (
            if until.is_some() { "suspend" } else { "unsuspend" },
            until.filter(|&it| it < Profile::FOR_GOOD),
        );
        let logged =
            Act { reason, until: end, ..act(action, found.name.clone(), Some(found.name)) };
        let timer = end.map(|end| Record {
            id: Record::id_at(end * 1_000_000),
            ..Record::new(None, Body::Timer(user.clone()))
        });
        let records =
            timer.into_iter().chain([actor.did(logged)]).filter(|_| found.suspended_until != until);
        self.set_standing(
            user,
            Standing::SuspendedUntil(until),
            found.revision,
            IfMatch::Any,
            records.collect(),
        )
        .await
    }

    pub async fn set_role(&self, view: &View, user: &UserKey, role: Option<Role>) -> Result<()> {
        let found = view.get(FindStanding(user.clone())).await?;
        let action = match role {
            Some(Role::Moderator) => "grant_moderator",
            Some(Role::Admin) => "grant_admin",
            None => "revoke_role",
        };
        let logged = Actor::SHELL.did(act(action, found.name.clone(), Some(found.name)));
        let records = Vec::from_iter((found.role != role).then_some(logged));
        self.set_standing(user, Standing::Role(role), found.revision, IfMatch::Any, records).await
    }

    /// Ends suspensions as they run out, for ever. That is a write like any other, so no read depends on the time.
    pub async fn keep_ending_suspensions(self: Arc<Self>) {
        loop {
            // The guards log what fails, and the timer stays open.
            let _ = self.end_suspensions().await;
            tokio::time::sleep(TIMERS_EVERY).await;
        }
    }

    async fn end_suspensions(&self) -> Result<()> {
        let due = Some(Record::id_at(now() * 1_000_000 + 1));
        for timer in self.records(Kind::Timer, due, TIMERS_AT_ONCE).await? {
            let Body::Timer(user) = &timer.body else { continue };
            let users = vec![user.clone()];
            let found =
                self.stores.accounts.call(|store| async move { store.profiles(users).await });
            if let Some(found) = found.await?.pop()
                && found.value.suspended_until.is_some_and(|until| until <= now())
            {
                let logged = act("unsuspend", found.value.name.clone(), Some(found.value.name));
                let logged = vec![Actor::SHELL.did(Act { reason: "It ran out.".into(), ..logged })];
                // It must not end a suspension that has taken this one's place.
                let unchanged = IfMatch::OneOf(vec![found.revision]);
                self.set_standing(
                    user,
                    Standing::SuspendedUntil(None),
                    found.revision,
                    unchanged,
                    logged,
                )
                .await?;
            }
            self.commit(Some(Change::Record(Record { open: false, ..timer })), Vec::new()).await?;
        }
        Ok(())
    }

    async fn set_standing(
        &self,
        user: &UserKey,
        standing: Standing,
        read: Revision,
        if_match: IfMatch,
        records: Vec<Record>,
    ) -> Result<()> {
        let written =
            self.compare_and_set(&self.stores.accounts, read, if_match, |store, revision| {
                let (change, records) =
                    (Change::Account(user.clone(), standing, revision), records.clone());
                async move { store.act(Some(change), records).await }
            });
        let batch = written.await?.ok_or(NoUser)?;
        Ok(self.stores.journal.publish(Some(batch)).await?)
    }

    pub(crate) async fn stored_post(&self, id: &PostId) -> Result<StoredPost> {
        let ids = vec![id.clone()];
        Ok(self
            .stores
            .posts
            .call(|store| async move { store.posts(ids).await })
            .await?
            .pop()
            .ok_or(NoPost)?)
    }

    /// `None` for nobody, and for an account that is deleted.
    pub(crate) async fn author(&self, user: Option<&UserKey>) -> Result<Option<Profile>> {
        let Some(user) = user else { return Ok(None) };
        match self.stored_profile(user).await {
            Err(Error::Read(NoUser)) => Ok(None),
            found => found.map(Some),
        }
    }
}
