//! A pool that takes a connection back only from a call that ended cleanly.
//!
//! The driver's own pool keeps the connection of a dropped call, with its transaction and locks,
//! until someone else draws it. So each `Graph` here has one connection, and dropping it closes the
//! socket, on which the server rolls back. The driver sends a RESET before each use, which cannot be
//! turned off; it is what replaces a connection left from before a restart.

use std::time::Duration;

use braid_store::{StoreError, StoreResult};
use neo4rs::{Config, Graph, Query, Row, RowStream, Txn};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use super::connect::error;

const CONNECTIONS: usize = 16;
/// Outside a transaction the driver would repeat a query that meets a transient error for a minute.
const START_WITHIN: Duration = Duration::from_secs(15);

pub struct Pool {
    config: Config,
    idle: Mutex<Vec<Graph>>,
    permits: Semaphore,
}

struct Lease<'a> {
    pool: &'a Pool,
    graph: Graph,
    _permit: SemaphorePermit<'a>,
}

/// A transaction, which may take any time and is never repeated. Dropping it rolls it back.
pub struct Transaction<'a> {
    txn: Txn,
    lease: Lease<'a>,
}

impl Pool {
    pub fn new(config: Config) -> Self {
        Self { config, idle: Mutex::default(), permits: Semaphore::new(CONNECTIONS) }
    }

    /// Runs a short query that is safe to repeat and gives one row, whose column is `value`.
    pub async fn value<T: DeserializeOwned>(&self, query: Query) -> StoreResult<T> {
        let lease = self.lease().await?;
        let mut rows = timeout(START_WITHIN, lease.graph.execute(query))
            .await
            .map_err(|_| StoreError::Unavailable("the database is not taking queries".into()))?
            .map_err(error)?;
        // This reads on to the server's summary, so a cut reply or a failed commit is an error.
        let row = rows.single().await.map_err(error)?;
        drop(rows);
        lease.give_back();
        value(&row)
    }

    /// Runs a long query that gives one row in a transaction of its own.
    pub async fn slow_value<T: DeserializeOwned>(&self, query: Query) -> StoreResult<T> {
        let mut transaction = self.begin().await?;
        let value = transaction.value(query).await?;
        transaction.commit().await?;
        Ok(value)
    }

    pub async fn begin(&self) -> StoreResult<Transaction<'_>> {
        let lease = self.lease().await?;
        Ok(Transaction { txn: lease.graph.start_txn().await.map_err(error)?, lease })
    }

    async fn lease(&self) -> StoreResult<Lease<'_>> {
        let permit =
            self.permits.acquire().await.map_err(|error| StoreError::Failed(error.to_string()))?;
        let idle = self.idle.lock().pop();
        let graph = idle.map_or_else(|| Graph::connect(self.config.clone()), Ok).map_err(error)?;
        Ok(Lease { pool: self, graph, _permit: permit })
    }
}

impl Lease<'_> {
    fn give_back(self) {
        self.pool.idle.lock().push(self.graph);
    }
}

impl Transaction<'_> {
    pub async fn run(&mut self, query: Query) -> StoreResult<()> {
        self.txn.run(query).await.map_err(error)
    }

    pub async fn value<T: DeserializeOwned>(&mut self, query: Query) -> StoreResult<T> {
        value(&self.stream(query).await?.single(&mut self.txn).await.map_err(error)?)
    }

    pub async fn stream(&mut self, query: Query) -> StoreResult<RowStream> {
        self.txn.execute(query).await.map_err(error)
    }

    pub async fn next<T: DeserializeOwned>(
        &mut self,
        rows: &mut RowStream,
    ) -> StoreResult<Option<T>> {
        rows.next(&mut self.txn).await.map_err(error)?.as_ref().map(value).transpose()
    }

    pub async fn commit(self) -> StoreResult<()> {
        self.txn.commit().await.map_err(error)?;
        self.lease.give_back();
        Ok(())
    }
}

fn value<T: DeserializeOwned>(row: &Row) -> StoreResult<T> {
    row.get("value").map_err(|cause| error(cause.into()))
}
