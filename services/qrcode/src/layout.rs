//! Where a symbol's fixed cells and bits go.

use std::sync::LazyLock;

use crate::{Error, Grid, PICTURE};

pub const FINDER: usize = 7;
const TIMING: usize = 6;
const ALIGNMENT_CENTRE: usize = 18;
const PADDING: [u8; 2] = [0xec, 0x11];

pub static SMALL: LazyLock<Layout> = LazyLock::new(|| Layout::new(21));
pub static LARGE: LazyLock<Layout> = LazyLock::new(|| Layout::new(25));

/// One size of symbol.
pub struct Layout {
    pub side: usize,
    fixed: Grid,
    /// The row and column of each bit.
    pub order: Vec<(usize, usize)>,
}

impl Layout {
    fn new(side: usize) -> Self {
        let mut fixed = Grid { side, rows: [0; PICTURE] };
        for (row, column) in (0..side * side).map(|cell| (cell / side, cell % side)) {
            fixed.fill(row, column, fixed_cell(side, row, column) == Some(true));
        }
        let mut order = Vec::new();
        let right_columns = (TIMING + 1..side).rev().step_by(2).chain([5, 3, 1]);
        for (pair, right) in right_columns.enumerate() {
            for step in 0..side {
                let row = if pair % 2 == 0 { side - 1 - step } else { step };
                let cells = [(row, right), (row, right - 1)];
                if cells.iter().all(|&(row, column)| fixed_cell(side, row, column).is_none()) {
                    order.extend(cells);
                }
            }
        }
        Self { side, fixed, order }
    }

    /// The most characters: each takes two bytes, after the length's one.
    pub fn capacity(&self) -> usize {
        (self.order.len() / 8 - 1) / 2
    }
}

/// Whether a fixed cell is dark, or `None` for a free one.
fn fixed_cell(side: usize, row: usize, column: usize) -> Option<bool> {
    let ring = |(y, x): (usize, usize)| row.abs_diff(y).max(column.abs_diff(x));
    let finder = [(3, 3), (3, side - 4), (side - 4, 3)].map(ring).into_iter().min()?;
    let alignment = ring((ALIGNMENT_CENTRE, ALIGNMENT_CENTRE));
    if finder <= 4 {
        Some(finder != 2 && finder != 4)
    } else if row == TIMING || column == TIMING {
        Some((row + column).is_multiple_of(2))
    } else {
        (side > 21 && alignment <= 2).then_some(alignment != 1)
    }
}

pub fn parity(character: u8) -> u8 {
    character.count_ones() as u8 % 2
}

impl Grid {
    /// The smaller symbol that holds a text.
    pub fn symbol(text: &[u8]) -> Result<Self, Error> {
        if !text.is_ascii() {
            return Err(Error::NotAscii);
        }
        let layout = [&*SMALL, &*LARGE].into_iter().find(|it| text.len() <= it.capacity());
        let layout = layout.ok_or(Error::TooLong(text.len()))?;
        let characters = text.iter().flat_map(|&character| [character, parity(character)]);
        let bytes = [text.len() as u8].into_iter().chain(characters);
        let mut symbol = layout.fixed.clone();
        for (cells, byte) in layout.order.chunks(8).zip(bytes.chain(PADDING.into_iter().cycle())) {
            // The two cells of a row lie side by side, with the earlier bit on the right.
            for (pair, &(row, right)) in cells.iter().step_by(2).enumerate() {
                symbol.rows[row] |=
                    u32::from(byte.reverse_bits() >> (2 * pair) & 3) << (31 - right);
            }
        }
        Ok(symbol)
    }
}
