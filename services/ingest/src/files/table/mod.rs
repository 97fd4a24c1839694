//! The parse step for users and links files: delimited text to cells.

mod layout;
mod split;

use anyhow::{Result, bail};
use braid_pipeline::{Reason, Rows};
pub use layout::{Layout, Shape};
pub use split::Cells;

use crate::steps::PARSE;

const SAMPLE_LINES: usize = 1000;
/// The most further lines that a quoted cell may take in.
const MAX_LINES_IN_CELL: usize = 50;

pub const WRONG_WIDTH: Reason = Reason::rejected(
    PARSE,
    "the row has too few or too many fields (one that holds the separator needs quotes)",
);
const ABOVE_HEADER: Reason = Reason::rejected(PARSE, "the row is above the header");

/// The rows of a delimited file.
pub struct Table {
    pub layout: Layout,
    rows: Rows,
    shape: &'static Shape,
}

impl Table {
    /// Finds the layout, and refuses a file whose first lines hold no row of this shape.
    pub fn open(mut rows: Rows, shape: &'static Shape) -> Result<Self> {
        let lines = rows.lines.peek(SAMPLE_LINES)?;
        let lines = lines.filter_map(|line| Some((line.number, line.text.clone().ok()?)));
        let lines: Vec<_> = lines.filter(|(_, text)| !text.trim().is_empty()).collect();
        let (file, expected) = (rows.tally.file(), shape.expected);
        if lines.first().is_some_and(|(_, text)| text.starts_with("{\"")) {
            bail!("{file} holds JSON, as a file for --posts does. {expected}");
        }
        let layout = Layout::find(shape, &lines);
        let has_text = lines.iter().any(|(_, text)| !(shape.is_comment)(text));
        if layout.header.is_none() && layout.sample.is_empty() && has_text {
            bail!(
                "{file} has no header that Braid knows, and its first rows have the wrong columns. {expected}"
            );
        }
        Ok(Self { layout, rows, shape })
    }

    /// The next row that can be split, and its line number.
    pub fn next_row(&mut self) -> Result<Option<(u64, Cells)>> {
        loop {
            let (layout, shape) = (&self.layout, self.shape);
            let Some((line, text)) =
                self.rows.next_row(|line, text| other_line(layout, shape, line, text))?
            else {
                return Ok(None);
            };
            let cells = match self.layout.splitter.split(&text) {
                _ if self.layout.header.as_ref().is_some_and(|header| line < header.line) => {
                    Err(ABOVE_HEADER)
                }
                Err(split::OPEN_QUOTE) => self.join_lines(text)?.ok_or(split::OPEN_QUOTE),
                outcome => outcome,
            };
            if let Some(cells) = self.rows.tally.keep(line, cells) {
                return Ok(Some((line, cells)));
            }
        }
    }

    /// Completes a row whose quoted cell has line breaks. It takes in no line that could be a row by
    /// itself, so a quote that is simply broken costs one row.
    fn join_lines(&mut self, mut row: String) -> Result<Option<Cells>> {
        let width = self.layout.width();
        let splitter = &mut self.layout.splitter;
        for taken in 0..MAX_LINES_IN_CELL {
            let line = self.rows.lines.peek(taken + 1)?.nth(taken);
            let Some(text) = line.and_then(|line| line.text.as_ref().ok()) else { break };
            let is_row = splitter.split(text).is_ok_and(|cells| cells.len() >= width);
            if is_row || row.len() + text.len() > braid_pipeline::MAX_LINE_BYTES {
                break;
            }
            row.extend(["\n", text]);
            match splitter.split(&row) {
                Err(split::OPEN_QUOTE) => {}
                Ok(cells) if cells.len() == width => {
                    (0..=taken).try_for_each(|_| self.rows.lines.next_line().map(drop))?;
                    return Ok(Some(cells));
                }
                _ => break,
            }
        }
        Ok(None)
    }
}

/// The kind of a line that is not a row.
fn other_line(layout: &Layout, shape: &Shape, line: u64, text: &str) -> Option<&'static str> {
    let separator = char::from(layout.splitter.separator);
    if layout.header.as_ref().is_some_and(|header| header.text == text) {
        Some("header")
    } else if (shape.is_comment)(text) {
        Some("comment")
    } else if text.chars().all(|c| c == separator || c == '"' || c.is_whitespace()) {
        Some("blank")
    } else {
        layout.title.contains(&line).then_some("title")
    }
}
