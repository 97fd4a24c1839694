//! `report.html`: one page that needs no other file and runs no script.

mod chart;

use super::answers::{Answers, Group, Matches};
use chart::{chart, table};

pub fn page(answers: &Answers, applications: u64, limit: Option<u64>) -> String {
    let limit = limit
        .map(|rows| format!("<b>Only the first {} rows of each file were read.</b>", count(rows)));
    let all =
        answers.occupations.iter().map(|it| &it.matched).fold(Group::default(), |all, one| Group {
            cases: all.cases + one.cases,
            over_a_million: all.over_a_million + one.over_a_million,
            pay: all.pay + one.pay,
            average: all.average + one.average,
            ..all
        });
    format!(
        include_str!("page.html"),
        applications = count(applications),
        cases = count(answers.by_age.total()),
        limit = limit.unwrap_or_default(),
        sponsors = sponsors(answers),
        age_matches = matches(&answers.by_age, || age_conclusion(answers)),
        pay = pay(answers),
        pay_matches = matches(&answers.by_pay, || pay_conclusion(&all, answers.by_pay.unmatched())),
    )
}

fn sponsors(Answers { bands, .. }: &Answers) -> String {
    let label = |band: &Group| format!("{} years", band.outcome);
    let bars = bands.iter().map(|band| {
        (
            label(band),
            [band.cases, band.employers].map(|number| (number as f64, count(number))).into(),
        )
    });
    let rows = bands.iter().map(|band| {
        [
            label(band),
            count(band.employers),
            count(band.cases),
            format!("{:.1}", band.cases_per_employer()),
        ]
    });
    chart("Sponsors by their age at submission", &["Cases", "Employers"], &Vec::from_iter(bars))
        + &table(["Age", "Employers", "Cases", "Cases for each employer"], rows)
}

fn pay(Answers { occupations, .. }: &Answers) -> String {
    let mut occupations: Vec<_> = occupations
        .iter()
        .map(|it| (format!("{} {}", it.matched.soc_code, it.name), &it.matched))
        .collect();
    occupations.sort_by_key(|(_, group)| std::cmp::Reverse(group.cases));
    let bars = occupations
        .iter()
        .map(|(label, group)| (label.clone(), group.means().map(|it| (it, dollars(it))).into()));
    let rows = occupations.iter().map(|(label, group)| {
        let [pay, average] = group.means();
        let gap = format!("{:+.1}%", 100.0 * (pay / average - 1.0));
        [label.clone(), count(group.cases), dollars(pay), dollars(average), gap]
    });
    chart(
        "Dollars a year, by occupation",
        &["Mean pay", "Mean local average"],
        &Vec::from_iter(bars),
    ) + &table(["Occupation", "Cases", "Mean pay", "Local average", "Gap"], rows)
}

fn matches(matches: &Matches, conclusion: impl FnOnce() -> String) -> String {
    let (unmatched, what) = (matches.unmatched(), matches.what);
    let conclusion = match matches.matched {
        0 => "No case was matched, so nothing can be concluded.".into(),
        _ => conclusion(),
    };
    let (total, share) = (count(matches.total()), percent(matches.share(unmatched)));
    let lead = format!(
        "<p><b>{} of {total} cases ({share}) found no match for {what}.</b> {conclusion}</p>\n",
        count(unmatched)
    );
    let rows = matches
        .misses
        .iter()
        .map(|&(why, cases)| [why.into(), count(cases), percent(matches.share(cases))]);
    if unmatched == 0 { lead } else { lead + &table(["Why", "Cases", "Share of all"], rows) }
}

/// Bounds that hold whatever the unmatched cases' ages are.
fn age_conclusion(Answers { bands: [young, .., old], by_age, .. }: &Answers) -> String {
    let unmatched = by_age.unmatched();
    let range = |band: &Group| match [band.cases, band.cases + unmatched]
        .map(|it| percent(by_age.share(it)))
    {
        [least, _] if unmatched == 0 => least,
        [least, most] => format!("between {least} and {most}"),
    };
    let verdict = if young.cases + unmatched < old.cases {
        "So the youngest filed fewer cases than the oldest, whatever the ages of any unmatched."
    } else if old.cases + unmatched < young.cases {
        "So the youngest filed more cases than the oldest, whatever the ages of any unmatched."
    } else if unmatched == 0 {
        "So the two filed equally many."
    } else {
        "These ranges meet, so the data cannot say which filed more in all. The chart describes \
         only the matched employers, which are those of the registers given and no random sample."
    };
    let (young, old) = (range(young), range(old));
    format!(
        "Companies of up to 5 years filed {young} of all cases, and those of 21 or more {old}. {verdict}"
    )
}

/// How unlike the rest the unmatched cases would have to be, to undo the gap.
fn pay_conclusion(all: &Group, unmatched: u64) -> String {
    let [pay, average] = all.means();
    let (gap, [side, other]) = (
        (pay - average).abs(),
        if pay < average { ["below", "above"] } else { ["above", "below"] },
    );
    let mut text = format!(
        "The matched cases offer {} a year on average, which is {} ({}) {side} their local average.",
        dollars(pay),
        dollars(gap),
        percent(gap / average),
    );
    if unmatched > 0 {
        let needed = dollars(gap * all.cases as f64 / unmatched as f64);
        text += &format!(
            " For all cases to show no gap, the unmatched would have to average {needed} {other} theirs."
        );
    }
    if all.over_a_million > 0 {
        let cases = count(all.over_a_million);
        text += &format!(
            " The means include pay of over $1,000,000, which is likely a wrong unit, in {cases} of the cases."
        );
    }
    text
}

fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

fn dollars(sum: f64) -> String {
    format!("${}", count(sum.round() as u64))
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
