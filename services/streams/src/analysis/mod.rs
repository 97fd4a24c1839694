//! Runs the dataflows over the journal, on a thread of their own.
//!
//! Their state is never stored: a process that starts replays the hours that the open windows cover.
//! The watermark follows the times at which events were appended, so a replay refuses the same ones.

mod acts;
mod scan;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use braid_dataflow::{
    Analysis, FlagChange, HOUR, MINUTE, Refusal, SECOND, TrendKind, history_start,
};
use braid_domain::{Event, now_micros};
use braid_journal::Position;
use braid_queries::Trend;
use itertools::Itertools;
pub use scan::Scanned;
use tokio::time::{sleep, timeout};

use crate::{
    Checkpoint, DeadLetter, Error, Result, Streams, Tried, call,
    entries::{EVENTS_AT_ONCE, Entry},
};

const POLL_EVERY: Duration = Duration::from_millis(500);
/// An event may be stored this long after the time that it is given.
const APPEND_WITHIN: i64 = 2 * SECOND;
/// More than a page, since a viewer may not see them all.
const TRENDS_KEPT: usize = 200;
/// An older flag's votes are in no trend and no baseline.
const DISMISSALS_FOR: i64 = 8 * HOUR;

pub type Trends = HashMap<TrendKind, Arc<[Trend]>>;

struct Run<'a> {
    streams: &'a Streams,
    analysis: Analysis,
    position: Position,
    checkpoint: Checkpoint,
    /// What a failing store has yet to take. The next is last.
    changes: Vec<FlagChange>,
    late: Vec<(Entry, Refusal)>,
    dismissed: HashSet<String>,
}

impl Streams {
    /// Best first. A process that has just started is waited for.
    pub async fn trends(&self, kind: TrendKind, within: Duration) -> Result<Arc<[Trend]>> {
        let mut trends = self.trends.subscribe();
        let ready = timeout(within, trends.wait_for(Option::is_some)).await;
        let found = ready.ok().and_then(|it| Some(it.ok()?.as_ref()?.get(&kind)?.clone()));
        found.ok_or(Error::NotReady)
    }

    pub(crate) fn start_analysis(self: Arc<Self>) -> std::io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let run = async move || {
            loop {
                if let Ok(mut run) = Run::resume(&self).await {
                    run.follow().await;
                }
                sleep(POLL_EVERY).await;
            }
        };
        let thread = std::thread::Builder::new().name("streams".into());
        thread.spawn(move || runtime.block_on(run())).map(drop)
    }
}

impl<'a> Run<'a> {
    async fn resume(streams: &'a Streams) -> Tried<Self> {
        let stored = call!(streams.store, checkpoint())?;
        let (head, now) = (call!(streams.stores.journal.store, head())?.number, now_micros());
        // What the journal holds before the streams first run is history, and none of it is late.
        let checkpoint = stored.filter(|it| it.number <= head);
        let checkpoint = checkpoint.unwrap_or(Checkpoint { number: head, watermark: now });
        if stored != Some(checkpoint) {
            call!(streams.store, save_checkpoint(checkpoint))?;
        }
        let from = history_start(checkpoint.watermark.min(now));
        let position = streams.position_at(from, head).await?;
        let (analysis, (changes, late, dismissed)) = (Analysis::new(from), Default::default());
        Ok(Self { streams, analysis, position, checkpoint, changes, late, dismissed })
    }

    /// Ends if the position is lost.
    async fn follow(&mut self) {
        loop {
            let step = self.step().await;
            self.streams.metrics.watermark.store(self.analysis.watermark(), Relaxed);
            match step {
                Ok(None) => return,
                Ok(Some(true)) => {}
                Ok(Some(false)) | Err(_) => sleep(POLL_EVERY).await,
            }
        }
    }

    /// Gives whether more is waiting.
    async fn step(&mut self) -> Tried<Option<bool>> {
        let (asked, is_replay) = (now_micros(), self.position.number < self.checkpoint.number);
        let last = if is_replay { self.checkpoint.number } else { u64::MAX };
        let Some((entries, end)) = self.streams.read(self.position, last).await? else {
            return Ok(None);
        };
        let is_full = entries.len() as u64 == EVENTS_AT_ONCE;
        let has_more = is_full || end.number == last;
        self.push(entries, is_replay).await?;
        self.position = end;
        if !has_more {
            self.analysis.idle(asked - APPEND_WITHIN);
            self.share_trends().await?;
        } else if end.number == last {
            // The dataflows withdraw only what they have reported, and the stored flags are as of here.
            self.take_changes();
        }
        self.store(!has_more).await.map(|()| Some(has_more))
    }

    /// Takes all of the entries, or fails with none taken.
    async fn push(&mut self, entries: Vec<Entry>, is_replay: bool) -> Tried {
        let of = |test: fn(&Entry) -> bool| {
            entries.iter().filter(|it| test(it)).map(|it| &it.event).collect_vec()
        };
        let context = self.streams.context(&of(is_act), &of(is_change)).await?;
        for entry in entries {
            let appended = entry.time * SECOND;
            if is_act(&entry) {
                self.analysis.idle(appended);
                let refused = self.analysis.push(context.acts(&entry.event), appended);
                // A pair's later events repeat its old follows.
                let may_repeat = matches!(&entry.event, Event::Pair(pair) if pair.revision > 1);
                if let Some(refused) =
                    refused.into_iter().next().filter(|_| !is_replay && !may_repeat)
                {
                    self.late.push((entry, refused.reason));
                }
            } else if let Some((subject, hidden)) =
                context.sight(&entry.event).filter(|_| is_change(&entry))
            {
                self.analysis.hide(subject, hidden, appended);
            }
        }
        Ok(())
    }

    async fn share_trends(&mut self) -> Tried {
        let now = now_micros();
        let dismissed = call!(self.streams.store, dismissed(since = now - DISMISSALS_FOR))?;
        let dismissed = HashSet::from_iter(dismissed);
        for id in dismissed.symmetric_difference(&self.dismissed) {
            self.analysis.dismiss(id, dismissed.contains(id), now);
        }
        self.dismissed = dismissed;
        self.take_changes();
        let trends = [TrendKind::Community, TrendKind::Tag, TrendKind::Post].map(|kind| {
            let best = self.analysis.trends(kind, TRENDS_KEPT).into_iter();
            (kind, best.map(|it| Trend::new(it.name, it.score, it.accounts)).collect())
        });
        self.streams.trends.send_replace(Some(trends.into()));
        Ok(())
    }

    fn take_changes(&mut self) {
        self.changes.splice(..0, withdrawals_first(self.analysis.changes(now_micros())).rev());
    }

    async fn store(&mut self, is_caught_up: bool) -> Tried {
        let (streams, has_results) = (self.streams, self.late.len() + self.changes.len() > 0);
        if !self.late.is_empty() {
            let entries = self.late.iter().map(|(entry, _)| entry).collect_vec();
            let messages = streams.messages(&entries, 0).await?.into_iter().zip(&self.late);
            let letter = |(message, (_, refusal)): (_, &(_, _))| {
                let reason = match refusal {
                    Refusal::Late => "it came more than the allowed lateness after its time",
                    Refusal::Future => "its time is in the future",
                };
                DeadLetter::new(None, message, reason.into(), 0)
            };
            let letters = messages.map(letter).collect();
            streams.metrics.late_events.inc_by(call!(streams.store, add_letters(letters))?);
            self.late.clear();
        }
        while let Some(change) = self.changes.last() {
            streams.store_change(change.clone()).await?;
            self.changes.pop();
        }
        let reached =
            Checkpoint { number: self.position.number, watermark: self.analysis.watermark() };
        if is_caught_up && (has_results || reached.watermark > self.checkpoint.watermark + MINUTE) {
            call!(streams.store, save_checkpoint(reached))?;
            self.checkpoint = reached;
        }
        Ok(())
    }
}

/// A flag whose id changes is withdrawn and raised, and the old one must not be in the new one's way.
fn withdrawals_first(changes: Vec<FlagChange>) -> impl DoubleEndedIterator<Item = FlagChange> {
    changes.into_iter().sorted_by_key(|change| matches!(change, FlagChange::Raised(_)))
}

fn is_act(entry: &Entry) -> bool {
    match &entry.event {
        Event::Vote(vote) => vote.value.voided.is_none(),
        Event::Pair(_) => true,
        _ => entry.kind() == Some("post.created"),
    }
}

fn is_change(entry: &Entry) -> bool {
    matches!(entry.event, Event::Account(_) | Event::Post(_))
        && entry.kind().is_some_and(|kind| !kind.ends_with(".created"))
}
