//! Cuts text into numbered lines, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};

use crate::input::{Bytes, look_ahead};
use crate::{READ, Reason};

/// The longest line, without its line end.
pub const MAX_LINE_BYTES: usize = 1 << 20;

const MAX_PEEK_BYTES: usize = 16 << 20;
const TOO_LONG: Reason = Reason::rejected(READ, "the line is longer than 1 MiB");
const NOT_UTF8: Reason =
    Reason::rejected(READ, "the line is not UTF-8 (--encoding names another encoding)");
const BINARY: Reason = Reason::rejected(
    READ,
    "the line has a NUL byte (UTF-16 with no byte-order mark needs --encoding)",
);
pub(crate) const UNREADABLE: [Reason; 3] = [TOO_LONG, NOT_UTF8, BINARY];

/// The lines of one input.
pub struct Lines {
    name: String,
    text: BufReader<Bytes>,
    line_end: u8,
    longest: usize,
    count: u64,
    /// The bytes at the start of `text`'s buffer that hold the last line, if it lay there whole.
    lent: usize,
    buffer: Vec<u8>,
    ahead: VecDeque<Line>,
    position: Arc<AtomicU64>,
    opening: String,
    faulty_quoted_line: Option<(u64, Reason)>,
}

/// A line without its line end, or why it cannot be read.
#[derive(Clone, Debug)]
pub struct Line {
    /// From 1.
    pub number: u64,
    pub text: Result<String, Reason>,
}

impl Lines {
    pub(crate) fn new(name: String, text: Bytes, position: Arc<AtomicU64>) -> io::Result<Self> {
        let (start, text) = look_ahead(text, 1 << 16)?;
        // A lone CR ends lines only in a file that has no LF; elsewhere it may be data.
        let only_cr = start.trim_ascii_end().contains(&b'\r') && !start.contains(&b'\n');
        let start = String::from_utf8_lossy(&start);
        let visible = start.chars().filter(|&c| !c.is_whitespace() && c != '\u{feff}');
        Ok(Self {
            name,
            text: BufReader::with_capacity(1 << 17, text),
            line_end: if only_cr { b'\r' } else { b'\n' },
            longest: MAX_LINE_BYTES,
            count: 0,
            lent: 0,
            buffer: Vec::new(),
            ahead: VecDeque::new(),
            position,
            opening: visible.take(2).collect(),
            faulty_quoted_line: None,
        })
    }

    /// Lifts the limit on a line's length, for a file that the job itself wrote.
    pub fn of_any_length(self) -> Self {
        Self { longest: usize::MAX / 2, ..self }
    }

    /// The first two visible characters, which are known even if the first line is too long to read.
    pub fn opening(&self) -> &str {
        &self.opening
    }

    /// The first line, among those read or peeked at, that has a `"` and cannot be read.
    pub fn faulty_quoted_line(&self) -> Option<(u64, Reason)> {
        self.faulty_quoted_line
    }

    pub fn next_line(&mut self) -> Result<Option<Line>> {
        self.ahead.pop_front().map_or_else(|| self.read(), |line| Ok(Some(line)))
    }

    /// Up to `most` coming lines, or fewer if they are very long, without using them up.
    pub fn peek(&mut self, most: usize) -> Result<impl Iterator<Item = &Line>> {
        let mut bytes = 0;
        while self.ahead.len() < most && bytes < MAX_PEEK_BYTES {
            let Some(line) = self.read()? else { break };
            bytes += line.text.as_ref().map_or(0, String::len);
            self.ahead.push_back(line);
        }
        Ok(self.ahead.iter().take(most))
    }

    /// How many bytes of the input, as it is on disk, have been read.
    pub fn position(&self) -> u64 {
        self.position.load(Ordering::Relaxed)
    }

    fn read(&mut self) -> Result<Option<Line>> {
        let text = self.lend()?.map(|text| text.map(String::from));
        Ok(text.map(|text| Line { number: self.count, text }))
    }

    /// The line after those read or peeked at, without copying it.
    pub fn lend(&mut self) -> Result<Option<Result<&str, Reason>>> {
        self.text.consume(self.lent);
        self.lent = memchr::memchr(self.line_end, self.text.buffer()).map_or(0, |end| end + 1);
        let found = self.lent > 0
            || self.fill().with_context(|| {
                format!(
                    "cannot read {} past line {}: is it cut short or damaged?",
                    self.name, self.count
                )
            })?;
        if !found {
            return Ok(None);
        }
        self.count += 1;
        let bytes = if self.lent > 0 { &self.text.buffer()[..self.lent] } else { &self.buffer };
        let bytes = bytes.strip_suffix(&[self.line_end]).unwrap_or(bytes);
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let text = match simdutf8::basic::from_utf8(bytes) {
            _ if bytes.len() > self.longest => Err(TOO_LONG),
            _ if memchr::memchr(0, bytes).is_some() => Err(BINARY),
            // Files that were joined with `cat` have byte-order marks in the middle too.
            Ok(text) => Ok(text.trim_start_matches('\u{feff}')),
            Err(_) => Err(NOT_UTF8),
        };
        if let Err(fault) = text
            && bytes.contains(&b'"')
        {
            self.faulty_quoted_line.get_or_insert((self.count, fault));
        }
        Ok(Some(text))
    }

    /// Reads a line into the buffer. Of an oversized one it keeps enough to tell, and whether it has a `"`.
    fn fill(&mut self) -> io::Result<bool> {
        self.buffer.clear();
        let most = self.longest + 3;
        loop {
            let count =
                self.text.by_ref().take(most as u64).read_until(self.line_end, &mut self.buffer)?;
            if count < most || self.buffer.last() == Some(&self.line_end) {
                return Ok(!self.buffer.is_empty());
            }
            if self.buffer.drain(most..).as_slice().contains(&b'"') {
                self.buffer[0] = b'"';
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(bytes: impl Into<Vec<u8>>) -> Vec<Result<String, Reason>> {
        let bytes = Box::new(io::Cursor::new(bytes.into()));
        let mut lines = Lines::new(String::new(), bytes, Arc::default()).unwrap();
        assert_eq!(lines.peek(1).unwrap().count(), 1);
        std::iter::from_fn(|| lines.next_line().unwrap()).map(|line| line.text).collect()
    }

    #[test]
    fn every_line_end_gives_the_same_lines() {
        for text in ["a\n\nb\n", "a\r\n\r\nb", "a\r\rb\r", "\u{feff}a\n\r\n\u{feff}b"] {
            assert_eq!(texts(text), ["a", "", "b"].map(|text| Ok(text.into())), "{text:?}");
        }
        assert_eq!(texts("a\rb\n"), [Ok("a\rb".into())]);
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let longest = "x".repeat(MAX_LINE_BYTES);
        for extra in 1..5 {
            let text = format!("{longest}\r\n{longest}{}\nb", "y".repeat(extra));
            assert!(texts(text) == [Ok(longest.clone()), Err(TOO_LONG), Ok("b".into())]);
        }
        assert_eq!(texts(b"\xe9\na\0\nb"), [Err(NOT_UTF8), Err(BINARY), Ok("b".into())]);
    }
}
