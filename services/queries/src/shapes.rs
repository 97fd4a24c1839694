//! The JSON of answers. These types both write it and describe it in `/openapi.json`.

use braid_domain::CompactString;
use braid_replica::{Html, Text};
use serde::Serialize;
use utoipa::ToSchema;

use crate::json::{Digits, List, Time};

#[derive(Serialize, ToSchema)]
pub struct Page<T: ToSchema> {
    pub items: Vec<T>,
    /// Send it as `cursor` for the next page. It is null only at the end.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Author<'a> {
    /// It never changes, and is the same on every process.
    #[schema(value_type = String)]
    pub id: Text<'a>,
    pub name: &'a str,
    /// Empty for none.
    #[schema(value_type = String)]
    pub display_name: Text<'a>,
    /// Empty for none.
    #[schema(value_type = String)]
    pub avatar_url: Text<'a>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedUser<'a> {
    #[serde(flatten)]
    pub author: Author<'a>,
    #[schema(value_type = String)]
    pub bio: Text<'a>,
    /// Present when signed in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followed_by_me: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct User<'a> {
    #[serde(flatten)]
    pub listed: ListedUser<'a>,
    pub follower_count: u64,
    pub following_count: u64,
    /// Present for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false, pattern = "^(moderator|admin)$")]
    pub role: Option<&'static str>,
    /// Present, and true, while it is suspended. Only moderators then get its avatar, bio and display name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub suspended: bool,
    /// Present when signed in, like the next two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows_me: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by_me: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub muted_by_me: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Suggestion<'a> {
    #[serde(flatten)]
    pub listed: ListedUser<'a>,
    /// How many of those whom I follow follow them.
    pub shared: u32,
}

#[derive(Serialize, ToSchema)]
pub struct Post<'a> {
    /// Null if the post is deleted, hidden, removed or by nobody.
    #[schema(required)]
    pub author: Option<Author<'a>>,
    pub id: &'a str,
    /// It may name a post that does not exist.
    #[schema(required)]
    pub parent_id: Option<&'a str>,
    #[schema(required)]
    pub community: Option<&'a str>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub edited_at: Option<Time>,
    pub ups: i64,
    pub downs: i64,
    #[schema(value_type = String)]
    pub content: Text<'a>,
    /// The content's Markdown, as HTML that is safe to put in a page.
    #[schema(value_type = String)]
    pub content_html: Html<'a>,
    #[schema(required, value_type = Option<String>)]
    pub title: Option<Text<'a>>,
    #[schema(required, value_type = Option<String>)]
    pub url: Option<Text<'a>>,
    pub reply_count: u64,
    pub deleted: bool,
    /// True for a placeholder that a block or a mute leaves.
    pub hidden: bool,
    /// True if a moderator removed it or suspended its author. Only moderators get its author and text.
    pub removed: bool,
    /// Present, and true, if nobody may reply beneath it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub locked: bool,
    /// Present when signed in.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = -1, maximum = 1)]
    pub my_vote: Option<i8>,
}

/// An ancestor that does not exist is left out.
#[derive(Serialize, ToSchema)]
pub struct TimelinePost<'a> {
    #[serde(flatten)]
    pub post: Post<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent: Option<Post<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub grand_parent: Option<Post<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct Thread<'a> {
    /// The nearest 100, from the root down.
    pub ancestors: Vec<Post<'a>>,
    /// Null for a parent that is not stored.
    #[schema(required)]
    pub post: Option<Post<'a>>,
    /// The descendants, depth first.
    pub items: Vec<Descendant<'a>>,
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Descendant<'a> {
    #[serde(flatten)]
    pub post: Post<'a>,
    /// 1 for a direct reply.
    pub depth: u32,
}

#[derive(Serialize, ToSchema)]
pub struct Community<'a> {
    pub name: &'a str,
    pub post_count: u32,
    /// False when signed out.
    pub subscribed: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Trend {
    /// How far `accounts` is above what is usual for the subject.
    pub score: f64,
    /// The distinct accounts that acted on it in the last hour.
    pub accounts: u64,
}

#[derive(Serialize, ToSchema)]
pub struct TrendingName<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub trend: Trend,
}

#[derive(Serialize, ToSchema)]
pub struct TrendingPost<'a> {
    #[serde(flatten)]
    pub post: Post<'a>,
    #[serde(flatten)]
    pub trend: Trend,
}

#[derive(Serialize, ToSchema)]
pub struct Notifications<'a> {
    pub unread_count: u64,
    pub items: Vec<Notification<'a>>,
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Notification<'a> {
    pub id: String,
    #[schema(pattern = "^(reply|mention|follow)$")]
    pub kind: &'static str,
    pub actor: ListedUser<'a>,
    /// The reply, or the post that mentions me.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub post: Option<Post<'a>>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    pub read: bool,
}

#[derive(Serialize, ToSchema)]
pub struct TaskProfile<'a> {
    pub name: &'a str,
    /// The avatar's address.
    #[schema(value_type = String)]
    pub profile: Text<'a>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskFollowers {
    #[schema(value_type = Vec<TaskProfile>)]
    pub followers: List<CompactString>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskComment<'a> {
    pub uid: &'a str,
    pub cid: &'a str,
    pub parent_id: &'a str,
    pub subreddit: &'a str,
    /// Epoch seconds.
    #[schema(value_type = String)]
    pub timestamp: Digits,
    pub ups: i64,
    pub downs: i64,
    #[schema(value_type = String)]
    pub content: Text<'a>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskComments {
    #[schema(value_type = Vec<TaskComment>)]
    pub comments: List<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskThread<'a> {
    #[serde(flatten)]
    pub comment: TaskComment<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub parent: Option<TaskComment<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub grand_parent: Option<TaskComment<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskTimeline<'a> {
    #[serde(flatten)]
    pub profile: TaskProfile<'a>,
    #[schema(value_type = Vec<TaskProfile>)]
    pub followers: List<CompactString>,
    pub comments: Vec<TaskThread<'a>>,
}
