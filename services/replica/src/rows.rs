//! Users and posts as reads see them, whether from the replica or from the databases. They refer to
//! each other by number, and borrow their text.

use std::{convert::Infallible, sync::LazyLock};

use braid_domain::{Profile, Revised, Revision, Role, State, StoredPost};
use bumpalo::Bump;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeTuple};

static BLANK_LINE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\n\n"));

/// What stands for a user, a post or a community, in one replica or one request.
pub type Number = u32;

/// A JSON string, quotes included. Escaping a page's text for each request would cost more than the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(pub &'a [u8]);

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct User<'a> {
    /// `None` for a name that is only mentioned, which looks like a reserved one.
    pub revision: Option<Revision>,
    pub state: State,
    pub role: Option<Role>,
    pub suspended_until: Option<i64>,
    pub key: &'a str,
    pub name: &'a str,
    pub avatar_url: Text<'a>,
    pub id: Text<'a>,
    pub display_name: Text<'a>,
    pub bio: Text<'a>,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Post<'a> {
    /// `None` while only its score has arrived.
    pub revision: Option<Revision>,
    pub score_revision: Revision,
    pub deleted: bool,
    pub removed: bool,
    pub author: Option<Number>,
    pub ups: i64,
    pub downs: i64,
    #[serde(with = "postcard::fixint::le")]
    pub created_at: i64,
    pub edited_at: Option<i64>,
    pub id: &'a str,
    pub parent_id: Option<&'a str>,
    pub community: &'a str,
    pub content: Text<'a>,
    /// Encoded, and empty for the defaults, since the task routes never read them.
    #[serde(serialize_with = "as_bytes")]
    pub(crate) extras: &'a [u8],
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Extras<'a> {
    pub title: Option<Text<'a>>,
    pub url: Option<Text<'a>>,
    pub locked: bool,
    rendered: Option<Text<'a>>,
}

/// A post's Markdown as HTML. It is rendered when the post is stored, and kept only if it is more than
/// the content in paragraphs. It is serialized as a tuple of pieces of one JSON string.
#[derive(Clone, Copy)]
pub enum Html<'a> {
    Rendered(Text<'a>),
    Paragraphs(Text<'a>),
}

/// A post's direct replies.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub live: u64,
    pub deleted: Vec<Number>,
}

impl<'a> Text<'a> {
    pub const EMPTY: Self = Self(br#""""#);

    pub fn escape(text: &str, arena: &'a Bump) -> Self {
        let mut json = bumpalo::collections::Vec::with_capacity_in(text.len() + 8, arena);
        serde_json::to_writer(&mut json, text).expect("a vector takes any string");
        Self(json.into_bump_slice())
    }

    pub fn unescape(self) -> crate::Result<String> {
        serde_json::from_slice(self.0).map_err(|_| crate::Error::Damaged)
    }
}

impl Html<'_> {
    #[inline]
    fn write<E>(self, mut piece: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut rest = match self {
            Self::Paragraphs(Text([_, inner @ .., _])) if !inner.is_empty() => inner,
            Self::Paragraphs(Text(whole)) | Self::Rendered(Text(whole)) => return piece(whole),
        };
        piece(br#""<p>"#)?;
        while let Some(end) = BLANK_LINE.find(rest) {
            piece(&rest[..end])?;
            piece(br"</p>\n<p>")?;
            rest = &rest[end + BLANK_LINE.needle().len()..];
        }
        piece(rest)?;
        piece(br#"</p>""#)
    }
}

impl Serialize for Html<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut pieces = serializer.serialize_tuple(0)?;
        self.write(|piece| pieces.serialize_element(&Text(piece)))?;
        pieces.end()
    }
}

fn as_bytes<S: Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl Serialize for Text<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl<'a> User<'a> {
    pub fn new(stored: &Revised<Profile>, arena: &'a Bump) -> Self {
        let Profile {
            key, name, avatar_url, bio, display_name, state, role, suspended_until, ..
        } = &stored.value;
        Self {
            revision: Some(stored.revision),
            state: *state,
            role: *role,
            suspended_until: *suspended_until,
            key: arena.alloc_str(key.as_str()),
            name: arena.alloc_str(name.as_str()),
            avatar_url: Text::escape(avatar_url, arena),
            id: Text::escape(&key.id(), arena),
            display_name: Text::escape(display_name, arena),
            bio: Text::escape(bio, arena),
        }
    }

    pub fn absent(key: &'a str) -> Self {
        let ([avatar_url, id, display_name, bio], state) = ([Text::EMPTY; 4], State::Reserved);
        Self {
            revision: None,
            state,
            role: None,
            suspended_until: None,
            key,
            name: key,
            avatar_url,
            id,
            display_name,
            bio,
        }
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }
}

impl<'a> Post<'a> {
    pub fn new(
        StoredPost { post, revision, score_revision }: &StoredPost,
        author: Option<Number>,
        arena: &'a Bump,
    ) -> Self {
        let escape = |text: &String| Text::escape(text, arena);
        let (content, html) = (escape(&post.content), escape(&braid_text::to_html(&post.content)));
        let mut plain = bumpalo::collections::Vec::with_capacity_in(html.0.len(), arena);
        let add = |piece: &[u8]| {
            plain.extend_from_slice_copy(piece);
            Ok::<_, Infallible>(())
        };
        let Ok(()) = Html::Paragraphs(content).write(add);
        let extras = Extras {
            title: post.title.as_ref().map(escape),
            url: post.url.as_ref().map(escape),
            locked: post.locked,
            rendered: (*plain != *html.0).then_some(html),
        };
        let extras = postcard::to_stdvec(&extras).ok().filter(|_| extras != Extras::default());
        Self {
            revision: Some(*revision),
            score_revision: *score_revision,
            deleted: post.deleted,
            removed: post.removed,
            author,
            ups: post.ups,
            downs: post.downs,
            created_at: post.created_at,
            edited_at: post.edited_at,
            id: arena.alloc_str(post.id.as_str()),
            parent_id: post.parent.as_ref().map(|id| &*arena.alloc_str(id.as_str())),
            community: arena.alloc_str(&post.community),
            content,
            extras: arena.alloc_slice_copy(&extras.unwrap_or_default()),
        }
    }

    #[inline]
    pub fn extras(&self) -> Extras<'a> {
        match self.extras {
            [] => Extras::default(),
            bytes => postcard::from_bytes(bytes).unwrap_or_default(),
        }
    }

    #[inline]
    pub fn html(&self) -> Html<'a> {
        self.extras().rendered.map_or(Html::Paragraphs(self.content), Html::Rendered)
    }

    pub(crate) fn absent(id: &'a str) -> Self {
        Self {
            revision: None,
            score_revision: 0,
            deleted: true,
            removed: false,
            author: None,
            ups: 0,
            downs: 0,
            created_at: 0,
            edited_at: None,
            id,
            parent_id: None,
            community: "",
            content: Text::EMPTY,
            extras: &[],
        }
    }
}
