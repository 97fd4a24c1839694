//! The tables and their migrations. `docs/schemas/accounts.md` explains them.

use braid_store::{Namespace, StoreError, StoreResult, pending_migrations};
use mysql_async::{Conn, Error, prelude::Queryable};

use super::{ENGINE, connect::error};

const NO_SUCH_TABLE: u16 = 1146;

/// Made before any migration, since it holds the version.
const META: &[&str] = &[
    "CREATE TABLE IF NOT EXISTS {ns}_meta (
        id TINYINT PRIMARY KEY, version INT UNSIGNED NOT NULL, fingerprint BINARY(32)
    ) ENGINE = InnoDB",
    "INSERT INTO {ns}_meta VALUES (1, 0, NULL) ON DUPLICATE KEY UPDATE id = id",
];

/// MySQL commits each of these statements by itself, so each must be safe to repeat.
const MIGRATIONS: &[&[&str]] = &[&[
    "CREATE TABLE IF NOT EXISTS {ns}_accounts (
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
    ) ENGINE = InnoDB",
    "CREATE TABLE IF NOT EXISTS {ns}_sessions (
        token BINARY(32) PRIMARY KEY,
        user_key VARBINARY(255) NOT NULL,
        expires_at BIGINT NOT NULL,
        INDEX by_user (user_key),
        INDEX by_expiry (expires_at)
    ) ENGINE = InnoDB",
    "CREATE TABLE IF NOT EXISTS {ns}_purges (
        user_key VARBINARY(255) PRIMARY KEY,
        deleted_at BIGINT NOT NULL,
        claimed_until BIGINT,
        INDEX by_age (deleted_at, user_key)
    ) ENGINE = InnoDB",
]];

pub async fn is_current(db: &mut Conn, ns: &Namespace) -> StoreResult<bool> {
    Ok(pending_migrations(ENGINE, version(db, ns).await?, MIGRATIONS)?.next().is_none())
}

/// Migrates on a connection from outside the pool, whose end frees the lock however it comes.
pub async fn migrate(mut db: Conn, ns: &Namespace) -> StoreResult<()> {
    // A lock's name is server-wide, and at most 64 characters long.
    let lock = format!("SELECT GET_LOCK(SHA2(CONCAT(DATABASE(), '.{ns}'), 224), 3600)");
    if db.query_first(lock).await.map_err(error)? != Some(Some(1)) {
        return Err(StoreError::Unavailable("another process is still migrating".into()));
    }
    run(&mut db, ns, META).await?;
    let version = version(&mut db, ns).await?;
    for (reached, statements) in pending_migrations(ENGINE, version, MIGRATIONS)? {
        run(&mut db, ns, statements).await?;
        db.query_drop(format!("UPDATE {ns}_meta SET version = {reached}")).await.map_err(error)?;
    }
    db.disconnect().await.map_err(error)
}

pub async fn erase(db: &mut Conn, ns: &Namespace) -> StoreResult<()> {
    run(db, ns, &["DROP TABLE IF EXISTS {ns}_accounts, {ns}_sessions, {ns}_purges, {ns}_meta"])
        .await
}

async fn version(db: &mut Conn, ns: &Namespace) -> StoreResult<u32> {
    match db.query_first(format!("SELECT version FROM {ns}_meta")).await {
        Err(Error::Server(reply)) if reply.code == NO_SUCH_TABLE => Ok(0),
        version => Ok(version.map_err(error)?.unwrap_or(0)),
    }
}

async fn run(db: &mut Conn, ns: &Namespace, statements: &[&str]) -> StoreResult<()> {
    for statement in statements {
        db.query_drop(statement.replace("{ns}", &ns.to_string())).await.map_err(error)?;
    }
    Ok(())
}
