//! Aggregates a batch before the exchange, and divides it among the workers.
//!
//! An event is merged into the one before it of the same key, where no pane could tell. A small
//! table remembers the last event for each hash. So a hot key crosses the exchange as a few records
//! a batch, and rare keys cost next to nothing.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Aggregate, Batch, Event, Key, Span, Time, Window, Windowing, stable_hash};

const SLOTS: usize = 1024;

/// What one worker gets of one batch.
#[derive(Serialize, Deserialize)]
pub(super) struct Share<K, A> {
    pub worker: u64,
    pub partials: VecDeque<Partial<K, A>>,
    pub watermark: Time,
    pub clock: Option<Time>,
}

/// One or more events, whose times run from the event's own to `last`.
#[derive(Serialize, Deserialize)]
pub(super) struct Partial<K, A> {
    pub event: Event<K, A>,
    pub last: Time,
}

pub(super) fn combine<K: Key, A: Aggregate>(
    batch: Batch<Event<K, A>>,
    windowing: &Windowing,
    workers: usize,
) -> Vec<Share<K, A>> {
    let Batch { events, watermark, clock } = batch;
    let room = events.len() / workers + events.len() / workers / 8;
    let share =
        |worker| Share { worker, partials: VecDeque::with_capacity(room), watermark, clock };
    let mut shares: Vec<_> = (0..workers as u64).map(share).collect();
    let mut latest = [(0, usize::MAX); SLOTS];
    for event in events {
        let hash = stable_hash(&event.key);
        let partials = &mut shares[(((hash >> 32) * workers as u64) >> 32) as usize].partials;
        let slot = &mut latest[hash as usize % SLOTS];
        if slot.0 == hash
            && let Some(partial) = partials.get_mut(slot.1)
            && partial.event.key == event.key
            && partial.can_take(&event, windowing)
        {
            partial.event.value.merge(&event.value);
            partial.event.time = partial.event.time.min(event.time);
            partial.last = partial.last.max(event.time);
        } else {
            *slot = (hash, partials.len());
            partials.push_back(Partial { last: event.time, event });
        }
    }
    shares
}

impl<K, A> Partial<K, A> {
    /// Whether `event` joins the same windows, and none of those fires between the two.
    fn can_take(&self, event: &Event<K, A>, windowing: &Windowing) -> bool {
        let (first, Event { time, watermark, .. }) = (self.event.time, event);
        match windowing.window {
            _ if windowing.early_count.is_some() => false,
            Window::Sliding { size, step } => {
                let windows = |time| Span::sliding(time, size, step);
                windows(*time).next().is_some_and(|earliest| earliest.end > *watermark)
                    && windows(*time).eq(windows(first))
            }
            // An event that reached back past both could join a session that has fired since.
            Window::Session { gap } => {
                let session = Span { start: first, end: self.last + gap };
                session.overlaps(Span { start: *time, end: time + gap })
                    && session.end > *watermark
                    && *time >= first.min(*watermark)
            }
        }
    }
}
