//! Follows and blocks, in Neo4j or SQLite.

mod store;

#[cfg(feature = "mock")]
pub use store::MockGraphStore;
pub use store::{Degrees, EdgeKind, Edges, GraphStore, Relation};
