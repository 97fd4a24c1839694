//! Writing, editing, deleting and voting on posts.

use braid_domain::{Event, Post, PostId, StoredPost, UserKey, Vote, now_micros};
use braid_posts::{Edit, Idempotency};
use braid_queries::{Error::NoPost, FindPost, FoundPost, HasPosts, Intent, View};

use crate::{Commands, Error, IfMatch, Result, limits, mentions};

#[derive(Default)]
pub struct NewPost {
    pub content: String,
    pub title: Option<String>,
    pub url: Option<String>,
    pub parent: Option<String>,
    /// Ignored in a reply, which takes its parent's.
    pub community: Option<String>,
}

impl Commands {
    /// Gives the new post or, for a repeated key, the earlier request's as it is now.
    pub async fn post(
        &self,
        view: &View,
        me: &UserKey,
        new: NewPost,
        key: Option<&[u8]>,
    ) -> Result<StoredPost> {
        limits::content(&new.content, new.title.is_some() || new.url.is_some())?;
        new.title.as_deref().map(limits::title).transpose()?;
        new.url.as_deref().map(limits::link).transpose()?;
        key.map(limits::idempotency_key).transpose()?;
        if let Some(community) = &new.community {
            self.check_community(view, community).await?;
        }
        let Some(idempotency) = key.map(|key| self.idempotency(me, key, &new)) else {
            return self.insert(view, me, new, None).await;
        };
        // A repeat gets its post even if the parent has since gone or a block has come between.
        let refusal = match self.insert(view, me, new, Some(idempotency)).await {
            Err(
                refusal @ (Error::KeyReused | Error::Blocked | Error::Locked | Error::Read(NoPost)),
            ) => refusal,
            other => return other,
        };
        let earlier =
            self.stores.posts.call(|store| async move { store.recall(idempotency.key).await });
        let (post, body) = earlier.await?.ok_or(refusal)?;
        if body != idempotency.body {
            return Err(Error::KeyReused);
        }
        // The first request may have died before its event.
        self.send(post).await
    }

    pub async fn edit_post(
        &self,
        view: &View,
        me: &UserKey,
        id: &PostId,
        content: String,
        if_match: IfMatch,
    ) -> Result<StoredPost> {
        let FoundPost { revision, has_heading, removed, .. } =
            own_post(view, me, id, Intent::Edit).await?;
        if removed {
            return Err(Error::Removed);
        }
        limits::content(&content, has_heading)?;
        let time = now_micros();
        // Only the store has the times of mentions, which a text without the sign and a title does not need.
        let old = match has_heading || content.contains(braid_text::MENTION_SIGNS) {
            true => Some(self.stored_post(id).await?),
            false => None,
        };
        let old = old.as_ref().map(|stored| &stored.post);
        let texts = [old.and_then(|old| old.title.as_deref()), Some(&content)];
        let mentions = mentions::find(view, texts, old, time).await?;
        let edit = Edit { content, mentions, at: time / 1_000_000 };
        let edited =
            self.compare_and_set(&self.stores.posts, revision, if_match, |store, revision| {
                let (id, mut edit) = (id.clone(), edit.clone());
                let added = edit.mentions.iter_mut().filter(|mention| mention.at == time);
                added.for_each(|mention| mention.revision = revision.saturating_add(1));
                async move { store.edit(id, edit, revision).await }
            });
        self.send(edited.await?.ok_or(NoPost)?).await
    }

    pub async fn delete_post(&self, view: &View, me: &UserKey, id: PostId) -> Result<()> {
        own_post(view, me, &id, Intent::TakeBack).await?;
        self.make_tombstone(id).await
    }

    pub(crate) async fn make_tombstone(&self, id: PostId) -> Result<()> {
        let deleted = self.write(&self.stores.posts, |store| async move { store.delete(id).await });
        self.send(deleted.await?.ok_or(NoPost)?).await.map(drop)
    }

    pub async fn vote(&self, view: &View, me: &UserKey, id: &PostId, value: i8) -> Result<()> {
        limits::require((-1..=1).contains(&value), "a vote's value is 1, -1 or 0")?;
        let intent = if value == 0 { Intent::TakeBack } else { Intent::Vote };
        let revision = live_post(view, me, id, intent).await?.vote_revision;
        let voted =
            self.compare_and_set(&self.stores.posts, revision, IfMatch::Any, |store, revision| {
                let (user, post, at) = (me.clone(), id.clone(), Some(now_micros()));
                let vote = Vote { user, post, value, at, voided: None };
                async move { store.vote(vote, revision).await }
            });
        let (vote, score) = voted.await?.ok_or(NoPost)?;
        Ok(self.stores.journal.send(vec![Event::Vote(vote), Event::Score(score)]).await?)
    }

    pub(crate) async fn send(&self, post: StoredPost) -> Result<StoredPost> {
        self.stores.journal.send(vec![Event::Post(post.clone())]).await?;
        Ok(post)
    }

    async fn insert(
        &self,
        view: &View,
        me: &UserKey,
        new: NewPost,
        idempotency: Option<Idempotency>,
    ) -> Result<StoredPost> {
        let parent = new.parent.as_deref().map(PostId::parse).transpose()?;
        let community = match &parent {
            Some(parent) => live_post(view, me, parent, Intent::Reply).await?.community,
            None => new.community.unwrap_or_default().into(),
        };
        let time = now_micros();
        let mentions =
            mentions::find(view, [new.title.as_deref(), Some(&new.content)], None, time).await?;
        let post = Post {
            id: PostId::generate(time, rand::random()),
            author: Some(me.clone()),
            parent,
            community,
            content: new.content,
            title: new.title,
            url: new.url,
            mentions,
            created_at: time / 1_000_000,
            ..Post::default()
        };
        let inserted =
            self.write(
                &self.stores.posts,
                |store| async move { store.insert(post, idempotency).await },
            );
        self.send(inserted.await?.ok_or(Error::KeyReused)?).await
    }

    /// An imported community, such as `reddit.com`, is open whatever its name.
    pub(crate) async fn check_community(&self, view: &View, name: &str) -> Result<()> {
        let Err(refusal) = limits::new_community(name) else { return Ok(()) };
        if view.get(HasPosts(name.into())).await? { Ok(()) } else { Err(refusal.into()) }
    }

    /// Both hashes are keyed, since they outlive the text and must not confirm a guess at it.
    fn idempotency(&self, me: &UserKey, key: &[u8], new: &NewPost) -> Idempotency {
        let [parent, community, title, url] = [&new.parent, &new.community, &new.title, &new.url]
            .map(|field| field.as_deref().unwrap_or_default().as_bytes());
        let body = [b"idempotency body", new.content.as_bytes(), parent, community, title, url];
        // The stored hashes of posts with no title or link are of four parts.
        let parts = if title.is_empty() && url.is_empty() { 4 } else { body.len() };
        Idempotency {
            key: self.options.key.sign(&[b"idempotency key", me.as_str().as_bytes(), key]),
            body: self.options.key.sign(&body[..parts]),
        }
    }
}

async fn live_post(view: &View, me: &UserKey, id: &PostId, intent: Intent) -> Result<FoundPost> {
    match view.get(FindPost { id: id.clone(), user: me.clone(), intent }).await? {
        found if found.gone => Err(NoPost.into()),
        found if found.blocked => Err(Error::Blocked),
        found if found.locked => Err(Error::Locked),
        found => Ok(found),
    }
}

/// A post by `me`, deleted or not. To anyone else a deleted post has no author to protect it.
async fn own_post(view: &View, me: &UserKey, id: &PostId, intent: Intent) -> Result<FoundPost> {
    match view.get(FindPost { id: id.clone(), user: me.clone(), intent }).await? {
        found if found.is_own && found.blocked => Err(Error::Blocked),
        found if found.is_own => Ok(found),
        found if found.gone => Err(NoPost.into()),
        _ => Err(Error::NotAuthor),
    }
}
