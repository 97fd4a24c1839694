//! What every bulk job shares: opening inputs, counting rows by step and reason, the report, the
//! rejects file and progress. It knows nothing of what the rows mean.
//!
//! A job starts a [`Run`], takes a [`Tally`] and [`Rows`] for each [`Input`], gives every row that it
//! does not store a [`Reason`], and ends with [`Run::finish`]. One that reads a file in
//! parts, or on other machines, counts each part in a [`PartCounts`] and adds those to the tally.

mod input;
mod json;
mod lines;
mod options;
mod part;
mod progress;
mod rejects;
mod report;
mod rows;
mod run;
mod tally;

pub use input::Input;
pub use json::{json_string, json_text};
pub use lines::{Line, Lines, MAX_LINE_BYTES};
pub use options::{RejectLimit, RunOptions, encoding};
pub use part::{PartCounts, Skipped};
pub use progress::Meter;
pub use rejects::private_file;
pub use rows::Rows;
pub use run::Run;
pub use tally::{Fate, READ, Reason, Tally};
