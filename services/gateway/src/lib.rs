//! The `braid` command: its subcommands, start-up, and the HTTP routes.

mod backend;
pub mod cli;
mod http;
mod logging;
mod metrics;
mod routes;
pub mod scheduling;
mod server;
mod service;
