//! One kind of page: a value built from parts, which is kept until one of them changes.
//!
//! A page holds its parts' tags, so a write never has to find the pages that show it.

use std::{sync::Arc, time::Duration};

use bytes::{Buf, BufMut, Bytes};
use compact_str::CompactString;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{
    Cache, Part, Tag, View, Weigh,
    entry::{Life, Tags},
    ledger::Mark,
    table::Kind,
    view::Reads,
};

pub struct Memo<T: Weigh> {
    kind: Kind,
    building: Mutex<HashMap<CompactString, Turn<T>>>,
}

/// Whose turn it is to build a page, and the last build, which the table may have had no room for.
type Turn<T> = Arc<tokio::sync::Mutex<Option<Part<T>>>>;

impl<T: Weigh> Memo<T> {
    pub fn new(cache: &Cache) -> Self {
        Self { kind: cache.new_kind(), building: Mutex::default() }
    }

    /// The page kept under `key`, or else the one that `build` makes from all it reads through its view.
    pub async fn get<E>(
        &self,
        view: &View,
        key: &str,
        build: impl AsyncFnOnce(&View) -> Result<T, E>,
    ) -> Result<Part<T>, E> {
        let page = match view.fresh(self.kind, key) {
            Some(page) => {
                view.count(1, 0);
                page
            }
            // Boxed, so that a hit does not move a builder's large state around.
            None => Box::pin(self.build_once(view, key, build)).await?,
        };
        view.record([&*page.0]);
        Ok(page)
    }

    async fn build_once<E>(
        &self,
        view: &View,
        key: &str,
        build: impl AsyncFnOnce(&View) -> Result<T, E>,
    ) -> Result<Part<T>, E> {
        view.count(0, 1);
        let Some(position) = view.position() else { return build_page(view, build).await };
        let queued = Queued {
            memo: self,
            key,
            turn: self.building.lock().entry(key.into()).or_default().clone(),
        };
        let mut last = queued.turn.lock().await;
        let cache = view.cache();
        if let Some(page) =
            last.as_ref().filter(|page| page.0.is_fresh(&cache.ledger, position, view.now()))
        {
            return Ok(page.clone());
        }
        let page = build_page(view, build).await?;
        cache.insert(self.kind, key, &page, view.now());
        Ok(last.insert(page).clone())
    }
}

async fn build_page<T: Weigh, E>(
    view: &View,
    build: impl AsyncFnOnce(&View) -> Result<T, E>,
) -> Result<Part<T>, E> {
    let (inner, cache) = (view.for_building(), view.cache());
    let value = build(&inner).await?;
    let kept = inner.with_reads(|reads| {
        // Building again soon after a part falls due is what has that part refreshed before it expires.
        let again = reads
            .life
            .due
            .max(view.now())
            .saturating_add(cache.lifetimes(rand::random_range(0.075..0.15)));
        (reads.distinct_tags().into(), reads.life.expires.min(again))
    });
    let (tags, expires) = kept.unwrap_or_default();
    let (position, life) = (view.position().unwrap_or(0), Life { due: u64::MAX, expires });
    Ok(Part::new(value, Tags::Many(tags), position, life, cache.held_bytes.clone()))
}

/// A place in the queue to build a page. The last to leave removes the queue.
struct Queued<'a, T: Weigh> {
    memo: &'a Memo<T>,
    key: &'a str,
    turn: Turn<T>,
}

impl<T: Weigh> Drop for Queued<'_, T> {
    fn drop(&mut self) {
        let mut building = self.memo.building.lock();
        drop(std::mem::take(&mut self.turn));
        if building.get(self.key).is_some_and(|turn| Arc::strong_count(turn) == 1) {
            building.remove(self.key);
        }
    }
}

/// Pages that processes share. A record is a place in the log, the page's tags and its bytes.
impl View {
    /// Offers other processes the page being built, which must have read all its parts by now.
    pub fn share(&self, name: &str, body: &[u8]) {
        let cache = self.cache();
        let Some(mark) = self.position().and_then(|position| cache.ledger.mark_of(position)) else {
            return;
        };
        let Some((tags, expires)) =
            self.with_reads(|reads| (Tag::encode(reads.distinct_tags()), reads.life.expires))
        else {
            return;
        };
        let mut record = Vec::with_capacity(24 + tags.len() + body.len());
        [mark.epoch, mark.number, tags.len() as u64]
            .into_iter()
            .for_each(|number| record.put_u64(number));
        record.put_slice(&tags);
        record.put_slice(body);
        let life =
            Duration::from_millis(expires.saturating_sub(cache.clock(tokio::time::Instant::now())));
        let (log, name) = (cache.log.clone(), name.to_owned());
        cache.options.stores.runtime.spawn(async move {
            log.call(|log| async move { log.keep(&name, &record, life).await }).await
        });
    }

    /// A page that some process shared, if the log proves that none of its parts has changed since.
    pub async fn shared(&self, name: &str) -> Option<Bytes> {
        let (cache, name) = (self.cache(), name.to_owned());
        self.position()?;
        let (mut record, life) =
            self.read(&cache.log, [], |log| async move { log.kept(&name).await }).await.ok()??;
        let mark = Mark { epoch: record.try_get_u64().ok()?, number: record.try_get_u64().ok()? };
        let length = record.try_get_u64().ok()? as usize;
        let tags = Tag::decode(record.get(..length)?);
        if !cache.ledger.unchanged_since(cache.ledger.position_of(mark)?, &tags) {
            return None;
        }
        self.with_reads(|reads: &mut Reads| {
            reads.tags.extend(tags);
            reads.shorten(Life { due: u64::MAX, expires: self.now() + life.as_millis() as u64 });
        });
        Some(record.slice(length..))
    }
}
