//! Writes the tables that no query makes, as Parquet files.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use datafusion::arrow::array::RecordBatch;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use tempfile::NamedTempFile;

/// A row group is read by one task, and written from memory.
pub const GROUP_ROWS: usize = 16_384;

/// A file that appears whole or not at all, so that a task can be tried again.
pub struct TableFile {
    writer: ArrowWriter<File>,
    draft: NamedTempFile,
    path: PathBuf,
}

impl TableFile {
    pub fn create(path: &Path, like: &RecordBatch) -> Result<Self> {
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let plain = WriterProperties::builder()
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None);
        let writer = ArrowWriter::try_new(draft.reopen()?, like.schema(), Some(plain.build()))?;
        Ok(Self { writer, draft, path: path.into() })
    }

    pub fn add_group(&mut self, rows: &RecordBatch) -> Result<()> {
        let written = self.writer.write(rows).and_then(|()| self.writer.flush());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(self) -> Result<()> {
        self.writer.close()?;
        self.draft.persist(self.path)?;
        Ok(())
    }
}

/// Writes a small table.
pub fn write(path: &Path, mut columns: impl Columns) -> Result<()> {
    let rows = columns.take()?;
    let mut file = TableFile::create(path, &rows)?;
    file.add_group(&rows)?;
    file.finish()
}

/// Rows that are being gathered.
pub trait Columns: Default {
    fn rows(&self) -> usize;

    fn take(&mut self) -> Result<RecordBatch>;
}

/// Declares [`Columns`] as a struct of Arrow's builders.
macro_rules! columns {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $column:ident: $builder:ty),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name { $($(#[$note])* $column: $builder),+ }

        impl $crate::tables::Columns for $name {
            fn rows(&self) -> usize {
                [$(datafusion::arrow::array::ArrayBuilder::len(&self.$column)),+][0]
            }

            fn take(&mut self) -> anyhow::Result<datafusion::arrow::array::RecordBatch> {
                use datafusion::arrow::array::{ArrayBuilder, RecordBatch};
                let columns = [$((stringify!($column), ArrayBuilder::finish(&mut self.$column), true)),+];
                Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
            }
        }
    };
}
pub(crate) use columns;
