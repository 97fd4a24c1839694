//! Runs statements, and turns rows and lists into values and back.
//!
//! A statement with a list is prepared once for each length, so lengths are powers of two.

use braid_domain::{UserKey, UserName};
use braid_store::{StoreError, StoreResult};
use mysql_async::{
    Params, Row, Value,
    prelude::{FromRow, FromValue, Queryable},
};

use super::connect::error;
use crate::{Account, Origin, Password, Profile, State};

const KEYS_AT_ONCE: usize = 2048;

/// Runs a query, and reads each row with `read`.
pub async fn select<R: FromRow, T>(
    db: &mut impl Queryable,
    sql: String,
    params: impl Into<Params> + Send,
    read: impl Fn(R) -> Option<T>,
) -> StoreResult<Vec<T>> {
    let rows: Vec<Row> = db.exec(sql, params).await.map_err(error)?;
    rows.into_iter()
        .map(|row| R::from_row_opt(row).ok().and_then(&read))
        .collect::<Option<_>>()
        .ok_or_else(|| StoreError::Failed("a stored row is damaged".into()))
}

/// Runs a statement, and gives how many rows it changed.
pub async fn change(
    db: &mut impl Queryable,
    sql: String,
    params: impl Into<Params> + Send,
) -> StoreResult<u64> {
    Ok(db.exec_iter(sql, params.into()).await.map_err(error)?.affected_rows())
}

/// Cuts keys into `IN` lists: the placeholders and the values, padded by repeating keys.
pub fn key_lists(keys: &[&UserKey]) -> Vec<(String, Vec<Value>)> {
    let list = |keys: &[&UserKey]| {
        let length = keys.len().next_power_of_two();
        let values = keys.iter().cycle().take(length).map(|key| key.as_str().into());
        (repeated("?", length), values.collect())
    };
    keys.chunks(KEYS_AT_ONCE).map(list).collect()
}

pub fn repeated(placeholders: &str, times: usize) -> String {
    vec![placeholders; times].join(",")
}

pub fn values(Account { profile, origin, password }: &Account) -> [Value; 7] {
    [
        profile.key.as_str().into(),
        profile.name.as_str().into(),
        profile.avatar_url.as_str().into(),
        profile.bio.as_str().into(),
        profile.state.code().into(),
        origin.code().into(),
        password.to_bytes().into(),
    ]
}

pub fn profile(mut row: Row) -> Option<Profile> {
    Some(Profile {
        key: UserKey::stored(take::<String>(&mut row, 0)?),
        name: UserName::stored(take::<String>(&mut row, 1)?),
        avatar_url: take(&mut row, 2)?,
        bio: take(&mut row, 3)?,
        state: State::from_code(take(&mut row, 4)?)?,
    })
}

pub fn account(mut row: Row) -> Option<Account> {
    Some(Account {
        origin: Origin::from_code(take(&mut row, 5)?)?,
        password: Password::from_bytes(&take::<Vec<u8>>(&mut row, 6)?)?,
        profile: profile(row)?,
    })
}

fn take<T: FromValue>(row: &mut Row, column: usize) -> Option<T> {
    row.take_opt(column)?.ok()
}
