//! Who sees what. Every post and every user in a list gets into an answer through [`Viewer::sees`].

use std::cell::RefCell;

use braid_domain::{State, UserKey};
use braid_graph::Relation;
use braid_replica::{Number, Post, User};
use foldhash::HashMap;
use futures::try_join;

use crate::{Error, Result, Source};

/// The reader of one query. The default is someone who is signed out.
#[derive(Default)]
pub struct Viewer {
    pub number: Option<Number>,
    /// For the task routes, which have no submissions.
    pub comments_only: bool,
    /// For the posts that are not visible and have been looked under, whether a visible reply is below.
    pub leads_to_replies: RefCell<HashMap<Number, bool>>,
    /// Sorted.
    hidden: Vec<Number>,
}

/// Where something is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Where posts and people come unasked, and so mutes count as well as blocks.
    Feed,
    /// A profile, a thread, or a list of users.
    Elsewhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    /// The post or the account is deleted, for everyone.
    Deleted,
    /// A moderator removed the post or suspended the account.
    Removed,
    /// A block or a mute hides it from this viewer.
    Hidden,
}

impl Viewer {
    pub async fn find(source: &impl Source, user: Option<&UserKey>, place: Place) -> Result<Self> {
        let Some(user) = user else { return Ok(Self::default()) };
        let me = [source.user_number(user.as_str())?.ok_or(Error::NoUser)?];
        let (mut hidden, blocked_by, muted) = try_join!(
            source.neighbours(&me, Relation::Blocking),
            source.neighbours(&me, Relation::BlockedBy),
            source.neighbours(if place == Place::Feed { &me } else { &[] }, Relation::Muting),
        )?;
        hidden.extend(blocked_by.into_iter().chain(muted));
        // Each list is nearly in order already, which this sort makes use of.
        hidden.sort();
        Ok(Self { number: Some(me[0]), hidden, ..Self::default() })
    }

    /// A viewer from whom nothing is hidden.
    pub fn unfiltered(number: Number) -> Self {
        Self { number: Some(number), ..Self::default() }
    }

    pub fn of_tasks() -> Self {
        Self { comments_only: true, ..Self::default() }
    }

    /// Judges a user, or a post and its author if it has one.
    #[inline]
    pub fn sees(&self, user: Option<(Number, &User<'_>)>, post: Option<&Post<'_>>) -> Visibility {
        if post.is_some_and(|post| post.deleted)
            || user.is_some_and(|(_, it)| it.state == State::Deleted)
        {
            Visibility::Deleted
        } else if post.is_some_and(|post| post.removed)
            || user.is_some_and(|(_, it)| it.suspended_until.is_some())
        {
            Visibility::Removed
        } else if user.is_some_and(|(number, _)| self.hidden.binary_search(&number).is_ok()) {
            Visibility::Hidden
        } else {
            Visibility::Visible
        }
    }

    /// Whether the viewer is a moderator or an admin, and so may read what is removed.
    pub async fn is_staff(&self, source: &impl Source) -> Result<bool> {
        Ok(source.users(self.number.as_slice()).await?.iter().any(|me| me.role.is_some()))
    }

    /// Whether a user has a place in lists of users.
    pub fn lists(&self, number: Number, user: &User<'_>) -> bool {
        user.is_active() && self.sees(Some((number, user)), None) == Visibility::Visible
    }

    /// Those whom [`Self::sees`] would find hidden, sorted, so that a query need not read their lists.
    pub fn hidden(&self) -> &[Number] {
        &self.hidden
    }
}
