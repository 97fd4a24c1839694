//! Reads and writes whole posts.

use braid_domain::{Order, Post, PostId, UserKey};
use rusqlite::{Connection, OptionalExtension, Result, Row, Statement, params};

use crate::{Idempotency, PostRecord, model::first_of_each_id};

/// A query whose rows [`read_post`] reads.
macro_rules! select_posts {
    ($rest:literal) => {
        concat!(
            "SELECT id, coalesce(author, former_author), parent, community, content, created_at,
                edited_at, ups, downs, deleted, voted_ups, voted_downs, idempotency_key, body_hash
             FROM posts ",
            $rest
        )
    };
}
pub(super) use select_posts;

const INSERT: &str = "
    INSERT INTO posts (id, author, former_author, community_key, parent, top_key, new_key, deleted,
        community, created_at, edited_at, ups, downs, idempotency_key, body_hash, content)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

pub const BY_AUTHOR: &str = "
    SELECT id FROM posts INDEXED BY author_new_key WHERE author = ?1
    UNION ALL SELECT id FROM posts INDEXED BY tombstones WHERE former_author = ?1 LIMIT ?2";

pub fn get(db: &Connection, id: &PostId) -> Result<Option<Post>> {
    db.prepare_cached(select_posts!("WHERE id = ?"))?.query_row([id.as_str()], read_post).optional()
}

pub fn recall(db: &Connection, key: &[u8; 32]) -> Result<Option<(Post, [u8; 32])>> {
    db.prepare_cached(select_posts!("WHERE idempotency_key = ?"))?
        .query_row([key], |row| Ok((read_post(row)?, row.get("body_hash")?)))
        .optional()
}

pub fn scan(db: &Connection, after: Option<PostId>, limit: i64) -> Result<Vec<PostRecord>> {
    let read = |row: &Row| {
        let mut post = read_post(row)?;
        post.ups -= row.get::<_, i64>(10)?;
        post.downs -= row.get::<_, i64>(11)?;
        let hashes = Option::zip(row.get(12)?, row.get(13)?);
        Ok(PostRecord { post, idempotency: hashes.map(|(key, body)| Idempotency { key, body }) })
    };
    db.prepare_cached(select_posts!("WHERE id > ? ORDER BY id LIMIT ?"))?
        .query_map((after.as_ref().map_or("", PostId::as_str), limit), read)?
        .collect()
}

pub fn insert(db: &Connection, post: &Post, idempotency: Option<Idempotency>) -> Result<bool> {
    if is_taken(db, idempotency)? {
        return Ok(false);
    }
    write_post(&mut *db.prepare_cached(INSERT)?, post, idempotency).map(|_| true)
}

pub fn insert_absent(db: &Connection, records: &[PostRecord]) -> Result<u64> {
    let mut insert = db.prepare_cached(&format!("{INSERT} ON CONFLICT (id) DO NOTHING"))?;
    let mut added = 0;
    for PostRecord { post, idempotency } in first_of_each_id(records) {
        // A post is not lost because another holds its idempotency key: it goes in without one.
        let idempotency = if is_taken(db, *idempotency)? { None } else { *idempotency };
        added += write_post(&mut insert, post, idempotency)? as u64;
    }
    Ok(added)
}

pub fn edit(db: &Connection, id: &PostId, content: &str, now: i64) -> Result<Option<Post>> {
    let edit = "UPDATE posts SET content = ?, edited_at = ? WHERE id = ? AND NOT deleted";
    match db.prepare_cached(edit)?.execute((content, now, id.as_str()))? {
        0 => Ok(None),
        _ => get(db, id),
    }
}

pub fn delete(db: &Connection, id: &PostId) -> Result<()> {
    bury(db, id, true)
}

pub fn purge(db: &Connection, author: &UserKey, limit: i64) -> Result<Vec<Post>> {
    let ids: Vec<_> = db
        .prepare_cached(BY_AUTHOR)?
        .query_map((author.as_str(), limit), |row| text(row, 0).map(PostId::stored))?
        .collect::<Result<_>>()?;
    ids.iter().filter_map(|id| bury(db, id, false).and_then(|()| get(db, id)).transpose()).collect()
}

fn bury(db: &Connection, id: &PostId, keep_author: bool) -> Result<()> {
    let bury = "
        UPDATE posts SET former_author = iif(?, coalesce(author, former_author), NULL), author = NULL,
            community_key = NULL, content = '', edited_at = NULL, deleted = 1
        WHERE id = ?";
    db.prepare_cached(bury)?.execute((keep_author, id.as_str())).map(drop)
}

fn is_taken(db: &Connection, idempotency: Option<Idempotency>) -> Result<bool> {
    idempotency.map_or(Ok(false), |it| recall(db, &it.key).map(|holder| holder.is_some()))
}

fn write_post(
    insert: &mut Statement,
    post: &Post,
    idempotency: Option<Idempotency>,
) -> Result<usize> {
    let (author, live) = (post.author.as_ref().map(UserKey::as_str), !post.deleted);
    insert.execute(params![
        post.id.as_str(),
        author.filter(|_| live),
        author.filter(|_| !live),
        post.community_key().as_deref().filter(|_| live),
        post.parent.as_ref().map(PostId::as_str),
        post.sort_key(Order::Top).as_str(),
        post.sort_key(Order::New).as_str(),
        post.deleted,
        post.community.as_str(),
        post.created_at,
        post.edited_at.filter(|_| live),
        post.ups,
        post.downs,
        idempotency.map(|it| it.key),
        idempotency.map(|it| it.body),
        if live { post.content.as_str() } else { "" },
    ])
}

pub fn read_post(row: &Row) -> Result<Post> {
    Ok(Post {
        id: PostId::stored(text(row, 0)?),
        author: row.get_ref(1)?.as_str_or_null()?.map(UserKey::stored),
        parent: row.get_ref(2)?.as_str_or_null()?.map(PostId::stored),
        community: text(row, 3)?.into(),
        content: row.get(4)?,
        created_at: row.get(5)?,
        edited_at: row.get(6)?,
        ups: row.get(7)?,
        downs: row.get(8)?,
        deleted: row.get(9)?,
    })
}

pub fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}
