//! Generates data sets and grades a server against them.
//!
//! This crate depends on no other Braid crate, so that a mistake in the server cannot also be in
//! the answers that it is graded against.

mod check;
mod generate;

pub use check::{CheckArgs, check};
pub use generate::{GenerateArgs, GenerateTweetsArgs, generate, generate_tweets};
