//! The right answers of `/twitter`, worked out for each request straight from the tweets.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::archive::{Tweet, User};

pub struct Answers<'a> {
    /// Each user's contacts, and the tweets between the two.
    pub contacts: BTreeMap<u64, BTreeMap<u64, Vec<&'a Tweet>>>,
    profiles: HashMap<u64, &'a User>,
    hashtag_uses: HashMap<u64, HashMap<&'a str, u64>>,
}

impl<'a> Answers<'a> {
    pub fn new(tweets: &'a [Tweet], popular: &HashSet<String>) -> Self {
        let (contacts, profiles, hashtag_uses) = Default::default();
        let mut answers = Self { contacts, profiles, hashtag_uses };
        let mut oldest_first: Vec<_> = tweets.iter().collect();
        oldest_first.sort_by_key(|tweet| (tweet.time, tweet.id));
        for tweet in oldest_first {
            let sender = tweet.sender.id;
            for shown in tweet.retweeted.iter().chain([&tweet.sender]) {
                answers.profiles.insert(shown.id, shown);
            }
            for tag in tweet.hashtags.iter().filter(|&tag| !popular.contains(tag)) {
                *answers.hashtag_uses.entry(sender).or_default().entry(tag).or_default() += 1;
            }
            let others = tweet.reply_to.into_iter().chain(retweeted(tweet));
            let pairs: HashSet<_> =
                others.flat_map(|other| [(sender, other), (other, sender)]).collect();
            for (user, contact) in pairs {
                answers.contacts.entry(user).or_default().entry(contact).or_default().push(tweet);
            }
        }
        answers
    }

    /// All of the answer after its first line.
    pub fn answer(&self, user: u64, kind: &str, phrase: &str, hashtag: &str) -> String {
        let (mut lines, hashtag) = (Vec::new(), hashtag.to_lowercase());
        for (&contact, tweets) in self.contacts.get(&user).into_iter().flatten() {
            let other = |tweet: &Tweet| Some(if tweet.sender.id == user { contact } else { user });
            let is_reply = |tweet: &Tweet| tweet.reply_to == other(tweet);
            let is_retweet = |tweet: &Tweet| retweeted(tweet) == other(tweet);
            let (mut weight, mut matches, mut newest) = (1, 0, None);
            for tweet in tweets {
                weight += 2 * u32::from(is_reply(tweet)) + u32::from(is_retweet(tweet));
                if kind != "retweet" && is_reply(tweet) || kind != "reply" && is_retweet(tweet) {
                    let starts = tweet.text.char_indices().map(|(at, _)| &tweet.text[at..]);
                    matches += starts.filter(|rest| rest.starts_with(phrase)).count();
                    matches += tweet.hashtags.iter().filter(|&tag| *tag == hashtag).count();
                    newest = Some(&tweet.text);
                }
            }
            let Some(text) = newest else { continue };
            let score = f64::from(weight).ln()
                * self.hashtag_score(user, contact)
                * (1.0 + (matches as f64 + 1.0).ln());
            let (name, description) = (self.profiles.get(&contact))
                .map_or(("", ""), |user| (&user.screen_name, &user.description));
            let line = format!("{contact}\t{name}\t{description}\t{text}");
            lines.push(((score * 1e5 + 0.5).floor() as u64, contact, line));
        }
        lines.sort();
        let lines: Vec<_> = lines.into_iter().rev().map(|(.., line)| line).collect();
        if lines.is_empty() { "INVALID".into() } else { lines.join("\n") }
    }

    pub fn hashtag_score(&self, user: u64, contact: u64) -> f64 {
        let both = self.hashtag_uses.get(&user).zip(self.hashtag_uses.get(&contact));
        let same: u64 = both.map_or(0, |(mine, theirs)| {
            theirs.iter().filter_map(|(tag, uses)| Some(uses + mine.get(tag)?)).sum()
        });
        if same > 10 && user != contact { 1.0 + (1.0 + same as f64 - 10.0).ln() } else { 1.0 }
    }
}

fn retweeted(tweet: &Tweet) -> Option<u64> {
    tweet.retweeted.as_ref().map(|user| user.id)
}
