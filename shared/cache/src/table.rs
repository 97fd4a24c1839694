//! The table of entries, and the choice of which to evict.
//!
//! It evicts what has gone unused the longest, with two refinements. An entry that was never used a
//! second time ages faster, so a run of one-off pages does not push out the parts that all share.
//! And a part that a page points to is passed over, since evicting it would free nothing. Cache
//! libraries cannot see that, and evict those parts first because a page's hits do not touch them.

use std::{
    any::Any,
    hash::BuildHasher,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use compact_str::CompactString;
use foldhash::{HashMap, fast::RandomState};
use parking_lot::RwLock;

/// So many that sweeping one holds up its readers for a fraction of a millisecond.
const SHARDS: usize = 512;
const SAMPLE: usize = 2048;
/// A sweep takes about this fraction of the entries from each shard that it visits.
const SWEPT_PART: usize = 8;
const AGES_FASTER: u64 = 2;
/// Uses closer together than this many milliseconds are not told apart, which spares a write.
const GRAIN: u64 = 64;

/// Tells apart the keys of different [`Parts`](crate::Parts) and [`Memo`](crate::Memo)s.
pub(crate) type Kind = usize;

pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

pub(crate) struct Table {
    shards: Box<[Shard]>,
    hasher: RandomState,
}

/// One map for each kind.
type Shard = RwLock<Vec<HashMap<CompactString, Slot>>>;

struct Slot {
    entry: Erased,
    /// Twice the time of the last use, plus one if that was not the first.
    used: AtomicU64,
}

impl Table {
    pub fn new() -> Self {
        Self {
            shards: (0..SHARDS).map(|_| RwLock::default()).collect(),
            hasher: RandomState::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.read().iter().map(HashMap::len).sum::<usize>()).sum()
    }

    /// Finds an entry. Given the time, this counts as a use.
    pub fn get(&self, kind: Kind, key: &str, now: Option<u64>) -> Option<Erased> {
        let shard = self.shard(key).read();
        let slot = shard.get(kind)?.get(key)?;
        if let Some(now) = now.filter(|&now| now >= slot.used.load(Relaxed) / 2 + GRAIN) {
            slot.used.store(2 * now + 1, Relaxed);
        }
        Some(slot.entry.clone())
    }

    /// Gives back the entry that was replaced, to be freed outside the lock.
    pub fn insert(&self, kind: Kind, key: &str, entry: Erased, now: u64) -> Option<Erased> {
        let mut shard = self.shard(key).write();
        if shard.len() <= kind {
            shard.resize_with(kind + 1, HashMap::default);
        }
        match shard[kind].get_mut(key) {
            Some(slot) => Some(std::mem::replace(&mut slot.entry, entry)),
            None => shard[kind]
                .insert(key.into(), Slot { entry, used: (2 * now).into() })
                .map(|slot| slot.entry),
        }
    }

    /// Evicts the most idle entries from one shard after another, from `hand` on, until there is
    /// `enough` room or each shard was visited. Gives how many went.
    pub fn sweep(&self, hand: &mut usize, now: u64, enough: impl Fn() -> bool) -> u64 {
        let (cutoff, mut count) = (self.cutoff(*hand, now), 0);
        for _ in (0..SHARDS).take_while(|_| !enough()) {
            *hand = (*hand + 1) % SHARDS;
            let mut evicted = Vec::new();
            for map in self.shards[*hand].write().iter_mut() {
                evicted.extend(map.extract_if(|_, slot| slot.idleness(now) >= Some(cutoff)));
                if map.len() < map.capacity() / 4 {
                    map.shrink_to_fit();
                }
            }
            count += evicted.len() as u64;
        }
        count
    }

    /// How idle the most idle of a sample of entries are.
    fn cutoff(&self, first: usize, now: u64) -> u64 {
        let mut sample = Vec::new();
        for shard in self.shards.iter().cycle().skip(first + 1).take(SHARDS) {
            sample.extend(
                shard.read().iter().flat_map(HashMap::values).filter_map(|slot| slot.idleness(now)),
            );
            if sample.len() >= SAMPLE {
                break;
            }
        }
        sample.sort_unstable();
        sample.iter().rev().nth(sample.len() / SWEPT_PART).copied().unwrap_or(0)
    }

    fn shard(&self, key: &str) -> &Shard {
        &self.shards[self.hasher.hash_one(key) as usize % SHARDS]
    }
}

impl Slot {
    /// `None` while a page or a request holds the entry. That is no use of it, so the parts of an
    /// idle page follow it out.
    fn idleness(&self, now: u64) -> Option<u64> {
        let used = self.used.load(Relaxed);
        let idleness = now.saturating_sub(used / 2) * if used % 2 == 1 { 1 } else { AGES_FASTER };
        (Arc::strong_count(&self.entry) == 1).then_some(idleness)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_and_one_off_entries_go_first_and_held_ones_only_once_released() {
        let table = Table::new();
        let keys = |group: &'static str| (0..100).map(move |number| format!("{group}{number}"));
        let left = |group| keys(group).filter(|key| table.get(0, key, None).is_some()).count();
        for (group, inserted, used) in [
            ("held", 0, None),
            ("idle", 0, Some(1000)),
            ("once", 8500, None),
            ("busy", 0, Some(8000)),
        ] {
            for key in keys(group) {
                table.insert(0, &key, Arc::new(()), inserted);
                table.get(0, &key, used);
            }
        }
        let held: Vec<_> = keys("held").map(|key| table.get(0, &key, None)).collect();
        let sweep_down_to = |size| {
            while table.len() > size {
                table.sweep(&mut 0, 10_000, || false);
            }
            ["held", "idle", "once", "busy"].map(left)
        };
        assert_eq!(sweep_down_to(300), [100, 0, 100, 100]);
        assert_eq!(sweep_down_to(200), [100, 0, 0, 100]);
        assert_eq!(sweep_down_to(100), [100, 0, 0, 0]);
        drop(held);
        keys("busy").for_each(|key| _ = table.insert(0, &key, Arc::new(()), 8000));
        assert_eq!(sweep_down_to(100), [0, 0, 0, 100]);
    }
}
