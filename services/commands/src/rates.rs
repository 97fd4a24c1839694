//! Rate limits, as leaky buckets in Redis. Embedded storage has no Redis, and a login is checked even
//! while Redis is down, so then each process counts for itself.

use std::{
    net::{IpAddr, Ipv6Addr},
    time::{Duration, Instant},
};

use braid_domain::{Limit, Rate};
use braid_journal::{Draw, Drawn};
use quick_cache::sync::Cache;

use crate::{Commands, Error, Result, buckets::Buckets};

/// A refusal is repeated for this long without asking Redis, so that a flood costs no more than reads do.
/// It is short, since a bucket can also be given back to.
const REFUSALS_LAST: Duration = Duration::from_secs(1);

/// Where a request came from.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    pub address: IpAddr,
    /// A whole site may be behind the address: it is loopback or a configured proxy.
    pub shared: bool,
    /// Tells the connections from one peer apart.
    pub port: u16,
}

/// How a bucket stands after a request.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub limit: Limit,
    pub rate: Rate,
    level: Duration,
}

pub(crate) struct Rates {
    own: Buckets,
    refusals: Cache<(Limit, String), (Instant, Quota)>,
}

impl Client {
    /// One IPv6 subscriber has a whole /64.
    pub fn network(self) -> IpAddr {
        match self.address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

impl Quota {
    /// How many more requests would be let through now.
    pub fn remaining(&self) -> u128 {
        self.window().saturating_sub(self.level).as_millis() / self.rate.each.as_millis()
    }

    /// How long until one more than that would be.
    pub fn wait(&self) -> Duration {
        let next = self.rate.each * (self.remaining() as u32 + 1);
        (self.level + next).saturating_sub(self.window())
    }

    /// How long a full bucket takes to drain.
    pub fn window(&self) -> Duration {
        self.rate.each * self.rate.burst
    }
}

impl Rates {
    pub fn new() -> Self {
        Self { own: Buckets::new(), refusals: Cache::new(10_000) }
    }
}

impl Commands {
    /// Counts one request of a subject, such as an account, or refuses it. Gives `None` if there is no limit.
    pub async fn charge(&self, limit: Limit, subject: &str) -> Result<Option<Quota>> {
        self.count(limit, subject, 1).await
    }

    /// The same for a request that can be told from all others by `request`. A repeat counts as a retry instead.
    pub async fn charge_once(
        &self,
        limit: Limit,
        subject: &str,
        request: &[&[u8]],
    ) -> Result<Option<Quota>> {
        let Some((quota, has_paid)) = self.draw(limit, subject, 1, Some(request)).await else {
            return Ok(None);
        };
        if has_paid {
            return self.charge(Limit::Retry, subject).await.map(|_| Some(quota));
        }
        judge(quota, 1).map(Some)
    }

    /// Refuses a subject that `charge` would, but counts nothing.
    pub(crate) async fn check_rate(&self, limit: Limit, subject: &str) -> Result<()> {
        self.count(limit, subject, 0).await.map(drop)
    }

    pub(crate) async fn refund(&self, limit: Limit, subject: &str, requests: u32) {
        self.rates.refusals.remove(&(limit, subject.into()));
        self.draw(limit, subject, -i64::from(requests), None).await;
    }

    async fn count(&self, limit: Limit, subject: &str, requests: u32) -> Result<Option<Quota>> {
        let (key, asked) = ((limit, subject.to_owned()), Instant::now());
        if let Some((at, quota)) = self.rates.refusals.get(&key)
            && asked - at < REFUSALS_LAST.min(quota.wait())
        {
            return Err(Error::Throttled(Quota { level: quota.level - (asked - at), ..quota }));
        }
        let Some((quota, _)) = self.draw(limit, subject, requests.into(), None).await else {
            return Ok(None);
        };
        judge(quota, requests)
            .map(Some)
            .inspect_err(|_| self.rates.refusals.insert(key, (asked, quota)))
    }

    /// Gives the quota as it was before, and whether the request had paid already.
    async fn draw(
        &self,
        limit: Limit,
        subject: &str,
        requests: i64,
        request: Option<&[&[u8]]>,
    ) -> Option<(Quota, bool)> {
        let rate = limit.rate(&self.options.limits)?;
        // The hashes are keyed, so that Redis learns no name, address or text.
        let hash = |parts: &[&[u8]]| {
            hex::encode(&self.options.key.sign(&[&[&b"limit"[..]], parts].concat())[..12])
        };
        let each = rate.each.as_millis() as i64;
        let draw = Draw {
            bucket: format!("{limit}:{}", hash(&[subject.as_bytes()])),
            cost: each * requests,
            most: each * i64::from(rate.burst),
            receipt: request.map(hash),
        };
        let asked = draw.clone();
        let shared =
            self.stores.journal.tail.call(|tail| async move { tail.draw(asked).await }).await;
        let Drawn { level, has_paid } =
            shared.ok().flatten().unwrap_or_else(|| self.rates.own.draw(draw, Instant::now()));
        Some((Quota { limit, rate, level: Duration::from_millis(level.cast_unsigned()) }, has_paid))
    }
}

fn judge(before: Quota, requests: u32) -> Result<Quota> {
    if before.remaining() == 0 {
        return Err(Error::Throttled(before));
    }
    Ok(Quota { level: before.level + before.rate.each * requests, ..before })
}
