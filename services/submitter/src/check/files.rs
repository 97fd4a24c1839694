//! Streams the three files, one row at a time.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A data set on disk.
pub struct Files {
    pub folder: PathBuf,
    /// False skips the largest file, for the tasks that do not need it.
    pub with_comments: bool,
}

/// A row of `users.csv`. It has no `Debug`, so that the password cannot be printed by accident.
#[derive(Clone)]
pub struct User {
    pub name: String,
    pub password: String,
    pub avatar: String,
}

/// A line of `posts.json`.
#[derive(Clone, Deserialize, Serialize)]
pub struct Comment {
    pub cid: String,
    pub parent_id: String,
    pub uid: String,
    pub timestamp: String,
    pub content: String,
    pub subreddit: String,
    pub ups: i64,
    pub downs: i64,
}

impl Files {
    pub fn each_user(&self, mut visit: impl FnMut(User)) -> Result<()> {
        self.each_row("users.csv", 3, |row| {
            visit(User { name: row[0].into(), password: row[1].into(), avatar: row[2].into() });
        })
    }

    /// Visits each followee and follower, folded. Nobody follows themselves.
    pub fn each_follow(&self, mut visit: impl FnMut(String, String)) -> Result<()> {
        self.each_row("links.csv", 2, |row| {
            let (followee, follower) = (fold(&row[0]), fold(&row[1]));
            if followee != follower {
                visit(followee, follower);
            }
        })
    }

    pub fn each_comment(&self, mut visit: impl FnMut(Comment)) -> Result<()> {
        if !self.with_comments {
            return Ok(());
        }
        self.read("posts.json", |file| {
            for (line, number) in file.lines().zip(1_u64..) {
                let place = || format!("line {number}");
                let line = line.with_context(place)?;
                let line = line.trim_start_matches('\u{feff}').trim();
                if !line.is_empty() {
                    let comment: Comment = serde_json::from_str(line).with_context(place)?;
                    let is_number = comment.timestamp.parse::<i64>().is_ok();
                    ensure!(is_number, "line {number}: the timestamp is not a whole number");
                    visit(comment);
                }
            }
            Ok(())
        })
    }

    fn each_row(
        &self,
        name: &str,
        width: usize,
        mut visit: impl FnMut(&csv::StringRecord),
    ) -> Result<()> {
        self.read(name, |file| {
            let mut rows =
                csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file);
            let mut row = csv::StringRecord::new();
            while rows.read_record(&mut row)? {
                let line = row.position().map_or(0, csv::Position::line);
                ensure!(row.len() == width, "line {line} has {} fields, not {width}", row.len());
                visit(&row);
            }
            Ok(())
        })
    }

    fn read(&self, name: &str, read: impl FnOnce(BufReader<File>) -> Result<()>) -> Result<()> {
        let path = self.folder.join(name);
        File::open(&path)
            .map_err(anyhow::Error::from)
            .and_then(|file| read(BufReader::with_capacity(1 << 20, file)))
            .with_context(|| format!("could not read {}", path.display()))
    }
}

/// The form in which two spellings of one name are equal.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    caseless::default_case_fold_str(&name.nfd().collect::<String>()).nfc().collect()
}
