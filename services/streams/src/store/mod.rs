//! The queries that a stream store answers. `docs/schemas/streams.md` explains its tables.

mod mysql;
mod sql;
mod sqlite;

use async_trait::async_trait;
use braid_dataflow::Flag;
use braid_store::{Store, StoreResult};

pub use self::{mysql::MySqlStreams, sqlite::SqliteStreams};
use crate::{
    Checkpoint, DeadLetter, Endpoint, FlagState, LetterKind, Progress, StoredFlag, Webhook,
};

/// The `created_at` and the id of the last row already seen. Lists run from the newest down.
pub type After = Option<(i64, String)>;

/// Webhooks, dead letters and flags. Adding a row whose id is stored does nothing, and is not counted.
#[async_trait]
pub trait StreamStore: Store {
    async fn add_webhook(&self, webhook: Webhook, progress: Option<Progress>) -> StoreResult<u64>;

    async fn endpoints(&self) -> StoreResult<Vec<Endpoint>>;

    /// Leases every webhook that `holder` has, or whose lease has run out by `now`.
    async fn lease_webhooks(&self, holder: i64, now: i64, until: i64) -> StoreResult<()>;

    /// Does nothing unless `holder` has the webhook.
    async fn save_progress(&self, id: String, holder: i64, progress: Progress) -> StoreResult<()>;

    async fn delete_webhook(&self, id: String) -> StoreResult<()>;

    async fn add_letters(&self, letters: Vec<DeadLetter>) -> StoreResult<u64>;

    async fn letters(
        &self,
        which: Letters,
        after: After,
        limit: usize,
    ) -> StoreResult<Vec<DeadLetter>>;

    /// The oldest of a webhook's letters that are marked for a retry.
    async fn retries(&self, webhook: String, limit: usize) -> StoreResult<Vec<DeadLetter>>;

    /// Marks a bounded number of letters for a retry, and gives how many.
    async fn mark_letters(&self, which: Letters) -> StoreResult<u64>;

    async fn update_letter(&self, letter: DeadLetter) -> StoreResult<()>;

    /// Deletes a bounded number of letters, and gives how many.
    async fn delete_letters(&self, which: Letters) -> StoreResult<u64>;

    /// Stops counting at `most`.
    async fn count_letters(&self, kind: LetterKind, most: u64) -> StoreResult<u64>;

    async fn add_flags(&self, flags: Vec<StoredFlag>) -> StoreResult<u64>;

    async fn flags(&self, which: Flags, after: After, limit: usize)
    -> StoreResult<Vec<StoredFlag>>;

    /// The ids of the dismissed flags that end at or after a time.
    async fn dismissed(&self, since: i64) -> StoreResult<Vec<String>>;

    /// Replaces what a stored flag says, and keeps its state.
    async fn update_flag(&self, flag: Flag) -> StoreResult<()>;

    /// Gives whether the flag was in the state `from`, which must differ from `to`.
    async fn move_flag(&self, id: String, from: FlagState, to: FlagState) -> StoreResult<bool>;

    async fn delete_open_flag(&self, id: String) -> StoreResult<()>;

    async fn checkpoint(&self) -> StoreResult<Option<Checkpoint>>;

    async fn save_checkpoint(&self, checkpoint: Checkpoint) -> StoreResult<()>;
}

#[derive(Clone, Debug)]
pub enum Letters {
    All,
    Id(String),
    Kind(LetterKind),
    Webhook(String),
    OlderThan(i64),
}

#[derive(Clone, Debug)]
pub enum Flags {
    All,
    Id(String),
    State(FlagState),
    /// Those about a subject that end at or after a time.
    About(String, i64),
    /// The voided ones that end at or after a time.
    VoidedSince(i64),
}
