//! Cuts a row of CSV into cells. It only notes where each ends, since most are never looked at.
//!
//! CSV libraries accept any quoting, so that one stray quote would silently take in the rows after it.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

#[derive(Debug, PartialEq)]
pub enum Split {
    Whole,
    /// The text ends inside quotes.
    Open,
    /// A cell has text after its closing quote.
    Malformed,
}

/// Where each cell of a row ends.
#[derive(Default)]
pub struct Cells(Vec<usize>);

impl Cells {
    pub fn split(&mut self, text: &str, separator: u8) -> Split {
        dispatch!(Level::new(), simd => self.find_ends(simd, text.as_bytes(), separator))
    }

    #[inline(always)]
    fn find_ends(&mut self, simd: impl Simd, bytes: &[u8], separator: u8) -> Split {
        let ends = &mut self.0;
        ends.clear();
        // `doubled` is the place of the second of two quotes that stand for one.
        let (mut is_quoted, mut doubled) = (false, usize::MAX);
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == separator);
        let (blocks, rest) = bytes.as_chunks::<64>();
        let mut last = [b' '; 64];
        last[..rest.len()].copy_from_slice(rest);
        for (start, block) in (0..).step_by(64).zip(blocks.iter().chain([&last])) {
            let block = u8x64::load_array_ref(simd, block);
            let mut separators = block.simd_eq(separator).to_bitmask();
            for place in ones(block.simd_eq(b'"').to_bitmask()) {
                let (at, before) = (start + place, separators & ((1 << place) - 1));
                separators ^= before;
                if !is_quoted {
                    ends.extend(ones(before).map(|place| start + place));
                    is_quoted = is_edge(bytes[..at].iter().rfind(|&&byte| byte != b' '));
                } else if at != doubled && bytes.get(at + 1) == Some(&b'"') {
                    doubled = at + 1;
                } else if at != doubled {
                    if !is_edge(bytes[at + 1..].iter().find(|&&byte| byte != b' ')) {
                        return Split::Malformed;
                    }
                    is_quoted = false;
                }
            }
            if !is_quoted {
                ends.extend(ones(separators).map(|place| start + place));
            }
        }
        ends.push(bytes.len());
        if is_quoted { Split::Open } else { Split::Whole }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A cell of the text that was last split whole, without quotes or white space around it.
    #[inline]
    pub fn get<'a>(&self, text: &'a str, place: usize) -> Cow<'a, str> {
        let Some(&end) = self.0.get(place) else { return "".into() };
        let cell = text[place.checked_sub(1).map_or(0, |last| self.0[last] + 1)..end].trim_ascii();
        match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
            Some(inside) if inside.contains('"') => {
                inside.trim_ascii().replace("\"\"", "\"").into()
            }
            inside => inside.map_or(cell, str::trim_ascii).into(),
        }
    }
}

/// The places of the bits that are set, lowest first. Its length is known, so a list grows only once.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        place
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells(text: &str, separator: u8) -> Result<Vec<String>, Split> {
        let mut cells = Cells::default();
        match cells.split(text, separator) {
            Split::Whole => Ok((0..cells.count()).map(|at| cells.get(text, at).into()).collect()),
            fault => Err(fault),
        }
    }

    #[test]
    fn a_quote_counts_only_at_the_start_of_a_cell() {
        assert_eq!(cells(r#"5" disk, "a,""b" ,,"""#, b',').unwrap(), ["5\" disk", "a,\"b", "", ""]);
        assert_eq!(cells(r#"a,"b"",c"#, b','), Err(Split::Open));
        assert_eq!(cells(r#"a,"b"c,d"#, b','), Err(Split::Malformed));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_a_csv_library_writes_is_read_back(row in prop::collection::vec("[aé \",;\t\n]{0,40}", 1..12)) {
            for separator in *b",;\t" {
                let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
                writer.write_record(&row)?;
                let text = String::from_utf8(writer.into_inner().unwrap())?;
                let expected: Vec<_> = row.iter().map(|cell| cell.trim_ascii()).collect();
                prop_assert_eq!(cells(&text[..text.len() - 1], separator).unwrap(), expected);
            }
        }
    }
}
