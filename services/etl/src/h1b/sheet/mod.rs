//! Reads a table with a header, from CSV or a workbook, and accounts for every line.

mod header;
mod split;
mod workbook;

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
use braid_pipeline::{MAX_LINE_BYTES, Reason, Skipped};

use crate::job::PARSE;
use crate::part::{Outcome, Output, Part};
use crate::tables::Columns;
use header::Header;
pub use header::{Column, optional, required};
use split::{Cells, Split};
use workbook::Item;

pub const WIDTH: Reason = Reason::rejected(
    PARSE,
    "the row has more or fewer fields than the header (one that holds the separator needs quotes)",
);
pub const QUOTES: Reason = Reason::rejected(PARSE, "a quote is not closed, or has text after it");

/// Titles may come before a header, and a quoted field may have line breaks, up to this many lines.
const MOST_LINES: usize = 50;

pub trait Table: Columns {
    /// The first is a required one.
    const COLUMNS: &[Column];
    /// For whoever gave a file without them.
    const ADVICE: &str;
}

pub struct Row<'a> {
    pub file: u32,
    pub position: u64,
    text: &'a str,
    cells: &'a Cells,
    header: &'a Header,
}

impl<'a> Row<'a> {
    /// In the order of [`Table::COLUMNS`]. A missing column's is empty.
    pub fn fields<const N: usize>(&self) -> [Cow<'a, str>; N] {
        std::array::from_fn(|column| self.cells.get(self.text, self.header.places[column]))
    }

    /// The name that this file has for a column, in capitals and digits alone.
    pub fn name_of(&self, column: usize) -> &str {
        self.header.names.get(self.header.places[column]).map_or("", |name| name)
    }
}

pub fn scan<T: Table>(
    part: &Part,
    more_names: &[(usize, String)],
    add: impl Fn(&mut T, &Row<'_>) -> Result<(), Reason>,
) -> Result<Outcome> {
    let output = Output::create(part)?;
    let (header, missing, titles, cells, held) = Default::default();
    let mut reader = Reader {
        part,
        more_names,
        add,
        output,
        header,
        missing,
        titles,
        cells,
        held,
        is_workbook: false,
    };
    let mut position = 0;
    if let Some(path) = workbook::path(part.whole.as_ref().unwrap_or(&part.input)) {
        reader.read_workbook(path)?;
        position = part.input.size().unwrap_or_default();
    } else {
        if let Some(whole) = &part.whole {
            let mut lines = part.open(whole)?;
            let mut start = lines.peek(MOST_LINES)?.filter_map(|line| line.text.as_ref().ok());
            reader.header = start.find_map(|line| Header::read(line, T::COLUMNS, more_names).ok());
        }
        let mut lines = part.open(&part.input)?;
        while let Some(line) = lines.lend()?
            && !reader.output.outcome.counts.is_cut()
            && reader.titles < MOST_LINES
        {
            let length = line.map_or(0, str::len);
            reader.push(line);
            position = lines.position();
            reader.output.advance(length, position)?;
        }
    }
    reader.output.outcome.ends_in_quotes = !reader.held.is_empty();
    while !reader.held.is_empty() {
        reader.reject_first_held();
    }
    if reader.header.is_none() {
        let cause = match &reader.missing {
            Some(missing) => format!("its header has no {}", missing.join(", ")),
            None => "it has no line of text (--encoding names an encoding other than UTF-8)".into(),
        };
        bail!("cannot read {}: {cause}. {}", part.name, T::ADVICE);
    }
    reader.output.finish(position)
}

struct Reader<'a, T, F> {
    part: &'a Part,
    more_names: &'a [(usize, String)],
    add: F,
    output: Output<'a, T>,
    is_workbook: bool,
    header: Option<Header>,
    /// What the likeliest line so far lacks of being a header.
    missing: Option<Vec<&'static str>>,
    titles: usize,
    cells: Cells,
    /// The lines of a row whose quote is open.
    held: Vec<String>,
}

impl<T: Table, F: Fn(&mut T, &Row<'_>) -> Result<(), Reason>> Reader<'_, T, F> {
    /// Each sheet has a header of its own. One with none, such as notes, is passed over.
    fn read_workbook(&mut self, path: &std::path::Path) -> Result<()> {
        let mut earlier = None;
        self.is_workbook = true;
        let read = workbook::read(path, |item| {
            match item {
                Item::NewSheet => {
                    (earlier, self.titles) = (self.header.take().or(earlier.take()), 0)
                }
                Item::Line(line) => {
                    self.push(Ok(line));
                    self.output.advance(line.len(), 0)?;
                }
            }
            Ok(!self.output.outcome.counts.is_cut())
        });
        self.header = self.header.take().or(earlier);
        read.with_context(|| {
            format!(
                "cannot read {} as an .xlsx workbook; if it is a zip file, unzip it",
                self.part.name
            )
        })
    }

    fn push(&mut self, line: Result<&str, Reason>) {
        let Some(&Header { separator, .. }) = self.header.as_ref() else {
            return self.seek_header(line);
        };
        if self.held.is_empty() {
            return match line.map(|text| (text, self.cells.split(text, separator))) {
                Ok((text, Split::Whole)) => self.take(text),
                Ok((text, Split::Open)) => self.held.push(text.into()),
                Ok((_, Split::Malformed)) => self.reject(QUOTES),
                Err(reason) => self.reject(reason),
            };
        }
        let has_room = self.held.len() < MOST_LINES
            && self.held.iter().map(String::len).sum::<usize>() < MAX_LINE_BYTES;
        let (Ok(text), true) = (line, has_room) else {
            self.reject_first_held();
            return self.push(line);
        };
        self.held.push(text.into());
        if text.contains('"') {
            let text = self.held.join("\n");
            match self.cells.split(&text, separator) {
                Split::Open => {}
                Split::Whole if self.fits(&text) => {
                    self.take(&text);
                    self.output.outcome.counts.skip(Skipped::Continued, self.held.len() as u64 - 1);
                    self.held.clear();
                }
                _ => self.reject_first_held(),
            }
        }
    }

    fn seek_header(&mut self, line: Result<&str, Reason>) {
        let line = line.ok().filter(|_| self.titles < MOST_LINES);
        match line.map(|line| Header::read(line, T::COLUMNS, self.more_names)) {
            Some(Ok(header)) => {
                self.header = Some(header);
                return self.output.outcome.counts.skip(Skipped::Header, 1);
            }
            Some(Err(missing)) => {
                self.missing = self.missing.take().into_iter().chain([missing]).min_by_key(Vec::len)
            }
            None => {}
        }
        self.titles += 1;
        self.output.outcome.counts.skip(Skipped::Title, 1);
    }

    /// A stray quote costs only its own line: those after it are read again, as rows.
    fn reject_first_held(&mut self) {
        self.reject(QUOTES);
        std::mem::take(&mut self.held).iter().skip(1).for_each(|line| self.push(Ok(line)));
    }

    fn reject(&mut self, reason: Reason) {
        self.output.outcome.counts.add_row(self.part.limit, |_| Err(reason));
    }

    /// A workbook's rows end at their last value, and its cells cannot slip.
    fn fits(&self, text: &str) -> bool {
        let (width, cells) = (self.header.as_ref().map_or(0, |it| it.names.len()), &self.cells);
        self.is_workbook
            || cells.count() >= width
                && (width..cells.count()).all(|at| cells.get(text, at).is_empty())
    }

    fn take(&mut self, text: &str) {
        let fits = self.fits(text);
        let Self {
            part,
            add,
            output: Output { columns, outcome, .. },
            header: Some(header),
            cells,
            ..
        } = self
        else {
            return;
        };
        let first = cells.get(text, header.places[0]);
        if first == header.first {
            outcome.counts.skip(Skipped::Header, 1);
        } else if first.is_empty()
            && (0..cells.count()).all(|at| cells.get(text, at).trim().is_empty())
        {
            outcome.counts.skip(Skipped::Blank, 1);
        } else {
            outcome.counts.add_row(part.limit, |line| {
                let row =
                    Row { file: part.file, position: part.position(line), text, cells, header };
                if fits { add(columns, &row) } else { Err(WIDTH) }
            });
        }
    }
}
