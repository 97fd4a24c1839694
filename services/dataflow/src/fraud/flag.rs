//! What the rules report.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Name, Subject, Time};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flag {
    /// The same for one incident in every run, and as its evidence grows.
    pub id: String,
    pub rule: Rule,
    pub subject: Subject,
    /// The time of the first act in the evidence.
    pub start: Time,
    /// The time of the last.
    pub end: Time,
    /// In order of time.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagChange {
    /// It is new, or its evidence has changed.
    Raised(Flag),
    /// The flag with this id no longer holds, or is now part of another.
    Withdrawn(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    VoteRing,
    NewAccountBurst,
    PostRun,
    FollowRun,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Evidence {
    pub time: Time,
    pub account: Name,
    /// The post, or the account that was followed.
    pub target: Name,
    /// The vote, or 0 for any other act.
    pub value: i8,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::VoteRing => "vote_ring",
            Self::NewAccountBurst => "new_account_burst",
            Self::PostRun => "post_run",
            Self::FollowRun => "follow_run",
        }
    }

    pub fn is_about_votes(self) -> bool {
        matches!(self, Self::VoteRing | Self::NewAccountBurst)
    }

    /// The flag for this evidence, if there is any. `incident` tells it from the rule's others.
    pub(super) fn flag(
        self,
        subject: Subject,
        incident: (&str, Time),
        mut evidence: Vec<Evidence>,
    ) -> Option<Flag> {
        evidence.sort();
        let (start, end) = (evidence.first()?.time, evidence.last()?.time);
        let id = xxh3_128(format!("{} {} {}", self.name(), incident.1, incident.0).as_bytes());
        Some(Flag { id: format!("{id:032x}"), rule: self, subject, start, end, evidence })
    }
}
