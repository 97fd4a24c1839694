//! Votes, which change in one write with the scores of their posts.

use braid_domain::{Order, Post, PostId, UserKey};
use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::posts::{self, text};
use crate::{Vote, model::score_change};

pub fn cast(db: &Connection, vote: &Vote) -> Result<bool> {
    match posts::get(db, &vote.post)? {
        Some(post) if !post.deleted => {
            set(db, post, held(db, &vote.user, &vote.post)?.unwrap_or(0), vote).map(|()| true)
        }
        _ => Ok(false),
    }
}

pub fn insert_absent(db: &Connection, vote: &Vote) -> Result<bool> {
    if held(db, &vote.user, &vote.post)?.is_some() {
        return Ok(false);
    }
    posts::get(db, &vote.post)?.map_or(Ok(false), |post| set(db, post, 0, vote).map(|()| true))
}

pub fn purge(db: &Connection, user: &UserKey, limit: i64) -> Result<Vec<Post>> {
    let remove = "
        DELETE FROM votes WHERE user = ?1 AND post IN (SELECT post FROM votes WHERE user = ?1 LIMIT ?2)
        RETURNING user, post, value";
    let removed: Vec<_> = db
        .prepare_cached(remove)?
        .query_map((user.as_str(), limit), read_vote)?
        .collect::<Result<_>>()?;
    let mut touched = Vec::new();
    for vote in removed {
        if let Some(post) = posts::get(db, &vote.post)? {
            touched.push(rescore(db, post, vote.value, 0)?);
        }
    }
    Ok(touched)
}

pub fn standing(
    db: &Connection,
    user: &UserKey,
    among: Option<Vec<PostId>>,
    limit: usize,
) -> Result<Vec<Vote>> {
    let Some(among) = among else {
        let select = "SELECT user, post, value FROM votes WHERE user = ? AND value != 0";
        return db
            .prepare_cached(select)?
            .query_map([user.as_str()], read_vote)?
            .take(limit)
            .collect();
    };
    let on = |post: PostId| {
        let value = held(db, user, &post)?.filter(|value| *value != 0);
        Ok(value.map(|value| Vote { user: user.clone(), post, value }))
    };
    among.into_iter().unique().map(on).filter_map(Result::transpose).take(limit).collect()
}

pub fn scan(db: &Connection, after: Option<Vote>, limit: i64) -> Result<Vec<Vote>> {
    let (user, post) = after.as_ref().map_or(("", ""), |it| (it.user.as_str(), it.post.as_str()));
    let select = "SELECT user, post, value FROM votes WHERE (user, post) > (?, ?) ORDER BY user, post LIMIT ?";
    db.prepare_cached(select)?.query_map((user, post, limit), read_vote)?.collect()
}

fn held(db: &Connection, user: &UserKey, post: &PostId) -> Result<Option<i8>> {
    db.prepare_cached("SELECT value FROM votes WHERE user = ? AND post = ?")?
        .query_row((user.as_str(), post.as_str()), |row| row.get(0))
        .optional()
}

fn set(db: &Connection, post: Post, old: i8, vote: &Vote) -> Result<()> {
    let row = (vote.user.as_str(), vote.post.as_str(), vote.value);
    db.prepare_cached("REPLACE INTO votes (user, post, value) VALUES (?, ?, ?)")?.execute(row)?;
    rescore(db, post, old, vote.value).map(drop)
}

fn rescore(db: &Connection, mut post: Post, old: i8, new: i8) -> Result<Post> {
    let (ups, downs) = score_change(old, new);
    post.ups += ups;
    post.downs += downs;
    let update = "
        UPDATE posts SET ups = ups + ?1, voted_ups = voted_ups + ?1, downs = downs + ?2,
            voted_downs = voted_downs + ?2, top_key = ?3
        WHERE id = ?4";
    let key = post.sort_key(Order::Top);
    db.prepare_cached(update)?.execute((ups, downs, key.as_str(), post.id.as_str()))?;
    Ok(post)
}

fn read_vote(row: &Row) -> Result<Vote> {
    Ok(Vote {
        user: UserKey::stored(text(row, 0)?),
        post: PostId::stored(text(row, 1)?),
        value: row.get(2)?,
    })
}
