//! Who to follow: a user's contacts on Twitter, ranked for a query.
//!
//! `braid-etl` works out all that does not depend on the query, and stores it as one run of
//! [`Record`]s for each user. So a request is one read by primary key and one pass over what it gives.

mod mysql;
mod pack;
mod rank;
mod record;
mod sqlite;
mod store;

use std::sync::Arc;

use braid_cache::{Cache, Part, Parts, Tag, View};
use braid_store::{Fault, Guarded, StoreResult};
pub use mysql::MySqlContacts;
pub use pack::Packer;
pub use rank::{Kind, Query, Ranked, Score};
pub use record::{Contact, Contacts, Record, Tweet, join_hashtags};
pub use sqlite::SqliteContacts;
pub use store::{ContactStore, Delivery, Piece};
use tokio::sync::Semaphore;

const USERS_AT_ONCE: usize = 256;

/// What a load spoils: every user's contacts, and nothing else.
pub fn load_tag() -> Tag {
    Tag::new(u8::MAX, "contacts")
}

/// Reads users' contacts through the part cache.
pub struct Recommender {
    parts: Parts<Contacts>,
    turns: Semaphore,
}

impl Recommender {
    pub fn new(store: &Guarded<dyn ContactStore>, cache: &Arc<Cache>) -> Self {
        let parts = Parts::new(
            cache,
            store,
            USERS_AT_ONCE,
            |_| load_tag(),
            |store, keys| read(store, keys.iter().filter_map(|key| key.parse().ok()).collect()),
        );
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { parts, turns: Semaphore::new(cores) }
    }

    /// Waits to be one of the few that rank a large user at once.
    pub async fn turn(&self) -> impl Sized {
        self.turns.acquire().await
    }

    pub async fn contacts(&self, view: &View, user: u64) -> Result<Part<Contacts>, Fault> {
        self.parts.get(view, itoa::Buffer::new().format(user)).await
    }
}

async fn read(store: Arc<dyn ContactStore>, users: Vec<u64>) -> StoreResult<Vec<Contacts>> {
    let mut pieces = store.pieces(users.clone()).await?;
    pieces.sort_unstable_by_key(|piece| (piece.user, piece.number));
    let of_user = |&user: &u64| {
        let from = pieces.partition_point(|piece| piece.user < user);
        let own = pieces[from..].iter().take_while(|piece| piece.user == user);
        Contacts::new(own.map(|piece| &piece.records[..]).collect::<Vec<_>>().concat())
    };
    users.iter().map(of_user).collect()
}
