//! The posts store suite.

#![cfg(test)]

mod import;
mod life_cycle;
mod lists;
mod model;
mod revisions;
mod upgrade;
mod votes;
mod writes;

use std::{path::Path, sync::Arc};

use braid_domain::{
    CompactString, Event, Order, Post, PostId, Revised, Revision, Score, SortKey, StoredPost,
    UserKey, Vote,
};
use braid_posts::{Idempotency, List, MongoPosts, PostRecord, PostStore, SqlitePosts};
use braid_store::{
    Namespace,
    Outcome::{Missing, Stale, Written},
};

type Posts = Arc<dyn PostStore>;

const ORDERS: [Order; 2] = [Order::Top, Order::New];

async fn sqlite(folder: &Path, namespace: &Namespace) -> Posts {
    Arc::new(SqlitePosts::new(folder, namespace))
}

async fn real(namespace: &Namespace) -> Posts {
    Arc::new(MongoPosts::new(&braid_tests::server("BRAID_MONGODB_URL", namespace)).unwrap())
}

fn id(text: &str) -> PostId {
    PostId::parse(text).unwrap()
}

fn user(name: &str) -> UserKey {
    UserKey::parse(name).unwrap()
}

fn owners(names: &[&str]) -> Vec<CompactString> {
    names.iter().copied().map(Into::into).collect()
}

/// A reply to `root` in the community `Hiking`.
fn post(name: &str, author: &str, ups: i64, created_at: i64) -> Post {
    Post {
        id: id(name),
        author: Some(user(author)),
        parent: Some(id("root")),
        community: "Hiking".into(),
        content: format!("The text of {name}"),
        created_at,
        ups,
        ..Post::default()
    }
}

fn tombstone(post: Post) -> Post {
    post.into_tombstone()
}

pub fn edit(content: &str, at: i64) -> braid_posts::Edit {
    braid_posts::Edit { content: content.into(), mentions: Vec::new(), at }
}

fn record(post: Post) -> PostRecord {
    PostRecord { post, idempotency: None }
}

fn idempotency(key: u8, body: u8) -> Option<Idempotency> {
    Some(Idempotency { key: [key; 32], body: [body; 32] })
}

fn vote(name: &str, post: &str, value: i8) -> Vote {
    Vote { user: user(name), post: id(post), value, ..Vote::default() }
}

fn stored(post: Post, revision: Revision, score_revision: Revision) -> StoredPost {
    StoredPost { post, revision, score_revision }
}

fn at<T>(value: T, revision: Revision) -> Revised<T> {
    Revised { value, revision }
}

fn score(post: &Post) -> Score {
    Score { post: post.id.clone(), author: post.author.clone(), ups: post.ups, downs: post.downs }
}

/// Votes at whichever revision the vote is, and gives whether the post took it.
async fn cast(store: &Posts, vote: Vote) -> bool {
    let mut revision = 0;
    loop {
        match store.vote(vote.clone(), revision).await.unwrap() {
            Stale(found) => revision = found,
            outcome => return outcome != Missing,
        }
    }
}

async fn all_votes(store: &Posts) -> Vec<Vote> {
    store.scan_votes(None, 1000).await.unwrap().into_iter().map(|vote| vote.value).collect()
}

/// Checks what is unsent, in any order.
async fn assert_unsent(store: &Posts, mut expected: Vec<Event>) {
    let mut unsent = store.unsent(1000).await.unwrap();
    for events in [&mut unsent, &mut expected] {
        events.sort_by_cached_key(|event| format!("{event:?}"));
    }
    assert_eq!(unsent, expected);
}

async fn load(store: &Posts, posts: &[Post]) {
    let records = posts.iter().cloned().map(record).collect();
    assert_eq!(store.insert_absent(records, false).await.unwrap(), posts.len() as u64);
}

async fn get(store: &Posts, name: &str) -> Post {
    store.posts(vec![id(name)]).await.unwrap().pop().expect("the post is stored").post
}

async fn scores(store: &Posts, name: &str) -> (i64, i64) {
    let post = get(store, name).await;
    (post.ups, post.downs)
}

/// The ids in one owner's list, in order.
async fn listed(store: &Posts, list: List, owner: &str, order: Order) -> Vec<String> {
    let keys = store.page(list, owners(&[owner]), order, None, usize::MAX).await.unwrap();
    keys.iter().map(|key| key.id(order).unwrap().to_string()).collect()
}

/// What a list should hold, worked out from the posts alone.
fn expected<'a>(
    posts: impl IntoIterator<Item = &'a Post>,
    list: List,
    owners: &[CompactString],
    order: Order,
) -> Vec<SortKey> {
    let owner = |post: &Post| match list {
        List::Replies => post.parent.as_ref().map(|parent| parent.as_str().into()),
        _ if post.deleted => None,
        List::Author => post.author.as_ref().map(|author| author.as_str().into()),
        List::Community => post.community_key(),
    };
    let mut members: Vec<_> = posts
        .into_iter()
        .filter(|post| owner(post).is_some_and(|it| owners.contains(&it)))
        .collect();
    members
        .sort_by_key(|post| ((order == Order::Top).then_some(post.ups), post.created_at, &post.id));
    members.iter().rev().map(|post| post.sort_key(order)).collect()
}

fn first<T: Clone>(items: &[T], limit: usize) -> Vec<T> {
    items.iter().take(limit).cloned().collect()
}

fn by_id(stored: Vec<StoredPost>) -> Vec<Post> {
    let mut posts: Vec<_> = stored.into_iter().map(|stored| stored.post).collect();
    posts.sort_by(|a, b| a.id.cmp(&b.id));
    posts
}
