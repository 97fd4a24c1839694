//! The flags that every bulk job takes.

use std::fmt;
use std::path::PathBuf;

use encoding_rs::Encoding;

/// How a job is tried out, judged and reported.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunOptions {
    /// Store nothing; show the first rows and the counters
    #[arg(long)]
    pub dry_run: bool,

    /// Read only the first N rows of each file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub limit: Option<u64>,

    /// Write the counters to this file as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// List each rejected row's file, line and reason here [default: a new braid-rejects-*.jsonl in
    /// the current folder, if any row is rejected]
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,

    /// Fail if more than this share of a file's rows is rejected, such as 0.02 or 2% [default: 10%,
    /// with ten rows' grace for a small file]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub max_reject_rate: Option<f64>,

    /// The encoding of files that have no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

/// How many rejected rows make a file a failure.
#[derive(Clone, Copy, Debug)]
pub struct RejectLimit(pub Option<f64>);

impl RejectLimit {
    /// A share that the user set counts every rejected row. The default only looks for a wrong or
    /// damaged file, so it counts `faults`: the rejected rows that were not excused.
    pub fn is_passed(self, read: u64, rejected: u64, faults: u64) -> bool {
        match self.0 {
            Some(share) => read > 0 && rejected as f64 / read as f64 > share,
            None => faults * 10 > read && (faults > 10 || faults * 4 >= read * 3),
        }
    }
}

impl fmt::Display for RejectLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.unwrap_or(0.1))
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.parse::<f64>().ok().map(|number| number / whole);
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("give 0 to 1, or 0% to 100%")
}

/// The encoding that a label such as `utf-16le` names.
pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a name such as utf-16le, windows-1252 or shift_jis")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_limit_forgives_a_few_rows_but_not_a_wrong_file() {
        let passed = |read, faults| RejectLimit(None).is_passed(read, faults, faults);
        assert!(!passed(0, 0) && !passed(8, 5) && !passed(20, 10) && !passed(1000, 100));
        assert!(passed(1, 1) && passed(8, 6) && passed(20, 11) && passed(1000, 101));
        assert!(!RejectLimit(None).is_passed(100, 100, 0));
    }

    #[test]
    fn a_limit_that_was_set_is_exact() {
        assert!(RejectLimit(Some(0.0)).is_passed(1000, 1, 0));
        assert!(!RejectLimit(share("29%").ok()).is_passed(100, 29, 29));
        assert!(!RejectLimit(share("1").ok()).is_passed(5, 5, 5));
        assert!(share("5").is_err() && share("NaN").is_err());
    }
}
