//! The tweet job, and its table `scanned`.

mod fields;
mod job;
mod load;
mod rules;

use std::sync::Arc;

use anyhow::Result;
use datafusion::arrow::array::{
    AsArray, Int64Builder, ListBuilder, StringArray, StringBuilder, UInt32Builder, UInt64Builder,
};
use datafusion::arrow::datatypes::DataType::Utf8;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use xxhash_rust::xxh3::xxh3_64;

use crate::part::{Outcome, Output, Part};
use crate::tables::columns;
pub use job::{REJECT_RATE_HELP, TweetsArgs, run};
use rules::{Rules, Tweet, text_of};

columns!(Scanned {
    file: UInt32Builder,
    position: UInt64Builder,
    id: UInt64Builder,
    created_at: Int64Builder,
    user_id: UInt64Builder,
    /// Names and descriptions stay JSON, since few of them are anyone's latest.
    screen_name: StringBuilder,
    description: StringBuilder,
    reply_to: UInt64Builder,
    retweet_of: UInt64Builder,
    retweeted_name: StringBuilder,
    retweeted_description: StringBuilder,
    text: StringBuilder,
    hashtags: ListBuilder<StringBuilder>,
    hashtag_keys: ListBuilder<UInt64Builder>,
});

columns!(Popular { hashtag: UInt64Builder });

pub fn scan(part: &Part, languages: &[String]) -> Result<Outcome> {
    let (mut lines, rules) = (part.open(&part.input)?, Rules::new(languages));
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

/// `json_text(json)`: the text of a JSON string. That of any other value is empty.
pub fn json_text() -> ScalarUDF {
    let call = |arguments: &[ColumnarValue]| {
        let values = ColumnarValue::values_to_arrays(arguments)?;
        let texts = StringArray::from_iter_values(values[0].as_string::<i32>().iter().map(text_of));
        Ok(ColumnarValue::Array(Arc::new(texts)))
    };
    create_udf("json_text", vec![Utf8], Utf8, Volatility::Immutable, Arc::new(call))
}

/// What the scores know a lower-case hashtag by. Counting and joining texts takes twice as long.
fn key(hashtag: &str) -> u64 {
    xxh3_64(hashtag.as_bytes())
}

impl Scanned {
    fn add(&mut self, file: u32, position: u64, tweet: &Tweet<'_>) {
        let retweeted = tweet.retweeted.as_ref();
        self.file.append_value(file);
        self.position.append_value(position);
        self.id.append_value(tweet.id);
        self.created_at.append_value(tweet.created_at);
        self.user_id.append_value(tweet.sender.id);
        self.screen_name.append_option(tweet.sender.screen_name);
        self.description.append_option(tweet.sender.description);
        self.reply_to.append_option(tweet.reply_to);
        self.retweet_of.append_option(retweeted.map(|user| user.id));
        self.retweeted_name.append_option(retweeted.and_then(|user| user.screen_name));
        self.retweeted_description.append_option(retweeted.and_then(|user| user.description));
        self.text.append_value(&tweet.text);
        self.hashtags.append_value(tweet.hashtags.iter().map(Some));
        self.hashtag_keys.append_value(tweet.hashtags.iter().map(|hashtag| Some(key(hashtag))));
    }
}
