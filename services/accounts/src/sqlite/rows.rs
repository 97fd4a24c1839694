//! The statements that writes are made of, and the readers of rows.

use braid_domain::{Event, Login, Profile, Revised, Revision, State, TokenHash, UserKey, UserName};
use rusqlite::{
    Connection, OptionalExtension, Params, Result, Row, params,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};

use crate::{
    Account, Origin, Password,
    columns::{LOGIN, PROFILE, RESERVED, role_code, role_from_code, state_code, state_from_code},
    skeletons,
};

pub fn change(db: &Connection, sql: &str, params: impl Params) -> Result<bool> {
    Ok(db.prepare_cached(sql)?.execute(params)? > 0)
}

pub fn fingerprint(db: &Connection) -> Result<Option<Vec<u8>>> {
    db.prepare_cached("SELECT fingerprint FROM meta")?.query_row([], |row| row.get(0))
}

fn insert(db: &Connection, account: &Account, revision: Revision) -> Result<bool> {
    let Account { profile, origin, password } = account;
    let Profile {
        key,
        name,
        avatar_url,
        bio,
        display_name,
        state,
        role,
        suspended_until,
        created_at,
    } = profile;
    let (key, name, password) = (key.as_str(), name.as_str(), password.to_bytes());
    change(
        db,
        "INSERT INTO users VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        params![
            key,
            name,
            avatar_url,
            bio,
            state_code(*state),
            origin.code(),
            password,
            revision.cast_signed(),
            display_name,
            role_code(*role),
            suspended_until,
            created_at
        ],
    )
}

pub fn sign_up(db: &Connection, account: &Account, revision: Revision) -> Result<bool> {
    let (rows, keys) = skeletons::alike(&account.profile.name);
    let stored = keys.iter().map(|key| has_name(db, key));
    for taken in stored.chain(rows.into_iter().map(|row| has_skeleton(db, row))) {
        if taken? {
            return Ok(false);
        }
    }
    insert(db, account, revision)
}

fn has_name(db: &Connection, user: &UserKey) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM users WHERE user_key = ?")?.exists([user.as_str()])
}

pub fn has_skeleton(db: &Connection, row: skeletons::Row) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM skeletons WHERE digest = ?")?.exists([row])
}

pub fn insert_skeletons(db: &Connection, rows: &[skeletons::Row]) -> Result<()> {
    let sql = "INSERT INTO skeletons VALUES (?) ON CONFLICT DO NOTHING";
    rows.iter().try_for_each(|row| change(db, sql, [row]).map(drop))
}

pub fn import(db: &Connection, account: &Account, revision: Revision) -> Result<bool> {
    let Profile { key, state, .. } = &account.profile;
    if insert(db, account, revision)? {
        if *state == State::Deleted {
            queue_purge(db, key, braid_domain::now())?;
        }
        return Ok(true);
    }
    let release = "DELETE FROM users WHERE user_key = ? AND state = ?";
    Ok(*state == State::Active
        && change(db, release, (key.as_str(), RESERVED))?
        && insert(db, account, revision)?)
}

pub fn end_logins(db: &Connection, user: &UserKey, keep: Option<TokenHash>) -> Result<Vec<Event>> {
    let sql = format!("DELETE FROM logins WHERE user_key = ? AND token IS NOT ? RETURNING {LOGIN}");
    let ended = |row: &Row| login(row).map(Event::LoggedOut);
    db.prepare_cached(&sql)?.query_map((user.as_str(), keep), ended)?.collect()
}

pub fn queue_purge(db: &Connection, user: &UserKey, now: i64) -> Result<bool> {
    change(db, "INSERT INTO deletions VALUES (?, ?, NULL)", (user.as_str(), now))
}

pub fn key(row: &Row) -> Result<UserKey> {
    Ok(UserKey::stored(row.get_ref(0)?.as_str()?))
}

pub fn find_profile(db: &Connection, user: &UserKey) -> Result<Option<Revised<Profile>>> {
    db.prepare_cached(&format!("SELECT {PROFILE} FROM users WHERE user_key = ?"))?
        .query_row([user.as_str()], profile)
        .optional()
}

pub fn profile(row: &Row) -> Result<Revised<Profile>> {
    let value = Profile {
        key: key(row)?,
        name: UserName::stored(row.get_ref(1)?.as_str()?),
        avatar_url: row.get(2)?,
        bio: row.get(3)?,
        display_name: row.get(6)?,
        state: state_from_code(row.get(4)?).ok_or(FromSqlError::InvalidType)?,
        role: role_from_code(row.get(7)?),
        suspended_until: row.get(8)?,
        created_at: row.get(9)?,
    };
    Ok(Revised { value, revision: row.get::<_, i64>(5)?.cast_unsigned() })
}

pub fn login(row: &Row) -> Result<Login> {
    let user = UserKey::stored(row.get_ref(1)?.as_str()?);
    Ok(Login { token: row.get(0)?, user, expires_at: row.get(2)? })
}

impl FromSql for Origin {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_code(u8::column_result(value)?).ok_or(FromSqlError::InvalidType)
    }
}

impl FromSql for Password {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_bytes(value.as_blob()?).ok_or(FromSqlError::InvalidType)
    }
}
