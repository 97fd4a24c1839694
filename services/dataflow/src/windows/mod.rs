//! `braid windows`: the engine over a file of events.
//!
//! The first worker reads lines and deals them out in chunks. Every worker parses its chunks, keeps
//! the windows of its keys, and prints their panes. Rejects go back to the first.

mod args;
mod cluster;
mod decimal;
mod json;
mod rejects;
mod source;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::{Concat, Exchange, Input, Inspect, OkErr, Probe};
use timely::worker::Worker;

pub use args::Args;

use crate::engine::{self, Output, Windowing};
use rejects::{Reject, Rejects};
use source::{Chunk, Source};

/// How many chunks for each worker may be under way.
const CHUNKS_AHEAD: u64 = 4;

/// What the workers of one process share.
struct Job<W> {
    source: Mutex<Option<Source>>,
    panes: Mutex<W>,
    rejects: Mutex<Rejects>,
    failure: Mutex<Option<anyhow::Error>>,
}

pub fn run(args: Args) -> Result<()> {
    run_into(args, io::stdout())
}

/// As [`run`], with the panes written to `panes`.
pub fn run_into(args: Args, panes: impl Write + Send + 'static) -> Result<()> {
    let is_reader = args.process == 0;
    let source = is_reader.then(|| Source::open(&args)).transpose()?;
    let job = Arc::new(Job {
        source: Mutex::new(source),
        panes: Mutex::new(panes),
        rejects: Mutex::new(Rejects::create(args.rejects.as_deref().filter(|_| is_reader))?),
        failure: Mutex::new(None),
    });
    let (allocators, network) = cluster::join(&args)?;
    let (shared, windowing, lag) = (job.clone(), args.windowing(), args.lag);
    let work = move |worker: &mut Worker| work(worker, &shared, windowing, lag);
    let workers = timely::execute::execute_from(allocators, network, Default::default(), work)
        .map_err(|error| anyhow!("cannot start the workers: {error}"))?;
    // Timely reports a lost connection by panicking.
    let rows = panic::catch_unwind(AssertUnwindSafe(|| workers.join().into_iter().sum()))
        .ok()
        .and_then(|rows: Result<u64, String>| rows.ok())
        .context("a worker failed or another process went away, so the panes are incomplete")?;
    job.failure.lock().take().map_or(Ok(()), Err)?;
    job.panes.lock().flush().context("cannot write the panes")?;
    job.rejects.lock().finish(rows)
}

/// Runs one worker, and gives the number of rows that it read.
fn work<W: Write + 'static>(
    worker: &mut Worker,
    job: &Arc<Job<W>>,
    windowing: Windowing,
    lag: engine::Time,
) -> u64 {
    let (mut input, probe) = worker.dataflow(|scope| {
        let (input, chunks) = scope.new_input::<Vec<Chunk>>();
        let (batches, unreadable) = chunks
            .exchange(|chunk| chunk.number)
            .flat_map(|chunk| {
                let (batch, rejects) = chunk.parse();
                rejects.into_iter().map(Err).chain([Ok(batch)])
            })
            .ok_err::<Vec<_>, _, Vec<_>, _, _>(|parsed| parsed);
        let (printer, lister) = (job.clone(), job.clone());
        let dropped =
            engine::windows(engine::watermarks(batches, lag), windowing, json::write_pane)
                .flat_map(move |Output { results, dropped }| {
                    let written = printer.panes.lock().write_all(&results);
                    printer.check(written.context("cannot write the panes"));
                    dropped.into_iter().map(Reject::Dropped)
                });
        let (probe, _) = (dropped.concat(unreadable).exchange(|_| 0))
            .inspect(move |reject| _ = lister.check(lister.rejects.lock().list(reject)))
            .probe();
        (input, probe)
    });
    let Some(mut source) = job.source.lock().take_if(|_| worker.index() == 0) else { return 0 };
    let ahead = CHUNKS_AHEAD * worker.peers() as u64;
    while job.failure.lock().is_none()
        && let Some(Some(chunk)) = job.check(source.next_chunk())
    {
        let next = chunk.number + 1;
        input.send(chunk);
        input.advance_to(next);
        worker.step();
        worker.step_or_park_while(None, || probe.less_than(&next.saturating_sub(ahead)));
    }
    source.rows
}

impl<W> Job<W> {
    /// Keeps the first failure, which stops the reading.
    fn check<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.failure.lock().get_or_insert(error)).ok()
    }
}
