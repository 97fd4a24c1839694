//! Every read, written once over a [`Source`]: the replica, or the fan-out across the three databases.
//!
//! Timelines are merged on read. The task routes and `/v1` differ only in how they write out the same
//! lists of the same rows.

mod answer;
mod cache;
mod export;
mod json;
mod live;
mod reads;
pub mod shapes;
mod source;
mod top_users;
mod view;
mod viewer;

pub use answer::{Answer, Content};
use braid_store::Fault;
pub use cache::CacheStats;
pub use export::export;
pub use live::{Live, Stream};
pub use reads::*;
pub use source::{Source, Wait};
pub use view::{Page, Query, Reader, View};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] Fault),
    #[error("there is no such user")]
    NoUser,
    #[error("there is no such post")]
    NoPost,
    #[error("the cursor is not one that this list gave out")]
    BadCursor,
    #[error(transparent)]
    Invalid(#[from] braid_domain::Invalid),
    #[error("only the replica can answer this, and it is not ready")]
    NoReplica,
    #[error("too many streams are open")]
    TooManyStreams,
    #[error("a long answer could not be written to a temporary file: {0}")]
    File(#[from] std::io::Error),
    /// The read is made again in another way, so no caller sees this.
    #[error(transparent)]
    Replica(#[from] braid_replica::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
