//! The last hour's acts and the usual counts of every subject, ranked on demand.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::exclusions::Exclusions;
use super::{STEP, Source, Support, Trend, TrendKind, USUAL_HOURS, WINDOW, id};
use crate::engine::floor;
use crate::{HOUR, Name, Time};

const LEAST_ACCOUNTS: u64 = 3;

type Key = (TrendKind, Name);

#[derive(Default)]
pub(crate) struct Board {
    pub exclusions: Exclusions,
    /// Where the window starts.
    start: Time,
    recent: HashMap<Key, Recent>,
    /// The distinct accounts of each subject, by the start of the hour.
    hours: BTreeMap<Time, HashMap<Key, usize>>,
}

#[derive(Default)]
struct Recent {
    acts: BTreeMap<Source, Support>,
    /// The last count of its accounts, and the version of the exclusions that it was made with.
    counted: Option<(u64, u64)>,
}

impl Board {
    pub(super) fn add(&mut self, key: &Key, acts: &[(Source, Support)]) {
        for &(source, support) in acts.iter().filter(|(_, support)| support.time >= self.start) {
            let recent = self.recent.entry(key.clone()).or_default();
            let known = recent.acts.entry(source).or_insert(support);
            (*known, recent.counted) = (support.max(*known), None);
        }
    }

    pub(super) fn set_hour(&mut self, key: &Key, start: Time, accounts: usize) {
        self.hours.entry(start).or_default().insert(key.clone(), accounts);
    }

    pub fn slide(&mut self, watermark: Time) {
        let start = floor(watermark - WINDOW, STEP);
        if std::mem::replace(&mut self.start, start) == start {
            return;
        }
        self.recent.retain(|_, recent| {
            recent.acts.retain(|_, support| support.time >= start);
            recent.counted = None;
            !recent.acts.is_empty()
        });
        self.hours = self.hours.split_off(&(floor(start, HOUR) - USUAL_HOURS * HOUR));
        self.exclusions.expire(start);
    }

    pub fn top(&mut self, kind: TrendKind, limit: usize) -> Vec<Trend> {
        let mut trends = Vec::new();
        for (key, recent) in &mut self.recent {
            if key.0 != kind || (recent.acts.len() as u64) < LEAST_ACCOUNTS {
                continue;
            }
            let accounts = recent.accounts(&self.exclusions);
            let hours = self.hours.range(..floor(self.start, HOUR));
            let usual = hours.filter_map(|(_, hour)| hour.get(key)).sum::<usize>() as f64
                / USUAL_HOURS as f64;
            // Counts of chance events vary by about their square root.
            let score = (accounts as f64 - usual) / (usual + 1.0).sqrt();
            let is_hidden = kind == TrendKind::Post && self.exclusions.hides_post(id(&key.1));
            if accounts >= LEAST_ACCOUNTS && score > 0.0 && !is_hidden {
                trends.push(Trend { name: key.1.clone(), score, accounts, usual });
            }
        }
        trends
            .sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.name.cmp(&b.name)));
        trends.truncate(limit);
        trends
    }
}

impl Recent {
    fn accounts(&mut self, exclusions: &Exclusions) -> u64 {
        if let Some((accounts, version)) = self.counted
            && version == exclusions.version
        {
            return accounts;
        }
        let (mut accounts, mut last) = (0, None);
        for (source, support) in &self.acts {
            if last != Some(source.account) && support.counts && exclusions.allow(source, support) {
                (accounts, last) = (accounts + 1, Some(source.account));
            }
        }
        self.counted = Some((accounts, exclusions.version));
        accounts
    }
}
