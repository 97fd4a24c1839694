//! Logs: one JSON object a line, on standard error.

use braid_settings::LogLevel;
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{filter::Targets, prelude::*};

/// Logs until the guard is dropped. If nobody reads the log, lines are lost rather than requests stalled.
pub fn start(level: LogLevel) -> WorkerGuard {
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(8192).finish(std::io::stderr());
    // Libraries may quote requests and queries, so only their listener's failures are let through.
    let targets =
        Targets::new().with_target("braid", level).with_target("actix_server", Level::ERROR);
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(writer);
    tracing_subscriber::registry().with(lines).with(targets).init();
    guard
}
