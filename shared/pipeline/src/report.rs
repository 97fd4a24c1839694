//! The counters at the end of a run, as JSON and as a table.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::rejects::Summary;
use crate::{Fate, Tally};

/// How many files of one kind get a table each.
const MOST_SHOWN: usize = 5;

#[derive(Serialize)]
pub(crate) struct Report {
    pub ok: bool,
    pub error: Option<String>,
    pub dry_run: bool,
    pub seconds: f64,
    pub files: Vec<FileReport>,
    /// What is printed, in which many files of one kind are added up.
    #[serde(skip)]
    pub shown: Vec<FileReport>,
    /// What the job made besides the files' own rows.
    pub totals: BTreeMap<&'static str, u64>,
    pub rejects: Summary,
}

#[derive(Serialize)]
pub(crate) struct FileReport {
    kind: &'static str,
    file: String,
    read: u64,
    stored: u64,
    #[serde(flatten)]
    losses: Losses,
    /// Rows that were on their way when the run failed.
    unfinished: u64,
    cut_by_limit: bool,
    skipped_lines: BTreeMap<&'static str, u64>,
    steps: Vec<StepReport>,
}

#[derive(Serialize)]
struct StepReport {
    step: &'static str,
    rows_in: u64,
    rows_out: u64,
    #[serde(flatten)]
    losses: Losses,
    reasons: Vec<ReasonReport>,
}

#[derive(Serialize)]
struct ReasonReport {
    reason: &'static str,
    rows: u64,
    first_line: Option<u64>,
}

#[derive(Default, Serialize)]
struct Losses {
    duplicates: u64,
    rejected: u64,
    filtered: u64,
}

impl Losses {
    fn add(&mut self, fate: Fate, rows: u64) {
        *match fate {
            Fate::Duplicate => &mut self.duplicates,
            Fate::Filtered => &mut self.filtered,
            Fate::Rejected | Fate::Excused => &mut self.rejected,
        } += rows;
    }

    fn sum(&self) -> u64 {
        self.duplicates + self.rejected + self.filtered
    }
}

impl FileReport {
    pub fn to_show(tallies: &[Arc<Tally>]) -> Vec<Self> {
        let of_kind = |tallies: &[Arc<Tally>]| -> Vec<Self> {
            if tallies.len() > MOST_SHOWN {
                Tally::sum(tallies).iter().map(Self::new).collect()
            } else {
                tallies.iter().map(|tally| Self::new(tally)).collect()
            }
        };
        tallies.chunk_by(|a, b| a.kind == b.kind).flat_map(of_kind).collect()
    }

    pub fn new(tally: &Tally) -> Self {
        let details = tally.details();
        let (read, stored) = (tally.read(), tally.stored());
        let (mut rows, mut all, mut steps) = (read, Losses::default(), Vec::new());
        for &step in tally.steps {
            let (rows_in, mut losses, mut reasons) = (rows, Losses::default(), Vec::new());
            for dropped in details.dropped.iter().filter(|dropped| dropped.reason.step == step) {
                losses.add(dropped.reason.fate, dropped.rows);
                all.add(dropped.reason.fate, dropped.rows);
                let (reason, first_line) = (dropped.reason.text, dropped.first_line);
                reasons.push(ReasonReport { reason, rows: dropped.rows, first_line });
            }
            rows = rows.saturating_sub(losses.sum());
            steps.push(StepReport { step, rows_in, rows_out: rows, losses, reasons });
        }
        if let Some(last) = steps.last_mut() {
            last.rows_out = stored;
        }
        Self {
            kind: tally.kind,
            file: tally.file.clone(),
            read,
            stored,
            losses: all,
            unfinished: rows.saturating_sub(stored),
            cut_by_limit: tally.is_cut(),
            skipped_lines: details.skipped_lines.clone(),
            steps,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.shown {
            writeln!(f, "{file}")?;
        }
        for (name, count) in &self.totals {
            writeln!(f, "{}: {count}", name.replace('_', " "))?;
        }
        let Summary { file, listed, unlisted, error } = &self.rejects;
        match (file, error) {
            (_, Some(error)) => writeln!(f, "The rejected rows could not be listed: {error}")?,
            (Some(file), _) if *unlisted > 0 => {
                writeln!(f, "The first {listed} rejected rows are listed in {file}")?;
            }
            (Some(file), _) if *listed > 0 => writeln!(f, "Rejected rows are listed in {file}")?,
            _ => {}
        }
        match (self.dry_run, self.ok) {
            (true, _) => writeln!(f, "This was a dry run: nothing was stored."),
            (false, true) => writeln!(f, "Done in {:.1} s.", self.seconds),
            (false, false) => Ok(()),
        }
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, file, read, stored, losses, .. } = self;
        let Losses { duplicates, rejected, filtered } = losses;
        write!(
            f,
            "{kind} {file}: {read} read = {stored} stored + {duplicates} duplicates + {rejected} rejected"
        )?;
        for (count, name) in [(*filtered, "filtered"), (self.unfinished, "unfinished")] {
            if count > 0 {
                write!(f, " + {count} {name}")?;
            }
        }
        writeln!(f, "{}", if self.cut_by_limit { " (cut by --limit)" } else { "" })?;
        let column = |cell: &dyn fmt::Display| match filtered {
            0 => String::new(),
            _ => format!("{cell:>12}"),
        };
        let (step, middle) = ("step", column(&"filtered"));
        let [rows_in, duplicates, rejected, rows_out] = ["in", "duplicates", "rejected", "out"];
        writeln!(
            f,
            "  {step:<12}{rows_in:>12}{duplicates:>12}{rejected:>12}{middle}{rows_out:>12}"
        )?;
        for StepReport { step, rows_in, rows_out, losses, .. } in &self.steps {
            let (Losses { duplicates, rejected, .. }, middle) = (losses, column(&losses.filtered));
            writeln!(
                f,
                "  {step:<12}{rows_in:>12}{duplicates:>12}{rejected:>12}{middle}{rows_out:>12}"
            )?;
        }
        for step in &self.steps {
            for ReasonReport { reason, rows, first_line } in &step.reasons {
                let place = first_line.map(|line| format!(" (first at line {line})"));
                writeln!(f, "  {rows} at {}: {reason}{}", step.step, place.unwrap_or_default())?;
            }
        }
        if !self.skipped_lines.is_empty() {
            let kinds: Vec<_> =
                self.skipped_lines.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            writeln!(f, "  lines that are not rows: {}", kinds.join(", "))?;
        }
        Ok(())
    }
}
