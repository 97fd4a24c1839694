//! The ordered events: MySQL or SQLite, with the tail in Redis, and the relay.

mod journal;
mod mysql;
mod redis;
mod relay;
mod rows;
mod sqlite;
mod store;
mod upkeep;

pub use self::{
    journal::Journal,
    mysql::MySqlJournal,
    redis::RedisTail,
    sqlite::SqliteJournal,
    store::{Batch, Draw, Drawn, JournalStore, Position, Reading, Tail, TailReader},
};
