//! `braid-etl` and `braid serve` together, as users run them.
#![allow(clippy::unwrap_used)]

mod cluster;
mod files;
mod fixture;
mod h1b;
mod loads;
mod rules;
