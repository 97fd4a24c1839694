//! The words that every service shares: names, ids, sort keys, posts and events.

mod account;
mod event;
mod limit;
mod name;
mod notification;
mod pair;
mod post;
mod preference;
mod skeleton;
mod sort_key;
mod text;

use std::time::{Duration, SystemTime};

pub use account::{Login, Profile, Role, SignUpMode, State, TokenHash};
pub use compact_str::CompactString;
pub use event::{Event, Revised, Revision};
pub use limit::{Limit, LimitSetting, Rate};
pub use name::{MAX_NAME_BYTES, UserKey, UserName, fold};
pub use notification::NotificationId;
pub use pair::{Links, Pair};
pub use post::{MAX_SCORE, MAX_TIMESTAMP, Mark, Mention, Post, PostId, Score, StoredPost, Vote};
pub use preference::{Choice, Preference};
pub use skeleton::Skeleton;
pub use sort_key::{Order, SortKey};
pub use text::{is_blank, is_web_address, is_word};

/// Why a value was refused, in words for whoever sent it. It never quotes the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub &'static str);

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The time in epoch seconds.
pub fn now() -> i64 {
    since_epoch().as_secs().cast_signed()
}

/// The time in epoch microseconds.
pub fn now_micros() -> i64 {
    since_epoch().as_micros() as i64
}

/// Declares a distinct string type that compares as bytes.
macro_rules! string_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(compact_str::CompactString);

        impl $name {
            /// Takes back a value that Braid itself wrote, without checking it again.
            pub fn stored(text: impl Into<compact_str::CompactString>) -> Self {
                Self(text.into())
            }

            #[inline]
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            #[inline]
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}
use string_type;
