//! Reads the journal, and works out what happened from events, which give only an entity's new state.

use braid_dataflow::SECOND;
use braid_domain::{Event, PostId, Revision, State, now};
use braid_journal::{Batch, Position, Reading};
use std::collections::HashMap;

use crate::{Streams, Tried, call};

pub const EVENTS_AT_ONCE: u64 = 1000;
/// A restored row starts at revision 0 again. So revision 1 is a creation only while it is this young.
const YOUNG_SECONDS: i64 = 24 * 3600;

/// Every type that [`Entry::kind`] gives.
pub const KINDS: [&str; 8] = [
    "account.created",
    "account.updated",
    "account.deleted",
    "post.created",
    "post.updated",
    "post.deleted",
    "vote.updated",
    "follow.updated",
];

pub struct Entry {
    pub number: u64,
    /// When it was appended, in epoch seconds.
    pub time: i64,
    /// The journal puts an account's or a post's newest state in the place of older ones.
    pub event: Event,
    /// The revision that such an event had at first.
    pub revision: Option<Revision>,
}

impl Streams {
    /// The entries after a position, up to the number `last`, and their end. `None` if the position is lost.
    pub(crate) async fn read(
        &self,
        after: Position,
        last: u64,
    ) -> Tried<Option<(Vec<Entry>, Position)>> {
        let journal = &self.stores.journal.store;
        let limit = last.saturating_sub(after.number).min(EVENTS_AT_ONCE) as usize;
        let Reading::Events(Batch { events, end }) = call!(journal, read(after, limit))? else {
            return Ok(None);
        };
        let (range, mut times, mut revisions) =
            (after.number + 1..=end.number, HashMap::new(), HashMap::new());
        if !events.is_empty() {
            times.extend(call!(journal, times(numbers = range.clone()))?);
        }
        if events.iter().any(|event| matches!(event, Event::Account(_) | Event::Post(_))) {
            revisions.extend(call!(journal, revisions(numbers = range.clone()))?);
        }
        let entries = range.zip(events).map(|(number, event)| {
            let time = times.remove(&number).unwrap_or_else(now);
            Entry { number, time, event, revision: revisions.remove(&number) }
        });
        Ok(Some((entries.collect(), end)))
    }

    /// The position before the first event that was appended at or after a time in microseconds.
    pub(crate) async fn position_at(&self, time: i64, head: u64) -> Tried<Position> {
        let (journal, mut low, mut high) = (&self.stores.journal.store, 0, head);
        while low < high {
            let middle = (low + high).div_ceil(2);
            match call!(journal, find(middle))? {
                (_, appended) if appended * SECOND < time => low = middle,
                _ => high = middle - 1,
            }
        }
        Ok(call!(journal, find(low))?.0)
    }
}

impl Entry {
    /// What happened, unless it is private or only follows from another event.
    pub fn kind(&self) -> Option<&'static str> {
        let is_young = |created_at: i64| self.time - created_at < YOUNG_SECONDS;
        let is_first = self.revision == Some(1);
        Some(match &self.event {
            Event::Account(account) => match account.value.state {
                State::Reserved => return None,
                _ if self.revision == Some(0) => return None,
                State::Deleted if self.revision == Some(account.revision) => "account.deleted",
                // A deleted account keeps no time.
                State::Deleted if is_first => "account.created",
                _ if is_first && account.value.created_at.is_some_and(is_young) => {
                    "account.created"
                }
                _ => "account.updated",
            },
            Event::Post(stored) => {
                let (post, is_newest) = (&stored.post, self.revision == Some(stored.revision));
                let is_changed = post.edited_at.is_some() || post.removed || post.locked;
                let is_live =
                    PostId::made_at(post.id.as_str()).is_some() && is_young(post.created_at);
                match self.revision {
                    Some(0) => "post.created",
                    _ if is_newest && post.deleted => "post.deleted",
                    _ if is_first && is_live && !(is_newest && is_changed) => "post.created",
                    _ => "post.updated",
                }
            }
            Event::Vote(_) => "vote.updated",
            Event::Pair(_) => "follow.updated",
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use braid_domain::{Post, StoredPost};

    use super::*;

    #[test]
    fn a_post_is_created_once_whatever_state_the_journal_gives() {
        let live = Post { id: PostId::generate(1, 1), created_at: 100, ..Post::default() };
        let imported = Post { id: PostId::stored("t1_a"), ..live.clone() };
        let edited = Post { edited_at: Some(101), ..live.clone() };
        let deleted = live.clone().into_tombstone();
        // The post, its revision when appended and now, the time of appending, and the type.
        for (post, first, revision, time, kind) in [
            (&live, 1, 1, 100, "created"),
            (&imported, 0, 0, 1 << 30, "created"),
            (&edited, 1, 2, 100, "created"),
            (&deleted, 1, 3, 100, "created"),
            (&deleted, 2, 3, 101, "updated"),
            (&deleted, 3, 3, 102, "deleted"),
            // After an import or a restore, revision 1 is the first change.
            (&imported, 1, 1, 100, "updated"),
            (&edited, 1, 1, 101, "updated"),
            (&deleted, 1, 1, 101, "deleted"),
            (&live, 1, 1, 1 << 30, "updated"),
        ] {
            let event = Event::Post(StoredPost { post: post.clone(), revision, score_revision: 0 });
            let entry = Entry { number: 1, time, event, revision: Some(first) };
            assert_eq!(entry.kind(), Some(&*format!("post.{kind}")), "{post:?} {first} {revision}");
        }
    }
}
