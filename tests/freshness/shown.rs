//! Posts and users as JSON, for one viewer. Each object lacks its closing brace, so that fields can be added.

use std::sync::Arc;

use braid_domain::UserKey;

use crate::{
    query::Sort,
    world::{GUEST, Post, User, World},
};

pub struct Shown {
    pub post: Arc<Post>,
    pub gone: bool,
    pub replies: usize,
    pub parent: Option<usize>,
    pub as_comment: String,
    votes: [i64; 2],
    /// As it is, and as a placeholder.
    as_post: [String; 2],
}

pub struct Viewer<'a> {
    pub me: Option<usize>,
    world: &'a World,
    mutes_count: bool,
}

impl Shown {
    pub fn new(world: &World, post: &Arc<Post>, parent: Option<usize>, replies: usize) -> Self {
        let Post { id, community, created_at, .. } = &**post;
        let author = post.author.map(|at| &world.users[at]).filter(|it| it.active && !post.deleted);
        let votes = |value| post.votes.iter().filter(|&&vote| vote == value).count() as i64;
        let (ups, downs, gone) = (post.imported_ups + votes(1), votes(-1), author.is_none());
        let (uid, content) = author.map_or(("", ""), |user| (&user.name, &post.content));
        let as_comment = format!(
            r#"{{"uid":"{uid}","cid":"{id}","parent_id":"{}","subreddit":"{community}","timestamp":"{created_at}","ups":{ups},"downs":{downs},"content":"{content}""#,
            post.parent.as_deref().unwrap_or_default()
        );
        let time = |seconds| format!(r#""{}""#, jiff::Timestamp::from_second(seconds).unwrap());
        let or_null = |json: Option<String>| json.unwrap_or("null".into());
        let as_post = [false, !gone].map(|hidden| {
            let author = author.filter(|_| !hidden);
            let (content, html) = author.map_or_else(Default::default, |_| (content, format!("<p>{content}</p>")));
            format!(
                r#"{{"author":{},"id":"{id}","parent_id":{},"community":"{community}","created_at":{},"edited_at":{},"ups":{ups},"downs":{downs},"content":"{content}","content_html":"{html}","title":null,"url":null,"reply_count":{replies},"deleted":{gone},"hidden":{hidden},"removed":false"#,
                or_null(author.map(|user| open_author(user) + "}")),
                or_null(post.parent.as_ref().map(|id| format!(r#""{id}""#))),
                time(*created_at),
                or_null(author.and(post.edited_at).map(time)),
            )
        });
        Self { post: post.clone(), gone, replies, parent, as_comment, votes: [ups, downs], as_post }
    }

    pub fn score(&self, sort: Sort) -> i64 {
        let net = self.votes[0] - self.votes[1];
        let boost = ((net.abs() as f64 + 1.0).log10() * 45_000.0).round() as i64;
        [0, self.votes[0], net, self.post.created_at + net.signum() * boost][sort as usize]
    }

    pub fn is_followed_by(&self, user: &User) -> bool {
        !self.gone && matches!(self.post.author, Some(author) if user.follows[author])
    }
}

impl<'a> Viewer<'a> {
    pub fn new(world: &'a World, me: Option<usize>, mutes_count: bool) -> Self {
        Self { me, world, mutes_count }
    }

    pub fn hides(&self, other: usize) -> bool {
        let mutes = |me: usize| self.mutes_count && self.world.users[me].mutes[other];
        self.me.is_some_and(|me| self.world.either_blocks(me, other) || mutes(me))
    }

    pub fn hides_nobody(&self) -> bool {
        !(0..=GUEST).any(|other| self.hides(other))
    }

    pub fn sees(&self, shown: &Shown) -> bool {
        !shown.gone && !shown.post.author.is_some_and(|author| self.hides(author))
    }

    pub fn open(&self, shown: &Shown) -> String {
        let vote = self.me.map(|me| format!(r#","my_vote":{}"#, shown.post.votes[me]));
        [&shown.as_post[usize::from(!self.sees(shown))], vote.as_deref().unwrap_or_default()]
            .concat()
    }

    pub fn listed(&self, at: usize) -> String {
        self.open_user(&self.world.users[at], self.me.map(|me| self.world.users[me].follows[at]))
    }

    /// This one has its closing brace.
    pub fn crowd_member(&self, number: usize) -> String {
        let user = User {
            name: format!("crowd{number:03}"),
            avatar: "https://example.com/c".into(),
            ..User::default()
        };
        self.open_user(&user, self.me.map(|_| false)) + "}"
    }

    fn open_user(&self, user: &User, followed: Option<bool>) -> String {
        let followed = followed.map_or(String::new(), |it| format!(r#","followed_by_me":{it}"#));
        format!(r#"{},"bio":"{}"{followed}"#, open_author(user), user.bio)
    }
}

fn open_author(User { name, avatar, bio, .. }: &User) -> String {
    let id = UserKey::stored(name).id();
    format!(r#"{{"id":"{id}","name":"{name}","display_name":"{bio}","avatar_url":"{avatar}""#)
}
