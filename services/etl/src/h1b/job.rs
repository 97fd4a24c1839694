//! `braid-etl h1b`, from its flags to its report.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use braid_pipeline::{Fate, Input, READ, Reason, Run, RunOptions};

use super::answers::Answers;
use super::applications::{self, Applications};
use super::lookups::{self, Geography, REGISTRATION_ROLES, Registrations, Wages};
use super::sheet::Table;
use super::{Format, names, report};
use crate::engine::EngineArgs;
use crate::job::{DEDUPLICATE, FILTER, Job, PARSE, Scanned, Source, prepare, report_on};
use crate::part;
use crate::plan::Journal;
use crate::plan::h1b::{FINISHED, STEPS};

const COPY: Reason = Reason::new(DEDUPLICATE, Fate::Duplicate, "an earlier row says just the same");
const PREVIEW: &str =
    "SELECT case_number, status, visa_class, submitted, replace(employer, chr(0), ', ') AS employer,
    soc_code, cents / 100.0 AS pay, worksite_county, worksite_state
    FROM scanned ORDER BY position LIMIT 5";

#[derive(clap::Args)]
pub struct H1bArgs {
    /// The Department of Labor's disclosures: .xlsx or CSV files, or folders of them
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    applications: Vec<PathBuf>,
    /// States' registers of companies
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    registrations: Vec<PathBuf>,
    /// The columns of a register that is not Colorado's or New York's. Repeat it for each layout
    #[arg(long, value_name = "name=COLUMN,date=COLUMN,city=COLUMN,state=COLUMN", value_delimiter = ',', value_parser = role)]
    registration_columns: Vec<(usize, String)>,
    /// The ALC_Export.csv for the cases submitted in each year
    #[arg(long, value_name = "YEAR=FILE", num_args = 1.., required = true, value_parser = yearly)]
    wages: Vec<(i32, PathBuf)>,
    /// The Geography.csv for each year
    #[arg(long, value_name = "YEAR=FILE", num_args = 1.., required = true, value_parser = yearly)]
    geography: Vec<(i32, PathBuf)>,
    /// Where the four tables, the two answers and report.html go
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Print each step's query, rows in and out, and time
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    run: RunOptions,
    #[command(flatten)]
    engine: EngineArgs,
}

type Files = Vec<(Input, Format)>;

pub async fn run(mut args: H1bArgs) -> Result<()> {
    args.out.take_if(|_| args.run.dry_run);
    let names = &args.registration_columns;
    let files = [
        find(args.applications.iter().map(|path| (path, Format::Applications)))?,
        find(args.registrations.iter().map(|path| (path, Format::Registrations(names.clone()))))?,
        find(args.wages.iter().map(|(year, path)| (path, Format::Wages(*year))))?,
        find(args.geography.iter().map(|(year, path)| (path, Format::Geography(*year))))?,
    ];
    let inputs = || files.iter().flatten().map(|(input, _)| input);
    prepare(&args.engine, inputs(), args.out.as_deref())?;
    let run = Run::start(args.run.clone(), inputs())?;
    report_on(run, args.plan, async |run, journal| all_steps(&args, run, journal, &files).await)
        .await
}

async fn all_steps(
    args: &H1bArgs,
    run: &Run,
    journal: &mut Journal,
    files: &[Files; 4],
) -> Result<()> {
    let [applications, registrations, wages, geography] = files;
    let job = &mut Job::start(run, &args.engine, journal).await?;
    let lookup =
        |kind, files| source(kind, kind, files, &[READ, PARSE, FILTER, "store"], &lookups::REASONS);
    // The small ones first, so that a wrong file is soon seen.
    let lookups = [
        scan::<Geography>(job, lookup("geography", geography)).await?,
        scan::<Wages>(job, lookup("wages", wages)).await?,
        scan::<Registrations>(job, lookup("registrations", registrations)).await?,
    ];
    let steps = &[READ, PARSE, DEDUPLICATE, "store"];
    let source = source("applications", "scanned", applications, steps, &applications::REASONS);
    let mut files = scan::<Applications>(job, source).await?;
    ensure!(files.iter().any(|file| file.valid > 0), "--applications holds no row");

    let mut made = std::collections::BTreeMap::new();
    for step in STEPS {
        made.insert(step.table, job.make(step).await?);
    }
    job.count_duplicates(
        &mut files,
        "SELECT file, count(*) FROM repeats WHERE is_copy GROUP BY file",
        COPY,
    )
    .await?;
    let answers = Answers::read(job).await?;
    let (kept, cases) = (files.iter().map(|file| file.valid).sum::<u64>(), made["cases"]);
    ensure!(
        made["applications"] == kept
            && [answers.by_age.total(), answers.by_pay.total()] == [cases; 2],
        "the engine lost or repeated rows in a join"
    );
    for table in FINISHED {
        run.add_total(table, made[table]);
    }
    run.add_total("certified_technology_cases", cases);
    run.add_total("cases_without_an_age", answers.by_age.unmatched());
    run.add_total("cases_without_a_local_average", answers.by_pay.unmatched());

    match &args.out {
        None => run.print(&format!("The first applications:\n{}\n", job.json(PREVIEW).await?)),
        Some(folder) => {
            job.keep(&FINISHED, folder)?;
            let page = report::page(&answers, kept, run.options.limit);
            for (name, text) in answers.tables().into_iter().chain([("report.html", page)]) {
                let path = folder.join(name);
                fs::write(&path, text)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
    }
    run.print(&format!("{}\n{}\n", answers.by_age, answers.by_pay));
    files
        .iter()
        .chain(lookups.iter().flatten())
        .for_each(|file| file.tally.count_stored(file.valid));
    Ok(())
}

fn find<'a>(paths: impl Iterator<Item = (&'a PathBuf, Format)>) -> Result<Files> {
    let mut files = Files::new();
    for (path, format) in paths {
        files.extend(
            Input::find(std::slice::from_ref(path))?
                .into_iter()
                .map(|input| (input, format.clone())),
        );
    }
    Ok(files)
}

fn source<'a>(
    kind: &'static str,
    table: &'static str,
    files: &'a Files,
    steps: &'static [&'static str],
    reasons: &'static [Reason],
) -> Source<'a> {
    let files = files.iter().map(|(input, format)| (input, part::Format::H1b(format.clone())));
    Source { kind, table, files: files.collect(), steps, reasons }
}

async fn scan<T: Table>(job: &mut Job<'_>, source: Source<'_>) -> Result<Vec<Scanned>> {
    let files = job.scan(source).await?;
    files.iter().try_for_each(|file| file.tally.judge(T::ADVICE))?;
    Ok(files)
}

fn yearly(text: &str) -> Result<(i32, PathBuf), &'static str> {
    let pair =
        text.split_once('=').and_then(|(year, path)| Some((year.parse().ok()?, path.into())));
    pair.filter(|(year, _)| (1900..=9999).contains(year))
        .ok_or("give a year and a file, such as 2016=ALC_Export.csv")
}

fn role(text: &str) -> Result<(usize, String), &'static str> {
    let (role, column) = text.split_once('=').unwrap_or((text, ""));
    let place = REGISTRATION_ROLES.iter().position(|&known| known == role.trim());
    let place = place.filter(|_| !names::letters(column).is_empty());
    Ok((place.ok_or("give name, date, city or state, then = and a column's name")?, column.into()))
}
