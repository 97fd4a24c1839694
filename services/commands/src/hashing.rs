//! Bounds password hashing to half the cores, so that a flood of logins cannot stall timelines, and
//! shares those cores fairly, so that it cannot shut out real logins either.
//!
//! Each attempt counts against its connection, its name and, unless a site shares it, its address. A
//! right password takes that back. Whoever has least against them goes first, and is turned away last.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use braid_domain::UserKey;
use parking_lot::Mutex;
use tokio::{sync::oneshot, time::timeout};

use crate::{Client, Error, Result, buckets::Buckets};

/// Half of the requests that may be in progress by default.
const MOST_WAITING: usize = 512;
const WAIT_WITHIN: Duration = Duration::from_secs(30);
/// For how long an attempt counts, in milliseconds.
const ATTEMPT: i64 = 60_000;

pub(crate) struct Hashing {
    queue: Arc<Mutex<Queue>>,
    attempts: Buckets,
}

#[derive(Default)]
struct Queue {
    free_cores: usize,
    arrivals: u64,
    /// By what counts against them, and then by arrival.
    waiting: BTreeMap<(u64, u64), oneshot::Sender<Turn>>,
}

/// The use of a core, which passes to the next in line when this is dropped.
pub(crate) struct Turn(Option<Arc<Mutex<Queue>>>);

impl Hashing {
    pub fn new() -> Self {
        Self::on(std::thread::available_parallelism().map_or(1, |cores| cores.get() / 2).max(1))
    }

    fn on(free_cores: usize) -> Self {
        Self {
            queue: Arc::new(Mutex::new(Queue { free_cores, ..Queue::default() })),
            attempts: Buckets::new(),
        }
    }

    /// Waits for a core. With no client, it is Braid's or an operator's own work.
    pub async fn turn(&self, user: &UserKey, client: Option<Client>) -> Result<Turn> {
        let levels = names(user, client).map(|name| self.attempts.add(&name, ATTEMPT));
        let rank = levels.map(|level| level.cast_unsigned().div_ceil(ATTEMPT as u64)).sum();
        let (sender, turn) = oneshot::channel();
        {
            let mut queue = self.queue.lock();
            if queue.free_cores > 0 {
                queue.free_cores -= 1;
                return Ok(Turn(Some(self.queue.clone())));
            }
            queue.arrivals += 1;
            let place = (rank, queue.arrivals);
            queue.waiting.retain(|_, waiter| !waiter.is_closed());
            queue.waiting.insert(place, sender);
            if queue.waiting.len() > MOST_WAITING {
                queue.waiting.pop_last();
            }
        }
        timeout(WAIT_WITHIN, turn).await.ok().and_then(|turn| turn.ok()).ok_or(Error::Busy)
    }

    /// Takes back an attempt whose password was right.
    pub fn forgive(&self, user: &UserKey, client: Client) {
        names(user, Some(client)).for_each(|name| _ = self.attempts.add(&name, -ATTEMPT));
    }
}

fn names(user: &UserKey, client: Option<Client>) -> impl Iterator<Item = String> {
    client.into_iter().flat_map(move |client| {
        let network = client.network();
        let own = [format!("{network} port {}", client.port), format!("{network} name {user}")];
        own.into_iter().chain((!client.shared).then(|| network.to_string()))
    })
}

impl Turn {
    /// The core stays taken until the hash ends, even if the client has gone.
    pub async fn run<T: Send + 'static>(
        self,
        hash: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        tokio::task::spawn_blocking(move || (hash(), self).0).await.map_err(|_| Error::Busy)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let Some(shared) = self.0.take() else { return };
        loop {
            let mut queue = shared.lock();
            let Some((_, next)) = queue.waiting.pop_first() else { return queue.free_cores += 1 };
            // A turn that is sent to someone who is just leaving is dropped by the send, and takes this lock.
            drop(queue);
            match next.send(Self(Some(shared.clone()))) {
                Ok(()) => return,
                Err(mut unwanted) => unwanted.0 = None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, poll};

    use super::*;

    #[tokio::test]
    async fn a_newcomer_goes_before_a_flood_that_has_filled_the_queue() {
        for shared in [true, false] {
            let (hashing, names) = (
                Hashing::on(1),
                Vec::from_iter((0..=600).map(|n| UserKey::stored(format!("u{n}")))),
            );
            let from = |address: &str, port| {
                Some(Client { address: address.parse().unwrap(), shared, port })
            };
            // A shared address is told apart by its connections, and any other by itself.
            let port = |number: usize| if shared { number % 200 } else { number } as u16;
            for (number, name) in names.iter().enumerate().take(200) {
                hashing.turn(name, from("2001:db8::1", port(number))).await.unwrap();
            }
            let running = hashing.turn(&names[0], None).await.unwrap();
            let mut flood = Vec::new();
            for (number, name) in names[..600].iter().enumerate() {
                let mut attempt = Box::pin(hashing.turn(name, from("2001:db8::2", port(number))));
                flood.extend(
                    tokio::task::unconstrained(async { poll!(&mut attempt) })
                        .await
                        .is_pending()
                        .then_some(attempt),
                );
            }
            assert_eq!(hashing.queue.lock().waiting.len(), MOST_WAITING);
            let address = if shared { "2001:db8::1" } else { "2001:db8:0:1::1" };
            let mut real = Box::pin(hashing.turn(&names[600], from(address, 999)));
            assert!(poll!(&mut real).is_pending());
            drop(running);
            let turn = tokio::task::unconstrained(real).now_or_never().unwrap().unwrap();
            drop((flood, turn));
            assert_eq!(hashing.queue.lock().free_cores, 1);
        }
    }
}
