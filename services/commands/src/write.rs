//! The steps that every write shares.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use backon::{ConstantBuilder, Retryable};
use braid_accounts::AccountStore;
use braid_domain::{Event, Revision};
use braid_journal::Batch;
use braid_store::{Guarded, Outcome, Store, StoreResult};

use crate::{Actor, Commands, Error, Result};

/// The revisions that a client expects to be changing.
#[derive(Clone, Debug)]
pub enum IfMatch {
    Any,
    OneOf(Vec<Revision>),
}

impl Commands {
    /// Has every replica built again.
    pub async fn rebuild(&self) -> Result<()> {
        self.log(&Actor::SHELL, "rebuild", "", "").await?;
        Ok(self.stores.journal.send(vec![Event::Rebuild]).await?)
    }

    /// Makes a write, unless it could not then be acknowledged. The caller sends its events.
    pub(crate) async fn write<S: Store + ?Sized, T: Send + 'static, F>(
        &self,
        store: &Guarded<S>,
        write: impl FnOnce(Arc<S>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = StoreResult<T>> + Send + 'static,
    {
        self.stores.journal.check_writable().await?;
        Ok(store.call(write).await?)
    }

    /// Makes a write that appends its own events, and gives whether it wrote.
    pub(crate) async fn write_account<F>(
        &self,
        write: impl FnOnce(Arc<dyn AccountStore>) -> F,
    ) -> Result<bool>
    where
        F: Future<Output = StoreResult<Option<Batch>>> + Send + 'static,
    {
        let Some(batch) = self.write(&self.stores.accounts, write).await? else { return Ok(false) };
        self.stores.journal.publish(Some(batch)).await?;
        Ok(true)
    }

    /// Writes a row at the revision that was read, and gives `None` if the row is missing.
    ///
    /// If another write came between, it tries again at the new revision, but only while the client is
    /// still waiting. So a write that lands late cannot undo a later one.
    pub(crate) async fn compare_and_set<S: Store + ?Sized, T: Send + 'static, F>(
        &self,
        store: &Guarded<S>,
        read: Revision,
        if_match: IfMatch,
        write: impl Fn(Arc<S>, Revision) -> F,
    ) -> Result<Option<T>>
    where
        F: Future<Output = StoreResult<Outcome<T>>> + Send + 'static,
    {
        let allows =
            |revision| !matches!(&if_match, IfMatch::OneOf(named) if !named.contains(&revision));
        let first = match &if_match {
            IfMatch::OneOf(named) if !allows(read) => *named.first().ok_or(Error::Changed)?,
            _ => read,
        };
        let (started, revision) = (Instant::now(), AtomicU64::new(first));
        let attempt =
            async || match self.write(store, |store| write(store, revision.load(Relaxed))).await? {
                Outcome::Written(written) => Ok(Some(written)),
                Outcome::Missing => Ok(None),
                Outcome::Stale(current) if allows(current) => {
                    revision.store(current, Relaxed);
                    Err(Error::Contended)
                }
                Outcome::Stale(_) => Err(Error::Changed),
            };
        let at_once = ConstantBuilder::new().with_delay(Duration::ZERO).without_max_times();
        let in_time = || started.elapsed() < self.options.deadline;
        (|| attempt())
            .retry(at_once)
            .when(|error| matches!(error, Error::Contended) && in_time())
            .await
    }
}
