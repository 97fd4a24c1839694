//! The reads. Each is a struct of what was asked, and one function over any source.

mod communities;
mod events;
mod feed;
mod lookups;
mod notifications;
mod paging;
mod people;
mod posts;
mod search;
mod shape;
mod shown;
mod suggestions;
mod tasks;
mod thread;
mod trending;

pub use communities::{Communities, Subscriptions};
pub(crate) use events::{Deliver, Delivery};
pub use lookups::{
    FindLogin, FindPair, FindPost, FindPreference, FindStanding, FindUser, FindUsers, FoundPost,
    HasPosts, Intent, Standing,
};
pub use notifications::Notifications;
pub use paging::{MAX_LIMIT, Paging, cursor};
pub use people::{Neighbours, NewUser, SearchUsers, ShowUser};
pub use posts::{Feed, Posts, ShowPost, ShowWritten};
pub use search::SearchPosts;
pub use suggestions::Suggestions;
pub use tasks::{TOP_USER_FOLLOWERS, TaskComments, TaskFollowers, TaskProfile, TaskTimeline};
pub use thread::Thread;
pub use trending::{Trend, Trending, TrendingCommunities, TrendingPosts, TrendingTags};
