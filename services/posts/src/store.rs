//! The queries that a post store answers.

use async_trait::async_trait;
use braid_domain::{CompactString, Order, Post, PostId, SortKey, UserKey};
use braid_store::{Store, StoreResult};

use crate::{Idempotency, List, PostRecord, ReplyTally, Vote};

/// Comments and votes. Lists run from the largest sort key down, and `after` is the last key already
/// seen. A `Post` that is read counts the votes cast here in its `ups` and `downs`.
#[cfg_attr(feature = "mock", mockall::automock)]
#[async_trait]
pub trait PostStore: Store {
    /// Those that are stored, tombstones included, in any order.
    async fn posts(&self, ids: Vec<PostId>) -> StoreResult<Vec<Post>>;

    /// For each of the distinct owners in turn, the first `limit` keys of its list. The number of
    /// round trips is fixed, and the work does not grow with the length of a list.
    async fn heads(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        limit: usize,
    ) -> StoreResult<Vec<Vec<SortKey>>>;

    /// A page of the owners' lists merged into one, read from an index.
    async fn page(
        &self,
        list: List,
        owners: Vec<CompactString>,
        order: Order,
        after: Option<SortKey>,
        limit: usize,
    ) -> StoreResult<Vec<SortKey>>;

    /// A page of an author's list under [`Order::Top`], as whole posts.
    async fn authored(
        &self,
        author: UserKey,
        after: Option<SortKey>,
        limit: usize,
    ) -> StoreResult<Vec<Post>>;

    /// For each of the distinct ids in turn, its replies, counted from an index.
    async fn reply_tallies(&self, ids: Vec<PostId>) -> StoreResult<Vec<ReplyTally>>;

    /// Adds a post. Gives false, having done nothing, if the idempotency key is taken.
    async fn insert(&self, post: Post, idempotency: Option<Idempotency>) -> StoreResult<bool>;

    /// The post that was stored with an idempotency key, and the hash of the body that asked for it.
    async fn recall(&self, key: [u8; 32]) -> StoreResult<Option<(Post, [u8; 32])>>;

    /// Gives the post as edited, or `None` if it is absent or deleted.
    async fn edit(&self, id: PostId, content: String, now: i64) -> StoreResult<Option<Post>>;

    /// Turns a post into a tombstone: no text, no `edited_at`, and in no author's or community's list.
    async fn delete(&self, id: PostId) -> StoreResult<()>;

    /// Sets a vote and moves the post's counters, as one write. Gives false, having done nothing, if
    /// the post is absent or deleted.
    async fn vote(&self, vote: Vote) -> StoreResult<bool>;

    /// Up to `limit` of a user's standing votes in any order: on the posts `among`, or on any.
    async fn votes(
        &self,
        user: UserKey,
        among: Option<Vec<PostId>>,
        limit: usize,
    ) -> StoreResult<Vec<Vote>>;

    /// Turns up to `limit` of an author's posts, deleted ones included, into tombstones by nobody,
    /// and gives them. It gives none only when none is left.
    async fn purge_posts(&self, author: UserKey, limit: usize) -> StoreResult<Vec<Post>>;

    /// Removes up to `limit` of a user's votes, tombstones included, with their share of the counters,
    /// and gives the posts that they were on. It gives none only when none is left.
    async fn purge_votes(&self, user: UserKey, limit: usize) -> StoreResult<Vec<Post>>;

    /// Stands in for `prepare` before an import. A store that is new may leave its list indexes to
    /// `finish_import`, or to the next `prepare`; none is ever dropped.
    async fn begin_import(&self) -> StoreResult<()>;

    /// Adds those whose id is absent, and gives how many. Of two with one id the first wins.
    async fn insert_absent(&self, records: Vec<PostRecord>) -> StoreResult<u64>;

    /// Adds, with their share of the counters, those whose post is stored and has no vote or
    /// tombstone by that user. Gives how many.
    async fn insert_absent_votes(&self, votes: Vec<Vote>) -> StoreResult<u64>;

    /// Returns when every index is ready and all that was inserted is durable.
    async fn finish_import(&self) -> StoreResult<()>;

    /// Every post in id order, a chunk at a time.
    async fn scan(&self, after: Option<PostId>, limit: usize) -> StoreResult<Vec<PostRecord>>;

    /// Every vote, tombstones included, by user and then post, a chunk at a time.
    async fn scan_votes(&self, after: Option<Vote>, limit: usize) -> StoreResult<Vec<Vote>>;
}

#[cfg(feature = "mock")]
braid_store::always_ready!(MockPostStore, "MongoDB");
