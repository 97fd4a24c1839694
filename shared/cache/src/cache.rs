//! The byte-bounded table that holds every part and page of a process.

use std::{
    any::Any,
    sync::{
        Arc, Weak,
        atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use braid_store::{Guard, GuardOptions, Guarded};
use compact_str::CompactString;
use quick_cache::{Equivalent, Lifecycle, OptionsBuilder, Weighter};
use tokio::{sync::Semaphore, time::Instant};

use crate::{ChangeLog, Part, Weigh, ledger::Ledger, writes};

pub struct Cache {
    table: quick_cache::sync::Cache<
        Key,
        Slot,
        SlotWeight,
        foldhash::fast::RandomState,
        CountEvictions,
    >,
    pub(crate) options: CacheOptions,
    pub(crate) ledger: Ledger,
    pub(crate) log: Guarded<dyn ChangeLog>,
    pub(crate) raw_log: Arc<dyn ChangeLog>,
    pub(crate) held_bytes: Arc<AtomicU64>,
    pub(crate) hits: AtomicU64,
    pub(crate) misses: AtomicU64,
    pub(crate) doubts: Arc<Semaphore>,
    evictions: Arc<AtomicU64>,
    kinds: AtomicU8,
    started: Instant,
}

#[derive(Clone)]
pub struct CacheOptions {
    /// 0 turns the cache off. Writes are still announced, for the sake of other processes.
    pub budget_bytes: u64,
    /// How long after its database read anything may be used.
    pub lifetime: Duration,
    pub stores: GuardOptions,
}

#[derive(Clone, Copy, Debug)]
pub struct CacheStats {
    pub hits: u64,
    pub misses: u64,
    pub evictions: u64,
    pub bytes: u64,
    pub entries: u64,
}

/// Tells apart the keys of different [`Parts`](crate::Parts) and [`Memo`](crate::Memo)s.
pub(crate) type Kind = u8;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key(Kind, CompactString);

#[derive(Hash)]
struct Lookup<'a>(Kind, &'a str);

#[derive(Clone)]
struct Slot {
    entry: Arc<dyn Any + Send + Sync>,
    weight: u64,
}

impl Cache {
    pub fn new(log: Arc<dyn ChangeLog>, options: CacheOptions) -> Arc<Self> {
        let evictions = Arc::<AtomicU64>::default();
        let shape = OptionsBuilder::new()
            .shards(16)
            .estimated_items_capacity((options.budget_bytes / 2048) as usize + 1)
            .weight_capacity(options.budget_bytes)
            .hot_allocation(0.9)
            .build()
            .expect("the table's options are all given");
        let cache = Arc::new(Self {
            table: quick_cache::sync::Cache::with_options(
                shape,
                SlotWeight,
                <_>::default(),
                CountEvictions(evictions.clone()),
            ),
            ledger: Ledger::new(),
            log: Guarded::watch("log", log.clone(), options.stores.clone()),
            raw_log: log,
            held_bytes: Arc::default(),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
            doubts: Arc::new(Semaphore::new(writes::MOST_DOUBTS)),
            evictions,
            kinds: AtomicU8::new(0),
            started: Instant::now(),
            options,
        });
        cache.options.stores.runtime.spawn(hold_to_budget(Arc::downgrade(&cache)));
        cache
    }

    pub fn is_on(&self) -> bool {
        self.options.budget_bytes > 0
    }

    pub fn log_guard(&self) -> &Arc<Guard> {
        self.log.guard()
    }

    pub fn stats(&self) -> CacheStats {
        CacheStats {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            evictions: self.evictions.load(Relaxed),
            bytes: self.held_bytes.load(Relaxed),
            entries: self.table.len() as u64,
        }
    }

    pub(crate) fn new_kind(&self) -> Kind {
        self.kinds.fetch_add(1, Relaxed)
    }

    /// A moment on the cache's clock, which counts milliseconds.
    pub(crate) fn clock(&self, moment: Instant) -> u64 {
        moment.duration_since(self.started).as_millis() as u64
    }

    /// A share of the lifetime, in the clock's units.
    pub(crate) fn lifetimes(&self, share: f64) -> u64 {
        (self.options.lifetime.as_millis() as f64 * share) as u64
    }

    /// What is stored under a key, fresh or not.
    pub(crate) fn get<T: Weigh>(&self, kind: Kind, key: &str) -> Option<Part<T>> {
        self.table.get(&Lookup(kind, key))?.entry.downcast().ok().map(Part)
    }

    pub(crate) fn insert<T: Weigh>(&self, kind: Kind, key: &str, part: &Part<T>) {
        self.table
            .insert(Key(kind, key.into()), Slot { entry: part.0.clone(), weight: part.0.weight });
    }
}

/// A part that has left the table lives on while a page points to it, so the table gets only what
/// such parts leave of the budget.
async fn hold_to_budget(cache: Weak<Cache>) {
    while let Some(cache) = cache.upgrade().filter(|cache| cache.is_on()) {
        let budget = cache.options.budget_bytes;
        let (held, inside) = (cache.held_bytes.load(Relaxed), cache.table.weight());
        // Small pages can hold many times their weight, so even the least room shrinks with the excess.
        let least = (budget / 8).min((inside as f64 * budget as f64 / held.max(1) as f64) as u64);
        let room = budget.saturating_sub(held.saturating_sub(inside)).max(least);
        // Growing slowly keeps the table from refilling the room that the next eviction will need.
        cache.table.set_capacity(room.min(cache.table.capacity() + budget / 256));
        drop(cache);
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

impl Equivalent<Key> for Lookup<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        self.0 == key.0 && self.1 == key.1
    }
}

#[derive(Clone)]
struct SlotWeight;

impl Weighter<Key, Slot> for SlotWeight {
    fn weight(&self, _: &Key, slot: &Slot) -> u64 {
        slot.weight
    }
}

#[derive(Clone)]
struct CountEvictions(Arc<AtomicU64>);

impl Lifecycle<Key, Slot> for CountEvictions {
    /// What was evicted, to be freed once the table's lock is released.
    type RequestState = Vec<Slot>;

    fn on_evict(&self, evicted: &mut Vec<Slot>, _: Key, slot: Slot) {
        self.0.fetch_add(1, Relaxed);
        evicted.push(slot);
    }
}
