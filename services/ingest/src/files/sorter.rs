//! Sorts more numbers than fit in memory: sorted runs go to a temporary file, and are merged back.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::spool::NO_TEMP_FILE;

/// 64 MiB of numbers.
const RUN_LENGTH: usize = 8 << 20;
const READ_BYTES: u64 = 1 << 16;

/// Holds several sets of numbers. All are pushed before any is read.
pub struct Sorter {
    file: File,
    run_length: usize,
    unsorted: Vec<u64>,
    open: Set,
}

/// Where in the file the sorted runs of one set are.
#[derive(Default)]
pub struct Set(Vec<Range<u64>>);

impl Set {
    pub fn len(&self) -> u64 {
        self.0.iter().map(|run| (run.end - run.start) / 8).sum()
    }
}

impl Sorter {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().context(NO_TEMP_FILE)?;
        Ok(Self { file, run_length: RUN_LENGTH, unsorted: Vec::new(), open: Set::default() })
    }

    pub fn push(&mut self, number: u64) -> Result<()> {
        self.unsorted.push(number);
        if self.unsorted.len() == self.run_length {
            self.spill().context(NO_TEMP_FILE)?;
        }
        Ok(())
    }

    /// Ends the set of the numbers pushed since the last call.
    pub fn end_set(&mut self) -> Result<Set> {
        self.spill().context(NO_TEMP_FILE)?;
        self.unsorted = Vec::new();
        Ok(std::mem::take(&mut self.open))
    }

    /// The distinct numbers of a set in rising order, each with how often it was pushed.
    pub fn sorted(&self, set: &Set) -> impl Iterator<Item = io::Result<(usize, u64)>> {
        let runs = set.0.iter().map(|run| {
            let end = run.end;
            let starts = run.clone().step_by(READ_BYTES as usize);
            starts.map(move |start| self.read(start..end.min(start + READ_BYTES))).flatten_ok()
        });
        // An error sorts first, so it is seen at once.
        runs.kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok())
            .dedup_by_with_count(|a, b| matches!((a, b), (Ok(a), Ok(b)) if a == b))
            .map(|(count, number)| Ok((count, number?)))
    }

    fn spill(&mut self) -> io::Result<()> {
        self.unsorted.sort_unstable();
        let start = self.file.stream_position()?;
        self.open.0.push(start..start + 8 * self.unsorted.len() as u64);
        let mut file = BufWriter::with_capacity(READ_BYTES as usize, &self.file);
        self.unsorted.drain(..).try_for_each(|number| file.write_all(&number.to_ne_bytes()))?;
        file.flush()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u64>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        (&self.file).seek(SeekFrom::Start(range.start))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 32, ..Default::default() })]

        #[test]
        fn spilling_changes_nothing(
            sets in prop::collection::vec(prop::collection::vec(0..40u64, 0..100), 1..4),
            run_length in 1..30usize,
        ) {
            let mut sorter = Sorter { run_length, ..Sorter::new().unwrap() };
            let ended = sets.iter().map(|numbers| {
                numbers.iter().for_each(|&number| sorter.push(number).unwrap());
                sorter.end_set().unwrap()
            }).collect_vec();
            for (numbers, set) in sets.into_iter().zip(ended) {
                prop_assert_eq!(set.len(), numbers.len() as u64);
                let expected = numbers.into_iter().sorted().dedup_with_count().collect_vec();
                prop_assert_eq!(sorter.sorted(&set).map(Result::unwrap).collect_vec(), expected);
            }
        }
    }
}
