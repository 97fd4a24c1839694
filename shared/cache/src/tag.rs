//! Names for the things that can change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One of about four million buckets, chosen by a hash of what changed.
///
/// Two things in one bucket spoil each other, which costs a fetch and never a stale read. In return
/// the log holds no user's text, and a process needs one fixed table to know what changed when.
/// Processes must agree on the hash, so changing it needs new Redis keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(u32);

impl Tag {
    pub(crate) const COUNT: usize = 1 << 22;

    /// Anything may have changed.
    pub const ALL: Self = Self(u32::MAX);

    pub fn new(kind: u8, name: &str) -> Self {
        Self((xxh3_64_with_seed(name.as_bytes(), kind.into()) % Self::COUNT as u64) as u32)
    }

    pub(crate) fn bucket(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    pub(crate) fn encode(tags: &[Self]) -> Vec<u8> {
        tags.iter().flat_map(|tag| tag.0.to_le_bytes()).collect()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Vec<Self> {
        bytes.as_chunks().0.iter().map(|&chunk| Self(u32::from_le_bytes(chunk))).collect()
    }
}
