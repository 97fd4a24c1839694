//! Names, passwords, logins and the records of moderation, in MySQL or SQLite.

mod columns;
mod model;
mod mysql;
mod password;
mod record;
mod revise;
mod skeletons;
mod sqlite;
mod store;

pub use model::{Account, Credentials, Origin, ProfileChange, Purge, Session};
pub use mysql::MySqlAccounts;
pub use password::{Fingerprint, Password, ServerKey};
pub use record::{Act, Body, Change, Kind, Record, RecordQuery, Report, Standing};
pub use sqlite::SqliteAccounts;
pub use store::AccountStore;
#[cfg(feature = "mock")]
pub use store::MockAccountStore;
