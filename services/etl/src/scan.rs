//! The first step: files in, a table out.
//!
//! The files are cut into parts, and the step is a query over a table of them that calls
//! `scan_part` on each. It is a function and not a table source because Ballista gives each task
//! its share only of the sources that it knows, and sends what a query writes through one task.
//! This way every executor reads its own parts and writes their rows itself.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::{Result, anyhow};
use braid_pipeline::Meter;
use datafusion::arrow::array::{AsArray, StringBuilder};
use datafusion::error::DataFusionError;

use crate::job::{Job, Source};
use crate::part::{Outcome, Part};
use crate::tables::{self, columns};

pub const QUERY: &str = "SELECT scan_part(part) FROM parts";

columns!(Parts { part: StringBuilder });

/// Makes the source's table, and gives what became of each part's lines, in the files' order.
pub async fn run(job: &Job<'_>, source: &Source<'_>) -> Result<Vec<Outcome>> {
    let outcomes = read(job, source, &[]).await?;
    // Only reading from the start shows whether a line end is inside quotes. If a cut turns out to
    // be, its file is read again in one piece.
    let cuts = outcomes.array_windows().filter(|[a, b]| a.file == b.file && a.ends_in_quotes);
    let whole: Vec<_> = cuts.map(|[part, _]| part.file).collect();
    if whole.is_empty() { Ok(outcomes) } else { read(job, source, &whole).await }
}

async fn read(
    Job { engine, run, args, .. }: &Job<'_>,
    source: &Source<'_>,
    whole: &[u32],
) -> Result<Vec<Outcome>> {
    // The engine remembers what it has seen in a folder, so each is used once.
    let folder = tempfile::tempdir_in(engine.path(""))?.keep();
    let [parts, table, progress] = ["parts", "table", "progress"].map(|name| folder.join(name));
    fs::create_dir(&parts)?;
    fs::create_dir(&table)?;
    File::create(&progress)?;
    let (limit, encoding) = (run.options.limit, run.options.encoding);
    let mut number = 0;
    for (file, (input, format)) in (0..).zip(&source.files) {
        let is_cut = limit.is_none() && encoding.is_none() && !whole.contains(&file);
        let pieces = input.split(if is_cut { (args.part_kib as u64) << 10 } else { u64::MAX })?;
        for (place, piece) in pieces.into_iter().enumerate() {
            let name = format!("{number:08}.parquet");
            let part = Part {
                number,
                file,
                name: input.name(),
                input: piece.absolute()?,
                whole: (place > 0).then(|| (*input).clone().absolute()).transpose()?,
                encoding: encoding.map(|encoding| encoding.name().into()),
                limit,
                format: format.clone(),
                output: table.join(&name),
                progress: progress.clone(),
            };
            // A file each, because files are what the engine deals out.
            let mut row = Parts::default();
            row.part.append_value(serde_json::to_string(&part)?);
            tables::write(&parts.join(name), row)?;
            number += 1;
        }
    }
    engine.register("parts", &parts).await?;

    let bytes = source.files.iter().map(|(input, _)| input.size()).sum();
    let meter = run.meter(format!("Reading {}", source.kind), bytes);
    let mut shown = tokio::task::JoinSet::new();
    shown.spawn(show_progress(File::open(progress)?, meter));
    let batches = engine.query(QUERY).await?.collect().await;
    let batches = batches.map_err(|error| match error.find_root() {
        DataFusionError::Execution(cause) => anyhow!("{cause}"),
        _ => error.into(),
    })?;
    shown.shutdown().await;

    let texts = batches.iter().flat_map(|batch| batch.column(0).as_string::<i32>()).flatten();
    let mut outcomes = texts.map(serde_json::from_str).collect::<Result<Vec<Outcome>, _>>()?;
    outcomes.sort_by_key(|outcome| outcome.number);
    let is_whole = outcomes.iter().map(|outcome| outcome.number).eq(0..number);
    anyhow::ensure!(is_whole, "the engine did not read each of the {number} parts once");
    engine.register(source.table, &table).await?;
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
