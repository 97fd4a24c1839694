//! Turns accounts into rows and back.

use braid_domain::{Login, Profile, Revised, TokenHash, UserKey, UserName};
use mysql_async::{Row, Value, prelude::FromValue};

use crate::{
    Account, Origin, Password,
    columns::{first_revision, role_code, role_from_code, state_code, state_from_code},
};

pub fn key_lists(keys: &[&UserKey]) -> Vec<(String, Vec<Value>)> {
    braid_mysql::in_lists(keys, |key| key.as_str().into())
}

pub fn values(account: &Account, with_events: bool) -> [Value; 12] {
    let Account { profile, origin, password } = account;
    [
        profile.key.as_str().into(),
        profile.name.as_str().into(),
        profile.avatar_url.as_str().into(),
        profile.bio.as_str().into(),
        state_code(profile.state).into(),
        first_revision(account, with_events).into(),
        profile.display_name.as_str().into(),
        role_code(profile.role).into(),
        profile.suspended_until.into(),
        profile.created_at.into(),
        origin.code().into(),
        password.to_bytes().into(),
    ]
}

pub fn profile(mut row: Row) -> Option<Revised<Profile>> {
    let value = Profile {
        key: UserKey::stored(take::<String>(&mut row, 0)?),
        name: UserName::stored(take::<String>(&mut row, 1)?),
        avatar_url: take(&mut row, 2)?,
        bio: take(&mut row, 3)?,
        display_name: take(&mut row, 6)?,
        state: state_from_code(take(&mut row, 4)?)?,
        role: role_from_code(take(&mut row, 7)?),
        suspended_until: take(&mut row, 8)?,
        created_at: take(&mut row, 9)?,
    };
    Some(Revised { value, revision: take(&mut row, 5)? })
}

pub fn account(mut row: Row) -> Option<Account> {
    Some(Account {
        origin: Origin::from_code(take(&mut row, 10)?)?,
        password: Password::from_bytes(&take::<Vec<u8>>(&mut row, 11)?)?,
        profile: profile(row)?.value,
    })
}

pub fn login((token, user, expires_at): (TokenHash, String, i64)) -> Option<Login> {
    Some(Login { token, user: UserKey::stored(user), expires_at })
}

fn take<T: FromValue>(row: &mut Row, column: usize) -> Option<T> {
    row.take_opt(column)?.ok()
}
