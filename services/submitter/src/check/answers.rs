//! The right answers to tasks 2 to 5, for a few ids, straight from the files.
//!
//! Of two rows for one name or comment id the first counts. A follow counts only between two
//! accounts.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::files::{Comment, Files, User, fold};

pub const TIMELINE_LENGTH: usize = 30;
pub const TOP_USER_FOLLOWERS: usize = 300;

/// All that the answers for the chosen ids hold. Names in keys and sets are folded.
#[derive(Default)]
pub struct Answers {
    subjects: HashMap<String, Subject>,
    accounts: HashMap<String, User>,
    ancestors: HashMap<String, Comment>,
}

#[derive(Default)]
struct Subject {
    followers: HashSet<String>,
    followees: HashSet<String>,
    written: Vec<Comment>,
    timeline: Vec<Comment>,
}

impl Answers {
    pub fn work_out(files: &Files, ids: &[String]) -> Result<Self> {
        let mut answers = Self::default();
        answers.read_accounts(files, ids.iter().map(|id| fold(id)).collect())?;
        answers.subjects =
            answers.accounts.keys().map(|name| (name.clone(), Subject::default())).collect();
        answers.read_follows(files)?;
        answers.read_comments(files)?;
        answers.read_ancestors(files)?;
        Ok(answers)
    }

    /// Task 2's list.
    pub fn followers(&self, id: &str) -> Vec<Value> {
        let names = self.subject(id).into_iter().flat_map(|subject| &subject.followers);
        let mut users: Vec<&User> = names.filter_map(|name| self.accounts.get(name)).collect();
        users.sort_by(|a, b| a.name.chars().cmp(b.name.chars()));
        users.iter().map(|user| json!({"name": user.name, "profile": user.avatar})).collect()
    }

    /// Task 3's list.
    pub fn written(&self, id: &str) -> Vec<Value> {
        let comments = self.subject(id).into_iter().flat_map(|subject| &subject.written);
        comments.map(|comment| self.plain(comment)).collect()
    }

    /// The body of tasks 4 and 5.
    pub fn timeline(&self, id: &str) -> Value {
        let account = self.accounts.get(&fold(id));
        let comments = self.subject(id).into_iter().flat_map(|subject| &subject.timeline);
        json!({
            "name": account.map_or(id, |user| &user.name),
            "profile": account.map_or("#", |user| &user.avatar),
            "followers": self.followers(id),
            "comments": comments.map(|comment| self.with_ancestors(comment)).collect::<Vec<_>>(),
        })
    }

    fn subject(&self, id: &str) -> Option<&Subject> {
        self.subjects.get(&fold(id))
    }

    fn with_ancestors(&self, comment: &Comment) -> Value {
        let mut value = self.plain(comment);
        if let Some(parent) = self.ancestors.get(&comment.parent_id) {
            value["parent"] = self.plain(parent);
            if let Some(grand_parent) = self.ancestors.get(&parent.parent_id) {
                value["grand_parent"] = self.plain(grand_parent);
            }
        }
        value
    }

    fn plain(&self, comment: &Comment) -> Value {
        let mut value = json!(comment);
        if let Some(author) = self.accounts.get(&fold(&comment.uid)) {
            value["uid"] = json!(author.name);
        }
        value
    }

    fn read_accounts(&mut self, files: &Files, names: HashSet<String>) -> Result<()> {
        files.each_user(|user| {
            let name = fold(&user.name);
            if names.contains(&name) {
                self.accounts.entry(name).or_insert(user);
            }
        })
    }

    fn read_follows(&mut self, files: &Files) -> Result<()> {
        let mut neighbours = HashSet::new();
        files.each_follow(|followee, follower| {
            if let Some(subject) = self.subjects.get_mut(&followee) {
                subject.followers.insert(follower.clone());
                neighbours.insert(follower.clone());
            }
            if let Some(subject) = self.subjects.get_mut(&follower) {
                subject.followees.insert(followee.clone());
                neighbours.insert(followee);
            }
        })?;
        self.read_accounts(files, neighbours)
    }

    fn read_comments(&mut self, files: &Files) -> Result<()> {
        let mut readers: HashMap<String, Vec<String>> = HashMap::new();
        for (name, subject) in &self.subjects {
            for followee in subject.followees.iter().filter(|f| self.accounts.contains_key(*f)) {
                readers.entry(followee.clone()).or_default().push(name.clone());
            }
        }
        files.each_comment(|comment| {
            let author = fold(&comment.uid);
            for reader in readers.get(&author).into_iter().flatten() {
                if let Some(subject) = self.subjects.get_mut(reader) {
                    subject.timeline.push(comment.clone());
                    if subject.timeline.len() > 10 * TIMELINE_LENGTH {
                        keep_best(&mut subject.timeline, TIMELINE_LENGTH);
                    }
                }
            }
            if let Some(subject) = self.subjects.get_mut(&author) {
                subject.written.push(comment);
            }
        })?;
        for subject in self.subjects.values_mut() {
            keep_best(&mut subject.timeline, TIMELINE_LENGTH);
            keep_best(&mut subject.written, usize::MAX);
        }
        Ok(())
    }

    /// One pass finds the parents and another the grandparents, wherever in the file they are.
    fn read_ancestors(&mut self, files: &Files) -> Result<()> {
        let timelines = self.subjects.values().flat_map(|subject| &subject.timeline);
        let mut wanted: HashSet<String> = timelines.map(|c| c.parent_id.clone()).collect();
        for _ in ["parents", "grandparents"] {
            files.each_comment(|comment| {
                if wanted.contains(&comment.cid) {
                    self.ancestors.entry(comment.cid.clone()).or_insert(comment);
                }
            })?;
            wanted = self.ancestors.values().map(|c| c.parent_id.clone()).collect();
        }
        self.read_accounts(files, self.ancestors.values().map(|c| fold(&c.uid)).collect())
    }
}

/// Drops repeats, sorts into rank order and keeps the first `count`.
fn keep_best(comments: &mut Vec<Comment>, count: usize) {
    let mut seen = HashSet::new();
    comments.retain(|comment| seen.insert(comment.cid.clone()));
    comments.sort_by_cached_key(|c| (c.ups, c.timestamp.parse::<i64>().ok(), c.cid.clone()));
    comments.reverse();
    comments.truncate(count);
}
