//! The watermark: the greatest time so far, less a lag.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::dataflow::operators::vec::Broadcast;

use super::in_order::InOrder;
use super::{Batch, Event, Stream, Time};

#[derive(Clone, Copy, Debug)]
pub struct Watermark {
    pub at: Time,
    pub lag: Time,
}

impl Watermark {
    /// Moves on for an event's time, or for the clock's when no event comes. It gives where it was.
    pub fn observe(&mut self, time: Time) -> Time {
        let before = self.at;
        self.at = before.max(time.saturating_sub(self.lag));
        before
    }
}

/// Gives each event the watermark that it would meet if one worker saw them all. A batch's own
/// `watermark` is the least that holds after it.
///
/// Only each batch's last watermark is sent to the other workers, so the events stay where they are.
pub fn watermarks<'scope, K: 'static, A: 'static>(
    batches: Stream<'scope, Batch<Event<K, A>>>,
    lag: Time,
) -> Stream<'scope, Batch<Event<K, A>>> {
    let held = Rc::new(RefCell::new(HashMap::new()));
    let holder = held.clone();
    let ends: Stream<Time> = batches.unary(Pipeline, "LocalWatermarks", |_, _| {
        move |input, output| {
            input.for_each(|stamp, batches| {
                for mut batch in batches.drain(..) {
                    let mut watermark = Watermark { at: Time::MIN, lag };
                    for event in &mut batch.events {
                        event.watermark = watermark.observe(event.time);
                    }
                    output.session(&stamp).give(watermark.at.max(batch.watermark));
                    holder.borrow_mut().insert(stamp.least().copied(), batch);
                }
            });
        }
    });
    ends.broadcast().unary(Pipeline, "Watermarks", |_, _| {
        let (mut ends, mut watermark) = (InOrder::new(), Time::MIN);
        move |input, output| {
            input.for_each(|stamp, end| ends.put(&stamp, end));
            while let Some((capability, end)) = ends.current() {
                let before = watermark;
                watermark = before.max(*end);
                if let Some(mut batch) = held.borrow_mut().remove(&Some(*capability.time())) {
                    for event in &mut batch.events {
                        event.watermark = event.watermark.max(before);
                    }
                    output.session(capability).give(Batch { watermark, ..batch });
                }
                ends.finish_current();
            }
        }
    })
}
