//! A burst of votes from new accounts.
//!
//! A popular post draws new accounts too, so the rule asks what share of the voters they are.

use super::vote::Vote;
use super::{Detector, Flag, Rule};
use crate::engine::Window;
use crate::{MINUTE, Subject, Time};

const WITHIN: Time = 5 * MINUTE;
/// This many must be two thirds of all votes, from `MARGIN` before them until `MARGIN` after.
const LEAST_VOTES: usize = 8;
const MARGIN: Time = MINUTE;
/// This many, with at most one other vote among them, are a burst however busy the post is.
const IN_A_ROW: usize = 16;

pub(super) const DETECTOR: Detector<Vote> = Detector {
    rule: Rule::NewAccountBurst,
    window: Window::Session { gap: WITHIN },
    interval: 0,
    select: |act| Vote::of(act).map(|vote| (vote.post.clone(), vote)),
    judge,
};

fn judge(votes: &mut Vec<Vote>) -> Vec<Flag> {
    let (votes, mut evidence) = (Vote::standing(votes), Vec::new());
    let before = |time: Time| votes.partition_point(|vote| vote.time < time);
    for value in [1, -1] {
        let places = (0..votes.len()).filter(|&at| votes[at].is_new && votes[at].value == value);
        let suspects: Vec<_> = places.collect();
        let suspects_before = |place: usize| suspects.partition_point(|&at| at < place);
        let mut is_listed = vec![false; suspects.len()];
        for (first, stretch) in suspects.windows(LEAST_VOTES).enumerate() {
            let (start, end) = (votes[stretch[0]].time, votes[stretch[LEAST_VOTES - 1]].time);
            let (from, to) = (before(start - MARGIN), before(end + MARGIN));
            if end - start < WITHIN
                && (suspects_before(to) - suspects_before(from)) * 3 >= (to - from) * 2
            {
                is_listed[first..first + LEAST_VOTES].fill(true);
            }
        }
        for (first, stretch) in suspects.windows(IN_A_ROW).enumerate() {
            let (from, last) = (stretch[0], stretch[IN_A_ROW - 1]);
            if votes[last].time - votes[from].time < WITHIN && last - from < IN_A_ROW + 1 {
                is_listed[first..first + IN_A_ROW].fill(true);
            }
        }
        let listed = suspects.iter().zip(is_listed).filter(|(_, is_listed)| *is_listed);
        evidence.extend(listed.map(|(&at, _)| votes[at].evidence()));
    }
    let Some(first) = evidence.iter().min().cloned() else { return Vec::new() };
    let subject = Subject::Post(first.target.clone());
    Vec::from_iter(DETECTOR.rule.flag(subject, (&first.target, first.time), evidence))
}
