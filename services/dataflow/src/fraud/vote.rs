//! Votes as the rules keep them.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::{Act, ActKind, HOUR, Name, Time};

/// An account is new for this long.
const NEW_FOR: Time = 24 * HOUR;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Vote {
    pub post: Name,
    pub account: Name,
    pub time: Time,
    pub value: i8,
    pub is_new: bool,
}

impl Vote {
    pub fn of(act: &Act) -> Option<Self> {
        let ActKind::Vote { post, value, signed_up } = &act.kind else { return None };
        Some(Self {
            post: post.id.clone(),
            account: act.account.clone(),
            time: act.time,
            value: *value,
            is_new: signed_up.is_some_and(|signed_up| signed_up > act.time - NEW_FOR),
        })
    }

    /// Keeps each account's latest vote on each post, and gives those that are not withdrawals, in
    /// order of post and then time.
    pub fn standing(votes: &mut Vec<Self>) -> Vec<&Self> {
        fn order(vote: &Vote) -> impl Ord {
            (&vote.post, &vote.account, Reverse((vote.time, vote.value, vote.is_new)))
        }
        // A stable sort takes linear time over the part that the last call sorted.
        votes.sort_by(|a, b| order(a).cmp(&order(b)));
        votes.dedup_by(|a, b| a.account == b.account && a.post == b.post);
        let mut standing: Vec<_> = votes.iter().filter(|vote| vote.value != 0).collect();
        for of_post in standing.chunk_by_mut(|a, b| a.post == b.post) {
            of_post.sort_by_key(|vote| vote.time);
        }
        standing
    }

    pub fn evidence(&self) -> Evidence {
        let Self { post, account, time, value, .. } = self.clone();
        Evidence { time, account, target: post, value }
    }
}
