//! What the two jobs share: reading inputs into tables, running steps, and keeping the results.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use braid_pipeline::{Input, Reason, Run, Tally};
use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::{Int64Type, UInt32Type};

use crate::engine::{Engine, EngineArgs};
use crate::part::Format;
use crate::plan::{Journal, Step};
use crate::scan;

pub const PARSE: &str = "parse";
pub const FILTER: &str = "filter";
pub const DEDUPLICATE: &str = "deduplicate";

pub struct Job<'a> {
    pub run: &'a Run,
    pub engine: Engine,
    pub journal: &'a mut Journal,
    pub args: &'a EngineArgs,
}

/// Files of one kind, and the table that their rows go to.
pub struct Source<'a> {
    pub kind: &'static str,
    pub table: &'static str,
    pub files: Vec<(&'a Input, Format)>,
    /// What their rows pass through, and why one may not.
    pub steps: &'static [&'static str],
    pub reasons: &'static [Reason],
}

/// A file that has been read.
pub struct Scanned {
    pub tally: Arc<Tally>,
    pub valid: u64,
}

impl<'a> Job<'a> {
    pub async fn start(
        run: &'a Run,
        args: &'a EngineArgs,
        journal: &'a mut Journal,
    ) -> Result<Self> {
        Ok(Self { run, engine: Engine::start(args).await?, journal, args })
    }

    pub async fn scan(&mut self, source: Source<'_>) -> Result<Vec<Scanned>> {
        let started = Instant::now();
        let parts = scan::run(self, &source).await?;
        let tally = |input| self.run.tally(source.kind, input, source.steps);
        let mut files: Vec<_> = source
            .files
            .iter()
            .map(|(input, _)| Scanned { tally: tally(input), valid: 0 })
            .collect();
        for part in &parts {
            let file = &mut files[part.file as usize];
            file.tally.add_part(&part.counts, source.reasons)?;
            file.valid += part.valid;
        }
        let valid = parts.iter().map(|part| part.valid).sum();
        self.journal.given("parts", parts.len() as u64);
        self.journal.ran(&Step { table: source.table, sql: scan::QUERY }, valid, started.elapsed());
        Ok(files)
    }

    /// Runs a step, and gives its number of rows.
    pub async fn make(&mut self, step: &Step) -> Result<u64> {
        let &Step { table, sql } = step;
        let (started, mut meter) =
            (Instant::now(), self.run.meter(format!("Making {table}"), None));
        let rows =
            self.engine.make(table, sql).await.with_context(|| format!("cannot make {table}"))?;
        meter.show(rows, 0);
        self.journal.ran(step, rows, started.elapsed());
        Ok(rows)
    }

    pub async fn rows(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        Ok(self.engine.query(sql).await?.collect().await?)
    }

    /// Counts as duplicates the rows that `sql` gives the number of for each file.
    pub async fn count_duplicates(
        &self,
        files: &mut [Scanned],
        sql: &str,
        reason: Reason,
    ) -> Result<()> {
        for batch in self.rows(sql).await? {
            let places = batch.column(0).as_primitive::<UInt32Type>().values();
            for (&place, &rows) in
                places.iter().zip(batch.column(1).as_primitive::<Int64Type>().values())
            {
                let file = &mut files[place as usize];
                file.tally.drop_rows(rows.cast_unsigned(), reason);
                file.valid -= rows.cast_unsigned();
            }
        }
        Ok(())
    }

    /// A query's rows as lines of JSON, in which their text cannot move a terminal's cursor.
    pub async fn json(&self, sql: &str) -> Result<String> {
        let mut json = datafusion::arrow::json::LineDelimitedWriter::new(Vec::new());
        for batch in self.rows(sql).await? {
            json.write(&batch)?;
        }
        Ok(String::from_utf8(json.into_inner())?)
    }

    /// Moves tables out of the work folder, which may be on another file system.
    pub fn keep(&self, tables: &[&str], folder: &Path) -> Result<()> {
        for table in tables {
            let (file, target) = (self.engine.file(table), folder.join(format!("{table}.parquet")));
            let moved = fs::rename(&file, &target).or_else(|_| fs::copy(&file, &target).map(drop));
            moved.with_context(|| format!("cannot write {}", target.display()))?;
        }
        Ok(())
    }
}

/// Runs a job's steps, and reports on them whether or not they all succeed.
pub async fn report_on(
    run: Run,
    shows_plan: bool,
    steps: impl AsyncFnOnce(&Run, &mut Journal) -> Result<()>,
) -> Result<()> {
    let mut journal = Journal::default();
    let outcome = steps(&run, &mut journal).await;
    if shows_plan {
        run.print(&format!("{}\n", journal.text));
    }
    run.finish(outcome)
}

/// Refuses inputs that the engine cannot read, and makes `--out`, so that neither fault costs work.
pub fn prepare<'a>(
    engine: &EngineArgs,
    mut inputs: impl Iterator<Item = &'a Input>,
    out: Option<&Path>,
) -> Result<()> {
    ensure!(
        engine.scheduler.is_none() || inputs.all(|input| input.size().is_some()),
        "a cluster cannot read a pipe or standard input: save it to a file first"
    );
    out.map_or(Ok(()), |folder| {
        fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))
    })
}
