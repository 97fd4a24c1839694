//! The read step: lines in, counted rows out.

use std::sync::Arc;

use anyhow::Result;

use crate::{Lines, Meter, Tally};

pub(crate) const BLANK: &str = "blank";

pub(crate) fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty()
}

/// The rows of one input. It applies `--limit`, shows progress and rejects unreadable lines.
pub struct Rows {
    pub lines: Lines,
    pub tally: Arc<Tally>,
    pub(crate) meter: Meter,
    pub(crate) limit: u64,
}

impl Rows {
    /// The next row and its line number. `other` names the kind of a line that is not a row, such
    /// as a header; those and blank lines are counted apart.
    pub fn next_row(
        &mut self,
        mut other: impl FnMut(u64, &str) -> Option<&'static str>,
    ) -> Result<Option<(u64, String)>> {
        while let Some(line) = self.lines.next_line()? {
            let skipped = line.text.as_ref().ok().and_then(|text| {
                if is_blank(text) { Some(BLANK) } else { other(line.number, text) }
            });
            if let Some(kind) = skipped {
                self.tally.skip_lines(kind, 1);
                continue;
            }
            if self.tally.read() == self.limit {
                self.tally.mark_cut();
                break;
            }
            let read = self.tally.count_row();
            if read.is_multiple_of(1024) {
                self.meter.show(read, self.lines.position());
            }
            match line.text {
                Ok(text) => return Ok(Some((line.number, text))),
                Err(reason) => self.tally.drop_row(line.number, reason),
            }
        }
        Ok(None)
    }
}
