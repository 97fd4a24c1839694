//! A post, which the task routes call a comment.

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use crate::{
    Invalid, Order, Revision, SortKey, UserKey, fold, notification::time_and_number, string_type,
};

/// The last second that RFC 3339 can write in every time zone. The first is 0.
pub const MAX_TIMESTAMP: i64 = 253_402_207_200;

/// The largest size of `ups` or `downs`, which every JSON reader holds exactly.
pub const MAX_SCORE: i64 = 1 << 52;

/// A post as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Post {
    pub id: PostId,
    /// `None` for nobody. A deleted post keeps its author, unseen, until that account is purged.
    pub author: Option<UserKey>,
    /// It may name a post that does not exist.
    pub parent: Option<PostId>,
    /// As spelled, and empty for none.
    pub community: CompactString,
    /// Empty once deleted, like the next three.
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// An import makes none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    pub created_at: i64,
    pub edited_at: Option<i64>,
    pub ups: i64,
    pub downs: i64,
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub locked: bool,
}

/// What a moderator can put on a post, and take off again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Only moderators see its text.
    Removed,
    /// Nobody replies beneath it.
    Locked,
}

/// An account that a post names with `@`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub user: UserKey,
    /// When the post, or an edit, first named it, in epoch microseconds.
    pub at: i64,
    /// The post's revision just after that.
    pub revision: Revision,
}

/// A post whose `ups` and `downs` count the votes cast here, with its two revisions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredPost {
    pub post: Post,
    /// Of all but `ups` and `downs`.
    pub revision: Revision,
    /// Of `ups` and `downs`. They have their own, so that votes cannot starve an edit.
    pub score_revision: Revision,
}

/// A post's counters, at its `score_revision`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    pub post: PostId,
    pub author: Option<UserKey>,
    pub ups: i64,
    pub downs: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vote {
    pub user: UserKey,
    pub post: PostId,
    /// 1 adds to `ups` and -1 to `downs`. 0 is the tombstone of a withdrawn vote.
    pub value: i8,
    /// When it was cast, in epoch microseconds, unless that was before such times were stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<i64>,
    /// The value that a moderator voided. It stays when that is undone, and goes when the user votes again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voided: Option<i8>,
}

impl Post {
    pub fn sort_key(&self, order: Order) -> SortKey {
        SortKey::new(order, self.ups, self.created_at, &self.id)
    }

    /// What is left of it once it is deleted.
    pub fn into_tombstone(self) -> Self {
        let Self { id, author, parent, community, created_at, ups, downs, removed, locked, .. } =
            self;
        Self {
            id,
            author,
            parent,
            community,
            created_at,
            ups,
            downs,
            deleted: true,
            removed,
            locked,
            ..Self::default()
        }
    }

    /// The name under which its community lists it.
    pub fn community_key(&self) -> Option<CompactString> {
        (!self.community.is_empty()).then(|| fold(&self.community))
    }
}

string_type! {
    /// The id of a post: the task routes' `cid`.
    PostId
}

impl PostId {
    pub const MAX_BYTES: usize = 128;

    /// Checks an id. An error means that no post can have it.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        if !(1..=Self::MAX_BYTES).contains(&text.len()) || text.chars().any(char::is_control) {
            return Err(Invalid("a post id is 1 to 128 bytes, with no control character"));
        }
        Ok(Self(text.into()))
    }

    /// Whether an id names a Reddit submission, which the task routes never show.
    #[inline]
    pub fn is_submission(id: &str) -> bool {
        id.starts_with("t3_")
    }

    /// The microsecond in which [`Self::generate`] made an id, or `None` for an imported one.
    pub fn made_at(id: &str) -> Option<i64> {
        time_and_number(id.strip_prefix("b_")?).map(|(micros, _)| micros)
    }

    /// A fixed-width id that sorts by the microsecond in which it was made.
    pub fn generate(micros: i64, random: u32) -> Self {
        Self(format_compact!("b_{micros:014x}{random:08x}"))
    }
}
