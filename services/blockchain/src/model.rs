//! The JSON of requests and answers. An unknown field in a block is refused, since no hash covers it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::hash::Hash;

#[derive(Deserialize)]
pub struct Request<'a> {
    #[serde(borrow)]
    pub chain: Vec<Block<'a>>,
    pub new_tx: Vec<Transaction<'a>>,
    pub new_target: Cow<'a, str>,
}

#[derive(Serialize)]
pub struct Answer<'a> {
    pub chain: Vec<Block<'a>>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Block<'a> {
    #[serde(borrow)]
    pub all_tx: Vec<Transaction<'a>>,
    pub id: u64,
    #[serde(borrow)]
    pub pow: Cow<'a, str>,
    #[serde(borrow)]
    pub target: Cow<'a, str>,
    pub hash: Hash,
}

/// A transfer, a reward, or a transfer that the miner has yet to sign.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Transaction<'a> {
    /// Nanoseconds.
    #[serde(borrow)]
    pub time: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub send: Option<u64>,
    pub recv: u64,
    pub amt: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fee: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<Hash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sig: Option<u64>,
}
