//! The fraud rules. Each is a function of the set of acts in one window.

mod burst;
mod flag;
mod ledger;
mod ring;
mod runs;
mod vote;

use std::cell::RefCell;
use std::rc::Rc;

use timely::ExchangeData;

pub use flag::{Evidence, Flag, FlagChange, Rule};
pub(crate) use ledger::Ledger;

use crate::analysis::Acts;
use crate::engine::{Window, Windowing, floor};
use crate::{Act, HOUR, LATENESS, Name, Time};

/// No window crosses a multiple of this. That bounds a session that never pauses, and so how far
/// back a replay must start.
pub(crate) const PERIOD: Time = 6 * HOUR;

struct Detector<T> {
    rule: Rule,
    window: Window,
    /// How often a window with new acts is judged again, in processing time.
    interval: Time,
    /// The key of an act that the rule reads, and what it keeps of it.
    select: fn(&Act) -> Option<(Name, T)>,
    /// Judges what a window has, in any order and with repeats.
    judge: fn(&mut Vec<T>) -> Vec<Flag>,
}

pub(crate) fn watch(acts: &Acts, ledger: &Rc<RefCell<Ledger>>) {
    ring::DETECTOR.watch(acts, ledger.clone());
    burst::DETECTOR.watch(acts, ledger.clone());
    runs::POSTS.watch(acts, ledger.clone());
    runs::FOLLOWS.watch(acts, ledger.clone());
}

impl<T: ExchangeData + Clone> Detector<T> {
    fn watch(self, acts: &Acts, ledger: Rc<RefCell<Ledger>>) {
        let Self { rule, window, interval, select, judge } = self;
        let interval = Some(interval);
        acts.window(
            Windowing { window, lateness: LATENESS, early_count: None, interval, discard: false },
            move |act| select(act).map(|(key, kept)| ((key, floor(act.time, PERIOD)), vec![kept])),
            move |pane| ledger.borrow_mut().record(rule, pane.key, pane.span, judge(pane.value)),
        );
    }
}
