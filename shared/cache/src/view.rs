//! One request's window on the data: its place in the log, its deadline, and what it has read.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use braid_store::{Fault, Guard, Guarded, Store, StoreResult};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use crate::{
    Cache, Part, Tag, Weigh,
    entry::{Entry, Life, Tags},
    table::Kind,
};

pub struct View {
    visit: Arc<Visit>,
    /// What the page being built has read. It is `None` outside a build and when nothing will be kept.
    reads: Option<Mutex<Reads>>,
    unhurried: bool,
}

/// The time that a request spent waiting for one store.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub role: &'static str,
    pub engine: &'static str,
    pub time: Duration,
}

struct Visit {
    cache: Arc<Cache>,
    /// `None` if the cache is off or the log could not be read.
    position: Option<u64>,
    arrived: Instant,
    /// The arrival on the cache's clock.
    now: u64,
    waits: Mutex<Vec<Wait>>,
}

pub(crate) struct Reads {
    pub tags: Vec<Tag>,
    pub life: Life,
}

impl View {
    pub(crate) fn new(cache: Arc<Cache>, position: Option<u64>, arrived: Instant) -> Self {
        let now = cache.clock(arrived);
        Self {
            unhurried: false,
            visit: Arc::new(Visit { cache, position, arrived, now, waits: Mutex::default() }),
            reads: None,
        }
    }

    /// Gives each step the whole deadline, for a request whose length has no bound.
    pub fn take_time(&mut self) {
        self.unhurried = true;
    }

    /// The time since the request arrived.
    pub fn age(&self) -> Duration {
        self.visit.arrived.elapsed()
    }

    /// Whether this view may use what is cached.
    pub fn is_cached(&self) -> bool {
        self.visit.position.is_some()
    }

    pub fn waits(&self) -> Vec<Wait> {
        self.visit.waits.lock().clone()
    }

    /// Asks a store directly. The page being built is spoiled when any of `tags` changes.
    pub async fn read<S: Store + ?Sized, T, F>(
        &self,
        store: &Guarded<S>,
        tags: impl IntoIterator<Item = Tag>,
        call: impl FnOnce(Arc<S>) -> F,
    ) -> Result<T, Fault>
    where
        T: Send + 'static,
        F: Future<Output = StoreResult<T>> + Send + 'static,
    {
        self.depend_on(tags);
        self.wait_for(store.guard(), store.call(call)).await
    }

    /// Has the page being built spoiled when any of `tags` changes.
    pub fn depend_on(&self, tags: impl IntoIterator<Item = Tag>) {
        if let Some(reads) = &self.reads {
            reads.lock().tags.extend(tags);
        }
    }

    /// Waits for something that needs a store, until the deadline.
    pub async fn wait_for<T>(
        &self,
        guard: &Guard,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let started = Instant::now();
        let from = if self.unhurried { started } else { self.visit.arrived };
        let result = timeout_at(from + self.cache().options.stores.deadline, work).await;
        self.note_wait(guard, started.elapsed());
        result.unwrap_or(Err(Fault::Unavailable(guard.engine)))
    }

    /// Wraps a value that is for this request alone.
    pub fn unkept<T: Weigh>(&self, value: T) -> Part<T> {
        Part::new(
            value,
            Tags::One(Tag::ALL),
            0,
            Life { due: 0, expires: 0 },
            self.cache().held_bytes.clone(),
        )
    }

    pub(crate) fn note_wait(&self, guard: &Guard, time: Duration) {
        let mut waits = self.visit.waits.lock();
        match waits.iter_mut().find(|wait| wait.role == guard.role) {
            Some(wait) => wait.time += time,
            None => waits.push(Wait { role: guard.role, engine: guard.engine, time }),
        }
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.visit.cache
    }

    pub(crate) fn position(&self) -> Option<u64> {
        self.visit.position
    }

    pub(crate) fn now(&self) -> u64 {
        self.visit.now
    }

    /// What is cached under a key, if this view may use it.
    pub(crate) fn fresh<T: Weigh>(&self, kind: Kind, key: &str) -> Option<Part<T>> {
        let (cache, position) = (self.cache(), self.position()?);
        cache
            .get(kind, key, Some(self.now()))
            .filter(|part| part.0.is_fresh(&cache.ledger, position, self.now()))
    }

    pub(crate) fn count(&self, hits: usize, misses: usize) {
        for (counter, count) in [(&self.cache().hits, hits), (&self.cache().misses, misses)] {
            if count > 0 {
                counter.fetch_add(count as u64, Relaxed);
            }
        }
    }

    /// Makes the page being built last no longer than the entries that went into it.
    pub(crate) fn record<'a, T: Weigh>(&self, entries: impl IntoIterator<Item = &'a Entry<T>>) {
        let Some(mut reads) = self.reads.as_ref().map(Mutex::lock) else { return };
        for entry in entries {
            reads.tags.extend_from_slice(&entry.tags);
            reads.shorten(entry.life());
        }
    }

    pub(crate) fn with_reads<T>(&self, use_them: impl FnOnce(&mut Reads) -> T) -> Option<T> {
        self.reads.as_ref().map(|reads| use_them(&mut reads.lock()))
    }

    /// A view of the same request in which to build a page.
    pub(crate) fn for_building(&self) -> Self {
        let life = Life { due: u64::MAX, expires: self.now() + self.cache().lifetimes(1.0) };
        Self {
            visit: self.visit.clone(),
            unhurried: self.unhurried,
            reads: self.is_cached().then(|| Mutex::new(Reads { tags: Vec::new(), life })),
        }
    }
}

impl Reads {
    pub fn shorten(&mut self, life: Life) {
        self.life =
            Life { due: self.life.due.min(life.due), expires: self.life.expires.min(life.expires) };
    }

    /// The tags, each once.
    pub fn distinct_tags(&mut self) -> &[Tag] {
        self.tags.sort_unstable();
        self.tags.dedup();
        &self.tags
    }
}
