//! Turns accounts into rows and back.

use braid_domain::{UserKey, UserName};
use mysql_async::{Row, Value, prelude::FromValue};

use crate::{Account, Origin, Password, Profile, State};

pub fn key_lists(keys: &[&UserKey]) -> Vec<(String, Vec<Value>)> {
    braid_mysql::in_lists(keys, |key| key.as_str().into())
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
