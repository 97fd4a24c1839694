//! Counts replies from the `replies_new` index alone.
//!
//! Starting a `$group` costs the server about as much as sending a few thousand index keys. So the
//! keys are fetched and counted here, and the server counts only when there are too many.

use std::collections::HashMap;

use braid_domain::{Order, PostId, SortKey};
use braid_store::StoreResult;
use mongodb::bson::{RawDocumentBuf, raw::cstr, rawdoc};

use super::{
    database::{Db, IDS_AT_ONCE, find, one_of},
    document::number,
    error::malformed,
    schema::ListIndex,
};
use crate::{List, ReplyTally, model::row_limit};

type Tallies = HashMap<PostId, ReplyTally>;

pub async fn reply_tallies(db: &Db, ids: &[PostId]) -> StoreResult<Vec<ReplyTally>> {
    let mut in_turn = Vec::with_capacity(ids.len());
    for ids in ids.chunks(IDS_AT_ONCE) {
        let budget = 500 + 20 * ids.len();
        let (mut tallies, rows) = add_up(db, find_replies(db, ids, budget)).await?;
        if rows == budget {
            (tallies, _) = add_up(db, count_replies(db, ids)).await?;
        }
        in_turn.extend(ids.iter().map(|id| tallies.remove(id).unwrap_or_default()));
    }
    in_turn.iter_mut().for_each(|tally| tally.deleted.sort_unstable());
    Ok(in_turn)
}

/// Adds up rows that each stand for one reply, or for `count` live ones, and gives their number too.
async fn add_up(db: &Db, command: RawDocumentBuf) -> StoreResult<(Tallies, usize)> {
    let (mut tallies, mut rows) = (Tallies::new(), 0);
    db.each(command, |row| {
        let group = row.get("_id").map_err(malformed)?;
        let reply = group.and_then(|group| group.as_document()).unwrap_or(row);
        let parent = PostId::stored(reply.get_str("p").map_err(malformed)?);
        let tally = tallies.entry(parent).or_default();
        if reply.get("del").map_err(malformed)?.and_then(|del| del.as_bool()) == Some(true) {
            let key = SortKey::stored(reply.get_str("n").map_err(malformed)?);
            tally.deleted.extend(key.id(Order::New));
        } else {
            tally.live +=
                row.get("count").map_err(malformed)?.map_or(Ok(1), number)?.unsigned_abs();
        }
        rows += 1;
        Ok(())
    })
    .await?;
    Ok((tallies, rows))
}

pub fn find_replies(db: &Db, ids: &[PostId], budget: usize) -> RawDocumentBuf {
    let index = ListIndex::of(List::Replies, Order::New);
    let mut find = find(&db.posts, index.name, rawdoc! { "p": one_of(ids) });
    find.append(cstr!("projection"), rawdoc! { "_id": 0, "p": 1, "n": 1, "del": 1 });
    find.append(cstr!("limit"), row_limit(budget));
    find
}

/// Gives a row for each post's live replies, and one for each deleted reply.
pub fn count_replies(db: &Db, ids: &[PostId]) -> RawDocumentBuf {
    rawdoc! {
        "aggregate": db.posts.as_str(),
        "pipeline": [
            { "$match": { "p": one_of(ids) } },
            { "$group": {
                "_id": { "p": "$p", "del": "$del", "n": { "$cond": ["$del", "$n", false] } },
                "count": { "$sum": 1 },
            } },
        ],
        "hint": ListIndex::of(List::Replies, Order::New).name,
        "cursor": { "batchSize": i32::MAX },
    }
}
