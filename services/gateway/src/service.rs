//! Puts the services together over a back end.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use braid_commands::{Commands, Options};
use braid_domain::{LimitSetting, SignUpMode};
use braid_journal::Journal;
use braid_queries::Reader;
use braid_recommend::Recommender;
use braid_replica::{Replica, Stores};
use braid_store::{Guard, GuardOptions, Guarded};
use braid_streams::Streams;
use ipnet::IpNet;
use tokio::runtime::Handle;

use crate::backend::Backend;

pub const COMMAND_DEADLINE: Duration = Duration::from_secs(2);

pub struct Service {
    pub stores: Stores,
    /// With the cache off, it is started by the first read that needs it.
    pub replica: Arc<Replica>,
    pub reader: Arc<Reader>,
    pub commands: Arc<Commands>,
    pub recommender: Recommender,
    pub streams: Arc<Streams>,
    pub guards: Vec<Arc<Guard>>,
}

pub struct Tuning {
    pub replicas: PathBuf,
    /// The cache's budget in bytes, unless the cache is off.
    pub cache: Option<u64>,
    pub deadline: Duration,
    pub login_lifetime: Duration,
    pub limits: Vec<LimitSetting>,
    pub sign_up: SignUpMode,
    pub webhook_networks: Vec<IpNet>,
}

impl Service {
    /// Starts it for a command, with no replica, and waits for every store.
    pub async fn connect(backend: Backend) -> anyhow::Result<Self> {
        let (replicas, login_lifetime, limits) = Default::default();
        let tuning = Tuning {
            replicas,
            cache: None,
            deadline: COMMAND_DEADLINE,
            login_lifetime,
            limits,
            sign_up: SignUpMode::Open,
            webhook_networks: Vec::new(),
        };
        let service = Self::start(backend, tuning);
        for guard in &service.guards {
            guard.tried().await.with_context(|| format!("cannot use {}", guard.engine))?;
        }
        Ok(service)
    }

    /// Starts watching the stores. All their calls will run on the current runtime.
    pub fn start(
        Backend { network, contacts, streams }: Backend,
        Tuning { replicas, cache, deadline, login_lifetime, limits, sign_up, webhook_networks }: Tuning,
    ) -> Self {
        let options = GuardOptions { runtime: Handle::current(), deadline };
        let accounts = Guarded::watch("accounts", network.accounts, options.clone());
        let graph = Guarded::watch("graph", network.graph, options.clone());
        let posts = Guarded::watch("posts", network.posts, options.clone());
        let contacts = Guarded::watch("contacts", contacts, options.clone());
        let streams = Guarded::watch("streams", streams, options.clone());
        let journal = Guarded::watch("journal", network.journal, options.clone());
        let tail = Guarded::watch("log", network.tail, options);
        let guards = [
            accounts.guard(),
            graph.guard(),
            posts.guard(),
            contacts.guard(),
            streams.guard(),
            journal.guard(),
            tail.guard(),
        ]
        .map(Arc::clone)
        .into();
        let journal = Arc::new(Journal::new(journal, tail, graph.clone(), posts.clone()));
        let stores = Stores { accounts, graph, posts, journal };
        let replica = Replica::new(stores.clone(), replica_options(replicas, deadline));
        let local = cache.map(|budget| (replica.clone(), budget)).inspect(|_| replica.start());
        let hash_key = std::array::from_fn(|place| network.key.sign(&[b"etag", &[place as u8]])[0]);
        let options =
            Options { key: network.key.clone(), login_lifetime, deadline, limits, sign_up };
        let commands = Arc::new(Commands::new(stores.clone(), options));
        let streams =
            Streams::new(streams, stores.clone(), commands.clone(), network.key, webhook_networks);
        Self {
            replica,
            reader: Reader::new(stores.clone(), local, hash_key),
            streams: Arc::new(streams),
            commands,
            recommender: Recommender::new(contacts),
            stores,
            guards,
        }
    }
}

pub fn replica_options(folder: PathBuf, deadline: Duration) -> braid_replica::Options {
    braid_replica::Options { folder, check: check_in_a_child, deadline }
}

/// A damaged file can crash the process that reads it.
fn check_in_a_child(tables: &Path) -> bool {
    let check = |program| {
        Command::new(program)
            .args(["admin", "check-tables"])
            .arg(tables)
            .stderr(Stdio::null())
            .status()
    };
    std::env::current_exe().and_then(check).is_ok_and(|status| status.success())
}
