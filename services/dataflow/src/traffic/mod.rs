//! Synthetic traffic with planted fraud, for judging the rules.
//!
//! Its honest part resembles each kind of fraud on purpose, and some fraud is too small or too slow
//! for the rules.

mod fraud;
mod honest;

use compact_str::format_compact;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{Act, ActKind, Flag, HOUR, Name, PostRef, Rule, Time};

const LENGTH: Time = 12 * HOUR;
const OLD_ACCOUNTS: usize = 4000;

pub struct Traffic {
    /// Twelve hours of them, in order of time.
    pub acts: Vec<Act>,
    pub planted: Vec<Planted>,
}

/// One incident of fraud.
pub struct Planted {
    pub rule: Rule,
    /// The time and the account of each of its acts.
    pub acts: Vec<(Time, Name)>,
}

impl Planted {
    /// Whether a flag is of this rule, and most of its evidence is of this incident.
    pub fn explains(&self, flag: &Flag) -> bool {
        let own = flag.evidence.iter().filter(|act| {
            self.acts.iter().any(|(time, account)| *time == act.time && *account == act.account)
        });
        flag.rule == self.rule && own.count() * 2 > flag.evidence.len()
    }
}

pub fn generate(seed: u64, start: Time) -> Traffic {
    let old = |number| Account { name: format_compact!("user{number}"), signed_up: None };
    let mut site = Site {
        random: Xoshiro256PlusPlus::seed_from_u64(seed),
        start,
        accounts: (0..OLD_ACCOUNTS).map(old).collect(),
        threads: Vec::new(),
        acts: Vec::new(),
    };
    site.add_honest_traffic();
    let planted = site.plant_fraud();
    site.acts.retain(|act| act.time < start + LENGTH);
    site.acts.sort_by_key(|act| act.time);
    Traffic { acts: site.acts, planted }
}

struct Site {
    random: Xoshiro256PlusPlus,
    start: Time,
    accounts: Vec<Account>,
    /// Honest posts that start a thread, in order of time.
    threads: Vec<(Time, PostRef)>,
    acts: Vec<Act>,
}

struct Account {
    name: Name,
    signed_up: Option<Time>,
}

impl Site {
    /// A time that leaves room for what starts then.
    fn moment(&mut self) -> Time {
        self.start + self.random.random_range(HOUR / 2..LENGTH - HOUR)
    }

    /// A number below `end`, with the small ones far likelier.
    fn skewed(&mut self, end: usize) -> usize {
        (end as f64 + 1.0).powf(self.random.random()) as usize - 1
    }

    fn old_account(&mut self) -> usize {
        self.random.random_range(0..OLD_ACCOUNTS)
    }

    fn sign_up(&mut self, time: Time) -> usize {
        let name = format_compact!("user{}", self.accounts.len());
        self.accounts.push(Account { name, signed_up: Some(time) });
        self.accounts.len() - 1
    }

    fn word(&mut self) -> String {
        let digits = self.skewed(5000).to_string();
        digits.bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
    }

    fn words(&mut self) -> Vec<String> {
        (0..self.random.random_range(5..30)).map(|_| self.word()).collect()
    }

    fn post(
        &mut self,
        time: Time,
        account: usize,
        parent: Option<&PostRef>,
        text: String,
    ) -> PostRef {
        let community = format_compact!("community{}", self.skewed(40));
        let tag = self.random.random_bool(0.2).then(|| format_compact!("tag{}", self.skewed(200)));
        let post = PostRef {
            id: format_compact!("post{}", self.acts.len()),
            author: Some(self.accounts[account].name.clone()),
            parent: parent.map(|parent| parent.id.clone()),
            community: parent.map_or(Some(community), |parent| parent.community.clone()),
            tags: Vec::from_iter(tag),
        };
        self.act(time, account, ActKind::Post { post: post.clone(), text });
        post
    }

    fn thread(&mut self, time: Time, account: usize) -> PostRef {
        let text = self.words().join(" ");
        self.post(time, account, None, text)
    }

    fn vote(&mut self, time: Time, account: usize, post: &PostRef, value: i8) {
        let signed_up = self.accounts[account].signed_up;
        self.act(time, account, ActKind::Vote { post: post.clone(), value, signed_up });
    }

    /// Follows `count` accounts, with pauses of about `pause`.
    fn follow(&mut self, mut time: Time, account: usize, count: usize, pause: Time) {
        for _ in 0..count {
            time += self.pause(pause);
            let followee = format_compact!("user{}", self.old_account());
            self.act(time, account, ActKind::Follow { followee });
        }
    }

    /// The time between chance events that are `mean` apart.
    fn pause(&mut self, mean: Time) -> Time {
        1 + (-(1.0 - self.random.random::<f64>()).ln() * mean as f64) as Time
    }

    fn act(&mut self, time: Time, account: usize, kind: ActKind) {
        self.acts.push(Act { time, account: self.accounts[account].name.clone(), kind });
    }
}
