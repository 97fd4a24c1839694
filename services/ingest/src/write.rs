//! The write step: the calls that change a store. In a dry run each does nothing.

use std::ops::Add;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::Result;
use braid_accounts::{Account, AccountStore, Password, ProfileChange};
use braid_domain::{Event, Preference, UserKey, Vote};
use braid_graph::Edges;
use braid_pipeline::{Reason, Tally};
use braid_posts::PostRecord;
use braid_store::{Outcome, Store, StoreError, StoreResult};
use braid_streams::{DeadLetter, StoredFlag, StreamStore, Webhook};
use futures::{StreamExt, TryStreamExt, stream};

use crate::Target;
use crate::job::{Job, Patience};

/// Rows in a call, for accounts, posts and votes.
pub const BATCH_ROWS: usize = 10_000;
/// A batch also ends at this much text, which bounds memory when rows are long.
pub const BATCH_BYTES: usize = 8 << 20;
/// Edges in a call. Neo4j's cost for a call is high, and for an edge low.
pub const BATCH_EDGES: usize = 40_000;
/// Edges in a call when there were no accounts yet. Larger calls cost less for each edge, but hold
/// their users' locks for seconds, which a site with users would feel.
pub const FIRST_BATCH_EDGES: usize = 200_000;

const PURGE_CHUNK: usize = 1000;
const COMPLETIONS_AT_ONCE: usize = 8;

/// What became of a batch.
#[derive(Clone, Copy)]
pub struct Written {
    pub added: u64,
    pub present: u64,
}

impl Written {
    pub fn count(self, tally: &Tally, duplicate: Reason) {
        tally.count_stored(self.added);
        tally.drop_rows(self.present, duplicate);
    }
}

impl Add for Written {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { added: self.added + other.added, present: self.present + other.present }
    }
}

impl Job {
    pub async fn prepare<S: Store + ?Sized>(&self, store: &Arc<S>) -> Result<()> {
        let doing = format!("prepare {}", store.engine());
        self.change(&doing, Patience::CONTACT, store, |store| async move { store.prepare().await })
            .await
    }

    pub async fn begin_posts(&self) -> Result<()> {
        let store = &self.target.posts;
        let doing = format!("prepare {}", store.engine());
        self.change(
            &doing,
            Patience::CONTACT,
            store,
            |store| async move { store.begin_import().await },
        )
        .await
    }

    pub async fn write_accounts(&self, batch: Vec<Account>) -> Result<Written> {
        let (store, rows) = (&self.target.accounts, batch.len());
        self.insert("store accounts", store, batch, rows, |store, batch, with_events| async move {
            store.insert_absent(batch, with_events).await
        })
        .await
    }

    /// Gives passwords and avatars to stored accounts that have never had a password.
    pub async fn complete_accounts(&self, batch: Vec<Account>) -> Result<Written> {
        let calls = stream::iter(batch).map(async |account| {
            let call = |store| complete(store, account.clone());
            let store = &self.target.accounts;
            let done =
                self.is_dry() || self.call("store accounts", Patience::BATCH, store, call).await?;
            anyhow::Ok(Written { added: done.into(), present: (!done).into() })
        });
        let sum = |sum, written| async move { Ok(sum + written) };
        calls
            .buffer_unordered(COMPLETIONS_AT_ONCE)
            .try_fold(Written { added: 0, present: 0 }, sum)
            .await
    }

    pub async fn write_edges(&self, batch: Vec<Edges>) -> Result<Written> {
        let rows = batch.iter().map(|edges| edges.to.len()).sum();
        self.insert(
            "store follows",
            &self.target.graph,
            batch,
            rows,
            |store, batch, with_events| {
                self.unannounced.marked_edges.fetch_or(with_events, SeqCst);
                async move { store.insert_absent(batch, with_events).await }
            },
        )
        .await
    }

    pub async fn write_posts(&self, batch: Vec<PostRecord>) -> Result<Written> {
        let (store, rows) = (&self.target.posts, batch.len());
        self.insert("store comments", store, batch, rows, |store, batch, with_events| {
            self.unannounced.marked_posts.fetch_or(with_events, SeqCst);
            async move { store.insert_absent(batch, with_events).await }
        })
        .await
    }

    /// Votes have no events, so this is only for a job that goes without.
    pub async fn write_votes(&self, batch: Vec<Vote>) -> Result<Written> {
        let (store, rows) = (&self.target.posts, batch.len());
        self.insert("store votes", store, batch, rows, |store, batch, _| async move {
            store.insert_absent_votes(batch).await
        })
        .await
    }

    /// As `write_votes`.
    pub async fn write_preferences(&self, batch: Vec<Preference>) -> Result<Written> {
        let (store, rows) = (&self.target.accounts, batch.len());
        self.insert("store preferences", store, batch, rows, |store, batch, _| async move {
            store.insert_absent_preferences(batch).await
        })
        .await
    }

    /// As `write_votes`.
    pub async fn write_records(&self, batch: Vec<braid_accounts::Record>) -> Result<Written> {
        let (store, rows) = (&self.target.accounts, batch.len());
        self.insert("store records", store, batch, rows, |store, batch, _| async move {
            store.insert_absent_records(batch).await
        })
        .await
    }

    pub async fn write_webhooks(
        &self,
        store: &Arc<dyn StreamStore>,
        batch: Vec<Webhook>,
    ) -> Result<Written> {
        let rows = batch.len();
        self.insert("store webhooks", store, batch, rows, |store, batch, _| async move {
            let mut added = 0;
            for webhook in batch {
                added += store.add_webhook(webhook, None).await?;
            }
            Ok(added)
        })
        .await
    }

    pub async fn write_flags(
        &self,
        store: &Arc<dyn StreamStore>,
        batch: Vec<StoredFlag>,
    ) -> Result<Written> {
        let rows = batch.len();
        self.insert("store flags", store, batch, rows, |store, batch, _| async move {
            store.add_flags(batch).await
        })
        .await
    }

    pub async fn write_letters(
        &self,
        store: &Arc<dyn StreamStore>,
        batch: Vec<DeadLetter>,
    ) -> Result<Written> {
        let rows = batch.len();
        self.insert("store dead letters", store, batch, rows, |store, batch, _| async move {
            store.add_letters(batch).await
        })
        .await
    }

    pub async fn finish_edges(&self) -> Result<()> {
        self.change(
            "index the follows",
            Patience::INDEXES,
            &self.target.graph,
            |store| async move { store.finish_import().await },
        )
        .await
    }

    pub async fn finish_posts(&self) -> Result<()> {
        if !self.is_dry() {
            self.run.note("Indexing the comments.");
        }
        self.change(
            "index the comments",
            Patience::INDEXES,
            &self.target.posts,
            |store| async move { store.finish_import().await },
        )
        .await
    }

    /// Removes the edges, posts and votes of deleted accounts.
    pub async fn purge(&self, users: Vec<UserKey>) -> Result<()> {
        for user in users {
            // The posts' marks have them relayed.
            self.unannounced.marked_posts.store(true, SeqCst);
            self.change("purge a deleted account", Patience::BATCH, &self.target.graph, |graph| {
                let (Target { posts, journal, .. }, user) = (self.target.clone(), user.clone());
                async move {
                    while let others = graph.purge(user.clone(), PURGE_CHUNK).await?
                        && !others.is_empty()
                    {
                        journal
                            .append(vec![Event::Unlinked { user: user.clone(), others }])
                            .await?;
                    }
                    while !posts.purge_posts(user.clone(), PURGE_CHUNK).await?.is_empty() {}
                    while !posts.purge_votes(user.clone(), PURGE_CHUNK).await?.is_empty() {}
                    journal.append(vec![Event::Purged(user)]).await.map(drop)
                }
            })
            .await?;
        }
        Ok(())
    }

    async fn change<S: ?Sized, F>(
        &self,
        doing: &str,
        patience: Patience,
        store: &Arc<S>,
        call: impl Fn(Arc<S>) -> F,
    ) -> Result<()>
    where
        F: Future<Output = StoreResult<()>> + Send + 'static,
    {
        if self.is_dry() { Ok(()) } else { self.call(doing, patience, store, call).await }
    }

    async fn insert<S: ?Sized, T: Clone, F>(
        &self,
        doing: &str,
        store: &Arc<S>,
        batch: T,
        rows: usize,
        call: impl Fn(Arc<S>, T, bool) -> F,
    ) -> Result<Written>
    where
        F: Future<Output = StoreResult<u64>> + Send + 'static,
    {
        let rows = rows as u64;
        let added = if self.is_dry() || rows == 0 {
            rows
        } else {
            let with_events = self.has_events_for(rows).await?;
            let call = |store| self.counted(with_events, call(store, batch.clone(), with_events));
            self.call(doing, Patience::BATCH, store, call).await?
        };
        Ok(Written { added, present: rows.saturating_sub(added) })
    }
}

/// The password goes last, so a run that is killed between the two writes does both again.
async fn complete(store: Arc<dyn AccountStore>, account: Account) -> StoreResult<bool> {
    let Account { profile, password, .. } = account;
    let credentials = store.credentials(profile.key.clone()).await?;
    let Some(unset) = credentials.filter(|stored| stored.password == Password::None) else {
        return Ok(false);
    };
    if !profile.avatar_url.is_empty() {
        let change = ProfileChange { avatar_url: Some(profile.avatar_url), ..Default::default() };
        // Most such accounts are at revision 0, which saves reading it.
        let mut outcome = store.update(profile.key.clone(), change.clone(), 0).await?;
        if let Outcome::Stale(revision) = outcome {
            outcome = store.update(profile.key.clone(), change, revision).await?;
        }
        if let Outcome::Stale(_) = outcome {
            return Err(StoreError::Unavailable("the account is being changed".into()));
        }
    }
    Ok(store.set_password(profile.key, password, unset.version, None).await?.is_some())
}
