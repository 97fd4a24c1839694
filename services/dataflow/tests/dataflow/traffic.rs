//! The rules on generated traffic.

use std::collections::BTreeMap;

use braid_dataflow::traffic::{Traffic, generate};
use braid_dataflow::{Act, Analysis, HOUR, MINUTE, Time, TrendKind, history_start};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::acts::{START, Stored};

/// The thresholds were set with seeds below 10 in view.
#[test]
fn precision_and_recall_reach_nine_tenths_on_unseen_seeds() {
    let seeds = std::env::var("BRAID_FRAUD_SEEDS").map_or(3, |count| count.parse().unwrap());
    let mut counts = BTreeMap::<_, [usize; 4]>::new();
    for seed in 1000..1000 + seeds {
        let Traffic { acts, planted } = generate(seed, START);
        let flags = Stored::scan(acts).0;
        for flag in flags.values() {
            let [right, raised, ..] = counts.entry(flag.rule).or_default();
            *right += usize::from(planted.iter().any(|fraud| fraud.explains(flag)));
            *raised += 1;
        }
        for fraud in &planted {
            let [.., found, all] = counts.entry(fraud.rule).or_default();
            *found += usize::from(flags.values().any(|flag| fraud.explains(flag)));
            *all += 1;
        }
    }
    for (rule, [right, raised, found, all]) in &counts {
        println!("{}: precision {right}/{raised}, recall {found}/{all}", rule.name());
    }
    let [right, raised, found, all] =
        [0, 1, 2, 3].map(|place| counts.values().map(|counts| counts[place]).sum::<usize>());
    assert!(right * 10 >= raised * 9 && found * 10 >= all * 9, "{counts:?}");
}

/// Gives acts to an analysis as they arrive, and stores its changes every half hour from `shown` on.
fn follow(analysis: &mut Analysis, journal: &[(Time, Act)], shown: Time, stored: &mut Stored) {
    for batch in journal.chunk_by(|a, b| a.0 / (30 * MINUTE) == b.0 / (30 * MINUTE)) {
        for (now, act) in batch {
            analysis.idle(*now);
            assert_eq!(analysis.push(vec![act.clone()], *now), []);
        }
        let now = batch[batch.len() - 1].0;
        if now >= shown {
            stored.apply(analysis.changes(now));
        }
    }
}

#[test]
fn a_live_run_a_resumed_one_and_a_scan_agree() {
    let (acts, mut random) =
        (generate(1, START + 3 * HOUR).acts, Xoshiro256PlusPlus::seed_from_u64(1));
    let mut journal = Vec::new();
    for act in &acts {
        for _ in 0..1 + usize::from(random.random_bool(0.05)) {
            let most = if random.random_bool(0.1) { HOUR } else { MINUTE / 4 };
            journal.push((act.time + random.random_range(0..most), act.clone()));
        }
    }
    journal.sort_by_key(|(arrival, _)| *arrival);
    let crash = START + 13 * HOUR + 30 * MINUTE;
    let (before, after) =
        journal.split_at(journal.partition_point(|(arrival, _)| *arrival < crash));

    let (mut live, mut stored) = (Analysis::new(START), Stored::default());
    follow(&mut live, before, START, &mut stored);
    let (from, mut restored) = (history_start(live.watermark()), Stored(stored.0.clone()));
    assert!(from > acts[0].time);
    let mut resumed = Analysis::new(from);
    follow(
        &mut resumed,
        &before[before.partition_point(|(arrival, _)| *arrival < from)..],
        crash,
        &mut restored,
    );
    restored.apply(resumed.changes(crash));
    assert!(restored == stored);
    for kind in [TrendKind::Community, TrendKind::Tag, TrendKind::Post] {
        let trends = live.trends(kind, 100);
        assert!(!trends.is_empty() && trends == resumed.trends(kind, 100), "{kind:?}");
    }

    let scanned = Stored::scan(acts);
    assert!(scanned.0.len() > 30);
    for (mut analysis, mut stored) in [(live, stored), (resumed, restored)] {
        follow(&mut analysis, after, START, &mut stored);
        stored.apply(analysis.finish());
        assert!(stored == scanned);
    }
}
