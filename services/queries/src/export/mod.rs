//! A user's own export. It reads the databases a chunk at a time, so its memory does not grow with the account.

mod archive;

use std::io;

use braid_accounts::{Body, Kind, RecordQuery};
use braid_domain::{Choice, Order, Post, PostId, Preference, Profile, State, UserKey, Vote};
use braid_graph::Relation;
use braid_posts::List;
use braid_replica::Stores;
use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use self::archive::Archive;
use crate::{Error, Result};

const CHUNK: usize = 200;
const END: &[u8] = b"\n]\n";
/// The mark has Excel read it as UTF-8.
const CSV_START: &str =
    "\u{feff}id,created_at,edited_at,community,parent_id,title,url,content,ups,downs,removed\r\n";

#[derive(Serialize)]
struct OwnPost {
    id: String,
    created_at: Option<String>,
    edited_at: Option<String>,
    community: Option<String>,
    parent_id: Option<String>,
    title: Option<String>,
    url: Option<String>,
    content: String,
    ups: i64,
    downs: i64,
    removed: bool,
}

struct Export {
    stores: Stores,
    user: UserKey,
    archive: Archive,
}

/// The bytes of a zip. If a database fails on the way, they end in an error, so no part passes for the whole.
pub async fn export(
    stores: Stores,
    user: UserKey,
) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
    let (sender, mut pieces) = mpsc::channel(1);
    let export = Export { stores, user: user.clone(), archive: Archive::new(sender) };
    let profile = export.profiles(vec![user]).await?.pop().ok_or(Error::NoUser)?;
    // The client is told at once of a database that is down already.
    tokio::try_join!(export.neighbours(Relation::Following, None), export.votes(None))?;
    let work = tokio::spawn(export.write(profile));
    let failure = stream::once(work).filter_map(async |ended| match ended {
        Ok(outcome) => outcome.err().map(Err),
        Err(cause) => Some(Err(io::Error::from(cause).into())),
    });
    Ok(stream::poll_fn(move |context| pieces.poll_recv(context)).map(Ok).chain(failure))
}

impl Export {
    async fn write(
        mut self,
        Profile { key, name, display_name, bio, avatar_url, role, created_at, .. }: Profile,
    ) -> Result<()> {
        let account = json!({
            "id": key.id(), "name": name, "display_name": display_name, "bio": bio,
            "avatar_url": avatar_url, "role": role, "created_at": created_at.and_then(time),
        });
        self.archive.start("account.json", format!("{account:#}\n").as_bytes())?;
        self.list("posts.json", |this, after| Box::pin(this.posts(after))).await?;
        self.posts_as_csv().await?;
        self.list("votes.json", |this, after| Box::pin(this.votes(after))).await?;
        for (name, relation) in [
            ("following.json", Relation::Following),
            ("followers.json", Relation::Followers),
            ("blocks.json", Relation::Blocking),
            ("mutes.json", Relation::Muting),
        ] {
            self.list(name, |this, after| Box::pin(this.neighbours(relation, after))).await?;
        }
        self.list("communities.json", |this, after| Box::pin(this.communities(after))).await?;
        self.list("reports.json", |this, after| Box::pin(this.reports(after))).await?;
        self.archive.finish().await
    }

    /// `read` gives a chunk, and where the next starts unless it was the last.
    async fn list<T: Serialize, K>(
        &mut self,
        name: &str,
        read: impl for<'a> Fn(
            &'a Self,
            Option<K>,
        ) -> futures::future::BoxFuture<'a, Result<(Vec<T>, Option<K>)>>,
    ) -> Result<()> {
        self.archive.start(name, b"[")?;
        let mut after = None;
        loop {
            let (items, next) = read(self, after).await?;
            self.archive.items(items).await?;
            let Some(next) = next else { return self.archive.write(END).await };
            after = Some(next);
        }
    }

    async fn posts_as_csv(&mut self) -> Result<()> {
        self.archive.start("posts.csv", CSV_START.as_bytes())?;
        let mut after = None;
        loop {
            let (posts, next) = self.posts(after).await?;
            let mut table = csv::WriterBuilder::new()
                .has_headers(false)
                .terminator(csv::Terminator::CRLF)
                .from_writer(Vec::new());
            for mut post in posts {
                let optional =
                    [&mut post.community, &mut post.parent_id, &mut post.title, &mut post.url];
                optional
                    .into_iter()
                    .flatten()
                    .chain([&mut post.id, &mut post.content])
                    .for_each(keep_as_text);
                table.serialize(post).map_err(io::Error::from)?;
            }
            self.archive.write(&table.into_inner().map_err(|error| error.into_error())?).await?;
            let Some(next) = next else { return Ok(()) };
            after = Some(next);
        }
    }

    async fn posts(
        &self,
        after: Option<braid_domain::SortKey>,
    ) -> Result<(Vec<OwnPost>, Option<braid_domain::SortKey>)> {
        let owner = vec![self.user.as_str().into()];
        let read = self.stores.posts.call(|store| async move {
            let keys = store.page(List::Author, owner, Order::New, after, CHUNK).await?;
            let ids = keys
                .iter()
                .filter_map(|key| Some(PostId::stored(key.parts(Order::New)?.2)))
                .collect();
            Ok((store.posts(ids).await?, keys.get(CHUNK - 1).cloned()))
        });
        let (posts, next) = read.await?;
        let posts = posts.into_iter().map(|stored| stored.post).filter(|post| !post.deleted);
        Ok((
            posts
                .sorted_by_cached_key(|post| post.sort_key(Order::New))
                .rev()
                .map(own_post)
                .collect(),
            next,
        ))
    }

    async fn votes(&self, after: Option<Vote>) -> Result<(Vec<Value>, Option<Vote>)> {
        let after = after.or(Some(Vote { user: self.user.clone(), ..Vote::default() }));
        let found = self
            .stores
            .posts
            .call(|store| async move { store.scan_votes(after, CHUNK).await })
            .await?;
        let own = found
            .into_iter()
            .map(|it| it.value)
            .filter(|vote| vote.user == self.user)
            .collect_vec();
        let standing = own.iter().filter(|vote| vote.value != 0);
        Ok((
            standing.map(|vote| json!({"post_id": vote.post, "value": vote.value})).collect(),
            own.get(CHUNK - 1).cloned(),
        ))
    }

    async fn neighbours(
        &self,
        relation: Relation,
        after: Option<UserKey>,
    ) -> Result<(Vec<Value>, Option<UserKey>)> {
        let user = self.user.clone();
        let keys = self
            .stores
            .graph
            .call(|store| async move { store.neighbours_page(user, relation, after, CHUNK).await })
            .await?;
        let next = keys.get(CHUNK - 1).cloned();
        Ok((self.profiles(keys).await?.iter().map(|it| json!(it.name)).collect(), next))
    }

    async fn communities(
        &self,
        after: Option<Preference>,
    ) -> Result<(Vec<Value>, Option<Preference>)> {
        let after = after.or(Some(Preference {
            user: self.user.clone(),
            choice: Choice::ReadUpTo(Default::default()),
        }));
        let found = self
            .stores
            .accounts
            .call(|store| async move { store.scan_preferences(after, CHUNK).await })
            .await?;
        let own =
            found.into_iter().map(|it| it.value).filter(|it| it.user == self.user).collect_vec();
        let names = own.iter().filter_map(|it| {
            if let Choice::Subscribed(name) = &it.choice { Some(json!(name)) } else { None }
        });
        Ok((names.collect(), own.get(CHUNK - 1).cloned()))
    }

    /// Without the text that was reported, which is somebody else's.
    async fn reports(&self, before: Option<String>) -> Result<(Vec<Value>, Option<String>)> {
        let query = RecordQuery {
            kind: Kind::Report,
            owner: Some(self.user.clone()),
            before,
            limit: CHUNK,
        };
        let found =
            self.stores.accounts.call(|store| async move { store.records(query).await }).await?;
        let reports = found.iter().filter_map(|record| {
            let Body::Report(it) = &record.body else { return None };
            Some(json!({"created_at": time(record.created_at), "post_id": it.post, "name": it.name, "reason": it.reason}))
        });
        Ok((reports.collect(), found.get(CHUNK - 1).map(|last| last.id.clone())))
    }

    /// Those that are active, in key order.
    async fn profiles(&self, users: Vec<UserKey>) -> Result<Vec<Profile>> {
        let found =
            self.stores.accounts.call(|store| async move { store.profiles(users).await }).await?;
        let active = found.into_iter().map(|it| it.value).filter(|it| it.state == State::Active);
        Ok(active.sorted_by(|a, b| a.key.cmp(&b.key)).collect())
    }
}

/// Only moderators may read a post that is removed.
fn own_post(post: Post) -> OwnPost {
    let post = if post.removed { post.into_tombstone() } else { post };
    OwnPost {
        id: post.id.to_string(),
        created_at: time(post.created_at),
        edited_at: post.edited_at.and_then(time),
        community: (!post.community.is_empty()).then(|| post.community.into()),
        parent_id: post.parent.map(|id| id.to_string()),
        title: post.title,
        url: post.url,
        content: post.content,
        ups: post.ups,
        downs: post.downs,
        removed: post.removed,
    }
}

fn time(seconds: i64) -> Option<String> {
    jiff::Timestamp::from_second(seconds).ok().map(|time| time.to_string())
}

/// A spreadsheet runs a cell that starts with a sign, and turns one such as `007` or `1-2` into a number or a date.
fn keep_as_text(cell: &mut String) {
    if cell.starts_with(|first: char| !first.is_alphabetic()) {
        cell.insert(0, '\'');
    }
}
