//! Finds input files and turns their bytes into UTF-8.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use crate::{Lines, rejects};

pub(crate) type Bytes = Box<dyn Read + Send>;

/// A file or a part of one, a pipe or standard input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// `None` for what can be read only once.
    size: Option<u64>,
    /// Where a part starts in its file.
    start: Option<u64>,
}

impl Input {
    /// The inputs that a command line names. `-` is standard input, and a folder stands for the
    /// files under it in name order.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut inputs = Vec::new();
        for path in paths {
            let before = inputs.len();
            if path.as_os_str() == "-" {
                inputs.push(Self { path: None, size: None, start: None });
            } else {
                walk(path, &mut inputs)?;
            }
            ensure!(inputs.len() > before, "the folder {} holds no files", path.display());
        }
        Ok(inputs)
    }

    pub fn name(&self) -> String {
        self.path.as_ref().map_or("standard input".into(), |path| path.display().to_string())
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The size on disk. An input that has one can be opened again.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The same input for a process with another working directory.
    pub fn absolute(self) -> io::Result<Self> {
        Ok(Self { path: self.path.map(std::path::absolute).transpose()?, ..self })
    }

    /// Cuts a plain file of UTF-8 between lines, into parts of about `bytes` that can be
    /// read side by side. Any other input is one part.
    pub fn split(&self, bytes: u64) -> Result<Vec<Self>> {
        let (Some(path), Some(size)) = (&self.path, self.size) else {
            return Ok(vec![self.clone()]);
        };
        let split = || -> io::Result<Vec<Self>> {
            let mut file = BufReader::new(File::open(path)?);
            // No compressed file starts like these, and nor does one in UTF-16.
            let start = file.fill_buf()?;
            let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let is_plain = text.starts_with("{\"") || text.len() >= 128 && !text.contains('\0');
            if size <= bytes || !is_plain {
                return Ok(vec![self.clone()]);
            }
            let (mut parts, mut start) = (Vec::new(), 0);
            while start < size {
                let near = file.seek(SeekFrom::Start(start + bytes))?;
                let end = size.min(near + file.skip_until(b'\n')? as u64);
                parts.push(Self { size: Some(end - start), start: Some(start), ..self.clone() });
                start = end;
            }
            Ok(parts)
        };
        split().with_context(|| format!("cannot read {}", self.name()))
    }

    /// Opens the text. A byte-order mark wins over `encoding`, and bytes that should be UTF-8 pass
    /// through as they are, so that a damaged row is seen and not mended.
    pub fn open(&self, encoding: Option<&'static Encoding>) -> Result<Lines> {
        let open = || -> Result<Lines> {
            let position = Arc::new(AtomicU64::new(0));
            let counted = |inner| Box::new(Counted { inner, position: position.clone() });
            let inner: Bytes = match (&self.path, self.start.zip(self.size)) {
                (Some(path), Some((start, size))) => {
                    let mut file = File::open(path)?;
                    file.seek(SeekFrom::Start(start))?;
                    let name = format!("{}, from byte {start}", self.name());
                    return Ok(Lines::new(name, counted(Box::new(file.take(size))), position)?);
                }
                (Some(path), None) => Box::new(File::open(path)?),
                (None, _) => Box::new(io::stdin()),
            };
            let text = DecodeReaderBytesBuilder::new()
                .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
                .bom_override(true)
                .utf8_passthru(true)
                .build(decompress(counted(inner))?);
            Ok(Lines::new(self.name(), Box::new(text), position)?)
        };
        open().with_context(|| format!("cannot read {}", self.name()))
    }
}

fn walk(path: &Path, inputs: &mut Vec<Input>) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = fs::metadata(path).with_context(unreadable)?;
    if !metadata.is_dir() {
        let size = metadata.is_file().then_some(metadata.len());
        inputs.push(Input { path: Some(path.into()), size, start: None });
        return Ok(());
    }
    let mut names = fs::read_dir(path)
        .and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        })
        .with_context(unreadable)?;
    names.sort();
    // These are what file managers, Spark and an earlier run leave beside the data.
    let litter = [".", "_", "Thumbs.db", "desktop.ini", rejects::DEFAULT_PREFIX];
    names.retain(|name| !litter.iter().any(|start| name.to_string_lossy().starts_with(start)));
    names.iter().try_for_each(|name| walk(&path.join(name), inputs))
}

fn decompress(bytes: Bytes) -> Result<Bytes> {
    let (magic, bytes) = look_ahead(bytes, 10)?;
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        [b'B', b'Z', b'h', _, 0x31, 0x41, 0x59, ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
            Box::new(bzip2::read::MultiBzDecoder::new(bytes))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::new(bytes)?;
            // Reddit's dumps use a 2 GiB window, which zstd refuses by default.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        [b'P', b'K', 3, 4, ..] => {
            bail!("it is a zip file or a workbook: unzip it, or save it as CSV")
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => bail!("it is an xz file: pipe it through `xz -dc`"),
        _ => bytes,
    })
}

/// The first bytes of a stream, and the whole stream.
pub(crate) fn look_ahead(mut bytes: Bytes, most: u64) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(most).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Counts bytes before they are decompressed, since only that count has a known end.
struct Counted {
    inner: Bytes,
    position: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.position.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
