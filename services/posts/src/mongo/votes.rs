//! Votes, which change in one transaction with the scores of their posts.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use braid_domain::{Order, PostId, Revised, StoredPost, UserKey, Vote};
use braid_store::{Outcome, StoreResult};
use futures::future::join_all;
use itertools::Itertools;
use mongodb::bson::{RawDocument, RawDocumentBuf, raw::cstr, rawdoc};

use super::{
    database::{Db, IDS_AT_ONCE, array, committed, find, find_after, find_ids, one_of},
    document::{PostDocument, number},
    error::malformed,
    orphans::despite_orphans,
    transaction::{Abort, Transaction},
};
use crate::model::{Cast, score_change, score_of, signed};

/// Keeps a transaction short, since it holds up every other write to its posts.
const VOTES_AT_ONCE: usize = 1000;

/// How long each kind of transaction goes on retrying after conflicts.
const SHARED_PATIENCE: Duration = Duration::from_millis(50);
const LIVE_PATIENCE: Duration = Duration::from_secs(2);
const BULK_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Cast,
    Import,
    Remove,
}

/// What a transaction did.
struct Applied {
    /// For each vote in turn.
    outcomes: Vec<Outcome<Cast>>,
    /// The posts that the votes name, as they now are.
    posts: Vec<StoredPost>,
}

/// Sets votes together, or post by post if another process keeps one of the posts busy. Each comes
/// with the revision that it must find.
pub async fn cast(
    db: Arc<Db>,
    votes: Vec<Revised<Vote>>,
) -> StoreResult<Vec<StoreResult<Outcome<Cast>>>> {
    match apply(&db, &votes, Action::Cast, SHARED_PATIENCE).await {
        Err(Abort::Conflict(_)) => {}
        done => return Ok(done?.outcomes.into_iter().map(Ok).collect()),
    }
    let by_post = (0..votes.len()).into_group_map_by(|&place| &votes[place].value.post);
    let on_one_post = async |places: Vec<usize>| {
        let votes: Vec<_> = places.iter().map(|&place| votes[place].clone()).collect();
        let done: StoreResult<_> =
            apply(&db, &votes, Action::Cast, LIVE_PATIENCE).await.map_err(Into::into);
        let outcome =
            |n: usize| done.as_ref().map(|it| it.outcomes[n].clone()).map_err(Clone::clone);
        places.into_iter().enumerate().map(|(n, place)| (place, outcome(n))).collect_vec()
    };
    let outcomes = join_all(by_post.into_values().map(on_one_post).collect_vec()).await;
    Ok(BTreeMap::from_iter(outcomes.into_iter().flatten()).into_values().collect())
}

pub async fn insert_absent(db: &Db, votes: Vec<Vote>) -> StoreResult<u64> {
    let votes = votes.into_iter().map(|value| Revised { value, revision: 0 }).collect_vec();
    let mut added = 0;
    for votes in votes.chunks(VOTES_AT_ONCE) {
        let outcomes = apply(db, votes, Action::Import, BULK_PATIENCE).await?.outcomes;
        added += outcomes.iter().filter(|it| matches!(it, Outcome::Written(_))).count() as u64;
    }
    Ok(added)
}

pub async fn purge(db: &Db, user: &UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
    let theirs = rawdoc! { "_id": { "$gt": format!("{user}\t"), "$lt": format!("{user}\n") } };
    let votes =
        db.first(limit.min(VOTES_AT_ONCE), find(&db.votes, "_id_", theirs), read_vote).await?;
    if votes.is_empty() {
        return Ok(Vec::new());
    }
    Ok(apply(db, &votes, Action::Remove, BULK_PATIENCE).await?.posts)
}

pub async fn standing(db: &Db, user: &UserKey, among: &[PostId]) -> StoreResult<Vec<Vote>> {
    let mut votes = Vec::new();
    for posts in among.chunks(IDS_AT_ONCE) {
        let ids = one_of(posts.iter().map(|post| vote_id(user, post)));
        let find = find(&db.votes, "_id_", rawdoc! { "_id": ids, "v": { "$ne": 0 } });
        db.each(find, |row| read_vote(row).map(|vote| votes.push(vote.value))).await?;
    }
    Ok(votes)
}

pub async fn held(db: &Db, among: &[(UserKey, PostId)]) -> StoreResult<Vec<Revised<Vote>>> {
    let mut votes = Vec::new();
    for some in among.chunks(IDS_AT_ONCE) {
        let ids = some.iter().map(|(user, post)| vote_id(user, post)).collect_vec();
        db.each(find_ids(&db.votes, &ids), |row| read_vote(row).map(|it| votes.push(it))).await?;
    }
    Ok(votes)
}

pub async fn scan(db: &Db, after: Option<Vote>, limit: usize) -> StoreResult<Vec<Revised<Vote>>> {
    let after = after.map(|vote| vote_id(&vote.user, &vote.post)).unwrap_or_default();
    db.first(limit, committed(find_after(&db.votes, &after)), read_vote).await
}

async fn apply(
    db: &Db,
    votes: &[Revised<Vote>],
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
    votes: &[Revised<Vote>],
    action: Action,
) -> Result<Applied, Abort> {
    let id_of = |vote: &Revised<Vote>| vote_id(&vote.value.user, &vote.value.post);
    let ids: Vec<_> = votes.iter().map(id_of).collect();
    let find_posts = find_ids(&db.posts, votes.iter().map(|vote| &vote.value.post));
    let posts = transaction.find(find_posts, PostDocument::read).await?;
    let mut posts: BTreeMap<_, _> =
        posts.into_iter().map(|it| (it.stored.post.id.clone(), it)).collect();
    let held = transaction.find(find_ids(&db.votes, &ids), read_vote).await?;
    let mut held: BTreeMap<_, _> = held.into_iter().map(|vote| (id_of(&vote), vote)).collect();

    let (mut outcomes, mut changed, mut rescored) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (vote, id) in votes.iter().zip(&ids) {
        let post = posts.get_mut(&vote.value.post);
        let outcome = post.map_or(Outcome::Missing, |post| count(action, vote, held.get(id), post));
        if let Outcome::Written((new, _)) = &outcome {
            held.insert(id.clone(), new.clone());
            changed.insert(id);
            rescored.insert(&vote.value.post);
        }
        outcomes.push(outcome);
    }

    // Posts are written first, since that is where a conflict shows.
    let scores = rescored.into_iter().map(|id| set_scores(&posts[id], action)).collect();
    transaction.update(&db.posts, scores).await?;
    if action == Action::Remove {
        let deletes = array([rawdoc! { "q": { "_id": one_of(&ids) }, "limit": 0 }]);
        transaction.write(rawdoc! { "delete": db.votes.as_str(), "deletes": deletes }).await?;
    } else {
        let updates = changed.into_iter().map(|id| set_vote(id, &held[id], action)).collect();
        transaction.update(&db.votes, updates).await?;
    }
    Ok(Applied { outcomes, posts: posts.into_values().map(|post| post.stored).collect() })
}

/// Counts a vote into its post in place of the `old` one, unless it is turned away.
fn count(
    action: Action,
    vote: &Revised<Vote>,
    old: Option<&Revised<Vote>>,
    post: &mut PostDocument,
) -> Outcome<Cast> {
    let (old_value, found) = old.map_or((0, 0), |old| (old.value.value, old.revision));
    let mut new = vote.clone();
    match action {
        Action::Cast if post.stored.post.deleted => return Outcome::Missing,
        Action::Cast if found != vote.revision => return Outcome::Stale(found),
        Action::Cast => {
            new.revision += 1;
            post.stored.score_revision += 1;
        }
        Action::Import if old.is_some() => return Outcome::Stale(found),
        Action::Import => {}
        Action::Remove => {
            new.value.value = 0;
            post.stored.revision += 1;
            post.stored.score_revision += 1;
        }
    }
    let (ups, downs) = score_change(old_value, new.value.value);
    post.add_votes(ups, downs);
    Outcome::Written((new, score_of(&post.stored)))
}

fn set_scores(document: &PostDocument, action: Action) -> RawDocumentBuf {
    let StoredPost { post, revision, score_revision } = &document.stored;
    let mut set = rawdoc! {
        "u": post.ups,
        "d": post.downs,
        "vu": document.voted_ups,
        "vd": document.voted_downs,
        "sr": signed(*score_revision),
    };
    set.append(cstr!("t"), post.sort_key(Order::Top).as_str());
    if action == Action::Remove {
        set.append(cstr!("r"), signed(*revision));
        set.append(cstr!("m"), true);
    }
    rawdoc! { "q": { "_id": post.id.as_str() }, "u": { "$set": set } }
}

fn set_vote(id: &str, vote: &Revised<Vote>, action: Action) -> RawDocumentBuf {
    let mut document = rawdoc! { "v": i32::from(vote.value.value) };
    if let Some(at) = vote.value.at {
        document.append(cstr!("at"), at);
    }
    if let Some(voided) = vote.value.voided {
        document.append(cstr!("was"), i32::from(voided));
    }
    if action == Action::Cast {
        document.append(cstr!("r"), signed(vote.revision));
        document.append(cstr!("m"), true);
    }
    rawdoc! { "q": { "_id": id }, "u": document, "upsert": true }
}

/// Names hold no control character, so these ids sort by user and then by post.
pub fn vote_id(user: &UserKey, post: &PostId) -> String {
    format!("{user}\t{post}")
}

pub fn read_vote(row: &RawDocument) -> StoreResult<Revised<Vote>> {
    let id = row.get_str("_id").map_err(malformed)?;
    let (user, post) = id.split_once('\t').ok_or_else(|| malformed("a vote names no post"))?;
    let value = i8::try_from(row.get_i32("v").map_err(malformed)?).map_err(malformed)?;
    let field = |name| row.get(name).map_err(malformed)?.map(number).transpose();
    let (at, revision) = (field("at")?, field("r")?.unwrap_or(0).unsigned_abs());
    let voided = field("was")?.map(i8::try_from).transpose().map_err(malformed)?;
    let (user, post) = (UserKey::stored(user), PostId::stored(post));
    Ok(Revised { value: Vote { user, post, value, at, voided }, revision })
}
