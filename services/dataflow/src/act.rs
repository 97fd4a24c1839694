//! What accounts do.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::Time;

/// A post's id, or the folded name of an account, a community or a tag.
pub type Name = CompactString;

/// Giving the same act twice changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    pub time: Time,
    pub account: Name,
    pub kind: ActKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActKind {
    Post {
        post: PostRef,
        text: String,
    },
    /// Of an account's votes on a post, the latest stands.
    Vote {
        post: PostRef,
        /// 0 withdraws the vote.
        value: i8,
        /// When the voter signed up, if that is known. The vote carries it, so that a replay need
        /// not reach back to the sign-up.
        signed_up: Option<Time>,
    },
    Follow {
        followee: Name,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PostRef {
    pub id: Name,
    pub author: Option<Name>,
    pub parent: Option<Name>,
    pub community: Option<Name>,
    pub tags: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Account(Name),
    Post(Name),
}
