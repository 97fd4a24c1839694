//! What the streams store. Rows and exports hold these as JSON, and their times are epoch microseconds.

use braid_dataflow::Subject;
use braid_journal::Position;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Message;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub id: String,
    pub created_at: i64,
    pub url: String,
    pub kinds: Vec<String>,
}

/// A webhook and the state of its delivery.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub webhook: Webhook,
    /// A restored webhook has none until it is first served.
    pub progress: Option<Progress>,
    /// The process that delivers to it, until `leased_until`.
    pub holder: i64,
    pub leased_until: i64,
    pub has_retries: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Where to read on from.
    pub position: Position,
    /// The last event that was delivered or given up, which may be past `position`.
    pub done: u64,
    /// Goes into messages' ids. Revisions start again after a restore, and ids must not.
    pub salt: u64,
    pub last_error: Option<String>,
}

/// How far the analysis has stored its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The last event's.
    pub number: u64,
    pub watermark: i64,
}

/// A message that a webhook did not take, or with no webhook, an event that no window took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadLetter {
    pub id: String,
    pub created_at: i64,
    pub webhook: Option<String>,
    pub retrying: bool,
    pub reason: String,
    pub tries: u32,
    /// It has none of a user's text, which the user must be able to take back.
    pub message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LetterKind {
    Webhook,
    LateEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFlag {
    pub created_at: i64,
    pub state: FlagState,
    pub flag: braid_dataflow::Flag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlagState {
    Open,
    Dismissed,
    Voided,
}

impl Progress {
    pub fn starting_at(position: Position) -> Self {
        Self { position, done: position.number, salt: position.id, last_error: None }
    }
}

impl DeadLetter {
    /// Its id comes from the message's, so storing it again adds nothing.
    pub fn new(webhook: Option<&Webhook>, message: Message, reason: String, tries: u32) -> Self {
        let webhook = webhook.map(|it| it.id.clone());
        let id = crate::stable_id("d", &(&webhook, &message.id));
        let (created_at, message) = (braid_domain::now_micros(), message.without_text());
        Self { id, created_at, webhook, retrying: false, reason, tries, message }
    }

    pub fn kind(&self) -> LetterKind {
        if self.webhook.is_some() { LetterKind::Webhook } else { LetterKind::LateEvent }
    }
}

/// The key or the id that a flag is about.
pub fn subject(flag: &braid_dataflow::Flag) -> &str {
    let (Subject::Account(name) | Subject::Post(name)) = &flag.subject;
    name
}
