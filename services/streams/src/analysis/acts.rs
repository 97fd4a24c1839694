//! Turns events into the acts that the dataflows take, the same way for the journal and for a scan.

use std::collections::HashMap;

use braid_dataflow::{Act, ActKind, PostRef, SECOND, Subject};
use braid_domain::{CompactString, Event, Post, PostId, Revised, State, UserKey};
use itertools::Itertools;

use crate::{Streams, Tried, call, message::Profiles};

/// The first ones of a post count.
const MOST_TAGS: usize = 10;

/// The present state of the posts and accounts that some events name.
pub struct Context {
    posts: HashMap<PostId, Post>,
    profiles: Profiles,
}

impl Streams {
    /// `new` are votes, follows and new posts, and `changed` the other events of accounts and posts.
    pub(super) async fn context(&self, new: &[&Event], changed: &[&Event]) -> Tried<Context> {
        let (mut ids, mut users) = (Vec::new(), Vec::new());
        for event in new {
            if let Event::Vote(Revised { value: vote, .. }) = event {
                ids.push(vote.post.clone());
                users.push(vote.user.clone());
            }
        }
        for event in changed {
            match event {
                Event::Post(stored) => ids.push(stored.post.id.clone()),
                Event::Account(account) => users.push(account.value.key.clone()),
                _ => {}
            }
        }
        let posts = match ids.into_iter().unique().collect_vec() {
            ids if ids.is_empty() => Vec::new(),
            ids => call!(self.stores.posts, posts(ids))?,
        };
        let posts = posts.into_iter().map(|it| (it.post.id.clone(), it.post)).collect();
        Ok(Context { posts, profiles: self.profiles(users).await? })
    }
}

impl Context {
    pub fn acts(&self, event: &Event) -> Vec<Act> {
        let act =
            |time, account: &UserKey, kind| Act { time, account: account.as_str().into(), kind };
        match event {
            Event::Post(stored) if !stored.post.deleted => {
                let post = &stored.post;
                let text = post.title.iter().chain(&post.url).chain([&post.content]).join("\n");
                let kind =
                    ActKind::Post { post: PostRef { tags: tags(post), ..reference(post) }, text };
                Vec::from_iter(post.author.as_ref().map(|author| act(time_of(post), author, kind)))
            }
            Event::Vote(Revised { value: vote, .. }) => {
                let (Some(time), Some(post)) = (vote.at, self.posts.get(&vote.post)) else {
                    return Vec::new();
                };
                let signed_up = self.profiles.0.get(&vote.user).and_then(|it| it.created_at);
                let (post, signed_up) = (reference(post), signed_up.map(|time| time * SECOND));
                // A voided vote was still cast, and its flag stands.
                let value = vote.voided.unwrap_or(vote.value);
                vec![act(time, &vote.user, ActKind::Vote { post, value, signed_up })]
            }
            Event::Pair(pair) => {
                let follow = |(from, to): (usize, usize)| {
                    let time = pair.links[from].followed_at.filter(|_| pair.links[from].follows)?;
                    let followee = pair.users[to].as_str().into();
                    Some(act(time, &pair.users[from], ActKind::Follow { followee }))
                };
                [(0, 1), (1, 0)].into_iter().filter_map(follow).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a changed post or account is now out of sight. Events can come in any order, so this
    /// goes by what is stored.
    pub fn sight(&self, event: &Event) -> Option<(Subject, bool)> {
        match event {
            Event::Post(stored) => {
                let post = self.posts.get(&stored.post.id)?;
                Some((Subject::Post(post.id.as_str().into()), post.deleted || post.removed))
            }
            Event::Account(account) => {
                let it = self.profiles.0.get(&account.value.key)?;
                let is_hidden = it.state == State::Deleted || it.suspended_until.is_some();
                Some((Subject::Account(it.key.as_str().into()), is_hidden))
            }
            _ => None,
        }
    }
}

/// When a post was written, as exactly as that is known.
pub fn time_of(post: &Post) -> i64 {
    let exact = PostId::made_at(post.id.as_str()).filter(|time| time / SECOND == post.created_at);
    exact.unwrap_or(post.created_at * SECOND)
}

fn reference(post: &Post) -> PostRef {
    PostRef {
        id: post.id.as_str().into(),
        author: post.author.as_ref().map(|author| author.as_str().into()),
        parent: post.parent.as_ref().map(|parent| parent.as_str().into()),
        community: post.community_key(),
        tags: Vec::new(),
    }
}

fn tags(post: &Post) -> Vec<CompactString> {
    let texts = post.title.iter().chain([&post.content]);
    texts.flat_map(|text| braid_text::hashtags(text)).unique().take(MOST_TAGS).collect()
}
