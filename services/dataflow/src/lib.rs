//! Windows in event time, and the trends and fraud rules that are built on them.
//!
//! [`engine`] has the operators, [`windows`] runs them over a file, and [`Analysis`] runs them over
//! what accounts do. Nothing here reads a database or a clock.

mod act;
mod analysis;
pub mod engine;
mod fraud;
pub mod traffic;
mod trending;
pub mod windows;

pub use act::{Act, ActKind, Name, PostRef, Subject};
pub use analysis::{Analysis, LAG, LATENESS, Refusal, Refused, history_start};
pub use engine::{HOUR, MINUTE, SECOND, Time};
pub use fraud::{Evidence, Flag, FlagChange, Rule};
pub use trending::{Trend, TrendKind};
