//! Works out from a table's first lines how it is laid out: its separator, title and header.

use std::cmp::Reverse;

use braid_domain::CompactString;
use itertools::Itertools;

use super::split::{Cells, Splitter};

/// In order of preference, since `a, b` also splits at its space.
const SEPARATORS: [u8; 5] = *b",\t;| ";
/// How far down a header is looked for.
const HEADER_WITHIN: usize = 50;

/// What a kind of table looks like.
pub struct Shape {
    /// A sentence for whoever gave the wrong file.
    pub expected: &'static str,
    /// Whether these labels are a header. They are in lower case, with only letters and digits.
    pub is_header: fn(&[String]) -> bool,
    /// Whether these cells could be a row of a file with no header.
    pub fits: fn(&[CompactString]) -> bool,
    pub is_comment: fn(&str) -> bool,
}

pub struct Layout {
    pub splitter: Splitter,
    pub header: Option<Header>,
    /// The lines above the rows that are a title or the like.
    pub title: Vec<u64>,
    /// The first rows that have the usual number of cells.
    pub sample: Vec<Cells>,
}

pub struct Header {
    pub line: u64,
    pub text: String,
    pub labels: Vec<String>,
}

impl Layout {
    /// The reading of the lines under which a header is found, or else the most rows fit.
    pub fn find(shape: &Shape, lines: &[(u64, String)]) -> Self {
        let readings = SEPARATORS.into_iter().map(|separator| Self::read(shape, lines, separator));
        readings
            .min_by_key(|layout| Reverse((layout.header.is_some(), layout.sample.len())))
            .expect("there are separators")
    }

    /// The usual number of cells in a row.
    pub fn width(&self) -> usize {
        let header = || self.header.as_ref().map_or(0, |header| header.labels.len());
        self.sample.first().map_or_else(header, Vec::len)
    }

    fn read(shape: &Shape, lines: &[(u64, String)], separator: u8) -> Self {
        let mut splitter = Splitter::new(separator);
        let (header, title) = match find_header(shape, lines, &mut splitter) {
            Some((header, title)) => (Some(header), title),
            None => (None, find_title(shape, lines, &mut splitter)),
        };
        let top = header.as_ref().map(|header| header.line).max(title.last().copied()).unwrap_or(0);
        let rows = lines.iter().filter(|(line, text)| *line > top && !(shape.is_comment)(text));
        let rows = rows.filter_map(|(_, text)| {
            let cells = splitter.split(text).ok().filter(|cells| filled(cells) > 0)?;
            let fits = match &header {
                Some(header) => cells.len() >= header.labels.len(),
                None => (shape.fits)(&cells),
            };
            fits.then_some((cells, splitter.saw_padding))
        });
        let rows = rows.collect_vec();
        let widths = rows.iter().counts_by(|(cells, _)| cells.len());
        let width = widths.into_iter().max_by_key(|&(width, rows)| (rows, Reverse(width)));
        let rows = rows
            .into_iter()
            .filter(|(cells, _)| width.is_some_and(|(width, _)| cells.len() == width));
        let (sample, padded): (Vec<_>, Vec<_>) = rows.unzip();
        // A header shows how separators were typed better than rows do, whose spaces may be data.
        let header_agrees = header
            .as_ref()
            .is_none_or(|header| splitter.split(&header.text).is_ok() && splitter.saw_padding);
        splitter.padded = header_agrees && !padded.is_empty() && !padded.contains(&false);
        Self { splitter, header, title, sample }
    }
}

/// A header, and the title lines above it. A line above it that could be a row is not called a
/// title, so it will be rejected in the open; after two of those, the file has no header.
fn find_header(
    shape: &Shape,
    lines: &[(u64, String)],
    splitter: &mut Splitter,
) -> Option<(Header, Vec<u64>)> {
    let (mut title, mut possible_rows) = (Vec::new(), 0);
    for (line, text) in lines.iter().take(HEADER_WITHIN) {
        let cells = splitter.split(text.trim_start_matches(['#', '%'])).unwrap_or_default();
        let mut labels = cells.iter().map(|cell| label(cell)).collect_vec();
        while labels.pop_if(|label| label.is_empty()).is_some() {}
        let is_comment = (shape.is_comment)(text);
        // Prose in a comment can hold column names, so a header there must be as wide as the rows.
        let as_wide = || {
            let next = lines.iter().find(|(other, text)| other > line && !(shape.is_comment)(text));
            next.is_some_and(|(_, text)| {
                splitter.split(text).is_ok_and(|row| row.len() == cells.len())
            })
        };
        if !cells.iter().any(|cell| is_address(cell))
            && (shape.is_header)(&labels)
            && (!is_comment || { as_wide }())
        {
            return Some((Header { line: *line, text: text.clone(), labels }, title));
        }
        if is_comment || filled(&cells) < 2 || !(shape.fits)(&cells) {
            title.push(*line);
        } else if possible_rows == 1 {
            break;
        } else {
            possible_rows += 1;
        }
    }
    None
}

/// The title of a file with no header: leading lines of one cell that are several words, stand
/// above a gap, or name the separator for Excel.
fn find_title(shape: &Shape, lines: &[(u64, String)], splitter: &mut Splitter) -> Vec<u64> {
    let mut count = |text: &str| splitter.split(text).ok().map(|cells| filled(&cells));
    let mut title = Vec::new();
    for ((line, text), (next_line, next_text)) in lines.iter().tuple_windows() {
        let above_gap = *next_line > line + 1 || count(next_text) == Some(0);
        let stands_out = above_gap || text.trim().contains(' ') || text.starts_with("sep=");
        match count(text) {
            _ if (shape.is_comment)(text) => {}
            Some(0) => {}
            Some(1) if stands_out && title.len() < 3 => title.push(*line),
            _ => break,
        }
    }
    title
}

fn filled(cells: &[CompactString]) -> usize {
    cells.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn label(cell: &str) -> String {
    cell.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A URL or a path, which no header has. It tells the account `user,password,a.png` from a header.
fn is_address(cell: &str) -> bool {
    let extension = cell.trim().rsplit_once('.').map_or("", |(_, extension)| extension);
    cell.contains("://") || ["png", "jpg", "jpeg", "gif", "svg", "webp"].contains(&extension)
}
