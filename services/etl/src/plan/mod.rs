//! The plan: each step is a query that makes one table from earlier ones.
//!
//! DataFusion works a subquery out again for every use, so whatever is used twice is a step.
//!
//! So is a `UNION` that is then sorted or joined, unless repeated rows do no harm. The planner would
//! sort each arm apart, and Ballista runs such an arm whole in every task.

use std::fmt::Write;
use std::time::Duration;

pub struct Step {
    pub table: &'static str,
    pub sql: &'static str,
}

macro_rules! step {
    ($job:ident / $table:ident) => {
        Step {
            table: stringify!($table),
            sql: include_str!(concat!(stringify!($job), "/", stringify!($table), ".sql")),
        }
    };
}

pub mod tweets {
    use super::Step;

    pub const REPEATS: Step = step!(tweets / repeats);
    /// A view, since its columns are cheaper to read again than to write.
    pub const TWEETS: Step = step!(tweets / tweets);
    pub const STEPS: &[Step] = &[
        step!(tweets / profiles),
        step!(tweets / hashtag_uses),
        step!(tweets / contact_tweets),
        step!(tweets / pairs),
        step!(tweets / scores),
        step!(tweets / sides),
        step!(tweets / contacts),
    ];

    /// The tables that a load is made from, by the two steps below.
    pub const FINISHED: [&str; 2] = ["contacts", "contact_tweets"];
    pub const RECORDS: Step = step!(tweets / records);
    pub const STORED: Step = step!(tweets / stored);
}

pub mod h1b {
    use super::Step;

    pub const STEPS: &[Step] = &[
        step!(h1b / repeats),
        step!(h1b / applications),
        step!(h1b / jobs),
        step!(h1b / attorneys),
        step!(h1b / employer_keys),
        step!(h1b / employers),
        step!(h1b / registered),
        step!(h1b / cases),
        step!(h1b / ages),
        step!(h1b / pay),
    ];

    pub const FINISHED: [&str; 4] = ["employers", "jobs", "applications", "attorneys"];
}

/// The steps as they ran, for `--plan`.
#[derive(Default)]
pub struct Journal {
    rows: Vec<(&'static str, u64)>,
    pub text: String,
}

impl Journal {
    /// Notes the size of a table that no step makes.
    pub fn given(&mut self, table: &'static str, rows: u64) {
        self.rows.retain(|&(other, _)| other != table);
        self.rows.push((table, rows));
    }

    pub fn ran(&mut self, Step { table, sql }: &Step, rows: u64, time: Duration) {
        let words: Vec<_> = sql.split([' ', '\n', '(', ')']).collect();
        let is_read =
            |table| words.windows(2).any(|it| matches!(it[0], "FROM" | "JOIN") && it[1] == table);
        let inputs = self.rows.iter().filter(|&&(table, _)| is_read(table));
        let inputs: Vec<_> = inputs.map(|(table, rows)| format!("{rows} {table}")).collect();
        let (inputs, seconds) = (inputs.join(", "), time.as_secs_f64());
        let _ = writeln!(self.text, "{table}: {inputs} in, {rows} out, {seconds:.2} s");
        self.text.extend(sql.lines().flat_map(|line| ["    ", line, "\n"]));
        self.given(table, rows);
    }
}
