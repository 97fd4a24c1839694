//! Breaks real servers under read and write load on two `braid` processes, and judges every answer.
//!
//! The tests share one stack of the suite's own, and take turns. `docs/operations.md` describes the forms.

mod clients;
mod crowds;
mod deleted_text;
mod harness;
mod huge;
mod killed_writes;
mod late_writes;
mod mongodb;
mod mysql;
mod operations;
mod outages;
mod processes;
mod purges;
mod redis;
mod replica;
mod soak;
mod streams;
