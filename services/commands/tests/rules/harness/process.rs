//! One Braid process without its HTTP or a replica, over the world's mocks.

use std::{
    net::{IpAddr, Ipv4Addr},
    path::Path,
    sync::Arc,
    time::Duration,
};

use braid_commands::{Client, Commands, NewLogin, Options, Result};
use braid_journal::{Journal, SqliteJournal};
use braid_queries::{Reader, TaskTimeline, View};
use braid_replica::Stores;
use braid_store::{GuardOptions, Guarded};
use serde_json::Value;
use tokio::runtime::Handle;

use super::{PATIENCE, Site, data::server_key, each, json, mocks, namespace, user};

pub const CLIENT: Client =
    Client { address: IpAddr::V4(Ipv4Addr::LOCALHOST), shared: true, port: 0 };

pub struct Process {
    pub commands: Arc<Commands>,
    pub stores: Stores,
    pub view: View,
}

impl Site {
    pub async fn start(&self) -> Process {
        self.start_with(PATIENCE, self.folder.path()).await
    }

    /// The deadline is that of the commands. The stores' own calls are given all the time they need.
    pub async fn start_with(&self, deadline: Duration, journal_folder: &Path) -> Process {
        let guarding = || GuardOptions { runtime: Handle::current(), deadline: PATIENCE };
        let graph = Guarded::watch("graph", Arc::new(mocks::graph(self.world)) as _, guarding());
        let posts = Guarded::watch("posts", Arc::new(mocks::posts(self.world)) as _, guarding());
        let journal = SqliteJournal::new(journal_folder, &namespace());
        let journal = Arc::new(Journal::new(
            Guarded::watch("journal", Arc::new(journal), guarding()),
            Guarded::watch("log", Arc::new(mocks::MockTail(self.world)), guarding()),
            graph.clone(),
            posts.clone(),
        ));
        let stores = Stores {
            accounts: Guarded::watch("accounts", Arc::new(mocks::accounts(self.world)), guarding()),
            graph,
            posts,
            journal,
        };
        let Stores { accounts, graph, posts, journal } = &stores;
        for guard in [accounts.guard(), graph.guard(), posts.guard(), journal.tail.guard()] {
            guard.tried().await.unwrap();
        }
        let is_own = journal_folder == self.folder.path();
        assert_eq!(journal.store.guard().tried().await.is_ok(), is_own);
        let options = Options {
            key: server_key(),
            login_lifetime: Duration::from_secs(3600),
            deadline,
            limits: Vec::new(),
            sign_up: braid_domain::SignUpMode::Open,
        };
        Process {
            commands: Arc::new(Commands::new(stores.clone(), options)),
            view: Reader::new(stores.clone(), None, std::array::from_fn(|at| at as u8)).view(None),
            stores,
        }
    }
}

impl Process {
    pub async fn timeline(&self, name: &str) -> Value {
        json(&self.view.task_timeline(TaskTimeline { id: name.into() }).await.unwrap())
    }

    pub async fn timeline_ids(&self, name: &str) -> Vec<String> {
        each(&self.timeline(name).await["comments"], "cid")
    }

    pub async fn log_in(&self, name: &str, password: &str) -> Result<NewLogin> {
        self.commands.log_in(name, password, "", CLIENT).await
    }

    pub async fn set_password(&self, name: &str, password: &str) {
        self.commands.set_password(user(name), password).await.unwrap();
    }
}
