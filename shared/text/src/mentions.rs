//! Finds the names that a text mentions, and its hashtags.

use std::collections::HashSet;

use braid_domain::{CompactString, UserKey, fold, is_word};
use pulldown_cmark::{Event, Tag};
use unicode_normalization::char::is_combining_mark;

use crate::{markdown::parser, words::is_unspaced};

pub const MENTION_SIGNS: [char; 2] = ['@', '＠'];
const MOST_TAG_LETTERS: usize = 64;
const JOINERS: [char; 2] = ['\u{200c}', '\u{200d}'];

/// The distinct names after an `@`, in order, but for those in code and in addresses.
pub fn mentions(markdown: &str) -> Vec<UserKey> {
    let names = marked(markdown, MENTION_SIGNS).filter_map(|name| UserKey::parse(name).ok());
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// The same for the words after a `#`, folded, and with repeats. A tag has a letter.
pub fn hashtags(markdown: &str) -> impl Iterator<Item = CompactString> {
    let tags = marked(markdown, ['#', '＃']).map(|tag| tag.trim_end_matches('-'));
    tags.filter(|tag| tag.contains(char::is_alphabetic) && is_word(tag, MOST_TAG_LETTERS)).map(fold)
}

fn marked(markdown: &str, signs: [char; 2]) -> impl Iterator<Item = &str> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = match markdown.contains(signs) {
        true => parser(markdown).into_offset_iter().filter(|(it, _)| is_code(it)).collect(),
        false => Vec::new(),
    };
    markdown.match_indices(signs).filter_map(move |(place, sign)| {
        let (before, after) = (&markdown[..place], &markdown[place + sign.len()..]);
        let (name, rest) = after.split_at(after.find(|c| !is_in_name(c)).unwrap_or(after.len()));
        let is_address = before
            .ends_with(|c| c == '/' || (is_in_name(c) && c != '-' && !is_unspaced(c)))
            || rest.strip_prefix('@').is_some_and(has_domain);
        let is_entity_or_anchor = sign == "#" && (before.ends_with('&') || before.ends_with("]("));
        let is_code = code.iter().any(|(_, range)| range.contains(&place));
        (!is_address && !is_entity_or_anchor && !is_code).then(|| name.trim_end_matches(JOINERS))
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c) || c == '_' || c == '-' || JOINERS.contains(&c)
}

fn has_domain(text: &str) -> bool {
    text.trim_start_matches(is_in_name)
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(is_in_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_in_every_script_and_not_in_addresses_or_code() {
        for (text, names) in [
            ("@Ann, @ANN's (@b_o-1). **@cy**", "ann b_o-1 cy"),
            (
                "@Rene\u{301} @हिन्दी। @Жора! @می\u{200c}خواهم @𐐀x",
                "rené हिन्दी жора می\u{200c}خواهم 𐐨x",
            ),
            ("你好@田中，＠ゆき", "田中 ゆき"),
            ("a@e.org rené@e.org https://e.org/@ann @ann@e.org @ @@", ""),
            ("`@ann`\n\n    @bo\n\n```\n@cy\n```\n> @di", "di"),
        ] {
            let found: Vec<_> = mentions(text).iter().map(UserKey::to_string).collect();
            assert_eq!(found.join(" "), names);
        }
    }

    #[test]
    fn hashtags_are_folded_words_with_a_letter() {
        for (text, tags) in [
            ("#Rust, (#Cafe\u{301}) **#a_1**-- #well-known-", "rust café a_1 well-known"),
            ("#हिन्दी। 今日は＃富士山", "हिन्दी 富士山"),
            ("# Heading #1 C#x https://e.org/#a e.org/b#c [to](#d) &#x27; `#e` ##", ""),
        ] {
            assert_eq!(Vec::from_iter(hashtags(text)).join(" "), tags);
        }
    }
}
