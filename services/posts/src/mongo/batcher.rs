//! Lets the writes that arrive while one command is on its way share the next.
//!
//! A command and its journal flush cost far more than a document does, and votes that share a
//! transaction cannot conflict with each other. A write that arrives alone waits for nothing.

use std::{sync::Arc, time::Duration};

use braid_store::{StoreError, StoreResult};
use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use super::database::Db;

const LARGEST_BATCH: usize = 256;
/// After this long a batch is left to finish by itself, so that a stuck one holds up no other.
const PATIENCE: Duration = Duration::from_millis(250);

pub struct Batcher<T, R> {
    queue: mpsc::Sender<(T, oneshot::Sender<StoreResult<R>>)>,
}

/// Writes a batch, and gives each item's outcome in turn.
type Write<T, R> = fn(Arc<Db>, Vec<T>) -> BoxFuture<'static, StoreResult<Vec<StoreResult<R>>>>;

impl<T: Send + 'static, R: Send + 'static> Batcher<T, R> {
    /// Starts a task that ends when the batcher is dropped.
    pub fn new(db: Arc<Db>, write: Write<T, R>) -> Self {
        let (queue, mut waiting) = mpsc::channel::<(T, oneshot::Sender<_>)>(LARGEST_BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while waiting.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
                let (items, replies): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let written = write(db.clone(), items);
                let task = tokio::spawn(async move {
                    let outcomes = written.await.unwrap_or_else(|error| {
                        replies.iter().map(|_| Err(error.clone())).collect()
                    });
                    for (reply, outcome) in replies.into_iter().zip(outcomes) {
                        // The caller may have stopped waiting.
                        let _ = reply.send(outcome);
                    }
                });
                let _ = tokio::time::timeout(PATIENCE, task).await;
            }
        });
        Self { queue }
    }

    pub async fn submit(&self, item: T) -> StoreResult<R> {
        let cut_short = || StoreError::Failed("the write was cut short".into());
        let (reply, answer) = oneshot::channel();
        self.queue.send((item, reply)).await.map_err(|_| cut_short())?;
        answer.await.map_err(|_| cut_short())?
    }
}
