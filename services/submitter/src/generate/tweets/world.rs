//! Who writes to whom, when and about what.

use anyhow::Result;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::weighted::WeightedAliasIndex;

use super::words::{self, Words};
use crate::generate::{Dice, people::People, skew::Skew};

const VALID_TWEETS_PER_USER: u64 = 5;
const HASHTAGS: u32 = 50_000;
/// Neighbours by number are friends, and share some hashtags.
const CIRCLE: u32 = 6;
const START: i64 = 1_396_000_000;
const TWEETS_A_SECOND: u64 = 50;

/// Why a tweet is not valid.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    NoHashtag,
    Language,
    Date,
    NoText,
    NoId,
}

pub struct Tweet {
    pub id: u64,
    pub second: i64,
    pub user: User,
    pub text: String,
    pub hashtags: Vec<String>,
    pub language: &'static str,
    pub reply_to: Option<u64>,
    pub retweet_of: Option<Box<Tweet>>,
    pub fault: Option<Fault>,
    /// Chooses among the ways in which archives spell the same thing.
    pub quirks: u32,
}

pub struct User {
    pub id: u64,
    pub screen_name: String,
    pub description: Option<String>,
}

pub struct World {
    people: People,
    words: Words,
    activity: WeightedAliasIndex<f64>,
    fame: WeightedAliasIndex<f64>,
    made: u64,
}

impl World {
    pub fn new(valid_tweets: u64, dice: &mut Dice) -> Result<Self> {
        let users = u32::try_from(valid_tweets / VALID_TWEETS_PER_USER)?.max(2 * CIRCLE);
        Ok(Self {
            people: People::new(users, dice),
            words: Words::new(),
            activity: Skew { exponent: 0.7, offset: 10.0 }.lottery(users, dice)?,
            fame: Skew { exponent: 1.0, offset: 5.0 }.lottery(users, dice)?,
            made: 0,
        })
    }

    pub fn tweet(&mut self, fault: Option<Fault>, dice: &mut Dice) -> Tweet {
        let author = dice.sample(&self.activity) as u32;
        let mut tweet = self.original(author, fault, dice);
        let kind = dice.random_range(0..100);
        let contact = self.contact(author, dice);
        if kind < 32 {
            tweet.reply_to = Some(user_id(contact));
        }
        // A few are both a reply and a retweet, half of them of the same user.
        if (30..75).contains(&kind) {
            let source = if kind == 30 { self.contact(author, dice) } else { contact };
            let plain = fault.filter(|&fault| fault == Fault::NoHashtag);
            let source = self.original(source, plain, dice);
            if fault != Some(Fault::NoText) {
                tweet.text = format!("RT @{}: {}", source.user.screen_name, source.text);
            }
            tweet.hashtags.clone_from(&source.hashtags);
            tweet.retweet_of = Some(Box::new(source));
        }
        tweet
    }

    fn original(&mut self, author: u32, fault: Option<Fault>, dice: &mut Dice) -> Tweet {
        self.made += 1;
        let (user, language) = self.user(author, dice);
        let mut text = self.words.text(language, 20, dice);
        let count =
            [1, 1, 1, 1, 2, 2, 3, 5].choose(dice).filter(|_| fault != Some(Fault::NoHashtag));
        let hashtags: Vec<_> = (0..*count.unwrap_or(&0)).map(|_| hashtag(author, dice)).collect();
        text.extend(hashtags.iter().flat_map(|tag| [" #", tag]));
        Tweet {
            id: 449_000_000_000_000_000 + self.made * 4_194_304 + dice.random_range(0..4096),
            // The stream is only roughly in order of time.
            second: START + (self.made / TWEETS_A_SECOND) as i64 - dice.random_range(0..4),
            user,
            text: if fault == Some(Fault::NoText) { String::new() } else { text },
            hashtags,
            language: match fault {
                Some(Fault::Language) => ["ru", "ko", "th", "und"][dice.random_range(0..4)],
                _ => words::code(language),
            },
            reply_to: None,
            retweet_of: None,
            fault,
            quirks: dice.random(),
        }
    }

    fn contact(&self, author: u32, dice: &mut Dice) -> u32 {
        match dice.random_range(0..100) {
            0..2 => author,
            2..50 => {
                (author / CIRCLE * CIRCLE + dice.random_range(0..CIRCLE)) % self.people.count()
            }
            _ => dice.sample(&self.fame) as u32,
        }
    }

    /// A user's language is fixed, but one tweet in five shows another version of the profile.
    fn user(&self, number: u32, dice: &mut Dice) -> (User, usize) {
        let version = if dice.random_ratio(1, 5) { dice.random_range(1..4u64) } else { 0 };
        let language = words::language(&mut Dice::seed_from_u64(number.into()));
        let own = &mut Dice::seed_from_u64(u64::from(number) | (version + 1) << 32);
        let user = User {
            id: user_id(number),
            screen_name: self.people.name(number) + if version == 1 { "_" } else { "" },
            description: own.random_ratio(5, 6).then(|| self.words.text(language, 22, own)),
        };
        (user, language)
    }
}

/// Ids have from four digits to twenty.
fn user_id(number: u32) -> u64 {
    match u64::from(number) {
        number if number % 50 == 7 => u64::MAX - number,
        number => 1000 + number * 7919,
    }
}

fn hashtag(author: u32, dice: &mut Dice) -> String {
    let rank = if dice.random_bool(0.4) {
        (author / CIRCLE * 3 + dice.random_range(0..3)) % HASHTAGS
    } else {
        f64::from(HASHTAGS).powf(dice.random()) as u32 - 1
    };
    let tag = words::hashtag(rank as usize);
    match dice.random_range(0..10) {
        0 => tag.to_uppercase(),
        1..4 => tag.to_lowercase(),
        _ => tag,
    }
}
