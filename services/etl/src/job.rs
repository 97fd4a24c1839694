//! `braid-etl tweets`, from its flags to its report.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use braid_pipeline::{Fate, Input, READ, Reason, Run, RunOptions, Tally};
use braid_settings::Settings;
use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::{Int64Type, UInt32Type};

use crate::engine::{Engine, EngineArgs};
use crate::load::Destination;
use crate::plan::{FINISHED, Journal, RECORDS, STEPS, STORED, Step};
use crate::tweet::{FILTER, PARSE, REASONS};
use crate::{scan, tables};

pub const REJECT_RATE_HELP: &str = "Fail if more than this share of a file's lines is damaged, such \
    as 0.02 or 2% [default: only if all of them are, and they are more than ten]";

const DEDUPLICATE: &str = "deduplicate";
const ROW_STEPS: &[&str] = &[READ, PARSE, FILTER, DEDUPLICATE, "store"];
const REPEAT: Reason = Reason::new(DEDUPLICATE, Fate::Duplicate, "its id came earlier");
const EXPECTED: &str = "Each line should be one JSON object from version 1.1 of Twitter's API.";
const PREVIEW: &str =
    "SELECT id, user_id, reply_to, retweet_of, text FROM tweets ORDER BY position LIMIT 5";

#[derive(clap::Args)]
pub struct TweetsArgs {
    /// Tweets, one JSON object a line: files (plain, gzip, bzip2 or zstd), folders, or - for standard input
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    input: Vec<PathBuf>,
    /// Hashtags to leave out of the hashtag score, one a line
    #[arg(long, value_name = "FILE")]
    popular_hashtags: Option<PathBuf>,
    /// The values of lang that count
    #[arg(long, value_name = "CODES", num_args = 1.., value_delimiter = ',', default_value = "ar,en,fr,in,pt,es,tr,ja", value_parser = language)]
    languages: Vec<String>,
    /// Write the finished tables to this folder as Parquet, and store nothing
    #[arg(long, value_name = "DIR", conflicts_with = "dry_run")]
    out: Option<PathBuf>,
    /// Print each step's query, rows in and out, and time
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    settings: Settings,
}

pub async fn run(args: TweetsArgs) -> Result<()> {
    let popular = Input::find(args.popular_hashtags.as_slice())?;
    let mut inputs = Input::find(&args.input)?;
    // The list is often kept in the archive's folder.
    let place = |input: &Input| input.path()?.canonicalize().ok();
    inputs.retain(|input| {
        place(input).is_none() || popular.iter().all(|list| place(list) != place(input))
    });
    ensure!(!inputs.is_empty(), "--input names no file besides the popular hashtags");
    ensure!(
        args.engine.scheduler.is_none() || inputs.iter().all(|input| input.size().is_some()),
        "a cluster cannot read a pipe or standard input: save it to a file first"
    );
    let run = Run::start(args.run.clone(), inputs.iter().chain(&popular))?;
    let mut job = Job { args: &args, run: &run, journal: Journal::default() };
    let outcome = job.all_steps(&inputs, &popular).await;
    if args.plan {
        run.print(&format!("{}\n", job.journal.text));
    }
    run.finish(outcome)
}

struct Job<'a> {
    args: &'a TweetsArgs,
    run: &'a Run,
    journal: Journal,
}

impl Job<'_> {
    async fn all_steps(&mut self, inputs: &[Input], popular: &[Input]) -> Result<()> {
        let (args, run) = (self.args, self.run);
        let destination = match &args.out {
            Some(folder) => {
                fs::create_dir_all(folder)
                    .with_context(|| format!("cannot write {}", folder.display()))?;
                None
            }
            None if run.options.dry_run => None,
            None => {
                let storage = args.settings.storage()?;
                run.note(&format!("Storage: {storage}"));
                Some(Destination::open(&storage).await?)
            }
        };
        let engine = &Engine::start(&args.engine).await?;
        self.read_popular(engine, popular).await?;
        let files = self.scan(engine, inputs).await?;
        for step in STEPS {
            self.make(engine, step).await?;
        }
        let kept = kept_by_file(engine, files.len()).await?;
        for ((tally, valid), kept) in files.iter().zip(&kept) {
            tally.drop_rows(valid - kept, REPEAT);
        }
        match (destination, &args.out) {
            (Some(destination), _) => self.load(engine, &destination).await?,
            (None, Some(folder)) => keep_tables(engine, folder)?,
            (None, None) => run.print(&preview(engine).await?),
        }
        files.iter().zip(kept).for_each(|((tally, _), kept)| tally.count_stored(kept));
        Ok(())
    }

    async fn read_popular(&mut self, engine: &Engine, lists: &[Input]) -> Result<()> {
        let mut hashtags = Vec::new();
        for list in lists {
            let mut lines = self.run.open(list)?;
            while let Some(line) = lines.next_line()? {
                let text = line
                    .text
                    .map_err(|it| anyhow!("{}, line {}: {}", list.name(), line.number, it.text))?;
                let hashtag = text.trim().trim_start_matches('#');
                hashtags.extend((!hashtag.is_empty()).then(|| hashtag.to_lowercase()));
            }
        }
        self.journal.given("popular", hashtags.len() as u64);
        self.run.add_total("popular_hashtags", hashtags.len() as u64);
        tables::write_texts(&engine.file("popular"), "hashtag", hashtags)?;
        engine.register("popular", &engine.file("popular")).await
    }

    /// Gives each file's tally and its number of valid tweets.
    async fn scan(&mut self, engine: &Engine, inputs: &[Input]) -> Result<Vec<(Arc<Tally>, u64)>> {
        let (run, started) = (self.run, Instant::now());
        let parts = scan::run(engine, run, inputs, &self.args.languages).await?;
        let mut files: Vec<_> =
            inputs.iter().map(|input| (run.tally("tweets", input, ROW_STEPS), 0)).collect();
        for part in &parts {
            let (tally, valid) = &mut files[part.file as usize];
            tally.add_part(&part.counts, &REASONS)?;
            *valid += part.valid;
        }
        let valid = parts.iter().map(|part| part.valid).sum();
        self.journal.given("parts", parts.len() as u64);
        self.journal.ran(&Step { table: "scanned", sql: scan::QUERY }, valid, started.elapsed());
        // The rules expect damaged lines, so by default only a file of nothing else is a failure.
        for (tally, _) in &files {
            if run.options.max_reject_rate.is_some() || tally.rejected() >= tally.read().max(11) {
                tally.judge(EXPECTED)?;
            }
        }
        ensure!(valid > 0, "no line is a valid tweet, so nothing was stored. {EXPECTED}");
        Ok(files)
    }

    /// Runs a step, and gives its number of rows.
    async fn make(&mut self, engine: &Engine, step: &Step) -> Result<u64> {
        let &Step { table, sql } = step;
        let (started, mut meter) =
            (Instant::now(), self.run.meter(format!("Making {table}"), None));
        let rows = engine.make(table, sql).await.with_context(|| format!("cannot make {table}"))?;
        meter.show(rows, 0);
        self.journal.ran(step, rows, started.elapsed());
        if FINISHED.contains(&table) {
            self.run.add_total(table, rows);
        }
        Ok(rows)
    }

    async fn load(&mut self, engine: &Engine, destination: &Destination) -> Result<()> {
        let records = self.make(engine, &RECORDS).await?;
        let (started, meter) =
            (Instant::now(), self.run.meter("Storing records".into(), Some(records)));
        self.run.note("Storing the contacts. The earlier ones are served until that ends.");
        let rows = engine.query(STORED.sql).await?.execute_stream().await?;
        let users = destination.replace(rows, records, meter).await?;
        self.journal.ran(&STORED, records, started.elapsed());
        self.run.add_total("users_with_contacts", users);
        Ok(())
    }
}

async fn kept_by_file(engine: &Engine, files: usize) -> Result<Vec<u64>> {
    let mut kept = vec![0; files];
    for batch in
        engine.query("SELECT file, count(*) FROM tweets GROUP BY file").await?.collect().await?
    {
        let files = batch.column(0).as_primitive::<UInt32Type>().values();
        for (&file, &count) in
            files.iter().zip(batch.column(1).as_primitive::<Int64Type>().values())
        {
            kept[file as usize] = count.cast_unsigned();
        }
    }
    Ok(kept)
}

/// The first tweets as JSON, in which their text cannot move a terminal's cursor.
async fn preview(engine: &Engine) -> Result<String> {
    let mut json = datafusion::arrow::json::LineDelimitedWriter::new(Vec::new());
    for batch in engine.query(PREVIEW).await?.collect().await? {
        json.write(&batch)?;
    }
    Ok(format!("The first valid tweets:\n{}\n", String::from_utf8(json.into_inner())?))
}

fn keep_tables(engine: &Engine, folder: &Path) -> Result<()> {
    for table in FINISHED {
        let target = folder.join(format!("{table}.parquet"));
        fs::copy(engine.file(table), &target)
            .with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(())
}

fn language(code: &str) -> Result<String, &'static str> {
    Some(code.trim().to_owned()).filter(|code| !code.is_empty()).ok_or("give codes such as en,ja")
}
