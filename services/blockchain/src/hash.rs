//! Short hashes, and the texts that they are taken of.

use std::borrow::Cow;

use itoa::Buffer;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

use crate::model::Transaction;

/// The first 8 hex digits of a SHA-256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hash(pub u32);

impl Hash {
    fn of(hasher: Sha256) -> Self {
        let digest = hasher.finalize();
        Self(u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
    }

    fn digits(self) -> [u8; 8] {
        hex(&self.0.to_be_bytes())
    }

    /// Compared as text.
    pub fn is_below(self, target: &str) -> bool {
        self.digits().as_slice() < target.as_bytes()
    }
}

pub fn of_transaction(Transaction { time, send, recv, amt, fee, .. }: &Transaction<'_>) -> Hash {
    let mut hasher = Sha256::new_with_prefix(time.as_bytes());
    let mut add = |field: Option<&str>| {
        hasher.update("|");
        hasher.update(field.unwrap_or_default());
    };
    let mut digits = Buffer::new();
    add(send.map(|send| digits.format(send)));
    add(Some(digits.format(*recv)));
    add(Some(digits.format(*amt)));
    add(fee.map(|fee| digits.format(fee)));
    Hash::of(hasher)
}

/// What a block's `pow` is put after: the full hash of its contents, in hex.
pub fn of_contents(id: u64, previous: Hash, transactions: &[Transaction<'_>]) -> [u8; 64] {
    let mut hasher = Sha256::new_with_prefix(Buffer::new().format(id));
    for hash in [previous].into_iter().chain(transactions.iter().filter_map(|it| it.hash)) {
        hasher.update("|");
        hasher.update(hash.digits());
    }
    hex(&hasher.finalize())
}

pub fn of_block(contents: &[u8; 64], pow: &str) -> Hash {
    Hash::of(Sha256::new_with_prefix(contents).chain_update(pow))
}

fn hex<const DIGITS: usize>(bytes: &[u8]) -> [u8; DIGITS] {
    std::array::from_fn(|at| {
        b"0123456789abcdef"[usize::from(bytes[at / 2] >> (4 - at % 2 * 4) & 15)]
    })
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.serialize_str(str::from_utf8(&self.digits()).expect("hex digits are ASCII"))
    }
}

impl<'a> Deserialize<'a> for Hash {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

        let Text(text) = Text::deserialize(json)?;
        let hash = u32::from_str_radix(&text, 16).ok().map(Self);
        hash.filter(|hash| hash.digits() == text.as_bytes())
            .ok_or_else(|| de::Error::custom("a hash is 8 lower-case hex digits"))
    }
}
