//! Events, windows, triggers and panes.

use std::hash::Hash;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use timely::ExchangeData;

/// Microseconds, or microseconds since the epoch.
pub type Time = i64;

pub const SECOND: Time = 1_000_000;
pub const MINUTE: Time = 60 * SECOND;
pub const HOUR: Time = 60 * MINUTE;

/// The last multiple of `step` that is not after `time`.
pub fn floor(time: Time, step: Time) -> Time {
    time - time.rem_euclid(step)
}

/// How events are grouped, and when each group is reported.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Windowing {
    pub window: Window,
    /// How far the watermark may pass a window's end before it takes no more events.
    pub lateness: Time,
    /// Fires an early pane after this many events.
    pub early_count: Option<NonZeroU64>,
    /// Fires the windows that have new events, at most this often in processing time. Late events
    /// then wait for this trigger too, where otherwise each fires a pane at once.
    pub interval: Option<Time>,
    /// Whether a pane covers only what came since the one before.
    pub discard: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Window {
    /// Starts at every multiple of `step`.
    Sliding { size: Time, step: Time },
    /// Ends `gap` after its last event.
    Session { gap: Time },
}

impl Window {
    pub const fn fixed(size: Time) -> Self {
        Self::Sliding { size, step: size }
    }
}

/// From `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

impl Span {
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// The sliding windows that hold `time`, earliest first.
    pub(super) fn sliding(time: Time, size: Time, step: Time) -> impl Iterator<Item = Self> {
        let first = floor(time - size, step) + step;
        std::iter::successors(Some(first), move |start| Some(start + step))
            .take_while(move |&start| start <= time)
            .map(move |start| Self { start, end: start + size })
    }
}

pub trait Key: ExchangeData + Clone + Eq + Hash {}

impl<K: ExchangeData + Clone + Eq + Hash> Key for K {}

/// What a window keeps of its events. The order of merges must not matter to the result.
pub trait Aggregate: ExchangeData + Clone + Default {
    fn merge(&mut self, other: &Self);

    /// The cost of merging this into another.
    fn size(&self) -> usize;
}

impl<T: ExchangeData + Clone> Aggregate for Vec<T> {
    fn merge(&mut self, other: &Self) {
        self.extend_from_slice(other);
    }

    fn size(&self) -> usize {
        self.len()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event<K, A> {
    pub key: K,
    pub time: Time,
    pub value: A,
    /// The watermark just before this event.
    pub watermark: Time,
    /// Where its source has it, for the report if it is dropped.
    pub position: u64,
}

/// Events in order of arrival.
#[derive(Clone, Debug)]
pub struct Batch<E> {
    pub events: Vec<E>,
    /// The watermark after the last event. `Time::MAX` ends the stream.
    pub watermark: Time,
    /// The processing time, if its triggers are to be tried after this batch.
    pub clock: Option<Time>,
}

/// One report of one window.
pub struct Pane<'a, K, A> {
    pub key: &'a K,
    pub span: Span,
    pub timing: Timing,
    /// A reader may sort or compact it in place.
    pub value: &'a mut A,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Early,
    OnTime,
    Late,
}

impl Timing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Early => "early",
            Self::OnTime => "on_time",
            Self::Late => "late",
        }
    }
}
