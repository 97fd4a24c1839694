//! Counts what becomes of every row of one file.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};

use crate::RejectLimit;
use crate::rejects::Rejects;

/// The first step of every job.
pub const READ: &str = "read";

/// The counters of one file, which the threads that work on it share.
pub struct Tally {
    pub(crate) kind: &'static str,
    pub(crate) file: String,
    pub(crate) steps: &'static [&'static str],
    pub(crate) read: AtomicU64,
    stored: AtomicU64,
    cut: AtomicBool,
    details: Mutex<Details>,
    pub(crate) rejects: Arc<Rejects>,
    limit: RejectLimit,
}

#[derive(Default)]
pub(crate) struct Details {
    pub dropped: Vec<Dropped>,
    pub skipped_lines: BTreeMap<&'static str, u64>,
}

pub(crate) struct Dropped {
    pub reason: Reason,
    pub rows: u64,
    pub first_line: Option<u64>,
}

/// Why a row went no further. Its text is fixed, so it can never carry a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reason {
    pub step: &'static str,
    pub fate: Fate,
    pub text: &'static str,
}

/// What becomes of a row that is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The same thing came earlier, or is stored already.
    Duplicate,
    /// The job's rules do not want it.
    Filtered,
    /// It is faulty.
    Rejected,
    /// It is rejected, but is no sign of a wrong or damaged file.
    Excused,
}

impl Fate {
    pub fn is_rejected(self) -> bool {
        matches!(self, Self::Rejected | Self::Excused)
    }
}

impl Reason {
    pub const fn new(step: &'static str, fate: Fate, text: &'static str) -> Self {
        Self { step, fate, text }
    }

    pub const fn rejected(step: &'static str, text: &'static str) -> Self {
        Self::new(step, Fate::Rejected, text)
    }
}

impl Tally {
    pub(crate) fn new(
        kind: &'static str,
        file: String,
        steps: &'static [&'static str],
        rejects: Arc<Rejects>,
        limit: RejectLimit,
    ) -> Self {
        let (read, stored, cut, details) = Default::default();
        Self { kind, file, steps, read, stored, cut, details, rejects, limit }
    }

    pub fn file(&self) -> &str {
        &self.file
    }

    pub fn read(&self) -> u64 {
        self.read.load(Relaxed)
    }

    pub fn stored(&self) -> u64 {
        self.stored.load(Relaxed)
    }

    pub fn rejected(&self) -> u64 {
        let all = &self.details().dropped;
        all.iter().filter(|dropped| dropped.reason.fate.is_rejected()).map(|it| it.rows).sum()
    }

    /// Whether `--limit` left rows unread.
    pub fn is_cut(&self) -> bool {
        self.cut.load(Relaxed)
    }

    /// Counts one more row as read, and gives the count.
    pub fn count_row(&self) -> u64 {
        self.read.fetch_add(1, Relaxed) + 1
    }

    pub fn count_stored(&self, rows: u64) {
        self.stored.fetch_add(rows, Relaxed);
    }

    /// Counts a row that goes no further, and lists it if it is rejected.
    pub fn drop_row(&self, line: u64, reason: Reason) {
        self.add(reason, 1, Some(line));
        if reason.fate.is_rejected() {
            self.rejects.list(&self.file, line, reason);
        }
    }

    /// Counts duplicate or filtered rows whose lines are not known.
    pub fn drop_rows(&self, rows: u64, reason: Reason) {
        if rows > 0 {
            self.add(reason, rows, None);
        }
    }

    /// The outcome of a row's steps, with a failure counted.
    pub fn keep<T>(&self, line: u64, outcome: Result<T, Reason>) -> Option<T> {
        outcome.inspect_err(|&reason| self.drop_row(line, reason)).ok()
    }

    /// Fails if too many rows were rejected. `expected` says what such a file should hold.
    pub fn judge(&self, expected: &str) -> Result<()> {
        let (all, details) = (self.rejected(), self.details());
        let rejected =
            || details.dropped.iter().filter(|dropped| dropped.reason.fate.is_rejected());
        let faults = rejected().filter(|dropped| dropped.reason.fate == Fate::Rejected);
        let passed =
            self.limit.is_passed(self.read(), all, faults.map(|dropped| dropped.rows).sum());
        match rejected().max_by_key(|dropped| dropped.rows) {
            Some(worst) if passed => bail!(
                "{}: {all} of the {} rows read were rejected, more than --max-reject-rate {} allows. \
                 The commonest reason, first at line {}: {}. Is it a {} file? {expected}",
                self.file,
                self.read(),
                self.limit,
                worst.first_line.unwrap_or_default(),
                worst.reason.text,
                self.kind,
            ),
            _ => Ok(()),
        }
    }

    /// The counters of several files of one kind, added up.
    pub(crate) fn sum(tallies: &[Arc<Self>]) -> Option<Self> {
        let Self { kind, steps, rejects, limit, .. } = &**tallies.first()?;
        let name = format!("in {} files", tallies.len());
        let sum = Self::new(kind, name, steps, rejects.clone(), *limit);
        for tally in tallies {
            sum.read.fetch_add(tally.read(), Relaxed);
            sum.count_stored(tally.stored());
            sum.cut.fetch_or(tally.is_cut(), Relaxed);
            let Details { dropped, skipped_lines } = &*tally.details();
            dropped.iter().for_each(|dropped| sum.add(dropped.reason, dropped.rows, None));
            skipped_lines.iter().for_each(|(kind, &count)| sum.skip_lines(kind, count));
        }
        Some(sum)
    }

    pub(crate) fn skip_lines(&self, kind: &'static str, count: u64) {
        if count > 0 {
            *self.details().skipped_lines.entry(kind).or_default() += count;
        }
    }

    pub(crate) fn mark_cut(&self) {
        self.cut.store(true, Relaxed);
    }

    pub(crate) fn details(&self) -> MutexGuard<'_, Details> {
        self.details.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, reason: Reason, rows: u64, first_line: Option<u64>) {
        let all = &mut self.details().dropped;
        match all.iter_mut().find(|dropped| dropped.reason == reason) {
            Some(dropped) => dropped.rows += rows,
            None => all.push(Dropped { reason, rows, first_line }),
        }
    }
}
