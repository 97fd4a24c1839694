//! Keeps one task running for each webhook that this process holds. Another process takes a webhook
//! over when its lease runs out.

use std::{collections::HashMap, sync::Arc, time::Duration};

use braid_domain::now;
use braid_journal::Position;
use tokio::{sync::watch, task::JoinHandle, time::sleep};

use super::deliver::Delivery;
use crate::{Endpoint, Progress, Streams, Tried, call};

const POLL_EVERY: Duration = Duration::from_millis(250);
const LEASE_SECONDS: i64 = 6;
const RENEW_AFTER_SECONDS: i64 = 2;

/// What there is for a webhook's task to do.
#[derive(Clone, Copy)]
pub struct Work {
    /// The webhook was still there after the journal had reached this.
    pub head: Position,
    pub has_retries: bool,
}

/// Dropping it stops the task.
struct Task {
    work: watch::Sender<Work>,
    handle: JoinHandle<Tried>,
}

impl Streams {
    pub(crate) async fn keep_delivering(self: Arc<Self>, retry_for: Duration) {
        let (holder, mut tasks) = (rand::random(), HashMap::<_, Task>::new());
        loop {
            tasks.retain(|_, task| !task.handle.is_finished());
            // Without an answer the leases may be lost, so every task stops.
            let (head, held) = self.held(holder).await.unwrap_or_default();
            tasks.retain(|id, _| held.iter().any(|it| it.webhook.id == *id));
            for Endpoint { webhook, progress, has_retries, .. } in held {
                let work = Work { head, has_retries };
                let task = tasks.entry(webhook.id.clone()).or_insert_with(|| {
                    let progress = progress.unwrap_or(Progress::starting_at(head));
                    let delivery =
                        Delivery::new(self.clone(), holder, retry_for, webhook, progress);
                    let (work, receiver) = watch::channel(work);
                    Task { work, handle: tokio::spawn(delivery.run(receiver)) }
                });
                task.work.send_replace(work);
            }
            sleep(POLL_EVERY).await;
        }
    }

    /// Takes or renews the leases that are due. Gives the journal's head, and then the webhooks held.
    async fn held(&self, holder: i64) -> Tried<(Position, Vec<Endpoint>)> {
        let head = call!(self.stores.journal.store, head())?;
        let (mut all, now) = (call!(self.store, endpoints())?, now());
        let until = now + LEASE_SECONDS;
        let is_due = |it: &Endpoint| {
            it.leased_until < now
                || it.holder == holder && it.leased_until + RENEW_AFTER_SECONDS <= until
        };
        if all.iter().any(is_due) {
            call!(self.store, lease_webhooks(holder, now, until))?;
            all = call!(self.store, endpoints())?;
        }
        all.retain(|it| it.holder == holder);
        Ok((head, all))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.handle.abort();
    }
}
