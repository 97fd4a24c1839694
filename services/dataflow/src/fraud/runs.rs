//! A run of near-identical posts, or of follows, in one account's session.

use braid_text::Words;
use xxhash_rust::xxh3::xxh3_64;

use super::{Detector, Evidence, Flag, Rule};
use crate::engine::Window;
use crate::{Act, ActKind, MINUTE, Name, SECOND, Subject};

const LEAST_POSTS: usize = 6;
const LEAST_FOLLOWS: usize = 60;
const MOST_EVIDENCE: usize = 100;
/// A post is compared with this many of the session's latest different texts.
const RECENT_TEXTS: usize = 16;
const SKETCH_WORDS: usize = 64;

/// The least hashes of a text's distinct words, in order.
type Sketch = Vec<u32>;

pub(super) const POSTS: Detector<(Evidence, Sketch)> = Detector {
    rule: Rule::PostRun,
    window: Window::Session { gap: 2 * MINUTE },
    interval: 0,
    select: |act| match &act.kind {
        ActKind::Post { post, text } => {
            Some((act.account.clone(), (evidence(act, &post.id), sketch(text))))
        }
        _ => None,
    },
    judge: judge_posts,
};

pub(super) const FOLLOWS: Detector<Evidence> = Detector {
    rule: Rule::FollowRun,
    window: Window::Session { gap: 30 * SECOND },
    interval: 0,
    select: |act| match &act.kind {
        ActKind::Follow { followee } => Some((act.account.clone(), evidence(act, followee))),
        _ => None,
    },
    judge: judge_follows,
};

fn evidence(act: &Act, target: &Name) -> Evidence {
    Evidence { time: act.time, account: act.account.clone(), target: target.clone(), value: 0 }
}

fn judge_follows(follows: &mut Vec<Evidence>) -> Vec<Flag> {
    follows.sort();
    follows.dedup();
    if follows.len() < LEAST_FOLLOWS { Vec::new() } else { flag(Rule::FollowRun, follows.iter()) }
}

fn judge_posts(posts: &mut Vec<(Evidence, Sketch)>) -> Vec<Flag> {
    posts.sort();
    posts.dedup_by(|a, b| a.0 == b.0);
    // Each group is of the posts that are like its first. The one that grew last is at the end.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, (_, sketch)) in posts.iter().enumerate() {
        let mut recent = (0..groups.len()).rev().take(RECENT_TEXTS);
        let found = recent.find(|&group| are_alike(&posts[groups[group][0]].1, sketch));
        let mut group = found.map(|group| groups.remove(group)).unwrap_or_default();
        group.push(place);
        groups.push(group);
    }
    let mut places: Vec<_> =
        groups.into_iter().filter(|group| group.len() >= LEAST_POSTS).flatten().collect();
    places.sort_unstable();
    flag(Rule::PostRun, places.iter().map(|&place| &posts[place].0))
}

fn flag<'a>(rule: Rule, acts: impl Iterator<Item = &'a Evidence>) -> Vec<Flag> {
    let evidence: Vec<_> = acts.take(MOST_EVIDENCE).cloned().collect();
    let Some(Evidence { account, time, .. }) = evidence.first().cloned() else { return Vec::new() };
    Vec::from_iter(rule.flag(Subject::Account(account.clone()), (&account, time), evidence))
}

/// All words with a digit count as one, since a counter or a code is the cheapest way to vary a text.
fn sketch(text: &str) -> Sketch {
    let (mut words, mut hashes) = (Words::new(text), Vec::new());
    while let Some(word) = words.next_word() {
        let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
        hashes.push(if has_digit { 0 } else { xxh3_64(word.as_bytes()) as u32 });
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes[..hashes.len().min(SKETCH_WORDS)].to_vec()
}

/// Whether at least half of the words in either text are in both.
fn are_alike(a: &Sketch, b: &Sketch) -> bool {
    let both = a.iter().filter(|hash| b.binary_search(hash).is_ok()).count();
    both * 2 >= a.len() + b.len() - both
}
