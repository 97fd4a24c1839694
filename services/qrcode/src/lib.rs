//! The harness's QR codec. It borrows the look of a QR code, but no phone can read it.

mod find;
mod grid;
mod layout;
#[cfg(test)]
mod tests;

pub use grid::Grid;

/// The side of a picture, in cells.
const PICTURE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the text is not ASCII")]
    NotAscii,
    #[error("the text is too long: it has {0} characters, and a symbol holds 22")]
    TooLong(usize),
    #[error("a code is made of words, each 0x and 1 to 8 hex digits")]
    NotWords,
    #[error("a picture has 32 words, and this has {0}")]
    WordCount(usize),
    #[error("the picture holds no symbol")]
    NoSymbol,
    #[error("the symbol gives a length of {0}, which is more than it holds")]
    Length(usize),
    #[error("the parity of the symbol's character {0} is wrong")]
    Parity(usize),
}

/// The code of a text.
pub fn encode(text: &[u8]) -> Result<String, Error> {
    Ok(Grid::symbol(text)?.code())
}

/// The text of the symbol in a 32×32 picture.
pub fn decode(code: &[u8]) -> Result<String, Error> {
    Grid::parse(code, &[PICTURE])?.text()
}

impl Grid {
    /// Reads a picture, or the code of a bare symbol as [`encode`] gives it.
    pub fn from_code(code: &[u8]) -> Result<Self, Error> {
        Self::parse(code, &[layout::SMALL.side, layout::LARGE.side, PICTURE])
    }
}
