//! Writes rows as CSV or as a workbook.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

pub struct Sheet {
    columns: Vec<&'static str>,
    target: Target,
}

enum Target {
    Csv(Box<csv::Writer<File>>),
    Workbook { sheet: Box<Worksheet>, rows: u32, path: PathBuf },
}

impl Sheet {
    /// `header` has commas between its names. A path that ends in `.xlsx` makes a workbook.
    pub fn create(path: &Path, separator: u8, header: &'static str) -> Result<Self> {
        let context = || format!("cannot write {}", path.display());
        std::fs::create_dir_all(path.parent().unwrap_or(path)).with_context(context)?;
        let target = if path.extension().is_some_and(|ending| ending == "xlsx") {
            Target::Workbook { sheet: Box::default(), rows: 0, path: path.into() }
        } else {
            let writer = csv::WriterBuilder::new().delimiter(separator).from_path(path);
            Target::Csv(writer.with_context(context)?.into())
        };
        let mut sheet = Self { columns: header.split(',').collect(), target };
        sheet.add(|name| name)?;
        Ok(sheet)
    }

    /// Adds the row whose cells `cell` gives by their columns' names.
    pub fn add<'a>(&mut self, cell: impl Fn(&'static str) -> &'a str) -> Result<()> {
        let cells = self.columns.iter().map(|&name| cell(name));
        match &mut self.target {
            Target::Csv(writer) => writer.write_record(cells)?,
            Target::Workbook { sheet, rows, .. } => {
                let as_date = Format::new().set_num_format_index(14);
                for (column, text) in (0..).zip(cells).filter(|(_, text)| !text.is_empty()) {
                    let is_date = text.len() == 10 && text.starts_with("20");
                    match text.parse::<f64>() {
                        Ok(number) => sheet.write(*rows, column, number),
                        _ if is_date => sheet.write_with_format(
                            *rows,
                            column,
                            &ExcelDateTime::parse_from_str(text)?,
                            &as_date,
                        ),
                        _ => sheet.write(*rows, column, text),
                    }?;
                }
                *rows += 1;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.target {
            Target::Csv(mut writer) => Ok(writer.flush()?),
            Target::Workbook { sheet, path, .. } => {
                let mut workbook = Workbook::new();
                workbook.push_worksheet(*sheet);
                workbook.save(&path).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}
