//! Export and restore: everything that is stored but logins, as files of JSON lines and a manifest.

mod export;
mod manifest;
mod restore;

use braid_domain::UserKey;
use braid_graph::EdgeKind;
pub use export::export;
pub use restore::restore;
use serde::{Deserialize, Serialize};

const ACCOUNTS: &str = "accounts.jsonl";
const EDGES: &str = "edges.jsonl";
const POSTS: &str = "posts.jsonl";
const VOTES: &str = "votes.jsonl";
const MANIFEST: &str = "manifest.json";
/// Only in an export whose key embedded mode made.
const KEY: &str = "secret.key";

/// A row of the edges file.
#[derive(Serialize, Deserialize)]
struct Edge {
    from: UserKey,
    kind: EdgeKind,
    to: UserKey,
}
