//! One cached value, with what is needed to judge whether it may still be used.

use std::{
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use crate::{Tag, ledger::Ledger};

/// The cache's own bytes for each entry: its reference counts and its share of a hash map.
const OVERHEAD: usize = 96;

/// A shared, unchanging value. It counts against the cache's budget for as long as anyone holds it.
pub struct Part<T: Weigh>(pub(crate) Arc<Entry<T>>);

/// The memory that a value owns, not counting the [`Part`]s that it points to. It must not change.
pub trait Weigh: Send + Sync + 'static {
    fn heap_bytes(&self) -> usize;
}

pub(crate) struct Entry<T: Weigh> {
    value: T,
    pub tags: Tags,
    /// The log position from before the value was read, or a later one at which it was still unchanged.
    pub checked: AtomicU64,
    /// From when, on the cache's clock, a use should have it read again in the background.
    pub due: AtomicU64,
    pub expires: AtomicU64,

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
        let (checked, due, expires) = (position.into(), life.due.into(), life.expires.into());
        let entry = Entry { value, tags, checked, due, expires, held_bytes };
        entry.held_bytes.fetch_add(entry.weight(), Relaxed);
        Self(Arc::new(entry))
    }
}

impl<T: Weigh> Entry<T> {
    /// Whether a reader at `position` may use the value at the time `now`.
    pub fn is_fresh(&self, ledger: &Ledger, position: u64, now: u64) -> bool {
        if now >= self.expires.load(Relaxed) {
            return false;
        }
        let checked = self.checked.load(Relaxed);
        if checked >= position {
            return true;
        }
        let reached = ledger.position();
        let unchanged = ledger.unchanged_since(checked, &self.tags);
        if unchanged {
            self.checked.store(reached, Relaxed);
        }
        unchanged
    }

    /// What it costs, with an eighth more for the allocator's rounding.
    pub fn weight(&self) -> u64 {
        let bytes = size_of::<Self>() + size_of_val(&*self.tags) + self.value.heap_bytes();
        (OVERHEAD + bytes + bytes / 8) as u64
    }

    pub fn life(&self) -> Life {
        Life { due: self.due.load(Relaxed), expires: self.expires.load(Relaxed) }
    }
}

impl<T: Weigh> Drop for Entry<T> {
    fn drop(&mut self) {
        self.held_bytes.fetch_sub(self.weight(), Relaxed);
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

impl<T: Weigh> Deref for Part<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T: Weigh> Clone for Part<T> {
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
