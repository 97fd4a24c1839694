//! Trends: the distinct accounts that acted on something in the last hour, against its usual hour.
//!
//! The hour slides by the minute. Sixty overlapping windows would each hold every act, so the engine
//! cuts minutes with discarding panes and the [`Board`] keeps each act once. That also lets an act
//! be left out, or let back in, after it was counted.

mod board;
mod exclusions;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use board::Board;

use crate::analysis::Acts;
use crate::engine::{Aggregate, Window, Windowing};
use crate::{Act, ActKind, HOUR, LATENESS, MINUTE, Name, Time};

const WINDOW: Time = HOUR;
const STEP: Time = MINUTE;
/// What is usual is the mean of this many whole hours before the window.
const USUAL_HOURS: Time = 6;
pub(crate) const HISTORY: Time = WINDOW + USUAL_HOURS * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrendKind {
    Community,
    Tag,
    Post,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pub name: Name,
    /// `(accounts - usual) / sqrt(usual + 1)`.
    pub score: f64,
    pub accounts: u64,
    pub usual: f64,
}

/// A hash of a name.
type Id = u64;

fn id(name: &str) -> Id {
    xxh3_64(name.as_bytes())
}

/// Who did what. An account's acts sort side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Source {
    account: Id,
    post: Id,
    is_vote: bool,
}

/// The latest that is known of a [`Source`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Support {
    time: Time,
    /// False for a vote that is down or withdrawn.
    counts: bool,
    author: Id,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Accounts(BTreeSet<Id>);

impl Aggregate for Accounts {
    fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    fn size(&self) -> usize {
        self.0.len()
    }
}

pub(crate) fn watch(acts: &Acts, board: &Rc<RefCell<Board>>) {
    let windowing = |size, interval, discard| Windowing {
        window: Window::fixed(size),
        lateness: LATENESS,
        early_count: None,
        interval: Some(interval),
        discard,
    };
    let (recent, usual) = (board.clone(), board.clone());
    acts.window(
        windowing(STEP, 0, true),
        |act| supports(act).into_iter().map(|(subject, support)| (subject, vec![support])),
        move |pane| recent.borrow_mut().add(pane.key, pane.value),
    );
    // An hour is first needed when it expires, which fires whatever came late.
    acts.window(
        windowing(HOUR, HOUR, false),
        |act| {
            let counted = supports(act).into_iter().filter(|(_, (_, support))| support.counts);
            counted.map(|(subject, (source, _))| (subject, Accounts([source.account].into())))
        },
        move |pane| usual.borrow_mut().set_hour(pane.key, pane.span.start, pane.value.size()),
    );
}

/// A post supports its community, its tags and its parent. A vote supports the post and its community.
fn supports(act: &Act) -> Vec<((TrendKind, Name), (Source, Support))> {
    let (post, supported, tags, vote) = match &act.kind {
        ActKind::Post { post, .. } => (post, post.parent.as_ref(), &post.tags[..], None),
        ActKind::Vote { post, value, .. } => (post, Some(&post.id), &[][..], Some(*value)),
        ActKind::Follow { .. } => return Vec::new(),
    };
    let source = Source { account: id(&act.account), post: id(&post.id), is_vote: vote.is_some() };
    let author = id(post.author.as_deref().unwrap_or_default());
    let support = Support { time: act.time, counts: vote.is_none_or(|value| value > 0), author };
    (post.community.iter().map(|name| (TrendKind::Community, name)))
        .chain(supported.map(|name| (TrendKind::Post, name)))
        .chain(tags.iter().map(|name| (TrendKind::Tag, name)))
        .map(|(kind, name)| ((kind, name.clone()), (source, support)))
        .collect()
}
