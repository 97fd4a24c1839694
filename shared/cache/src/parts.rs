//! One kind of part, read from a store in batches.
//!
//! Misses wait in an open batch until a lane is free, so the busier the store, the more requests one
//! query serves. A batch that has not started is always safe to join. One that has is joined only if
//! the part has not changed since it started. A part that is still in use as it nears its expiry is
//! read again in the background, so a warm cache does not go cold every ten minutes.

use std::sync::{Arc, OnceLock, atomic::Ordering::Relaxed};

use braid_store::{Fault, Guard, Guarded, Store, StoreResult};
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, SetOnce},
    time::{Instant, sleep},
};

use crate::{
    Cache, Part, Tag, View, Weigh,
    entry::{Life, Tags},
    table::Kind,
};

pub struct Parts<V: Weigh>(Arc<Inner<V>>);

type Load<V> =
    dyn Fn(Vec<CompactString>) -> BoxFuture<'static, Result<Vec<V>, Fault>> + Send + Sync;

struct Inner<V: Weigh> {
    cache: Arc<Cache>,
    kind: Kind,
    guard: Arc<Guard>,
    batch_size: usize,
    tag: Box<dyn Fn(&str) -> Tag + Send + Sync>,
    load: Box<Load<V>>,
    lanes: Semaphore,
    fetches: Mutex<Fetches<V>>,
    due: Mutex<HashSet<CompactString>>,
}

struct Fetches<V: Weigh> {
    /// The batch that is taking keys. Its task holds the other end.
    open: Option<Arc<Batch<V>>>,
    /// The latest fetch of each key that is waiting or running.
    by_key: HashMap<CompactString, Ticket<V>>,
}

struct Batch<V: Weigh> {
    keys: Mutex<Vec<CompactString>>,
    /// The log position from before its query.
    started_at: OnceLock<u64>,
    result: SetOnce<Result<Vec<Part<V>>, Fault>>,
}

/// A batch and a place in it.
type Ticket<V> = (Arc<Batch<V>>, usize);

impl<V: Weigh + PartialEq> Parts<V> {
    /// `load` is given at most `batch_size` distinct keys, and gives one value for each in turn.
    pub fn new<S, F>(
        cache: &Arc<Cache>,
        store: &Guarded<S>,
        batch_size: usize,
        tag: impl Fn(&str) -> Tag + Send + Sync + 'static,
        load: impl Fn(Arc<S>, Vec<CompactString>) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        S: Store + ?Sized,
        F: Future<Output = StoreResult<Vec<V>>> + Send + 'static,
    {
        let (guard, store) = (store.guard().clone(), store.clone());
        Self(Arc::new(Inner {
            cache: cache.clone(),
            kind: cache.new_kind(),
            guard,
            batch_size,
            tag: Box::new(tag),
            load: Box::new(move |keys| {
                let store = store.clone();
                async move { store.call(|store| load(store, keys)).await }.boxed()
            }),
            lanes: Semaphore::new(lanes()),
            fetches: Mutex::new(Fetches { open: None, by_key: HashMap::default() }),
            due: Mutex::default(),
        }))
    }

    /// Whether something is held for a key, fresh or not.
    pub fn was_read(&self, key: &str) -> bool {
        self.0.cache.get::<V>(self.0.kind, key, None).is_some()
    }

    pub async fn get(&self, view: &View, key: &str) -> Result<Part<V>, Fault> {
        self.get_many(view, [key]).await?.pop().ok_or(Fault::Failed(self.0.guard.engine))
    }

    /// One part for each key in turn.
    pub async fn get_many<'a>(
        &self,
        view: &View,
        keys: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Part<V>>, Fault> {
        let mut missing = Vec::new();
        let mut found: Vec<_> = (keys.into_iter().enumerate())
            .map(|(place, key)| {
                let part = self.0.cached(view, key);
                if part.is_none() {
                    missing.push((place, key));
                }
                part
            })
            .collect();
        view.count(found.len() - missing.len(), missing.len());
        // A long list goes in waves, so that other requests' keys are not queued behind all of it.
        for wave in missing.chunks(self.0.batch_size) {
            view.wait_for(&self.0.guard, self.0.fetch(view, wave, &mut found)).await?;
        }
        let parts: Vec<_> = found.into_iter().flatten().collect();
        view.record(parts.iter().map(|part| &*part.0));
        Ok(parts)
    }
}

impl<V: Weigh + PartialEq> Inner<V> {
    fn cached(self: &Arc<Self>, view: &View, key: &str) -> Option<Part<V>> {
        let part = view.fresh::<V>(self.kind, key)?;
        if view.now() >= part.0.due.load(Relaxed) {
            let mut due = self.due.lock();
            if due.is_empty() {
                self.cache.options.stores.runtime.spawn(self.clone().refresh());
            }
            due.insert(key.into());
        }
        Some(part)
    }

    async fn fetch(
        self: &Arc<Self>,
        view: &View,
        wanted: &[(usize, &str)],
        found: &mut [Option<Part<V>>],
    ) -> Result<(), Fault> {
        let mut tickets = Vec::with_capacity(wanted.len());
        {
            let mut fetches = self.fetches.lock();
            for &(place, key) in wanted {
                // A fetch may have ended since the first look.
                found[place] = view.fresh(self.kind, key);
                if found[place].is_none() {
                    tickets.push((place, self.ticket(&mut fetches, key, view.position())));
                }
            }
        }
        for (place, (batch, index)) in tickets {
            found[place] =
                Some(batch.result.wait().await.as_ref().map_err(|&fault| fault)?[index].clone());
        }
        Ok(())
    }

    /// Joins a fetch of the key that is new enough for a reader at `position`, or asks for another.
    fn ticket(
        self: &Arc<Self>,
        fetches: &mut Fetches<V>,
        key: &str,
        position: Option<u64>,
    ) -> Ticket<V> {
        if let Some(ticket) = fetches.by_key.get(key) {
            let new_enough = ticket.0.started_at.get().is_none_or(|&started| {
                position.is_some_and(|position| {
                    started >= position
                        || self.cache.ledger.unchanged_since(started, &[(self.tag)(key)])
                })
            });
            if new_enough {
                return ticket.clone();
            }
        }
        let batch = fetches.open.take().unwrap_or_else(|| {
            let batch = Arc::new(Batch {
                keys: Mutex::default(),
                started_at: OnceLock::new(),
                result: SetOnce::new(),
            });
            self.cache.options.stores.runtime.spawn(self.clone().run(batch.clone()));
            batch
        });
        let mut keys = batch.keys.lock();
        let ticket = (batch.clone(), keys.len());
        keys.push(key.into());
        fetches.open = (keys.len() < self.batch_size).then(|| batch.clone());
        fetches.by_key.insert(key.into(), ticket.clone());
        ticket
    }

    async fn run(self: Arc<Self>, batch: Arc<Batch<V>>) {
        let _lane = self.lanes.acquire().await;
        let (keys, position) = {
            let mut fetches = self.fetches.lock();
            fetches.open.take_if(|open| Arc::ptr_eq(open, &batch));
            (
                std::mem::take(&mut *batch.keys.lock()),
                *batch.started_at.get_or_init(|| self.cache.ledger.position()),
            )
        };
        let now = self.cache.clock(Instant::now());
        let result = (self.load)(keys.clone()).await.and_then(|values| {
            if values.len() != keys.len() {
                return Err(Fault::Failed(self.guard.engine));
            }
            Ok(keys
                .iter()
                .zip(values)
                .map(|(key, value)| self.store(key, value, position, now))
                .collect())
        });
        let mut fetches = self.fetches.lock();
        for key in &keys {
            if fetches.by_key.get(key).is_some_and(|ticket| Arc::ptr_eq(&ticket.0, &batch)) {
                fetches.by_key.remove(key);
            }
        }
        drop(fetches);
        let _ = batch.result.set(result);
    }

    fn store(&self, key: &str, value: V, position: u64, read_at: u64) -> Part<V> {
        let (cache, tag) = (&self.cache, (self.tag)(key));
        // Parts that were read together fall due apart.
        let due = read_at + cache.lifetimes(rand::random_range(0.6..0.8));
        let life = Life { due, expires: read_at + cache.lifetimes(1.0) };
        let keep = cache.is_on() && cache.ledger.unchanged_since(position, &[tag]);
        // Pages point to the old part, so if nothing changed it lives on rather than being held twice.
        if keep
            && let Some(old) = cache.get::<V>(self.kind, key, None)
            && *old == value
            && cache.ledger.unchanged_since(old.0.checked.load(Relaxed), &[tag])
        {
            old.0.due.store(life.due, Relaxed);
            old.0.expires.store(life.expires, Relaxed);
            return old;
        }
        let part = Part::new(value, Tags::One(tag), position, life, cache.held_bytes.clone());
        if keep {
            cache.insert(self.kind, key, &part, read_at);
        }
        part
    }

    /// Reads the parts that fell due, a batch at a time. If that fails they simply expire.
    async fn refresh(self: Arc<Self>) {
        sleep(self.cache.options.lifetime / 600).await;
        let keys: Vec<_> = std::mem::take(&mut *self.due.lock()).into_iter().collect();
        for keys in keys.chunks(self.batch_size) {
            let last = {
                let mut fetches = self.fetches.lock();
                keys.iter()
                    .map(|key| self.ticket(&mut fetches, key, Some(0)))
                    .reduce(|_, ticket| ticket)
            };
            if let Some((batch, _)) = last {
                batch.result.wait().await;
            }
        }
    }
}

/// How many queries for one kind of part may run at once. Fewer lanes make larger batches, which
/// cost a database less for each key.
fn lanes() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() / 2).max(1)
}
