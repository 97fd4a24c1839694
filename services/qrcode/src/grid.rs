//! A square of cells, and its masked text form.

use std::fmt;

use crate::{Error, PICTURE};

/// A symbol or a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(crate) side: usize,
    /// Column 0 is the highest bit.
    pub(crate) rows: [u32; PICTURE],
}

/// The logistic map's stream, 32 cells to a word with the first in the highest bit.
const MASK: [u32; PICTURE] = {
    let (mut mask, mut x, mut step) = ([0; PICTURE], 0.1_f64, 0);
    while step < 4 * PICTURE {
        mask[step / 4] = mask[step / 4] << 8 | ((255.0 * x) as u8).reverse_bits() as u32;
        (x, step) = (4.0 * x * (1.0 - x), step + 1);
    }
    mask
};

impl Grid {
    pub(crate) fn cell(&self, row: usize, column: usize) -> bool {
        self.rows[row] << column >> 31 == 1
    }

    pub(crate) fn fill(&mut self, row: usize, column: usize, dark: bool) {
        self.rows[row] |= u32::from(dark) << (31 - column);
    }

    /// The masked cells, as words in hex.
    pub fn code(&self) -> String {
        let mut words = [0; PICTURE + 1];
        for (row, &cells) in self.rows[..self.side].iter().enumerate() {
            let start = row * self.side;
            let placed = u64::from(cells) << (32 - start % 32);
            words[start / 32] |= (placed >> 32) as u32;
            words[start / 32 + 1] |= placed as u32;
        }
        let count = word_count(self.side);
        let mut code = Vec::with_capacity(10 * count);
        for place in 0..count {
            let word = (words[place] ^ MASK[place]) >> spare_bits(self.side, place);
            let digits: [u8; 8] = std::array::from_fn(|at| {
                b"0123456789abcdef"[(word >> (28 - 4 * at)) as usize & 15]
            });
            code.extend_from_slice(b"0x");
            code.extend_from_slice(&digits[(word | 1).leading_zeros() as usize / 4..]);
        }
        String::from_utf8(code).expect("hex digits are ASCII")
    }

    /// Reads the code of a grid that has one of these sides.
    pub(crate) fn parse(code: &[u8], sides: &[usize]) -> Result<Self, Error> {
        let (mut words, mut count) = ([0; PICTURE + 1], 0);
        let mut rest = code.trim_ascii();
        while !rest.is_empty() {
            (words[count.min(PICTURE)], rest) = first_word(rest).ok_or(Error::NotWords)?;
            count += 1;
        }
        let side = sides.iter().find(|&&side| word_count(side) == count);
        let side = *side.ok_or(Error::WordCount(count))?;
        for place in 0..count {
            words[place] = words[place] << spare_bits(side, place) ^ MASK[place];
        }
        let mut rows = [0; PICTURE];
        for (row, cells) in rows[..side].iter_mut().enumerate() {
            let start = row * side;
            let pair = u64::from(words[start / 32]) << 32 | u64::from(words[start / 32 + 1]);
            *cells = (pair >> (32 - start % 32)) as u32 & u32::MAX << (32 - side);
        }
        Ok(Self { side, rows })
    }
}

/// Draws the cells for a terminal, two characters to each, with a block for 1.
impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in 0..self.side {
            for column in 0..self.side {
                f.write_str(if self.cell(row, column) { "██" } else { "  " })?;
            }
            f.write_str("\n")?;
        }
        Ok(())
    }
}

fn word_count(side: usize) -> usize {
    (side * side).div_ceil(32)
}

/// By how many cells a word is short, as the last can be.
fn spare_bits(side: usize, place: usize) -> usize {
    (32 * (place + 1)).saturating_sub(side * side)
}

/// The value of each byte as a hex digit, or 16.
const DIGITS: [u8; 256] = {
    let (mut digits, mut byte) = ([16; 256], 0);
    while byte < 256 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            digits[byte] = digit as u8;
        }
        byte += 1;
    }
    digits
};

/// A word's value, and what follows it.
fn first_word(code: &[u8]) -> Option<(u32, &[u8])> {
    let code = code.strip_prefix(b"0x")?;
    // Fifteen words in sixteen have all eight digits, which need no search and no loop.
    if let Some((digits, rest @ [b'0', b'x', ..])) = code.split_first_chunk::<8>()
        && let Some(word) = number(digits)
    {
        return Some((word, rest));
    }
    let next = code.iter().position(|&byte| byte == b'x');
    let (digits, rest) = code.split_at(next.map_or(Some(code.len()), |x| x.checked_sub(1))?);
    Some((number(digits).filter(|_| (1..=8).contains(&digits.len()))?, rest))
}

#[inline(always)]
fn number(digits: &[u8]) -> Option<u32> {
    let (word, seen) = digits.iter().fold((0, 0), |(word, seen), &byte| {
        let digit = DIGITS[usize::from(byte)];
        (word << 4 | u32::from(digit), seen | digit)
    });
    (seen < 16).then_some(word)
}
