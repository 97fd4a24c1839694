//! The change log: what every process reads to learn which of its cached parts are spoiled.

use async_trait::async_trait;
use braid_store::StoreResult;

/// Where changes are announced.
#[async_trait]
pub trait ChangeLog: Send + Sync + 'static {
    /// Tells every process that anything may have changed.
    async fn spoil_all(&self) -> StoreResult<()>;
}
