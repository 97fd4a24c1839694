//! The parts, in the form in which they are cached.

use braid_accounts::{Profile, State};
use braid_cache::Weigh;
use braid_domain::{Post, PostId, SortKey, UserKey, UserName};
use braid_graph::Degrees;
use braid_posts::ReplyTally;

use crate::json::{Escaped, Json, preload};

/// What is known of a name. One that is not stored looks like a reserved one.
#[derive(PartialEq)]
pub(crate) struct Person {
    pub name: UserName,
    pub state: State,
    avatar_url: Escaped,
    bio: Escaped,
}

/// A post or the absence of one.
#[derive(PartialEq)]
pub(crate) struct KeptPost {
    pub exists: bool,
    /// All but its content.
    pub facts: Post,
    pub content: Escaped,
}

/// One of a user's lists in key order, or `None` if it is too long to keep.
#[derive(PartialEq)]
pub(crate) struct Neighbours(pub Option<Box<[UserKey]>>);

/// The start of a list of posts.
#[derive(PartialEq)]
pub(crate) struct Head(pub Box<[SortKey]>);

#[derive(PartialEq)]
pub(crate) struct Tally(pub ReplyTally);

#[derive(PartialEq)]
pub(crate) struct Counts(pub Degrees);

impl Person {
    pub fn new(profile: Profile) -> Self {
        let (avatar_url, bio) = (Escaped::new(&profile.avatar_url), Escaped::new(&profile.bio));
        Self { name: profile.name, state: profile.state, avatar_url, bio }
    }

    pub fn absent(key: UserKey) -> Self {
        let name = UserName::stored(key.as_str());
        Self::new(Profile {
            key,
            name,
            avatar_url: String::new(),
            bio: String::new(),
            state: State::Reserved,
        })
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }

    pub fn preload<'a>(people: impl Iterator<Item = &'a Self> + Clone) {
        preload(people.clone(), |person| person.name.as_str().len() + person.state as usize);
        preload(people, |person| person.avatar_url.sample());
    }

    /// Opens an object with the task routes' two fields.
    #[inline]
    pub fn open_task<'a>(&self, json: &'a mut Json) -> &'a mut Json {
        json.raw(r#"{"name":"#)
            .text(self.name.as_str())
            .raw(r#","profile":"#)
            .escaped(&self.avatar_url)
    }

    /// Opens an object with the fields of an author in `/v1`.
    pub fn open_author<'a>(&self, json: &'a mut Json) -> &'a mut Json {
        json.raw(r#"{"name":"#)
            .text(self.name.as_str())
            .raw(r#","avatar_url":"#)
            .escaped(&self.avatar_url)
    }

    /// Opens an object with the fields of a listed user in `/v1`.
    pub fn open_user<'a>(&self, json: &'a mut Json) -> &'a mut Json {
        self.open_author(json).raw(r#","bio":"#).escaped(&self.bio)
    }
}

impl KeptPost {
    pub fn new(mut post: Post) -> Self {
        Self {
            exists: true,
            content: Escaped::new(&std::mem::take(&mut post.content)),
            facts: post,
        }
    }

    pub fn absent(id: PostId) -> Self {
        let (community, content) = Default::default();
        let post = Post {
            id,
            author: None,
            parent: None,
            community,
            content,
            created_at: 0,
            edited_at: None,
            ups: 0,
            downs: 0,
            deleted: true,
        };
        Self { exists: false, ..Self::new(post) }
    }
}

impl Neighbours {
    /// The list. Only lists of followers can be too long to keep.
    pub fn all(&self) -> &[UserKey] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn contains(&self, user: &UserKey) -> bool {
        self.all().binary_search(user).is_ok()
    }
}

/// The bytes of a compact string that do not fit inside it.
fn spilled(text: &str) -> usize {
    if text.len() > size_of::<UserKey>() { text.len().next_multiple_of(16) } else { 0 }
}

fn strings<T: AsRef<str>>(strings: &[T]) -> usize {
    size_of_val(strings) + strings.iter().map(|text| spilled(text.as_ref())).sum::<usize>()
}

impl Weigh for Person {
    fn heap_bytes(&self) -> usize {
        spilled(self.name.as_str()) + self.avatar_url.heap_bytes() + self.bio.heap_bytes()
    }
}

impl Weigh for KeptPost {
    fn heap_bytes(&self) -> usize {
        let Post { id, author, parent, community, .. } = &self.facts;
        let texts = [
            Some(id.as_str()),
            author.as_ref().map(UserKey::as_str),
            parent.as_ref().map(PostId::as_str),
            Some(community),
        ];
        self.content.heap_bytes() + texts.into_iter().flatten().map(spilled).sum::<usize>()
    }
}

impl Weigh for Neighbours {
    fn heap_bytes(&self) -> usize {
        strings(self.all())
    }
}

impl Weigh for Head {
    fn heap_bytes(&self) -> usize {
        strings(&self.0)
    }
}

impl Weigh for Tally {
    fn heap_bytes(&self) -> usize {
        strings(&self.0.deleted)
    }
}

impl Weigh for Counts {
    fn heap_bytes(&self) -> usize {
        0
    }
}
