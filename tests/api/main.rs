//! What users see: real HTTP and real commands, on the four databases and on embedded storage.
//!
//! A namespace costs schema changes and a login costs a hash, so one test holds related checks.
#![allow(clippy::unwrap_used)]

/// Declares each `async fn NAME(Site)` of the calling module as `embedded::NAME` and `real::NAME`.
macro_rules! on_both_back_ends {
    ($($test:ident),+ $(,)?) => {
        on_both_back_ends!(@ embedded, Embedded, "on", $($test),+);
        on_both_back_ends!(@ real, Real, "on", $($test),+);
    };
    (@ $module:ident, $back_end:ident, $cache:literal, $($test:ident),+) => {
        mod $module {
            $(#[tokio::test]
            async fn $test() {
                let site = braid_tests::Site::new(braid_tests::BackEnd::$back_end);
                super::$test(site.with("BRAID_CACHE", $cache)).await;
            })+
        }
    };
}

/// The same, and as `fan_out::NAME` on the four databases with no replica.
macro_rules! on_every_source {
    ($($test:ident),+ $(,)?) => {
        on_both_back_ends!($($test),+);
        on_both_back_ends!(@ fan_out, Real, "off", $($test),+);
    };
}

mod access;
mod accounts;
mod agreement;
mod commands;
mod communities;
mod events;
mod export;
mod feeds;
mod fixture;
mod flags;
mod graph;
mod harness;
mod http;
mod keys;
mod limits;
mod moderation;
mod names;
mod notifications;
mod posts;
mod preconditions;
mod replica;
mod search;
mod sign_up;
mod storage;
mod tasks;
mod threads;
mod trending;
mod visibility;
mod webhooks;
