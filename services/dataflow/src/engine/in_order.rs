//! Puts batches that come from several workers back in order.

use std::collections::BTreeMap;

use timely::dataflow::operators::{Capability, InputCapability};

/// Holds each batch's message, with the right to answer it, until those before it are taken.
pub(super) struct InOrder<M> {
    waiting: BTreeMap<u64, (Capability<u64>, M)>,
    next: u64,
}

impl<M> InOrder<M> {
    pub fn new() -> Self {
        Self { waiting: BTreeMap::new(), next: 0 }
    }

    pub fn put(&mut self, stamp: &InputCapability<u64>, messages: &mut Vec<M>) {
        if let Some((capability, message)) = stamp.retain_least(0).zip(messages.pop()) {
            self.waiting.insert(*capability.time(), (capability, message));
        }
    }

    /// The message whose turn it is, if it has come.
    pub fn current(&mut self) -> Option<&mut (Capability<u64>, M)> {
        self.waiting.get_mut(&self.next)
    }

    pub fn finish_current(&mut self) {
        self.waiting.remove(&self.next);
        self.next += 1;
    }
}
