//! Chooses the stores that the settings name.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use braid_accounts::{MySqlAccounts, ServerKey, SqliteAccounts};
use braid_graph::{Neo4jGraph, SqliteGraph};
use braid_ingest::Target;
use braid_journal::{MySqlJournal, RedisTail, SqliteJournal};
use braid_posts::{MongoPosts, SqlitePosts};
use braid_recommend::{ContactStore, MySqlContacts, SqliteContacts};
use braid_settings::{Key, Settings, Storage};
use braid_streams::{MySqlStreams, SqliteStreams, StreamStore};

/// The stores, not yet connected, and the server's key.
#[derive(Clone)]
pub struct Backend {
    pub network: Target,
    pub contacts: Arc<dyn ContactStore>,
    pub streams: Arc<dyn StreamStore>,
}

/// Says which storage the settings name, and opens it.
pub fn from_settings(settings: &Settings) -> anyhow::Result<Backend> {
    let storage = settings.storage()?;
    open(&storage, settings.key(&storage)?)
}

/// The folder in which the processes of one site keep their replicas.
pub fn replicas(settings: &Settings) -> anyhow::Result<PathBuf> {
    let folder = Settings::folder_or_default(settings.data_dir.clone())?;
    Ok(folder.join("replica").join(settings.namespace.to_string()))
}

/// Opens storage for a dry run. Embedded storage that does not exist yet would be made by looking at
/// it, so an empty stand-in in `scratch` takes its place.
pub fn for_dry_run(settings: &Settings, scratch: &Path) -> anyhow::Result<Backend> {
    match settings.storage()? {
        Storage::Embedded { folder, namespace }
            if !folder.read_dir().is_ok_and(|mut files| files.next().is_some()) =>
        {
            eprintln!("Storage: {}", Storage::Embedded { folder, namespace: namespace.clone() });
            let stand_in = Storage::Embedded { folder: scratch.into(), namespace };
            stores(&stand_in, settings.key(&stand_in)?)
        }
        _ => from_settings(settings),
    }
}

pub fn open(storage: &Storage, key: Key) -> anyhow::Result<Backend> {
    eprintln!("Storage: {storage}");
    stores(storage, key)
}

fn stores(storage: &Storage, Key { secret, generated }: Key) -> anyhow::Result<Backend> {
    let (key, embedded_secret) = (ServerKey::new(&secret), generated.then_some(secret));
    Ok(match storage {
        Storage::Embedded { folder, namespace } => Backend {
            contacts: Arc::new(SqliteContacts::new(folder, namespace)),
            streams: Arc::new(SqliteStreams::new(folder, namespace)),
            network: Target {
                accounts: Arc::new(SqliteAccounts::new(folder, namespace, key.fingerprint())),
                graph: Arc::new(SqliteGraph::new(folder, namespace)),
                posts: Arc::new(SqlitePosts::new(folder, namespace)),
                journal: Arc::new(SqliteJournal::new(folder, namespace)),
                tail: Arc::new(SqliteJournal::new(folder, namespace)),
                key,
                embedded_secret,
            },
        },
        Storage::Servers(servers) => Backend {
            contacts: Arc::new(MySqlContacts::new(&servers.mysql)?),
            streams: Arc::new(MySqlStreams::new(&servers.mysql)?),
            network: Target {
                accounts: Arc::new(MySqlAccounts::new(&servers.mysql, key.fingerprint())?),
                graph: Arc::new(Neo4jGraph::new(&servers.neo4j)?),
                posts: Arc::new(MongoPosts::new(&servers.mongodb)?),
                journal: Arc::new(MySqlJournal::new(&servers.mysql)?),
                tail: Arc::new(RedisTail::new(&servers.redis)?),
                key,
                embedded_secret,
            },
        },
    })
}
