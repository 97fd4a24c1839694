//! The part cache and the change log that keeps it fresh.

mod log;

pub use log::ChangeLog;
