//! Counts and lists what no pane covers.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use braid_pipeline::RejectLimit;
use serde::{Deserialize, Serialize};

use super::json::{self, Event};

const CANNOT_WRITE: &str = "cannot write the rejects";

#[derive(Clone, Serialize, Deserialize)]
pub enum Reject {
    Unreadable { line: u64, reason: String },
    Dropped(Event),
}

#[derive(Default)]
pub struct Rejects {
    file: Option<BufWriter<File>>,
    dropped: u64,
    unreadable: u64,
    first_unreadable: Option<(u64, String)>,
}

impl Rejects {
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        Ok(Self { file: path.map(create).transpose()?.map(BufWriter::new), ..Self::default() })
    }

    pub fn list(&mut self, reject: &Reject) -> Result<()> {
        let (line, reason) = match reject {
            Reject::Dropped(event) => {
                self.dropped += 1;
                (event.position, "no open window takes it")
            }
            Reject::Unreadable { line, reason } => {
                self.unreadable += 1;
                if self.first_unreadable.as_ref().is_none_or(|(first, _)| line < first) {
                    self.first_unreadable = Some((*line, reason.clone()));
                }
                (*line, reason.as_str())
            }
        };
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut row = b"{".to_vec();
        if let Reject::Dropped(event) = reject {
            json::write_fields(event, &mut row);
            row.push(b',');
        }
        write!(row, r#""line":{line},"reason":"#)?;
        json::write_text(reason, &mut row);
        row.extend(b"}\n");
        file.write_all(&row).context(CANNOT_WRITE)
    }

    /// Reports the counts, and fails if so many of the rows were unreadable that the file is wrong.
    pub fn finish(&mut self, rows: u64) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Write::flush).context(CANNOT_WRITE)?;
        let Self { dropped, unreadable, .. } = *self;
        let hint = if self.file.is_none() { " (--rejects FILE lists them)" } else { "" };
        if dropped > 0 {
            eprintln!("no open window took {dropped} of the {rows} rows{hint}");
        }
        if let Some((line, reason)) = &self.first_unreadable {
            let fault = format!(
                "{unreadable} of the {rows} rows are not events{hint}. Line {line}: {reason}"
            );
            if RejectLimit(None).is_passed(rows, unreadable, unreadable) {
                bail!(r#"{fault}. Each line must be like {{"key":"a","time":12,"value":3}}"#);
            }
            eprintln!("{fault}");
        }
        Ok(())
    }
}
