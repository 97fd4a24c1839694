//! What trends, and what does not count.

use braid_dataflow::{Act, Analysis, FlagChange, Subject, TrendKind};

use crate::acts::{START, at, post, vote, votes};

fn after(acts: Vec<Act>, seconds: i64) -> Analysis {
    let mut analysis = Analysis::new(START);
    assert_eq!(analysis.push(acts, at(seconds)), []);
    analysis.idle(at(seconds));
    analysis.changes(at(seconds));
    analysis
}

/// Each trend as `name:accounts`.
fn top(analysis: &mut Analysis, kind: TrendKind) -> String {
    let trends = analysis.trends(kind, 10).into_iter();
    trends.map(|trend| format!("{}:{}", trend.name, trend.accounts)).collect::<Vec<_>>().join(" ")
}

#[test]
fn one_account_cannot_make_a_trend() {
    let loud = (0..100).map(|n| post(n, "loud", &format!("spam/{n}"), "#buy"));
    let many = ["a", "b", "c"].map(|name| post(100, name, &format!("news/{name}"), "#storm"));
    let mut analysis = after(loud.chain(many).collect(), 100);
    assert_eq!(top(&mut analysis, TrendKind::Tag), "storm:3");
    assert_eq!(top(&mut analysis, TrendKind::Community), "news:3");
}

#[test]
fn a_small_community_that_stirs_beats_a_large_one_as_usual() {
    let hour =
        |n: i64| votes(n * 3600 + 100, "u", if n == 7 { 110 } else { 99 }, &format!("large/{n}"));
    let acts = (0..8).flat_map(hour).chain(votes(7 * 3600 + 300, "v", 5, "small/1"));
    let trends = after(acts.collect(), 7 * 3600 + 1000).trends(TrendKind::Community, 10);
    let scores: Vec<_> =
        trends.iter().map(|trend| (trend.name.as_str(), trend.usual, trend.score)).collect();
    assert_eq!(scores, [("small", 0.0, 5.0), ("large", 99.0, 1.1)]);
}

#[test]
fn the_window_slides_on_an_idle_site() {
    let mut analysis = after([votes(0, "a", 3, "p"), votes(600, "b", 4, "p")].concat(), 700);
    for (seconds, expected) in [(3600, "p:7"), (3700, "p:4"), (4300, "")] {
        analysis.idle(at(seconds));
        analysis.changes(at(seconds));
        assert_eq!(top(&mut analysis, TrendKind::Post), expected);
    }
}

#[test]
fn only_up_votes_that_stand_count_in_whatever_order_they_come() {
    let changed = vec![vote(200, "a0", "p", 0), vote(200, "a1", "p", -1)];
    let mut analysis = after([changed, votes(0, "a", 6, "p")].concat(), 200);
    assert_eq!(top(&mut analysis, TrendKind::Post), "p:4");
}

#[test]
fn what_is_hidden_leaves_and_can_come_back() {
    let mut analysis = after([votes(0, "a", 4, "c/1"), votes(0, "b", 3, "c/2")].concat(), 10);
    for (subject, posts, communities) in [
        (Subject::Post("c/1".into()), "c/2:3", "c:3"),
        (Subject::Account("a0".into()), "c/1:3 c/2:3", "c:6"),
        (Subject::Account("author".into()), "", ""),
    ] {
        analysis.hide(subject.clone(), true, at(10));
        assert_eq!(top(&mut analysis, TrendKind::Post), posts);
        assert_eq!(top(&mut analysis, TrendKind::Community), communities);
        analysis.hide(subject, false, at(10));
        assert_eq!(top(&mut analysis, TrendKind::Community), "c:7");
    }
}

#[test]
fn flagged_votes_leave_until_the_flag_is_dismissed() {
    let mut analysis = after([votes(0, "old", 3, "p"), votes(10, "new", 7, "p")].concat(), 20);
    assert_eq!(top(&mut analysis, TrendKind::Post), "p:10");
    analysis.push(votes(10, "new", 9, "p"), at(21));
    let [FlagChange::Raised(flag)] = &analysis.changes(at(21))[..] else { panic!() };
    assert_eq!(top(&mut analysis, TrendKind::Post), "p:3");
    for (dismissed, expected) in [(true, "p:12"), (false, "p:3")] {
        analysis.dismiss(&flag.id, dismissed, at(22));
        assert_eq!(top(&mut analysis, TrendKind::Post), expected);
    }
}
