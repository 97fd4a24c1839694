//! `braid check`: grades a running server against answers worked out from the three files or
//! from a tweet archive, or against cases that it makes itself.
//!
//! The files are streamed several times. Choosing the extreme users takes three counters per
//! user; after that only what the chosen users' answers hold is kept.

mod answers;
mod blockchain;
mod cases;
mod files;
mod grade;
mod qrcode;
mod sample;
#[cfg(test)]
mod tests;
mod twitter;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use reqwest::Url;

use answers::Answers;
use cases::{Case, TWITTER};
use files::Files;
use grade::Grader;

/// What to grade.
#[derive(Clone, Debug, clap::Args)]
pub struct CheckArgs {
    /// The server, such as http://127.0.0.1:8080
    #[arg(long)]
    pub url: Url,
    /// Folder with the users.csv, links.csv and posts.json that the server was loaded from
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    #[command(flatten)]
    pub archive: twitter::Archive,
    /// Grade /qrcode. With nothing named to grade, it and /blockchain are
    #[arg(long)]
    pub qrcode: bool,
    /// Grade /blockchain
    #[arg(long)]
    pub blockchain: bool,
    #[command(flatten)]
    pub miner: blockchain::Miner,
    /// The first line to expect of /twitter and /blockchain [default: any]
    #[arg(long, value_name = "TEXT")]
    pub team: Option<String>,
    /// Grade only this task
    #[arg(long, value_name = "N", requires = "data", value_parser = clap::value_parser!(u8).range(1..=5))]
    pub task: Option<u8>,
    /// How many ordinary users, texts or chains to try, besides the extreme ones
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub sample: usize,
    /// Repeat an earlier run's choice of cases [default: a new choice]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Also write the expected answers of all but task 1 to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub save_answers: Option<PathBuf>,
}

/// Prints a score and the first difference for each task, and fails on any difference.
///
/// The caller must have installed a rustls provider.
pub async fn check(args: &CheckArgs) -> Result<()> {
    let grader = Grader::new(&args.url)?;
    grader.reach().await?;
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
    println!("Working out the answers (--seed {seed})");
    let owned = args.clone();
    let cases = tokio::task::spawn_blocking(move || prepare(&owned, seed)).await??;

    let mut wrong = 0;
    for cases in cases.chunk_by(|a, b| a.task == b.task) {
        let mut differences = Vec::new();
        for case in cases {
            let difference = match case.task {
                TWITTER.. => grader.text_difference(case, args.team.as_deref()).await?,
                _ => grader.difference(case).await?,
            };
            if let Some(difference) = difference {
                differences.push(format!("{}: {difference}", case.label));
            }
        }
        let (task, asked, right) = (cases[0].task, cases.len(), cases.len() - differences.len());
        let name = if task >= TWITTER { cases::path(task) } else { format!("Task {task}") };
        println!("{name}: {}% ({right} of {asked})", right * 100 / asked);
        if let Some(first) = differences.first() {
            println!("  First difference, for {first}");
        }
        wrong += differences.len();
    }
    ensure!(wrong == 0, "{wrong} of {} answers were wrong", cases.len());
    Ok(())
}

/// Every request to make, in task order, with its right answer.
fn prepare(args: &CheckArgs, seed: u64) -> Result<Vec<Case>> {
    let dice = &mut StdRng::seed_from_u64(seed);
    let mut all = Vec::new();
    if let Some(folder) = &args.data {
        all.extend(task_cases(args, folder, dice)?);
    }
    if !args.archive.tweets.is_empty() {
        all.extend(twitter::cases(&args.archive, args.sample, dice)?);
    }
    let is_bare = all.is_empty() && !args.qrcode && !args.blockchain;
    if args.qrcode || is_bare {
        all.extend(qrcode::cases(args.sample, dice));
    }
    if args.blockchain || is_bare {
        all.extend(blockchain::cases(args.miner, args.sample, dice));
    }
    if let Some(path) = &args.save_answers {
        let without_passwords: Vec<_> = all.iter().filter(|case| case.task != 1).collect();
        std::fs::write(path, serde_json::to_vec(&without_passwords)?)
            .with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(all)
}

fn task_cases(args: &CheckArgs, folder: &Path, dice: &mut StdRng) -> Result<Vec<Case>> {
    let tasks = args.task.map_or(1..=5, |task| task..=task);
    let files = Files { folder: folder.into(), with_comments: *tasks.end() >= 3 };
    let users = sample::choose(&files, args.sample, dice)?;
    let ids = cases::ids(&users);
    let answers = Answers::work_out(&files, &ids)?;

    let mut all = Vec::new();
    for task in tasks {
        match task {
            1 => all.extend(cases::logins(&users, dice)),
            _ => all.extend(ids.iter().map(|id| cases::page(task, id, &answers))),
        }
    }
    Ok(all)
}
