//! The write step: the calls that change a store. In a dry run each does nothing.

use std::ops::Add;
use std::sync::Arc;

use anyhow::Result;
use braid_accounts::{Account, AccountStore, Password, ProfileChange};
use braid_domain::UserKey;
use braid_graph::Edges;
use braid_pipeline::{Reason, Tally};
use braid_posts::{PostRecord, Vote};
use braid_store::{Store, StoreResult};
use futures::{StreamExt, TryStreamExt, stream};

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
        self.insert("store accounts", store, batch, rows, |store, batch| async move {
            store.insert_absent(batch).await
        })
        .await
    }

    /// Gives passwords and avatars to stored accounts that have never had a password.
    pub async fn complete_accounts(&self, batch: Vec<Account>) -> Result<Written> {
        let calls = stream::iter(batch).map(|account| {
            self.insert("store accounts", &self.target.accounts, account, 1, complete)
        });
        let sum = |sum, written| async move { Ok(sum + written) };
        calls
            .buffer_unordered(COMPLETIONS_AT_ONCE)
            .try_fold(Written { added: 0, present: 0 }, sum)
            .await
    }

    pub async fn write_edges(&self, batch: Vec<Edges>) -> Result<Written> {
        let rows = batch.iter().map(|edges| edges.to.len()).sum();
        self.insert("store follows", &self.target.graph, batch, rows, |store, batch| async move {
            store.insert_absent(batch).await
        })
        .await
    }

    pub async fn write_posts(&self, batch: Vec<PostRecord>) -> Result<Written> {
        let (store, rows) = (&self.target.posts, batch.len());
        self.insert("store comments", store, batch, rows, |store, batch| async move {
            store.insert_absent(batch).await
        })
        .await
    }

    pub async fn write_votes(&self, batch: Vec<Vote>) -> Result<Written> {
        let (store, rows) = (&self.target.posts, batch.len());
        self.insert("store votes", store, batch, rows, |store, batch| async move {
            store.insert_absent_votes(batch).await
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
            self.change("purge a deleted account", Patience::BATCH, &self.target.graph, |graph| {
                let (posts, user) = (self.target.posts.clone(), user.clone());
                async move {
                    while !graph.purge(user.clone(), PURGE_CHUNK).await?.is_empty() {}
                    while !posts.purge_posts(user.clone(), PURGE_CHUNK).await?.is_empty() {}
                    while !posts.purge_votes(user.clone(), PURGE_CHUNK).await?.is_empty() {}
                    Ok(())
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
        call: impl Fn(Arc<S>, T) -> F,
    ) -> Result<Written>
    where
        F: Future<Output = StoreResult<u64>> + Send + 'static,
    {
        let rows = rows as u64;
        let added = if self.is_dry() || rows == 0 {
            rows
        } else {
            self.call(doing, Patience::BATCH, store, move |store| call(store, batch.clone()))
                .await?
        };
        Ok(Written { added, present: rows.saturating_sub(added) })
    }
}

/// The password goes last, so a run that is killed between the two writes does both again.
async fn complete(store: Arc<dyn AccountStore>, account: Account) -> StoreResult<u64> {
    let Account { profile, password, .. } = account;
    let credentials = store.credentials(profile.key.clone()).await?;
    let Some(unset) = credentials.filter(|stored| stored.password == Password::None) else {
        return Ok(0);
    };
    if !profile.avatar_url.is_empty() {
        let change = ProfileChange { avatar_url: Some(profile.avatar_url), bio: None };
        store.update(profile.key.clone(), change).await?;
    }
    store.set_password(profile.key, password, Some(unset.version), None).await.map(u64::from)
}
