//! The shapes of answers, for the API description. The timeline crate writes the answers themselves,
//! and the tests hold them to these shapes.
#![expect(dead_code, reason = "most of these types are only described, never made")]

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Page<T: ToSchema> {
    pub items: Vec<T>,
    /// Send it as `cursor` for the next page. It is null only at the end.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(ToSchema)]
pub struct Author {
    name: String,
    /// Empty for none.
    avatar_url: String,
}

#[derive(ToSchema)]
pub struct ListedUser {
    #[serde(flatten)]
    author: Author,
    bio: String,
}

#[derive(ToSchema)]
pub struct User {
    #[serde(flatten)]
    listed: ListedUser,
    follower_count: u64,
    following_count: u64,
    /// Present when signed in, like the next two.
    followed_by_me: Option<bool>,
    follows_me: Option<bool>,
    blocked_by_me: Option<bool>,
}

#[derive(ToSchema)]
pub struct Suggestion {
    #[serde(flatten)]
    listed: ListedUser,
    /// How many of those whom I follow follow them.
    shared: u32,
}

#[derive(ToSchema)]
pub struct Post {
    id: String,
    /// Null if the post is deleted or by nobody.
    #[schema(required)]
    author: Option<Author>,
    content: String,
    #[schema(required)]
    community: Option<String>,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(required, format = DateTime)]
    edited_at: Option<String>,
    ups: i64,
    downs: i64,
    /// It may name a post that does not exist.
    #[schema(required)]
    parent_id: Option<String>,
    reply_count: u64,
    deleted: bool,
    /// Present when signed in.
    #[schema(minimum = -1, maximum = 1)]
    my_vote: Option<i8>,
}

/// An ancestor that does not exist is left out.
#[derive(ToSchema)]
pub struct TimelinePost {
    #[serde(flatten)]
    post: Post,
    #[schema(nullable = false)]
    parent: Option<Post>,
    #[schema(nullable = false)]
    grand_parent: Option<Post>,
}

#[derive(ToSchema)]
pub struct TaskProfile {
    name: String,
    /// The avatar's address.
    profile: String,
}

#[derive(ToSchema)]
pub struct TaskFollowers {
    followers: Vec<TaskProfile>,
}

#[derive(ToSchema)]
pub struct TaskComment {
    cid: String,
    parent_id: String,
    uid: String,
    /// Epoch seconds.
    timestamp: String,
    content: String,
    subreddit: String,
    ups: i64,
    downs: i64,
}

#[derive(ToSchema)]
pub struct TaskComments {
    comments: Vec<TaskComment>,
}

#[derive(ToSchema)]
pub struct TaskThread {
    #[serde(flatten)]
    comment: TaskComment,
    #[schema(nullable = false)]
    parent: Option<TaskComment>,
    #[schema(nullable = false)]
    grand_parent: Option<TaskComment>,
}

#[derive(ToSchema)]
pub struct TaskTimeline {
    #[serde(flatten)]
    profile: TaskProfile,
    followers: Vec<TaskProfile>,
    comments: Vec<TaskThread>,
}
