//! Stores that pass each call through the world to SQLite. A call that is not listed here panics.

use async_trait::async_trait;
use braid_accounts::{AccountStore, MockAccountStore};
use braid_graph::{GraphStore, MockGraphStore, Relation};
use braid_journal::{Batch, Tail, TailReader};
use braid_posts::{MockPostStore, PostStore};
use braid_store::StoreResult;

use super::World;

macro_rules! forward {
    ($mock:ty, $world:ident.$store:ident, $($expect:ident: $call:ident($($argument:ident),*),)+) => {{
        let mut mock = <$mock>::new();
        $(mock.$expect().returning(move |$($argument),*| {
            let name = concat!(stringify!($store), ".", stringify!($call));
            $world.call(name, $world.$store.$call($($argument),*))
        });)+
        mock
    }};
}

pub fn accounts(world: &'static World) -> MockAccountStore {
    forward!(MockAccountStore, world.accounts,
        expect_profiles: profiles(users),
        expect_update: update(user, change, revision),
        expect_credentials: credentials(user),
        expect_set_password: set_password(user, password, version, keep),
        expect_wrap_password: wrap_password(user, keyed, wrapped),
        expect_unwrapped: unwrapped(after, limit),
        expect_create_login: create_login(login, version, agent),
        expect_act: act(change, records),
        expect_login: login(token),
        expect_mark_deleted: mark_deleted(user, now),
        expect_claim_purge: claim_purge(now, until),
        expect_renew_purge: renew_purge(user, until),
        expect_finish_purge: finish_purge(user),
        expect_insert_absent: insert_absent(accounts, with_events),
    )
}

pub fn graph(world: &'static World) -> MockGraphStore {
    let mut mock = forward!(MockGraphStore, world.graph,
        expect_degrees: degrees(users),
        expect_pair: pair(one, other),
        expect_write: write(from, kind, to, revision),
        expect_unsent: unsent(limit),
        expect_mark_sent: mark_sent(events),
        expect_purge: purge(user, limit),
    );
    // An expectation answers one call at a time, so each relation has its own.
    for (relation, name) in [
        (Relation::Followers, "graph.followers"),
        (Relation::Following, "graph.following"),
        (Relation::BlockedBy, "graph.blocked_by"),
    ] {
        mock.expect_neighbours().withf(move |_, asked, _| *asked == relation).returning(
            move |users, _, most| world.call(name, world.graph.neighbours(users, relation, most)),
        );
    }
    mock
}

pub fn posts(world: &'static World) -> MockPostStore {
    forward!(MockPostStore, world.posts,
        expect_posts: posts(ids),
        expect_heads: heads(list, owners, order, limit),
        expect_page: page(list, owners, order, after, limit),
        expect_reply_tallies: reply_tallies(ids),
        expect_insert: insert(post, idempotency),
        expect_recall: recall(key),
        expect_edit: edit(id, edit, revision),
        expect_vote: vote(vote, revision),
        expect_unsent: unsent(limit),
        expect_mark_sent: mark_sent(events),
        expect_purge_posts: purge_posts(author, limit),
        expect_purge_votes: purge_votes(user, limit),
    )
}

pub struct MockTail(pub &'static World);

braid_store::always_ready!(MockTail, "Redis");

#[async_trait]
impl Tail for MockTail {
    async fn publish(&self, batch: Option<Batch>) -> StoreResult<()> {
        self.0.call("tail.publish", self.0.journal.publish(batch))
    }

    async fn check_publishable(&self) -> StoreResult<()> {
        self.0.call("tail.check", self.0.journal.check_publishable())
    }

    async fn reader(&self) -> StoreResult<Box<dyn TailReader>> {
        self.0.journal.reader().await
    }
}
