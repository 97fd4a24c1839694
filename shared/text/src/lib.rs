//! What a post's text holds: Markdown, mentions, hashtags, and words to search.

mod markdown;
mod mentions;
mod words;

pub use markdown::to_html;
pub use mentions::{MENTION_SIGNS, hashtags, mentions};
pub use words::{Words, phrases};
