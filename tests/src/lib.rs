//! What the test suites share: real databases, each test in a namespace of its own.

mod servers;

pub use servers::{namespace, server, setting};
