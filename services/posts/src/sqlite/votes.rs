//! Votes, which change in one write with the scores of their posts.

use braid_domain::{Event, Order, PostId, Revised, Revision, StoredPost, UserKey, Vote};
use braid_store::Outcome;
use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::posts::{self, revision, text};
use crate::model::{Cast, score_change, score_of, signed, vote_events};

pub const AFTER: &str = "SELECT user, post, value, revision, at, voided FROM votes WHERE (user, post) > (?, ?) ORDER BY user, post";
pub const UNSENT: &str = "SELECT user, post, value, revision, at, voided FROM votes INDEXED BY unsent_votes WHERE unsent";

pub fn cast(db: &Connection, vote: Vote, revision: Revision) -> Result<Outcome<Cast>> {
    let Some(mut stored) = posts::get(db, &vote.post)?.filter(|stored| !stored.post.deleted) else {
        return Ok(Outcome::Missing);
    };
    let (old, found) =
        held(db, &vote.user, &vote.post)?.map_or((0, 0), |it| (it.value.value, it.revision));
    if found != revision {
        return Ok(Outcome::Stale(found));
    }
    stored.score_revision += 1;
    rescore(db, &mut stored, old, vote.value)?;
    let vote = Revised { value: vote, revision: revision + 1 };
    set(db, &vote.value, vote.revision, true)?;
    Ok(Outcome::Written((vote, score_of(&stored))))
}

pub fn insert_absent(db: &Connection, vote: &Vote) -> Result<bool> {
    if held(db, &vote.user, &vote.post)?.is_some() {
        return Ok(false);
    }
    let Some(mut stored) = posts::get(db, &vote.post)? else { return Ok(false) };
    rescore(db, &mut stored, 0, vote.value)?;
    set(db, vote, 0, false).map(|()| true)
}

pub fn purge(db: &Connection, user: &UserKey, limit: i64) -> Result<Vec<StoredPost>> {
    let remove = "
        DELETE FROM votes WHERE user = ?1 AND post IN (SELECT post FROM votes WHERE user = ?1 LIMIT ?2)
        RETURNING user, post, value, revision, at, voided";
    let removed: Vec<_> = db
        .prepare_cached(remove)?
        .query_map((user.as_str(), limit), read_vote)?
        .collect::<Result<_>>()?;
    let mut raise = db.prepare_cached(
        "UPDATE posts SET revision = revision + 1, score_revision = score_revision + 1, unsent = 1 WHERE id = ?",
    )?;
    let mut touched = Vec::new();
    for Revised { value: vote, .. } in removed {
        raise.execute([vote.post.as_str()])?;
        if let Some(mut stored) = posts::get(db, &vote.post)? {
            rescore(db, &mut stored, vote.value, 0)?;
            touched.push(stored);
        }
    }
    Ok(touched)
}

pub fn standing(db: &Connection, user: &UserKey, among: &[PostId]) -> Result<Vec<Vote>> {
    let votes = among.iter().unique().filter_map(|post| held(db, user, post).transpose());
    votes.map_ok(|vote| vote.value).filter_ok(|vote| vote.value != 0).collect()
}

pub fn scan(db: &Connection, after: Option<Vote>, limit: usize) -> Result<Vec<Revised<Vote>>> {
    let after = after.as_ref().map_or(("", ""), |it| (it.user.as_str(), it.post.as_str()));
    db.prepare_cached(AFTER)?.query_map(after, read_vote)?.take(limit).collect()
}

pub fn unsent(db: &Connection, limit: usize) -> Result<Vec<Event>> {
    let events = |row: &Row| {
        let vote = read_vote(row)?;
        let post = posts::get(db, &vote.value.post)?;
        Ok(vote_events(vote, post))
    };
    db.prepare_cached(UNSENT)?.query_map([], events)?.take(limit).flatten_ok().collect()
}

pub fn mark_sent(db: &Connection, Revised { value: vote, revision }: &Revised<Vote>) -> Result<()> {
    let clear =
        "UPDATE votes SET unsent = 0 WHERE user = ? AND post = ? AND revision = ? AND unsent";
    let row = (vote.user.as_str(), vote.post.as_str(), signed(*revision));
    db.prepare_cached(clear)?.execute(row).map(drop)
}

pub fn held(db: &Connection, user: &UserKey, post: &PostId) -> Result<Option<Revised<Vote>>> {
    db.prepare_cached(
        "SELECT user, post, value, revision, at, voided FROM votes WHERE user = ? AND post = ?",
    )?
    .query_row((user.as_str(), post.as_str()), read_vote)
    .optional()
}

fn set(db: &Connection, vote: &Vote, revision: Revision, unsent: bool) -> Result<()> {
    let replace = "REPLACE INTO votes (user, post, value, at, voided, revision, unsent) VALUES (?, ?, ?, ?, ?, ?, ?)";
    let Vote { user, post, value, at, voided } = vote;
    let row = (user.as_str(), post.as_str(), value, at, voided, signed(revision), unsent);
    db.prepare_cached(replace)?.execute(row).map(drop)
}

/// Moves a post's counters for one vote, and stores them with its `score_revision`.
fn rescore(db: &Connection, stored: &mut StoredPost, old: i8, new: i8) -> Result<()> {
    let (post, (ups, downs)) = (&mut stored.post, score_change(old, new));
    post.ups += ups;
    post.downs += downs;
    let update = "
        UPDATE posts SET ups = ups + ?1, voted_ups = voted_ups + ?1, downs = downs + ?2,
            voted_downs = voted_downs + ?2, top_key = ?3, score_revision = ?4
        WHERE id = ?5";
    let key = post.sort_key(Order::Top);
    let row = (ups, downs, key.as_str(), signed(stored.score_revision), post.id.as_str());
    db.prepare_cached(update)?.execute(row).map(drop)
}

fn read_vote(row: &Row) -> Result<Revised<Vote>> {
    let (user, post) = (UserKey::stored(text(row, 0)?), PostId::stored(text(row, 1)?));
    let (value, at, voided) = (row.get(2)?, row.get(4)?, row.get(5)?);
    Ok(Revised { value: Vote { user, post, value, at, voided }, revision: revision(row, 3)? })
}
