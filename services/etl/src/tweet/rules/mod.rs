//! Which lines are valid tweets, and why the others are not.

#[cfg(test)]
mod tests;

use std::borrow::Cow;

use braid_pipeline::{Fate, Reason, json_string, json_text};
use jiff::fmt::strtime::BrokenDownTime;
use memchr::memmem::Finder;
use serde_json::value::RawValue;

use super::fields::{self, Any, Raw, Status};
use crate::job::{FILTER, PARSE};

const NOT_JSON: Reason = Reason::rejected(PARSE, "the line is cut short, or is not a JSON object");
const NOTICE: Reason = filtered("it is a delete notice");
const NO_HASHTAG: Reason = filtered("it has no hashtag");
const LANGUAGE: Reason = filtered("its lang is not among --languages");
const NO_ID: Reason = filtered("it has no id that is an unsigned 64-bit integer");
const NO_USER: Reason = filtered("its user has no id that is an unsigned 64-bit integer");
const NO_TEXT: Reason = filtered("it has no text");
const DATE: Reason = filtered("its created_at is not like Fri Mar 28 09:46:40 +0000 2014");
pub const REASONS: [Reason; 8] =
    [NOT_JSON, NOTICE, NO_HASHTAG, LANGUAGE, NO_ID, NO_USER, NO_TEXT, DATE];

const fn filtered(text: &'static str) -> Reason {
    Reason::new(FILTER, Fate::Filtered, text)
}

#[derive(Debug, PartialEq)]
pub struct Tweet<'a> {
    pub id: u64,
    /// In seconds since 1970.
    pub created_at: i64,
    pub sender: User<'a>,
    pub reply_to: Option<u64>,
    pub retweeted: Option<User<'a>>,
    pub text: Cow<'a, str>,
    /// In lower case.
    pub hashtags: Vec<Cow<'a, str>>,
}

#[derive(Debug, PartialEq)]
pub struct User<'a> {
    pub id: u64,
    /// These two are still JSON.
    pub screen_name: Option<&'a str>,
    pub description: Option<&'a str>,
}

pub struct Rules<'a> {
    languages: &'a [String],
    hashtags_key: Finder<'static>,
    short_escape: Finder<'static>,
}

impl<'a> Rules<'a> {
    pub fn new(languages: &'a [String]) -> Self {
        let (hashtags_key, short_escape) = (Finder::new("\"hashtags\""), Finder::new("\\u00"));
        Self { languages, hashtags_key, short_escape }
    }

    pub fn read<'l>(&self, line: &'l str) -> Result<Tweet<'l>, Reason> {
        let line = line.trim_ascii();
        if !line.starts_with('{') || !line.ends_with('}') {
            return Err(NOT_JSON);
        }
        if !self.may_have_hashtag(line.as_bytes()) {
            let is_notice = line[1..].trim_ascii_start().starts_with("\"delete\"");
            return Err(if is_notice { NOTICE } else { NO_HASHTAG });
        }
        if closing_language(line).is_some_and(|language| !self.wants(language)) {
            return Err(LANGUAGE);
        }
        let Any::<Status>(status) = serde_json::from_str(line).map_err(|_| NOT_JSON)?;
        let extended = status.extended_tweet.0;
        let hashtags = [extended.entities.0.hashtags.0, status.entities.0.hashtags.0];
        let hashtags = hashtags.into_iter().find(|tags| !tags.is_empty()).ok_or(NO_HASHTAG)?;
        let mut texts = [extended.full_text, status.full_text, status.text].into_iter().map(text);
        if !self.wants(&text(status.lang)) {
            return Err(LANGUAGE);
        }
        Ok(Tweet {
            id: number(status.id.or(status.id_str)).ok_or(NO_ID)?,
            sender: user(status.user.0).ok_or(NO_USER)?,
            text: texts.find(|text| !text.is_empty()).ok_or(NO_TEXT)?,
            created_at: seconds(&text(status.created_at)).ok_or(DATE)?,
            reply_to: number(status.in_reply_to_user_id),
            retweeted: user(status.retweeted_status.0.user.0),
            hashtags: (hashtags.iter())
                .filter_map(|tag| json_text(tag.0.text?).map(lower_case))
                .collect(),
        })
    }

    fn wants(&self, language: &str) -> bool {
        self.languages.iter().any(|wanted| wanted == language)
    }

    /// Most lines have no hashtag, and a search shows that far sooner than a parser. It is never
    /// wrong to say no: every `hashtags` in the line is empty, and no key has an escaped letter.
    fn may_have_hashtag(&self, line: &[u8]) -> bool {
        let is_empty = |rest: &[u8]| rest.starts_with(b":[]") || rest.starts_with(b": []");
        let key_length = self.hashtags_key.needle().len();
        self.hashtags_key.find_iter(line).any(|at| !is_empty(&line[at + key_length..]))
            || self
                .short_escape
                .find_iter(line)
                .any(|at| matches!(line.get(at + 4), Some(b'6' | b'7')))
    }
}

/// Twitter's stream puts `lang` last, where it can be read without parsing what comes before.
fn closing_language(line: &str) -> Option<&str> {
    let rest = line.strip_suffix("\"}")?;
    let (before, language) = rest.split_at(rest.trim_end_matches(char::is_alphabetic).len());
    before.ends_with(",\"lang\":\"").then_some(language)
}

fn user(user: fields::User<'_>) -> Option<User<'_>> {
    let id = number(user.id.or(user.id_str))?;
    let [screen_name, description] =
        [user.screen_name, user.description].map(|it| it.map(RawValue::get));
    Some(User { id, screen_name, description })
}

fn text(value: Raw<'_>) -> Cow<'_, str> {
    text_of(value.map(RawValue::get))
}

/// What is missing or no string is empty.
pub fn text_of(json: Option<&str>) -> Cow<'_, str> {
    json.and_then(json_string).unwrap_or_default()
}

fn lower_case(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower { text } else { text.to_lowercase().into() }
}

fn number(value: Raw<'_>) -> Option<u64> {
    json_text(value?).unwrap_or(value?.get().into()).parse().ok()
}

fn seconds(date: &str) -> Option<i64> {
    let mut time = BrokenDownTime::parse("%a %b %d %H:%M:%S %z %Y", date).ok()?;
    // The rules ask for the form, and a weekday adds nothing to the date.
    time.set_weekday(None);
    Some(time.to_timestamp().ok()?.as_second())
}
