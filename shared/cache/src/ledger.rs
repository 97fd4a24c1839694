//! What this process knows of the change log: the position at which each tag last changed.
//!
//! Positions are the process's own and only rise. They follow the log's numbers within an epoch, and
//! on any doubt about the log the floor is raised, which spoils all that was read before.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::{Reading, Tag};

pub(crate) struct Ledger {
    position: AtomicU64,
    floor: AtomicU64,
    changed_at: Box<[AtomicU64]>,
    /// The place in the log that `position` stands for, or `None` if the log was lost sight of.
    mark: Mutex<Option<Mark>>,
}

/// A place in the log that means the same to every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub epoch: u64,
    pub number: u64,
}

impl Ledger {
    pub fn new() -> Self {
        let changed_at = (0..Tag::COUNT).map(|_| AtomicU64::new(0)).collect();
        Self {
            position: AtomicU64::new(0),
            floor: AtomicU64::new(1),
            changed_at,
            mark: Mutex::new(None),
        }
    }

    pub fn position(&self) -> u64 {
        self.position.load(SeqCst)
    }

    pub fn mark(&self) -> Option<Mark> {
        *self.mark.lock()
    }

    /// Whether none of `tags` has changed after `position`.
    pub fn unchanged_since(&self, position: u64, tags: &[Tag]) -> bool {
        position >= self.floor.load(SeqCst)
            && tags.iter().all(|tag| self.changed_at[tag.bucket()].load(SeqCst) <= position)
    }

    /// Makes the next reading spoil everything.
    pub fn lose_sight(&self) {
        *self.mark.lock() = None;
    }

    /// Takes in a reading that was asked for at `asked`, and gives the position reached. Several
    /// connections read the log, so readings may overlap or come late.
    pub fn apply(&self, asked: Option<Mark>, reading: &Reading) -> u64 {
        let mut mark = self.mark.lock();
        let mut position = self.position();
        let went_back =
            asked.is_some_and(|asked| asked.epoch == reading.epoch && asked.number > reading.last);
        let entries = if went_back { &[] } else { &reading.entries[..] };
        let before_first = reading.last.saturating_sub(entries.len() as u64);
        let known = match *mark {
            Some(mark)
                if mark.epoch == reading.epoch && mark.number >= before_first && !went_back =>
            {
                mark.number
            }
            _ => {
                position += 1;
                self.floor.store(position, SeqCst);
                before_first
            }
        };
        for tags in entries.iter().skip((known - before_first) as usize) {
            position += 1;
            for &tag in tags {
                let cell =
                    if tag == Tag::ALL { &self.floor } else { &self.changed_at[tag.bucket()] };
                cell.store(position, SeqCst);
            }
        }
        // The position goes last, so whoever sees it also sees every change up to it.
        self.position.store(position, SeqCst);
        *mark = Some(Mark { epoch: reading.epoch, number: known.max(reading.last) });
        position
    }

    /// The place in the log of one of this process's positions, unless everything was spoiled since.
    pub fn mark_of(&self, position: u64) -> Option<Mark> {
        let guard = self.mark.lock();
        let mark = guard.filter(|_| position >= self.floor.load(SeqCst))?;
        Some(Mark { number: mark.number.checked_sub(self.position() - position)?, ..mark })
    }

    /// A position no later than a place in the log, if that is in this epoch.
    pub fn position_of(&self, place: Mark) -> Option<u64> {
        let guard = self.mark.lock();
        let mark = guard.filter(|mark| mark.epoch == place.epoch)?;
        self.position().checked_sub(mark.number.saturating_sub(place.number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tag(name: &str) -> Tag {
        Tag::new(0, name)
    }

    fn read(ledger: &Ledger, epoch: u64, last: u64, names: &[&str]) -> u64 {
        ledger.apply(
            ledger.mark(),
            &Reading { epoch, last, entries: names.iter().map(|name| vec![tag(name)]).collect() },
        )
    }

    #[test]
    fn a_change_spoils_only_its_own_tag_and_only_what_was_read_before() {
        let ledger = Ledger::new();
        let before = read(&ledger, 1, 5, &[]);
        let after = read(&ledger, 1, 6, &["a"]);
        assert!(!ledger.unchanged_since(before, &[tag("b"), tag("a")]));
        assert!(ledger.unchanged_since(before, &[tag("b")]));
        assert!(ledger.unchanged_since(after, &[tag("a")]));
    }

    #[test]
    fn overlapping_and_late_readings_are_applied_once() {
        let ledger = Ledger::new();
        let start = read(&ledger, 1, 5, &[]);
        let asked = ledger.mark();
        let at_six = read(&ledger, 1, 6, &["a"]);
        let overlap = Reading { epoch: 1, last: 7, entries: vec![vec![tag("a")], vec![tag("b")]] };
        assert_eq!(ledger.apply(asked, &overlap), start + 2);
        assert_eq!(ledger.apply(asked, &Reading { epoch: 1, last: 5, entries: vec![] }), start + 2);
        assert!(ledger.unchanged_since(at_six, &[tag("a")]));
        assert!(!ledger.unchanged_since(at_six, &[tag("b")]));
    }

    #[test]
    fn any_doubt_about_the_log_spoils_everything() {
        let doubts: [fn(&Ledger); 5] = [
            |new_epoch| _ = read(new_epoch, 2, 5, &[]),
            |gap| _ = read(gap, 1, 7, &["x"]),
            |went_back| _ = read(went_back, 1, 4, &["x"]),
            |reconnect| {
                reconnect.lose_sight();
                read(reconnect, 1, 5, &[]);
            },
            |import| {
                _ = import
                    .apply(None, &Reading { epoch: 1, last: 6, entries: vec![vec![Tag::ALL]] })
            },
        ];
        for doubt in doubts {
            let ledger = Ledger::new();
            let before = read(&ledger, 1, 5, &[]);
            doubt(&ledger);
            assert!(!ledger.unchanged_since(before, &[tag("a")]));
            assert!(ledger.unchanged_since(ledger.position(), &[tag("a")]));
        }
    }

    #[test]
    fn another_process_can_judge_a_mark_only_as_far_back_as_it_has_read() {
        let (old, new) = (Ledger::new(), Ledger::new());
        let mark = old.mark_of(read(&old, 1, 5, &[])).unwrap();
        read(&new, 1, 7, &["a", "b"]);
        let position = new.position_of(mark).unwrap();
        assert!(new.unchanged_since(position, &[tag("c")]));
        assert!(!new.unchanged_since(position, &[tag("a")]));
        let earlier = new.position_of(Mark { number: 4, ..mark });
        assert!(!earlier.is_some_and(|position| new.unchanged_since(position, &[tag("c")])));
        assert_eq!(new.position_of(Mark { epoch: 2, ..mark }), None);
    }
}
