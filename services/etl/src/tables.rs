//! Writes the tables that no query makes, as Parquet files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use datafusion::arrow::array::{
    ArrayBuilder, ArrayRef, Int64Builder, ListBuilder, RecordBatch, StringArray, StringBuilder,
    UInt32Builder, UInt64Builder,
};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use tempfile::NamedTempFile;

use crate::tweet::Tweet;

/// A row group is read by one task, and written from memory.
pub const GROUP_ROWS: usize = 16_384;
const GROUP_BYTES: usize = 16 << 20;

/// A file that appears whole or not at all, so that a task can be tried again.
struct TableFile {
    writer: ArrowWriter<File>,
    draft: NamedTempFile,
    path: PathBuf,
}

impl TableFile {
    fn create(path: &Path, like: &RecordBatch) -> Result<Self> {
        let draft = NamedTempFile::new_in(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let plain = WriterProperties::builder()
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None);
        let writer = ArrowWriter::try_new(draft.reopen()?, like.schema(), Some(plain.build()))?;
        Ok(Self { writer, draft, path: path.into() })
    }

    fn add_group(&mut self, rows: &RecordBatch) -> Result<()> {
        let written = self.writer.write(rows).and_then(|()| self.writer.flush());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn finish(self) -> Result<()> {
        self.writer.close()?;
        self.draft.persist(self.path)?;
        Ok(())
    }
}

/// Writes a table with one column of text.
pub fn write_texts(path: &Path, column: &str, texts: Vec<String>) -> Result<()> {
    let texts: ArrayRef = Arc::new(StringArray::from(texts));
    let rows = RecordBatch::try_from_iter([(column, texts)])?;
    let mut file = TableFile::create(path, &rows)?;
    file.add_group(&rows)?;
    file.finish()
}

/// One file of the table `scanned`.
pub struct Scanned {
    file: TableFile,
    columns: Columns,
}

impl Scanned {
    pub fn create(path: &Path) -> Result<Self> {
        let mut columns = Columns::default();
        Ok(Self { file: TableFile::create(path, &columns.take()?)?, columns })
    }

    /// `position` rises through the archive, and `file` numbers the input.
    pub fn add(&mut self, file: u32, position: u64, tweet: &Tweet<'_>) {
        let (columns, retweeted) = (&mut self.columns, tweet.retweeted.as_ref());
        columns.file.append_value(file);
        columns.position.append_value(position);
        columns.id.append_value(tweet.id);
        columns.created_at.append_value(tweet.created_at);
        columns.user_id.append_value(tweet.sender.id);
        columns.screen_name.append_value(&tweet.sender.screen_name);
        columns.description.append_value(&tweet.sender.description);
        columns.reply_to.append_option(tweet.reply_to);
        columns.retweet_of.append_option(retweeted.map(|user| user.id));
        columns.retweeted_name.append_option(retweeted.map(|user| &user.screen_name));
        columns.retweeted_description.append_option(retweeted.map(|user| &user.description));
        columns.text.append_value(&tweet.text);
        columns.hashtags.append_value(tweet.hashtags.iter().map(Some));
    }

    pub fn write_if_full(&mut self) -> Result<()> {
        if self.columns.id.len() >= GROUP_ROWS || self.columns.bytes() >= GROUP_BYTES {
            self.file.add_group(&self.columns.take()?)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.add_group(&self.columns.take()?)?;
        self.file.finish()
    }
}

#[derive(Default)]
struct Columns {
    file: UInt32Builder,
    position: UInt64Builder,
    id: UInt64Builder,
    created_at: Int64Builder,
    user_id: UInt64Builder,
    screen_name: StringBuilder,
    description: StringBuilder,
    reply_to: UInt64Builder,
    retweet_of: UInt64Builder,
    retweeted_name: StringBuilder,
    retweeted_description: StringBuilder,
    text: StringBuilder,
    hashtags: ListBuilder<StringBuilder>,
}

impl Columns {
    fn bytes(&self) -> usize {
        let texts = [
            &self.screen_name,
            &self.description,
            &self.retweeted_name,
            &self.retweeted_description,
            &self.text,
            self.hashtags.values_ref(),
        ];
        texts.iter().map(|column| column.values_slice().len()).sum()
    }

    fn take(&mut self) -> Result<RecordBatch> {
        let columns: [(&str, &mut dyn ArrayBuilder); 13] = [
            ("file", &mut self.file),
            ("position", &mut self.position),
            ("id", &mut self.id),
            ("created_at", &mut self.created_at),
            ("user_id", &mut self.user_id),
            ("screen_name", &mut self.screen_name),
            ("description", &mut self.description),
            ("reply_to", &mut self.reply_to),
            ("retweet_of", &mut self.retweet_of),
            ("retweeted_name", &mut self.retweeted_name),
            ("retweeted_description", &mut self.retweeted_description),
            ("text", &mut self.text),
            ("hashtags", &mut self.hashtags),
        ];
        let columns = columns.map(|(name, column)| (name, column.finish(), true));
        Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
    }
}
