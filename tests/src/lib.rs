//! What the test suites share: real databases, each test in a namespace of its own.

mod api;
mod events;
mod period;
mod process;
mod receiver;
mod servers;
mod site;

pub use api::{Api, PASSWORD, Reply};
pub use events::{Event, Events};
pub use period::within_one_period;
pub use process::Server;
pub use receiver::{Received, Receiver};
pub use servers::{namespace, server, setting};

pub use site::{BackEnd, Site};
