//! The limits on what users send. Lengths are in characters.

use braid_accounts::ProfileChange;
use braid_domain::Invalid;

type Checked = Result<(), Invalid>;

pub fn password(text: &str) -> Checked {
    require((8..=256).contains(&text.chars().count()), "a password is 8 to 256 characters")
}

pub fn content(text: &str) -> Checked {
    require(
        !text.trim().is_empty() && text.chars().count() <= 10_000,
        "content is 1 to 10,000 characters, not all blank",
    )
}

pub fn community(text: &str) -> Checked {
    let allowed = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    require(
        (1..=64).contains(&text.chars().count()) && text.chars().all(allowed),
        "a community is 1 to 64 letters, digits, _ or -",
    )
}

pub fn idempotency_key(bytes: &[u8]) -> Checked {
    require((1..=255).contains(&bytes.len()), "an Idempotency-Key is 1 to 255 bytes")
}

pub fn profile(change: &ProfileChange) -> Checked {
    require(
        change.bio.as_ref().is_none_or(|bio| bio.chars().count() <= 500),
        "a bio is at most 500 characters",
    )?;
    // Clients put the address in an image, so no other scheme is let in.
    let is_web = |text: &str| {
        text.len() <= 1024
            && !text.contains(char::is_control)
            && url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    };
    let fits = change.avatar_url.as_deref().is_none_or(|url| url.is_empty() || is_web(url));
    require(fits, "avatar_url is empty, or an http or https address of at most 1,024 bytes")
}

pub(crate) fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(Invalid(rule)) }
}
