//! Voiding votes, and undoing that.
//!
//! A voided vote is a withdrawn one that remembers its value. A user's own next vote replaces the whole
//! row, so an undo can never overwrite it.

use braid_domain::{Event, PostId, Revised, UserKey, Vote};
use braid_store::Outcome;
use futures::future::try_join_all;

use crate::{Commands, Result};

const VOTES_AT_ONCE: usize = 32;

impl Commands {
    /// Voids those of some votes that stand, or puts back those that are voided. It can be repeated.
    pub async fn void_votes(&self, votes: Vec<(UserKey, PostId)>, void: bool) -> Result<()> {
        for some in votes.chunks(VOTES_AT_ONCE).map(<[_]>::to_vec) {
            let held = self.stores.posts.call(|store| async move { store.find_votes(some).await });
            try_join_all(held.await?.into_iter().map(|vote| self.void_vote(vote, void))).await?;
        }
        Ok(())
    }

    async fn void_vote(
        &self,
        Revised { value: old, revision }: Revised<Vote>,
        void: bool,
    ) -> Result<()> {
        let new = match (old.value, old.voided) {
            (value @ (1 | -1), _) if void => Vote { value: 0, voided: Some(value), ..old },
            (0, Some(value)) if !void => Vote { value, ..old },
            _ => return Ok(()),
        };
        let written =
            self.write(&self.stores.posts, |store| async move { store.vote(new, revision).await });
        // Otherwise the post is deleted, or a later write has come first.
        if let Outcome::Written((vote, score)) = written.await? {
            self.stores.journal.send(vec![Event::Vote(vote), Event::Score(score)]).await?;
        }
        Ok(())
    }
}
