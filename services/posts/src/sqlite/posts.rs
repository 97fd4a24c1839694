//! Reads and writes whole posts.

use braid_domain::{Event, Mark, Order, Post, PostId, Revision, StoredPost, UserKey};
use braid_store::Outcome;
use rusqlite::{
    Connection, OptionalExtension, Result, Row, Statement, params, types::FromSqlError,
};

use crate::{
    Edit, Idempotency, PostRecord,
    model::{first_of_each_id, mentions_json, newly_stored, signed},
};

/// A query whose rows [`read_post`] reads.
macro_rules! select_posts {
    ($rest:literal) => {
        concat!(
            "SELECT id, coalesce(author, former_author), parent, community, content, created_at,
                edited_at, ups, downs, deleted, revision, score_revision,
                voted_ups, voted_downs, idempotency_key, body_hash, title, url, mentions, removed, locked
             FROM posts ",
            $rest
        )
    };
}

const INSERT: &str = "
    INSERT INTO posts (id, author, former_author, community_key, parent, top_key, new_key, deleted,
        community, created_at, edited_at, ups, downs, idempotency_key, body_hash, content, revision, unsent,
        title, url, mentions, removed, locked)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

pub const BY_AUTHOR: &str = "
    SELECT id FROM posts INDEXED BY author_new_key WHERE author = ?1
    UNION ALL SELECT id FROM posts INDEXED BY tombstones WHERE former_author = ?1 LIMIT ?2";

pub const AFTER: &str = select_posts!("WHERE id > ? ORDER BY id");
pub const UNSENT: &str = select_posts!("INDEXED BY unsent_posts WHERE unsent");

pub fn get(db: &Connection, id: &PostId) -> Result<Option<StoredPost>> {
    db.prepare_cached(select_posts!("WHERE id = ?"))?.query_row([id.as_str()], read_post).optional()
}

pub fn recall(db: &Connection, key: &[u8; 32]) -> Result<Option<(StoredPost, [u8; 32])>> {
    db.prepare_cached(select_posts!("WHERE idempotency_key = ?"))?
        .query_row([key], |row| Ok((read_post(row)?, row.get("body_hash")?)))
        .optional()
}

pub fn scan<T>(
    db: &Connection,
    after: Option<PostId>,
    limit: usize,
    read: fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    let after = after.as_ref().map_or("", PostId::as_str);
    db.prepare_cached(AFTER)?.query_map([after], read)?.take(limit).collect()
}

pub fn unsent(db: &Connection, limit: usize) -> Result<Vec<Event>> {
    let mut select = db.prepare_cached(UNSENT)?;
    select.query_map([], |row| read_post(row).map(Event::Post))?.take(limit).collect()
}

pub fn mark_sent(db: &Connection, id: &PostId, revision: Revision) -> Result<()> {
    let clear = "UPDATE posts SET unsent = 0 WHERE id = ? AND revision = ? AND unsent";
    db.prepare_cached(clear)?.execute((id.as_str(), signed(revision))).map(drop)
}

pub fn insert(
    db: &Connection,
    post: Post,
    idempotency: Option<Idempotency>,
) -> Result<Option<StoredPost>> {
    if is_taken(db, idempotency)? {
        return Ok(None);
    }
    let stored = newly_stored(post);
    write_post(&mut *db.prepare_cached(INSERT)?, &stored.post, idempotency, stored.revision, true)?;
    Ok(Some(stored))
}

pub fn insert_absent(db: &Connection, records: &[PostRecord], with_events: bool) -> Result<u64> {
    let mut insert = db.prepare_cached(&format!("{INSERT} ON CONFLICT (id) DO NOTHING"))?;
    let mut added = 0;
    for PostRecord { post, idempotency } in first_of_each_id(records) {
        // A post is not lost because another holds its idempotency key: it goes in without one.
        let idempotency = if is_taken(db, *idempotency)? { None } else { *idempotency };
        added += write_post(&mut insert, post, idempotency, 0, with_events)? as u64;
    }
    Ok(added)
}

pub fn edit(
    db: &Connection,
    id: &PostId,
    Edit { content, mentions, at }: &Edit,
    revision: Revision,
) -> Result<Outcome<StoredPost>> {
    let edit = "
        UPDATE posts SET content = ?, mentions = ?, edited_at = ?, revision = revision + 1, unsent = 1
        WHERE id = ? AND revision = ? AND NOT deleted";
    let rows = db.prepare_cached(edit)?.execute((
        content,
        mentions_json(mentions),
        at,
        id.as_str(),
        signed(revision),
    ))?;
    Ok(outcome(rows, get(db, id)?.filter(|stored| !stored.post.deleted)))
}

pub fn set_mark(
    db: &Connection,
    id: &PostId,
    mark: Mark,
    on: bool,
    revision: Revision,
) -> Result<Outcome<StoredPost>> {
    let column = if mark == Mark::Removed { "removed" } else { "locked" };
    let sql = format!(
        "UPDATE posts SET {column} = ?, revision = revision + 1, unsent = 1 WHERE id = ? AND revision = ?"
    );
    let rows = db.prepare_cached(&sql)?.execute((on, id.as_str(), signed(revision)))?;
    Ok(outcome(rows, get(db, id)?))
}

/// Of an update that changed `rows` and left the post so.
fn outcome(rows: usize, stored: Option<StoredPost>) -> Outcome<StoredPost> {
    match stored {
        Some(stored) if rows > 0 => Outcome::Written(stored),
        Some(stored) => Outcome::Stale(stored.revision),
        None => Outcome::Missing,
    }
}

pub fn purge(db: &Connection, author: &UserKey, limit: i64) -> Result<Vec<StoredPost>> {
    let ids: Vec<_> = db
        .prepare_cached(BY_AUTHOR)?
        .query_map((author.as_str(), limit), |row| text(row, 0).map(PostId::stored))?
        .collect::<Result<_>>()?;
    ids.iter().filter_map(|id| tombstone(db, id, false).transpose()).collect()
}

/// Turns a post into a tombstone, and gives that.
pub fn tombstone(db: &Connection, id: &PostId, keep_author: bool) -> Result<Option<StoredPost>> {
    let update = "
        UPDATE posts SET former_author = iif(?, coalesce(author, former_author), NULL), author = NULL,
            community_key = NULL, content = '', edited_at = NULL, deleted = 1,
            title = NULL, url = NULL, mentions = NULL, revision = revision + 1, unsent = 1
        WHERE id = ?";
    db.prepare_cached(update)?.execute((keep_author, id.as_str()))?;
    get(db, id)
}

fn is_taken(db: &Connection, idempotency: Option<Idempotency>) -> Result<bool> {
    idempotency.map_or(Ok(false), |it| recall(db, &it.key).map(|holder| holder.is_some()))
}

fn write_post(
    insert: &mut Statement,
    post: &Post,
    idempotency: Option<Idempotency>,
    revision: Revision,
    unsent: bool,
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
        signed(revision),
        unsent,
        post.title.as_ref().filter(|_| live),
        post.url.as_ref().filter(|_| live),
        mentions_json(&post.mentions).filter(|_| live),
        post.removed,
        post.locked,
    ])
}

pub fn read_post(row: &Row) -> Result<StoredPost> {
    let mentions = row.get_ref(18)?.as_str_or_null()?.map(serde_json::from_str).transpose();
    let post = Post {
        id: PostId::stored(text(row, 0)?),
        author: row.get_ref(1)?.as_str_or_null()?.map(UserKey::stored),
        parent: row.get_ref(2)?.as_str_or_null()?.map(PostId::stored),
        community: text(row, 3)?.into(),
        content: row.get(4)?,
        title: row.get(16)?,
        url: row.get(17)?,
        mentions: mentions.map_err(FromSqlError::other)?.unwrap_or_default(),
        created_at: row.get(5)?,
        edited_at: row.get(6)?,
        ups: row.get(7)?,
        downs: row.get(8)?,
        deleted: row.get(9)?,
        removed: row.get(19)?,
        locked: row.get(20)?,
    };
    Ok(StoredPost { post, revision: revision(row, 10)?, score_revision: revision(row, 11)? })
}

pub fn read_record(row: &Row) -> Result<PostRecord> {
    let mut post = read_post(row)?.post;
    post.ups -= row.get::<_, i64>(12)?;
    post.downs -= row.get::<_, i64>(13)?;
    let hashes = Option::zip(row.get(14)?, row.get(15)?);
    Ok(PostRecord { post, idempotency: hashes.map(|(key, body)| Idempotency { key, body }) })
}

pub fn revision(row: &Row, column: usize) -> Result<Revision> {
    row.get(column).map(i64::unsigned_abs)
}

pub fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}
