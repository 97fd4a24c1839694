//! The change log: what every process reads to learn which of its cached parts are spoiled.

mod redis;
mod sqlite;

use std::time::Duration;

use async_trait::async_trait;
use braid_store::{Store, StoreResult};
use bytes::Bytes;

pub use self::{redis::RedisLog, sqlite::SqliteLog};
use crate::Tag;

/// How many entries are kept, and so how far a process can fall behind without losing its cache.
const KEPT_ENTRIES: u64 = 50_000;

/// What processes share: numbered announcements of changes, and finished pages.
#[async_trait]
pub trait ChangeLog: Store {
    async fn append(&self, tags: &[Tag]) -> StoreResult<()>;

    /// Tells every process that anything may have changed.
    async fn spoil_all(&self) -> StoreResult<()> {
        self.append(&[Tag::ALL]).await
    }

    /// Opens a connection for one reader, on the caller's runtime.
    async fn reader(&self) -> StoreResult<Box<dyn LogReader>>;

    /// Keeps a page for other processes, if there is room.
    async fn keep(&self, _name: &str, _record: &[u8], _life: Duration) -> StoreResult<()> {
        Ok(())
    }

    /// A kept page and the life that it has left.
    async fn kept(&self, _name: &str) -> StoreResult<Option<(Bytes, Duration)>> {
        Ok(None)
    }
}

#[async_trait]
pub trait LogReader: Send {
    /// Reads the entries numbered above `after`, or as many of the newest of them as are kept.
    async fn read(&mut self, after: u64) -> StoreResult<Reading>;
}

/// The end of the log at one moment.
#[derive(Debug)]
pub struct Reading {
    /// Numbers from different epochs cannot be compared.
    pub epoch: u64,
    /// The number of the newest entry.
    pub last: u64,
    /// Consecutive entries that end with the newest.
    pub entries: Vec<Vec<Tag>>,
}
