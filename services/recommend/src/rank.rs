//! The part of the score that depends on the query, and the ranking.

use std::cmp::Reverse;

use memchr::memmem::Finder;
use serde::Deserialize;

use crate::{Contact, Contacts, Record, Tweet};

/// Which of a pair's tweets count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Reply,
    Retweet,
    #[default]
    Both,
}

pub struct Query {
    kind: Kind,
    phrase: String,
    hashtag: String,
}

/// A final score in hundred-thousandths, since it is rounded before it is ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(pub u64);

pub struct Ranked<'a> {
    pub contact: Contact<'a>,
    /// The text of the pair's newest tweet of the kind asked for.
    pub text: &'a [u8],
    pub keyword_score: f64,
    pub score: Score,
}

impl Query {
    /// An empty phrase or hashtag matches nothing.
    pub fn new(kind: Kind, phrase: String, hashtag: &str) -> Self {
        Self { kind, phrase, hashtag: hashtag.to_lowercase() }
    }

    fn wants(&self, tweet: &Tweet<'_>) -> bool {
        match self.kind {
            Kind::Reply => tweet.is_reply,
            Kind::Retweet => tweet.is_retweet,
            Kind::Both => true,
        }
    }
}

impl Contacts {
    /// The contacts that have a tweet of the kind asked for, best first. None of them can score
    /// zero, since one retweet is worth ln 2.
    pub fn rank(&self, query: &Query) -> Vec<Ranked<'_>> {
        let phrase = (!query.phrase.is_empty()).then(|| Finder::new(&query.phrase));
        let hashtag = (!query.hashtag.is_empty()).then_some(query.hashtag.as_bytes());
        let (mut ranking, mut records) = (Vec::new(), self.records());
        let mut next = records.next();
        while let Some(Record::Contact(contact)) = next {
            let (mut newest, mut matches) = (None, 0);
            next = records.next();
            while let Some(Record::Tweet(tweet)) = next {
                if query.wants(&tweet) {
                    newest.get_or_insert(tweet.text);
                    matches += phrase.as_ref().map_or(0, |phrase| occurrences(phrase, tweet.text));
                    matches += hashtag.map_or(0, |hashtag| tweet.uses(hashtag));
                }
                next = records.next();
            }
            if let Some(text) = newest {
                let keyword_score = 1.0 + (matches as f64 + 1.0).ln();
                let product = contact.interaction_score * contact.hashtag_score * keyword_score;
                ranking.push(Ranked { contact, text, keyword_score, score: Score::round(product) });
            }
        }
        ranking.sort_unstable_by_key(|ranked| Reverse(ranked.place()));
        ranking
    }
}

impl Ranked<'_> {
    /// What the ranking descends by.
    pub fn place(&self) -> (Score, u64) {
        (self.score, self.contact.id)
    }
}

impl Score {
    const UNIT: f64 = 100_000.0;

    fn round(product: f64) -> Self {
        Self((product * Self::UNIT).round() as u64)
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::UNIT
    }
}

/// Overlapping ones count.
fn occurrences(phrase: &Finder<'_>, mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = phrase.find(text) {
        (count, text) = (count + 1, &text[at + 1..]);
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Packer;

    #[test]
    fn a_phrase_overlaps_and_keeps_its_case() {
        let haha = Finder::new("haha");
        assert_eq!([b"hahaha", b"haHaha"].map(|text| occurrences(&haha, text)), [2, 0]);
    }

    #[test]
    fn a_half_rounds_up() {
        // 1/64 is exactly 0.015625, and rounding to even would go down.
        assert_eq!([1.0 / 64.0, 0.0156249].map(Score::round), [Score(1563), Score(1562)]);
    }

    #[test]
    fn scores_that_round_alike_tie_and_the_larger_id_wins() {
        let mut packer = Packer::default();
        for (id, interaction_score) in
            [(9, 1.000004), (10, 1.000001), (u64::MAX, 1.0), (2, 1.000006)]
        {
            let (screen_name, description) = (&[][..], &[][..]);
            let contact =
                Contact { id, screen_name, description, interaction_score, hashtag_score: 1.0 };
            let tweet = Tweet { is_reply: true, is_retweet: false, text: b"hi", hashtags: b"" };
            for record in [Record::Contact(contact), Record::Tweet(tweet)] {
                packer.add(1, record).unwrap();
            }
        }
        let contacts = Contacts::new(packer.finish().0.remove(0).records).unwrap();
        let ids = |kind| -> Vec<_> {
            let ranking = contacts.rank(&Query::new(kind, String::new(), ""));
            ranking.iter().map(|ranked| ranked.contact.id).collect()
        };
        assert_eq!(ids(Kind::Reply), [2, u64::MAX, 10, 9]);
        assert_eq!(ids(Kind::Retweet), [0; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..Default::default() })]

        #[test]
        fn occurrences_are_the_characters_at_which_the_phrase_starts(
            phrase in "[aAéあ]{1,3}",
            text in "[aAéあ]{0,80}",
        ) {
            let starts = text.char_indices().filter(|&(at, _)| text[at..].starts_with(&phrase));
            prop_assert_eq!(occurrences(&Finder::new(&phrase), text.as_bytes()), starts.count());
        }
    }
}
