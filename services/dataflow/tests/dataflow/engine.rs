//! The operators, with events cut into batches and spread over workers in any way.

use std::num::NonZeroU64;
use std::sync::{Arc, Mutex};

use braid_dataflow::engine::{self, Aggregate, Batch, Event, Time, Window, Windowing};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::{Input, Inspect};

use crate::model::{self, Pane, Rules};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Totals {
    count: u64,
    sum: i64,
    /// How many values were merged into this one.
    merges: u64,
}

impl Aggregate for Totals {
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.merges += u64::from(other.count > 0);
    }

    fn size(&self) -> usize {
        self.merges as usize
    }
}

/// Events, then the least watermark and the processing time after them.
type Step = (Vec<model::Event>, Time, Option<Time>);

#[derive(Default)]
struct Outcome {
    panes: Vec<Pane>,
    dropped: Vec<u64>,
    most_merges: u64,
}

fn run(windowing: Windowing, lag: Time, workers: usize, mut steps: Vec<Step>) -> Outcome {
    steps.push((Vec::new(), Time::MAX, None));
    let outcome = Arc::new(Mutex::new(Outcome::default()));
    let shared = outcome.clone();
    timely::execute(timely::Config::process(workers), move |worker| {
        let shared = shared.clone();
        let mut input = worker.dataflow(|scope| {
            let (input, batches) = scope.new_input();
            let report = |pane: engine::Pane<u8, Totals>, panes: &mut Vec<_>| {
                let (span, &mut Totals { count, sum, merges }) = (pane.span, pane.value);
                panes.push((
                    (*pane.key, span.start, span.end, pane.timing.name().into(), count, sum),
                    merges,
                ));
            };
            engine::windows(engine::watermarks(batches, lag), windowing, report).inspect(
                move |output| {
                    let mut outcome = shared.lock().unwrap();
                    for (pane, merges) in output.results.clone() {
                        outcome.panes.push(pane);
                        outcome.most_merges = outcome.most_merges.max(merges);
                    }
                    outcome.dropped.extend(output.dropped.iter().map(|event| event.position));
                },
            );
            input
        });
        let mut positions = 0..;
        for (number, (events, watermark, clock)) in steps.clone().into_iter().enumerate() {
            let event = |((key, time, sum), position)| {
                let value = Totals { count: 1, sum, merges: 0 };
                Event { key, time, value, watermark: Time::MIN, position }
            };
            let events = events.into_iter().zip(&mut positions).map(event).collect();
            if number % workers == worker.index() {
                input.advance_to(number as u64);
                input.send(Batch { events, watermark, clock });
            }
        }
    })
    .unwrap();
    std::mem::take(&mut outcome.lock().unwrap())
}

const FIXED: Windowing = Windowing {
    window: Window::fixed(10),
    lateness: 20,
    early_count: None,
    interval: None,
    discard: false,
};

fn pane(timing: &str, count: u64, sum: i64) -> Pane {
    (0, 0, 10, timing.into(), count, sum)
}

#[test]
fn processing_time_fires_only_windows_with_news_and_only_once_an_interval() {
    let step = |value, watermark, clock| {
        (Vec::from_iter(Option::map(value, |value| (0, 1, value))), watermark, Some(clock))
    };
    let steps = vec![
        step(Some(1), 0, 100),
        step(Some(2), 0, 104),
        step(Some(4), 0, 105),
        step(None, 0, 110),
        // Only the clock moves the watermark here, as on an idle site.
        step(None, 10, 111),
        step(Some(8), 10, 112),
        step(Some(16), 10, 115),
        step(Some(32), 30, 116),
        step(Some(64), 30, 130),
    ];
    let outcome = run(Windowing { interval: Some(5), ..FIXED }, 0, 2, steps);
    let expected =
        [("early", 1, 1), ("early", 3, 7), ("on_time", 3, 7), ("late", 5, 31), ("late", 6, 63)];
    assert_eq!(outcome.panes, expected.map(|(timing, count, sum)| pane(timing, count, sum)));
    assert_eq!(outcome.dropped, [6]);
}

#[test]
fn a_hot_key_crosses_the_exchange_once_a_batch() {
    for window in
        [FIXED.window, Window::Sliding { size: 20, step: 10 }, Window::Session { gap: 10 }]
    {
        let steps = vec![(vec![(0, 0, 1); 1000], 0, None); 5];
        let outcome = run(Windowing { window, ..FIXED }, 0, 2, steps);
        assert_eq!((outcome.panes[0].4, outcome.most_merges), (5000, 5), "{window:?}");
    }
}

#[test]
fn more_panes_than_one_turn_holds_all_come_out() {
    let events = (0..140_000).map(|place| (0, place * 7919 % 140_000 * 10, 1)).collect();
    let outcome = run(FIXED, 2_000_000, 1, vec![(events, Time::MIN, None)]);
    assert!(outcome.panes.iter().map(|pane| pane.1).eq((0..140_000).map(|place| place * 10)));
}

prop_compose! {
    fn rules()(
        size in 1..12i64,
        step in prop::option::of(1..14i64),
        // The longest lag leaves a key many open windows.
        lag in prop_oneof![0..1i64, 0..15i64, Just(500)],
        lateness in prop_oneof![0..1i64, 0..25i64],
        early in prop::option::weighted(0.3, 1..5u64),
        discard: bool,
    ) -> Rules {
        Rules { size, step, lag, lateness, early, discard }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 600, ..Default::default() })]

    #[test]
    fn any_arrangement_gives_the_panes_of_the_model(
        rules in rules(),
        steps in prop::collection::vec((0..3u8, 0..4i64, prop_oneof![0..4i64, 0..40i64], -9..9i64), 0..250),
        batch in 1..80usize,
        workers in 1..4usize,
    ) {
        let mut now = -40;
        let event = |(key, pause, delay, value)| {
            now += pause;
            (key, now - delay, value)
        };
        let events: Vec<model::Event> = steps.into_iter().map(event).collect();
        let Rules { size, step, lag, lateness, early, discard } = rules;
        let window = step.map_or(Window::Session { gap: size }, |step| Window::Sliding { size, step });
        let early_count = early.and_then(NonZeroU64::new);
        let windowing = Windowing { window, lateness, early_count, interval: None, discard };
        let batches = events.chunks(batch).map(|batch| (batch.to_vec(), Time::MIN, None));
        let Outcome { mut panes, mut dropped, .. } = run(windowing, lag, workers, batches.collect());
        panes.sort();
        dropped.sort();
        prop_assert_eq!((panes, dropped), model::run(rules, &events));
    }
}
