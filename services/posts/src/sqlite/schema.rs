//! The tables and their indexes.

use braid_domain::Order;
use braid_sqlite::Sqlite;
use braid_store::StoreResult;
use itertools::iproduct;

use crate::List;

pub const MIGRATIONS: &[&str] = &[
    "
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
",
    "
    ALTER TABLE posts ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE posts ADD COLUMN score_revision INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE posts ADD COLUMN unsent INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE posts ADD COLUMN title TEXT;
    ALTER TABLE posts ADD COLUMN url TEXT;
    ALTER TABLE posts ADD COLUMN mentions TEXT;
    CREATE INDEX unsent_posts ON posts (unsent) WHERE unsent;
    ALTER TABLE votes ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE votes ADD COLUMN unsent INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX unsent_votes ON votes (unsent) WHERE unsent;
",
    "
    ALTER TABLE posts ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE posts ADD COLUMN locked INTEGER NOT NULL DEFAULT 0;
",
    "
    ALTER TABLE votes ADD COLUMN at INTEGER;
    ALTER TABLE votes ADD COLUMN voided INTEGER;
",
];

/// The owner and key columns of a list. Its index is named `{owner}_{key}`.
pub fn list_columns(list: List, order: Order) -> (&'static str, &'static str) {
    let owner = match list {
        List::Author => "author",
        List::Community => "community_key",
        List::Replies => "parent",
    };
    (owner, if order == Order::Top { "top_key" } else { "new_key" })
}

/// Builds the missing list indexes, and takes the write lock only for those.
pub async fn index_lists(file: &Sqlite) -> StoreResult<()> {
    for (list, order) in iproduct!(List::ALL, [Order::Top, Order::New]) {
        let (owner, key) = list_columns(list, order);
        let name = format!("{owner}_{key}");
        // This lets the index alone tally replies.
        let extra = if (list, order) == (List::Replies, Order::New) { ", deleted" } else { "" };
        let create = format!(
            "CREATE INDEX IF NOT EXISTS {name} ON posts ({owner}, {key}{extra}) WHERE {owner} IS NOT NULL"
        );
        let exists = "SELECT 1 FROM sqlite_schema WHERE name = ?";
        if !file.read(move |db| db.prepare_cached(exists)?.exists([name])).await? {
            file.write(move |db| db.execute_batch(&create)).await?;
        }
    }
    Ok(())
}
