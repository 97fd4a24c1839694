//! What the two SQL stores agree on: the numbers in their columns, and the check of the key.

use braid_domain::{Choice, Login, Preference, Revised, Revision, Role, State, TokenHash, UserKey};
use braid_store::{StoreError, StoreResult};

use crate::{Account, Fingerprint, Origin, Session};

pub const ACTIVE: u8 = 0;
pub const RESERVED: u8 = 1;
pub const DELETED: u8 = 2;

pub const PROFILE: &str = "user_key, name, avatar_url, bio, state, revision, display_name, role, suspended_until, created_at";
pub const PREFERENCE: &str = "user_key, choice, revision";
pub const SESSIONS: &str = "token, user_key, expires_at, created_at, user_agent";
/// What follows `WHERE` in the query for a user's sessions.
pub const OF_USER: &str = "user_key = ? AND expires_at > ? AND (expires_at, token) < (?, ?)
    ORDER BY expires_at DESC, token DESC LIMIT ?";
pub const LOGIN: &str = "token, user_key, expires_at";
/// The most expired logins that one call deletes.
pub const EXPIRED_AT_ONCE: usize = 1000;

pub fn state_code(state: State) -> u8 {
    match state {
        State::Active => ACTIVE,
        State::Reserved => RESERVED,
        State::Deleted => DELETED,
    }
}

pub fn state_from_code(code: u8) -> Option<State> {
    [State::Active, State::Reserved, State::Deleted].into_iter().find(|&it| state_code(it) == code)
}

pub fn role_code(role: Option<Role>) -> u8 {
    role.map_or(0, |role| role as u8 + 1)
}

pub fn role_from_code(code: u8) -> Option<Role> {
    [Role::Moderator, Role::Admin].into_iter().find(|&it| role_code(Some(it)) == code)
}

pub fn session(
    (token, user, expires_at, created_at, user_agent): (
        TokenHash,
        String,
        i64,
        Option<i64>,
        String,
    ),
) -> Session {
    Session {
        login: Login { token, user: UserKey::stored(user), expires_at },
        created_at,
        user_agent,
    }
}

/// The revision of a new row. An account's event must outrank that of a reserved name that it replaces.
pub fn first_revision(account: &Account, with_events: bool) -> Revision {
    (with_events && account.profile.state != State::Reserved).into()
}

impl Origin {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Imported => 0,
            Self::Registered => 1,
        }
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Imported, Self::Registered].into_iter().find(|origin| origin.code() == code)
    }
}

/// Whether storing these ties a store to the server's key. Reserved names owe nothing to it.
pub fn tie_to_key(accounts: &[Account]) -> bool {
    accounts.iter().any(|account| account.profile.state != State::Reserved)
}

/// Refuses a store that has recorded the fingerprint of another key.
pub fn check_key(recorded: Option<&[u8]>, ours: &Fingerprint) -> StoreResult<()> {
    if recorded.is_some_and(|recorded| recorded != ours) {
        return Err(StoreError::Refused(
            "the accounts were made with another key: set BRAID_SECRET to the key that the data was made with".into(),
        ));
    }
    Ok(())
}

/// The bound above which a page starts. No key is empty.
pub fn start(after: &Option<UserKey>) -> &str {
    after.as_ref().map_or("", UserKey::as_str)
}

/// The same for logins.
pub fn start_token(after: Option<TokenHash>) -> Vec<u8> {
    after.map(Vec::from).unwrap_or_default()
}

/// The same for preferences: a user and a subject.
pub fn start_preference(after: Option<Preference>) -> (String, String) {
    after.map(|it| (it.user.to_string(), it.choice.subject().into())).unwrap_or_default()
}

/// A preference's `user_key`, `subject` and `choice`.
pub fn preference_columns(Preference { user, choice }: &Preference) -> (String, String, String) {
    let json = serde_json::to_string(choice).expect("a choice has no map");
    (user.to_string(), choice.subject().into(), json)
}

pub fn preference((user, choice, revision): (String, String, i64)) -> Option<Revised<Preference>> {
    let choice: Choice = serde_json::from_str(&choice).ok()?;
    let value = Preference { user: UserKey::stored(user), choice };
    Some(Revised { value, revision: revision.cast_unsigned() })
}

pub fn row_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}
