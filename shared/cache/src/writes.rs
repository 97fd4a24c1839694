//! The writer's half of the promise: write, announce, and only then acknowledge.

use std::{sync::Arc, time::Duration};

use braid_store::{Fault, Guarded, Store, StoreResult};
use tokio::time::{Instant, sleep};

use crate::{Cache, Tag, View};

/// How many writes of unknown outcome may be waiting to be announced again.
pub(crate) const MOST_DOUBTS: usize = 10_000;

impl View {
    /// Makes a write that may change `tags`. They are announced whatever the outcome, so a client's
    /// retry heals a write that died half way, and even if the caller stops waiting.
    pub async fn write<S: Store + ?Sized, T, F>(
        &self,
        store: &Guarded<S>,
        tags: Vec<Tag>,
        write: impl FnOnce(Arc<S>) -> F + Send + 'static,
    ) -> Result<T, Fault>
    where
        T: Send + 'static,
        F: Future<Output = StoreResult<T>> + Send + 'static,
    {
        self.require_log().await?;
        let (cache, guarded, started) = (self.cache().clone(), store.clone(), Instant::now());
        let task = self.cache().options.stores.runtime.spawn(async move {
            let sent = guarded.guard().is_up();
            let result = guarded.call(write).await;
            let written = Instant::now();
            let announced = cache.announce(tags.clone()).await;
            if announced.is_err() || (sent && result.is_err()) {
                cache.announce_later(tags);
            }
            (result.and_then(|value| announced.map(|()| value)), written)
        });
        let (result, written) = task.await.map_err(|_| Fault::Failed(store.guard().engine))?;
        self.note_wait(store.guard(), written - started);
        self.note_wait(self.cache().log.guard(), written.elapsed());
        result
    }

    /// Fails unless the log has answered since the request arrived, so that nothing is written that
    /// could not be announced.
    pub async fn require_log(&self) -> Result<(), Fault> {
        let (cache, log) = (self.cache(), self.cache().log.guard());
        match self.position() {
            Some(_) if log.is_up() => Ok(()),
            None if !cache.is_on() => {
                self.read(&cache.log, [], |log| async move { log.ping().await }).await
            }
            _ => Err(Fault::Unavailable(log.engine)),
        }
    }
}

impl Cache {
    /// Tells every process that `tags` have changed.
    pub async fn announce(&self, tags: Vec<Tag>) -> Result<(), Fault> {
        self.log.call(|log| async move { log.append(&tags).await }).await
    }

    /// A write that timed out may still land, after its announcement. It is outside the promise, but
    /// announcing it again shows it much sooner than expiry would.
    fn announce_later(self: Arc<Self>, tags: Vec<Tag>) {
        let Ok(permit) = self.doubts.clone().try_acquire_owned() else { return };
        tokio::spawn(async move {
            for seconds in [1, 2, 4, 8, 16, 32, 64, 128] {
                sleep(Duration::from_secs(seconds)).await;
                let _ = self.announce(tags.clone()).await;
            }
            drop(permit);
        });
    }
}
