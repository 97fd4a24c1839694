//! The steps that a row passes, and the reasons for dropping one that several kinds of file share.

use braid_domain::Invalid;
pub use braid_pipeline::READ;
use braid_pipeline::{Fate, Reason};

/// Text to fields.
pub const PARSE: &str = "parse";
/// Fields to checked domain values.
pub const NORMALISE: &str = "normalise";
/// The first of two wins.
pub const DEDUPLICATE: &str = "deduplicate";
/// Names to accounts.
pub const RESOLVE: &str = "resolve";
/// Whatever is absent is stored.
pub const WRITE: &str = "write";

pub const ALREADY_STORED: Reason =
    Reason::new(WRITE, Fate::Duplicate, "it is stored already, or a user has undone it");
pub const DELETED: Reason = Reason::new(RESOLVE, Fate::Excused, "it names a deleted account");
pub const STRANGER: Reason = Reason::new(
    RESOLVE,
    Fate::Excused,
    "it names an account here that may be someone else's (--merge-existing joins the two)",
);

pub fn invalid(Invalid(text): Invalid) -> Reason {
    Reason::rejected(NORMALISE, text)
}
