//! Finds bytes 64 at a time. In JSON and CSV the marks lie too close together for `memchr` to pay.

use wide::u8x16;

pub struct Block([u8x16; 4]);

/// Calls `visit` with each block of the bytes, and where it starts. The last is filled with spaces.
#[inline(always)]
pub fn each_block(bytes: &[u8], mut visit: impl FnMut(usize, Block) -> Option<()>) -> Option<()> {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    for place in 0..=whole.len() {
        let (lanes, _) = whole.get(place).unwrap_or(&last).as_chunks::<16>();
        visit(64 * place, Block(std::array::from_fn(|lane| u8x16::from_array(lanes[lane]))))?;
    }
    Some(())
}

impl Block {
    /// A bit for each byte that is this one, the first lowest.
    #[inline(always)]
    pub fn find(&self, byte: u8) -> u64 {
        let bits = |lane: usize| u64::from(self.0[lane].simd_eq(u8x16::splat(byte)).to_bitmask());
        bits(0) | bits(1) << 16 | bits(2) << 32 | bits(3) << 48
    }

    #[inline(always)]
    pub fn has_control(&self) -> bool {
        let [a, b, c, d] = self.0;
        let least = a.min(b).min(c.min(d));
        least.min(u8x16::splat(0x1f)).simd_eq(least).to_bitmask() != 0
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
