//! The parse and normalise steps for one line of a posts file, in Braid's form or Reddit's.
//! A row with a `title` and no `body` is one of Reddit's submissions, as in its `RS_` dumps.

use std::borrow::Cow;

use braid_domain::{MAX_SCORE, Post, PostId, UserName, fold, now};
use braid_pipeline::{Reason, json_text as text};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{NOBODY, reddit, user_name};
use crate::steps::{NORMALISE, PARSE, invalid};

const MAX_COMMUNITY_BYTES: usize = 255;
/// How many seconds another site's clock may be ahead of this one.
const CLOCK_SKEW: i64 = 300;

/// A checked comment, with its author's name as the file spells it.
#[derive(Debug, PartialEq)]
pub struct Comment {
    pub post: Post,
    pub author: Option<UserName>,
}

type Field<'a> = Option<&'a RawValue>;

/// The fields that matter, still as JSON, so that one that is not used cannot spoil a row.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Fields<'a> {
    cid: Field<'a>,
    name: Field<'a>,
    id: Field<'a>,
    parent_id: Field<'a>,
    link_id: Field<'a>,
    uid: Field<'a>,
    author: Field<'a>,
    timestamp: Field<'a>,
    created_utc: Field<'a>,
    edited: Field<'a>,
    content: Field<'a>,
    body: Field<'a>,
    title: Field<'a>,
    selftext: Field<'a>,
    url: Field<'a>,
    is_self: Field<'a>,
    subreddit: Field<'a>,
    ups: Field<'a>,
    score: Field<'a>,
    downs: Field<'a>,
}

impl Comment {
    pub fn read(line: &str) -> Result<Self, Reason> {
        // The parser's own message is not passed on, since it can quote the line.
        let fields = line.trim_start().starts_with('{').then(|| serde_json::from_str(line).ok());
        normalise(
            &fields
                .flatten()
                .ok_or(Reason::rejected(PARSE, "the line is not one whole JSON object"))?,
        )
    }

    pub fn describe(&self) -> String {
        let Post { id, parent, community, content, created_at, ups, downs, .. } = &self.post;
        let author =
            self.author.as_ref().map_or("nobody".into(), |name| format!("{:?}", name.as_str()));
        let parent = parent.as_ref().map_or("", PostId::as_str);
        let content = self.post.title.as_ref().unwrap_or(content);
        let start: String = content.chars().take(60).collect();
        let more = if start.len() < content.len() { "…" } else { "" };
        let more = if self.post.deleted { " (deleted)" } else { more };
        format!(
            "{:?} by {author} in {community:?}, parent {parent:?}, time {created_at}, ups {ups}, downs {downs}: {start:?}{more}",
            id.as_str()
        )
    }
}

fn normalise(fields: &Fields<'_>) -> Result<Comment, Reason> {
    let is_submission = fields.title.is_some() && fields.body.is_none() && fields.content.is_none();
    let id = post_id(fields, is_submission)?;
    let author = fields.uid.or(fields.author).and_then(text);
    let author = author.ok_or(fault("uid (or author) is missing or is not text"))?;
    let is_nobody =
        [NOBODY, "[removed]"].iter().any(|mark| author.trim().eq_ignore_ascii_case(mark));
    let author = (!is_nobody).then(|| user_name(&author)).transpose()?;
    let content = match is_submission {
        true => optional(fields.selftext),
        false => fields.content.or(fields.body).and_then(text),
    };
    let content = content.ok_or(fault("content (or body) is missing or is not text"))?;
    let from_reddit = fields.content.is_none();
    let content = if from_reddit { reddit::text(content) } else { Some(content.into_owned()) };
    let parent = if fields.cid.is_none() && id.as_str().starts_with("t1_") {
        reddit::parent(fields.parent_id, fields.link_id)
    } else {
        optional(fields.parent_id)
    };
    let parent = parent.ok_or(fault("parent_id is not an id"))?;
    let parent = Some(parent.trim()).filter(|id| !id.is_empty()).map(PostId::parse);
    let community = optional(fields.subreddit).ok_or(fault("subreddit is not text"))?;
    let community = community.trim();
    if community.len() > MAX_COMMUNITY_BYTES || fold(community).len() > MAX_COMMUNITY_BYTES {
        return Err(fault("subreddit is longer than 255 bytes"));
    }
    let created_at = timestamp(fields.timestamp.or(fields.created_utc))?;
    let edited = fields.edited.filter(|_| from_reddit && content.is_some());
    // Some dumps have a score of null.
    let ups = fields.ups.or(fields.score).map_or(from_reddit.then_some(0), score);
    let downs = fields.downs.map_or(Some(0), score);
    let (title, url) = match fields.title.filter(|_| is_submission && content.is_some()) {
        Some(title) => {
            let title = reddit::title(&text(title).ok_or(fault("title is not text"))?);
            let is_self =
                fields.is_self.is_some_and(|value| value.get().eq_ignore_ascii_case("true"));
            (
                title,
                fields.url.and_then(text).filter(|_| !is_self).and_then(|url| reddit::link(&url)),
            )
        }
        None => (None, None),
    };
    let post = Post {
        id,
        title,
        url,
        author: author.as_ref().map(UserName::key),
        parent: parent.transpose().map_err(invalid)?,
        community: community.into(),
        deleted: content.is_none(),
        content: content.unwrap_or_default(),
        created_at,
        edited_at: edit_time(edited, created_at)?,
        ups: ups.ok_or(fault("ups (or score) is missing or is not a whole number within 2^52"))?,
        downs: downs.ok_or(fault("downs is not a whole number within 2^52"))?,
        ..Post::default()
    };
    Ok(Comment { post, author })
}

/// Reddit's `id` lacks the `t1_` or `t3_` that its `name` and every `parent_id` have.
fn post_id(fields: &Fields<'_>, is_submission: bool) -> Result<PostId, Reason> {
    let kind = if is_submission { "t3_" } else { "t1_" };
    let missing = fault("cid (or name, or id) is missing or is not text");
    let id = match fields.cid.or(fields.name) {
        Some(whole) => text(whole).ok_or(missing)?,
        None => match fields.id.and_then(text).ok_or(missing)?.trim() {
            "" => return Err(missing),
            id => format!("{kind}{}", id.strip_prefix(kind).unwrap_or(id)).into(),
        },
    };
    let id = PostId::parse(id.trim()).map_err(invalid)?;
    // The task routes tell the two apart by their ids alone.
    match (PostId::is_submission(id.as_str()), is_submission) {
        (true, false) => Err(fault("a t3_ id names a submission, which has a title and no body")),
        (false, true) => {
            Err(fault("a row with a title and no body is a submission, whose id starts with t3_"))
        }
        _ => Ok(id),
    }
}

fn timestamp(field: Field<'_>) -> Result<i64, Reason> {
    let seconds = field.and_then(number);
    let seconds = seconds.ok_or(fault(
        "timestamp (or created_utc) is missing or is not a number of epoch seconds",
    ))?;
    if seconds < 0.0 {
        Err(fault("timestamp is before 1970"))
    } else if is_future(seconds) {
        Err(fault("timestamp is in the future (is it in milliseconds? It must be in seconds)"))
    } else {
        Ok(seconds as i64)
    }
}

/// Reddit's `edited` is false or a time. In early years it may be true, or 1, which gives no time.
fn edit_time(field: Field<'_>, created_at: i64) -> Result<Option<i64>, Reason> {
    match field.and_then(number).filter(|&seconds| seconds > 1.0) {
        Some(seconds) if is_future(seconds) => {
            Err(fault("edited is in the future (is it in milliseconds? It must be in seconds)"))
        }
        seconds => Ok(seconds.map(|seconds| created_at.max(seconds as i64))),
    }
}

fn is_future(seconds: f64) -> bool {
    seconds as i64 > now() + CLOCK_SKEW
}

fn score(value: &RawValue) -> Option<i64> {
    number(value).filter(|n| n.fract() == 0.0 && n.abs() <= MAX_SCORE as f64).map(|n| n as i64)
}

/// A number, bare or in a string. Every value that is allowed is exact as a float.
fn number(value: &RawValue) -> Option<f64> {
    value.get().trim_matches('"').trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn optional(field: Field<'_>) -> Option<Cow<'_, str>> {
    field.map_or(Some("".into()), text)
}

const fn fault(text: &'static str) -> Reason {
    Reason::rejected(NORMALISE, text)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(changes: Value) -> Result<Post, Reason> {
        let mut row =
            json!({"id": "k3", "author": "Mara", "body": " Hi\n", "created_utc": 15, "score": -2});
        row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Comment::read(&row.to_string()).map(|comment| comment.post)
    }

    #[test]
    fn reddit_fields_give_the_same_post_as_braid_fields() {
        let braid = r#"{"cid":"t1_k3","parent_id":"","uid":"mara","timestamp":"15","content":" Hi\n","subreddit":"","ups":-2,"downs":0}"#;
        let expected = Comment::read(braid).unwrap().post;
        assert_eq!((expected.content.as_str(), &expected.parent), (" Hi\n", &None));
        for changes in [
            json!({}),
            json!({"name": "t1_k3", "id": 7}),
            json!({"id": "t1_k3", "author": " MARA "}),
            json!({"created_utc": 15.9, "ups": null, "downs": null}),
            json!({"created_utc": "15.0", "ups": "-2", "score": 9, "media": {"body": [1]}}),
        ] {
            assert_eq!(read(changes).unwrap(), expected);
        }
        assert_eq!(read(json!({"author": "[deleted]"})).unwrap().author, None);
    }

    #[test]
    fn values_are_kept_up_to_their_limits_and_rejected_past_them() {
        let latest = now() + CLOCK_SKEW;
        let post = read(json!({"created_utc": latest, "score": -MAX_SCORE})).unwrap();
        assert_eq!((post.created_at, post.ups), (latest, -MAX_SCORE));
        for (field, value) in [
            ("created_utc", json!(latest + 60)),
            ("edited", json!(latest + 60)),
            ("created_utc", json!(-1)),
            ("score", json!(MAX_SCORE + 1)),
            ("score", json!(1.5)),
            ("downs", json!("NaN")),
            ("subreddit", json!("x".repeat(256))),
            ("parent_id", json!(7.5)),
            ("name", json!("t3_77aq")),
            ("body", json!(null)),
            ("author", json!("")),
        ] {
            assert!(read(json!({field: value})).unwrap_err().step == NORMALISE, "{field}");
        }
    }

    #[test]
    fn a_submission_keeps_its_title_and_only_a_link_that_leads_to_the_web() {
        let submission = |mut changes: Value| {
            (changes["body"], changes["title"]) = (Value::Null, " Cats &amp; dogs\n".into());
            read(changes).unwrap()
        };
        let post =
            submission(json!({"selftext": "&gt; Hi", "url": "https://e.org/k3", "is_self": true}));
        assert_eq!((post.id.as_str(), &*post.content, post.parent), ("t3_k3", "> Hi", None));
        assert_eq!((post.title.as_deref(), post.url), (Some("Cats & dogs"), None));
        for (url, kept) in [
            ("http://e.org/?a=1&amp;b=2&copy=3", Some("http://e.org/?a=1&b=2&copy=3")),
            ("/r/cats/k2", Some("https://www.reddit.com/r/cats/k2")),
            ("javascript:alert(1)", None),
            ("", None),
        ] {
            assert_eq!(submission(json!({"url": url})).url.as_deref(), kept);
        }
        let removed = submission(json!({"selftext": "[removed]", "url": "http://e.org"}));
        assert_eq!((removed.deleted, removed.title, removed.url), (true, None, None));
    }

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        let line = r#"{"id":"a","author":"b","created_utc":1,"ups":1,"body":"\ud83d\ude00 \ud83d!\ude00\ud83d\n\ud83d"}"#;
        assert_eq!(
            Comment::read(line).unwrap().post.content,
            "😀 \u{fffd}!\u{fffd}\u{fffd}\n\u{fffd}"
        );
    }
}
