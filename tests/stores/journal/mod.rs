//! The journal's suite: its store, the accounts' events in it, the tail, the relay and the upgrade.

mod relay;
mod tail;
mod upgrade;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use braid_accounts::{AccountStore, MySqlAccounts, Password, ProfileChange, SqliteAccounts};
use braid_domain::{Event, Post, PostId, Revised, Score, State, StoredPost, now};
use braid_journal::{Batch, JournalStore, MySqlJournal, Position, Reading, SqliteJournal};
use braid_store::{Namespace, Outcome, Store, StoreResult};
use futures::future::join_all;
use mysql_async::prelude::Queryable;

use crate::accounts::{account, key, login};

const DAY: i64 = 24 * 3600;

crate::on_both_back_ends!(
    concurrent_appends_are_read_in_one_order,
    a_position_of_another_history_is_lost,
    only_a_reader_at_the_head_outlasts_the_retention,
    a_failed_append_takes_its_write_with_it,
    text_that_was_taken_back_leaves_in_any_order,
    a_backlog_is_tidied_a_share_at_a_time,
    an_expired_lease_gives_one_rebuild,
    account_writes_append_their_events,
);

/// The two stores of one database, and a way in behind them.
struct Database {
    journal: Box<dyn JournalStore>,
    accounts: Box<dyn AccountStore>,
    ns: Namespace,
    /// `None` for MySQL.
    file: Option<PathBuf>,
}

async fn sqlite(folder: &Path, ns: &Namespace) -> Arc<Database> {
    Arc::new(Database {
        journal: Box::new(SqliteJournal::new(folder, ns)),
        accounts: Box::new(SqliteAccounts::new(folder, ns, [1; 32])),
        ns: ns.clone(),
        file: Some(folder.join(format!("{ns}.accounts.db"))),
    })
}

async fn real(ns: &Namespace) -> Arc<Database> {
    let server = braid_tests::server("BRAID_MYSQL_URL", ns);
    Arc::new(Database {
        journal: Box::new(MySqlJournal::new(&server).unwrap()),
        accounts: Box::new(MySqlAccounts::new(&server, [1; 32]).unwrap()),
        ns: ns.clone(),
        file: None,
    })
}

pub async fn connect(ns: &Namespace) -> mysql_async::Conn {
    let options = braid_mysql::options(&braid_tests::server("BRAID_MYSQL_URL", ns)).unwrap();
    mysql_async::Conn::new(options).await.unwrap()
}

#[async_trait]
impl Store for Database {
    fn engine(&self) -> &'static str {
        self.journal.engine()
    }

    async fn prepare(&self) -> StoreResult<()> {
        tokio::try_join!(self.journal.prepare(), self.accounts.prepare()).map(drop)
    }

    async fn ping(&self) -> StoreResult<()> {
        self.journal.ping().await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.accounts.erase().await
    }
}

impl Database {
    /// Runs statements, in which `@` stands before a table's name. Gives whether they worked.
    async fn run(&self, sql: &str) -> bool {
        match &self.file {
            Some(file) => rusqlite::Connection::open(file)
                .unwrap()
                .execute_batch(&sql.replace('@', ""))
                .is_ok(),
            None => {
                let sql = sql.replace('@', &format!("{}_", self.ns));
                connect(&self.ns).await.query_drop(sql).await.is_ok()
            }
        }
    }

    /// Whether the text is in MySQL's rows, or anywhere in SQLite's files.
    async fn holds(&self, text: &str) -> bool {
        let Some(file) = &self.file else {
            let sql = format!("SELECT 1 FROM {}_events WHERE INSTR(body, '{text}')", self.ns);
            return connect(&self.ns).await.query_first::<u8, _>(sql).await.unwrap().is_some();
        };
        // Closing a descriptor of the file here would drop this process's locks on it.
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqF", text]).arg(file.parent().unwrap()).status().unwrap().success()
    }

    async fn head(&self) -> Position {
        self.journal.head().await.unwrap()
    }

    async fn append(&self, events: impl IntoIterator<Item = Event>) -> Batch {
        self.journal.append(events.into_iter().collect()).await.unwrap()
    }

    /// All that follows a position, or `None` if it is lost.
    async fn after(&self, position: Position) -> Option<Batch> {
        match self.journal.read(position, usize::MAX).await.unwrap() {
            Reading::Events(batch) => Some(batch),
            Reading::Lost => None,
        }
    }

    /// Tidies from several tasks at once until nothing is left.
    async fn tidy(&self, now: i64) {
        join_all([(); 3].map(async |()| while self.journal.tidy(now).await.unwrap() {})).await;
    }
}

fn post(id: &str, content: &str) -> Post {
    Post {
        id: PostId::stored(id),
        author: Some(key("ann")),
        parent: None,
        community: "".into(),
        content: content.into(),
        created_at: 1,
        ..Post::default()
    }
}

fn written(id: &str, revision: u64, content: &str) -> Event {
    Event::Post(StoredPost { post: post(id, content), revision, score_revision: 0 })
}

async fn concurrent_appends_are_read_in_one_order(db: Arc<Database>) {
    let start = db.head().await;
    assert_eq!(db.append([]).await, Batch { events: vec![], end: start });
    let (odd, long) = ("'\\\"; ?:a \0\u{1a}\n😀", "x".repeat(700_000));
    let appends = (0..24).map(|n| {
        let content = if n == 5 { &long } else { odd };
        db.append((0..=n % 6).map(move |place| written(&format!("{n}'\\{place}"), 1, content)))
    });
    let mut batches = join_all(appends).await;
    batches.sort_by_key(|batch| batch.end.number);
    let mut position = start;
    for batch in batches {
        let reading = db.journal.read(position, batch.events.len()).await.unwrap();
        position = batch.end;
        assert!(reading == Reading::Events(batch));
    }
    assert_eq!((db.head().await, position.number), (position, 84));
    for (end, limit) in [(position, 9), (start, 0)] {
        let nothing = Reading::Events(Batch { events: vec![], end });
        assert_eq!(db.journal.read(end, limit).await.unwrap(), nothing);
    }
}

async fn a_position_of_another_history_is_lost(db: Arc<Database>) {
    let start = db.head().await;
    let kept = db.append([Event::Contacts]).await.end;
    let undone = db.append([Event::Contacts]).await.end;
    for Position { number, id } in [start, kept, undone] {
        assert_eq!(db.after(Position { number, id: id ^ 1 }).await, None);
        assert_eq!(db.after(Position { number: u64::MAX, id }).await, None);
    }
    let id = kept.id.cast_signed();
    let restore =
        format!("DELETE FROM @events WHERE number > 1; UPDATE @journal SET number = 1, id = {id}");
    assert!(db.run(&restore).await);
    for appended in 0..3 {
        assert_eq!(db.after(undone).await, None);
        assert_eq!(db.after(kept).await.unwrap().events.len(), appended);
        db.append([Event::Contacts]).await;
    }
    db.erase().await.unwrap();
    db.prepare().await.unwrap();
    assert_eq!(db.after(start).await, None);
}

async fn only_a_reader_at_the_head_outlasts_the_retention(db: Arc<Database>) {
    let behind = db.append(vec![Event::Contacts; 2500]).await.end;
    let head = db.append([Event::Contacts]).await.end;
    db.tidy(now() + DAY - 100).await;
    assert_eq!(db.after(behind).await.unwrap().end, head);
    db.tidy(now() + DAY + 100).await;
    assert_eq!(db.after(behind).await, None);
    assert_eq!(db.after(head).await, Some(Batch { events: vec![], end: head }));
    let next = db.append([Event::Rebuild]).await;
    assert_eq!((db.after(behind).await, db.after(head).await), (None, Some(next)));
}

async fn a_failed_append_takes_its_write_with_it(db: Arc<Database>) {
    let start = db.head().await;
    assert!(db.run("INSERT INTO @events (number, id, previous, time) VALUES (1, 0, 0, 0)").await);
    assert!(db.accounts.create(account("ann", State::Active), None).await.is_err());
    assert_eq!((db.head().await, db.accounts.scan(None, 9).await), (start, Ok(vec![])));
    assert!(db.run("DELETE FROM @events").await);
    let batch = db.accounts.create(account("ann", State::Active), None).await.unwrap();
    assert_eq!(batch.unwrap().end.number, 1);
}

async fn text_that_was_taken_back_leaves_in_any_order(db: Arc<Database>) {
    let start = db.head().await;
    let (long, last) = ("regret ".repeat(5000), written("a", 3, "final"));
    let score = |revision| {
        let value = Score { post: PostId::stored("a"), author: None, ups: 1, downs: 0 };
        Event::Score(Revised { value, revision })
    };
    db.append([written("a", 0, &long), score(8), written("b", 1, "other"), score(9)]).await;
    db.tidy(now()).await;
    assert!(db.holds("regret").await);
    for event in [last.clone(), written("a", 2, "regret, relayed late")] {
        db.append([event]).await;
        db.tidy(now()).await;
        assert!(!db.holds("regret").await && db.holds("final").await);
    }
    let expected = [last.clone(), score(8), written("b", 1, "other"), score(9), last.clone(), last];
    assert_eq!(db.after(start).await.unwrap().events, expected);

    let mut ann = account("ann", State::Active);
    ann.profile.bio = "regret".into();
    db.accounts.create(ann, None).await.unwrap();
    db.accounts.mark_deleted(key("ann"), 1).await.unwrap();
    db.append([written("a", 4, "")]).await;
    db.tidy(now()).await;
    assert!(!db.holds("regret").await && !db.holds("ann.png").await && !db.holds("final").await);
    assert_eq!(db.after(start).await.unwrap().events[0], written("a", 4, ""));
}

async fn a_backlog_is_tidied_a_share_at_a_time(db: Arc<Database>) {
    db.append((0..2500).map(|revision| written("hot", revision, "regret"))).await;
    db.append(
        (0..2500).map(|n| written(&format!("p{}", n / 2), n % 2, ["regret", ""][n as usize % 2])),
    )
    .await;
    db.append([written("hot", 2500, "")]).await;
    assert_eq!(db.journal.tidy(now()).await, Ok(true));
    db.tidy(now()).await;
    assert!(!db.holds("regret").await);
}

async fn an_expired_lease_gives_one_rebuild(db: Arc<Database>) {
    let (start, time) = (db.head().await, now());
    for (import, until) in [(-1, Some(time)), (-1, Some(time + 10)), (2, Some(time)), (2, None)] {
        db.journal.lease_import(import, until).await.unwrap();
    }
    db.tidy(time + 10).await;
    assert_eq!(db.head().await, start);
    for later in [11, 1000] {
        db.tidy(time + later).await;
        assert_eq!(db.after(start).await.unwrap().events, [Event::Rebuild]);
    }
}

async fn account_writes_append_their_events(db: Arc<Database>) {
    let (store, mut position) = (&db.accounts, db.head().await);
    let mut appended = async |expected: &[Event]| {
        let batch = db.after(position).await.unwrap();
        assert_eq!(batch.events, expected);
        position = batch.end;
        batch
    };
    let stored = async |user, revision| {
        let profile = store.profiles(vec![key(user)]).await.unwrap().remove(0);
        assert_eq!(profile.revision, revision);
        Event::Account(profile)
    };
    let [ann, bob, cy] = ["ann", "bob", "cy"].map(|name| account(name, State::Active));

    let batch = store.create(ann.clone(), None).await.unwrap();
    assert_eq!(batch, Some(appended(&[stored("ann", 1).await]).await));
    let change = ProfileChange { bio: Some("new".into()), ..Default::default() };
    let outcome = store.update(key("ann"), change, 1).await.unwrap();
    assert_eq!(outcome, Outcome::Written(appended(&[stored("ann", 2).await]).await));

    for token in 1..=3 {
        let batch = store.create_login(login(token, "ann"), 0, String::new()).await.unwrap();
        assert_eq!(batch, Some(appended(&[Event::LoggedIn(login(token, "ann"))]).await));
    }
    let ended = |token| Event::LoggedOut(login(token, "ann"));
    for _ in 0..2 {
        let batch = store.delete_login(login(1, "ann")).await.unwrap();
        assert_eq!(batch, appended(&[ended(1)]).await);
    }
    for (version, events) in [(0, &[ended(2)][..]), (1, &[])] {
        let batch = store.set_password(key("ann"), Password::None, version, Some([3; 32])).await;
        assert_eq!(batch, Ok(Some(appended(events).await)));
    }
    for logins in [vec![ended(3)], vec![]] {
        let batch = store.mark_deleted(key("ann"), 1).await.unwrap();
        assert_eq!(batch, Some(appended(&[logins, vec![stored("ann", 3).await]].concat()).await));
    }

    assert_eq!(store.insert_absent(vec![cy.clone()], false).await, Ok(1));
    assert_eq!(store.create(cy.clone(), None).await, Ok(None));
    assert_eq!(store.insert_absent(vec![account("bob", State::Reserved)], true).await, Ok(1));
    appended(&[stored("bob", 0).await]).await;
    assert_eq!(store.insert_absent(vec![ann, bob, cy], true).await, Ok(1));
    appended(&[stored("bob", 1).await]).await;
}
