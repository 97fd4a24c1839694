//! The engine, the command and the rules. None needs a database.

#![allow(clippy::unwrap_used)]

mod acts;
mod cluster;
mod command;
mod engine;
mod flags;
mod model;
mod traffic;
mod trends;
