//! What commands need to know before they write.

use braid_domain::{
    CompactString, Login, PostId, Revision, Role, TokenHash, UserKey, UserName, fold,
};
use braid_graph::Relation;
use braid_replica::{Listing, Number, Sort, User};
use foldhash::HashSet;
use futures::try_join;

use super::{
    people::{active, user_number},
    shown::{Shown, find_post, lineage},
};
use crate::{
    Error, Query, Result, Source,
    viewer::{Viewer, Visibility},
};

/// A login, expired or not.
#[derive(Clone)]
pub struct FindLogin(pub TokenHash);

/// What moderation needs to know of an active account.
#[derive(Clone)]
pub struct FindStanding(pub UserKey);

pub struct Standing {
    pub name: UserName,
    pub role: Option<Role>,
    pub suspended_until: Option<i64>,
    pub revision: Revision,
}

/// The revision of an active account.
#[derive(Clone)]
pub struct FindUser(pub UserKey);

/// The revision of the pair of one user and another, who must be active.
#[derive(Clone)]
pub struct FindPair(pub UserKey, pub UserKey);

/// A post that is stored, deleted or not, as it stands to a user.
#[derive(Clone)]
pub struct FindPost {
    pub id: PostId,
    pub user: UserKey,
    pub intent: Intent,
}

/// What the user means to do to a post, which decides the blocks that count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// None does.
    TakeBack,
    /// Its author's does.
    Vote,
    /// Those of its ancestors' authors do.
    Edit,
    /// Both of those do, and the user's own block of its author.
    Reply,
}

/// Those of some users whose accounts are active.
#[derive(Clone)]
pub struct FindUsers(pub Vec<UserKey>);

/// A guess at the revision of a user's preference on a subject.
#[derive(Clone)]
pub struct FindPreference(pub UserKey, pub CompactString);

/// Whether a community has any.
#[derive(Clone)]
pub struct HasPosts(pub CompactString);

pub struct FoundPost {
    pub revision: Revision,
    pub community: CompactString,
    /// Whether it is deleted or removed, or its author's account is.
    pub gone: bool,
    pub removed: bool,
    pub is_own: bool,
    /// Whether it has a title or a link, and so needs no content.
    pub has_heading: bool,
    /// Whether a block bars what the user means to do.
    pub blocked: bool,
    /// Whether the user means to reply, and it or a post above it is locked.
    pub locked: bool,
    /// A guess at the revision of the user's vote.
    pub vote_revision: Revision,
}

impl Query for FindLogin {
    type Output = Option<Login>;

    async fn run(&self, source: &impl Source) -> Result<Option<Login>> {
        source.login(self.0).await
    }
}

impl Query for FindUser {
    type Output = Revision;

    async fn run(&self, source: &impl Source) -> Result<Revision> {
        Ok(active(source, user_number(source, &self.0)?).await?.revision.unwrap_or(0))
    }
}

impl Query for FindStanding {
    type Output = Standing;

    async fn run(&self, source: &impl Source) -> Result<Standing> {
        let User { name, role, suspended_until, revision, .. } =
            active(source, user_number(source, &self.0)?).await?;
        Ok(Standing {
            name: UserName::stored(name),
            role,
            suspended_until,
            revision: revision.unwrap_or(0),
        })
    }
}

impl Standing {
    /// Whether a service key may act for the account.
    pub fn is_ordinary(&self) -> bool {
        self.role.is_none() && self.suspended_until.is_none()
    }
}

impl Query for FindPair {
    type Output = Revision;

    async fn run(&self, source: &impl Source) -> Result<Revision> {
        let (one, other) = (user_number(source, &self.0)?, user_number(source, &self.1)?);
        let (_, (_, revision)) = try_join!(active(source, other), source.pair(one, other))?;
        Ok(revision)
    }
}

impl Query for FindUsers {
    type Output = Vec<UserKey>;

    async fn run(&self, source: &impl Source) -> Result<Vec<UserKey>> {
        let numbers =
            self.0.iter().filter_map(|user| source.user_number(user.as_str()).transpose());
        let users = source.users(&numbers.collect::<Result<Vec<_>>>()?).await?;
        Ok(users
            .iter()
            .filter(|user| user.is_active())
            .map(|user| UserKey::stored(user.key))
            .collect())
    }
}

impl Query for FindPreference {
    type Output = Revision;

    async fn run(&self, source: &impl Source) -> Result<Revision> {
        let Ok(at) = source.replica() else { return Ok(0) };
        Ok(at.preference_revision(user_number(source, &self.0)?, &self.1)?)
    }
}

impl Query for FindPost {
    type Output = FoundPost;

    async fn run(&self, source: &impl Source) -> Result<FoundPost> {
        let shown =
            find_post(source, &Viewer::default(), self.id.as_str()).await?.ok_or(Error::NoPost)?;
        let (user, extras) = (user_number(source, &self.user)?, shown.post.extras());
        let votes = source.replica().ok().map(|at| at.votes(user, &[shown.number])).transpose()?;
        let most = if matches!(self.intent, Intent::Reply | Intent::Edit) { usize::MAX } else { 0 };
        let above = lineage(source, &Viewer::default(), &shown, most).await?;
        let is_locked = extras.locked || above.iter().any(|it| it.post.extras().locked);
        Ok(FoundPost {
            revision: shown.post.revision.unwrap_or(0),
            community: shown.post.community.into(),
            gone: !shown.is_visible(),
            removed: shown.is(Visibility::Removed),
            locked: is_locked && self.intent == Intent::Reply,
            is_own: shown.post.author == Some(user),
            has_heading: extras.title.or(extras.url).is_some(),
            blocked: self.is_blocked(source, user, &shown, &above).await?,
            vote_revision: votes.map_or(0, |votes| votes[0].1),
        })
    }
}

impl FindPost {
    async fn is_blocked(
        &self,
        source: &impl Source,
        user: Number,
        shown: &Shown<'_>,
        above: &[Shown<'_>],
    ) -> Result<bool> {
        if self.intent == Intent::TakeBack {
            return Ok(false);
        }
        if let Some(author) = shown.post.author.filter(|&author| author != user) {
            let ([mine, theirs], _) = source.pair(user, author).await?;
            if theirs.blocks || mine.blocks && self.intent == Intent::Reply {
                return Ok(true);
            }
        }
        if above.is_empty() {
            return Ok(false);
        }
        let blockers = HashSet::from_iter(source.neighbours(&[user], Relation::BlockedBy).await?);
        let mut authors =
            above.iter().filter(|it| !it.is(Visibility::Deleted)).filter_map(|it| it.post.author);
        Ok(authors.any(|author| blockers.contains(&author)))
    }
}

impl Query for HasPosts {
    type Output = bool;

    async fn run(&self, source: &impl Source) -> Result<bool> {
        let owner = Vec::from_iter(source.community_number(&fold(&self.0))?);
        Ok(!source.listed(&[(Listing::Community, owner)], Sort::New, None, 1).await?.is_empty())
    }
}
