//! The tables and their migrations. `docs/schemas/accounts.md` explains them.

use braid_mysql::Schema;

pub const SCHEMA: Schema = Schema { meta: "meta", set_up: META, migrations: MIGRATIONS };

const META: &[&str] = &[
    "CREATE TABLE IF NOT EXISTS {ns}_meta (
        id TINYINT PRIMARY KEY, version INT UNSIGNED NOT NULL, fingerprint BINARY(32)
    ) ENGINE = InnoDB",
    "INSERT INTO {ns}_meta VALUES (1, 0, NULL) ON DUPLICATE KEY UPDATE id = id",
];

/// An `ALTER TABLE` that renames its table or adds a column, made safe to repeat.
macro_rules! alter_if_present {
    ($table:literal, $change:literal) => {
        alter_if_present!($table, unless "", $change)
    };
    ($table:literal, unless $column:literal, $change:literal) => {
        concat!(
            "SET @step = IF((SELECT MAX(column_name = _utf8mb4'",
            $column,
            "') = 0 FROM information_schema.columns
                WHERE table_schema = DATABASE() AND table_name = _utf8mb4'{ns}_",
            $table,
            "'), 'ALTER TABLE {ns}_",
            $table,
            " ",
            $change,
            "', 'DO 0'); PREPARE step FROM @step; EXECUTE step"
        )
    };
}

const MIGRATIONS: &[&[&str]] = &[
    &[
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
    ],
    // The new names make every call of a version 1 process fail, since it would append no events.
    &[
        "CREATE TABLE IF NOT EXISTS {ns}_skeletons (digest BINARY(16) PRIMARY KEY) ENGINE = InnoDB",
        "CREATE TABLE IF NOT EXISTS {ns}_preferences (
        user_key VARBINARY(255),
        subject VARBINARY(255),
        choice VARBINARY(2048) NOT NULL,
        revision BIGINT NOT NULL,
        PRIMARY KEY (user_key, subject)
    ) ENGINE = InnoDB",
        alter_if_present!("sessions", "RENAME TO {ns}_logins"),
        alter_if_present!("purges", "RENAME TO {ns}_deletions"),
        alter_if_present!(
            "accounts",
            "ADD COLUMN revision BIGINT UNSIGNED NOT NULL DEFAULT 0,
             ADD COLUMN display_name VARBINARY(255) NOT NULL DEFAULT '''', RENAME TO {ns}_users,
             ALGORITHM = INSTANT"
        ),
    ],
    &[
        "CREATE TABLE IF NOT EXISTS {ns}_records (
        id VARBINARY(64) PRIMARY KEY,
        kind TINYINT UNSIGNED NOT NULL,
        open BOOLEAN NOT NULL,
        owner VARBINARY(255) NOT NULL,
        record MEDIUMBLOB NOT NULL,
        INDEX by_kind (kind, open),
        INDEX by_owner (owner, kind)
    ) ENGINE = InnoDB",
        alter_if_present!(
            "users",
            unless "role",
            "ADD COLUMN role TINYINT UNSIGNED NOT NULL DEFAULT 0, ADD COLUMN suspended_until BIGINT,
             ADD COLUMN created_at BIGINT, ALGORITHM = INSTANT"
        ),
        alter_if_present!(
            "logins",
            unless "created_at",
            "ADD COLUMN created_at BIGINT, ADD COLUMN user_agent VARBINARY(1024) NOT NULL DEFAULT '''',
             ALGORITHM = INSTANT"
        ),
    ],
];
