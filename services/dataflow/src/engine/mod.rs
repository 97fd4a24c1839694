//! The Dataflow model's windows, as operators of timely dataflow.
//!
//! A timely timestamp numbers a [`Batch`] in order of arrival, from 0, and each number has exactly
//! one batch, on any worker. Event time is data: every event carries the watermark that it met. So
//! the panes depend on the order of arrival alone, and not on how events are cut into batches or
//! spread over workers.

mod combine;
mod in_order;
mod model;
mod open;
mod operator;
mod state;
mod watermark;

pub use model::{
    Aggregate, Batch, Event, HOUR, Key, MINUTE, Pane, SECOND, Span, Time, Timing, Window,
    Windowing, floor,
};
pub use operator::{Output, windows};
pub use watermark::{Watermark, watermarks};

/// A stream whose timestamps are the numbers of batches.
pub type Stream<'scope, D> = timely::dataflow::StreamVec<'scope, u64, D>;

/// A hash that is the same in every worker.
pub(crate) fn stable_hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), value)
}
