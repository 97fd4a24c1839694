//! How much of its budget the cache may use, given the memory that the process really holds.
//!
//! An evicted entry leaves a hole that only one of its size can fill. So when reads shift to pages
//! of other sizes, the process grows although the cache keeps to its budget. Evicting more does not
//! shrink it until whole blocks are empty, so the room is cut only while the process is growing.

/// The process should stay within 256 MiB of the budget, and a cut takes a moment to work.
const ALLOWANCE: u64 = 168 << 20;
/// Less growth than this since the last cut may be the work of evicting.
const GROWTH: u64 = 4 << 20;
/// Memory that the cache does not hold could otherwise squeeze it out altogether.
const LEAST: u64 = 64 << 20;

pub(crate) struct Room {
    budget: u64,
    bytes: u64,
    /// What was resident at the last cut, or 0 if the process has been well within bounds since.
    at_last_cut: u64,
}

impl Room {
    pub fn new(budget: u64) -> Self {
        Self { budget, bytes: budget, at_last_cut: 0 }
    }

    /// The room, now that the cache holds `held` bytes and the process `resident`.
    pub fn adjust(&mut self, held: u64, resident: u64) -> u64 {
        if let Some(spare) = (self.budget + ALLOWANCE).checked_sub(resident) {
            self.bytes = self.bytes.max(held + spare);
            if spare >= GROWTH {
                self.at_last_cut = 0;
            }
        } else if resident >= self.at_last_cut + GROWTH {
            (self.bytes, self.at_last_cut) = (self.bytes.min(held - held / 4), resident);
        }
        self.bytes = self.bytes.max(LEAST).min(self.budget);
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    #[test]
    fn a_shift_to_other_sizes_stays_within_256_mib_and_ends_with_the_whole_budget() {
        for budget in [256 * MIB, 1024 * MIB, 16_384 * MIB] {
            let (mut room, mut old, mut new) = (Room::new(budget), budget, 0);
            for _ in 0..20_000 {
                // The worst case: no block of the old size is free until the last entry has gone.
                let resident = 64 * MIB + new + if old > 0 { budget } else { 0 };
                assert!(resident <= budget + 256 * MIB);
                let bytes = room.adjust(old + new, resident);
                new = (new + 2 * MIB).min(bytes);
                old = old.min(bytes - new);
            }
            assert_eq!(new, budget);
        }
    }

    #[test]
    fn a_process_that_is_over_but_not_growing_is_cut_once() {
        let mut room = Room::new(1200 * MIB);
        let cut = room.adjust(1200 * MIB, 1400 * MIB);
        assert_eq!(cut, 900 * MIB);
        for resident in [1401, 1390, 1402, 1368, 1403] {
            assert_eq!(room.adjust(cut, resident * MIB), cut);
        }
        assert_eq!(room.adjust(cut, 1000 * MIB), 1200 * MIB);
    }

    #[test]
    fn other_memory_never_turns_the_cache_off_or_on() {
        for (budget, least) in [(0, 0), (MIB, MIB), (1024 * MIB, LEAST)] {
            assert_eq!(Room::new(budget).adjust(0, 1 << 40), least);
        }
    }
}
