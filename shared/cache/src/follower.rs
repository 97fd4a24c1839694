//! Catches up with the change log on behalf of the requests of one runtime.
//!
//! Each request needs a read of the log that began after it arrived. Those that arrive during one
//! read share the next, so under load a round trip serves many. Every HTTP worker has its own
//! follower and connection, which spares each request a hand-over between threads.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use braid_store::StoreResult;
use tokio::{
    sync::{mpsc, oneshot},
    task::yield_now,
    time::{Instant, interval, sleep},
};

use crate::{Cache, View};

/// An idle follower still reads this often, to notice a lost connection before a request does.
const IDLE_READ: Duration = Duration::from_millis(500);
const RECONNECT_AFTER: Duration = Duration::from_millis(100);

type Waiter = oneshot::Sender<u64>;

#[derive(Clone)]
pub struct Follower {
    cache: Arc<Cache>,
    waiters: mpsc::UnboundedSender<Waiter>,
    /// While the log cannot be read, requests do not wait for it.
    lost: Arc<AtomicBool>,
}

impl Follower {
    /// Starts following on the current runtime, until the last clone is dropped.
    pub fn start(cache: Arc<Cache>) -> Self {
        let (waiters, queue) = mpsc::unbounded_channel();
        let lost = Arc::new(AtomicBool::new(false));
        if cache.is_on() {
            tokio::spawn(follow(cache.clone(), queue, lost.clone()));
        }
        Self { cache, waiters, lost }
    }

    /// A view that shows every write acknowledged before this call. If the log cannot be read, the
    /// view bypasses the cache.
    pub async fn view(&self) -> View {
        let arrived = Instant::now();
        let (waiter, answer) = oneshot::channel();
        let asked = !self.lost.load(Relaxed) && self.waiters.send(waiter).is_ok();
        let position = if asked { answer.await.ok() } else { None };
        View::new(self.cache.clone(), position, arrived)
    }
}

async fn follow(
    cache: Arc<Cache>,
    mut queue: mpsc::UnboundedReceiver<Waiter>,
    lost: Arc<AtomicBool>,
) {
    while let Err(error) = serve(&cache, &mut queue, &lost).await {
        if !lost.swap(true, Relaxed) {
            cache.log.guard().metrics.errors.inc();
            tracing::warn!(store = cache.log.guard().engine, %error, "the change log is lost; reads bypass the cache");
        }
        cache.ledger.lose_sight();
        let mut pause = std::pin::pin!(sleep(RECONNECT_AFTER));
        loop {
            tokio::select! {
                () = &mut pause => break,
                turned_away = queue.recv() => if turned_away.is_none() { return },
            }
        }
    }
}

/// Answers waiters until the connection fails or nobody can ask any more.
async fn serve(
    cache: &Cache,
    queue: &mut mpsc::UnboundedReceiver<Waiter>,
    lost: &AtomicBool,
) -> StoreResult<()> {
    let mut reader = cache.raw_log.reader().await?;
    let mut idle = interval(IDLE_READ);
    idle.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut waiters = Vec::new();
    loop {
        tokio::select! {
            biased;
            count = queue.recv_many(&mut waiters, usize::MAX) => if count == 0 { return Ok(()) },
            _ = idle.tick() => {}
        }
        // Requests that are already at the sockets can still share this read.
        yield_now().await;
        waiters.extend(std::iter::from_fn(|| queue.try_recv().ok()));
        let (asked, started) = (cache.ledger.mark(), Instant::now());
        let reading = reader.read(asked.map_or(0, |mark| mark.number)).await?;
        cache.log.guard().metrics.seconds.observe(started.elapsed().as_secs_f64());
        let position = cache.ledger.apply(asked, &reading);
        lost.store(false, Relaxed);
        for waiter in waiters.drain(..) {
            let _ = waiter.send(position);
        }
    }
}
