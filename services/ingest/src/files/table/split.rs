//! Cuts one row into cells.
//!
//! The CSV reader accepts any quoting: it reads `"a"b` as `ab`, which would alter a password, and an
//! open quote takes in the rest of the file. So it is given a row at a time, and quotes are checked.

use braid_domain::CompactString;
use braid_pipeline::Reason;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use crate::steps::PARSE;

pub const OPEN_QUOTE: Reason = Reason::rejected(PARSE, "a quote is not closed");
const STRAY_QUOTE: Reason = Reason::rejected(PARSE, "there is text after a closing quote");

pub type Cells = Vec<CompactString>;

pub struct Splitter {
    pub separator: u8,
    /// One space after each separator belongs to the separator.
    pub padded: bool,
    /// In the last row, every separator had a space after it and none before it.
    pub saw_padding: bool,
    reader: Reader,
    buffer: Vec<u8>,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        // No UTF-8 text has this byte, so only the end of the input ends a row.
        let never = Terminator::Any(0xff);
        let reader = ReaderBuilder::new().delimiter(separator).terminator(never).build();
        Self { separator, padded: false, saw_padding: false, reader, buffer: Vec::new() }
    }

    pub fn split(&mut self, row: &str) -> Result<Cells, Reason> {
        let by_spaces = self.separator == b' ';
        let mut rest = if by_spaces { row.trim_matches(' ') } else { row };
        let mut cells = Cells::with_capacity(3);
        self.buffer.resize(self.buffer.len().max(row.len() + 1), 0);
        self.reader.reset();
        self.saw_padding = !by_spaces;
        loop {
            let bare = rest.trim_start_matches(' ');
            if by_spaces || bare.starts_with('"') {
                rest = bare;
            }
            let (result, read, mut length) =
                self.reader.read_field(rest.as_bytes(), &mut self.buffer);
            let more = result == ReadFieldResult::Field { record_end: false };
            let raw = &rest[..read - usize::from(more)];
            if raw.starts_with('"') {
                length -= spaces_after_quotes(raw)?;
            }
            cells.push(CompactString::from_utf8_lossy(&self.buffer[..length]));
            if !more {
                return Ok(cells);
            }
            rest = &rest[read..];
            let unpadded = rest.strip_prefix(' ');
            self.saw_padding &=
                (unpadded.is_some() || rest.is_empty()) && (raw == " " || !raw.ends_with(' '));
            rest = unpadded.filter(|_| self.padded).unwrap_or(rest);
        }
    }
}

/// Checks a quoted cell as written, and counts the spaces after its closing quote.
fn spaces_after_quotes(raw: &str) -> Result<usize, Reason> {
    match raw[1..].replace("\"\"", "").split_once('"') {
        None => Err(OPEN_QUOTE),
        Some((_, after))
            if after.bytes().all(|byte| byte == b' ') && raw.ends_with(&format!("\"{after}")) =>
        {
            Ok(after.len())
        }
        Some(_) => Err(STRAY_QUOTE),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn cells_are_exact_or_the_row_is_refused() {
        let split = |row| Splitter::new(b',').split(row);
        assert_eq!(split(r#"a, p"w ,"#).unwrap(), ["a", " p\"w ", ""]);
        assert_eq!(split(r#""a" , " p,""w" ,"""#).unwrap(), ["a", " p,\"w", ""]);
        assert_eq!(split(r#"a,"pw,u"#), Err(OPEN_QUOTE));
        assert_eq!(split(r#"a,"pw"",u"#), Err(OPEN_QUOTE));
        assert_eq!(split(r#"a,"p"w,u"#), Err(STRAY_QUOTE));
        assert_eq!(split(r#"a,"p" "",u"#), Err(STRAY_QUOTE));
        assert_eq!(Splitter::new(b' ').split("  a   \"b c\" ").unwrap(), ["a", "b c"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoted_cells_come_back_unchanged(cells in prop::collection::vec("[a é\",;\t]{0,6}", 1..5)) {
            let quoted: Vec<_> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            for separator in [",", ";", "\t", " ", ", "] {
                let split = Splitter::new(separator.as_bytes()[0]).split(&quoted.join(separator));
                prop_assert_eq!(&split.unwrap(), &cells);
            }
        }

        #[test]
        fn a_row_without_quotes_is_cut_at_every_separator(row in "[a é,\r]{0,12}") {
            prop_assert_eq!(Splitter::new(b',').split(&row).unwrap(), row.split(',').collect::<Vec<_>>());
        }
    }
}
