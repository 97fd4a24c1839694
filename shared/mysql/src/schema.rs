//! Versioned tables.

use braid_store::{Namespace, StoreError, StoreResult, pending_migrations};
use mysql_async::{Conn, Error, Opts, prelude::Queryable};

use crate::{ENGINE, error};

const NO_SUCH_TABLE: u16 = 1146;

/// One store's tables. `{ns}` in a statement stands for the namespace.
pub struct Schema {
    /// The table, after the namespace and `_`, whose one row holds the `version`.
    pub meta: &'static str,
    /// Makes that table and its row, before any migration.
    pub set_up: &'static [&'static str],
    /// MySQL commits each of these statements by itself, so each must be safe to repeat.
    pub migrations: &'static [&'static [&'static str]],
}

impl Schema {
    /// Runs the migrations that are still needed, and refuses a schema that is too new.
    pub async fn prepare(&self, db: &mut Conn, options: &Opts, ns: &Namespace) -> StoreResult<()> {
        let meta = format!("{ns}_{}", self.meta);
        if pending_migrations(ENGINE, version(db, &meta).await?, self.migrations)?.next().is_none()
        {
            return Ok(());
        }
        let mut db = lock(options, &meta, 3600)
            .await?
            .ok_or_else(|| StoreError::Unavailable("another process is still migrating".into()))?;
        run(&mut db, ns, self.set_up).await?;
        let version = version(&mut db, &meta).await?;
        for (reached, statements) in pending_migrations(ENGINE, version, self.migrations)? {
            run(&mut db, ns, statements).await?;
            db.query_drop(format!("UPDATE {meta} SET version = {reached}")).await.map_err(error)?;
        }
        db.disconnect().await.map_err(error)
    }
}

/// A connection that holds the lock named after a table, unless another keeps it for `seconds`.
/// It is from outside the pool, so its end frees the lock however it comes.
pub async fn lock(options: &Opts, table: &str, seconds: u32) -> StoreResult<Option<Conn>> {
    let mut db = Conn::new(options.clone()).await.map_err(error)?;
    // A lock's name is server-wide, and at most 64 characters long.
    let sql = format!("SELECT GET_LOCK(SHA2(CONCAT(DATABASE(), '.{table}'), 224), {seconds})");
    Ok((db.query_first(sql).await.map_err(error)? == Some(Some(1))).then_some(db))
}

async fn version(db: &mut Conn, meta: &str) -> StoreResult<u32> {
    match db.query_first(format!("SELECT version FROM {meta}")).await {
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
