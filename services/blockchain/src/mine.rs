//! The search for a block's `pow`.
//!
//! The contents' hash in hex fills exactly one block of SHA-256. So that block is compressed once,
//! and each try compresses only a second one, with the `pow` and the padding.

use sha2::block_api::compress256;

use crate::Invalid;
use crate::hash::Hash;

/// SHA-256's initial state (FIPS 180-4, 5.3.3).
const START: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// The first `pow` whose hash is below the target, and that hash.
pub fn search(contents: &[u8; 64], target: &str, tries: u32) -> Result<(u32, Hash), Invalid> {
    let highest = highest_below(target).ok_or(Invalid::Unreachable)?;
    let mut midstate = START;
    compress256(&mut midstate, &[*contents]);
    // Ten at a time, which differ in their last digit. Hashing them before any is looked at lets
    // the processor overlap the work.
    let mut blocks = [[0; 64]; 10];
    for first in (0..tries).step_by(10) {
        let mut digits = itoa::Buffer::new();
        let digits = digits.format(first).as_bytes();
        let end = digits.len();
        for (block, last) in blocks.iter_mut().zip(b'0'..) {
            block[..end].copy_from_slice(digits);
            (block[end - 1], block[end]) = (last, 0x80);
            block[56..].copy_from_slice(&(8 * (64 + end as u64)).to_be_bytes());
        }
        let mut states = [midstate; 10];
        for (state, block) in states.iter_mut().zip(&blocks) {
            compress256(state, std::slice::from_ref(block));
        }
        if let Some((pow, state)) = (first..tries).zip(&states).find(|(_, it)| it[0] <= highest) {
            return Ok((pow, Hash(state[0])));
        }
    }
    Err(Invalid::TooHard)
}

/// Hashes sort as text as they do as numbers, so a target is a number too.
fn highest_below(target: &str) -> Option<u32> {
    let meets = |hash| Hash(hash).is_below(target);
    let raise =
        |hash: u32, bit: u32| if meets(hash | 1_u32 << bit) { hash | 1_u32 << bit } else { hash };
    meets(0).then(|| (0..32).rev().fold(0, raise))
}
