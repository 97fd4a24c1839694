//! The byte-bounded cache that holds every part and page of a process.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use braid_store::{Guard, GuardOptions, Guarded};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep},
};

use crate::{
    ChangeLog, Part, Weigh,
    ledger::Ledger,
    room::Room,
    table::{Kind, Table},
    writes,
};

const WATCH_EVERY: Duration = Duration::from_millis(50);

pub struct Cache {
    table: Table,
    pub(crate) options: CacheOptions,
    pub(crate) ledger: Ledger,
    pub(crate) log: Guarded<dyn ChangeLog>,
    pub(crate) raw_log: Arc<dyn ChangeLog>,
    pub(crate) held_bytes: Arc<AtomicU64>,
    pub(crate) hits: AtomicU64,
    pub(crate) misses: AtomicU64,
    pub(crate) doubts: Arc<Semaphore>,
    evictions: AtomicU64,
    /// The part of the budget that may be used.
    room: AtomicU64,
    /// The shard that was swept last. Whoever holds it is sweeping.
    hand: Arc<tokio::sync::Mutex<usize>>,
    kinds: AtomicUsize,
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
    pub room_bytes: u64,
    pub entries: u64,
}

impl Cache {
    pub fn new(log: Arc<dyn ChangeLog>, options: CacheOptions) -> Arc<Self> {
        Arc::new(Self {
            table: Table::new(),
            ledger: Ledger::new(),
            log: Guarded::watch("log", log.clone(), options.stores.clone()),
            raw_log: log,
            held_bytes: Arc::default(),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
            doubts: Arc::new(Semaphore::new(writes::MOST_DOUBTS)),
            evictions: AtomicU64::new(0),
            room: options.budget_bytes.into(),
            hand: Arc::default(),
            kinds: AtomicUsize::new(0),
            started: Instant::now(),
            options,
        })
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
            room_bytes: self.room.load(Relaxed),
            entries: self.table.len() as u64,
        }
    }

    /// Holds less than the budget whenever the process, whose bytes `resident` gives, outgrows it.
    pub async fn keep_process_small(self: Arc<Self>, resident: impl Fn() -> Option<u64>) {
        let mut room = Room::new(self.options.budget_bytes);
        while self.is_on() {
            if let Some(resident) = resident() {
                self.room.store(room.adjust(self.held_bytes.load(Relaxed), resident), Relaxed);
            }
            sleep(WATCH_EVERY).await;
        }
    }

    /// A count that moves with every request that reads anything.
    pub fn look_ups(&self) -> u64 {
        self.hits.load(Relaxed) + self.misses.load(Relaxed)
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

    /// What is stored under a key, fresh or not. Given the time, this counts as a use.
    pub(crate) fn get<T: Weigh>(&self, kind: Kind, key: &str, now: Option<u64>) -> Option<Part<T>> {
        self.table.get(kind, key, now)?.downcast().ok().map(Part)
    }

    /// Stores an entry if there is room. Eviction starts early enough that it usually is.
    pub(crate) fn insert<T: Weigh>(
        self: &Arc<Self>,
        kind: Kind,
        key: &str,
        part: &Part<T>,
        now: u64,
    ) {
        if !self.holds_more_than(100) && part.0.weight() <= self.options.budget_bytes / 8 {
            self.table.insert(kind, key, part.0.clone(), now);
        }
        if self.holds_more_than(96)
            && let Ok(mut hand) = self.hand.clone().try_lock_owned()
        {
            let this = self.clone();
            self.options.stores.runtime.spawn_blocking(move || this.make_room(&mut hand));
        }
    }

    fn make_room(&self, hand: &mut usize) {
        let enough = || !self.holds_more_than(94);
        // Requests in progress may hold the rest, so this does not go on until it succeeds.
        for _ in (0..32).take_while(|_| !enough()) {
            self.evictions
                .fetch_add(self.table.sweep(hand, self.clock(Instant::now()), enough), Relaxed);
        }
    }

    fn holds_more_than(&self, percent: u64) -> bool {
        self.held_bytes.load(Relaxed) > self.room.load(Relaxed) / 100 * percent
    }
}
