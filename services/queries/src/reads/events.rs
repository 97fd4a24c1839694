//! What some announcements mean for one user's stream.

use std::sync::Arc;

use braid_domain::UserKey;

use super::{
    notifications::{seen, shape},
    people::user_number,
    shape::with_ancestors,
    shown::{Shown, find_post},
};
use crate::{
    Query, Result, Source, json,
    live::{Announcement, Subject},
    viewer::{Place, Viewer},
};

/// A stream holds about this much for a client that is slow.
const BYTES_AT_ONCE: usize = 16 << 10;

#[derive(Clone)]
pub struct Deliver {
    pub user: UserKey,
    pub announcements: Vec<Arc<Announcement>>,
}

pub struct Delivery {
    /// In the journal.
    pub number: u64,
    pub is_post: bool,
    pub json: Vec<u8>,
}

impl Query for Deliver {
    /// With the number that it stopped after, if it stopped early.
    type Output = (Vec<Delivery>, Option<u64>);

    async fn run(&self, source: &impl Source) -> Result<Self::Output> {
        let (at, me) = (source.replica()?, user_number(source, &self.user)?);
        let viewer = Viewer::find(source, Some(&self.user), Place::Feed).await?;
        let (mut all, mut bytes) = (Vec::<Delivery>::new(), 0);
        for Announcement { number, id, subject } in self.announcements.iter().map(Arc::as_ref) {
            let mut add = |is_post, json: Vec<u8>| {
                bytes += json.len();
                all.push(Delivery { number: *number, is_post, json });
            };
            if let Subject::Post(post) = subject
                && let Some(post) =
                    find_post(source, &viewer, post.as_str()).await?.filter(Shown::is_visible)
                && at.is_at_home(&post.post, me)?
            {
                for post in with_ancestors(source, &viewer, &[post]).await? {
                    add(true, json::to_vec(&post)?);
                }
            }
            if let Some(found) = at.notification(me, *id)? {
                for shaped in
                    shape(source, &viewer, me, &seen(source, &viewer, &[found]).await?).await?
                {
                    add(false, json::to_vec(&shaped)?);
                }
            }
            if bytes >= BYTES_AT_ONCE {
                return Ok((all, Some(*number)));
            }
        }
        Ok((all, None))
    }
}
