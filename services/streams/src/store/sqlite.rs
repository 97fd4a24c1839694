//! The streams' tables in a SQLite file of their own.

use std::path::Path;

use async_trait::async_trait;
use braid_sqlite::Sqlite;
use braid_store::{Namespace, Store, StoreResult};
use rusqlite::{
    Params, Row, params_from_iter,
    types::{Value as Cell, ValueRef},
};
use serde_json::Value;

use super::sql::Sql;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE streams (number INTEGER, time INTEGER) STRICT;
    INSERT INTO streams VALUES (NULL, NULL);
    CREATE TABLE webhooks (
        id TEXT PRIMARY KEY,
        body TEXT NOT NULL,
        progress TEXT NOT NULL,
        holder INTEGER NOT NULL,
        leased_until INTEGER NOT NULL
    ) STRICT;
    CREATE TABLE dead_letters (
        id TEXT PRIMARY KEY,
        created_at INTEGER NOT NULL,
        kind TEXT NOT NULL,
        webhook TEXT,
        retrying INTEGER NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX dead_letters_by_age ON dead_letters (created_at, id);
    CREATE INDEX dead_letters_by_kind ON dead_letters (kind, created_at, id);
    CREATE INDEX dead_letters_by_webhook ON dead_letters (webhook, retrying, created_at);
    CREATE TABLE flags (
        id TEXT PRIMARY KEY,
        created_at INTEGER NOT NULL,
        state TEXT NOT NULL,
        subject TEXT NOT NULL,
        ends_at INTEGER NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX flags_by_age ON flags (created_at, id);
    CREATE INDEX flags_by_state ON flags (state, created_at, id);
    CREATE INDEX flags_by_subject ON flags (subject, ends_at);
    CREATE INDEX flags_by_end ON flags (state, ends_at);
"];

pub struct SqliteStreams(Sqlite);

impl SqliteStreams {
    pub fn new(folder: &Path, namespace: &Namespace) -> Self {
        Self(Sqlite::new(folder, namespace, "streams"))
    }
}

#[async_trait]
impl Store for SqliteStreams {
    fn engine(&self) -> &'static str {
        braid_sqlite::ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        self.0.migrate(MIGRATIONS).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.0.read(|_| Ok(())).await
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.0.check_writable().await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.0.erase()
    }
}

impl Sql for SqliteStreams {
    const INSERT_ABSENT: &str = "INSERT OR IGNORE";

    async fn select(&self, sql: &str, values: Vec<Value>) -> StoreResult<Vec<Value>> {
        let sql = sql.replace("{ns}", "");
        let read = |row: &Row| {
            let value = |column| match row.get_ref(column)? {
                ValueRef::Text(_) => row.get::<_, String>(column).map(Value::from),
                _ => row.get::<_, Option<i64>>(column).map(Value::from),
            };
            (0..row.as_ref().column_count()).map(value).collect()
        };
        self.0
            .read(move |db| db.prepare_cached(&sql)?.query_map(cells(values), read)?.collect())
            .await
    }

    async fn change(&self, sql: &str, values: Vec<Value>) -> StoreResult<u64> {
        let sql = sql.replace("{ns}", "");
        self.0.write(move |db| Ok(db.prepare_cached(&sql)?.execute(cells(values))? as u64)).await
    }
}

fn cells(values: Vec<Value>) -> impl Params {
    params_from_iter(values.into_iter().map(|value| match value {
        Value::String(text) => Cell::from(text),
        other => other.as_i64().into(),
    }))
}
