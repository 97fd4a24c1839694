//! Background care of the account store: wrapping imported passwords and dropping expired logins.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use braid_accounts::Password;
use braid_domain::{UserKey, now};
use tokio::time::sleep;

use crate::{Commands, Result};

const REST: Duration = Duration::from_secs(10);

impl Commands {
    /// How many passwords had only their HMAC when last counted.
    pub fn unwrapped_passwords(&self) -> u64 {
        self.unwrapped.load(Relaxed)
    }

    /// Counts unwrapped passwords and drops expired logins, for ever.
    pub async fn keep_tidying(self: Arc<Self>) {
        loop {
            let accounts = &self.stores.accounts;
            let started = std::time::Instant::now();
            let count = accounts
                .call_within(REST, |store| async move { store.count_unwrapped().await })
                .await;
            let rest = count.map_or(Duration::from_secs(1), |count| {
                self.unwrapped.store(count, Relaxed);
                // Counting millions takes a while, and should stay a small share of the store's time.
                REST.max(200 * started.elapsed())
            });
            let _ = accounts
                .call(|store| async move { store.delete_expired_logins(now()).await })
                .await;
            sleep(rest).await;
        }
    }

    /// Wraps imported passwords in Argon2id, for ever: flat out when idle, one a second while the
    /// process `is_busy`.
    pub async fn keep_wrapping(self: Arc<Self>, mut is_busy: impl FnMut() -> bool + Send) {
        loop {
            if !matches!(self.wrap_some(&mut is_busy).await, Ok(true)) {
                sleep(REST).await;
            }
        }
    }

    async fn wrap_some(&self, mut is_busy: impl FnMut() -> bool) -> Result<bool> {
        let find = |after| {
            self.stores.accounts.call(|store| async move { store.unwrapped(after, 32).await })
        };
        // A random start keeps several processes from wrapping the same ones.
        let start: String = (0..2).map(|_| rand::random_range('a'..='z')).collect();
        let mut found = find(Some(UserKey::stored(start))).await?;
        if found.is_empty() {
            found = find(None).await?;
        }
        let any = !found.is_empty();
        for (user, keyed) in found {
            let wrapped =
                self.hashing.turn(&user, None).await?.run(move || Password::wrap(&keyed)).await?;
            self.store_wrapped(user, keyed, wrapped).await?;
            if is_busy() {
                sleep(Duration::from_secs(1)).await;
            }
        }
        Ok(any)
    }
}
