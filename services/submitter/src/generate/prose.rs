//! The comments' text, put together from the sentences in `prose.json`.

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use serde::Deserialize;

use super::Dice;

/// A comment grows until it passes a log-normal length. These give a mean of 170 characters.
const MEDIAN_LENGTH: f64 = 101.0;
const LENGTH_SPREAD: f64 = 0.85;
const SENTENCES_PER_PARAGRAPH: usize = 4;

/// The stock of sentences. `{}` in one stands for the thread's subject.
#[derive(Deserialize)]
pub struct Prose {
    openers: Vec<String>,
    replies: Vec<String>,
    asides: Vec<String>,
    communities: Vec<Community>,
}

#[derive(Deserialize)]
struct Community {
    name: String,
    emoji: Vec<String>,
    subjects: Vec<String>,
    remarks: Vec<String>,
}

/// What a thread is about. Replies inherit it.
#[derive(Clone, Copy)]
pub struct Topic {
    community: usize,
    subject: usize,
}

impl Prose {
    pub fn load() -> Result<Self> {
        Ok(serde_json::from_str(include_str!("prose.json"))?)
    }

    pub fn topic(&self, dice: &mut Dice) -> Topic {
        let community = dice.random_range(0..self.communities.len());
        let subject = dice.random_range(0..self.communities[community].subjects.len());
        Topic { community, subject }
    }

    pub fn community(&self, topic: Topic) -> &str {
        &self.communities[topic.community].name
    }

    /// An opening sentence about the subject, then the community's remarks and general asides,
    /// none of them twice.
    pub fn comment(&self, topic: Topic, is_reply: bool, dice: &mut Dice) -> String {
        let community = &self.communities[topic.community];
        let length = MEDIAN_LENGTH * (LENGTH_SPREAD * dice.sample::<f64, _>(StandardNormal)).exp();
        let openings = if is_reply { &self.replies } else { &self.openers };
        let opening = &openings[dice.random_range(0..openings.len())];
        let mut text = opening.replace("{}", &community.subjects[topic.subject]);

        let mut remarks: Vec<&String> = community.remarks.iter().collect();
        let mut asides: Vec<&String> = self.asides.iter().collect();
        let mut sentences = 1;
        while (text.len() as f64) < length && !asides.is_empty() {
            let on_topic = !remarks.is_empty() && (sentences == 1 || dice.random_bool(0.65));
            let stock = if on_topic { &mut remarks } else { &mut asides };
            text.push_str(if sentences % SENTENCES_PER_PARAGRAPH == 0 { "\n\n" } else { " " });
            text.push_str(stock.swap_remove(dice.random_range(0..stock.len())));
            sentences += 1;
        }
        if let Some(emoji) = community.emoji.choose(dice).filter(|_| dice.random_bool(0.15)) {
            text.push(' ');
            text.push_str(emoji);
        }
        text
    }
}
