//! What honest accounts do.

use rand::RngExt;

use super::{LENGTH, Site};
use crate::{HOUR, MINUTE, PostRef, SECOND, Time};

const STOCK_REPLIES: [&str; 5] = ["Thanks!", "Thank you", "lol", "This.", "So true"];

impl Site {
    pub(super) fn add_honest_traffic(&mut self) {
        let mut time = self.start;
        while time < self.start + LENGTH {
            let author = self.old_account();
            let post = self.thread(time, author);
            self.threads.push((time, post));
            time += self.pause(20 * SECOND);
        }
        for _ in 0..5000 {
            let (time, account) = (self.moment(), self.old_account());
            self.visit(time, account);
        }
        (0..300).for_each(|_| self.newcomer());
        (0..12).for_each(|_| self.viral_post());
        (0..20).for_each(|_| self.fans());
        (0..40).for_each(|_| self.conversation());
    }

    /// Those who are online together see the same front page, and so vote on the same posts.
    fn visit(&mut self, mut time: Time, account: usize) {
        for _ in 0..=self.skewed(40) {
            time += self.pause(25 * SECOND);
            let newest = self.threads.partition_point(|(posted, _)| *posted <= time) - 1;
            // Every twentieth thread reaches the front page.
            let place = match self.random.random_bool(0.6) {
                true => (newest / 20).saturating_sub(self.skewed(15)) * 20,
                false => newest.saturating_sub(self.skewed(200)),
            };
            let post = self.threads[place].1.clone();
            match self.random.random_range(0..100) {
                0..78 => self.vote(time, account, &post, 1),
                78..88 => self.vote(time, account, &post, -1),
                88..97 => self.reply(time, account, &post),
                _ => self.follow(time, account, 1, SECOND),
            }
        }
    }

    fn reply(&mut self, time: Time, account: usize, parent: &PostRef) {
        let text = match self.random.random_bool(0.25) {
            true => STOCK_REPLIES[self.skewed(STOCK_REPLIES.len())].into(),
            false => self.words().join(" "),
        };
        self.post(time, account, Some(parent), text);
    }

    /// Signs up, follows a list of suggestions, and looks around.
    fn newcomer(&mut self) {
        let time = self.moment();
        let (account, count) = (self.sign_up(time), self.skewed(60));
        let pause = self.random.random_range(2 * SECOND..15 * SECOND);
        self.follow(time, account, count, pause);
        self.visit(time + 5 * MINUTE, account);
    }

    /// Hundreds of votes in a short time, up to 35% of them from people who signed up for it.
    fn viral_post(&mut self) {
        let (time, author) = (self.moment(), self.old_account());
        let (post, new_share) = (self.thread(time, author), self.random.random_range(0.05..0.35));
        let fading = self.random.random_range(5 * MINUTE..HOUR);
        for _ in 0..self.random.random_range(200..2000) {
            let time = time + self.pause(fading);
            let account = match self.random.random_bool(new_share) {
                true => self.sign_up(time - MINUTE),
                false => self.old_account(),
            };
            self.vote(time, account, &post, 1);
        }
    }

    /// An author's regular readers, who vote on most of what the author posts, each in their own time.
    fn fans(&mut self) {
        let author = self.old_account();
        let fans: Vec<_> =
            (0..self.random.random_range(10..60)).map(|_| self.old_account()).collect();
        for _ in 0..self.random.random_range(4..12) {
            let time = self.moment();
            let post = self.thread(time, author);
            for &fan in &fans {
                if self.random.random_bool(0.6) {
                    let time = time + self.pause(20 * MINUTE);
                    self.vote(time, fan, &post, 1);
                }
            }
        }
    }

    /// One account that answers everybody in a thread.
    fn conversation(&mut self) {
        let (mut time, account) = (self.moment(), self.old_account());
        let post = self.thread(time, account);
        for _ in 0..self.random.random_range(8..40) {
            time += self.pause(40 * SECOND);
            self.reply(time, account, &post);
        }
    }
}
