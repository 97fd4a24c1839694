//! Reads and writes whole posts.

use std::{collections::HashSet, sync::Arc};

use braid_domain::{Mark, Order, PostId, Revision, StoredPost, UserKey};
use braid_store::{Outcome, StoreError, StoreResult};
use mongodb::bson::{RawArrayBuf, RawBson, RawDocumentBuf, raw::cstr, rawdoc};

use super::{
    database::{
        Db, IDS_AT_ONCE, MAX_TIME_MS, array, committed, duplicates, find, find_after, find_ids,
        one_of,
    },
    document::{PostDocument, at_revision, binary, former, read_post, write_post},
    error::malformed,
    majority::{BULK_WAIT, LIVE_WAIT},
    orphans::despite_orphans,
    schema::{IDEMPOTENCY_INDEX, ListIndex},
};
use crate::{
    Edit, List, PostRecord,
    model::{first_of_each_id, mentions_json},
};

/// When an insert is sent. With the next document it stays under a command's 16 MiB.
const INSERT_BYTES: usize = 4 << 20;

/// Who adds posts.
#[derive(Clone, Copy)]
enum Source {
    Live,
    Import { with_events: bool },
}

pub async fn by_id(db: &Db, ids: &[PostId]) -> StoreResult<Vec<StoredPost>> {
    let mut posts = Vec::with_capacity(ids.len());
    for ids in ids.chunks(IDS_AT_ONCE) {
        db.each(find_ids(&db.posts, ids), |row| read_post(row).map(|post| posts.push(post)))
            .await?;
    }
    Ok(posts)
}

/// It asks for whole documents, since a projection costs the server as much as it saves.
pub async fn scan<T>(
    db: &Db,
    after: Option<PostId>,
    limit: usize,
    take: fn(PostDocument) -> T,
) -> StoreResult<Vec<T>> {
    let find = find_after(&db.posts, after.as_ref().map_or("", PostId::as_str));
    db.first(limit, committed(find), |row| PostDocument::read(row).map(take)).await
}

pub async fn recall(db: &Db, key: &[u8; 32]) -> StoreResult<Option<(StoredPost, [u8; 32])>> {
    let mut filter = RawDocumentBuf::new();
    filter.append(cstr!("k"), binary(key));
    let find = committed(find(&db.posts, IDEMPOTENCY_INDEX, filter));
    let found = db.first(1, find, PostDocument::read).await?.pop();
    Ok(found.and_then(|document| Some((document.stored, document.idempotency?.body))))
}

/// Adds new posts, and gives for each whether its idempotency key was free.
pub async fn insert(db: Arc<Db>, records: Vec<PostRecord>) -> StoreResult<Vec<StoreResult<bool>>> {
    let mut outcomes = vec![Ok(true); records.len()];
    for place in insert_all(&db, &records.iter().collect::<Vec<_>>(), Source::Live).await? {
        let holder = match &records[place].idempotency {
            Some(idempotency) => recall(&db, &idempotency.key).await,
            None => Ok(None),
        };
        outcomes[place] = holder.and_then(|holder| {
            holder.map(|_| false).ok_or_else(|| StoreError::Failed("the post's id is taken".into()))
        });
    }
    Ok(outcomes)
}

pub async fn insert_absent(
    db: &Db,
    records: &[PostRecord],
    with_events: bool,
    expect_repeats: bool,
) -> StoreResult<usize> {
    let mut records = first_of_each_id(records);
    if expect_repeats {
        let mut present = HashSet::new();
        for records in records.chunks(IDS_AT_ONCE) {
            let mut find = find_ids(&db.posts, records.iter().map(|record| &record.post.id));
            find.append(cstr!("projection"), rawdoc! { "_id": 1 });
            db.each(find, |row| {
                present.insert(PostId::stored(row.get_str("_id").map_err(malformed)?));
                Ok(())
            })
            .await?;
        }
        records.retain(|record| !present.contains(&record.post.id));
    }
    let source = Source::Import { with_events };
    let refused = insert_all(db, &records, source).await?;
    // A post is not lost because another holds its idempotency key: it goes in without one.
    let keyed = refused.iter().map(|&place| records[place]).filter(|it| it.idempotency.is_some());
    let keyless: Vec<_> =
        keyed.map(|record| PostRecord { post: record.post.clone(), idempotency: None }).collect();
    let refused_again = insert_all(db, &keyless.iter().collect::<Vec<_>>(), source).await?;
    Ok(records.len() - refused.len() + keyless.len() - refused_again.len())
}

/// Gives the places of the records whose id or idempotency key is taken.
///
/// An import's batches are durable too. Otherwise a server that restarted half way would lose
/// batches that the importer had already counted.
async fn insert_all(db: &Db, records: &[&PostRecord], source: Source) -> StoreResult<Vec<usize>> {
    let (revision, unsent, wait) = match source {
        Source::Live => (1, true, LIVE_WAIT),
        Source::Import { with_events } => (0, with_events, BULK_WAIT),
    };
    let (mut refused, mut start, mut documents) = (Vec::new(), 0, RawArrayBuf::new());
    for (end, record) in (1..).zip(records) {
        documents.push(write_post(&record.post, record.idempotency.as_ref(), revision, unsent));
        if end == records.len() || documents.as_bytes().len() >= INSERT_BYTES {
            let documents = std::mem::take(&mut documents);
            let insert =
                rawdoc! { "insert": db.posts.as_str(), "ordered": false, "documents": documents };
            let reply = db.try_write(insert, wait).await?;
            refused.extend(duplicates(&reply)?.into_iter().map(|place| start + place));
            start = end;
        }
    }
    Ok(refused)
}

pub async fn edit(
    db: &Db,
    id: PostId,
    Edit { content, mentions, at }: &Edit,
    revision: Revision,
) -> StoreResult<Outcome<StoredPost>> {
    let filter =
        rawdoc! { "_id": id.as_str(), "r": at_revision(revision), "del": { "$exists": false } };
    let mentions = mentions_json(mentions).map_or(RawBson::Null, RawBson::String);
    let set = rawdoc! { "x": content.as_str(), "to": mentions, "e": *at, "m": true };
    let edit = rawdoc! { "$set": set, "$inc": { "r": 1 } };
    if let Some(edited) = modify(db, filter, edit).await? {
        return Ok(Outcome::Written(edited));
    }
    let live = by_id(db, &[id]).await?.pop().filter(|stored| !stored.post.deleted);
    Ok(live.map_or(Outcome::Missing, |stored| Outcome::Stale(stored.revision)))
}

pub async fn set_mark(
    db: &Db,
    id: PostId,
    mark: Mark,
    on: bool,
    revision: Revision,
) -> StoreResult<Outcome<StoredPost>> {
    let set = match mark {
        Mark::Removed => rawdoc! { "rm": on, "m": true },
        Mark::Locked => rawdoc! { "lk": on, "m": true },
    };
    let filter = rawdoc! { "_id": id.as_str(), "r": at_revision(revision) };
    if let Some(marked) = modify(db, filter, rawdoc! { "$set": set, "$inc": { "r": 1 } }).await? {
        return Ok(Outcome::Written(marked));
    }
    Ok(by_id(db, &[id]).await?.pop().map_or(Outcome::Missing, |it| Outcome::Stale(it.revision)))
}

pub async fn delete(db: &Db, id: &PostId) -> StoreResult<Option<StoredPost>> {
    let is_listed = rawdoc! { "$eq": [{ "$type": "$a" }, "string"] };
    let author = rawdoc! { "$cond": [is_listed, { "was": "$a" }, "$a"] };
    modify(db, rawdoc! { "_id": id.as_str() }, tombstone(author)).await
}

pub async fn purge(db: &Db, author: &UserKey, limit: usize) -> StoreResult<Vec<StoredPost>> {
    let theirs = rawdoc! { "a": { "$in": [author.as_str(), former(author)] } };
    let find = find(&db.posts, ListIndex::of(List::Author, Order::New).name, theirs);
    let read_id = |row: &_| read_post(row).map(|stored| stored.post.id);
    let ids = db.first(limit.min(IDS_AT_ONCE), find, read_id).await?;
    let update = rawdoc! {
        "update": db.posts.as_str(),
        "updates": [{ "q": { "_id": one_of(&ids) }, "u": tombstone("$$REMOVE"), "multi": true }],
        "maxTimeMS": MAX_TIME_MS,
    };
    despite_orphans(db, db.write(update, LIVE_WAIT)).await?;
    // An edit or a vote may have come between the first read and the update.
    db.first(ids.len(), committed(find_ids(&db.posts, &ids)), read_post).await
}

/// The update that turns a post into a tombstone whose author is the given expression.
fn tombstone(author: impl Into<RawBson>) -> RawArrayBuf {
    array([
        rawdoc! { "$set": {
            "a": author.into(),
            "s": { "$cond": ["$s", "$s", "$c"] },
            "del": true,
            "r": { "$add": [{ "$ifNull": ["$r", 0] }, 1] },
            "m": true,
        } },
        rawdoc! { "$unset": ["c", "x", "e", "h", "l", "to"] },
    ])
}

/// Updates the post that matches, if any, and gives it as that left it.
async fn modify(
    db: &Db,
    filter: RawDocumentBuf,
    update: impl Into<RawBson>,
) -> StoreResult<Option<StoredPost>> {
    let command = rawdoc! {
        "findAndModify": db.posts.as_str(),
        "query": filter,
        "update": update.into(),
        "new": true,
        "maxTimeMS": MAX_TIME_MS,
    };
    let reply = despite_orphans(db, db.write(command, LIVE_WAIT)).await?;
    reply.get_document("value").ok().map(read_post).transpose()
}
