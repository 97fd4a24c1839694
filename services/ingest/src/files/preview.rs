//! The first rows of a file, as a dry run understood them.

use crate::job::Job;

const ROWS: usize = 5;

/// Stands for a password, or for what could be one.
pub const MASK: &str = "********";

/// Rows held back until their file has been judged, since a wrong file's may show passwords.
pub struct Preview {
    rows: Vec<String>,
    most: usize,
}

impl Preview {
    pub fn new(job: &Job) -> Self {
        Self { rows: Vec::new(), most: if job.is_dry() { ROWS } else { 0 } }
    }

    pub fn add(&mut self, line: u64, describe: impl FnOnce() -> String) {
        if self.rows.len() < self.most {
            self.rows.push(format!("  line {line}: {}\n", describe()));
        }
    }

    pub fn print(self, job: &Job, file: &str) {
        if !self.rows.is_empty() {
            job.run.print(&format!("First rows of {file}:\n{}\n", self.rows.concat()));
        }
    }
}
