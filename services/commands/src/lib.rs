//! Every write and its rules. Each ends in events.

mod accounts;
mod buckets;
mod graph;
mod hashing;
pub mod limits;
mod logins;
mod mentions;
mod moderation;
mod posts;
mod preferences;
mod purge;
mod rates;
mod records;
mod reports;
mod secrets;
mod sign_up;
mod sweep;
mod void;
mod write;

use std::{sync::atomic::AtomicU64, time::Duration};

use braid_accounts::ServerKey;
use braid_domain::{Invalid, LimitSetting, Profile, SignUpMode};
use braid_replica::Stores;
use braid_store::Fault;
pub use logins::NewLogin;
pub use posts::NewPost;
pub use rates::{Client, Quota};
pub use records::Actor;
pub use reports::Reported;
pub use secrets::NewCode;
pub use sign_up::NewAccount;
pub use write::IfMatch;

use crate::{hashing::Hashing, rates::Rates};

pub struct Commands {
    stores: Stores,
    options: Options,
    hashing: Hashing,
    rates: Rates,
    purges: purge::Purges,
    unwrapped: AtomicU64,
}

pub struct Options {
    pub key: ServerKey,
    pub login_lifetime: Duration,
    /// The longest that a request waits for a store.
    pub deadline: Duration,
    pub limits: Vec<LimitSetting>,
    pub sign_up: SignUpMode,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] braid_queries::Error),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("that name is taken, or looks like one that is")]
    NameTaken,
    #[error("the name or the password is wrong")]
    WrongLogin,
    #[error("the current password is wrong")]
    WrongPassword,
    #[error("this call needs a valid bearer token")]
    SignedOut,
    #[error("only its author may change a post")]
    NotAuthor,
    #[error("a block bars this")]
    Blocked,
    #[error("that Idempotency-Key was used with another body")]
    KeyReused,
    #[error("it has changed since the version that If-Match names")]
    Changed,
    #[error("too many other requests are changing the same thing")]
    Contended,
    #[error("the limit `{}` is reached; try again later", .0.limit)]
    Throttled(Quota),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("the account is suspended{}", until(*.0))]
    Suspended(i64),
    #[error("a moderator has locked the thread")]
    Locked,
    #[error("a moderator has removed the post")]
    Removed,
    #[error("this site takes no new accounts")]
    SignUpClosed,
    #[error("this needs a code, which must not be used, revoked or expired")]
    BadCode,
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("too many passwords are waiting to be checked")]
    Busy,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Commands {
    pub fn new(stores: Stores, options: Options) -> Self {
        Self {
            stores,
            options,
            hashing: Hashing::new(),
            rates: Rates::new(),
            purges: purge::Purges::default(),
            unwrapped: AtomicU64::new(0),
        }
    }
}

fn until(time: i64) -> String {
    let end = jiff::Timestamp::from_second(time).ok().filter(|_| time < Profile::FOR_GOOD);
    end.map(|end| format!(" until {end}")).unwrap_or_default()
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Read(fault.into())
    }
}
