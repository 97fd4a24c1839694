use serde_json::{Value, json};

use super::*;

fn line(changes: Value) -> String {
    let mut tweet = json!({
        "id": 1, "user": {"id": 2}, "created_at": "Fri Mar 28 09:46:40 +0000 2014", "text": "hi",
        "lang": "en", "entities": {"hashtags": [{"text": "Tag"}]},
    });
    tweet.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    tweet.to_string()
}

fn read(line: &str) -> Result<Tweet<'_>, Reason> {
    Rules::new(&["en".into()]).read(line)
}

#[test]
fn each_broken_rule_has_its_reason() {
    let retweet = json!({"entities": {"hashtags": [{"text": "inner"}]}});
    for (changes, reason) in [
        (json!({"entities": {"hashtags": []}}), NO_HASHTAG),
        (json!({"entities": null, "retweeted_status": retweet}), NO_HASHTAG),
        (json!({"entities": {"hashtags": "a"}}), NO_HASHTAG),
        (json!({"lang": "EN"}), LANGUAGE),
        (json!({"lang": null, "user": {"id": 2, "lang": "en"}}), LANGUAGE),
        (json!({"id": null}), NO_ID),
        (json!({"id": -1, "id_str": "1"}), NO_ID),
        (json!({"id": 1.5}), NO_ID),
        (json!({"id": null, "id_str": "18446744073709551616"}), NO_ID),
        (json!({"user": [2]}), NO_USER),
        (json!({"text": ""}), NO_TEXT),
        (json!({"text": 5}), NO_TEXT),
        (json!({"created_at": "2014-03-28T09:46:40Z"}), DATE),
        (json!({"created_at": "Fri Feb 30 09:46:40 +0000 2014"}), DATE),
    ] {
        assert_eq!(read(&line(changes.clone())), Err(reason), "{changes}");
    }
    assert_eq!(read(r#"{"delete":{"status":{"id":1}}}"#), Err(NOTICE));
    assert_eq!(read(&format!("[{}]", line(json!({})))), Err(NOT_JSON));
}

#[test]
fn only_the_outer_lang_counts_at_the_end_of_a_line() {
    let whole = line(json!({}));
    for (end, outcome) in [
        (r#""lang":"ko""#, Err(LANGUAGE)),
        (r#""lang":"en""#, Ok(1)),
        (r#""lang":"\u0065n""#, Ok(1)),
        (r#""user_lang":"ko""#, Ok(1)),
        (r#""a,\"lang":"ko""#, Ok(1)),
        (r#""place":{"id":1,"lang":"ko"}"#, Ok(1)),
    ] {
        let line = format!("{},{end}}}", &whole[..whole.len() - 1]);
        assert_eq!(read(&line).map(|tweet| tweet.id), outcome, "{end}");
    }
}

#[test]
fn no_cut_line_is_valid() {
    let whole = line(json!({}));
    assert!((0..whole.len()).all(|end| read(&whole[..end]).is_err()));
}

#[test]
fn other_spellings_give_the_same_tweet() {
    let plain = line(json!({}));
    assert_eq!(read(&plain).unwrap().created_at, 1_396_000_000);
    let deep = format!("{{\"extra\":{}{},", "[".repeat(100_000), "]".repeat(100_000));
    for other in [
        line(json!({"id": null, "id_str": "1", "user": {"id_str": "2", "description": null}})),
        line(json!({"retweeted_status": "gone", "in_reply_to_user_id": null})),
        line(json!({"retweeted_status": {"user": null, "entities": {"hashtags": []}}})),
        line(json!({"created_at": "Mon Mar 28 10:46:40 +0100 2014"})),
        line(json!({"entities": {"hashtags": [{}, {"text": "tAG"}]}})),
        plain.replace("hashtags", "hash\\u0074ags"),
        plain.replace("\":", "\" :\t"),
        plain.replacen('{', " {\"id\":9,", 1),
        plain.replacen('{', &deep, 1),
    ] {
        assert_eq!(read(&other), read(&plain), "{other:.200}");
    }
}

#[test]
fn text_is_kept_whole_and_hashtags_are_only_lowercased() {
    let tags = ["İz", "ΟΔΟΣ", "Straße", "E\u{301}"].map(|text| json!({"text": text}));
    let line = line(json!({"id": u64::MAX, "entities": {"hashtags": tags}}));
    let line = line.replace("hi", r"a\ud83d\ud83d\ude00\t\\ud83d\ude00");
    let tweet = read(&line).unwrap();
    assert_eq!((tweet.id, &*tweet.text), (u64::MAX, "a\u{fffd}😀\t\\ud83d\u{fffd}"));
    assert_eq!(tweet.hashtags, ["i\u{307}z", "οδος", "straße", "e\u{301}"]);
}

#[test]
fn a_long_tweet_has_its_whole_text_and_hashtags() {
    let tags = |tags: &[&str]| json!({"hashtags": Value::from_iter(tags.iter().map(|tag| json!({"text": tag})))});
    let extended = json!({"full_text": "whole", "entities": tags(&["Tag", "Late"])});
    for (changes, text, hashtags) in [
        (json!({"extended_tweet": extended}), "whole", &["tag", "late"][..]),
        (json!({"extended_tweet": extended, "entities": tags(&[])}), "whole", &["tag", "late"]),
        (json!({"extended_tweet": extended, "full_text": "other"}), "whole", &["tag", "late"]),
        (json!({"full_text": "whole", "text": null}), "whole", &["tag"]),
        (json!({"full_text": "whole"}), "whole", &["tag"]),
        (json!({"extended_tweet": {"full_text": "whole"}}), "whole", &["tag"]),
        (json!({"extended_tweet": {"full_text": "", "entities": tags(&[])}}), "hi", &["tag"]),
        (json!({"extended_tweet": 1, "full_text": 2}), "hi", &["tag"]),
        (json!({"retweeted_status": {"extended_tweet": extended}}), "hi", &["tag"]),
        (json!({"quoted_status": {"extended_tweet": extended}}), "hi", &["tag"]),
    ] {
        let line = line(changes);
        let tweet = read(&line).unwrap();
        assert_eq!(tweet.text, text, "{line}");
        assert_eq!(tweet.hashtags, hashtags, "{line}");
    }
}

#[test]
fn a_description_that_is_no_string_is_empty() {
    for (description, text) in [(json!(7), ""), (json!(null), ""), (json!("a\tb"), "a\tb")] {
        let line = line(json!({"user": {"id": 2, "description": description}}));
        assert_eq!(text_of(read(&line).unwrap().sender.description), text, "{line}");
    }
}
