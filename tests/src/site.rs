//! Storage of a test's own, and the `braid` commands that run on it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::Arc,
};

use braid_store::{Namespace, Store};
use tempfile::TempDir;

use crate::{Server, namespace, server, setting};

const URLS: [&str; 4] =
    ["BRAID_MYSQL_URL", "BRAID_NEO4J_URL", "BRAID_MONGODB_URL", "BRAID_REDIS_URL"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackEnd {
    Embedded,
    Real,
}

/// A namespace and a folder, both removed when the site and its servers are dropped.
#[derive(Clone)]
pub struct Site {
    /// The settings of every command. The password sweep is off, to spare the other tests' cores, and so
    /// are the limits on writes.
    pub env: BTreeMap<String, String>,
    storage: Arc<Storage>,
}

struct Storage {
    back_end: BackEnd,
    namespace: Namespace,
    folder: TempDir,
}

impl Site {
    pub fn new(back_end: BackEnd) -> Self {
        braid_store::install_tls_provider();
        let storage = Storage {
            back_end,
            namespace: namespace(),
            folder: tempfile::tempdir().expect("a temporary folder"),
        };
        let mut env = BTreeMap::from([
            ("BRAID_NAMESPACE".into(), storage.namespace.to_string()),
            ("BRAID_DATA_DIR".into(), storage.folder.path().join("storage").display().to_string()),
            ("BRAID_PASSWORD_SWEEP".into(), "off".into()),
            ("BRAID_RATE_LIMITS".into(), "off".into()),
        ]);
        if back_end == BackEnd::Real {
            env.extend(
                URLS.into_iter().chain(["BRAID_SECRET"]).map(|name| (name.into(), setting(name))),
            );
        }
        Self { env, storage: Arc::new(storage) }
    }

    /// The same storage with one setting changed.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut site = self.clone();
        site.env.insert(name.into(), value.to_string());
        site
    }

    pub fn namespace(&self) -> &Namespace {
        &self.storage.namespace
    }

    /// The working directory of the site's commands.
    pub fn folder(&self) -> &Path {
        self.storage.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::write(&path, contents).expect("the file is written");
        path
    }

    /// `braid` with these arguments, and no settings but the site's.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of(&binary(), arguments)
    }

    /// The same for another of Braid's programs.
    pub fn command_of(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("BRAID_")) {
            command.env_remove(name);
        }
        command.args(arguments).envs(&self.env).current_dir(self.folder()).stdin(Stdio::null());
        command
    }

    /// Runs a command that must succeed, and gives all that it printed.
    pub fn run(&self, arguments: &[&str]) -> String {
        self.finish(arguments, true)
    }

    /// The same for a command that prints one line to standard output, such as a token.
    pub fn line(&self, arguments: &[&str]) -> String {
        self.run(arguments).lines().next().expect("a line").into()
    }

    /// Runs a command that must fail, and gives all that it printed.
    pub fn fail(&self, arguments: &[&str]) -> String {
        self.finish(arguments, false)
    }

    fn finish(&self, arguments: &[&str], success: bool) -> String {
        let Output { status, stdout, stderr } =
            self.command(arguments).output().expect("braid runs");
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        assert_eq!(
            status.success(),
            success,
            "braid {arguments:?} ended with {status}:\n{printed}"
        );
        printed
    }

    /// Imports the texts of the three files.
    pub fn import(&self, users: &str, links: &str, posts: &str) -> String {
        let mut arguments = vec!["import"];
        for (flag, name, text) in [
            ("--users", "users.csv", users),
            ("--links", "links.csv", links),
            ("--posts", "posts.json", posts),
        ] {
            if !text.is_empty() {
                self.write(name, text);
                arguments.extend([flag, name]);
            }
        }
        self.run(&arguments)
    }

    /// Starts a server and waits until it is ready.
    pub async fn serve(&self) -> Server {
        let server = Server::start(self);
        server.ready().await;
        server
    }
}

/// The `braid` that was built with the tests, unless `BRAID_TEST_BINARY` names another, such as a release build.
fn binary() -> PathBuf {
    std::env::var_os("CARGO_BIN_EXE_braid-under-test")
        .filter(|_| std::env::var_os("BRAID_TEST_BINARY").is_none())
        .map_or_else(|| setting("BRAID_TEST_BINARY").into(), PathBuf::from)
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.back_end == BackEnd::Embedded {
            return;
        }
        let [mysql, neo4j, mongodb, redis] = URLS.map(|name| server(name, &self.namespace));
        let erase = async move {
            let stores: [Box<dyn Store>; _] = [
                Box::new(braid_streams::MySqlStreams::new(&mysql)?),
                Box::new(braid_recommend::MySqlContacts::new(&mysql)?),
                Box::new(braid_accounts::MySqlAccounts::new(&mysql, [0; 32])?),
                Box::new(braid_graph::Neo4jGraph::new(&neo4j)?),
                Box::new(braid_posts::MongoPosts::new(&mongodb)?),
                Box::new(braid_journal::MySqlJournal::new(&mysql)?),
                Box::new(braid_journal::RedisTail::new(&redis)?),
            ];
            futures::future::try_join_all(stores.iter().map(|store| store.erase())).await
        };
        // The test's own runtime cannot be blocked on from inside.
        let erased = std::thread::spawn(|| {
            tokio::runtime::Runtime::new().expect("a runtime").block_on(erase)
        })
        .join();
        assert!(
            std::thread::panicking() || matches!(erased, Ok(Ok(_))),
            "the namespace was not erased: {erased:?}"
        );
    }
}
