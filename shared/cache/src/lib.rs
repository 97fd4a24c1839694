//! The part cache and the change log that keeps it fresh.
//!
//! The promise: a read that starts after a write was acknowledged sees it, on any process. A writer
//! appends the [`Tag`]s of what it changed to the log before it acknowledges. A reader catches up
//! with the log first, which gives it a [`View`]. Everything cached carries its tags and the log
//! position from before it was read, and is used only if none of those tags came later.

mod cache;
mod entry;
mod follower;
mod ledger;
mod log;
mod memo;
mod parts;
mod room;
mod table;
mod tag;
mod view;
mod writes;

pub use cache::{Cache, CacheOptions, CacheStats};
pub use entry::{Part, Weigh};
pub use follower::Follower;
pub use log::{ChangeLog, LogReader, Reading, RedisLog, SqliteLog};
pub use memo::Memo;
pub use parts::Parts;
pub use tag::Tag;
pub use view::{View, Wait};
