//! Reads one part of a file, as a function that the engine calls here or on an executor.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use braid_pipeline::{Input, Lines, PartCounts};
use datafusion::arrow::array::{AsArray, StringArray};
use datafusion::arrow::datatypes::DataType::Utf8;
use datafusion::common::exec_datafusion_err;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use serde::{Deserialize, Serialize};

use crate::tables::{Columns, GROUP_ROWS, TableFile};
use crate::{h1b, tweet};

/// A position is a part's number above this many bits of line number.
const LINE_BITS: u32 = 40;
/// Rows are written once they come from this much text, however few they are.
const GROUP_BYTES: usize = 32 << 20;

/// All that an executor needs to know to read one part.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub number: u64,
    /// The file's place among those of its kind.
    pub file: u32,
    pub name: String,
    pub input: Input,
    /// The file, unless this is its start.
    pub whole: Option<Input>,
    pub encoding: Option<String>,
    pub limit: Option<u64>,
    pub format: Format,
    pub output: PathBuf,
    /// Every part adds lines to this file: the rows and the bytes that it has read since its last.
    pub progress: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Format {
    /// In these languages.
    Tweets(Vec<String>),
    H1b(h1b::Format),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub number: u64,
    pub file: u32,
    pub counts: PartCounts,
    pub valid: u64,
    pub ends_in_quotes: bool,
}

/// `scan_part(part)`: reads a part, writes its valid rows, and gives its [`Outcome`] as JSON.
pub fn function() -> ScalarUDF {
    let call = |arguments: &[ColumnarValue]| {
        let parts = ColumnarValue::values_to_arrays(arguments)?;
        let scan = |part| Ok(serde_json::to_string(&serde_json::from_str::<Part>(part)?.scan()?)?);
        let outcomes: Result<Vec<_>> = tokio::task::block_in_place(|| {
            parts[0].as_string::<i32>().iter().flatten().map(scan).collect()
        });
        let outcomes = outcomes.map_err(|error| exec_datafusion_err!("{error:#}"))?;
        Ok(ColumnarValue::Array(Arc::new(StringArray::from(outcomes))))
    };
    create_udf("scan_part", vec![Utf8], Utf8, Volatility::Volatile, Arc::new(call))
}

impl Part {
    fn scan(&self) -> Result<Outcome> {
        match &self.format {
            Format::Tweets(languages) => tweet::scan(self, languages),
            Format::H1b(format) => format.scan(self),
        }
    }

    pub fn open(&self, input: &Input) -> Result<Lines> {
        let encoding = self.encoding.as_deref().map(braid_pipeline::encoding).transpose();
        input.open(encoding.map_err(anyhow::Error::msg)?)
    }

    /// It rises through the files of one kind.
    pub fn position(&self, line: u64) -> u64 {
        self.number << LINE_BITS | line
    }
}

/// A part's valid rows on their way to its file, and the counts of all.
pub struct Output<'a, C> {
    pub columns: C,
    pub outcome: Outcome,
    part: &'a Part,
    file: TableFile,
    /// The rows and the bytes of input up to the last group.
    done: (u64, u64),
    text_bytes: usize,
}

impl<'a, C: Columns> Output<'a, C> {
    pub fn create(part: &'a Part) -> Result<Self> {
        let mut columns = C::default();
        let file = TableFile::create(&part.output, &columns.take()?)?;
        let outcome = Outcome { number: part.number, file: part.file, ..Outcome::default() };
        Ok(Self { columns, outcome, part, file, done: (0, 0), text_bytes: 0 })
    }

    /// Notes a line of this length, which ends at this `position` of the input.
    pub fn advance(&mut self, length: usize, position: u64) -> Result<()> {
        self.text_bytes += length;
        if self.columns.rows() >= GROUP_ROWS || self.text_bytes >= GROUP_BYTES {
            self.write(position)?;
        }
        Ok(())
    }

    pub fn finish(mut self, position: u64) -> Result<Outcome> {
        self.write(position)?;
        self.file.finish()?;
        Ok(self.outcome)
    }

    fn write(&mut self, position: u64) -> Result<()> {
        self.outcome.valid += self.columns.rows() as u64;
        self.file.add_group(&self.columns.take()?)?;
        let (rows, progress) = (self.outcome.counts.rows(), &self.part.progress);
        let line = format!("[{},{}]\n", rows - self.done.0, position - self.done.1);
        (self.done, self.text_bytes) = ((rows, position), 0);
        let file = File::options().append(true).open(progress);
        let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
        written.with_context(|| format!("cannot write {}", progress.display()))
    }
}
