//! Reads an `.xlsx` file as lines of CSV, a cell at a time.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use braid_pipeline::Input;
use calamine::{DataRef, Reader, SheetType, Xlsx, open_workbook};

/// The most that a sheet can have.
const ROWS: u32 = 1 << 20;
const COLUMNS: u32 = 1 << 14;

pub enum Item<'a> {
    NewSheet,
    Line(&'a str),
}

/// The input's path, if it is a file that starts as a zip file does.
pub fn path(input: &Input) -> Option<&Path> {
    let (path, mut start) = (input.size().and(input.path())?, [0; 4]);
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).ok()?;
    (start == *b"PK\x03\x04").then_some(path)
}

/// Gives `take` every row of every sheet, for as long as it answers true.
pub fn read(path: &Path, mut take: impl FnMut(Item<'_>) -> Result<bool>) -> Result<()> {
    let mut workbook: Xlsx<_> = open_workbook(path)?;
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    for name in Vec::from_iter(sheets.map(|sheet| sheet.name.clone())) {
        take(Item::NewSheet)?;
        let mut cells = workbook.worksheet_cells_reader(&name)?;
        let (mut line, mut row, mut column) = (String::new(), 0, 0);
        while let Some(cell) = cells.next_cell()? {
            let (its_row, its_column) = cell.get_position();
            anyhow::ensure!(
                its_row < ROWS && its_column < COLUMNS,
                "a cell lies outside its sheet"
            );
            while row < its_row {
                if !take(Item::Line(&line))? {
                    return Ok(());
                }
                line.clear();
                (row, column) = (row + 1, 0);
            }
            line.extend((column..its_column).map(|_| ','));
            column = its_column;
            write_cell(&mut line, cell.get_value())?;
        }
        if !take(Item::Line(&line))? {
            break;
        }
    }
    Ok(())
}

fn write_cell(line: &mut String, cell: &DataRef<'_>) -> std::fmt::Result {
    let mut quote =
        |text: &str| write!(line, "\"{}\"", text.replace('"', "\"\"").replace('\0', ""));
    match cell {
        DataRef::SharedString(text) => quote(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quote(text)
        }
        DataRef::Int(number) => write!(line, "{number}"),
        DataRef::Float(number) => write!(line, "{number}"),
        DataRef::Bool(truth) => write!(line, "{truth}"),
        DataRef::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            write!(line, "{year:04}-{month:02}-{day:02}")
        }
        DataRef::Error(_) | DataRef::Empty => Ok(()),
    }
}
