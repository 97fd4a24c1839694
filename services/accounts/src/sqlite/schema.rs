//! The tables and their migrations. `docs/schemas/accounts.md` explains them.

pub const MIGRATIONS: &[&str] = &[
    "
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
",
    // The new names make every call of a version 1 process fail, since it would append no events.
    "
    CREATE TABLE skeletons (digest BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
    ALTER TABLE sessions RENAME TO logins;
    ALTER TABLE purges RENAME TO deletions;
    ALTER TABLE accounts RENAME TO users;
    ALTER TABLE users ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE users ADD COLUMN display_name TEXT NOT NULL DEFAULT '';
    CREATE TABLE preferences (
        user_key TEXT, subject TEXT, choice TEXT NOT NULL, revision INTEGER NOT NULL,
        PRIMARY KEY (user_key, subject)
    ) STRICT, WITHOUT ROWID;
",
    "
    CREATE TABLE records (
        id TEXT PRIMARY KEY, kind INTEGER NOT NULL, open INTEGER NOT NULL, owner TEXT NOT NULL,
        record TEXT NOT NULL
    ) STRICT;
    CREATE INDEX records_by_kind ON records (kind, open, id);
    CREATE INDEX records_by_owner ON records (owner, kind, id);
    ALTER TABLE users ADD COLUMN role INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE users ADD COLUMN suspended_until INTEGER;
    ALTER TABLE users ADD COLUMN created_at INTEGER;
    ALTER TABLE logins ADD COLUMN created_at INTEGER;
    ALTER TABLE logins ADD COLUMN user_agent TEXT NOT NULL DEFAULT '';
",
];
