//! The change log of the embedded back end, in a file, so that an import beside a server is seen too.

use std::path::Path;

use async_trait::async_trait;
use braid_sqlite::Sqlite;
use braid_store::{Namespace, Store, StoreResult};

use super::{ChangeLog, KEPT_ENTRIES, LogReader, Reading};
use crate::Tag;

const MIGRATIONS: &[&str] =
    &["CREATE TABLE changes (number INTEGER PRIMARY KEY, tags BLOB NOT NULL) STRICT"];

#[derive(Clone)]
pub struct SqliteLog(Sqlite);

impl SqliteLog {
    pub fn new(folder: &Path, namespace: &Namespace) -> Self {
        Self(Sqlite::new(folder, namespace, "changes"))
    }
}

#[async_trait]
impl Store for SqliteLog {
    fn engine(&self) -> &'static str {
        braid_sqlite::ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        self.0.migrate(MIGRATIONS).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.0.read(|_| Ok(())).await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.0.erase()
    }
}

#[async_trait]
impl ChangeLog for SqliteLog {
    async fn append(&self, tags: &[Tag]) -> StoreResult<()> {
        let tags = Tag::encode(tags);
        self.0
            .write(move |db| {
                let number =
                    db.prepare_cached("INSERT INTO changes (tags) VALUES (?)")?.insert([tags])?;
                db.prepare_cached("DELETE FROM changes WHERE number < ?")?
                    .execute([number - KEPT_ENTRIES as i64])
                    .map(drop)
            })
            .await
    }

    async fn reader(&self) -> StoreResult<Box<dyn LogReader>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl LogReader for SqliteLog {
    async fn read(&mut self, after: u64) -> StoreResult<Reading> {
        // In WAL mode a reader never waits for a writer, and this one takes microseconds.
        self.0.read_here(|db| {
            let mut reading = Reading { epoch: 0, last: after, entries: Vec::new() };
            let mut query = db.prepare_cached(
                "SELECT number, tags FROM changes WHERE number > ? ORDER BY number",
            )?;
            let mut rows = query.query([after.cast_signed()])?;
            while let Some(row) = rows.next()? {
                reading.last = row.get::<_, i64>(0)?.cast_unsigned();
                reading.entries.push(Tag::decode(row.get_ref(1)?.as_blob()?));
            }
            Ok(reading)
        })
    }
}
