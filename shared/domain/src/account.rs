//! What reads need of an account. Passwords stay in the account store.

use serde::{Deserialize, Serialize};

use crate::{MAX_TIMESTAMP, UserKey, UserName};

/// The public side of an account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub key: UserKey,
    pub name: UserName,
    /// Empty for none.
    pub avatar_url: String,
    pub bio: String,
    /// Empty for none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub display_name: String,
    pub state: State,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Set for as long as it is suspended: epoch seconds, or [`Self::FOR_GOOD`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspended_until: Option<i64>,
    /// When it signed up, in epoch seconds, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<i64>,
}

/// An admin may do all that a moderator may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Moderator,
    Admin,
}

impl Profile {
    /// The end of a suspension that has none.
    pub const FOR_GOOD: i64 = MAX_TIMESTAMP;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    /// Not an account: a name that imported comments carry, held so that nobody can register it.
    #[default]
    Reserved,
    /// Only the name is left, so that nobody can register it.
    Deleted,
}

/// The SHA-256 of a bearer token.
pub type TokenHash = [u8; 32];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Login {
    #[serde(with = "hex")]
    pub token: TokenHash,
    pub user: UserKey,
    pub expires_at: i64,
}

impl Login {
    /// A service key is a login of nobody that never expires, so it is checked and revoked like any other.
    pub fn of_key(token: TokenHash) -> Self {
        Self { token, user: UserKey::default(), expires_at: MAX_TIMESTAMP }
    }

    pub fn is_key(&self) -> bool {
        self.user.as_str().is_empty()
    }
}

/// Who may make an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SignUpMode {
    Open,
    Invite,
    Closed,
}

impl std::str::FromStr for SignUpMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "open" => Ok(Self::Open),
            "invite" => Ok(Self::Invite),
            "closed" => Ok(Self::Closed),
            _ => Err("give open, invite or closed"),
        }
    }
}
