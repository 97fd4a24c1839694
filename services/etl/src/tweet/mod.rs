//! The tweet job, and its table `scanned`.

mod fields;
mod job;
mod json;
mod load;
mod rules;

use anyhow::Result;
use datafusion::arrow::array::{
    Int64Builder, ListBuilder, StringBuilder, UInt32Builder, UInt64Builder,
};

use crate::part::{Outcome, Output, Part};
use crate::tables::columns;
pub use job::{REJECT_RATE_HELP, TweetsArgs, run};
use rules::{Rules, Tweet};

columns!(Scanned {
    file: UInt32Builder,
    position: UInt64Builder,
    id: UInt64Builder,
    created_at: Int64Builder,
    user_id: UInt64Builder,
    screen_name: StringBuilder,
    description: StringBuilder,
    reply_to: UInt64Builder,
    retweet_of: UInt64Builder,
    retweeted_name: StringBuilder,
    retweeted_description: StringBuilder,
    text: StringBuilder,
    hashtags: ListBuilder<StringBuilder>,
});

pub fn scan(part: &Part, languages: &[String]) -> Result<Outcome> {
    let (mut lines, mut rules) = (part.open(&part.input)?, Rules::new(languages));
    let (mut output, mut length) = (Output::<Scanned>::create(part)?, 0);
    while output.outcome.counts.next_row(&mut lines, part.limit, |line, text| {
        length = text.len();
        output.columns.add(part.file, part.position(line), &rules.read(text)?);
        Ok(())
    })? {
        output.advance(length, lines.position())?;
    }
    output.finish(lines.position())
}

impl Scanned {
    fn add(&mut self, file: u32, position: u64, tweet: &Tweet<'_>) {
        let retweeted = tweet.retweeted.as_ref();
        self.file.append_value(file);
        self.position.append_value(position);
        self.id.append_value(tweet.id);
        self.created_at.append_value(tweet.created_at);
        self.user_id.append_value(tweet.sender.id);
        self.screen_name.append_value(&tweet.sender.screen_name);
        self.description.append_value(&tweet.sender.description);
        self.reply_to.append_option(tweet.reply_to);
        self.retweet_of.append_option(retweeted.map(|user| user.id));
        self.retweeted_name.append_option(retweeted.map(|user| &user.screen_name));
        self.retweeted_description.append_option(retweeted.map(|user| &user.description));
        self.text.append_value(&tweet.text);
        self.hashtags.append_value(tweet.hashtags.iter().map(Some));
    }
}
