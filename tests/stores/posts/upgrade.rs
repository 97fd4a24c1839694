//! Storage of schema version 1, made by that version's statements, opens whole.

use braid_tests::namespace;
use mongodb::bson::{Binary, Document, doc, spec::BinarySubtype};

use super::*;

const SQLITE_VERSION_1: &str = "
    CREATE TABLE posts (
        id TEXT NOT NULL UNIQUE,
        author TEXT,
        community_key TEXT,
        parent TEXT,
        top_key TEXT NOT NULL,
        new_key TEXT NOT NULL,
        deleted INTEGER NOT NULL,
        former_author TEXT,
        community TEXT NOT NULL,
        created_at INTEGER NOT NULL,
        edited_at INTEGER,
        ups INTEGER NOT NULL,
        downs INTEGER NOT NULL,
        voted_ups INTEGER NOT NULL DEFAULT 0,
        voted_downs INTEGER NOT NULL DEFAULT 0,
        idempotency_key BLOB,
        body_hash BLOB,
        content TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX idempotency ON posts (idempotency_key) WHERE idempotency_key IS NOT NULL;
    CREATE INDEX tombstones ON posts (former_author) WHERE former_author IS NOT NULL;
    CREATE TABLE votes (
        user TEXT NOT NULL,
        post TEXT NOT NULL,
        value INTEGER NOT NULL,
        PRIMARY KEY (user, post)
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX author_top_key ON posts (author, top_key) WHERE author IS NOT NULL;
    CREATE INDEX author_new_key ON posts (author, new_key) WHERE author IS NOT NULL;
    CREATE INDEX community_key_top_key ON posts (community_key, top_key) WHERE community_key IS NOT NULL;
    CREATE INDEX community_key_new_key ON posts (community_key, new_key) WHERE community_key IS NOT NULL;
    CREATE INDEX parent_top_key ON posts (parent, top_key) WHERE parent IS NOT NULL;
    CREATE INDEX parent_new_key ON posts (parent, new_key, deleted) WHERE parent IS NOT NULL;
    INSERT INTO posts VALUES
        ('live', 'ann', 'hiking', 'root', 'b4b5live', 'b5live', 0, NULL, 'Hiking', 5, 7, 4, 0, 1, 0,
            zeroblob(32), zeroblob(32), 'The text of live'),
        ('gone', NULL, NULL, 'root', 'ab6gone', 'b6gone', 1, 'ann', 'Hiking', 6, NULL, 0, 0, 0, 0, NULL, NULL, '');
    INSERT INTO votes VALUES ('bob', 'live', 1), ('cy', 'live', 0);
    PRAGMA user_version = 1;
";

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_version_1_opens_whole() {
    let (folder, namespace) = (tempfile::tempdir().unwrap(), namespace());
    let file =
        rusqlite::Connection::open(folder.path().join(format!("{namespace}.posts.db"))).unwrap();
    file.execute_batch(&format!("PRAGMA journal_mode = WAL; {SQLITE_VERSION_1}")).unwrap();
    let store = sqlite(folder.path(), &namespace).await;
    crate::run(&*store, async {
        assert_eq!(file.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(4));
        reads_and_writes_the_old_rows(&store).await;
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn mongodb_version_1_opens_whole() {
    let namespace = namespace();
    let store = real(&namespace).await;
    let database = life_cycle::database(|_| "an older braid".into()).await;
    let [posts, votes, schema] = ["posts", "votes", "schema"]
        .map(|name| database.collection::<Document>(&format!("{namespace}_{name}")));
    let index = |name: &str, key: Document| {
        let first = key.keys().next().unwrap().clone();
        doc! { "name": name, "key": key, "partialFilterExpression": { first: { "$exists": true } } }
    };
    let mut idempotency = index("idempotency", doc! { "k": 1 });
    idempotency.insert("unique", true);
    let indexes = vec![
        idempotency,
        index("author_top", doc! { "a": 1, "t": -1 }),
        index("author_new", doc! { "a": 1, "n": -1 }),
        index("community_top", doc! { "c": 1, "t": -1 }),
        index("community_new", doc! { "c": 1, "n": -1 }),
        index("replies_top", doc! { "p": 1, "t": -1 }),
        index("replies_new", doc! { "p": 1, "n": -1, "del": 1 }),
    ];
    database.run_command(doc! { "createIndexes": posts.name(), "indexes": indexes }).await.unwrap();
    let hash = Binary { subtype: BinarySubtype::Generic, bytes: vec![0; 32] };
    let live = doc! {
        "_id": "live", "t": "b4b5live", "n": "b5live", "a": "ann", "c": "hiking", "p": "root",
        "s": "Hiking", "at": 5, "u": 4_i64, "x": "The text of live", "k": &hash, "b": &hash,
        "e": 7_i64, "d": 0_i64, "vd": 0_i64, "vu": 1_i64,
    };
    let gone = doc! {
        "_id": "gone", "t": "ab6gone", "n": "b6gone", "a": { "was": "ann" }, "p": "root",
        "s": "Hiking", "at": 6, "del": true,
    };
    posts.insert_many([&live, &gone]).await.unwrap();
    votes
        .insert_many([doc! { "_id": "bob\tlive", "v": 1 }, doc! { "_id": "cy\tlive", "v": 0 }])
        .await
        .unwrap();
    schema.insert_one(doc! { "_id": "posts", "version": 1_i64 }).await.unwrap();
    crate::run(&*store, async {
        assert_eq!(schema.count_documents(doc! { "version": 2 }).await.unwrap(), 1);
        assert_eq!(posts.find_one(doc! { "_id": "live" }).await.unwrap(), Some(live));
        reads_and_writes_the_old_rows(&store).await;
    })
    .await;
}

async fn reads_and_writes_the_old_rows(store: &Posts) {
    let gone = tombstone(post("gone", "ann", 0, 6));
    let imported = Post { edited_at: Some(7), ..post("live", "ann", 3, 5) };
    let live = Post { ups: 4, ..imported.clone() };
    let records = [
        record(gone.clone()),
        PostRecord { post: imported.clone(), idempotency: idempotency(0, 0) },
    ];
    assert_eq!(store.scan(None, 9).await.unwrap(), records);
    assert_eq!(
        store.scan_posts(None, 9).await.unwrap(),
        [stored(gone.clone(), 0, 0), stored(live.clone(), 0, 0)]
    );
    let votes = [at(vote("bob", "live", 1), 0), at(vote("cy", "live", 0), 0)];
    assert_eq!(store.scan_votes(None, 9).await.unwrap(), votes);
    assert_eq!(store.recall([0; 32]).await.unwrap(), Some((stored(live, 0, 0), [0; 32])));
    assert_eq!(listed(store, List::Author, "ann", Order::Top).await, ["live"]);
    assert_eq!(listed(store, List::Replies, "root", Order::New).await, ["gone", "live"]);
    assert_unsent(store, vec![]).await;

    assert!(matches!(store.vote(vote("bob", "live", -1), 0).await, Ok(Written(_))));
    assert!(matches!(store.edit(id("live"), edit("New", 8), 0).await, Ok(Written(_))));
    store.delete(id("gone")).await.unwrap();
    let edited = Post { content: "New".into(), edited_at: Some(8), downs: 1, ..imported };
    let events = vec![
        Event::Vote(at(vote("bob", "live", -1), 1)),
        Event::Score(at(score(&edited), 1)),
        Event::Post(stored(edited, 1, 1)),
        Event::Post(stored(gone, 1, 0)),
    ];
    assert_unsent(store, events).await;

    let timed = Vote { at: Some(1 << 50), voided: Some(-1), ..vote("cy", "live", 0) };
    let restored = Vote { user: user("di"), ..timed.clone() };
    assert!(matches!(store.vote(timed.clone(), 0).await, Ok(Written(_))));
    assert_eq!(store.insert_absent_votes(vec![restored.clone()]).await, Ok(1));
    let asked = ["cy", "di", "nobody"].map(|name| (user(name), id("live")));
    let found = [at(timed, 1), at(restored, 0)];
    assert_eq!(store.find_votes(asked.into()).await.unwrap(), found);
    assert_eq!(store.scan_votes(None, 9).await.unwrap()[1..], found);
}
