//! Leaky buckets in this process's memory. Redis runs the same rule as a script.

use std::time::{Duration, Instant};

use braid_journal::{Draw, Drawn};
use parking_lot::Mutex;
use quick_cache::unsync::Cache;

/// When each will be empty.
pub(crate) struct Buckets(Mutex<Cache<String, Instant>>);

impl Buckets {
    pub fn new() -> Self {
        Self(Mutex::new(Cache::new(100_000)))
    }

    pub fn draw(&self, Draw { bucket, cost, most, receipt }: Draw, now: Instant) -> Drawn {
        let mut all = self.0.lock();
        let level_of =
            |name: &str| all.get(name).map_or(0, |at| at.duration_since(now).as_millis() as i64);
        let receipt = receipt.map(|receipt| format!("{bucket}{receipt}"));
        let (level, has_paid) =
            (level_of(&bucket), receipt.as_deref().is_some_and(|it| level_of(it) > 0));
        if !has_paid && (cost < 0 || cost > 0 && level + cost <= most) {
            all.insert(bucket, now + Duration::from_millis((level + cost).max(0).cast_unsigned()));
            receipt.into_iter().for_each(|receipt| all.insert(receipt, now + Draw::RECEIPTS_LAST));
        }
        Drawn { level, has_paid }
    }

    /// Adds to a bucket that has no top, or takes from it, and gives its level before.
    pub fn add(&self, bucket: &str, cost: i64) -> i64 {
        self.draw(
            Draw { bucket: bucket.into(), cost, most: i64::MAX, receipt: None },
            Instant::now(),
        )
        .level
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_stretch_of_time_lets_more_through_than_the_burst_and_the_rate(
            burst in 1..10i64, each in 1..500i64, gaps in prop::collection::vec(0..300i64, 1..200),
        ) {
            let (buckets, start, mut time, mut passed) = (Buckets::new(), Instant::now(), 0, Vec::new());
            for (number, gap) in (0..).zip(gaps) {
                time += gap;
                let draw = Draw { bucket: "a".into(), cost: each, most: burst * each, receipt: None };
                let level = buckets.draw(draw, start + Duration::from_millis(time as u64)).level;
                let fits = level + each <= burst * each;
                prop_assert!(fits || number >= burst);
                passed.extend(fits.then_some(time));
                for (count, since) in (1..).zip(passed.iter().rev()) {
                    prop_assert!(count <= burst + (time - since) / each);
                }
            }
        }
    }
}
