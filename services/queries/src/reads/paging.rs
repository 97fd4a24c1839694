//! Page sizes and cursors. A cursor is the last key seen, behind a letter for the kind of key.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use braid_domain::{Order, PostId, SortKey, UserKey};
use braid_replica::{Entry, Sort};
use compact_str::format_compact;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

pub const MAX_LIMIT: usize = 100;

#[derive(Clone, Debug, Hash)]
pub struct Paging {
    /// From 1 to [`MAX_LIMIT`].
    pub limit: usize,
    pub cursor: Option<String>,
}

impl Paging {
    pub(crate) fn after_post(&self, sort: Sort) -> Result<Option<(Entry, PostId)>> {
        let (letter, order) = form(sort);
        self.decode(letter, |key| {
            let key = SortKey::stored(str::from_utf8(key).ok()?);
            let (score, created_at, id) = key.parts(order)?;
            Some((Entry::new(score, created_at, 0), PostId::parse(id).ok()?))
        })
    }

    pub(crate) fn after_user(&self) -> Result<Option<UserKey>> {
        self.decode('u', |key| UserKey::parse(str::from_utf8(key).ok()?).ok())
    }

    /// The key that was given to [`cursor`].
    pub fn after<K: DeserializeOwned>(&self, kind: char) -> Result<Option<K>> {
        self.decode(kind, |key| postcard::from_bytes(key).ok())
    }

    /// Cuts items that were read one past the limit down to it, and gives the last if more follow.
    pub fn cut<'a, T>(&self, items: &'a mut Vec<T>) -> Option<&'a T> {
        let more = items.len() > self.limit;
        items.truncate(self.limit);
        items.last().filter(|_| more)
    }

    fn decode<K>(&self, kind: char, parse: impl FnOnce(&[u8]) -> Option<K>) -> Result<Option<K>> {
        let decode =
            |cursor| parse(URL_SAFE_NO_PAD.decode(cursor).ok()?.strip_prefix(&[kind as u8])?);
        self.cursor.as_deref().map(|cursor| decode(cursor).ok_or(Error::BadCursor)).transpose()
    }
}

pub(crate) fn post_cursor(sort: Sort, last: Entry, id: &str) -> String {
    let (letter, order) = form(sort);
    let key = SortKey::new(order, last.score(), last.created_at(), &PostId::stored(id));
    URL_SAFE_NO_PAD.encode(format_compact!("{letter}{key}"))
}

pub(crate) fn user_cursor(last_key: &str) -> String {
    URL_SAFE_NO_PAD.encode(format_compact!("u{last_key}"))
}

pub fn cursor(kind: char, key: &impl Serialize) -> String {
    URL_SAFE_NO_PAD.encode(postcard::to_extend(key, vec![kind as u8]).unwrap_or_default())
}

/// A sort's letter, and the order whose keys have room for its score.
fn form(sort: Sort) -> (char, Order) {
    match sort {
        Sort::New => ('n', Order::New),
        Sort::Top => ('t', Order::Top),
        Sort::Best => ('b', Order::Top),
        Sort::Hot => ('h', Order::Top),
    }
}
