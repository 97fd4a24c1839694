//! A post as BSON. Names are short and default values are left out, since every document repeats them.

use braid_domain::{Order, Post, PostId, Revision, StoredPost, UserKey};
use braid_store::StoreResult;
use mongodb::bson::{
    RawBinaryRef, RawBson, RawBsonRef, RawDocument, RawDocumentBuf, raw::cstr, rawdoc,
    spec::BinarySubtype,
};

use super::error::malformed;
use crate::{
    Idempotency, PostRecord,
    model::{mentions_json, signed},
};

/// All that a post's document says.
pub struct PostDocument {
    /// Its scores are the totals.
    pub stored: StoredPost,
    pub idempotency: Option<Idempotency>,
    /// The part of the totals that is votes cast here.
    pub voted_ups: i64,
    pub voted_downs: i64,
}

impl PostDocument {
    pub fn read(document: &RawDocument) -> StoreResult<Self> {
        let mut post = Post::default();
        let (mut voted_ups, mut voted_downs, mut key, mut body) = (0, 0, None, None);
        let (mut revision, mut score_revision) = (0, 0);
        for field in document {
            let (name, value) = field.map_err(malformed)?;
            match (name.as_str(), value) {
                ("_id", _) => post.id = PostId::stored(text(value)?),
                ("a", RawBsonRef::Document(former)) => {
                    post.author = Some(UserKey::stored(former.get_str("was").map_err(malformed)?));
                }
                ("a", _) => post.author = Some(UserKey::stored(text(value)?)),
                ("p", _) => post.parent = Some(PostId::stored(text(value)?)),
                ("c", _) if post.community.is_empty() => post.community = text(value)?.into(),
                ("s", _) => post.community = text(value)?.into(),
                ("x", _) => post.content = text(value)?.into(),
                ("h", _) => post.title = Some(text(value)?.into()),
                ("l", _) => post.url = Some(text(value)?.into()),
                ("to", RawBsonRef::String(json)) => {
                    post.mentions = serde_json::from_str(json).map_err(malformed)?;
                }
                ("at", _) => post.created_at = number(value)?,
                ("e", _) => post.edited_at = Some(number(value)?),
                ("u", _) => post.ups = number(value)?,
                ("d", _) => post.downs = number(value)?,
                ("vu", _) => voted_ups = number(value)?,
                ("vd", _) => voted_downs = number(value)?,
                ("r", _) => revision = number(value)?.unsigned_abs(),
                ("sr", _) => score_revision = number(value)?.unsigned_abs(),
                ("del", _) => post.deleted = true,
                ("rm", RawBsonRef::Boolean(on)) => post.removed = on,
                ("lk", RawBsonRef::Boolean(on)) => post.locked = on,
                ("k", RawBsonRef::Binary(hash)) => key = hash.bytes.try_into().ok(),
                ("b", RawBsonRef::Binary(hash)) => body = hash.bytes.try_into().ok(),
                _ => {}
            }
        }
        let idempotency = key.zip(body).map(|(key, body)| Idempotency { key, body });
        Ok(Self {
            stored: StoredPost { post, revision, score_revision },
            idempotency,
            voted_ups,
            voted_downs,
        })
    }

    pub fn add_votes(&mut self, ups: i64, downs: i64) {
        self.stored.post.ups += ups;
        self.stored.post.downs += downs;
        self.voted_ups += ups;
        self.voted_downs += downs;
    }

    pub fn into_record(mut self) -> PostRecord {
        self.stored.post.ups -= self.voted_ups;
        self.stored.post.downs -= self.voted_downs;
        PostRecord { post: self.stored.post, idempotency: self.idempotency }
    }
}

pub fn read_post(document: &RawDocument) -> StoreResult<StoredPost> {
    PostDocument::read(document).map(|document| document.stored)
}

/// The indexed fields come first, where an index build finds them soonest.
pub fn write_post(
    post: &Post,
    idempotency: Option<&Idempotency>,
    revision: Revision,
    unsent: bool,
) -> RawDocumentBuf {
    let mut document = RawDocumentBuf::new();
    document.append(cstr!("_id"), post.id.as_str());
    document.append(cstr!("t"), post.sort_key(Order::Top).as_str());
    document.append(cstr!("n"), post.sort_key(Order::New).as_str());
    match &post.author {
        Some(author) if post.deleted => document.append(cstr!("a"), former(author)),
        Some(author) => document.append(cstr!("a"), author.as_str()),
        None => {}
    }
    let listed_under = post.community_key().filter(|_| !post.deleted).unwrap_or_default();
    if !listed_under.is_empty() {
        document.append(cstr!("c"), listed_under.as_str());
    }
    if let Some(parent) = &post.parent {
        document.append(cstr!("p"), parent.as_str());
    }
    if post.community != listed_under {
        document.append(cstr!("s"), post.community.as_str());
    }
    let numbers = [
        (cstr!("at"), post.created_at),
        (cstr!("u"), post.ups),
        (cstr!("d"), post.downs),
        (cstr!("r"), signed(revision)),
    ];
    for (name, value) in numbers.into_iter().filter(|(_, value)| *value != 0) {
        document.append(name, i32::try_from(value).map_or(value.into(), RawBsonRef::Int32));
    }
    if post.deleted {
        document.append(cstr!("del"), true);
    } else {
        document.append(cstr!("x"), post.content.as_str());
        let mentions = mentions_json(&post.mentions);
        for (name, text) in
            [(cstr!("h"), &post.title), (cstr!("l"), &post.url), (cstr!("to"), &mentions)]
        {
            text.iter().for_each(|text| document.append(name, text.as_str()));
        }
        if let Some(edited_at) = post.edited_at {
            document.append(cstr!("e"), edited_at);
        }
    }
    let flags = [(cstr!("rm"), post.removed), (cstr!("lk"), post.locked), (cstr!("m"), unsent)];
    for (name, _) in flags.into_iter().filter(|&(_, on)| on) {
        document.append(name, true);
    }
    if let Some(idempotency) = idempotency {
        document.append(cstr!("k"), binary(&idempotency.key));
        document.append(cstr!("b"), binary(&idempotency.body));
    }
    document
}

/// The author of a tombstone: still in the author indexes, but equal to no list's owner.
pub fn former(author: &UserKey) -> RawDocumentBuf {
    rawdoc! { "was": author.as_str() }
}

/// What `r` equals in a post or vote that is at a revision. Null matches an absent field.
pub fn at_revision(revision: Revision) -> RawBson {
    if revision == 0 { RawBson::Null } else { signed(revision).into() }
}

pub fn binary(bytes: &[u8]) -> RawBinaryRef<'_> {
    RawBinaryRef { subtype: BinarySubtype::Generic, bytes }
}

/// A whole number of either width.
pub fn number(value: RawBsonRef<'_>) -> StoreResult<i64> {
    value.as_i64().or(value.as_i32().map(i64::from)).ok_or_else(|| malformed("not a whole number"))
}

fn text(value: RawBsonRef<'_>) -> StoreResult<&str> {
    value.as_str().ok_or_else(|| malformed("not a string"))
}
