//! The limits on what users send. Lengths are in characters.

use braid_accounts::ProfileChange;
use braid_domain::{Invalid, UserName, is_blank, is_web_address, is_word};
use unicode_normalization::UnicodeNormalization;

type Checked = Result<(), Invalid>;

/// Names that would pass for the site or its staff. Task 1 answers a wrong password with the last.
const STAFF_NAMES: &str = "admin admins administrator administrators braid mod mods moderator \
    moderators official root staff support sysadmin system unauthorized";

/// Whether a name looks like one that only an import may bring in, whatever `_` and `-` it has.
pub fn is_staff_name(name: &UserName) -> bool {
    let ours = UserName::stored(name.as_str().replace(['_', '-'], "")).skeletons();
    let mut theirs = STAFF_NAMES.split(' ').flat_map(|name| UserName::stored(name).skeletons());
    theirs.any(|skeleton| ours.contains(&skeleton))
}

pub fn password(text: &str) -> Checked {
    require((8..=256).contains(&text.nfc().take(257).count()), "a password is 8 to 256 characters")
}

/// A post with a title or a link needs none.
pub fn content(text: &str, has_heading: bool) -> Checked {
    require(
        (has_heading || !is_blank(text)) && text.chars().count() <= 10_000,
        "content is 1 to 10,000 characters, not all blank or invisible",
    )
}

pub fn title(text: &str) -> Checked {
    require(is_line(text, 300), "a title is one visible line of at most 300 characters")
}

pub fn link(text: &str) -> Checked {
    require(
        text.len() <= 2048 && is_web_address(text),
        "url is an http or https address of at most 2,048 bytes",
    )
}

pub fn new_community(text: &str) -> Checked {
    require(is_word(text, 64), "a new community is 1 to 64 visible letters, digits, _ or -")
}

pub fn reason(text: &str) -> Checked {
    require(text.chars().count() <= 1000, "a reason is at most 1,000 characters")
}

pub fn key_name(text: &str) -> Checked {
    require(is_line(text, 100), "a key's name is one visible line of at most 100 characters")
}

pub fn idempotency_key(bytes: &[u8]) -> Checked {
    require((1..=255).contains(&bytes.len()), "an Idempotency-Key is 1 to 255 bytes")
}

pub fn profile(change: &ProfileChange) -> Checked {
    require(
        change.bio.as_ref().is_none_or(|bio| bio.chars().count() <= 500),
        "a bio is at most 500 characters",
    )?;
    require(
        change.display_name.as_ref().is_none_or(|name| name.is_empty() || is_line(name, 50)),
        "a display_name is one visible line of at most 50 characters",
    )?;
    let fits = change
        .avatar_url
        .as_deref()
        .is_none_or(|url| url.is_empty() || url.len() <= 1024 && is_web_address(url));
    require(fits, "avatar_url is empty, or an http or https address of at most 1,024 bytes")
}

/// It refuses the characters that reverse the text after them, with which one name can pass for another.
fn is_line(text: &str, most: usize) -> bool {
    let is_barred = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}');
    !is_blank(text) && !text.contains(is_barred) && text.chars().count() <= most
}

pub fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(Invalid(rule)) }
}
