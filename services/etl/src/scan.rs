//! The first step: lines in, the table `scanned` out.
//!
//! The archive is cut into parts, and the step is a query over a table of them that calls
//! [`function`] on each. It is a function and not a table source because Ballista gives each task
//! its share only of the sources that it knows, and sends what a query writes through one task.
//! This way every executor reads its own parts and writes their tweets itself.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use braid_pipeline::{Input, Meter, PartCounts, Run};
use datafusion::arrow::array::{AsArray, StringArray};
use datafusion::arrow::datatypes::DataType::Utf8;
use datafusion::common::exec_datafusion_err;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::tables::{Scanned, write_texts};
use crate::tweet::Rules;

pub const QUERY: &str = "SELECT scan_part(part) FROM parts";

const PART_BYTES: u64 = 64 << 20;
/// A position is a part's number above this many bits of line number.
const LINE_BITS: u32 = 40;
const ROWS_BETWEEN_REPORTS: u64 = 16_384;

/// All that an executor needs to know to read one part.
#[derive(Serialize, Deserialize)]
struct Part {
    number: u64,
    file: u32,
    input: Input,
    encoding: Option<String>,
    limit: Option<u64>,
    languages: Vec<String>,
    output: PathBuf,
    /// Every part adds lines to this file: the rows and the bytes that it has read since its last.
    progress: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    number: u64,
    /// The input's place among all.
    pub file: u32,
    pub counts: PartCounts,
    pub valid: u64,
}

/// Makes the table `scanned`, and gives what became of each part's lines, in the archive's order.
pub async fn run(
    engine: &Engine,
    run: &Run,
    inputs: &[Input],
    languages: &[String],
) -> Result<Vec<Outcome>> {
    let [parts, scanned, progress] = ["parts", "scanned", "progress"].map(|name| engine.path(name));
    fs::create_dir(&parts)?;
    fs::create_dir(&scanned)?;
    File::create(&progress)?;
    let (limit, encoding) = (run.options.limit, run.options.encoding);
    let part_bytes = if limit.is_none() && encoding.is_none() { PART_BYTES } else { u64::MAX };
    let mut number = 0;
    for (file, input) in (0..).zip(inputs) {
        for input in input.split(part_bytes)? {
            let name = format!("{number:08}.parquet");
            let part = Part {
                number,
                file,
                input: input.absolute()?,
                encoding: encoding.map(|encoding| encoding.name().into()),
                limit,
                languages: languages.into(),
                output: scanned.join(&name),
                progress: progress.clone(),
            };
            // A file each, because files are what the engine deals out.
            write_texts(&parts.join(name), "part", vec![serde_json::to_string(&part)?])?;
            number += 1;
        }
    }
    engine.register("parts", &parts).await?;

    let meter = run.meter("Reading tweets".into(), inputs.iter().map(Input::size).sum());
    let mut shown = tokio::task::JoinSet::new();
    shown.spawn(show_progress(File::open(progress)?, meter));
    let batches = engine.query(QUERY).await?.collect().await?;
    shown.shutdown().await;

    let texts = batches.iter().flat_map(|batch| batch.column(0).as_string::<i32>()).flatten();
    let mut outcomes = texts.map(serde_json::from_str).collect::<Result<Vec<Outcome>, _>>()?;
    outcomes.sort_by_key(|outcome| outcome.number);
    let is_whole = outcomes.iter().map(|outcome| outcome.number).eq(0..number);
    anyhow::ensure!(is_whole, "the engine did not read each of the {number} parts once");
    engine.register("scanned", &scanned).await?;
    Ok(outcomes)
}

async fn show_progress(file: File, mut meter: Meter) {
    let (mut file, mut rows, mut bytes) = (BufReader::new(file), 0, 0);
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        for line in (&mut file).lines().map_while(Result::ok) {
            let (more_rows, more_bytes): (u64, u64) =
                serde_json::from_str(&line).unwrap_or_default();
            (rows, bytes) = (rows + more_rows, bytes + more_bytes);
        }
        meter.show(rows, bytes);
    }
}

/// `scan_part(part)`: reads a part, writes its valid tweets, and gives its [`Outcome`] as JSON.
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
        let encoding = self.encoding.as_deref().map(braid_pipeline::encoding).transpose();
        let mut lines = self.input.open(encoding.map_err(anyhow::Error::msg)?)?;
        let (rules, mut table) = (Rules::new(&self.languages), Scanned::create(&self.output)?);
        let (mut counts, mut valid, mut reported) = (PartCounts::default(), 0, (0, 0));
        loop {
            let more = counts.next_row(&mut lines, self.limit, |line, text| {
                table.add(self.file, self.number << LINE_BITS | line, &rules.read(text)?);
                valid += 1;
                Ok(())
            })?;
            table.write_if_full()?;
            if !more || counts.rows().is_multiple_of(ROWS_BETWEEN_REPORTS) {
                let done = (counts.rows(), lines.position());
                report(&self.progress, done.0 - reported.0, done.1 - reported.1)?;
                reported = done;
            }
            if !more {
                table.finish()?;
                return Ok(Outcome { number: self.number, file: self.file, counts, valid });
            }
        }
    }
}

fn report(progress: &Path, rows: u64, bytes: u64) -> Result<()> {
    let line = format!("[{rows},{bytes}]\n");
    let written = File::options()
        .append(true)
        .open(progress)
        .and_then(|mut file| file.write_all(line.as_bytes()));
    written.with_context(|| format!("cannot write {}", progress.display()))
}
