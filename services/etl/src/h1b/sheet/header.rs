//! Finds a table's header, its separator, and where its columns are.

use super::split::Cells;
use crate::h1b::names::letters;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// A column, by the names that it has had. Only letters and digits count, and not their case.
pub struct Column {
    pub names: &'static [&'static str],
    pub is_required: bool,
}

pub const fn required(names: &'static [&'static str]) -> Column {
    Column { names, is_required: true }
}

pub const fn optional(names: &'static [&'static str]) -> Column {
    Column { names, is_required: false }
}

pub struct Header {
    pub separator: u8,
    /// As [`letters`].
    pub names: Vec<String>,
    /// Of each column, or past any row's end if it is missing.
    pub places: Vec<usize>,
    /// The first column's name as it is written, by which a repeated header is known.
    pub first: String,
}

impl Header {
    /// Reads a line as a header, or gives the required columns that it lacks. `more_names` come
    /// before the columns' own.
    pub fn read(
        line: &str,
        columns: &[Column],
        more_names: &[(usize, String)],
    ) -> Result<Self, Vec<&'static str>> {
        let (mut cells, mut fewest) = (Cells::default(), None::<Vec<_>>);
        for separator in SEPARATORS {
            cells.split(line, separator);
            let names: Vec<_> =
                (0..cells.count()).map(|at| letters(&cells.get(line, at))).collect();
            let place = |(column, Column { names: known, .. }): (usize, &Column)| {
                let given = more_names.iter().filter(|it| it.0 == column).map(|it| it.1.as_str());
                let mut known = given.chain(known.iter().copied()).map(letters);
                known.find_map(|known| names.iter().position(|name| *name == known))
            };
            let places: Vec<_> = columns.iter().enumerate().map(place).collect();
            let missing =
                columns.iter().zip(&places).filter(|(it, at)| it.is_required && at.is_none());
            let missing: Vec<_> = missing.map(|(column, _)| column.names[0]).collect();
            if missing.is_empty() {
                let places: Vec<_> = places.iter().map(|at| at.unwrap_or(usize::MAX)).collect();
                let first = cells.get(line, places[0]).into();
                return Ok(Self { separator, names, places, first });
            }
            fewest = fewest.into_iter().chain([missing]).min_by_key(Vec::len);
        }
        Err(fewest.unwrap_or_default())
    }
}
