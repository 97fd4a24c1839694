//! The journal in the accounts' SQLite file. Its head is as quick to ask as a tail, so it is its own.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use async_trait::async_trait;
use braid_domain::{Event, now};
use braid_sqlite::Sqlite;
use braid_store::{Namespace, Store, StoreResult};
use rusqlite::{Connection, Result};

use crate::{
    Batch, JournalStore, Position, Reading, Tail, TailReader,
    rows::{self, COLUMNS, NewRow, position},
    upkeep::{self, Tables},
};

/// The file's version is the account store's, so a change to these tables is a migration of that
/// store. The pragma has the file's one writer zero the pages that it frees.
const TABLES: &str = "
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS journal (
        one INTEGER PRIMARY KEY, number INTEGER NOT NULL, id INTEGER NOT NULL, tidied INTEGER NOT NULL
    ) STRICT;
    INSERT INTO journal VALUES (1, 0, random(), 0) ON CONFLICT DO NOTHING;
    CREATE TABLE IF NOT EXISTS events (
        number INTEGER PRIMARY KEY,
        id INTEGER NOT NULL,
        previous INTEGER NOT NULL,
        time INTEGER NOT NULL,
        subject TEXT,
        revision INTEGER,
        replaced TEXT,
        body BLOB
    ) STRICT;
    CREATE INDEX IF NOT EXISTS events_by_subject ON events (subject, revision)
        WHERE subject IS NOT NULL;
    CREATE TABLE IF NOT EXISTS imports (id INTEGER PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;
";

/// Processes of the first release read this table before each write, and refuse it if that fails.
const CHANGES_MIGRATIONS: &[&str] = &["", "DROP TABLE IF EXISTS changes"];

pub struct SqliteJournal {
    db: Sqlite,
    changes: Sqlite,
    /// Whether the write-ahead log may hold text that the table has lost.
    text_in_log: AtomicBool,
}

impl SqliteJournal {
    pub fn new(folder: &Path, namespace: &Namespace) -> Self {
        Self {
            db: Sqlite::new(folder, namespace, "accounts"),
            changes: Sqlite::new(folder, namespace, "changes"),
            text_in_log: AtomicBool::new(true),
        }
    }

    /// Prepares the journal's tables, for a store that appends to them.
    pub async fn prepare_in(db: &Sqlite) -> StoreResult<()> {
        db.write(|db| db.execute_batch(TABLES)).await
    }

    /// Appends events as part of a write to the accounts' file.
    pub fn append_in(db: &Connection, events: Vec<Event>) -> Result<Batch> {
        let ((mut number, mut previous), time) = (head(db)?, now());
        let sql = format!("INSERT INTO events ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)");
        let mut insert = db.prepare_cached(&sql)?;
        for NewRow { id, subject, revision, body } in events.iter().map(NewRow::new) {
            number += 1;
            insert.execute((number, id, previous, time, subject, revision, body.as_bytes()))?;
            previous = id;
        }
        db.prepare_cached("UPDATE journal SET number = ?, id = ?")?.execute((number, previous))?;
        Ok(Batch { events, end: position(number, previous) })
    }
}

fn head(db: &Connection) -> Result<(i64, i64)> {
    db.prepare_cached("SELECT number, id FROM journal")?.query_row([], |row| row.try_into())
}

#[async_trait]
impl Store for SqliteJournal {
    fn engine(&self) -> &'static str {
        braid_sqlite::ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        if self.changes.exists() {
            self.changes.migrate(CHANGES_MIGRATIONS).await?;
        }
        Self::prepare_in(&self.db).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.db.read(|_| Ok(())).await
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.db.check_writable().await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.changes.erase().and(self.db.erase())
    }
}

#[async_trait]
impl JournalStore for SqliteJournal {
    async fn append(&self, events: Vec<Event>) -> StoreResult<Batch> {
        self.db.write(|db| Self::append_in(db, events)).await
    }

    async fn head(&self) -> StoreResult<Position> {
        self.db.read_here(head).map(|(number, id)| position(number, id))
    }

    async fn read(&self, after: Position, limit: usize) -> StoreResult<Reading> {
        let read = move |db: &Connection| {
            db.prepare_cached(&rows::read_query("", ""))?
                .query_map(rows::read_range(after, limit), |row| row.try_into())?
                .collect()
        };
        rows::reading(after, limit, self.db.read(read).await?)
    }

    async fn lease_import(&self, import: i64, until: Option<i64>) -> StoreResult<()> {
        upkeep::lease_import(self, import, until).await
    }

    async fn find(&self, number: u64) -> StoreResult<(Position, i64)> {
        upkeep::find(self, number).await
    }

    async fn revisions(
        &self,
        numbers: std::ops::RangeInclusive<u64>,
    ) -> StoreResult<Vec<(u64, u64)>> {
        upkeep::revisions(self, numbers).await
    }

    async fn times(&self, numbers: std::ops::RangeInclusive<u64>) -> StoreResult<Vec<(u64, i64)>> {
        upkeep::times(self, numbers).await
    }

    async fn tidy(&self, now: i64) -> StoreResult<bool> {
        let more = upkeep::tidy(self, now).await?;
        if !more && self.text_in_log.swap(false, Relaxed) {
            let truncated = self.db.truncate_log().await;
            self.text_in_log.fetch_or(truncated != Ok(true), Relaxed);
            truncated?;
        }
        Ok(more)
    }
}

impl Tables for SqliteJournal {
    fn prefix(&self) -> &str {
        ""
    }

    async fn pairs(&self, sql: String) -> StoreResult<Vec<(i64, i64)>> {
        self.db
            .read(move |db| db.prepare(&sql)?.query_map([], |row| row.try_into())?.collect())
            .await
    }

    async fn change(&self, sql: String) -> StoreResult<bool> {
        self.db.write(move |db| Ok(db.execute(&sql, [])? > 0)).await
    }

    fn text_removed(&self) {
        self.text_in_log.store(true, Relaxed);
    }
}

#[async_trait]
impl Tail for SqliteJournal {
    async fn publish(&self, _batch: Option<Batch>) -> StoreResult<()> {
        Ok(())
    }

    async fn reader(&self) -> StoreResult<Box<dyn TailReader>> {
        Ok(Box::new(Reader(self.db.clone())))
    }
}

struct Reader(Sqlite);

#[async_trait]
impl TailReader for Reader {
    async fn count(&mut self) -> StoreResult<u64> {
        // In WAL mode a reader never waits for a writer, and this one takes microseconds.
        self.0.read_here(head).map(|(number, _)| number.cast_unsigned())
    }

    async fn since(&mut self, _after: u64) -> StoreResult<(u64, Option<Vec<Batch>>)> {
        Ok((self.count().await?, None))
    }
}
