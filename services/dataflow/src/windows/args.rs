//! The command's flags.

use std::num::NonZeroU64;
use std::path::PathBuf;

use super::decimal;
use crate::engine::{SECOND, Time, Window, Windowing};

const LONGEST: Time = 100_000_000_000 * SECOND;
const MOST_WINDOWS_PER_EVENT: Time = 100_000;

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// JSON lines such as {"key":"a","time":12,"value":3}, in order of arrival, with times in
    /// seconds; - is standard input
    #[arg(long, value_name = "FILE")]
    pub events: PathBuf,

    /// fixed:SIZE, sliding:SIZE/STEP or session:GAP, in seconds
    #[arg(long, value_name = "KIND", value_parser = window)]
    pub window: Window,

    /// Keep the watermark this many seconds behind the greatest time so far
    #[arg(long, value_name = "S", default_value = "0", value_parser = seconds, allow_negative_numbers = true)]
    pub lag: Time,

    /// Take late events until the watermark is this many seconds past a window's end
    #[arg(long, value_name = "S", default_value = "0", value_parser = seconds, allow_negative_numbers = true)]
    pub lateness: Time,

    /// Fire an early pane after every N events of a window
    #[arg(long, value_name = "N")]
    pub early: Option<NonZeroU64>,

    /// Let each pane cover only what came since the window's last one
    #[arg(long)]
    pub discard: bool,

    /// List the events that no window takes, and the lines that are not events, in this file
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,

    /// The number of worker threads in each process
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=64))]
    pub workers: u16,

    /// Share the work among processes at these addresses. Each prints the panes of its own keys.
    /// Their traffic is neither encrypted nor authenticated
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', requires = "process")]
    pub hosts: Vec<String>,

    /// This process's place in --hosts, from 0. Only process 0 reads events and writes rejects
    #[arg(
        long,
        value_name = "I",
        default_value = "0",
        hide_default_value = true,
        requires = "hosts"
    )]
    pub process: usize,
}

impl Args {
    pub(super) fn windowing(&self) -> Windowing {
        let Self { window, lateness, early, discard, .. } = *self;
        Windowing { window, lateness, early_count: early, interval: None, discard }
    }
}

fn seconds(text: &str) -> Result<Time, &'static str> {
    let time = text.parse().ok().and_then(|number| decimal::read_time(&number));
    time.filter(|time| (0..=LONGEST).contains(time)).ok_or("give seconds, from 0 to 1e11")
}

fn window(text: &str) -> Result<Window, &'static str> {
    const FORMS: &str = "give fixed:SIZE, sliding:SIZE/STEP or session:GAP, such as sliding:300/60";
    let length = |text| {
        let length = seconds(text).ok().filter(|&length| length > 0);
        length.ok_or("give a window's lengths in seconds, above 0 and up to 1e11")
    };
    match text.split_once(':').ok_or(FORMS)? {
        ("fixed", size) => Ok(Window::fixed(length(size)?)),
        ("session", gap) => Ok(Window::Session { gap: length(gap)? }),
        ("sliding", lengths) => {
            let (size, step) = lengths.split_once('/').ok_or(FORMS)?;
            let (size, step) = (length(size)?, length(step)?);
            if (size - 1) / step >= MOST_WINDOWS_PER_EVENT {
                return Err("an event would be in over 100,000 windows: give a longer step");
            }
            Ok(Window::Sliding { size, step })
        }
        _ => Err(FORMS),
    }
}
