//! Finds a symbol in a picture by its three finders, and reads it.

use crate::layout::{FINDER, LARGE, Layout, SMALL, parity};
use crate::{Error, Grid, PICTURE};

/// Where a symbol may lie.
struct Place {
    layout: &'static Layout,
    top: usize,
    left: usize,
    /// Quarter turns, clockwise.
    turns: usize,
}

impl Grid {
    /// The text of the first symbol that can be read.
    pub fn text(&self) -> Result<String, Error> {
        let (finders, mut fault) = (self.finders(), Error::NoSymbol);
        for layout in [&*SMALL, &*LARGE] {
            let apart = layout.side - FINDER;
            for top in 0..(self.side + 1).saturating_sub(layout.side) {
                let (upper, lower) = (finders[top], finders[top + apart]);
                // Clockwise from the top left.
                let corners = [upper, upper << apart, lower << apart, lower];
                for turns in 0..4 {
                    let mut lefts =
                        corners[turns] & corners[(turns + 1) % 4] & corners[(turns + 3) % 4];
                    while lefts != 0 {
                        let left = 31 - lefts.trailing_zeros() as usize;
                        match self.read(&Place { layout, top, left, turns }) {
                            Ok(text) => return Ok(text),
                            Err(error) => fault = error,
                        }
                        lefts &= lefts - 1;
                    }
                }
            }
        }
        Err(fault)
    }

    /// The cells that are the top left of a finder, for all of a row's columns at once.
    fn finders(&self) -> [u32; PICTURE] {
        let starts_of = |pattern: [bool; FINDER]| {
            self.rows.map(|cells| {
                let matches = |at: usize| if pattern[at] { cells } else { !cells } << at;
                (0..FINDER).fold(u32::MAX, |starts, at| starts & matches(at))
            })
        };
        let edge = starts_of([true; FINDER]);
        let gap = starts_of([true, false, false, false, false, false, true]);
        let core = starts_of([true, false, true, true, true, false, true]);
        let (mut finders, pattern) =
            ([0; PICTURE], [&edge, &gap, &core, &core, &core, &gap, &edge]);
        for (top, starts) in finders[..=PICTURE - FINDER].iter_mut().enumerate() {
            *starts = (0..FINDER).fold(u32::MAX, |starts, at| starts & pattern[at][top + at]);
        }
        finders
    }

    fn read(&self, &Place { layout, top, left, turns }: &Place) -> Result<String, Error> {
        let last = layout.side - 1;
        let byte = |place: usize| {
            layout.order[8 * place..][..8].iter().fold(0, |byte, &(row, column)| {
                let (row, column) = match turns {
                    0 => (row, column),
                    1 => (column, last - row),
                    2 => (last - row, last - column),
                    _ => (last - column, row),
                };
                byte << 1 | u8::from(self.cell(top + row, left + column))
            })
        };
        let length = usize::from(byte(0));
        if length > layout.capacity() {
            return Err(Error::Length(length));
        }
        let mut text = String::with_capacity(length);
        for number in 1..=length {
            match byte(2 * number - 1) {
                character if parity(character) != byte(2 * number) => {
                    return Err(Error::Parity(number));
                }
                character if character.is_ascii() => text.push(character.into()),
                _ => return Err(Error::NotAscii),
            }
        }
        Ok(text)
    }
}
