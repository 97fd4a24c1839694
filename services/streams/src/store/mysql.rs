//! The streams' tables in MySQL.

use async_trait::async_trait;
use braid_mysql::{ENGINE, Pool, Schema, change, error, select};
use braid_store::{Namespace, Server, Store, StoreResult};
use mysql_async::{Row, Value as Cell, prelude::Queryable};
use serde_json::Value;

use super::sql::Sql;

const SCHEMA: Schema = Schema {
    meta: "streams",
    set_up: &[
        "CREATE TABLE IF NOT EXISTS {ns}_streams (
            one TINYINT PRIMARY KEY, version INT UNSIGNED NOT NULL, number BIGINT, time BIGINT
        ) ENGINE = InnoDB",
        "INSERT INTO {ns}_streams VALUES (1, 0, NULL, NULL) ON DUPLICATE KEY UPDATE one = one",
    ],
    migrations: &[&[
        "CREATE TABLE IF NOT EXISTS {ns}_webhooks (
            id VARBINARY(64) PRIMARY KEY,
            body BLOB NOT NULL,
            progress BLOB NOT NULL,
            holder BIGINT NOT NULL,
            leased_until BIGINT NOT NULL
        ) ENGINE = InnoDB",
        "CREATE TABLE IF NOT EXISTS {ns}_dead_letters (
            id VARBINARY(64) PRIMARY KEY,
            created_at BIGINT NOT NULL,
            kind VARBINARY(16) NOT NULL,
            webhook VARBINARY(64),
            retrying TINYINT NOT NULL,
            body BLOB NOT NULL,
            INDEX by_age (created_at, id),
            INDEX by_kind (kind, created_at, id),
            INDEX by_webhook (webhook, retrying, created_at)
        ) ENGINE = InnoDB",
        "CREATE TABLE IF NOT EXISTS {ns}_flags (
            id VARBINARY(64) PRIMARY KEY,
            created_at BIGINT NOT NULL,
            state VARBINARY(16) NOT NULL,
            subject VARBINARY(255) NOT NULL,
            ends_at BIGINT NOT NULL,
            body LONGBLOB NOT NULL,
            INDEX by_age (created_at, id),
            INDEX by_state (state, created_at, id),
            INDEX by_subject (subject, ends_at),
            INDEX by_end (state, ends_at)
        ) ENGINE = InnoDB",
    ]],
};

pub struct MySqlStreams {
    pool: Pool,
    ns: Namespace,
}

impl MySqlStreams {
    pub fn new(server: &Server) -> StoreResult<Self> {
        Ok(Self { pool: Pool::new(braid_mysql::options(server)?), ns: server.namespace.clone() })
    }

    fn named(&self, sql: &str) -> String {
        sql.replace("{ns}", &format!("{}_", self.ns))
    }
}

#[async_trait]
impl Store for MySqlStreams {
    fn engine(&self) -> &'static str {
        ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        SCHEMA.prepare(&mut self.pool.reader().await?, self.pool.options(), &self.ns).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.pool.reader().await?.ping().await.map_err(error)
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.pool.writer().await.map(drop)
    }

    async fn erase(&self) -> StoreResult<()> {
        let sql = "DROP TABLE IF EXISTS {ns}webhooks, {ns}dead_letters, {ns}flags, {ns}streams";
        self.pool.reader().await?.query_drop(self.named(sql)).await.map_err(error)
    }
}

impl Sql for MySqlStreams {
    const INSERT_ABSENT: &str = "INSERT IGNORE";

    async fn select(&self, sql: &str, values: Vec<Value>) -> StoreResult<Vec<Value>> {
        let value = |cell| match cell {
            Cell::NULL => Some(Value::Null),
            Cell::Int(number) => Some(number.into()),
            Cell::Bytes(text) => String::from_utf8(text).ok().map(Into::into),
            _ => None,
        };
        let read = |row: Row| row.unwrap_raw().into_iter().map(|cell| value(cell?)).collect();
        select(&mut self.pool.reader().await?, self.named(sql), cells(values), read).await
    }

    async fn change(&self, sql: &str, values: Vec<Value>) -> StoreResult<u64> {
        change(&mut self.pool.writer().await?, self.named(sql), cells(values)).await
    }
}

fn cells(values: Vec<Value>) -> Vec<Cell> {
    let cell = |value| match value {
        Value::String(text) => text.into(),
        other => other.as_i64().into(),
    };
    values.into_iter().map(cell).collect()
}
