//! Delivers one webhook's messages, one at a time and in the journal's order.
//!
//! The journal is the queue, so a write does nothing for webhooks, and an endpoint holds up nobody else.
//! The place in it is stored after each message, so a crash repeats at most that one.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBuilder};
use braid_domain::{now, now_micros};
use itertools::Itertools;
use tokio::{sync::watch, time::sleep};

use super::{covers, lease::Work};
use crate::{
    DeadLetter, Letters, Message, Progress, Streams, Tried, Webhook, call, entries::Entry,
    shapes::time, stable_id,
};

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(60))
    .with_jitter()
    .without_max_times();
/// The tries that even an overdue message gets, by how many were given up just before it. Beyond
/// these, the rest of the batch gets none, or an endpoint that hangs would fall behind without end.
const LEAST_TRIES: [u32; 3] = [3, 1, 1];
/// A message that has waited longer gets its text again, in case that was taken back.
const FRESH_FOR: Duration = Duration::from_secs(5);
const RETRIES_AT_ONCE: usize = 100;

pub struct Delivery {
    streams: Arc<Streams>,
    holder: i64,
    retry_for: Duration,
    webhook: Webhook,
    progress: Progress,
    given_up: usize,
}

impl Delivery {
    pub fn new(
        streams: Arc<Streams>,
        holder: i64,
        retry_for: Duration,
        webhook: Webhook,
        progress: Progress,
    ) -> Self {
        Self { streams, holder, retry_for, webhook, progress, given_up: 0 }
    }

    /// Ends when a store fails, and is then started again from what was stored.
    pub async fn run(mut self, mut work: watch::Receiver<Work>) -> Tried {
        self.save().await?;
        while work.changed().await.is_ok() {
            let Work { head, has_retries } = *work.borrow_and_update();
            if has_retries {
                self.retry_letters().await?;
            }
            let mut is_behind = self.progress.position != head;
            while is_behind {
                self.read_on(head.number).await?;
                is_behind = self.progress.position.number < head.number;
            }
        }
        Ok(())
    }

    async fn read_on(&mut self, head: u64) -> Tried {
        let Some((entries, end)) = self.streams.read(self.progress.position, head).await? else {
            return self.skip_gap().await;
        };
        let is_wanted = |kind| self.webhook.kinds.iter().any(|wanted| covers(wanted, kind));
        let is_due =
            |it: &&Entry| it.number > self.progress.done && it.kind().is_some_and(is_wanted);
        let entries = entries.iter().filter(is_due).collect_vec();
        let messages = self.streams.messages(&entries, self.progress.salt).await?;
        let (mut letters, read) = (Vec::new(), Instant::now());
        self.given_up = self.given_up.min(1);
        for (entry, message) in entries.into_iter().zip(messages) {
            let until = entry.time + self.retry_for.as_secs().cast_signed();
            if self.given_up >= LEAST_TRIES.len() && now() >= until {
                let reason = "the endpoint failed for the messages before this one".into();
                letters.push(DeadLetter::new(Some(&self.webhook), message, reason, 0));
                continue;
            }
            let is_stale = read.elapsed() > FRESH_FOR;
            let message = if is_stale { self.streams.with_text(message).await? } else { message };
            letters.extend(self.deliver(message, until).await?);
            self.advance(entry.number, std::mem::take(&mut letters)).await?;
        }
        self.progress.position = end;
        self.advance(end.number, letters).await
    }

    /// Tries until the time `until`, and gives a dead letter if that was in vain.
    async fn deliver(&mut self, mut message: Message, until: i64) -> Tried<Option<DeadLetter>> {
        let least = LEAST_TRIES.get(self.given_up).copied().unwrap_or(1);
        let (mut tries, mut pauses) = (1, PAUSES.build());
        while let Err(reason) = self.send(&message).await {
            if tries >= least && now() >= until {
                self.given_up += 1;
                return Ok(Some(DeadLetter::new(Some(&self.webhook), message, reason, tries)));
            }
            self.save().await?;
            sleep(pauses.next().unwrap_or_default()).await;
            (message, tries) = (self.streams.with_text(message).await?, tries + 1);
        }
        self.given_up = 0;
        Ok(None)
    }

    /// Stops at the first failure, so that new messages get their turn.
    async fn retry_letters(&mut self) -> Tried {
        let (streams, id) = (self.streams.clone(), self.webhook.id.clone());
        for letter in call!(streams.store, retries(id, limit = RETRIES_AT_ONCE))? {
            if let Err(reason) = self.send(&streams.with_text(letter.message.clone()).await?).await
            {
                let letter =
                    DeadLetter { retrying: false, reason, tries: letter.tries + 1, ..letter };
                call!(streams.store, update_letter(letter))?;
                break;
            }
            call!(streams.store, delete_letters(which = Letters::Id(letter.id)))?;
        }
        self.save().await
    }

    /// Goes on from the next event that the journal has, and leaves a dead letter that says so.
    async fn skip_gap(&mut self) -> Tried {
        let lost = self.progress.position;
        let (next, _) = call!(self.streams.stores.journal.store, find(number = lost.number))?;
        let (id, timestamp) = (stable_id("msg", &lost), time(now_micros()));
        let message = Message { id, r#type: "gap".into(), timestamp, data: serde_json::json!({}) };
        let reason = "events were missed: the journal was restored, or no longer has them".into();
        let letter = DeadLetter::new(Some(&self.webhook), message, reason, 0);
        tracing::warn!(webhook = %self.webhook.id, "a webhook has missed events");
        self.progress = Progress::starting_at(next);
        self.advance(next.number, vec![letter]).await
    }

    async fn send(&mut self, message: &Message) -> Result<(), String> {
        let (sent, metrics) =
            (self.streams.sender.send(&self.webhook, message).await, &self.streams.metrics);
        if sent.is_ok() { &metrics.delivered } else { &metrics.failed_tries }.inc();
        self.progress.last_error = sent.clone().err();
        sent
    }

    async fn advance(&mut self, done: u64, mut letters: Vec<DeadLetter>) -> Tried {
        if let Some(first) = letters.first().map(|it| it.created_at) {
            // They are retried in the order of these times, so no two may have the same.
            letters.iter_mut().zip(first..).for_each(|(letter, time)| letter.created_at = time);
            call!(self.streams.store, add_letters(letters))?;
        }
        self.progress.done = self.progress.done.max(done);
        self.save().await
    }

    async fn save(&self) -> Tried {
        let (id, holder, progress) = (self.webhook.id.clone(), self.holder, self.progress.clone());
        call!(self.streams.store, save_progress(id, holder, progress))
    }
}
