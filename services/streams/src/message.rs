//! What webhooks and dead letters say of an event. Each field is named here, so nothing that is added
//! to an event later can get out.

use std::collections::HashMap;

use braid_dataflow::SECOND;
use braid_domain::{Event, PostId, Profile, Revised, State, StoredPost, UserKey};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Streams, Tried, call, entries::Entry, shapes::time, stable_id};

const TEXT_FIELDS: [&str; 6] = ["content", "title", "url", "display_name", "bio", "avatar_url"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Message {
    /// The same however often it is sent.
    pub id: String,
    #[schema(example = "post.created")]
    pub r#type: String,
    #[schema(format = DateTime)]
    pub timestamp: String,
    #[schema(value_type = Object)]
    pub data: Value,
}

/// The profiles of some accounts.
pub struct Profiles(pub HashMap<UserKey, Profile>);

impl Profiles {
    /// An account's own spelling of its name.
    pub fn name(&self, key: &str) -> String {
        self.0.get(&UserKey::stored(key)).map_or(key, |it| it.name.as_str()).into()
    }
}

impl Streams {
    pub(crate) async fn profiles(&self, users: Vec<UserKey>) -> Tried<Profiles> {
        let found = match users.into_iter().unique().collect_vec() {
            users if users.is_empty() => Vec::new(),
            users => call!(self.stores.accounts, profiles(users))?,
        };
        Ok(Profiles(found.into_iter().map(|it| (it.value.key.clone(), it.value)).collect()))
    }

    /// A message for each of the entries, which all have a kind.
    pub(crate) async fn messages(&self, entries: &[&Entry], salt: u64) -> Tried<Vec<Message>> {
        let profiles =
            self.profiles(entries.iter().flat_map(|it| named(&it.event)).collect()).await?;
        let message = |entry: &&Entry| {
            let (kind, data) = (entry.kind().unwrap_or_default(), data(&entry.event, &profiles));
            let cause = match &entry.event {
                Event::Account(account) => json!([account.value.key, entry.revision]),
                Event::Post(stored) => json!(["post", stored.post.id, entry.revision]),
                Event::Vote(it) => json!(["vote", it.value.user, it.value.post, it.revision]),
                Event::Pair(pair) => json!([pair.users, pair.revision]),
                _ => Value::Null,
            };
            let (id, timestamp) = (stable_id("msg", &(salt, cause)), time(entry.time * SECOND));
            Message { id, r#type: kind.into(), timestamp, data }
        };
        Ok(entries.iter().map(message).collect())
    }

    /// A message with its account or post as that is now.
    pub(crate) async fn with_text(&self, message: Message) -> Tried<Message> {
        let field = |name| message.data[name].as_str().unwrap_or_default();
        let event = if message.r#type.starts_with("post.") {
            let ids = vec![PostId::stored(field("id"))];
            call!(self.stores.posts, posts(ids))?.pop().map(Event::Post)
        } else if message.r#type.starts_with("account.") {
            let users = Vec::from_iter(UserKey::parse(field("name")));
            call!(self.stores.accounts, profiles(users))?.pop().map(Event::Account)
        } else {
            None
        };
        let Some(event) = event else { return Ok(message) };
        Ok(Message { data: data(&event, &self.profiles(named(&event)).await?), ..message })
    }
}

impl Message {
    pub fn without_text(mut self) -> Self {
        if let Some(fields) = self.data.as_object_mut() {
            fields.retain(|name, _| !TEXT_FIELDS.contains(&name.as_str()));
        }
        self
    }
}

/// The accounts that an event gives only by their keys.
fn named(event: &Event) -> Vec<UserKey> {
    match event {
        Event::Post(stored) => Vec::from_iter(stored.post.author.clone()),
        Event::Vote(vote) => vec![vote.value.user.clone()],
        Event::Pair(pair) => pair.users.to_vec(),
        _ => Vec::new(),
    }
}

fn data(event: &Event, profiles: &Profiles) -> Value {
    let name = |user: &UserKey| profiles.name(user.as_str());
    match event {
        Event::Account(Revised { value: it, revision }) => json!({
            "name": it.name, "display_name": it.display_name, "bio": it.bio,
            "avatar_url": it.avatar_url, "deleted": it.state == State::Deleted,
            "suspended": it.suspended_until.is_some(), "revision": revision,
        }),
        Event::Post(StoredPost { post, revision, .. }) => {
            let author = post.author.as_ref().and_then(|author| profiles.0.get(author));
            let deleted = post.deleted || author.is_some_and(|it| it.state == State::Deleted);
            let removed = post.removed || author.is_some_and(|it| it.suspended_until.is_some());
            let shown = (!deleted && !removed).then_some(post);
            json!({
                "id": post.id, "parent_id": post.parent,
                "author": shown.and_then(|it| it.author.as_ref()).map(name),
                "community": Some(&post.community).filter(|it| !it.is_empty()),
                "content": shown.map_or("", |it| &it.content),
                "title": shown.map(|it| &it.title), "url": shown.map(|it| &it.url),
                "created_at": time(post.created_at * SECOND),
                "deleted": deleted, "removed": removed, "revision": revision,
            })
        }
        Event::Vote(Revised { value: vote, revision }) => json!({
            "name": name(&vote.user), "post_id": vote.post, "value": vote.value,
            "cast_at": vote.at.map(time), "revision": revision,
        }),
        Event::Pair(pair) => {
            let follows = [(0, 1), (1, 0)].map(|(from, to)| {
                json!({
                    "follower": name(&pair.users[from]), "followee": name(&pair.users[to]),
                    "follows": pair.links[from].follows,
                    "since": pair.links[from].followed_at.map(time),
                })
            });
            json!({"edges": follows, "revision": pair.revision})
        }
        _ => Value::Null,
    }
}
