//! Comments and votes, in MongoDB or SQLite.

mod model;
mod store;

pub use model::{Idempotency, List, PostRecord, ReplyTally, Vote};
#[cfg(feature = "mock")]
pub use store::MockPostStore;
pub use store::PostStore;
