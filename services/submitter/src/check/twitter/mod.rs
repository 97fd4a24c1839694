//! Grades `/twitter` against the raw lines of an archive. It keeps every valid tweet in memory.

mod answers;
mod archive;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::cases::{Case, TWITTER};
use answers::Answers;
use archive::Tweet;

/// How many users are tried for each way of being extreme.
const EXTREMES: usize = 3;

/// The archive that the server was loaded from.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Archive {
    /// Grade /twitter against these files or folders of tweets: plain, .gz, .bz2 or .zst
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub tweets: Vec<PathBuf>,
    /// The list of popular hashtags that the tweets were loaded with
    #[arg(long, value_name = "FILE", requires = "tweets")]
    pub popular_hashtags: Option<PathBuf>,
    /// The languages that they were loaded with
    #[arg(long, value_name = "CODES", num_args = 1.., value_delimiter = ',', default_value = "ar,en,fr,in,pt,es,tr,ja")]
    pub languages: Vec<String>,
}

/// Three requests for each chosen user, and some that are wrong.
pub fn cases(archive: &Archive, sample: usize, dice: &mut StdRng) -> Result<Vec<Case>> {
    let tweets = archive::read(&archive.tweets, &archive.languages)?;
    ensure!(!tweets.is_empty(), "--tweets holds no valid tweet");
    let popular = archive.popular_hashtags.as_deref().map(archive::popular_hashtags).transpose()?;
    let answers = Answers::new(&tweets, &popular.unwrap_or_default());
    let case = |values: [&str; 4], body: String| {
        let query: Vec<_> = ["user_id", "type", "phrase", "hashtag"]
            .into_iter()
            .zip(values.map(String::from))
            .collect();
        Case {
            task: TWITTER,
            label: format!("{values:?}"),
            query,
            body: body.into(),
            cache_hit: None,
        }
    };

    let mut cases = Vec::new();
    let users = choose(&answers, &tweets, sample, dice);
    for &user in &users {
        let own: Vec<_> =
            answers.contacts.get(&user).into_iter().flat_map(|it| it.values()).flatten().collect();
        for kind in ["reply", "retweet", "both"] {
            let tweet = own.choose(dice).map_or(&tweets[0], |tweet| tweet);
            let skipped = dice.random_range(0..tweet.text.chars().count());
            let phrase: String =
                tweet.text.chars().skip(skipped).take(dice.random_range(1..7)).collect();
            let tag = tweet.hashtags.choose(dice).filter(|tag| !tag.is_empty());
            let tag = tag.map_or("none".into(), |tag| tag.to_ascii_uppercase());
            let body = answers.answer(user, kind, &phrase, &tag);
            cases.push(case([&user.to_string(), kind, &phrase, &tag], body));
        }
    }
    let known = answers.contacts.keys().next().unwrap_or(&1).to_string();
    let ids = ["", "-1", "1.0", "18446744073709551616", &format!("{known} "), "' OR '1'='1"];
    let others = [["", "a", "a"], ["Both", "a", "a"], ["both", "", "a"], ["both", "a", ""]];
    cases.extend(ids.map(|id| case([id, "both", "a", "a"], "INVALID".into())));
    cases.extend(
        others.map(|[kind, phrase, tag]| case([&known, kind, phrase, tag], "INVALID".into())),
    );
    Ok(cases)
}

/// Random users, and those with the most contacts, the most tweets with one contact or with
/// themselves, the best hashtag score and the largest id. One more may have no contacts.
fn choose(
    answers: &Answers<'_>,
    tweets: &[Tweet],
    sample: usize,
    dice: &mut StdRng,
) -> BTreeSet<u64> {
    let mut users: Vec<u64> = answers.contacts.keys().copied().collect();
    let mut chosen: BTreeSet<_> = users.sample(dice, sample).copied().collect();
    let contacts = |user: u64| &answers.contacts[&user];
    let measures: [&dyn Fn(u64) -> Option<u64>; 5] = [
        &|user| Some(contacts(user).len() as u64),
        &|user| contacts(user).values().map(|tweets| tweets.len() as u64).max(),
        &|user| contacts(user).get(&user).map(|tweets| tweets.len() as u64),
        &|user| {
            contacts(user)
                .keys()
                .take(10)
                .map(|&other| (answers.hashtag_score(user, other) * 1e3) as u64)
                .max()
        },
        &Some,
    ];
    for measure in measures {
        users.sort_by_cached_key(|&user| measure(user));
        chosen.extend(users.iter().rev().take(EXTREMES));
    }
    let senders = tweets.iter().map(|tweet| tweet.sender.id);
    chosen.extend(senders.filter(|user| !answers.contacts.contains_key(user)).take(1));
    chosen
}
