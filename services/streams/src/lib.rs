//! What follows the journal: trending, fraud flags, webhooks and dead letters.
//!
//! Every process runs the analysis for itself. Its results depend only on the journal and are stored
//! under ids that come from their causes, so each takes effect once, with no leader. Webhooks must be
//! in order, so each is leased to one process.

mod analysis;
mod entries;
mod flags;
mod letters;
mod message;
mod metrics;
mod model;
pub mod shapes;
mod store;
mod webhooks;

use std::{sync::Arc, time::Duration};

pub use analysis::Scanned;
use braid_accounts::ServerKey;
use braid_commands::Commands;
pub use braid_dataflow::TrendKind;
use braid_replica::Stores;
use braid_store::{Fault, Guarded};
use ipnet::IpNet;
pub use message::Message;
pub use metrics::Metrics;
pub use model::{
    Checkpoint, DeadLetter, Endpoint, FlagState, LetterKind, Progress, StoredFlag, Webhook,
};
use sha2::{Digest, Sha256};
pub use store::{After, Flags, Letters, MySqlStreams, SqliteStreams, StreamStore};
use tokio::sync::watch;

pub struct Streams {
    pub metrics: Metrics,
    store: Guarded<dyn StreamStore>,
    stores: Stores,
    commands: Arc<Commands>,
    sender: webhooks::Sender,
    /// `None` until the analysis has caught up.
    trends: watch::Sender<Option<analysis::Trends>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Command(braid_commands::Error),
    #[error("there is no such flag")]
    NoFlag,
    #[error("there is no such webhook")]
    NoWebhook,
    #[error("there is no such dead letter")]
    NoLetter,
    #[error("{0}")]
    Conflict(&'static str),
    #[error("BRAID_STREAMS is off")]
    Off,
    #[error("the streams are still reading the journal")]
    NotReady,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Streams {
    /// Webhooks may lead to public addresses, and to `networks`.
    pub fn new(
        store: Guarded<dyn StreamStore>,
        stores: Stores,
        commands: Arc<Commands>,
        key: ServerKey,
        networks: Vec<IpNet>,
    ) -> Self {
        let (metrics, trends) = Default::default();
        let sender = webhooks::Sender::new(networks, key);
        Self { metrics, store, stores, commands, sender, trends }
    }

    /// Starts the analysis, and the delivery of webhooks, whose messages are tried for `retry_for`.
    pub fn start(self: &Arc<Self>, retry_for: Duration) -> std::io::Result<()> {
        tokio::spawn(self.clone().keep_delivering(retry_for));
        tokio::spawn(self.clone().keep_letters());
        self.clone().start_analysis()
    }
}

impl<E: Into<braid_commands::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Command(error.into())
    }
}

/// Makes one guarded call to a store. The arguments are worked out first, so they may borrow.
macro_rules! call {
    ($store:expr, $method:ident($($name:ident $(= $value:expr)?),*)) => {{
        $($(let $name = $value;)?)*
        $store.call(move |store| async move { store.$method($($name),*).await }).await
    }};
}
use call;

/// The outcome of background work, whose failures the stores' guards log and count.
type Tried<T = ()> = std::result::Result<T, Fault>;

/// An id that every process works out alike from the same cause.
fn stable_id(prefix: &str, cause: &impl serde::Serialize) -> String {
    let hash = Sha256::digest(serde_json::json!(cause).to_string());
    format!("{prefix}_{}", hex::encode(&hash[..16]))
}
