//! Export and restore: everything that is stored but logins, as files of JSON lines and a manifest.

mod export;
mod manifest;
mod restore;

use base64::prelude::{BASE64_STANDARD, Engine};
use braid_domain::UserKey;
use braid_graph::EdgeKind;
pub use export::export;
pub use restore::restore;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const ACCOUNTS: &str = "accounts.jsonl";
const EDGES: &str = "edges.jsonl";
const POSTS: &str = "posts.jsonl";
const VOTES: &str = "votes.jsonl";
/// Neither of these two is in an export of version 1.
const PREFERENCES: &str = "preferences.jsonl";
const CONTACTS: &str = "contacts.jsonl";
/// From version 3 on.
const RECORDS: &str = "records.jsonl";
/// From version 4 on.
const WEBHOOKS: &str = "webhooks.jsonl";
const FLAGS: &str = "flags.jsonl";
const LETTERS: &str = "dead-letters.jsonl";
const ROW_FILES: [&str; 10] =
    [ACCOUNTS, EDGES, POSTS, VOTES, PREFERENCES, CONTACTS, RECORDS, WEBHOOKS, FLAGS, LETTERS];
const MANIFEST: &str = "manifest.json";
/// Only in an export whose key embedded mode made.
const KEY: &str = "secret.key";

/// A row of the edges file.
#[derive(Serialize, Deserialize)]
struct Edge {
    from: UserKey,
    kind: EdgeKind,
    to: UserKey,
    /// When a follow that was not imported began, in epoch microseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at: Option<i64>,
}

/// A row of the contacts file: a piece of one user's records, as it is stored.
#[derive(Serialize, Deserialize)]
struct ContactsRow {
    user: u64,
    piece: u32,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    records: Vec<u8>,
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)
}
