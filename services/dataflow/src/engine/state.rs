//! One worker's open windows, and the rules by which they fire.
//!
//! A key has one timer, set no later than the next end or expiry of its windows. So a session that
//! grows sets no new timer, and a key with no open window takes no memory.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::combine::Partial;
use super::open::{OpenWindow, OpenWindows};
use super::{Aggregate, Event, Key, Pane, Span, Time, Timing, Window, Windowing};

pub(super) const PREFETCH: usize = 64;

pub(super) struct State<K, A> {
    windowing: Windowing,
    keys: HashMap<K, Keyed<A>>,
    timers: BTreeMap<Time, Vec<K>>,
    /// The keys that wait for the processing-time trigger.
    changed: HashSet<K>,
    last_triggered: Time,
}

struct Keyed<A> {
    windows: OpenWindows<A>,
    /// Its entries in `timers` at any other time are stale.
    timer: Time,
}

impl<K: Key, A: Aggregate> State<K, A> {
    pub fn new(windowing: Windowing) -> Self {
        let (keys, timers, changed) = Default::default();
        Self { windowing, keys, timers, changed, last_triggered: Time::MIN }
    }

    /// Adds events to their windows, or gives them back if none takes them. The timers up to their
    /// watermark must have run.
    pub fn add(
        &mut self,
        Partial { event, last }: Partial<K, A>,
        emit: &mut impl FnMut(Pane<K, A>),
    ) -> Option<Event<K, A>> {
        let Windowing { window, lateness, early_count, interval, discard } = self.windowing;
        let Event { key, time, value, watermark, .. } = &event;
        let keyed = match self.keys.get_mut(key) {
            Some(keyed) => keyed,
            None => (self.keys.entry(key.clone()))
                .or_insert(Keyed { windows: OpenWindows::new(), timer: Time::MAX }),
        };
        let mut deadline = Time::MAX;
        let mut add_to = |open: &mut OpenWindow<A>| {
            open.value.merge(value);
            open.unreported += 1;
            let is_late = open.span.end <= *watermark;
            deadline = deadline.min(open.span.end + if is_late { lateness } else { 0 });
            if is_late && interval.is_none() {
                open.fire(key, Timing::Late, discard, emit);
            } else if !is_late && early_count.is_some_and(|count| open.unreported >= count.get()) {
                open.fire(key, Timing::Early, discard, emit);
            }
        };
        let is_open = |span: &Span| span.end + lateness > *watermark;
        match window {
            Window::Sliding { size, step } => {
                for span in Span::sliding(*time, size, step).filter(is_open) {
                    match keyed.windows.after(span.end - 1) {
                        Some(open) if open.span == span => add_to(open),
                        _ => {
                            let mut open = OpenWindow::new(span);
                            add_to(&mut open);
                            keyed.windows.insert(open);
                        }
                    }
                }
            }
            Window::Session { gap } => {
                let own = Span { start: *time, end: last + gap };
                let mut session = OpenWindow::new(own);
                while let Some(other) = keyed.windows.take(own.start, |span| span.overlaps(own)) {
                    session.absorb(other);
                }
                if is_open(&session.span) {
                    add_to(&mut session);
                    keyed.windows.insert(session);
                }
            }
        }
        if deadline == Time::MAX {
            if keyed.windows.first().is_none() {
                self.keys.remove(key);
            }
            return Some(event);
        }
        if deadline < keyed.timer {
            keyed.timer = deadline;
            self.timers.entry(deadline).or_default().push(key.clone());
        }
        if interval.is_some() {
            self.changed.insert(event.key);
        }
        None
    }

    /// Reads the windows of keys that are about to be used. These reads do not wait for each other, so
    /// their cache misses overlap, where adding events one by one would wait for each in turn.
    pub fn prefetch<'a>(&self, keys: impl Iterator<Item = &'a K>) {
        let mut found = [None; PREFETCH];
        for (key, found) in keys.zip(&mut found) {
            *found = self.keys.get(key);
        }
        found.into_iter().flatten().for_each(|keyed| keyed.windows.prefetch());
    }

    /// Runs the earliest timer, if the watermark has reached it, and says whether it did.
    pub fn run_timer(&mut self, watermark: Time, emit: &mut impl FnMut(Pane<K, A>)) -> bool {
        let Windowing { lateness, discard, .. } = self.windowing;
        let due = self.timers.first_key_value().filter(|(time, _)| **time <= watermark);
        let Some((_, keys)) = due else { return false };
        if keys.len().is_multiple_of(PREFETCH) {
            self.prefetch(keys.iter().rev());
        }
        let Some(mut due) = self.timers.first_entry() else { return false };
        let (now, Some(key)) = (*due.key(), due.get_mut().pop()) else {
            due.remove();
            return true;
        };
        let Entry::Occupied(mut entry) = self.keys.entry(key.clone()) else { return true };
        let Keyed { windows, timer } = entry.get_mut();
        if *timer != now {
            return true;
        }
        if let Some(open) = windows.after(now - 1).filter(|open| open.span.end == now) {
            open.fire(&key, Timing::OnTime, discard, emit);
        }
        while let Some(mut expired) = windows.take(Time::MIN, |span| span.end + lateness <= now) {
            if expired.unreported > 0 {
                expired.fire(&key, Timing::Late, discard, emit);
            }
        }
        if let Some(expiry) = windows.first().map(|open| open.span.end + lateness) {
            *timer = windows.after(now).map_or(expiry, |open| expiry.min(open.span.end));
            self.timers.entry(*timer).or_default().push(key);
        } else {
            entry.remove();
            self.changed.remove(&key);
        }
        true
    }

    /// Fires the windows that have new events, if the interval has passed.
    pub fn trigger(&mut self, clock: Time, watermark: Time, emit: &mut impl FnMut(Pane<K, A>)) {
        let Windowing { interval, discard, .. } = self.windowing;
        // A clock that was set back must not silence the trigger.
        if interval.is_none_or(|least| clock.abs_diff(self.last_triggered) < least.unsigned_abs()) {
            return;
        }
        self.last_triggered = clock;
        for key in std::mem::take(&mut self.changed) {
            let Some(Keyed { windows, .. }) = self.keys.get_mut(&key) else { continue };
            let mut end = Time::MIN;
            while let Some(open) = windows.after(end) {
                end = open.span.end;
                if open.unreported > 0 {
                    let timing = if end <= watermark { Timing::Late } else { Timing::Early };
                    open.fire(&key, timing, discard, emit);
                }
            }
        }
    }
}
