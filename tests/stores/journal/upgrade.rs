//! Storage as the first release left it opens whole, and that release's calls fail from then on.

use braid_accounts::{Body, Credentials, Password, Purge, Record};
use braid_domain::{Revised, State};
use braid_store::Store;
use mysql_async::prelude::Queryable;

use super::{Database, connect, real, sqlite};
use crate::accounts::{account, key, login};

const MYSQL: &str = "
    CREATE TABLE @meta (
        id TINYINT PRIMARY KEY, version INT UNSIGNED NOT NULL, fingerprint BINARY(32)
    ) ENGINE = InnoDB;
    INSERT INTO @meta VALUES (1, 1, NULL);
    CREATE TABLE @accounts (
        user_key VARBINARY(255) PRIMARY KEY,
        name VARBINARY(255) NOT NULL,
        avatar_url VARBINARY(2048) NOT NULL,
        bio VARBINARY(2000) NOT NULL,
        state TINYINT UNSIGNED NOT NULL,
        origin TINYINT UNSIGNED NOT NULL,
        password VARBINARY(48) NOT NULL,
        version INT UNSIGNED NOT NULL DEFAULT 0,
        unwrapped BOOLEAN AS (LENGTH(password) = 32) STORED NOT NULL,
        INDEX unwrapped (unwrapped, user_key)
    ) ENGINE = InnoDB;
    CREATE TABLE @sessions (
        token BINARY(32) PRIMARY KEY,
        user_key VARBINARY(255) NOT NULL,
        expires_at BIGINT NOT NULL,
        INDEX by_user (user_key),
        INDEX by_expiry (expires_at)
    ) ENGINE = InnoDB;
    CREATE TABLE @purges (
        user_key VARBINARY(255) PRIMARY KEY,
        deleted_at BIGINT NOT NULL,
        claimed_until BIGINT,
        INDEX by_age (deleted_at, user_key)
    ) ENGINE = InnoDB";

const SQLITE: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE accounts (
        user_key TEXT PRIMARY KEY CHECK (octet_length(user_key) <= 255),
        name TEXT NOT NULL CHECK (octet_length(name) <= 255),
        avatar_url TEXT NOT NULL CHECK (octet_length(avatar_url) <= 2048),
        bio TEXT NOT NULL CHECK (octet_length(bio) <= 2000),
        state INTEGER NOT NULL,
        origin INTEGER NOT NULL,
        password BLOB NOT NULL,
        version INTEGER NOT NULL DEFAULT 0
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX unwrapped ON accounts (user_key) WHERE length(password) = 32;
    CREATE TABLE sessions (
        token BLOB PRIMARY KEY, user_key TEXT NOT NULL, expires_at INTEGER NOT NULL
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX sessions_by_user ON sessions (user_key);
    CREATE INDEX sessions_by_expiry ON sessions (expires_at);
    CREATE TABLE purges (
        user_key TEXT PRIMARY KEY, deleted_at INTEGER NOT NULL, claimed_until INTEGER
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX purges_by_age ON purges (deleted_at);
    CREATE TABLE meta (fingerprint BLOB) STRICT;
    INSERT INTO meta VALUES (NULL);
    PRAGMA user_version = 1";

async fn make_version_1(db: &Database, tables: &str) {
    let [password, token, fingerprint] = ["fe", "07", "01"].map(|byte| byte.repeat(32));
    let rows = format!(
        "INSERT INTO @accounts (user_key, name, avatar_url, bio, state, origin, password, version)
         VALUES ('ann', 'ANN', '/ann.png', 'Grüße 😀', 0, 0, x'{password}', 4),
                ('zo\u{451}', 'zo\u{451}', '', '', 2, 1, x'', 0);
         INSERT INTO @sessions VALUES (x'{token}', 'ann', 7);
         INSERT INTO @purges VALUES ('zo\u{451}', 5, NULL);
         UPDATE @meta SET fingerprint = x'{fingerprint}'"
    );
    assert!(db.run(tables).await && db.run(&rows).await);
}

async fn check_upgrade(db: &Database) {
    let (store, mut ann) = (&db.accounts, account("ann", State::Active));
    ann.profile.display_name.clear();
    assert_eq!(store.scan(None, 1).await.unwrap(), std::slice::from_ref(&ann));
    let profile = Revised { value: ann.profile, revision: 0 };
    assert_eq!(store.scan_profiles(None, 1).await.unwrap(), [profile]);
    let credentials =
        Credentials { password: Password::Keyed([0xfe; 32]), version: 4, suspended_until: None };
    assert_eq!(store.credentials(key("ann")).await.unwrap(), Some(credentials));
    assert_eq!(store.count_unwrapped().await, Ok(1));
    assert_eq!(store.scan_logins(None, 9).await.unwrap(), [login(7, "ann")]);
    let record = Record::new(None, Body::Invite { expires_at: 9 });
    assert_eq!(store.insert_absent_records(vec![record.clone()]).await, Ok(1));
    assert_eq!(store.scan_records(None, 9).await.unwrap(), [record]);
    let purge = Purge { user: key("zo\u{451}"), deleted_at: 5 };
    assert_eq!(store.claim_purge(9, 10).await.unwrap(), Some(purge));
    assert_eq!(store.create(account("zoë", State::Active), None).await, Ok(None));
    assert_eq!(store.mark_deleted(key("ann"), 9).await.unwrap().unwrap().end, db.head().await);
    for table in ["accounts", "sessions", "purges"] {
        assert!(!db.run(&format!("DELETE FROM @{table}")).await, "{table}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mysql_is_upgraded_from_wherever_a_crash_left_it() {
    let steps = [
        "DO 0",
        "RENAME TABLE @sessions TO @logins",
        "RENAME TABLE @purges TO @deletions",
        "ALTER TABLE @accounts ADD revision BIGINT UNSIGNED NOT NULL DEFAULT 0,
         ADD display_name VARBINARY(255) NOT NULL DEFAULT '', RENAME TO @users",
        "ALTER TABLE @users ADD role TINYINT UNSIGNED NOT NULL DEFAULT 0, ADD suspended_until BIGINT,
         ADD created_at BIGINT",
    ];
    for done in 1..=steps.len() {
        let db = real(&braid_tests::namespace()).await;
        make_version_1(&db, MYSQL).await;
        assert!(db.run(&steps[..done].join(";")).await);
        crate::run(&*db, check_upgrade(&db)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mysql_never_takes_newer_tables_for_a_restored_version_1() {
    let db = real(&braid_tests::namespace()).await;
    crate::run(&*db, async {
        let sql = format!("DROP TABLE {}_meta", db.ns);
        connect(&db.ns).await.query_drop(sql).await.unwrap();
        make_version_1(&db, MYSQL).await;
        assert!(db.prepare().await.unwrap_err().to_string().contains("already exists"));
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_is_upgraded_and_loses_its_change_log() {
    let (folder, ns) = (tempfile::tempdir().unwrap(), braid_tests::namespace());
    let db = sqlite(folder.path(), &ns).await;
    make_version_1(&db, SQLITE).await;
    let log = rusqlite::Connection::open(folder.path().join(format!("{ns}.changes.db"))).unwrap();
    log.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA user_version = 1;
         CREATE TABLE changes (number INTEGER PRIMARY KEY, tags BLOB NOT NULL) STRICT",
    )
    .unwrap();
    let mut read = log.prepare("SELECT number, tags FROM changes").unwrap();
    assert_eq!(read.exists([]), Ok(false));
    crate::run(&*db, async {
        db.prepare().await.unwrap();
        check_upgrade(&db).await;
        assert!(read.exists([]).is_err());
    })
    .await;
}
