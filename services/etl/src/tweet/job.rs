//! `braid-etl tweets`, from its flags to its report.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use braid_pipeline::{Fate, Input, READ, Reason, Run, RunOptions};
use braid_settings::Settings;

use super::load::Destination;
use super::rules::REASONS;
use super::{Popular, key};
use crate::engine::EngineArgs;
use crate::job::{DEDUPLICATE, FILTER, Job, PARSE, Scanned, Source, prepare, report_on};
use crate::part::Format;
use crate::plan::Journal;
use crate::plan::tweets::{FINISHED, RECORDS, REPEATS, STEPS, STORED, TWEETS};
use crate::tables::{self, Columns};

pub const REJECT_RATE_HELP: &str = "Fail if more than this share of a file's lines is damaged, such \
    as 0.02 or 2% [default: only if all of them are, and they are more than ten]";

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
    prepare(&args.engine, inputs.iter(), args.out.as_deref())?;
    let run = Run::start(args.run.clone(), inputs.iter().chain(&popular))?;
    report_on(run, args.plan, async |run, journal| {
        all_steps(&args, run, journal, &inputs, &popular).await
    })
    .await
}

async fn all_steps(
    args: &TweetsArgs,
    run: &Run,
    journal: &mut Journal,
    inputs: &[Input],
    popular: &[Input],
) -> Result<()> {
    let destination = if args.out.is_some() || run.options.dry_run {
        None
    } else {
        let storage = args.settings.storage()?;
        run.note(&format!("Storage: {storage}"));
        Some(Destination::open(&storage).await?)
    };
    let job = &mut Job::start(run, &args.engine, journal).await?;
    read_popular(job, popular).await?;
    let mut files = scan(job, inputs, &args.languages).await?;
    job.make(&REPEATS).await?;
    job.count_duplicates(&mut files, "SELECT file, count(*) FROM repeats GROUP BY file", REPEAT)
        .await?;
    job.engine.view(TWEETS.table, TWEETS.sql).await?;
    job.journal.ran(&TWEETS, files.iter().map(|file| file.valid).sum(), Duration::ZERO);
    for step in STEPS {
        let rows = job.make(step).await?;
        if FINISHED.contains(&step.table) {
            run.add_total(step.table, rows);
        }
    }
    match (destination, &args.out) {
        (Some(destination), _) => load(job, &destination).await?,
        (None, Some(folder)) => job.keep(&FINISHED, folder)?,
        (None, None) => {
            run.print(&format!("The first valid tweets:\n{}\n", job.json(PREVIEW).await?))
        }
    }
    files.iter().for_each(|file| file.tally.count_stored(file.valid));
    Ok(())
}

async fn read_popular(job: &mut Job<'_>, lists: &[Input]) -> Result<()> {
    let mut popular = Popular::default();
    for list in lists {
        let mut lines = job.run.open(list)?;
        while let Some(line) = lines.next_line()? {
            let text = line
                .text
                .map_err(|it| anyhow!("{}, line {}: {}", list.name(), line.number, it.text))?;
            let hashtag = text.trim().trim_start_matches('#');
            if !hashtag.is_empty() {
                popular.hashtag.append_value(key(&hashtag.to_lowercase()));
            }
        }
    }
    job.journal.given("popular", popular.rows() as u64);
    job.run.add_total("popular_hashtags", popular.rows() as u64);
    tables::write(&job.engine.file("popular"), popular)?;
    job.engine.register("popular", &job.engine.file("popular")).await
}

async fn scan(job: &mut Job<'_>, inputs: &[Input], languages: &[String]) -> Result<Vec<Scanned>> {
    let files = inputs.iter().map(|input| (input, Format::Tweets(languages.into()))).collect();
    let source =
        Source { kind: "tweets", table: "scanned", files, steps: ROW_STEPS, reasons: &REASONS };
    let files = job.scan(source).await?;
    // The rules expect damaged lines, so by default only a file of nothing else is a failure.
    for Scanned { tally, .. } in &files {
        if job.run.options.max_reject_rate.is_some() || tally.rejected() >= tally.read().max(11) {
            tally.judge(EXPECTED)?;
        }
    }
    ensure!(
        files.iter().any(|file| file.valid > 0),
        "no line is a valid tweet, so nothing was stored. {EXPECTED}"
    );
    Ok(files)
}

async fn load(job: &mut Job<'_>, destination: &Destination) -> Result<()> {
    let records = job.make(&RECORDS).await?;
    let (started, meter) = (Instant::now(), job.run.meter("Storing records".into(), Some(records)));
    job.run.note("Storing the contacts. The earlier ones are served until that ends.");
    let rows = job.engine.query(STORED.sql).await?.execute_stream().await?;
    let users = destination.replace(rows, records, meter).await?;
    job.journal.ran(&STORED, records, started.elapsed());
    job.run.add_total("users_with_contacts", users);
    Ok(())
}

fn language(code: &str) -> Result<String, &'static str> {
    Some(code.trim().to_owned()).filter(|code| !code.is_empty()).ok_or("give codes such as en,ja")
}
