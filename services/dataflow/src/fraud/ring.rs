//! A ring of accounts that vote together.
//!
//! Two votes are *together* if they are on one post, the same way, and close in time. Accounts that
//! often vote together are linked, and links make groups. People who read the front page at the
//! same time are linked too, so a post is evidence only if the group was most of its voters then.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::vote::Vote;
use super::{Detector, Evidence, Flag, PERIOD, Rule};
use crate::engine::{Window, floor};
use crate::{MINUTE, Name, SECOND, Subject, Time};

const CLOSE: Time = 2 * MINUTE;
const LEAST_ACCOUNTS: usize = 4;
const LEAST_POSTS: usize = 4;
/// How many of a ring must vote together on a post.
const LEAST_TOGETHER: usize = 3;
/// A vote among more than this many says nothing, which also bounds the work for each.
const CROWD: usize = 200;
/// Linked accounts cast at least one in this many of their votes together.
const SHARE: usize = 4;

/// Rings cross posts and communities, so all votes have one key.
pub(super) const DETECTOR: Detector<Vote> = Detector {
    rule: Rule::VoteRing,
    window: Window::fixed(PERIOD),
    interval: 10 * SECOND,
    select: |act| Vote::of(act).map(|vote| (Name::default(), vote)),
    judge,
};

fn judge(votes: &mut Vec<Vote>) -> Vec<Flag> {
    let graph = Graph::new(Vote::standing(votes));
    // A ring is known by its first post, which stays the same as more members are found.
    let mut rings = BTreeMap::<_, Vec<_>>::new();
    for group in graph.groups() {
        let evidence = graph.evidence(&group);
        if let Some(first) = evidence.iter().min() {
            rings
                .entry((first.target.clone(), floor(first.time, PERIOD)))
                .or_default()
                .extend(evidence);
        }
    }
    let flag = |((post, period), evidence): ((Name, Time), Vec<Evidence>)| {
        let subject = Subject::Account(evidence.iter().map(|vote| &vote.account).min()?.clone());
        DETECTOR.rule.flag(subject, (&post, period), evidence)
    };
    rings.into_iter().filter_map(flag).collect()
}

/// Votes and accounts by number.
struct Graph<'a> {
    votes: Vec<&'a Vote>,
    /// Each vote's account and value.
    cast: Vec<(usize, i8)>,
    /// For each vote, those on its post that are close to it, itself included.
    near: Vec<Range<usize>>,
    by_account: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    fn new(votes: Vec<&'a Vote>) -> Self {
        let (mut cast, mut near, mut by_account) = (Vec::new(), Vec::new(), Vec::new());
        let mut numbers = HashMap::default();
        for of_post in votes.chunk_by(|a, b| a.post == b.post) {
            let first = cast.len();
            for vote in of_post {
                let account = *numbers.entry(&vote.account).or_insert_with(|| {
                    by_account.push(Vec::new());
                    by_account.len() - 1
                });
                let before = |time| first + of_post.partition_point(|other| other.time < time);
                let close = before(vote.time - CLOSE)..before(vote.time + CLOSE + 1);
                near.push(if close.len() > CROWD { 0..0 } else { close });
                by_account[account].push(cast.len());
                cast.push((account, vote.value));
            }
        }
        Self { votes, cast, near, by_account }
    }

    /// The accounts that voted together with a vote, its own included.
    fn together(&self, vote: usize) -> impl Iterator<Item = usize> {
        let near = self.near[vote].clone().filter(|&other| !self.near[other].is_empty());
        near.filter(move |&other| self.cast[other].1 == self.cast[vote].1)
            .map(|other| self.cast[other].0)
    }

    /// The connected sets of linked accounts that are large enough.
    fn groups(&self) -> Vec<HashSet<usize>> {
        let votes_of = |account: usize| self.by_account[account].len();
        let mut is_taken: Vec<_> =
            self.by_account.iter().map(|votes| votes.len() < LEAST_POSTS).collect();
        let (mut shared, mut met, mut groups) = (vec![0; is_taken.len()], Vec::new(), Vec::new());
        for first in 0..is_taken.len() {
            if std::mem::replace(&mut is_taken[first], true) {
                continue;
            }
            let (mut group, mut visited) = (vec![first], 0);
            while let Some(&account) = group.get(visited) {
                visited += 1;
                let others = self.by_account[account].iter().flat_map(|&vote| self.together(vote));
                for other in others.filter(|&other| !is_taken[other]) {
                    shared[other] += 1;
                    met.push(other);
                }
                for other in met.drain(..) {
                    let both = std::mem::take(&mut shared[other]);
                    if both >= LEAST_POSTS
                        && both * 2 * SHARE >= votes_of(account) + votes_of(other)
                    {
                        is_taken[other] = true;
                        group.push(other);
                    }
                }
            }
            if group.len() >= LEAST_ACCOUNTS {
                groups.push(group.into_iter().collect());
            }
        }
        groups
    }

    /// The votes that a group cast together, if they are enough to call it a ring.
    fn evidence(&self, group: &HashSet<usize>) -> Vec<Evidence> {
        let is_evidence = |&vote: &usize| {
            let members = self.together(vote).filter(|account| group.contains(account)).count();
            members >= LEAST_TOGETHER && members * 2 > self.together(vote).count()
        };
        let of_member = |&account: &usize| -> Vec<_> {
            self.by_account[account].iter().copied().filter(is_evidence).collect()
        };
        let members: Vec<_> =
            group.iter().map(of_member).filter(|votes| votes.len() >= LEAST_POSTS).collect();
        if members.len() < LEAST_ACCOUNTS {
            return Vec::new();
        }
        members.into_iter().flatten().map(|vote| self.votes[vote].evidence()).collect()
    }
}
