//! The two answers, and the cases that each could not use.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::job::Job;

const BANDS: [&str; 4] = ["0-5", "6-10", "11-20", "21+"];
/// By the outcomes of `ages.sql` and `pay.sql`.
const REASONS: [(&str, &str); 11] = [
    ("no_name", "no register that was given has the employer's name"),
    ("elsewhere", "the name is registered only in another city or state"),
    ("later", "the company was registered after the case was submitted"),
    ("no_date", "the case has no date of submission"),
    ("no_year", "no wages or no geography were given for its year"),
    ("no_county", "it names no county"),
    ("unknown_county", "its county is not in the geography, as when a city stands in its place"),
    ("several_areas", "its county lies in several wage areas"),
    ("no_wage", "the wages have no row for its area and occupation"),
    ("no_average", "the average for its area and occupation is empty"),
    ("no_pay", "its pay or unit of pay cannot be read"),
];
const NAMES: &str = "SELECT soc_code, soc_name, count(*) AS jobs FROM jobs
    WHERE soc_code IN (SELECT soc_code FROM pay WHERE outcome = 'matched') GROUP BY soc_code, soc_name";

pub struct Answers {
    pub bands: [Group; 4],
    /// By SOC code.
    pub occupations: Vec<Occupation>,
    pub by_age: Matches,
    pub by_pay: Matches,
}

/// The cases of one outcome. Sums of money are in cents a year.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Group {
    pub outcome: String,
    pub soc_code: String,
    pub employers: u64,
    pub cases: u64,
    pub over_a_million: u64,
    pub pay: f64,
    pub average: f64,
}

pub struct Occupation {
    /// The one that most of its jobs give.
    pub name: String,
    pub matched: Group,
    pub unmatched: u64,
}

pub struct Matches {
    /// What a case is matched with.
    pub what: &'static str,
    pub matched: u64,
    /// The commonest reason first.
    pub misses: Vec<(&'static str, u64)>,
}

impl Answers {
    pub async fn read(job: &Job<'_>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Name {
            soc_code: String,
            soc_name: String,
            jobs: u64,
        }

        let ages: Vec<Group> = rows(job, "SELECT * FROM ages").await?;
        let pay: Vec<Group> = rows(job, "SELECT * FROM pay ORDER BY soc_code").await?;
        let mut names: Vec<Name> = rows(job, NAMES).await?;
        names.sort_by(|a, b| (a.jobs, &b.soc_name).cmp(&(b.jobs, &a.soc_name)));
        let names = BTreeMap::from_iter(names.iter().map(|it| (&it.soc_code, &it.soc_name)));
        let occupations = pay.chunk_by(|a, b| a.soc_code == b.soc_code).filter_map(|groups| {
            let matched = groups.iter().find(|group| group.outcome == "matched")?.clone();
            let unmatched = groups.iter().map(|group| group.cases).sum::<u64>() - matched.cases;
            Some(Occupation { name: names.get(&matched.soc_code)?.to_string(), matched, unmatched })
        });
        let band = |band: &str| {
            let found = ages.iter().find(|group| group.outcome == band).cloned();
            found.unwrap_or_else(|| Group { outcome: band.into(), ..Group::default() })
        };
        Ok(Self {
            bands: BANDS.map(band),
            occupations: occupations.collect(),
            by_age: Matches::new("an employer's age", &ages),
            by_pay: Matches::new("a local average", &pay),
        })
    }

    /// The CSV files, by name. No text from the inputs is in them but codes such as `15-1132`.
    pub fn tables(&self) -> [(&'static str, String); 3] {
        let mut sponsors =
            "age_band,employers,cases,cases_per_employer,unmatched_share\n".to_owned();
        for band @ Group { outcome, employers, cases, .. } in &self.bands {
            let (each, share) =
                (band.cases_per_employer(), self.by_age.share(self.by_age.unmatched()));
            let _ = writeln!(sponsors, "{outcome},{employers},{cases},{each:.2},{share:.4}");
        }
        let mut pay = "soc_code,cases,mean_pay,mean_local_average,unmatched_share\n".to_owned();
        for Occupation { matched: group @ Group { soc_code, cases, .. }, unmatched, .. } in
            &self.occupations
        {
            let ([mean, average], share) =
                (group.means(), *unmatched as f64 / (cases + unmatched) as f64);
            let _ = writeln!(pay, "{soc_code},{cases},{mean:.2},{average:.2},{share:.4}");
        }
        let mut unmatched = "answer,reason,cases,share\n".to_owned();
        for (answer, matches) in
            [("sponsors_by_age", &self.by_age), ("pay_by_occupation", &self.by_pay)]
        {
            for &(reason, cases) in &matches.misses {
                let _ = writeln!(
                    unmatched,
                    "{answer},\"{reason}\",{cases},{:.4}",
                    matches.share(cases)
                );
            }
        }
        [
            ("sponsors_by_age.csv", sponsors),
            ("pay_by_occupation.csv", pay),
            ("unmatched.csv", unmatched),
        ]
    }
}

async fn rows<T: DeserializeOwned>(job: &Job<'_>, sql: &str) -> Result<Vec<T>> {
    Ok(job.json(sql).await?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

impl Group {
    pub fn cases_per_employer(&self) -> f64 {
        self.cases as f64 / self.employers.max(1) as f64
    }

    /// Of pay and of the local average, in dollars a year.
    pub fn means(&self) -> [f64; 2] {
        [self.pay, self.average].map(|cents| cents / 100.0 / self.cases as f64)
    }
}

impl Matches {
    fn new(what: &'static str, groups: &[Group]) -> Self {
        let cases = |outcome: &str| {
            groups.iter().filter(|it| it.outcome == outcome).map(|it| it.cases).sum::<u64>()
        };
        let mut misses = REASONS.map(|(outcome, reason)| (reason, cases(outcome))).to_vec();
        misses.retain(|&(_, cases)| cases > 0);
        misses.sort_by_key(|&(_, cases)| std::cmp::Reverse(cases));
        Self { what, matched: BANDS.into_iter().chain(["matched"]).map(cases).sum(), misses }
    }

    pub fn unmatched(&self) -> u64 {
        self.misses.iter().map(|(_, cases)| cases).sum()
    }

    pub fn total(&self) -> u64 {
        self.matched + self.unmatched()
    }

    pub fn share(&self, cases: u64) -> f64 {
        cases as f64 / self.total().max(1) as f64
    }
}

impl fmt::Display for Matches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unmatched, total, what) = (self.unmatched(), self.total(), self.what);
        writeln!(
            f,
            "{unmatched} of {total} cases ({:.1}%) found no match for {what}",
            100.0 * self.share(unmatched)
        )?;
        self.misses.iter().try_for_each(|(reason, cases)| writeln!(f, "  {cases}: {reason}"))
    }
}
