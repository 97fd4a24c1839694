//! The list of rejected rows. It never holds a row's text, which could be a password.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use crate::{Reason, RunOptions};

pub(crate) const DEFAULT_PREFIX: &str = "braid-rejects-";
pub(crate) const MAX_LISTED: u64 = 100_000;

/// One JSON object for each rejected row, up to a cap.
pub(crate) struct Rejects(Mutex<State>);

struct State {
    file: Option<BufWriter<File>>,
    /// The default file is made at the first rejected row.
    wants_default: bool,
    summary: Summary,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Summary {
    pub file: Option<String>,
    pub listed: u64,
    pub unlisted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Rejects {
    pub fn open(options: &RunOptions) -> Result<Self> {
        let path = options.rejects.as_deref();
        Ok(Self(Mutex::new(State {
            file: path.map(replace).transpose()?.map(BufWriter::new),
            wants_default: path.is_none() && !options.dry_run,
            summary: Summary {
                file: path.map(|path| path.display().to_string()),
                ..Summary::default()
            },
        })))
    }

    /// A list that cannot be written does not stop the job: the report says so, and has the counts.
    pub fn list(&self, file: &str, line: u64, reason: Reason) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let written = state.write(file, line, reason);
        if state.check(written) == Some(true) {
            state.summary.listed += 1;
        } else {
            state.summary.unlisted += 1;
        }
    }

    /// Counts rejected rows whose lines were not kept, because there were too many to list.
    pub fn pass_over(&self, rows: u64) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).summary.unlisted += rows;
    }

    pub fn close(&self) -> Summary {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        state.wants_default = false;
        let flushed = state.file.take().map_or(Ok(()), |mut file| file.flush());
        state.check(flushed);
        state.summary.clone()
    }
}

impl State {
    fn write(&mut self, name: &str, line: u64, reason: Reason) -> io::Result<bool> {
        if std::mem::take(&mut self.wants_default) {
            let (file, path): (File, PathBuf) = tempfile::Builder::new()
                .prefix(DEFAULT_PREFIX)
                .suffix(".jsonl")
                .tempfile_in(".")?
                .keep()?;
            self.summary.file = path.file_name().map(|name| name.display().to_string());
            self.file = Some(BufWriter::new(file));
        }
        let Some(file) = self.file.as_mut().filter(|_| self.summary.listed < MAX_LISTED) else {
            return Ok(false);
        };
        let row = json!({"file": name, "line": line, "step": reason.step, "reason": reason.text});
        writeln!(file, "{row}").map(|()| true)
    }

    fn check<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            self.summary.error = Some(error.to_string());
            self.file = None;
        }
        outcome.ok()
    }
}

/// Options for writing a file that only its owner can read.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

fn replace(path: &Path) -> Result<File> {
    let open = || -> io::Result<File> {
        let file = private_file().create(true).truncate(true).open(path)?;
        // A file that was there before keeps its mode otherwise.
        #[cfg(unix)]
        if file.metadata()?.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(file)
    };
    open().with_context(|| format!("cannot write {}", path.display()))
}
