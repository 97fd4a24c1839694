//! Sending and relaying, between real stores.

use std::{path::Path, sync::Arc, time::Duration};

use braid_domain::{Event, PostId, Vote};
use braid_graph::{EdgeKind, GraphStore, MockGraphStore, SqliteGraph};
use braid_journal::{Journal, JournalStore, Position, Reading, SqliteJournal, Tail};
use braid_posts::{PostRecord, PostStore, SqlitePosts};
use braid_store::{Fault, GuardOptions, Guarded, Store, StoreError};
use futures::future::join_all;
use tokio::time::{sleep, timeout};

use super::{post, tail::Redis};
use crate::accounts::key;

/// The promise is 1.5 s. The rest is for a machine that is running other tests.
const RELAYED_WITHIN: Duration = Duration::from_secs(3);

struct Site {
    journal: Arc<Journal>,
    store: Arc<SqliteJournal>,
    graph: Arc<dyn GraphStore>,
    posts: Arc<dyn PostStore>,
    start: Position,
}

impl Site {
    async fn new(
        folder: &Path,
        graph: Option<MockGraphStore>,
        tail: Option<Arc<dyn Tail>>,
    ) -> Self {
        let ns = braid_tests::namespace();
        let store = Arc::new(SqliteJournal::new(folder, &ns));
        let posts: Arc<dyn PostStore> = Arc::new(SqlitePosts::new(folder, &ns));
        let graph: Arc<dyn GraphStore> = match graph {
            Some(mock) => Arc::new(mock),
            None => Arc::new(SqliteGraph::new(folder, &ns)),
        };
        let journal = Arc::new(Journal::new(
            guarded::<dyn JournalStore>(store.clone()).await,
            guarded(tail.unwrap_or(store.clone())).await,
            guarded(graph.clone()).await,
            guarded(posts.clone()).await,
        ));
        Self { journal, start: store.head().await.unwrap(), store, graph, posts }
    }

    async fn events(&self) -> Vec<Event> {
        match self.store.read(self.start, usize::MAX).await.unwrap() {
            Reading::Events(batch) => batch.events,
            Reading::Lost => panic!("the start is lost"),
        }
    }

    async fn unsent(&self) -> Vec<Event> {
        [self.graph.unsent(9).await.unwrap(), self.posts.unsent(9).await.unwrap()].concat()
    }

    /// Makes a write of each kind that leaves a mark, and gives their events.
    async fn write(&self) -> Vec<Event> {
        self.graph.write(key("ann"), EdgeKind::Follows, key("bob"), 0).await.unwrap();
        self.posts.insert(post("a", "text"), None).await.unwrap();
        let vote =
            Vote { user: key("bob"), post: PostId::stored("a"), value: 1, ..Vote::default() };
        self.posts.vote(vote, 0).await.unwrap();
        let events = self.unsent().await;
        assert_eq!(events.len(), 4);
        events
    }
}

async fn guarded<S: Store + ?Sized>(store: Arc<S>) -> Guarded<S> {
    let runtime = tokio::runtime::Handle::current();
    let options = GuardOptions { runtime, deadline: Duration::from_secs(20) };
    let store = Guarded::watch("test", store, options);
    store.guard().tried().await.unwrap();
    store
}

pub async fn until(limit: Duration, holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(limit, wait).await.expect("it comes true in time");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sent_write_is_published_and_loses_its_mark() {
    let (folder, (redis, tail)) = (tempfile::tempdir().unwrap(), Redis::start().await);
    let mut reader = tail.reader().await.unwrap();
    let site = Site::new(folder.path(), None, Some(Arc::new(tail))).await;
    let (count, events) = (reader.count().await.unwrap(), site.write().await);
    assert_eq!(join_all([(); 3].map(|()| site.journal.check_writable())).await, [Ok(()); 3]);
    site.journal.send(events.clone()).await.unwrap();
    assert_eq!(site.events().await, events);
    assert_eq!(reader.since(count).await.unwrap().1.unwrap()[0].events, events);
    until(RELAYED_WITHIN, async || site.unsent().await.is_empty()).await;

    redis.order("CONFIG SET min-replicas-to-write 1");
    assert_eq!(site.journal.check_writable().await, Err(Fault::Unavailable("Redis")));
    assert_eq!(site.journal.send(events).await, Err(Fault::Unavailable("Redis")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_that_nobody_sent_is_relayed() {
    let folder = tempfile::tempdir().unwrap();
    let site = Site::new(folder.path(), None, None).await;
    tokio::spawn(site.journal.clone().run());
    let events = site.write().await;
    until(RELAYED_WITHIN, async || site.unsent().await.is_empty()).await;
    let relayed = site.events().await;
    assert!(relayed.len() == 4 && events.iter().all(|event| relayed.contains(event)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_row_that_never_rests_is_relayed_while_the_other_store_fails() {
    let (folder, mut graph) = (tempfile::tempdir().unwrap(), MockGraphStore::new());
    graph.expect_unsent().returning(|_| Err(StoreError::Unavailable("it is down".into())));
    let site = Site::new(folder.path(), Some(graph), None).await;
    site.posts.insert(post("a", "text"), None).await.unwrap();
    tokio::spawn(site.journal.clone().run());
    until(RELAYED_WITHIN, async || {
        let id = PostId::stored("a");
        let revision = site.posts.posts(vec![id.clone()]).await.unwrap()[0].revision;
        site.posts.edit(id, crate::posts::edit("again", 2), revision).await.unwrap();
        !site.events().await.is_empty()
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mark_that_cannot_be_cleared_is_relayed_once() {
    let (folder, mut graph) = (tempfile::tempdir().unwrap(), MockGraphStore::new());
    let (users, links) = ([key("ann"), key("bob")], Default::default());
    let pair = Event::Pair(braid_domain::Pair { users, links, revision: 1 });
    let (tried, mut tries) = tokio::sync::mpsc::unbounded_channel();
    graph.expect_unsent().return_const(Ok(vec![pair.clone()]));
    graph.expect_mark_sent().returning(move |_| {
        let _ = tried.send(());
        Err(StoreError::Unavailable("it is read-only".into()))
    });
    let site = Site::new(folder.path(), Some(graph), None).await;
    tokio::spawn(site.journal.clone().run());
    for _ in 0..3 {
        timeout(RELAYED_WITHIN, tries.recv()).await.unwrap();
    }
    assert_eq!(site.events().await, [pair]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_relays_everything_before_it_exits() {
    let folder = tempfile::tempdir().unwrap();
    let site = Site::new(folder.path(), None, None).await;
    site.write().await;
    let record = |n| PostRecord { post: post(&format!("p{n}"), ""), idempotency: None };
    site.posts.insert_absent((0..2500).map(record).collect(), true).await.unwrap();
    site.journal.relay().await.unwrap();
    assert_eq!((site.events().await.len(), site.unsent().await), (2504, vec![]));
}
