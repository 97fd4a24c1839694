//! Names, passwords and logins, in MySQL or SQLite.

mod model;
mod password;
mod store;

pub use model::{
    Account, Credentials, Origin, Profile, ProfileChange, Purge, Session, State, TokenHash,
};
pub use password::{Fingerprint, Password, ServerKey};
pub use store::AccountStore;
#[cfg(feature = "mock")]
pub use store::MockAccountStore;
