//! Counts one part of a file away from its [`Tally`], in a form that can travel between processes.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::lines::UNREADABLE;
use crate::rejects::MAX_LISTED;
use crate::rows::{BLANK, is_blank};
use crate::{Lines, Reason, Tally};

/// What became of a part's lines, which are numbered from the part's start.
#[derive(Default, Serialize, Deserialize)]
pub struct PartCounts {
    rows: u64,
    /// By [`Skipped`].
    skipped: [u64; SKIPPED.len()],
    cut: bool,
    losses: Vec<Loss>,
    /// Each rejected line, and its place in `losses`.
    rejected: Vec<(u64, usize)>,
    unlisted: u64,
}

/// The kinds of line that start no row.
#[derive(Clone, Copy)]
pub enum Skipped {
    Blank,
    Header,
    Title,
    Continued,
}

const SKIPPED: [&str; 4] = [BLANK, "header", "title", "continued"];

#[derive(Serialize, Deserialize)]
struct Loss {
    reason: String,
    rows: u64,
    first_line: u64,
}

impl PartCounts {
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Gives the next row and its line number to `take`, and counts the outcome. It is false at the
    /// end, and after `limit` rows.
    pub fn next_row(
        &mut self,
        lines: &mut Lines,
        limit: Option<u64>,
        take: impl FnOnce(u64, &str) -> Result<(), Reason>,
    ) -> Result<bool> {
        while let Some(text) = lines.lend()? {
            if !text.is_ok_and(is_blank) {
                self.add_row(limit, |line| take(line, text?));
                return Ok(!self.cut);
            }
            self.skip(Skipped::Blank, 1);
        }
        Ok(false)
    }

    /// Counts a row by what `take` makes of it, unless there are `limit` already.
    pub fn add_row(&mut self, limit: Option<u64>, take: impl FnOnce(u64) -> Result<(), Reason>) {
        self.cut = Some(self.rows) == limit;
        if !self.cut {
            self.rows += 1;
            if let Err(reason) = take(self.lines()) {
                self.drop_row(reason);
            }
        }
    }

    pub fn skip(&mut self, kind: Skipped, lines: u64) {
        self.skipped[kind as usize] += lines;
    }

    /// Whether the limit left a row unread.
    pub fn is_cut(&self) -> bool {
        self.cut
    }

    fn lines(&self) -> u64 {
        self.rows + self.skipped.iter().sum::<u64>()
    }

    fn drop_row(&mut self, reason: Reason) {
        let line = self.lines();
        let place = self.losses.iter().position(|loss| loss.reason == reason.text);
        let place = place.unwrap_or_else(|| {
            self.losses.push(Loss { reason: reason.text.into(), rows: 0, first_line: line });
            self.losses.len() - 1
        });
        self.losses[place].rows += 1;
        if reason.fate.is_rejected() {
            if (self.rejected.len() as u64) < MAX_LISTED {
                self.rejected.push((line, place));
            } else {
                self.unlisted += 1;
            }
        }
    }
}

impl Tally {
    /// Counts the file's next part. `reasons` are all that its `take` can give.
    pub fn add_part(&self, part: &PartCounts, reasons: &[Reason]) -> Result<()> {
        let lines_before = self.read() + self.details().skipped_lines.values().sum::<u64>();
        let mut found = Vec::new();
        for loss in &part.losses {
            let reason = reasons.iter().chain(&UNREADABLE).find(|known| known.text == loss.reason);
            let reason = *reason.context("a part was read by another version of this program")?;
            self.add(reason, loss.rows, Some(lines_before + loss.first_line));
            found.push(reason);
        }
        for &(line, place) in &part.rejected {
            self.rejects.list(&self.file, lines_before + line, found[place]);
        }
        self.rejects.pass_over(part.unlisted);
        self.read.fetch_add(part.rows, Relaxed);
        for (kind, lines) in SKIPPED.into_iter().zip(part.skipped) {
            self.skip_lines(kind, lines);
        }
        if part.cut {
            self.mark_cut();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use crate::{Input, READ, Run, RunOptions};

    use super::*;

    #[test]
    fn any_size_of_part_gives_the_same_rows_and_report() {
        const BAD: Reason = Reason::rejected(READ, "bad");
        let folder = tempfile::tempdir().unwrap();
        let [file, report, rejects] = ["in", "report", "rejects"].map(|it| folder.path().join(it));
        std::fs::write(&file, b"{\"a\"}\r\n\nbad\n\x1f\x8b\n\n\n{\"b\"}\nbad\n{\"c\"}").unwrap();
        let input = &Input::find(&[file]).unwrap()[0];
        for bytes in 1..40 {
            let (report, rejects) = (Some(report.clone()), Some(rejects.clone()));
            let run =
                Run::start(RunOptions { report, rejects, ..Default::default() }, [input]).unwrap();
            let (tally, mut kept) = (run.tally("test", input, &[READ]), String::new());
            for part in input.split(bytes).unwrap() {
                let (mut counts, mut lines) = (PartCounts::default(), part.open(None).unwrap());
                let mut take =
                    |_, text: &str| (text != "bad").then(|| kept.push_str(text)).ok_or(BAD);
                while counts.next_row(&mut lines, None, &mut take).unwrap() {}
                tally.add_part(&counts, &[BAD]).unwrap();
            }
            run.finish(Ok(())).unwrap();
            let listed = std::fs::read_to_string(run.options.rejects.as_ref().unwrap()).unwrap();
            let line = |row| serde_json::from_str::<Value>(row).unwrap()["line"].clone();
            assert_eq!(listed.lines().map(line).collect::<Vec<_>>(), [3, 4, 8]);
            assert_eq!((kept.as_str(), tally.read()), (r#"{"a"}{"b"}{"c"}"#, 6));
        }
    }
}
