//! The manifest, which is written last and vouches for the rest of an export.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use braid_accounts::{Fingerprint, ServerKey};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{KEY, MANIFEST, ROW_FILES};

/// It rises whenever an older braid would misread an export.
pub const VERSION: u32 = 4;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub created_at: i64,
    #[serde(with = "hex")]
    pub key_fingerprint: Fingerprint,
    pub includes_key: bool,
    pub files: BTreeMap<String, Contents>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub rows: u64,
    pub xxh3: String,
}

/// Sums up a file as it is written or read.
#[derive(Default)]
pub struct Checksum {
    pub rows: u64,
    hash: Xxh3,
}

impl Checksum {
    /// Takes a row without its line end, so that a copy with other line ends is still good.
    pub fn add(&mut self, row: &[u8]) {
        self.rows += 1;
        self.hash.update(row);
    }

    pub fn contents(&self) -> Contents {
        Contents { rows: self.rows, xxh3: format!("{:016x}", self.hash.digest()) }
    }
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = folder.join(MANIFEST);
        let text = fs::read(&path).with_context(|| {
            format!("{} is not a finished export: cannot read its {MANIFEST}", folder.display())
        })?;
        let damaged = || format!("{} is damaged", path.display());
        let Versioned { version } = serde_json::from_slice(&text).with_context(damaged)?;
        ensure!(
            version <= VERSION,
            "the export is version {version}, and this braid reads up to version {VERSION}: upgrade braid"
        );
        serde_json::from_slice(&text).with_context(damaged)
    }

    /// The files of rows that an export of its version has.
    pub fn row_files(&self) -> impl Iterator<Item = &'static str> + use<> {
        ROW_FILES.into_iter().take(match self.version {
            ..=1 => 4,
            2 => 6,
            3 => 7,
            _ => ROW_FILES.len(),
        })
    }

    /// Refuses a key under which none of the export's passwords would work.
    pub fn check_key(&self, folder: &Path, key: &ServerKey) -> Result<()> {
        if self.key_fingerprint == key.fingerprint() {
            return Ok(());
        }
        let place = if self.includes_key {
            format!("which is in {}", folder.join(KEY).display())
        } else {
            "the BRAID_SECRET of the site that was exported".into()
        };
        bail!(
            "the export was made under another key, so nobody could log in. Set BRAID_SECRET to the \
             export's key, {place}, both to restore and to serve. Storage that holds no accounts yet takes any key"
        )
    }

    /// Reads every file through, so that a cut or altered one is found before any write.
    pub fn check_files(&self, folder: &Path) -> Result<()> {
        for name in self.row_files() {
            let path = folder.join(name);
            let file = path.display();
            let expected =
                self.files.get(name).with_context(|| format!("{MANIFEST} does not list {name}"))?;
            let found = sum_up(&path).with_context(|| format!("cannot read {file}"))?;
            ensure!(
                found.rows == expected.rows,
                "{file} is damaged: it has {} rows, and was exported with {}",
                found.rows,
                expected.rows
            );
            ensure!(
                found == *expected,
                "{file} is damaged: its checksum is not the one in {MANIFEST}"
            );
        }
        Ok(())
    }
}

fn sum_up(path: &Path) -> io::Result<Contents> {
    let mut checksum = Checksum::default();
    for row in BufReader::with_capacity(1 << 17, File::open(path)?).split(b'\n') {
        checksum.add(row?.trim_ascii_end());
    }
    Ok(checksum.contents())
}
