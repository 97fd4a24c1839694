//! Progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

const BETWEEN_LINES: Duration = Duration::from_secs(5);

/// The progress of one piece of work. It leaves the screen when dropped.
pub struct Meter {
    bar: ProgressBar,
    label: String,
    last_line: Instant,
}

impl Meter {
    pub(crate) fn new(screen: &MultiProgress, label: String, end: Option<u64>) -> Self {
        let (bar, template) = match end {
            Some(end) => (ProgressBar::new(end), "{bar:20} {wide_msg}"),
            None => (ProgressBar::no_length(), "{spinner} {wide_msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Self { bar: screen.add(bar.with_style(style)), label, last_line: Instant::now() }
    }

    /// Shows the rows done so far. `position` is in the unit of the meter's end.
    pub fn show(&mut self, rows: u64, position: u64) {
        let elapsed = self.bar.elapsed();
        let rate = HumanCount((rows as f64 / elapsed.as_secs_f64()) as u64);
        let mut text = format!("{}: {} rows, {rate} a second", self.label, HumanCount(rows));
        if let Some(end) = self.bar.length().filter(|&end| (1..=end).contains(&position)) {
            let left = HumanDuration(elapsed.mul_f64((end - position) as f64 / position as f64));
            text += &format!(", {}%, {left} left", position * 100 / end);
        }
        if self.bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            self.last_line = Instant::now();
            say(&text);
        }
        self.bar.set_position(position);
        self.bar.set_message(text);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Writes a line to standard error. A closed pipe must not end a job half way.
pub(crate) fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
