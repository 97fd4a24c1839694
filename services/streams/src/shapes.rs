//! The JSON of answers. These types both write it and describe it in `/openapi.json`.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{FlagState, LetterKind, Message};

#[derive(Serialize, ToSchema)]
pub struct Flag {
    pub id: String,
    #[schema(pattern = "^(vote_ring|new_account_burst|post_run|follow_run)$")]
    pub rule: &'static str,
    /// The post's id for `new_account_burst`, and otherwise an account's name.
    pub subject: String,
    pub window: Window,
    pub evidence: Evidence,
    pub state: FlagState,
    #[schema(format = DateTime)]
    pub created_at: String,
}

/// The times of the first and the last act.
#[derive(Serialize, ToSchema)]
pub struct Window {
    #[schema(format = DateTime)]
    pub start: String,
    #[schema(format = DateTime)]
    pub end: String,
}

#[derive(Serialize, ToSchema)]
pub struct Evidence {
    /// Those who acted, and then any whom they followed.
    pub accounts: Vec<String>,
    pub posts: Vec<String>,
    /// What voiding the flag takes out.
    pub votes: Vec<FlaggedVote>,
}

#[derive(Serialize, ToSchema)]
pub struct FlaggedVote {
    pub name: String,
    pub post_id: String,
    pub value: i8,
    #[schema(format = DateTime)]
    pub cast_at: String,
}

#[derive(Serialize, ToSchema)]
pub struct Webhook {
    pub id: String,
    pub url: String,
    pub kinds: Vec<String>,
    #[schema(format = DateTime)]
    pub created_at: String,
    /// How many of the journal's events, of any kind, it has yet to get past.
    pub backlog: u64,
    /// Why the latest try failed. Null once one has succeeded.
    #[schema(required)]
    pub last_error: Option<String>,
    /// Only in the answer that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct DeadLetter {
    pub id: String,
    pub kind: LetterKind,
    #[schema(format = DateTime)]
    pub created_at: String,
    #[schema(required)]
    pub webhook_id: Option<String>,
    pub reason: String,
    pub tries: u32,
    pub retrying: bool,
    /// It has none of a user's text.
    pub message: Message,
}

/// Epoch microseconds as RFC 3339, to the second.
pub(crate) fn time(micros: i64) -> String {
    format!("{:.0}", jiff::Timestamp::from_microsecond(micros).unwrap_or_default())
}
