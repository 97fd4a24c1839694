//! Failures and races that real databases cannot be made to show on cue, through mocks.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use braid_accounts::{Account, MockAccountStore, Origin, Password, Profile, ServerKey, State};
use braid_cache::{ChangeLog, LogReader, Tag};
use braid_domain::UserName;
use braid_graph::MockGraphStore;
use braid_ingest::{ImportArgs, Target};
use braid_posts::MockPostStore;
use braid_store::{StoreError, StoreResult};
use serde_json::Value;

use crate::sample::{LINKS, POSTS, USERS};

/// Stores with no expectations, on which any call that a test does not allow fails it.
#[derive(Default)]
struct Mocks {
    accounts: MockAccountStore,
    graph: MockGraphStore,
    posts: MockPostStore,
    log: Arc<Log>,
}

#[derive(Default)]
struct Log {
    down: bool,
    spoils: AtomicU32,
}

braid_store::always_ready!(Log, "Redis");

#[async_trait::async_trait]
impl ChangeLog for Log {
    async fn reader(&self) -> StoreResult<Box<dyn LogReader>> {
        Err(StoreError::Failed("an import does not read the log".into()))
    }

    async fn append(&self, tags: &[Tag]) -> StoreResult<()> {
        assert_eq!(tags, [Tag::ALL]);
        self.spoils.fetch_add(1, SeqCst);
        if self.down { Err(unavailable()) } else { Ok(()) }
    }
}

impl Mocks {
    /// Storage is empty at the first scan, and holds `later` at every other.
    fn scans(&mut self, later: Vec<Account>) {
        self.accounts.expect_scan().once().returning(|_, _| Ok(vec![]));
        self.accounts
            .expect_scan()
            .returning(move |after, _| Ok(if after.is_none() { later.clone() } else { vec![] }));
    }

    /// Imports the sample files that are named, and gives the report.
    async fn import(self, kinds: &[&str]) -> Value {
        let folder = tempfile::tempdir().unwrap();
        let file = |kind: &str, text| {
            let path = folder.path().join(kind);
            std::fs::write(&path, text).unwrap();
            kinds.contains(&kind).then_some(path).into_iter().collect()
        };
        let (users, links, posts) =
            (file("users", USERS), file("links", LINKS), file("posts", POSTS));
        let (mut args, report) = (
            ImportArgs { users, links, posts, ..ImportArgs::default() },
            folder.path().join("report"),
        );
        args.run.report = Some(report.clone());
        let target = Target {
            accounts: Arc::new(self.accounts),
            graph: Arc::new(self.graph),
            posts: Arc::new(self.posts),
            log: self.log,
            key: ServerKey::new(&"key".into()),
            embedded_secret: None,
        };
        let outcome = braid_ingest::import(args, target).await;
        let report = read_json(&report);
        assert_eq!(report["ok"], outcome.is_ok());
        report
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn unavailable() -> StoreError {
    StoreError::Unavailable("connection reset".into())
}

fn account(name: &str, origin: Origin, state: State) -> Account {
    let name = UserName::imported(name).unwrap();
    let profile =
        Profile { key: name.key(), name, avatar_url: String::new(), bio: String::new(), state };
    Account { profile, origin, password: Password::None }
}

#[track_caller]
fn assert_failed(report: &Value, cause: &str) {
    assert!(report["error"].as_str().is_some_and(|error| error.contains(cause)), "{report}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_is_sent_again_whole_after_a_transient_error() {
    let mut mocks = Mocks::default();
    mocks.scans(vec![]);
    mocks.accounts.expect_insert_absent().times(2).returning(|_| Err(unavailable()));
    mocks.accounts.expect_insert_absent().returning(|batch| Ok(batch.len() as u64));
    mocks.graph.expect_insert_absent().once().returning(|_| Err(unavailable()));
    mocks
        .graph
        .expect_insert_absent()
        .returning(|batch| Ok(batch.iter().map(|edges| edges.to.len() as u64).sum()));
    mocks.graph.expect_finish_import().once().returning(|| Ok(()));
    mocks.posts.expect_begin_import().returning(|| Ok(()));
    mocks.posts.expect_insert_absent().once().returning(|_| Err(unavailable()));
    mocks.posts.expect_insert_absent().returning(|batch| Ok(batch.len() as u64));
    mocks.posts.expect_finish_import().once().returning(|| Ok(()));
    let report = mocks.import(&["users", "links", "posts"]).await;
    assert_eq!(report["ok"], true, "{report}");
    assert_eq!([0, 1, 2].map(|file| &report["files"][file]["stored"]), [4, 4, 4]);
}

#[tokio::test(flavor = "multi_thread")]
async fn retries_come_to_an_end() {
    let mut mocks = Mocks::default();
    mocks.scans(vec![]);
    mocks.posts.expect_begin_import().returning(|| Err(unavailable()));
    assert_failed(&mocks.import(&["posts"]).await, "connection reset (attempts: 4)");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lasting_error_is_not_retried_and_caches_are_still_spoiled() {
    let mut mocks = Mocks::default();
    let (log, at_write) = (mocks.log.clone(), Arc::new(AtomicU32::new(0)));
    mocks.scans(vec![]);
    mocks.accounts.expect_insert_absent().once().returning({
        let (log, at_write) = (log.clone(), at_write.clone());
        move |_| {
            at_write.store(log.spoils.load(SeqCst), SeqCst);
            Err(StoreError::Failed("the disk is full".into()))
        }
    });
    let report = mocks.import(&["users"]).await;
    assert_failed(&report, "the disk is full");
    assert_eq!(report["files"][0]["unfinished"], 4);
    assert!((1..log.spoils.load(SeqCst)).contains(&at_write.load(SeqCst)));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_stored_while_the_change_log_is_down() {
    let mut mocks =
        Mocks { log: Arc::new(Log { down: true, ..Log::default() }), ..Mocks::default() };
    mocks.scans(vec![]);
    assert_failed(
        &mocks.import(&["users"]).await,
        "nothing was stored: cannot reach the change log",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_registered_during_the_run_gets_no_rows() {
    for kinds in [&["users", "links", "posts"][..], &["posts"]] {
        let mut mocks = Mocks::default();
        mocks.scans(vec![account("BOB", Origin::Registered, State::Active)]);
        mocks.accounts.expect_insert_absent().returning(|batch| Ok(batch.len() as u64 - 1));
        mocks.posts.expect_begin_import().returning(|| Ok(()));
        assert_failed(&mocks.import(kinds).await, "someone registered the name BOB");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_account_deleted_during_the_run_is_purged_after_it() {
    let (mut mocks, purges) = (Mocks::default(), Arc::new(AtomicU32::new(0)));
    mocks.scans(vec![account("cy", Origin::Imported, State::Deleted)]);
    mocks.accounts.expect_insert_absent().returning(|batch| Ok(batch.len() as u64));
    mocks.graph.expect_insert_absent().returning(|_| Ok(4));
    mocks.graph.expect_finish_import().returning(|| Ok(()));
    let counted = purges.clone();
    mocks.graph.expect_purge().withf(|user, _| user.as_str() == "cy").returning(move |user, _| {
        Ok(if counted.fetch_add(1, SeqCst) == 0 { vec![user] } else { vec![] })
    });
    mocks.posts.expect_purge_posts().once().returning(|_, _| Ok(vec![]));
    mocks.posts.expect_purge_votes().once().returning(|_, _| Ok(vec![]));
    assert_eq!(mocks.import(&["users", "links"]).await["ok"], true);
    assert_eq!(purges.load(SeqCst), 2);
}
