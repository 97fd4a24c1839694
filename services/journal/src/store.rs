//! The two stores behind the journal: the one that orders events, and the one that tells of them fast.

use std::{ops::RangeInclusive, time::Duration};

use async_trait::async_trait;
use braid_domain::{Event, Revision};
use braid_store::{Store, StoreResult};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// A place in one journal's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// How many events are before it.
    pub number: u64,
    /// Random, at number 0 too, so that no other history has the same position.
    pub id: u64,
}

/// Consecutive events, and the position after the last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub events: Vec<Event>,
    pub end: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// It has fewer events than were asked for only if it ends at the head.
    Events(Batch),
    /// The position is not in this history, or is past its retention.
    Lost,
}

/// Events in one order, durably. It shares a database with the accounts, whose writes append in
/// their own transactions.
#[async_trait]
pub trait JournalStore: Store {
    async fn append(&self, events: Vec<Event>) -> StoreResult<Batch>;

    async fn head(&self) -> StoreResult<Position>;

    /// Up to `limit` events that follow a position, from one snapshot and in one round trip.
    async fn read(&self, after: Position, limit: usize) -> StoreResult<Reading>;

    /// The earliest position from `number` on that can be read from, and a time in epoch seconds that no
    /// event before it is later than.
    async fn find(&self, number: u64) -> StoreResult<(Position, i64)>;

    /// The number of each event about an account or a post in a range, with the revision that it had before
    /// any newer state took its place.
    async fn revisions(&self, numbers: RangeInclusive<u64>) -> StoreResult<Vec<(u64, Revision)>>;

    /// The number of each event in a range, with the time in epoch seconds at which it was appended.
    async fn times(&self, numbers: RangeInclusive<u64>) -> StoreResult<Vec<(u64, i64)>>;

    /// Says that a large import is writing without events, and will have ended or said so again by the
    /// time `until`. Once that has passed, `tidy` appends the `Rebuild` that the import did not. `None`
    /// gives the lease up. Each import has a random id, so that it cannot end another's lease.
    async fn lease_import(&self, import: i64, until: Option<i64>) -> StoreResult<()>;

    /// Does a bounded share of the upkeep: ends an import's expired lease, replaces text that was
    /// deleted or edited since with its subject's newest state, and drops events past the retention.
    /// Gives whether more is left to do.
    async fn tidy(&self, now: i64) -> StoreResult<bool>;
}

/// A counter that rises before each write is acknowledged, and the latest batches under their counts.
/// A counter that is missing starts again at a random count.
#[async_trait]
pub trait Tail: Store {
    /// Raises the counter by one, and keeps the batch under the new count for a minute. With no batch,
    /// readers ask the journal.
    async fn publish(&self, batch: Option<Batch>) -> StoreResult<()>;

    /// Fails if `publish` would. Unlike `check_writable`, it passes on a server that is only full.
    async fn check_publishable(&self) -> StoreResult<()> {
        self.check_writable().await
    }

    /// Opens a connection of its own, on the caller's runtime. Its calls have their own short deadline.
    async fn reader(&self) -> StoreResult<Box<dyn TailReader>>;

    /// Keeps a finished page for other processes, for a minute, if there is room.
    async fn keep_page(&self, _name: String, _page: Vec<u8>) -> StoreResult<()> {
        Ok(())
    }

    async fn page(&self, _name: String) -> StoreResult<Option<Bytes>> {
        Ok(None)
    }

    /// Changes a bucket that all processes share. Gives `None` if it cannot keep one.
    async fn draw(&self, _draw: Draw) -> StoreResult<Option<Drawn>> {
        Ok(None)
    }
}

/// A change to a rate limit's bucket, whose level is the time that it needs to drain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draw {
    pub bucket: String,
    /// Milliseconds to add. It is 0 to look, and negative to give back.
    pub cost: i64,
    /// Nothing is added that would take the level above this.
    pub most: i64,
    /// The name of the request, which pays only once in [`Self::RECEIPTS_LAST`].
    pub receipt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drawn {
    /// Before the change.
    pub level: i64,
    pub has_paid: bool,
}

impl Draw {
    pub const RECEIPTS_LAST: Duration = Duration::from_hours(1);
}

#[async_trait]
pub trait TailReader: Send {
    /// The counter, by the cheapest call there is: every request waits for one.
    async fn count(&mut self) -> StoreResult<u64>;

    /// The counter, and the batches under every count above `after`, or `None` unless all are there.
    async fn since(&mut self, after: u64) -> StoreResult<(u64, Option<Vec<Batch>>)>;
}
