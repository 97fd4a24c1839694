//! Cuts the file into chunks of lines, which any worker can parse.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use braid_pipeline::{Input, Lines};
use serde::{Deserialize, Serialize};

use super::Args;
use super::json::{self, Event};
use super::rejects::Reject;
use crate::engine::{Batch, Time};

const CHUNK_BYTES: usize = 1 << 17;

pub struct Source {
    /// `None` once the last chunk is given.
    lines: Option<Lines>,
    chunks: u64,
    next_line: u64,
    /// How many lines so far were not blank.
    pub rows: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Chunk {
    pub number: u64,
    first_line: u64,
    /// Lines that each end in LF. One that cannot be read is left empty.
    text: String,
    unreadable: Vec<Reject>,
    is_last: bool,
}

impl Source {
    pub fn open(Args { events, rejects, .. }: &Args) -> Result<Self> {
        let [input] = &Input::find(std::slice::from_ref(events))?[..] else {
            bail!("{} holds several files: give one", events.display());
        };
        let real = |path: Option<&Path>| path?.canonicalize().ok();
        ensure!(
            real(input.path()).is_none_or(|input| Some(input) != real(rejects.as_deref())),
            "{} is the input, so --rejects cannot overwrite it",
            input.name()
        );
        Ok(Self { lines: Some(input.open(None)?), chunks: 0, next_line: 1, rows: 0 })
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let Some(lines) = &mut self.lines else { return Ok(None) };
        let mut chunk = Chunk {
            number: self.chunks,
            first_line: self.next_line,
            text: String::with_capacity(CHUNK_BYTES + 256),
            unreadable: Vec::new(),
            is_last: false,
        };
        while chunk.text.len() < CHUNK_BYTES {
            let Some(line) = lines.lend()? else {
                (chunk.is_last, self.lines) = (true, None);
                break;
            };
            let line = line.map(str::trim_ascii);
            self.rows += u64::from(line != Ok(""));
            match line {
                Ok(text) => chunk.text.push_str(text),
                Err(reason) => {
                    // What follows in brackets names a flag that this command lacks.
                    let reason = reason.text.split(" (").take(1).collect();
                    chunk.unreadable.push(Reject::Unreadable { line: self.next_line, reason });
                }
            }
            chunk.text.push('\n');
            self.next_line += 1;
        }
        self.chunks += 1;
        Ok(Some(chunk))
    }
}

impl Chunk {
    pub fn parse(self) -> (Batch<Event>, Vec<Reject>) {
        let (mut rejects, mut start) = (self.unreadable, 0);
        let ends = memchr::memchr_iter(b'\n', self.text.as_bytes());
        let mut events = Vec::with_capacity(ends.clone().count());
        for (line, end) in (self.first_line..).zip(ends) {
            if end > start {
                match json::read_event(&self.text[start..end], line) {
                    Ok(event) => events.push(event),
                    Err(reason) => rejects.push(Reject::Unreadable { line, reason }),
                }
            }
            start = end + 1;
        }
        let watermark = if self.is_last { Time::MAX } else { Time::MIN };
        (Batch { events, watermark, clock: None }, rejects)
    }
}
