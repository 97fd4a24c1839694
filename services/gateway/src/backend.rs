//! Chooses the stores that the settings name.

use std::sync::Arc;

use braid_accounts::{MySqlAccounts, ServerKey, SqliteAccounts};
use braid_cache::{RedisLog, SqliteLog};
use braid_graph::{Neo4jGraph, SqliteGraph};
use braid_ingest::Target;
use braid_posts::{MongoPosts, SqlitePosts};
use braid_settings::{Key, Settings, Storage};

/// The stores, not yet connected, and the server's key.
pub type Backend = Target;

/// Says which storage the settings name, and opens it.
pub fn from_settings(settings: &Settings) -> anyhow::Result<Backend> {
    let storage = settings.storage()?;
    open(&storage, settings.key(&storage)?)
}

pub fn open(storage: &Storage, Key { secret, generated }: Key) -> anyhow::Result<Backend> {
    eprintln!("Storage: {storage}");
    let (key, embedded_secret) = (ServerKey::new(&secret), generated.then_some(secret));
    Ok(match storage {
        Storage::Embedded { folder, namespace } => Backend {
            accounts: Arc::new(SqliteAccounts::new(folder, namespace, key.fingerprint())),
            graph: Arc::new(SqliteGraph::new(folder, namespace)),
            posts: Arc::new(SqlitePosts::new(folder, namespace)),
            log: Arc::new(SqliteLog::new(folder, namespace)),
            key,
            embedded_secret,
        },
        Storage::Servers(servers) => Backend {
            accounts: Arc::new(MySqlAccounts::new(&servers.mysql, key.fingerprint())?),
            graph: Arc::new(Neo4jGraph::new(&servers.neo4j)?),
            posts: Arc::new(MongoPosts::new(&servers.mongodb)?),
            log: Arc::new(RedisLog::new(&servers.redis)?),
            key,
            embedded_secret,
        },
    })
}
