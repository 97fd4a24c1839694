//! `braid-etl`: batch jobs, in one process or on a cluster.

mod address;
mod cluster;
mod engine;
mod h1b;
mod job;
mod memory;
mod part;
mod plan;
mod scan;
mod tables;
mod tweet;
mod work_folder;

use std::process::exit;

use anyhow::{Result, bail};
use clap::{CommandFactory, FromArgMatches, Parser};
use tokio::signal::unix::{SignalKind, signal};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// DataFusion plans by recursion, in large frames when it is not optimised.
const STACK_BYTES: usize = 16 << 20;

/// Turns a tweet archive into the contacts that `braid serve` recommends from, and analyses H-1B cases.
#[derive(Parser)]
#[command(name = "braid-etl", version)]
enum Command {
    /// Filter, deduplicate and score tweets, and replace the contacts that are stored
    #[command(after_help = "Examples:
  braid-etl tweets --input archive/tweets --popular-hashtags archive/popular-hashtags.txt
  braid-etl tweets --input archive/tweets --dry-run --limit 10000 --plan
  braid-etl tweets --input /shared/tweets --work-dir /shared/work --scheduler df://10.0.0.5:50050")]
    Tweets(Box<tweet::TweetsArgs>),
    /// Compare H-1B sponsors by their age, and their pay with the local average
    #[command(after_help = "Example:
  braid-etl h1b --applications data/applications --registrations data/registrations \\
    --wages 2016=data/wages/2016.csv --geography 2016=data/geography/2016.csv --out results")]
    H1b(Box<h1b::H1bArgs>),
    /// Write seeded inputs for h1b, with the faults of the real ones
    #[command(after_help = "Example:\n  braid-etl generate-h1b --applications 20000 --out data")]
    GenerateH1b(h1b::GenerateArgs),
    /// Run a cluster's scheduler
    #[command(after_help = "Example:\n  braid-etl scheduler --listen 10.0.0.5:50050")]
    Scheduler(cluster::SchedulerArgs),
    /// Run one of a cluster's executors
    #[command(
        after_help = "Example:\n  braid-etl executor --listen 10.0.0.6:50051 --scheduler df://10.0.0.5:50050"
    )]
    Executor(cluster::ExecutorArgs),
}

fn main() -> Result<()> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.enable_all().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(runtime.spawn(run()))?;
    if let Err(error) = &outcome {
        eprintln!("error: {error:#}");
    }
    // Dropping the runtime would wait for every file that is still being read.
    exit(outcome.is_err().into())
}

async fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().collect();
    let command = Command::command().mut_subcommand("tweets", |tweets| {
        tweets.mut_arg("max_reject_rate", |flag| flag.help(tweet::REJECT_RATE_HELP))
    });
    let matches =
        braid_settings::with_file_defaults(command, &arguments)?.get_matches_from(arguments);
    match Command::from_arg_matches(&matches)? {
        Command::Tweets(args) => until_signal(tweet::run(*args)).await,
        Command::H1b(args) => until_signal(h1b::run(*args)).await,
        Command::GenerateH1b(args) => h1b::generate(&args),
        Command::Scheduler(args) => cluster::scheduler(args).await,
        Command::Executor(args) => cluster::executor(args).await,
    }
}

/// Dropping the job is what removes its work folder.
async fn until_signal(job: impl Future<Output = Result<()>>) -> Result<()> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        outcome = job => outcome,
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("terminated"),
    }
}
