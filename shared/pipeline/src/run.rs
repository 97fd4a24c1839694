//! One run of a bulk job, from its flags to its report.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use indicatif::MultiProgress;

use crate::rejects::Rejects;
use crate::report::{FileReport, Report};
use crate::{Input, Lines, Meter, RejectLimit, Rows, RunOptions, Tally, progress};

/// Holds the counters of every file, and reports them however the job ends.
pub struct Run {
    pub options: RunOptions,
    started: Instant,
    screen: MultiProgress,
    rejects: Arc<Rejects>,
    report: Option<File>,
    counters: Mutex<Counters>,
}

#[derive(Default)]
struct Counters {
    files: Vec<Arc<Tally>>,
    totals: BTreeMap<&'static str, u64>,
}

impl Run {
    /// Opens the report and rejects files now, so that a bad path costs no work.
    pub fn start<'a>(
        options: RunOptions,
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Result<Self> {
        let inputs: Vec<_> = inputs.into_iter().collect();
        let from_stdin = inputs.iter().filter(|input| input.path().is_none()).count();
        ensure!(from_stdin <= 1, "standard input (-) can stand for only one file");
        for output in options.report.iter().chain(&options.rejects) {
            let Ok(output) = output.canonicalize() else { continue };
            let is_output = |path: &Path| path.canonicalize().is_ok_and(|path| path == output);
            ensure!(
                !inputs.iter().filter_map(|input| input.path()).any(is_output),
                "{} is an input, so --report or --rejects cannot overwrite it",
                output.display()
            );
        }
        ensure!(
            options.report.is_none() || options.report != options.rejects,
            "--report and --rejects name the same file"
        );
        let report = options.report.as_ref().map(|path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        });
        Ok(Self {
            report: report.transpose()?,
            rejects: Arc::new(Rejects::open(&options)?),
            options,
            started: Instant::now(),
            screen: MultiProgress::new(),
            counters: Mutex::default(),
        })
    }

    pub fn open(&self, input: &Input) -> Result<Lines> {
        input.open(self.options.encoding)
    }

    pub fn reject_limit(&self) -> RejectLimit {
        RejectLimit(self.options.max_reject_rate)
    }

    /// Starts to count a file whose rows pass through `steps`, the last of which stores them.
    pub fn tally(
        &self,
        kind: &'static str,
        input: &Input,
        steps: &'static [&'static str],
    ) -> Arc<Tally> {
        let tally =
            Tally::new(kind, input.name(), steps, self.rejects.clone(), self.reject_limit());
        let tally = Arc::new(tally);
        self.counters().files.push(tally.clone());
        tally
    }

    pub fn rows(&self, input: &Input, lines: Lines, tally: Arc<Tally>) -> Rows {
        let meter = self.meter(format!("Reading {}", input.name()), input.size());
        Rows { lines, tally, meter, limit: self.options.limit.unwrap_or(u64::MAX) }
    }

    pub fn meter(&self, label: String, end: Option<u64>) -> Meter {
        Meter::new(&self.screen, label, end)
    }

    /// Counts something that the job made besides the files' own rows.
    pub fn add_total(&self, name: &'static str, count: u64) {
        if count > 0 {
            *self.counters().totals.entry(name).or_default() += count;
        }
    }

    /// Tells the user something, on standard error.
    pub fn note(&self, text: &str) {
        self.screen.suspend(|| progress::say(text));
    }

    /// Prints part of the result, on standard output.
    pub fn print(&self, text: &str) {
        // A closed pipe must not end a job half way.
        let _ = self.screen.suspend(|| io::stdout().write_all(text.as_bytes()));
    }

    /// Prints and writes the report, and hands the job's outcome on.
    pub fn finish(&self, outcome: Result<()>) -> Result<()> {
        let counters = self.counters();
        let report = Report {
            ok: outcome.is_ok(),
            error: outcome.as_ref().err().map(|error| format!("{error:#}")),
            dry_run: self.options.dry_run,
            seconds: self.started.elapsed().as_secs_f64(),
            files: counters.files.iter().map(|tally| FileReport::new(tally)).collect(),
            shown: FileReport::to_show(&counters.files),
            totals: counters.totals.clone(),
            rejects: self.rejects.close(),
        };
        self.print(&report.to_string());
        let written = self.report.as_ref().map_or(Ok(()), |mut file| {
            file.write_all((serde_json::to_string_pretty(&report)? + "\n").as_bytes())
        });
        outcome.and(written.context("cannot write the report"))
    }

    fn counters(&self) -> MutexGuard<'_, Counters> {
        self.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
