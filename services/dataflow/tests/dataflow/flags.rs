//! Each fraud rule at its thresholds, and a flag's life.

use braid_dataflow::{Act, Analysis, FlagChange, LAG, Refusal, Rule, Subject};

use crate::acts::{START, Stored, at, follow, post, vote, votes};

/// Each flag's rule, subject and number of acts.
fn scan(acts: Vec<Act>) -> Vec<(Rule, Subject, usize)> {
    let flags = Stored::scan([acts.clone(), acts].concat()).0.into_values();
    flags.map(|flag| (flag.rule, flag.subject, flag.evidence.len())).collect()
}

fn ring(accounts: i64, posts: i64, others: i64) -> Vec<Act> {
    let on_post = |n: i64| {
        let id = format!("p{n}");
        [votes(n * 900, "ring", accounts, &id), votes(n * 900, &id, others, &id)].concat()
    };
    (0..posts).flat_map(on_post).collect()
}

fn follows(from: i64, count: i64, pause: i64) -> Vec<Act> {
    (0..count).map(|n| follow(from + n * pause, "a", &format!("u{n}"))).collect()
}

#[test]
fn a_ring_is_four_accounts_that_are_most_of_the_voters_on_four_posts() {
    assert_eq!(scan(ring(4, 4, 3)), [(Rule::VoteRing, Subject::Account("ring0".into()), 16)]);
    for acts in [ring(3, 9, 0), ring(9, 3, 0), ring(4, 4, 4)] {
        assert_eq!(scan(acts), []);
    }
    let slow = |n: i64| vote(n % 4 * 121, &format!("fan{}", n % 4), &format!("p{}", n / 4), 1);
    assert_eq!(scan((0..32).map(slow).collect()), []);
}

#[test]
fn a_burst_is_eight_new_accounts_that_are_two_thirds_of_the_voters() {
    let burst = |new, old| [votes(0, "new", new, "p"), votes(1, "old", old, "p")].concat();
    assert_eq!(scan(burst(8, 4)), [(Rule::NewAccountBurst, Subject::Post("p".into()), 8)]);
    assert_eq!(scan(burst(500, 0)), [(Rule::NewAccountBurst, Subject::Post("p".into()), 500)]);
    let busy = |new| {
        [votes(0, "a", 50, "p"), votes(50, "new", new, "p"), votes(66, "b", 50, "p")].concat()
    };
    assert_eq!(scan(busy(16)), [(Rule::NewAccountBurst, Subject::Post("p".into()), 16)]);
    for acts in [busy(15), burst(7, 0), burst(8, 5), burst(100, 200)] {
        assert_eq!(scan(acts), []);
    }
    assert_eq!(scan((0..40).map(|n| vote(n, "new", "p", (n % 2) as i8)).collect()), []);
}

#[test]
fn a_run_is_six_alike_posts_or_sixty_follows_without_a_pause() {
    let posts = |count, pause, text: fn(i64) -> String| {
        (0..count).map(|n| post(n * pause, "a", &format!("p{n}"), &text(n))).collect()
    };
    let spam = |n| format!("Buy {} PILLS today, code {n}", ["cheap", "Ｇｏｏｄ"][n as usize % 2]);
    let account = || Subject::Account("a".into());
    assert_eq!(scan(posts(6, 119, spam)), [(Rule::PostRun, account(), 6)]);
    assert_eq!(scan(follows(0, 60, 29)), [(Rule::FollowRun, account(), 60)]);
    assert_eq!(scan(follows(0, 300, 1)), [(Rule::FollowRun, account(), 100)]);
    let talk = |n| format!("the {0}a {0}b {0}c", "x".repeat(n as usize + 1));
    for acts in [
        posts(5, 1, spam),
        posts(9, 120, spam),
        posts(30, 1, talk),
        follows(0, 59, 1),
        follows(0, 99, 30),
    ] {
        assert_eq!(scan(acts), []);
    }
}

#[test]
fn a_flag_is_raised_early_keeps_its_id_and_goes_when_its_votes_are_withdrawn() {
    let mut analysis = Analysis::new(START);
    let mut step = |acts, now| {
        analysis.push(acts, at(now));
        analysis.changes(at(now))
    };
    let [FlagChange::Raised(first)] = &step(votes(0, "new", 8, "p"), 8)[..] else { panic!() };
    let [FlagChange::Raised(grown)] = &step(votes(0, "new", 9, "p"), 9)[..] else { panic!() };
    assert_eq!((&grown.id, grown.start, grown.end), (&first.id, at(0), at(8)));
    assert_eq!(step(votes(0, "new", 9, "p"), 10), []);
    let withdrawals = vec![vote(11, "new1", "p", 0), vote(11, "new2", "p", 0)];
    assert_eq!(step(withdrawals, 11), [FlagChange::Withdrawn(first.id.clone())]);
}

#[test]
fn an_id_does_not_change_between_versions() {
    let ids: Vec<_> = Stored::scan(follows(0, 60, 1)).0.into_keys().collect();
    assert_eq!(ids, ["30b027bc0f43faa7dcf284cc6a156ba6"]);
}

#[test]
fn a_late_act_that_joins_two_runs_leaves_one_flag() {
    let (mut analysis, mut stored) = (Analysis::new(START), Stored::default());
    let (runs, bridge) = ([follows(0, 60, 1), follows(100, 60, 1)].concat(), follow(80, "a", "b"));
    analysis.push(runs.clone(), at(200));
    analysis.idle(at(1000));
    stored.apply(analysis.changes(at(1000)));
    assert_eq!(stored.0.len(), 2);
    analysis.push(vec![bridge.clone()], at(1001));
    stored.apply(analysis.changes(at(1001)));
    assert_eq!((stored.0.len(), &stored), (1, &Stored::scan([runs, vec![bridge]].concat())));
}

#[test]
fn acts_past_the_lateness_or_from_the_future_are_refused() {
    let mut analysis = Analysis::new(START);
    analysis.idle(at(4000));
    let acts = [390, 391, 4300, 4301].map(|seconds| follow(seconds, "a", "b"));
    let refused = analysis.push(acts.into(), at(4000));
    let reasons: Vec<_> = refused.iter().map(|refused| (refused.index, refused.reason)).collect();
    assert_eq!(reasons, [(0, Refusal::Late), (3, Refusal::Future)]);
    assert_eq!(analysis.watermark(), at(4000) - LAG);
}
