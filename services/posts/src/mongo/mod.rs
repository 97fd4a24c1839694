//! Posts and votes in MongoDB. `docs/schemas/posts.md` describes the documents and indexes.
//!
//! Commands are built and read as raw BSON. Users' text appears in them only as a string compared
//! with a field, as a value of an ordinary `$set`, or under `$literal`, so it is never an operator.

mod connection;
mod database;
mod document;
mod error;
mod lists;
mod majority;
mod orphans;
#[cfg(test)]
mod plans;
mod posts;
mod schema;
mod tallies;
mod transaction;
mod unsent;
mod votes;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use async_trait::async_trait;
use braid_domain::{
    CompactString, Event, Mark, Order, Post, PostId, Revised, Revision, SortKey, StoredPost,
    UserKey, Vote,
};
use braid_store::{Batcher, Outcome, Server, Store, StoreError, StoreResult};
use mongodb::bson::rawdoc;
use tokio::{runtime::Handle, sync::Mutex};

use self::{database::Db, document::PostDocument};
use crate::{
    Edit, Idempotency, List, PostRecord, PostStore, ReplyTally,
    model::{Cast, Sent, newly_stored},
};

const ENGINE: &str = "MongoDB";
const LARGEST_BATCH: usize = 256;

/// The post store on a MongoDB replica set or sharded cluster.
pub struct MongoPosts {
    db: Arc<Db>,
    inserts: Batcher<PostRecord, StoreResult<bool>, StoreError>,
    votes: Batcher<Revised<Vote>, StoreResult<Outcome<Cast>>, StoreError>,
    confirmations: Batcher<(), (), StoreError>,
    /// Whether an import should look for its ids first, which is wasted work in a new store.
    expect_repeats: AtomicBool,
    /// Large transactions on the same popular posts would only abort each other.
    bulk_votes: Mutex<()>,
}

impl MongoPosts {
    /// Checks the URL and the CA file, and connects to nothing.
    pub fn new(server: &Server) -> StoreResult<Self> {
        let db = Arc::new(Db::new(server)?);
        Ok(Self {
            inserts: batcher(&db, posts::insert),
            votes: batcher(&db, votes::cast),
            confirmations: batcher(&db, |db, calls| async move {
                db.confirm_primary().await.map(|()| calls)
            }),
            db,
            expect_repeats: AtomicBool::new(true),
            bulk_votes: Mutex::new(()),
        })
    }
}

/// One batch runs at a time, since votes that share a transaction cannot conflict with each other.
fn batcher<T: Send + 'static, R: Send + 'static, F>(
    db: &Arc<Db>,
    run: fn(Arc<Db>, Vec<T>) -> F,
) -> Batcher<T, R, StoreError>
where
    F: Future<Output = StoreResult<Vec<R>>> + Send + 'static,
{
    let db = db.clone();
    Batcher::new(&Handle::current(), LARGEST_BATCH, 1, move |items| run(db.clone(), items))
}

#[async_trait]
impl Store for MongoPosts {
    fn engine(&self) -> &'static str {
        ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        schema::migrate(&self.db).await?;
        schema::index_lists(&self.db).await
    }

    async fn ping(&self) -> StoreResult<()> {
        let hello = self.db.run(rawdoc! { "hello": 1 }).await?;
        if hello.get_str("setName").is_ok() && !hello.get_bool("isWritablePrimary").unwrap_or(false)
        {
            return Err(StoreError::Unavailable(
                "the server is not the primary: with directConnection=true, BRAID_MONGODB_URL must lead to it".into(),
            ));
        }
        Ok(())
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.db.check_writable().await
    }

    async fn erase(&self) -> StoreResult<()> {
        schema::erase(&self.db).await
    }

    fn calls_can_be_dropped(&self) -> bool {
        false
    }
}

#[async_trait]
impl PostStore for MongoPosts {
    async fn posts(&self, ids: Vec<PostId>) -> StoreResult<Vec<StoredPost>> {
        posts::by_id(&self.db, &ids).await
    }

    async fn heads(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        limit: usize,
    ) -> StoreResult<Vec<Vec<SortKey>>> {
        lists::heads(&self.db, schema::ListIndex::of(list, order), &owners, limit).await
    }

    async fn page(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        after: Option<SortKey>,
        limit: usize,
    ) -> StoreResult<Vec<SortKey>> {
        lists::page(&self.db, schema::ListIndex::of(list, order), owners, after, limit).await
    }

    async fn reply_tallies(&self, ids: Vec<PostId>) -> StoreResult<Vec<ReplyTally>> {
        tallies::reply_tallies(&self.db, &ids).await
    }

    async fn insert(
        &self,
        post: Post,
        idempotency: Option<Idempotency>,
    ) -> StoreResult<Option<StoredPost>> {
        let added = self.inserts.submit(PostRecord { post: post.clone(), idempotency }).await??;
        Ok(added.then(|| newly_stored(post)))
    }

    async fn recall(&self, key: [u8; 32]) -> StoreResult<Option<(StoredPost, [u8; 32])>> {
        posts::recall(&self.db, &key).await
    }

    async fn set_mark(
        &self,
        id: PostId,
        mark: Mark,
        on: bool,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>> {
        posts::set_mark(&self.db, id, mark, on, revision).await
    }

    async fn edit(
        &self,
        id: PostId,
        edit: Edit,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>> {
        posts::edit(&self.db, id, &edit, revision).await
    }

    async fn delete(&self, id: PostId) -> StoreResult<Option<StoredPost>> {
        posts::delete(&self.db, &id).await
    }

    async fn vote(&self, vote: Vote, revision: Revision) -> StoreResult<Outcome<Cast>> {
        self.votes.submit(Revised { value: vote, revision }).await?
    }

    async fn votes(&self, user: UserKey, among: Vec<PostId>) -> StoreResult<Vec<Vote>> {
        votes::standing(&self.db, &user, &among).await
    }

    async fn find_votes(&self, among: Vec<(UserKey, PostId)>) -> StoreResult<Vec<Revised<Vote>>> {
        votes::held(&self.db, &among).await
    }

    async fn purge_posts(&self, author: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
        posts::purge(&self.db, &author, limit).await
    }

    async fn purge_votes(&self, user: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
        let _turn = self.bulk_votes.lock().await;
        votes::purge(&self.db, &user, limit).await
    }

    async fn unsent(&self, limit: usize) -> StoreResult<Vec<Event>> {
        unsent::events(&self.db, limit).await
    }

    async fn mark_sent(&self, events: Vec<Event>) -> StoreResult<()> {
        unsent::clear(&self.db, Sent::of(events)).await
    }

    async fn confirm_primary(&self) -> StoreResult<()> {
        self.confirmations.submit(()).await
    }

    async fn begin_import(&self) -> StoreResult<()> {
        schema::migrate(&self.db).await?;
        let is_empty = self.scan(None, 1).await?.is_empty();
        self.expect_repeats.store(!is_empty, Relaxed);
        Ok(())
    }

    async fn insert_absent(&self, records: Vec<PostRecord>, with_events: bool) -> StoreResult<u64> {
        let added = posts::insert_absent(
            &self.db,
            &records,
            with_events,
            self.expect_repeats.load(Relaxed),
        );
        let added = added.await.inspect_err(|_| self.expect_repeats.store(true, Relaxed))?;
        // A duplicate-key error costs as much as looking up dozens of ids.
        self.expect_repeats.store((records.len() - added) * 50 > records.len(), Relaxed);
        Ok(added as u64)
    }

    async fn insert_absent_votes(&self, votes: Vec<Vote>) -> StoreResult<u64> {
        let _turn = self.bulk_votes.lock().await;
        votes::insert_absent(&self.db, votes).await
    }

    async fn finish_import(&self) -> StoreResult<()> {
        schema::index_lists(&self.db).await
    }

    async fn scan(&self, after: Option<PostId>, limit: usize) -> StoreResult<Vec<PostRecord>> {
        posts::scan(&self.db, after, limit, PostDocument::into_record).await
    }

    async fn scan_posts(
        &self,
        after: Option<PostId>,
        limit: usize,
    ) -> StoreResult<Vec<StoredPost>> {
        posts::scan(&self.db, after, limit, |document| document.stored).await
    }

    async fn scan_votes(
        &self,
        after: Option<Vote>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Vote>>> {
        votes::scan(&self.db, after, limit).await
    }
}
