//! Posts and votes in one SQLite file. `docs/schemas/posts.md` describes the tables and indexes.

mod lists;
#[cfg(test)]
mod plans;
mod posts;
mod schema;
mod votes;

use std::path::Path;

use async_trait::async_trait;
use braid_domain::{
    CompactString, Event, Mark, Order, Post, PostId, Revised, Revision, SortKey, StoredPost,
    UserKey, Vote,
};
use braid_sqlite::{ENGINE, Sqlite};
use braid_store::{Namespace, Outcome, Store, StoreResult};
use itertools::Itertools;

use crate::{
    Edit, Idempotency, List, PostRecord, PostStore, ReplyTally,
    model::{Cast, Sent, row_limit},
};

/// The embedded post store.
pub struct SqlitePosts {
    file: Sqlite,
}

impl SqlitePosts {
    /// Names the store's file in `folder`, and opens nothing.
    pub fn new(folder: &Path, namespace: &Namespace) -> Self {
        Self { file: Sqlite::new(folder, namespace, "posts") }
    }
}

#[async_trait]
impl Store for SqlitePosts {
    fn engine(&self) -> &'static str {
        ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        self.begin_import().await?;
        self.finish_import().await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.file.read(|_| Ok(())).await
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.file.check_writable().await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.file.erase()
    }
}

#[async_trait]
impl PostStore for SqlitePosts {
    async fn posts(&self, ids: Vec<PostId>) -> StoreResult<Vec<StoredPost>> {
        let read = move |db: &_| {
            ids.iter().unique().filter_map(|id| posts::get(db, id).transpose()).collect()
        };
        self.file.read(read).await
    }

    async fn heads(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        limit: usize,
    ) -> StoreResult<Vec<Vec<SortKey>>> {
        self.file.read(move |db| lists::heads(db, list, &owners, order, limit)).await
    }

    async fn page(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        after: Option<SortKey>,
        limit: usize,
    ) -> StoreResult<Vec<SortKey>> {
        self.file.read(move |db| lists::page(db, list, owners, order, after, limit)).await
    }

    async fn reply_tallies(&self, ids: Vec<PostId>) -> StoreResult<Vec<ReplyTally>> {
        self.file.read(move |db| ids.iter().map(|id| lists::reply_tally(db, id)).collect()).await
    }

    async fn insert(
        &self,
        post: Post,
        idempotency: Option<Idempotency>,
    ) -> StoreResult<Option<StoredPost>> {
        self.file.write(move |db| posts::insert(db, post, idempotency)).await
    }

    async fn recall(&self, key: [u8; 32]) -> StoreResult<Option<(StoredPost, [u8; 32])>> {
        self.file.read(move |db| posts::recall(db, &key)).await
    }

    async fn set_mark(
        &self,
        id: PostId,
        mark: Mark,
        on: bool,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>> {
        self.file.write(move |db| posts::set_mark(db, &id, mark, on, revision)).await
    }

    async fn edit(
        &self,
        id: PostId,
        edit: Edit,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>> {
        self.file.write(move |db| posts::edit(db, &id, &edit, revision)).await
    }

    async fn delete(&self, id: PostId) -> StoreResult<Option<StoredPost>> {
        self.file.write(move |db| posts::tombstone(db, &id, true)).await
    }

    async fn vote(&self, vote: Vote, revision: Revision) -> StoreResult<Outcome<Cast>> {
        self.file.write(move |db| votes::cast(db, vote, revision)).await
    }

    async fn votes(&self, user: UserKey, among: Vec<PostId>) -> StoreResult<Vec<Vote>> {
        self.file.read(move |db| votes::standing(db, &user, &among)).await
    }

    async fn find_votes(&self, among: Vec<(UserKey, PostId)>) -> StoreResult<Vec<Revised<Vote>>> {
        self.file
            .read(move |db| {
                among
                    .iter()
                    .filter_map(|(user, post)| votes::held(db, user, post).transpose())
                    .collect()
            })
            .await
    }

    async fn purge_posts(&self, author: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
        self.file.write(move |db| posts::purge(db, &author, row_limit(limit))).await
    }

    async fn purge_votes(&self, user: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
        self.file.write(move |db| votes::purge(db, &user, row_limit(limit))).await
    }

    async fn unsent(&self, limit: usize) -> StoreResult<Vec<Event>> {
        let read = move |db: &_| {
            let mut events = posts::unsent(db, limit)?;
            events.extend(votes::unsent(db, limit)?);
            Ok(events)
        };
        self.file.read(read).await
    }

    async fn mark_sent(&self, events: Vec<Event>) -> StoreResult<()> {
        let sent = Sent::of(events);
        if sent.posts.is_empty() && sent.votes.is_empty() {
            return Ok(());
        }
        let write = move |db: &_| {
            sent.posts.iter().try_for_each(|(id, revision)| posts::mark_sent(db, id, *revision))?;
            sent.votes.iter().try_for_each(|vote| votes::mark_sent(db, vote))
        };
        self.file.write(write).await
    }

    /// A file has no other primary.
    async fn confirm_primary(&self) -> StoreResult<()> {
        Ok(())
    }

    async fn begin_import(&self) -> StoreResult<()> {
        self.file.migrate(schema::MIGRATIONS).await
    }

    async fn insert_absent(&self, records: Vec<PostRecord>, with_events: bool) -> StoreResult<u64> {
        self.file.write(move |db| posts::insert_absent(db, &records, with_events)).await
    }

    async fn insert_absent_votes(&self, votes: Vec<Vote>) -> StoreResult<u64> {
        let added = |db: &_, vote| votes::insert_absent(db, &vote).map(u64::from);
        self.file.write(move |db| votes.into_iter().map(|vote| added(db, vote)).sum()).await
    }

    async fn finish_import(&self) -> StoreResult<()> {
        schema::index_lists(&self.file).await
    }

    async fn scan(&self, after: Option<PostId>, limit: usize) -> StoreResult<Vec<PostRecord>> {
        self.file.read(move |db| posts::scan(db, after, limit, posts::read_record)).await
    }

    async fn scan_posts(
        &self,
        after: Option<PostId>,
        limit: usize,
    ) -> StoreResult<Vec<StoredPost>> {
        self.file.read(move |db| posts::scan(db, after, limit, posts::read_post)).await
    }

    async fn scan_votes(
        &self,
        after: Option<Vote>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Vote>>> {
        self.file.read(move |db| votes::scan(db, after, limit)).await
    }
}
