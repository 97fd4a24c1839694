//! One client's stream, as the bytes of server-sent events.

use std::{
    io::Write,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    time::Duration,
};

use braid_domain::{Login, now};
use tokio::{
    sync::{Notify, OwnedSemaphorePermit},
    time::{Instant, sleep, timeout, timeout_at},
};

use super::{Live, Signal, window::EventId};
use crate::{Deliver, Delivery, Error, FindLogin, FindStanding, Result, View};

/// Shorter than a proxy's usual patience. It is also how a client that has gone is noticed.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const OPEN_WITHIN: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(1);
const ANNOUNCEMENTS_AT_ONCE: usize = 200;
/// The last quarter of the places is for users who have fewer streams than this.
const FEW_STREAMS: usize = 8;
const NOTHING_DUE: u64 = u64::MAX;

pub struct Stream {
    live: Arc<Live>,
    login: Login,
    signal: Arc<Signal>,
    /// `None` for an id from the client that is not one.
    last: Option<EventId>,
    keep_alive_at: Instant,
    _place: OwnedSemaphorePermit,
}

impl Stream {
    /// Without an id, it has every event that is acknowledged after this returns.
    pub async fn open(live: &Arc<Live>, login: Login, last_id: Option<&str>) -> Result<Self> {
        let _place = live.places.clone().try_acquire_owned().map_err(|_| Error::TooManyStreams)?;
        let signal = Arc::new(Signal { due: AtomicU64::new(0), wake: Notify::new() });
        let own = {
            let mut streams = live.streams.write();
            let own = streams.entry(login.user.clone()).or_default();
            own.push(signal.clone());
            own.len()
        };
        let mut stream = Self {
            live: live.clone(),
            login,
            signal,
            last: None,
            keep_alive_at: Instant::now(),
            _place,
        };
        if own > FEW_STREAMS && live.places.available_permits() < live.most_streams / 4 {
            return Err(Error::TooManyStreams);
        }
        live.opened.notify_one();
        let (_, head) = live.replica.read_journal().await.ok_or(Error::NoReplica)?;
        let mut progress = live.read_up_to.subscribe();
        let reached = timeout(OPEN_WITHIN, progress.wait_for(|end| *end >= Some(head))).await;
        reached.map(drop).map_err(|_| Error::NoReplica)?;
        stream.last = last_id.map_or(Some(live.window.read().id(head, true)), |id| id.parse().ok());
        Ok(stream)
    }

    /// Returns when [`Self::next`] may have something to do.
    pub async fn wait(&self) {
        let left =
            Duration::from_secs((self.login.expires_at - now()).clamp(0, 3600).cast_unsigned());
        let _ =
            timeout_at(self.keep_alive_at.min(Instant::now() + left), self.signal.wake.notified())
                .await;
    }

    /// The next bytes to send, which may be none, or `None` at the end.
    pub async fn next(&mut self, view: &View) -> Option<Vec<u8>> {
        if self.live.closed.load(SeqCst) || self.login.expires_at <= now() {
            return None;
        }
        let mut bytes = Vec::new();
        let outcome = match self.may_go_on(view).await {
            Ok(false) | Err(Error::NoUser) => return None,
            Ok(true) => self.write_events(view, &mut bytes).await,
            Err(error) => Err(error),
        };
        if outcome.is_err() {
            sleep(RETRY_AFTER).await;
            self.signal.wake.notify_one();
        }
        if bytes.is_empty() && self.keep_alive_at <= Instant::now() {
            // An id with no data is no event, but the client resumes from it.
            bytes.extend(self.last.map_or(":\n\n".into(), |id| format!(":\nid: {id}\n\n")).bytes());
        }
        if !bytes.is_empty() {
            self.keep_alive_at = Instant::now() + KEEP_ALIVE;
        }
        Some(bytes)
    }

    /// A service key's stream also ends when the key may no longer act for the user.
    async fn may_go_on(&self, view: &View) -> Result<bool> {
        Ok(match view.get(FindLogin(self.login.token)).await? {
            Some(key) if key.is_key() => {
                view.get(FindStanding(self.login.user.clone())).await?.is_ordinary()
            }
            login => login.is_some(),
        })
    }

    async fn write_events(&mut self, view: &View, to: &mut Vec<u8>) -> Result<()> {
        let (due, last, announcements, end) = {
            let window = self.live.window.read();
            let due = self.signal.due.swap(NOTHING_DUE, SeqCst);
            let last = match self.last {
                Some(last) if due <= last.number.saturating_add(1) => Some(last),
                _ if due == 0 => None,
                _ => Some(window.id((due - 1).min(window.end), true)),
            };
            let Some(last) = last.filter(|&last| window.follows(last)) else {
                let id = *self.last.insert(window.id(window.end, true));
                return Ok(write!(to, "id: {id}\nevent: reset\ndata: {{}}\n\n")?);
            };
            let (announcements, end) =
                window.after(last.number - u64::from(!last.is_whole), ANNOUNCEMENTS_AT_ONCE);
            (due, last, announcements, end)
        };
        let (deliveries, stopped) = match announcements.is_empty() {
            true => Default::default(),
            false => {
                let delivered =
                    view.get(Deliver { user: self.login.user.clone(), announcements }).await;
                delivered.inspect_err(|_| _ = self.signal.due.fetch_min(due, SeqCst))?
            }
        };
        let (window, end) = (self.live.window.read(), stopped.unwrap_or(end));
        for Delivery { number, is_post, json } in deliveries {
            if number > last.number || !is_post {
                let kind = if is_post { "post" } else { "notification" };
                write!(to, "id: {}\nevent: {kind}\ndata: ", window.id(number, !is_post))?;
                to.extend([&json[..], b"\n\n"].concat());
            }
        }
        self.last = Some(window.id(end, true));
        if end < window.end {
            self.signal.due.fetch_min(end + 1, SeqCst);
            self.signal.wake.notify_one();
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let mut streams = self.live.streams.write();
        if let Some(own) = streams.get_mut(&self.login.user) {
            own.retain(|signal| !Arc::ptr_eq(signal, &self.signal));
            if own.is_empty() {
                streams.remove(&self.login.user);
            }
        }
    }
}
