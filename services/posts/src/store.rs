//! The queries that a post store answers.

use async_trait::async_trait;
use braid_domain::{
    CompactString, Event, Mark, Order, Post, PostId, Revised, Revision, Score, SortKey, StoredPost,
    UserKey, Vote,
};
use braid_store::{Outcome, Store, StoreResult};

use crate::{Edit, Idempotency, List, PostRecord, ReplyTally};

/// Comments and votes. Lists run from the largest sort key down, and `after` is the last key already
/// seen. Every write but an import raises its row's revision and marks the row unsent.
#[cfg_attr(feature = "mock", mockall::automock)]
#[async_trait]
pub trait PostStore: Store {
    /// Those that are stored, tombstones included, in any order.
    async fn posts(&self, ids: Vec<PostId>) -> StoreResult<Vec<StoredPost>>;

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

    /// For each of the distinct ids in turn, its replies, counted from an index.
    async fn reply_tallies(&self, ids: Vec<PostId>) -> StoreResult<Vec<ReplyTally>>;

    /// Adds a post at revision 1. Gives `None`, having done nothing, if the idempotency key is taken.
    async fn insert(
        &self,
        post: Post,
        idempotency: Option<Idempotency>,
    ) -> StoreResult<Option<StoredPost>>;

    /// The post that was stored with an idempotency key, and the hash of the body that asked for it.
    /// No failover can roll it back.
    async fn recall(&self, key: [u8; 32]) -> StoreResult<Option<(StoredPost, [u8; 32])>>;

    /// Changes the text of a post that is at `revision`.
    async fn edit(
        &self,
        id: PostId,
        edit: Edit,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>>;

    /// Puts a moderator's mark on a post that is at `revision`, deleted or not, or takes it off.
    async fn set_mark(
        &self,
        id: PostId,
        mark: Mark,
        on: bool,
        revision: Revision,
    ) -> StoreResult<Outcome<StoredPost>>;

    /// Turns a post into a tombstone: no text, title, link, mentions or `edited_at`, and in no author's or community's list.
    /// Nothing undoes that, so it needs no revision. Gives the tombstone, unless the post is absent.
    async fn delete(&self, id: PostId) -> StoreResult<Option<StoredPost>>;

    /// Sets a vote that is at `revision` and moves the post's counters, as one write. The vote's mark
    /// stands for the counters too.
    async fn vote(
        &self,
        vote: Vote,
        revision: Revision,
    ) -> StoreResult<Outcome<(Revised<Vote>, Revised<Score>)>>;

    /// A user's standing votes on some posts, in any order.
    async fn votes(&self, user: UserKey, among: Vec<PostId>) -> StoreResult<Vec<Vote>>;

    /// Those of some votes that are stored, tombstones included, in any order.
    async fn find_votes(&self, among: Vec<(UserKey, PostId)>) -> StoreResult<Vec<Revised<Vote>>>;

    /// Turns up to `limit` of an author's posts, deleted ones included, into tombstones by nobody,
    /// and gives them. It gives none only when none is left.
    async fn purge_posts(&self, author: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>>;

    /// Removes up to `limit` of a user's votes, tombstones included, with their share of the counters.
    /// It raises both revisions of the posts that they were on, marks those, and gives them. It gives
    /// none only when none is left.
    async fn purge_votes(&self, user: UserKey, limit: usize) -> StoreResult<Vec<StoredPost>>;

    /// The events of up to `limit` posts and as many votes that are marked unsent, found by an index.
    /// A vote gives a `Vote` and a `Score`. They hold nothing that a failover could roll back.
    async fn unsent(&self, limit: usize) -> StoreResult<Vec<Event>>;

    /// Clears the marks of those of these events' rows that are still at the event's revision.
    async fn mark_sent(&self, events: Vec<Event>) -> StoreResult<()>;

    /// Fails unless reads that start after it see every write acknowledged before it, which those from a
    /// deposed primary do not.
    async fn confirm_primary(&self) -> StoreResult<()>;

    /// Stands in for `prepare` before an import. A store that is new may leave its list indexes to
    /// `finish_import`, or to the next `prepare`; none is ever dropped.
    async fn begin_import(&self) -> StoreResult<()>;

    /// Adds those whose id is absent, and gives how many. Of two with one id the first wins. Only
    /// `with_events` does it mark them unsent. Either way they are at revision 0.
    async fn insert_absent(&self, records: Vec<PostRecord>, with_events: bool) -> StoreResult<u64>;

    /// Adds, with their share of the counters, those whose post is stored and has no vote or
    /// tombstone by that user. Gives how many. It raises no revision and marks nothing.
    async fn insert_absent_votes(&self, votes: Vec<Vote>) -> StoreResult<u64>;

    /// Returns when every index is ready and all that was inserted is durable.
    async fn finish_import(&self) -> StoreResult<()>;

    /// Every post in id order, a chunk at a time.
    async fn scan(&self, after: Option<PostId>, limit: usize) -> StoreResult<Vec<PostRecord>>;

    /// As `scan`, with the votes cast here and the revisions. It holds nothing that a failover could
    /// roll back, nor does `scan_votes`.
    async fn scan_posts(&self, after: Option<PostId>, limit: usize)
    -> StoreResult<Vec<StoredPost>>;

    /// Every vote, tombstones included, by user and then post, a chunk at a time.
    async fn scan_votes(
        &self,
        after: Option<Vote>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Vote>>>;
}

#[cfg(feature = "mock")]
braid_store::always_ready!(MockPostStore, "MongoDB");
