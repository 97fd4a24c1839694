//! Dead letters: listing, retrying and expiring them.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use braid_commands::Actor;
use braid_dataflow::HOUR;
use braid_domain::now_micros;
use braid_queries::{Paging, cursor, shapes::Page};

use crate::{DeadLetter, Error, LetterKind, Letters, Result, Streams, Tried, call, shapes};

const KEPT_FOR: i64 = 14 * 24 * HOUR;
const MOST_COUNTED: u64 = 100_000;
const TIDY_EVERY: Duration = Duration::from_secs(5);

impl Streams {
    pub async fn letters(
        &self,
        kind: Option<LetterKind>,
        paging: Paging,
    ) -> Result<Page<shapes::DeadLetter>> {
        let (which, after) = (kind.map_or(Letters::All, Letters::Kind), paging.after('d')?);
        let mut letters = call!(self.store, letters(which, after, limit = paging.limit + 1))?;
        let next_cursor = paging.cut(&mut letters).map(|it| cursor('d', &(it.created_at, &it.id)));
        let shape = |letter: DeadLetter| {
            let kind = letter.kind();
            let DeadLetter { id, webhook: webhook_id, retrying, reason, tries, message, .. } =
                letter;
            let created_at = shapes::time(letter.created_at);
            shapes::DeadLetter {
                id,
                kind,
                created_at,
                webhook_id,
                reason,
                tries,
                retrying,
                message,
            }
        };
        Ok(Page { items: letters.into_iter().map(shape).collect(), next_cursor })
    }

    /// Has the process that holds its webhook try it once more.
    pub async fn retry_letter(&self, actor: &Actor, id: String) -> Result<()> {
        if self.letter(&id).await?.webhook.is_none() {
            let why = "a late event's windows are closed: `braid admin scan` takes it into account";
            return Err(Error::Conflict(why));
        }
        self.commands.log(actor, "retry_dead_letter", &id, "").await?;
        Ok(call!(self.store, mark_letters(which = Letters::Id(id))).map(drop)?)
    }

    pub async fn delete_letter(&self, actor: &Actor, id: String) -> Result<()> {
        self.letter(&id).await?;
        self.commands.log(actor, "delete_dead_letter", &id, "").await?;
        Ok(self.delete_letters(Letters::Id(id)).await?)
    }

    pub(crate) async fn delete_letters(&self, all: Letters) -> Tried {
        while call!(self.store, delete_letters(which = all.clone()))? > 0 {}
        Ok(())
    }

    /// Counts the letters and drops the old ones, for ever.
    pub(crate) async fn keep_letters(self: Arc<Self>) {
        loop {
            let kinds = [LetterKind::Webhook, LetterKind::LateEvent];
            for (kind, gauge) in kinds.into_iter().zip(&self.metrics.dead_letters) {
                if let Ok(count) = call!(self.store, count_letters(kind, most = MOST_COUNTED)) {
                    gauge.store(count.cast_signed(), Relaxed);
                }
            }
            let _ = self.delete_letters(Letters::OlderThan(now_micros() - KEPT_FOR)).await;
            tokio::time::sleep(TIDY_EVERY).await;
        }
    }

    async fn letter(&self, id: &str) -> Result<DeadLetter> {
        let which = Letters::Id(id.into());
        call!(self.store, letters(which, after = None, limit = 1))?.pop().ok_or(Error::NoLetter)
    }
}
