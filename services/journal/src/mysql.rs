//! The journal in MySQL.

use async_trait::async_trait;
use braid_domain::{Event, now};
use braid_mysql::{ENGINE, Pool, READ_ONLY, Schema, begin, error};
use braid_store::{Namespace, Server, Store, StoreResult};
use mysql_async::{
    Conn, Opts, Params, Row, Transaction, Value,
    prelude::{FromRow, Queryable},
};

use crate::{
    Batch, JournalStore, Position, Reading,
    rows::{self, COLUMNS, NewRow, damaged, position},
    upkeep::{self, Tables},
};

const SCHEMA: Schema = Schema {
    meta: "journal",
    set_up: &[
        "CREATE TABLE IF NOT EXISTS {ns}_journal (
            one TINYINT PRIMARY KEY, version INT UNSIGNED NOT NULL,
            number BIGINT NOT NULL, id BIGINT NOT NULL, tidied BIGINT NOT NULL
        ) ENGINE = InnoDB",
        "INSERT INTO {ns}_journal VALUES (1, 0, 0, CONV(HEX(RANDOM_BYTES(7)), 16, 10), 0)
         ON DUPLICATE KEY UPDATE one = one",
    ],
    migrations: &[&[
        "CREATE TABLE IF NOT EXISTS {ns}_events (
            number BIGINT PRIMARY KEY,
            id BIGINT NOT NULL,
            previous BIGINT NOT NULL,
            time BIGINT NOT NULL,
            subject VARBINARY(257),
            revision BIGINT,
            replaced VARBINARY(257),
            body MEDIUMBLOB,
            INDEX by_subject (subject, revision)
        ) ENGINE = InnoDB",
        "CREATE TABLE IF NOT EXISTS {ns}_imports (
            id BIGINT PRIMARY KEY, expires_at BIGINT NOT NULL
        ) ENGINE = InnoDB",
    ]],
};

/// A packet ends with the row that takes it past this, to fit the smallest usual `max_allowed_packet`.
const PACKET_BYTES: usize = 1 << 20;

pub struct MySqlJournal {
    pool: Pool,
    ns: Namespace,
    prefix: String,
    read_query: String,
}

impl MySqlJournal {
    pub fn new(server: &Server) -> StoreResult<Self> {
        let (pool, ns) = (Pool::new(braid_mysql::options(server)?), server.namespace.clone());
        let prefix = format!("{ns}_");
        let read_query = rows::read_query(&prefix, &format!(", {READ_ONLY}"));
        Ok(Self { pool, ns, prefix, read_query })
    }

    /// Prepares the journal's tables, for a store that appends to them.
    pub async fn prepare_in(db: &mut Conn, options: &Opts, ns: &Namespace) -> StoreResult<()> {
        SCHEMA.prepare(db, options, ns).await
    }

    pub async fn erase_in(db: &mut Conn, ns: &Namespace) -> StoreResult<()> {
        let sql = format!("DROP TABLE IF EXISTS {ns}_events, {ns}_imports, {ns}_journal");
        db.query_drop(sql).await.map_err(error)
    }

    /// Appends events as the last step of a transaction, and commits it.
    ///
    /// Every write waits for the head's lock. So taking it, the rows and the commit go in one packet
    /// unless they are very large, and a process that stalls cannot do so while it holds the lock.
    pub async fn commit_with(
        mut db: Transaction<'_>,
        ns: &Namespace,
        events: Vec<Event>,
    ) -> StoreResult<Batch> {
        let lock = if events.is_empty() { "" } else { "FOR UPDATE" };
        let mut sql =
            format!("SELECT number, id INTO @number, @id FROM {ns}_journal WHERE one = 1 {lock};");
        let (time, mut previous, mut values) = (now(), "@id".to_owned(), String::new());
        for (place, row) in (1..).zip(events.iter().map(NewRow::new)) {
            let [subject, revision, body] =
                [row.subject.into(), row.revision.into(), row.body.into()]
                    .map(|value: Value| value.as_sql(false));
            let id = row.id;
            values +=
                &format!(",(@number+{place},{id},{previous},{time},{subject},{revision},{body})");
            previous = id.to_string();
            if place == events.len() || values.len() >= PACKET_BYTES {
                sql += &format!("INSERT INTO {ns}_events ({COLUMNS}) VALUES {}", &values[1..]);
                values.clear();
                if place < events.len() {
                    sql += "; SELECT 0, 0";
                    run_all(&mut db, std::mem::take(&mut sql)).await?;
                } else {
                    sql += &format!(
                        "; UPDATE {ns}_journal SET number = @number + {place}, id = {id} WHERE one = 1;"
                    );
                }
            }
        }
        sql += &format!("COMMIT; SELECT @number + {}, {previous}", events.len());
        let (number, id) = run_all(&mut db, sql).await?;
        Ok(Batch { events, end: position(number, id) })
    }
}

/// Runs statements until one fails, and gives the row that the last one selects.
async fn run_all(db: &mut Transaction<'_>, sql: String) -> StoreResult<(i64, i64)> {
    let mut results = db.query_iter(sql).await.map_err(error)?;
    let mut last = None;
    while !results.is_empty() {
        last = results.collect::<Row>().await.map_err(error)?.pop();
    }
    results.drop_result().await.map_err(error)?;
    from_row(last.ok_or_else(damaged)?)
}

fn from_row<T: FromRow>(row: Row) -> StoreResult<T> {
    T::from_row_opt(row).map_err(|_| damaged())
}

#[async_trait]
impl Store for MySqlJournal {
    fn engine(&self) -> &'static str {
        ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        Self::prepare_in(&mut self.pool.reader().await?, self.pool.options(), &self.ns).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.pool.reader().await?.ping().await.map_err(error)
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.pool.writer().await.map(drop)
    }

    async fn erase(&self) -> StoreResult<()> {
        Self::erase_in(&mut self.pool.reader().await?, &self.ns).await
    }
}

#[async_trait]
impl JournalStore for MySqlJournal {
    async fn append(&self, events: Vec<Event>) -> StoreResult<Batch> {
        let mut db = self.pool.writer().await?;
        Self::commit_with(begin(&mut db).await?, &self.ns, events).await
    }

    async fn head(&self) -> StoreResult<Position> {
        let sql = format!("SELECT number, id, {READ_ONLY} FROM {}_journal WHERE one = 1", self.ns);
        let row = self.pool.select_on_primary(&sql, Params::Empty).await?.pop();
        let (number, id, _): (_, _, bool) = from_row(row.ok_or_else(damaged)?)?;
        Ok(position(number, id))
    }

    async fn read(&self, after: Position, limit: usize) -> StoreResult<Reading> {
        let range = rows::read_range(after, limit).into();
        let found = self.pool.select_on_primary(&self.read_query, range).await?;
        let found = found.into_iter().map(|row| {
            let (head, head_id, number, previous, id, body, _): (_, _, _, _, _, _, bool) =
                from_row(row)?;
            Ok((head, head_id, number, previous, id, body))
        });
        rows::reading(after, limit, found.collect::<StoreResult<_>>()?)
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
        upkeep::tidy(self, now).await
    }
}

impl Tables for MySqlJournal {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    async fn pairs(&self, sql: String) -> StoreResult<Vec<(i64, i64)>> {
        let rows: Vec<Row> = self.pool.reader().await?.query(sql).await.map_err(error)?;
        rows.into_iter().map(from_row).collect()
    }

    async fn change(&self, sql: String) -> StoreResult<bool> {
        let mut db = self.pool.writer().await?;
        db.query_drop(sql).await.map_err(error)?;
        Ok(db.affected_rows() > 0)
    }
}
