//! What running a site leaves behind: reports, the log, service keys, codes and timers.

use braid_domain::{Login, PostId, Revision, Role, TokenHash, UserKey, UserName, now, now_micros};
use serde::{Deserialize, Serialize};

/// A record never changes, and is closed rather than deleted, so that a restore cannot bring back a key
/// that was revoked or a code that was used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// A code's is its hash, and a timer's sorts by when it is due. The others sort by when they were made.
    pub id: String,
    pub open: bool,
    pub created_at: i64,
    /// `None` for the shell, and for Braid itself.
    pub by: Option<UserName>,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Report(Report),
    Act(Act),
    Key {
        name: String,
        #[serde(with = "hex")]
        token: TokenHash,
    },
    Invite {
        expires_at: i64,
    },
    Reset {
        user: UserKey,
        expires_at: i64,
    },
    /// A suspension of this user may have run out.
    Timer(UserKey),
}

/// Its number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Report = 0,
    Act = 1,
    Key = 2,
    Invite = 3,
    Reset = 4,
    Timer = 5,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub reason: String,
    /// The account, or the post's author.
    pub name: Option<UserName>,
    pub post: Option<PostId>,
    /// Each field of the post or the profile, as it was when reported.
    pub text: std::collections::BTreeMap<String, String>,
}

/// An entry of the log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Act {
    pub action: String,
    pub subject: String,
    /// Whom it concerns.
    pub name: Option<UserName>,
    pub reason: String,
    pub until: Option<i64>,
}

/// A change that is made together with its records, or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Opens a record that is closed, or closes one that is open. Its `open` is the new state.
    Record(Record),
    /// Changes an active account that is at the revision.
    Account(UserKey, Standing, Revision),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Role(Option<Role>),
    /// A suspension ends the account's logins.
    SuspendedUntil(Option<i64>),
}

/// The open records of one kind, from the highest id down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordQuery {
    pub kind: Kind,
    /// With an owner, closed ones count too.
    pub owner: Option<UserKey>,
    pub before: Option<String>,
    pub limit: usize,
}

impl Record {
    pub fn new(by: Option<UserName>, body: Body) -> Self {
        Self { id: Self::id_at(now_micros()), open: true, created_at: now(), by, body }
    }

    /// A new id that sorts by a time.
    pub fn id_at(micros: i64) -> String {
        format!("{micros:016x}{:08x}", rand::random::<u32>())
    }

    pub fn kind(&self) -> Kind {
        match self.body {
            Body::Report(_) => Kind::Report,
            Body::Act(_) => Kind::Act,
            Body::Key { .. } => Kind::Key,
            Body::Invite { .. } => Kind::Invite,
            Body::Reset { .. } => Kind::Reset,
            Body::Timer(_) => Kind::Timer,
        }
    }

    /// The login that stands for it while it is open, if it is a key.
    pub(crate) fn login(&self) -> Option<Login> {
        if let Body::Key { token, .. } = self.body { Some(Login::of_key(token)) } else { None }
    }

    /// Its `id`, `kind`, `open`, `owner` and `record`.
    pub(crate) fn columns(&self) -> (&str, u8, bool, String, String) {
        let owner = match &self.body {
            Body::Report(_) => self.by.as_ref().map(UserName::key).unwrap_or_default(),
            Body::Reset { user, .. } => user.clone(),
            _ => UserKey::default(),
        };
        let json = serde_json::to_string(self).expect("a record's maps have string keys");
        (&self.id, self.kind() as u8, self.open, owner.to_string(), json)
    }

    /// From its `open` and `record`.
    pub(crate) fn read((open, json): (bool, String)) -> Option<Self> {
        serde_json::from_str(&json).ok().map(|record| Self { open, ..record })
    }
}

impl RecordQuery {
    /// What follows `WHERE` in both stores, and its parameters.
    pub(crate) fn sql(self) -> (String, (String, String)) {
        let filter = if self.owner.is_some() { "" } else { "AND open = 1" };
        let owned = if self.owner.is_some() { "owner = ?" } else { "? = ''" };
        let Self { kind, owner, before, limit } = self;
        (
            format!(
                "kind = {} {filter} AND {owned} AND id < ? ORDER BY id DESC LIMIT {limit}",
                kind as u8
            ),
            // Every id is hex digits.
            (owner.unwrap_or_default().to_string(), before.unwrap_or_else(|| "g".into())),
        )
    }
}
