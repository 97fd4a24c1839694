//! What the account stores hold.

use braid_domain::{Login, Profile, UserKey};
use serde::{Deserialize, Serialize};

use crate::Password;

/// Everything that is stored about a name, but for its logins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub profile: Profile,
    pub origin: Origin,
    pub password: Password,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Imported,
    Registered,
}

/// The fields to change; `None` leaves one as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProfileChange {
    pub avatar_url: Option<String>,
    pub bio: Option<String>,
    pub display_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credentials {
    pub password: Password,
    /// It rises with each new password, but not when one is wrapped.
    pub version: u32,
    pub suspended_until: Option<i64>,
}

/// A login, with what lets its user tell it from the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    pub login: Login,
    /// `None` if it is not known.
    pub created_at: Option<i64>,
    pub user_agent: String,
}

/// A claim on the job of purging a deleted account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Purge {
    pub user: UserKey,
    pub deleted_at: i64,
}
