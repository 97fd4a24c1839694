//! One cached value, with what is needed to judge whether it may still be used.

use std::{
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{Tag, ledger::Ledger};

/// The cache's own bytes for each entry: its key, slot and index, and the allocator's rounding.
const OVERHEAD: usize = 144;

/// A shared, unchanging value. It counts against the cache's budget for as long as anyone holds it.
pub struct Part<T>(pub(crate) Arc<Entry<T>>);

/// The memory that a value owns, not counting the [`Part`]s that it points to.
pub trait Weigh: Send + Sync + 'static {
    fn heap_bytes(&self) -> usize;
}

pub(crate) struct Entry<T> {
    value: T,
    pub tags: Tags,
    /// The log position from before the value was read.
    pub position: u64,
    /// The latest position at which it is known to be unchanged.
    checked: AtomicU64,
    /// From when, on the cache's clock, a use should have it read again in the background.
    pub due: AtomicU64,
    pub expires: AtomicU64,
    pub weight: u64,
    held_bytes: Arc<AtomicU64>,
}

pub(crate) enum Tags {
    One(Tag),
    Many(Box<[Tag]>),
}

/// When something cached wants reading again, and when it may no longer be used.
#[derive(Clone, Copy)]
pub(crate) struct Life {
    pub due: u64,
    pub expires: u64,
}

impl<T: Weigh> Part<T> {
    pub(crate) fn new(
        value: T,
        tags: Tags,
        position: u64,
        life: Life,
        held_bytes: Arc<AtomicU64>,
    ) -> Self {
        let weight =
            (OVERHEAD + size_of::<Entry<T>>() + size_of_val(&*tags) + value.heap_bytes()) as u64;
        held_bytes.fetch_add(weight, Relaxed);
        let (checked, due, expires) = (position.into(), life.due.into(), life.expires.into());
        Self(Arc::new(Entry { value, tags, position, checked, due, expires, weight, held_bytes }))
    }
}

impl<T> Entry<T> {
    /// Whether a reader at `position` may use the value at the time `now`.
    pub fn is_fresh(&self, ledger: &Ledger, position: u64, now: u64) -> bool {
        if now >= self.expires.load(Relaxed) {
            return false;
        }
        if self.checked.load(Relaxed) >= position {
            return true;
        }
        let reached = ledger.position();
        let unchanged = ledger.unchanged_since(self.position, &self.tags);
        if unchanged {
            self.checked.store(reached, Relaxed);
        }
        unchanged
    }

    pub fn life(&self) -> Life {
        Life { due: self.due.load(Relaxed), expires: self.expires.load(Relaxed) }
    }
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        self.held_bytes.fetch_sub(self.weight, Relaxed);
    }
}

impl Deref for Tags {
    type Target = [Tag];

    fn deref(&self) -> &[Tag] {
        match self {
            Self::One(tag) => std::slice::from_ref(tag),
            Self::Many(tags) => tags,
        }
    }
}

impl<T> Deref for Part<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Clone for Part<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Weigh> Weigh for Option<T> {
    fn heap_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::heap_bytes)
    }
}

impl Weigh for String {
    fn heap_bytes(&self) -> usize {
        self.capacity()
    }
}
