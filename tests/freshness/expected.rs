//! The answer that each read should get in one state of the model.
//!
//! Answers are put together as text from pieces made once per state, so that nearly every read is
//! judged by comparing bytes. All text in the model is free of characters that JSON escapes.

use std::{
    cmp::Reverse,
    sync::{Arc, LazyLock},
};

use braid_domain::Order;

use crate::{
    query::{Ask, Query},
    wire::Answer,
    world::{CROWD, GUEST, Post, User, World},
};

pub struct Expected {
    world: World,
    /// In the order of their ids.
    posts: Vec<Shown>,
    top: Vec<usize>,
    new: Vec<usize>,
}

struct Shown {
    post: Arc<Post>,
    gone: bool,
    ups: i64,
    replies: usize,
    parent: Option<usize>,
    /// Both lack the closing brace.
    as_comment: String,
    as_post: String,
}

static CROWD_IN_TASKS: LazyLock<String> = LazyLock::new(|| {
    (0..CROWD)
        .map(|n| format!(r#"{{"name":"crowd{n:03}","profile":"https://example.com/c"}},"#))
        .collect()
});

impl Expected {
    pub fn new(world: World) -> Self {
        let all: Vec<_> = world.posts.values().collect();
        let place = |id: &String| all.binary_search_by(|post| post.id.cmp(id)).ok();
        let parents: Vec<_> = all.iter().map(|post| post.parent.as_ref().and_then(place)).collect();
        // As the contract allows, a deleted account's reply is counted until it is purged.
        let (mut replies, needed) = (vec![0; all.len()], world.needed());
        for (post, parent) in all.iter().zip(&parents) {
            if let Some(parent) = *parent {
                replies[parent] += usize::from(needed.contains(post.id.as_str()));
            }
        }
        let posts: Vec<_> = (0..all.len())
            .map(|at| Shown::new(&world, all[at], parents[at], replies[at]))
            .collect();
        let mut new: Vec<_> = (0..posts.len()).collect();
        new.sort_by_key(|&at| Reverse((posts[at].post.created_at, at)));
        let mut top = new.clone();
        top.sort_by_key(|&at| Reverse(posts[at].ups));
        Self { world, posts, top, new }
    }

    /// An error has no body, and a cursor is given as `true`.
    pub fn answer(&self, query: &Query, limit: usize) -> Answer {
        self.body(query, limit).map_or_else(|status| (status, String::new()), |body| (200, body))
    }

    /// Each post's id and number of replies.
    pub fn reply_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        self.posts.iter().map(|shown| (shown.post.id.as_str(), shown.replies))
    }

    fn body(&self, query: &Query, limit: usize) -> Result<String, u16> {
        let users = &self.world.users;
        let viewer = query.token.as_ref().map(|token| self.signed_in(token)).transpose()?;
        let me = viewer.ok_or(401_u16);
        let people = |crowd: usize, wanted: &dyn Fn(usize) -> bool| {
            let crowd = (0..crowd).map(|n| {
                format!(r#"{{"name":"crowd{n:03}","avatar_url":"https://example.com/c","bio":""}}"#)
            });
            page(crowd.chain(self.active(wanted).map(|at| open_user(&users[at]) + "}")), limit)
        };
        let posts = |order, wanted: &dyn Fn(&Shown) -> bool, ancestors| {
            let thread =
                |shown| self.thread(shown, ancestors, |json, shown| shown.open(json, viewer));
            page(self.sorted(order).filter(|shown| wanted(shown)).map(thread), limit)
        };
        Ok(match &query.ask {
            Ask::Task(task, name) => self.task(*task, name, limit),
            Ask::Me => self.user(self.find(&users[me?].name)?, viewer),
            Ask::User(name) => self.user(self.find(name)?, viewer),
            Ask::Followers(name) => {
                let user = self.find(name)?;
                people(users[user].crowd, &|other| users[other].follows[user])
            }
            Ask::Following(name) => {
                let user = &users[self.find(name)?];
                people(0, &|other| user.follows[other])
            }
            Ask::Blocks => {
                let user = &users[self.find(&users[me?].name)?];
                people(0, &|other| user.blocks[other])
            }
            Ask::Search(start) => people(0, &|other| users[other].name.starts_with(start)),
            Ask::Suggestions => self.suggestions(me?),
            Ask::Post(id) => {
                self.thread(&self.posts[self.visible(id)?], false, |json, it| it.open(json, viewer))
            }
            Ask::Timeline(order) => {
                let user = &users[me?];
                posts(*order, &|shown| shown.is_followed_by(user), true)
            }
            Ask::Authored(name, order) => {
                let author = Some(self.find(name)?);
                posts(*order, &|shown| !shown.gone && shown.post.author == author, false)
            }
            Ask::Community(name, order) => {
                posts(*order, &|shown| !shown.gone && shown.post.community == *name, false)
            }
            Ask::Replies(id, order) => {
                let parent = Some(self.visible(id)?);
                posts(*order, &|shown| shown.parent == parent && shown.is_visible(), false)
            }
        })
    }

    fn task(&self, task: u8, name: &str, limit: usize) -> String {
        let (users, found) = (&self.world.users, self.find(name).ok());
        let followers = || {
            let Some(user) = found else { return String::new() };
            let mut json =
                CROWD_IN_TASKS[..CROWD_IN_TASKS.len() / CROWD * users[user].crowd].to_owned();
            for other in self.active(&|other| users[other].follows[user]) {
                let User { name, avatar, .. } = &users[other];
                json += &format!(r#"{{"name":"{name}","profile":"{avatar}"}},"#);
            }
            json.pop();
            json
        };
        let comments = |wanted: &dyn Fn(&Shown, usize) -> bool, limit| {
            let listed = self
                .sorted(Order::Top)
                .filter(|shown| found.is_some_and(|user| wanted(shown, user)));
            let thread =
                |shown| self.thread(shown, task > 3, |json, it| json.push_str(&it.as_comment));
            listed.take(limit).map(thread).collect::<Vec<_>>().join(",")
        };
        match task {
            2 => format!(r#"{{"followers":[{}]}}"#, followers()),
            3 => {
                let own = |shown: &Shown, user| !shown.gone && shown.post.author == Some(user);
                format!(r#"{{"comments":[{}]}}"#, comments(&own, usize::MAX))
            }
            _ => format!(
                r#"{{"name":"{name}","profile":"{}","followers":[{}],"comments":[{}]}}"#,
                found.map_or("#", |user| &users[user].avatar),
                followers(),
                comments(&|shown, user| shown.is_followed_by(&users[user]), limit)
            ),
        }
    }

    fn user(&self, at: usize, viewer: Option<usize>) -> String {
        let (users, user) = (&self.world.users, &self.world.users[at]);
        let ties = viewer.map_or(String::new(), |me| {
            format!(
                r#","followed_by_me":{},"follows_me":{},"blocked_by_me":{}"#,
                users[me].follows[at], user.follows[me], users[me].blocks[at]
            )
        });
        let (followers, following) =
            (self.follower_count(at), user.follows.iter().filter(|&&on| on).count());
        format!(
            r#"{},"follower_count":{followers},"following_count":{following}{ties}}}"#,
            open_user(user)
        )
    }

    fn suggestions(&self, me: usize) -> String {
        let (users, follows) = (&self.world.users, self.world.users[me].follows);
        let shared =
            |at: usize| (0..=GUEST).filter(|&by| follows[by] && users[by].follows[at]).count();
        let score = |at| if follows.contains(&true) { shared(at) } else { self.follower_count(at) };
        let allowed = |at: usize| {
            at != me && !follows[at] && !self.world.either_blocks(me, at) && score(at) > 0
        };
        let mut ranked: Vec<_> = self.active(&allowed).collect();
        ranked.sort_by_key(|&at| Reverse(score(at)));
        let item = |at| format!(r#"{},"shared":{}}}"#, open_user(&users[at]), shared(at));
        page(ranked.into_iter().map(item), users.len())
    }

    fn thread(&self, shown: &Shown, ancestors: bool, open: impl Fn(&mut String, &Shown)) -> String {
        let mut json = String::with_capacity(1024);
        open(&mut json, shown);
        let mut next = if ancestors { shown.parent } else { None };
        for field in [r#","parent":"#, r#","grand_parent":"#] {
            let Some(at) = next else { break };
            json.push_str(field);
            open(&mut json, &self.posts[at]);
            json.push('}');
            next = self.posts[at].parent;
        }
        json + "}"
    }

    fn sorted(&self, order: Order) -> impl Iterator<Item = &Shown> {
        (if order == Order::Top { &self.top } else { &self.new }).iter().map(|&at| &self.posts[at])
    }

    fn active(&self, wanted: &dyn Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        (0..=GUEST).filter(move |&at| self.world.users[at].active && wanted(at))
    }

    /// A deleted account counts until it is purged.
    fn follower_count(&self, at: usize) -> usize {
        self.world.users[at].crowd + self.world.users.iter().filter(|user| user.follows[at]).count()
    }

    fn signed_in(&self, token: &str) -> Result<usize, u16> {
        let guest = || self.world.tokens.contains(&(token.into(), true)).then_some(GUEST);
        self.world.users.iter().position(|user| user.token == token).or_else(guest).ok_or(401)
    }

    fn find(&self, name: &str) -> Result<usize, u16> {
        self.world.users.iter().position(|user| user.active && user.name == name).ok_or(404)
    }

    fn visible(&self, id: &str) -> Result<usize, u16> {
        let found = self.posts.binary_search_by(|shown| shown.post.id.as_str().cmp(id));
        found.ok().filter(|&at| self.posts[at].is_visible()).ok_or(404)
    }
}

impl Shown {
    fn new(world: &World, post: &Arc<Post>, parent: Option<usize>, replies: usize) -> Self {
        let Post { id, community, created_at, .. } = &**post;
        let author = post.author.map(|at| &world.users[at]).filter(|it| it.active && !post.deleted);
        let votes = |value| post.votes.iter().filter(|&&vote| vote == value).count() as i64;
        let (ups, downs, gone) = (post.imported_ups + votes(1), votes(-1), author.is_none());
        let (uid, content) = author.map_or(("", ""), |user| (&user.name, &post.content));
        let as_comment = format!(
            r#"{{"cid":"{id}","parent_id":"{}","uid":"{uid}","timestamp":"{created_at}","content":"{content}","subreddit":"{community}","ups":{ups},"downs":{downs}"#,
            post.parent.as_deref().unwrap_or_default()
        );
        let time = |seconds| format!(r#""{}""#, jiff::Timestamp::from_second(seconds).unwrap());
        let or_null = |json: Option<String>| json.unwrap_or("null".into());
        let as_post = format!(
            r#"{{"id":"{id}","author":{},"content":"{content}","community":"{community}","created_at":{},"edited_at":{},"ups":{ups},"downs":{downs},"parent_id":{},"reply_count":{replies},"deleted":{gone}"#,
            or_null(
                author.map(|user| format!(r#"{{"name":"{uid}","avatar_url":"{}"}}"#, user.avatar))
            ),
            time(*created_at),
            or_null(post.edited_at.filter(|_| !gone).map(time)),
            or_null(post.parent.as_ref().map(|id| format!(r#""{id}""#))),
        );
        Self { post: post.clone(), gone, ups, replies, parent, as_comment, as_post }
    }

    fn open(&self, json: &mut String, viewer: Option<usize>) {
        json.push_str(&self.as_post);
        if let Some(me) = viewer {
            json.push_str(r#","my_vote":"#);
            json.push_str(["-1", "0", "1"][(self.post.votes[me] + 1) as usize]);
        }
    }

    fn is_visible(&self) -> bool {
        !self.gone || self.replies > 0
    }

    fn is_followed_by(&self, user: &User) -> bool {
        !self.gone && matches!(self.post.author, Some(author) if user.follows[author])
    }
}

fn open_user(User { name, avatar, bio, .. }: &User) -> String {
    format!(r#"{{"name":"{name}","avatar_url":"{avatar}","bio":"{bio}""#)
}

fn page(mut items: impl Iterator<Item = String>, limit: usize) -> String {
    let shown = items.by_ref().take(limit).collect::<Vec<_>>().join(",");
    let cursor = if items.next().is_some() { "true" } else { "null" };
    format!(r#"{{"items":[{shown}],"next_cursor":{cursor}}}"#)
}
