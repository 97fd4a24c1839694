//! Puts the services together over a back end.

use std::{sync::Arc, time::Duration};

use braid_actions::{Actions, Options};
use braid_cache::{Cache, CacheOptions};
use braid_recommend::Recommender;
use braid_store::{Guard, GuardOptions, Guarded};
use braid_timeline::{Reader, Stores};
use tokio::runtime::Handle;

use crate::backend::Backend;

/// Nothing cached outlives its database read by more than this.
const CACHE_LIFETIME: Duration = Duration::from_secs(600);

pub struct Service {
    pub cache: Arc<Cache>,
    pub reader: Arc<Reader>,
    pub actions: Arc<Actions>,
    pub recommender: Recommender,
    pub guards: Vec<Arc<Guard>>,
}

pub struct Tuning {
    pub cache_bytes: u64,
    pub deadline: Duration,
    pub login_lifetime: Duration,
}

impl Service {
    /// Starts watching the stores. All their calls will run on the current runtime.
    pub fn start(
        Backend { network: backend, contacts }: Backend,
        Tuning { cache_bytes, deadline, login_lifetime }: Tuning,
    ) -> Self {
        let options = GuardOptions { runtime: Handle::current(), deadline };
        let stores = Stores {
            accounts: Guarded::watch("accounts", backend.accounts, options.clone()),
            graph: Guarded::watch("graph", backend.graph, options.clone()),
            posts: Guarded::watch("posts", backend.posts, options.clone()),
        };
        let contacts = Guarded::watch("contacts", contacts, options.clone());
        let cache = Cache::new(
            backend.log,
            CacheOptions { budget_bytes: cache_bytes, lifetime: CACHE_LIFETIME, stores: options },
        );
        let guards = [
            stores.accounts.guard(),
            stores.graph.guard(),
            stores.posts.guard(),
            contacts.guard(),
            cache.log_guard(),
        ]
        .map(Arc::clone)
        .into();
        let etag_key = std::array::from_fn(|place| backend.key.sign(&[b"etag", &[place as u8]])[0]);
        let reader = Arc::new(Reader::new(stores, &cache, etag_key));
        let actions = Arc::new(Actions::new(
            reader.clone(),
            cache.clone(),
            Options { key: backend.key, login_lifetime, deadline },
        ));
        Self { recommender: Recommender::new(&contacts, &cache), cache, reader, actions, guards }
    }
}
