//! The fraud that is planted.

use rand::RngExt;

use super::{Planted, Site};
use crate::{HOUR, MINUTE, Rule, SECOND};

const INCIDENTS_PER_RULE: usize = 10;

impl Site {
    pub(super) fn plant_fraud(&mut self) -> Vec<Planted> {
        let mut planted = Vec::new();
        for rule in [Rule::VoteRing, Rule::NewAccountBurst, Rule::PostRun, Rule::FollowRun] {
            for _ in 0..INCIDENTS_PER_RULE {
                let before = self.acts.len();
                match rule {
                    Rule::VoteRing => self.ring(),
                    Rule::NewAccountBurst => self.burst(),
                    Rule::PostRun => self.post_run(),
                    Rule::FollowRun => self.follow_run(),
                }
                let acts = self.acts[before..].iter().map(|act| (act.time, act.account.clone()));
                planted.push(Planted { rule, acts: acts.collect() });
            }
        }
        planted
    }

    /// Old accounts, which also behave honestly, boost each other's posts or bury other people's.
    fn ring(&mut self) {
        let members: Vec<_> =
            (0..self.random.random_range(5..16)).map(|_| self.old_account()).collect();
        let (mut time, spread) = (self.moment(), self.random.random_range(10 * SECOND..3 * MINUTE));
        let (turnout, buries) = (self.random.random_range(0.75..1.0), self.random.random_bool(0.3));
        for turn in 0..self.random.random_range(5..13) {
            time += self.pause(4 * MINUTE);
            let author = if buries { self.old_account() } else { members[turn % members.len()] };
            let post = self.thread(time, author);
            for &member in &members {
                if self.random.random_bool(turnout) {
                    let time = time + self.random.random_range(1..spread);
                    self.vote(time, member, &post, if buries { -1 } else { 1 });
                }
            }
        }
    }

    /// Accounts made in the last day vote on a recent thread, among its honest voters.
    fn burst(&mut self) {
        let (time, spread) = (self.moment(), self.random.random_range(20 * SECOND..10 * MINUTE));
        let newest = self.threads.partition_point(|(posted, _)| *posted <= time) - 1;
        let place = newest.saturating_sub(self.skewed(50));
        let post = self.threads[place].1.clone();
        let value = if self.random.random_bool(0.3) { -1 } else { 1 };
        for _ in 0..self.random.random_range(8..60) {
            let age = self.random.random_range(MINUTE..20 * HOUR);
            let (account, delay) = (self.sign_up(time - age), self.random.random_range(0..spread));
            self.vote(time + delay, account, &post, value);
        }
    }

    /// One text over and over, each time with up to two words changed and a code added.
    fn post_run(&mut self) {
        let (mut time, account, words) = (self.moment(), self.old_account(), self.words());
        let (pause, changes) =
            (self.random.random_range(SECOND..MINUTE), self.random.random_range(0..3));
        for _ in 0..self.random.random_range(6..40) {
            let mut words = words.clone();
            for _ in 0..changes {
                let place = self.random.random_range(0..words.len());
                words[place] = self.word();
            }
            time += self.pause(pause);
            let text = format!("{} x{}", words.join(" "), self.random.random::<u16>());
            self.post(time, account, None, text);
        }
    }

    fn follow_run(&mut self) {
        let (time, account) = (self.moment(), self.old_account());
        let (count, pause) =
            (self.random.random_range(50..400), self.random.random_range(SECOND / 5..8 * SECOND));
        self.follow(time, account, count, pause);
    }
}
