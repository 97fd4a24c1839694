//! Votes, which change in one transaction with the scores of their posts.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use braid_domain::{Order, Post, PostId, UserKey};
use braid_store::StoreResult;
use futures::future::join_all;
use itertools::Itertools;
use mongodb::bson::{RawDocument, RawDocumentBuf, raw::cstr, rawdoc};

use super::{
    database::{Db, IDS_AT_ONCE, array, find, find_after, find_ids, one_of},
    document::Stored,
    error::malformed,
    orphans::despite_orphans,
    transaction::{Abort, Transaction},
};
use crate::{Vote, model::score_change};

/// Keeps a transaction short, since it holds up every other write to its posts.
const VOTES_AT_ONCE: usize = 1000;

/// How long each kind of transaction goes on retrying after conflicts.
const SHARED_PATIENCE: Duration = Duration::from_millis(50);
const LIVE_PATIENCE: Duration = Duration::from_secs(2);
const BULK_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum Action {
    Cast,
    Import,
    Remove,
}

/// What a transaction did.
struct Applied {
    /// For each vote in turn, whether it was taken.
    taken: Vec<bool>,
    /// The posts that the votes name, as they now are.
    posts: Vec<Post>,
}

/// Sets votes together, or post by post if another process keeps one of the posts busy.
pub async fn cast(db: Arc<Db>, votes: Vec<Vote>) -> StoreResult<Vec<StoreResult<bool>>> {
    match apply(&db, &votes, Action::Cast, SHARED_PATIENCE).await {
        Err(Abort::Conflict(_)) => {}
        done => return Ok(done?.taken.into_iter().map(Ok).collect()),
    }
    let by_post = votes.iter().map(|vote| (&vote.post, vote.clone())).into_group_map();
    let tries = by_post.values().map(|votes| apply(&db, votes, Action::Cast, LIVE_PATIENCE));
    // The votes on one post are all taken or all turned away.
    let outcome = |done: Result<Applied, Abort>| Ok(done?.taken.contains(&true));
    let outcomes = join_all(tries).await.into_iter().map(outcome);
    let outcomes: BTreeMap<_, StoreResult<bool>> = by_post.keys().copied().zip(outcomes).collect();
    Ok(votes.iter().map(|vote| outcomes[&vote.post].clone()).collect())
}

pub async fn insert_absent(db: &Db, votes: &[Vote]) -> StoreResult<u64> {
    let mut added = 0;
    for votes in votes.chunks(VOTES_AT_ONCE) {
        let applied = apply(db, votes, Action::Import, BULK_PATIENCE).await?;
        added += applied.taken.into_iter().map(u64::from).sum::<u64>();
    }
    Ok(added)
}

pub async fn purge(db: &Db, user: &UserKey, limit: usize) -> StoreResult<Vec<Post>> {
    let find = find(&db.votes, "_id_", rawdoc! { "_id": ids_of(user) });
    let votes = db.first(limit.min(VOTES_AT_ONCE), find, read_vote).await?;
    if votes.is_empty() {
        return Ok(Vec::new());
    }
    Ok(apply(db, &votes, Action::Remove, BULK_PATIENCE).await?.posts)
}

pub async fn standing(
    db: &Db,
    user: &UserKey,
    among: Option<Vec<PostId>>,
    limit: usize,
) -> StoreResult<Vec<Vote>> {
    let ids = among.map_or_else(
        || vec![ids_of(user)],
        |posts| {
            let ids = |posts: &[PostId]| one_of(posts.iter().map(|post| vote_id(user, post)));
            posts.chunks(IDS_AT_ONCE).map(ids).collect()
        },
    );
    let mut votes = Vec::new();
    for ids in ids {
        let find = find(&db.votes, "_id_", rawdoc! { "_id": ids, "v": { "$ne": 0 } });
        votes.extend(db.first(limit - votes.len(), find, read_vote).await?);
    }
    Ok(votes)
}

pub async fn scan(db: &Db, after: Option<Vote>, limit: usize) -> StoreResult<Vec<Vote>> {
    let after = after.map(|vote| vote_id(&vote.user, &vote.post)).unwrap_or_default();
    db.first(limit, find_after(&db.votes, &after), read_vote).await
}

async fn apply(
    db: &Db,
    votes: &[Vote],
    action: Action,
    patience: Duration,
) -> Result<Applied, Abort> {
    let mut transaction = Transaction::start(db, patience).await?;
    let attempts = async {
        loop {
            let outcome = attempt(db, &mut transaction, votes, action).await;
            if let Some(applied) = transaction.finish(outcome).await? {
                return Ok(applied);
            }
        }
    };
    despite_orphans(db, attempts).await
}

async fn attempt(
    db: &Db,
    transaction: &mut Transaction<'_>,
    votes: &[Vote],
    action: Action,
) -> Result<Applied, Abort> {
    let ids: Vec<_> = votes.iter().map(|vote| vote_id(&vote.user, &vote.post)).collect();
    let find_posts = find_ids(&db.posts, votes.iter().map(|vote| &vote.post));
    let posts = transaction.find(find_posts, Stored::read).await?;
    let mut posts: BTreeMap<_, _> = posts.into_iter().map(|it| (it.post.id.clone(), it)).collect();
    let held = transaction.find(find_ids(&db.votes, &ids), read_vote).await?;
    let mut held: BTreeMap<_, _> =
        held.into_iter().map(|vote| (vote_id(&vote.user, &vote.post), vote.value)).collect();

    let (mut taken, mut changed, mut rescored) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (vote, id) in votes.iter().zip(&ids) {
        let old = held.get(id).copied();
        let stored = posts.get_mut(&vote.post).filter(|stored| match action {
            Action::Cast => !stored.post.deleted,
            Action::Import => old.is_none(),
            Action::Remove => true,
        });
        taken.push(stored.is_some());
        let Some(stored) = stored else { continue };
        let new = if matches!(action, Action::Remove) { 0 } else { vote.value };
        if held.insert(id.clone(), new) != Some(new) {
            changed.insert(id.as_str(), new);
        }
        let (ups, downs) = score_change(old.unwrap_or(0), new);
        if (ups, downs) != (0, 0) {
            stored.add_votes(ups, downs);
            rescored.insert(&vote.post);
        }
    }

    // Posts are written first, since that is where a conflict shows.
    let scores = rescored.into_iter().map(|id| set_scores(&posts[id])).collect();
    transaction.update(&db.posts, scores).await?;
    if matches!(action, Action::Remove) {
        let deletes = array([rawdoc! { "q": { "_id": one_of(&ids) }, "limit": 0 }]);
        transaction.write(rawdoc! { "delete": db.votes.as_str(), "deletes": deletes }).await?;
    } else {
        let set = |(id, value): (&str, i8)| {
            rawdoc! { "q": { "_id": id }, "u": { "v": i32::from(value) }, "upsert": true }
        };
        transaction.update(&db.votes, changed.into_iter().map(set).collect()).await?;
    }
    Ok(Applied { taken, posts: posts.into_values().map(|stored| stored.post).collect() })
}

fn set_scores(Stored { post, voted_ups, voted_downs, .. }: &Stored) -> RawDocumentBuf {
    let mut scores =
        rawdoc! { "u": post.ups, "d": post.downs, "vu": *voted_ups, "vd": *voted_downs };
    scores.append(cstr!("t"), post.sort_key(Order::Top).as_str());
    rawdoc! { "q": { "_id": post.id.as_str() }, "u": { "$set": scores } }
}

/// Names hold no control character, so these ids sort by user and then by post.
fn vote_id(user: &UserKey, post: &PostId) -> String {
    format!("{user}\t{post}")
}

fn ids_of(user: &UserKey) -> RawDocumentBuf {
    rawdoc! { "$gt": format!("{user}\t"), "$lt": format!("{user}\n") }
}

fn read_vote(row: &RawDocument) -> StoreResult<Vote> {
    let id = row.get_str("_id").map_err(malformed)?;
    let (user, post) = id.split_once('\t').ok_or_else(|| malformed("a vote names no post"))?;
    let value = i8::try_from(row.get_i32("v").map_err(malformed)?).map_err(malformed)?;
    Ok(Vote { user: UserKey::stored(user), post: PostId::stored(post), value })
}
