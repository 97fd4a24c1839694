//! Runs the trends and the fraud rules over acts, on the calling thread.
//!
//! One test refuses late acts for all the rules, and every window stays open for as long as that
//! test lets an act in. So the flags depend only on which acts were accepted.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use timely::communication::Allocator;
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::{Input, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

use crate::engine::{
    self, Aggregate, Batch, Event, Key, Pane, Stream, Watermark, Windowing, floor,
};
use crate::fraud::{self, Ledger};
use crate::trending::{self, Board};
use crate::{Act, FlagChange, HOUR, MINUTE, SECOND, Subject, Time, Trend, TrendKind};

pub const LAG: Time = 10 * SECOND;
pub const LATENESS: Time = HOUR;
/// How far an act may be ahead of the clock.
const SKEW: Time = 5 * MINUTE;
const BATCH_ACTS: usize = 4096;

/// Where to start, so that the trends at `time`, and the flags that could change from then on, are
/// those of a run that never stopped.
pub fn history_start(time: Time) -> Time {
    floor(time - trending::HISTORY, fraud::PERIOD)
}

pub struct Analysis {
    input: InputHandleVec<u64, Rc<Batch<Accepted>>>,
    probe: ProbeHandle<u64>,
    worker: Worker,
    from: Time,
    watermark: Watermark,
    waiting: Vec<Accepted>,
    ledger: Rc<RefCell<Ledger>>,
    board: Rc<RefCell<Board>>,
}

/// An act, and the watermark that it met.
type Accepted = (Act, Time);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refused {
    /// Its place among the acts that were pushed together.
    pub index: usize,
    pub act: Act,
    pub reason: Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    Late,
    Future,
}

impl Analysis {
    /// `from` is a [`history_start`]. Earlier acts are ignored.
    pub fn new(from: Time) -> Self {
        let mut worker =
            Worker::new(Default::default(), Allocator::Thread(Default::default()), None);
        let (probe, ledger, board) = (ProbeHandle::new(), Rc::default(), Rc::default());
        let input = worker.dataflow(|scope| {
            let (input, batches) = scope.new_input();
            let acts = Acts { batches, probe: &probe };
            fraud::watch(&acts, &ledger);
            trending::watch(&acts, &board);
            input
        });
        let watermark = Watermark { at: from, lag: LAG };
        Self { input, probe, worker, from, watermark, waiting: Vec::new(), ledger, board }
    }

    /// Takes acts in order of arrival, and gives back those that it refuses.
    pub fn push(&mut self, acts: Vec<Act>, now: Time) -> Vec<Refused> {
        let mut refused = Vec::new();
        for (index, act) in acts.into_iter().enumerate() {
            if act.time.saturating_add(LATENESS) <= self.watermark.at {
                refused.push(Refused { index, act, reason: Refusal::Late });
            } else if act.time > now.saturating_add(SKEW) {
                refused.push(Refused { index, act, reason: Refusal::Future });
            } else if act.time >= self.from {
                let met = self.watermark.observe(act.time.min(now));
                self.waiting.push((act, met));
            }
            if self.waiting.len() == BATCH_ACTS {
                self.run(None);
            }
        }
        refused
    }

    /// Moves the watermark by the clock. All that arrived before `now` must have been pushed.
    pub fn idle(&mut self, now: Time) {
        self.watermark.observe(now);
    }

    pub fn watermark(&self) -> Time {
        self.watermark.at
    }

    /// Fires the processing-time triggers, and gives each flag that changed since the last call.
    pub fn changes(&mut self, now: Time) -> Vec<FlagChange> {
        self.run(Some(now));
        let changes = self.ledger.borrow_mut().take_changes();
        changes.iter().for_each(|change| self.board.borrow_mut().exclusions.note(change));
        changes
    }

    /// The best first, as of the last [`changes`](Self::changes).
    pub fn trends(&mut self, kind: TrendKind, limit: usize) -> Vec<Trend> {
        self.board.borrow_mut().top(kind, limit)
    }

    /// Leaves a post or an account out of the trends, or lets it back in.
    pub fn hide(&mut self, subject: Subject, hidden: bool, at: Time) {
        self.board.borrow_mut().exclusions.hide(&subject, hidden, at);
    }

    /// Lets a flag's votes count in the trends, or leaves them out again.
    pub fn dismiss(&mut self, flag: &str, dismissed: bool, at: Time) {
        self.board.borrow_mut().exclusions.dismiss(flag, dismissed, at);
    }

    /// Closes every window, and gives the last changes.
    pub fn finish(mut self) -> Vec<FlagChange> {
        self.watermark.at = Time::MAX;
        self.run(None);
        self.ledger.borrow_mut().take_changes()
    }

    fn run(&mut self, clock: Option<Time>) {
        let (events, watermark) = (std::mem::take(&mut self.waiting), self.watermark.at);
        let next = self.input.time() + 1;
        self.input.send(Rc::new(Batch { events, watermark, clock }));
        self.input.advance_to(next);
        self.worker.step_while(|| self.probe.less_than(&next));
        self.ledger.borrow_mut().expire(watermark);
        self.board.borrow_mut().slide(watermark);
    }
}

/// The stream that each rule is built on.
pub(crate) struct Acts<'scope, 'a> {
    batches: Stream<'scope, Rc<Batch<Accepted>>>,
    probe: &'a ProbeHandle<u64>,
}

impl Acts<'_, '_> {
    /// Windows the keys and values that `select` finds in each act, and gives each pane to `read`.
    pub fn window<K: Key, A: Aggregate, I: IntoIterator<Item = (K, A)>>(
        &self,
        windowing: Windowing,
        select: impl Fn(&Act) -> I + 'static,
        mut read: impl FnMut(Pane<K, A>) + 'static,
    ) {
        let events = self.batches.clone().map(move |batch| {
            let events = batch.events.iter().flat_map(|&(ref act, watermark)| {
                let time = act.time;
                let event = move |(key, value)| Event { key, time, value, watermark, position: 0 };
                select(act).into_iter().map(event)
            });
            Batch { events: events.collect(), watermark: batch.watermark, clock: batch.clock }
        });
        engine::windows(events, windowing, move |pane, _: &mut Vec<()>| read(pane))
            .probe_with(self.probe);
    }
}
