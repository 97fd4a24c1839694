//! What the test suites share: real databases, each test in a namespace of its own.

mod api;
mod process;
mod servers;
mod site;

pub use api::{Api, PASSWORD, Reply};
pub use process::Server;
pub use servers::{namespace, server, setting};
pub use site::{BackEnd, Site};
