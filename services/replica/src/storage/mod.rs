//! Tables of bytes in LMDB, and the arrays and lists that are kept in them.
//!
//! Every read and write passes through here, so this layer records what each page read and what each
//! event changed, and keeps the checksum.

mod addresses;
mod array;
mod changes;
mod list;
mod memory;

use std::{
    cell::{Cell, RefCell},
    ops::Bound,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use addresses::Addresses;
pub use array::{Array, ArrayWriter};
pub use changes::Dependencies;
use changes::{Changes, Tag};
use heed::{
    CommitOrAbort, CompactionOption, Database, Env, EnvFlags, EnvOpenOptions, PutFlags, RoTxn,
    RwTxn, WithoutTls, types::Bytes,
};
pub use list::{Item, Lists};
pub use memory::major_faults;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, Result, search::Index};

/// Raise it with any change to `rows` or `schema`. A replica of another format is built again.
const FORMAT: u64 = 4;
const TABLES: usize = 65;
/// Address space only: the file grows as it is written.
const MAP_BYTES: usize = 1 << 40;
const LONGEST_KEY: usize = 511;
/// Where the sum of the hashes of all other rows is.
const CHECKSUM: &[u8] = b"checksum";
/// A writer holds what it has written in memory until it commits.
const COMMIT_BYTES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub struct Table {
    index: u8,
    /// Keys that share this many first bytes count as one when pages are checked for changes.
    group: usize,
}

/// One built replica.
pub struct Tables {
    env: Env<WithoutTls>,
    databases: [Database<'static, Bytes, Bytes>; TABLES],
    changes: Changes,
    /// A commit holds the lock, and reads search the tree meanwhile.
    addresses: RwLock<Addresses>,
    damaged: AtomicBool,
    pub(crate) index: Index,
}

/// The tables at one moment.
#[derive(Clone, Copy)]
pub struct Snapshot<'t> {
    tables: &'t Tables,
    txn: &'t RoTxn<'t>,
    reads: Option<&'t Reads>,
}

struct Reads {
    tags: RefCell<Vec<Tag>>,
    rows_left: Cell<usize>,
}

pub struct Writer<'t> {
    tables: &'t Tables,
    txn: RwTxn<'t>,
    checksum: u64,
    bytes: usize,
    /// `None` in a build, which no page has read from.
    changed: Option<Vec<Tag>>,
    /// The values of arrays that it wrote.
    moved: Vec<(Table, u32)>,
}

impl Table {
    pub const META: Self = Self::new(0);

    pub const fn new(index: u8) -> Self {
        Self { index, group: LONGEST_KEY }
    }

    /// A table whose keys start with their owner's number.
    pub const fn by_owner(index: u8) -> Self {
        Self { index, group: 4 }
    }

    fn tag(self, key: &[u8]) -> Tag {
        Tag::of_key(self.index, &key[..key.len().min(self.group)])
    }

    fn hash(self, key: &[u8], value: &[u8]) -> u64 {
        xxh3_64_with_seed(value, xxh3_64(key).wrapping_add(self.index.into()))
    }
}

impl Tables {
    /// Opens the tables in a folder that this process has locked, and makes them if there are none.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        // Reading ahead would fill scarce memory with pages that nobody asked for.
        let env = open_env(folder, EnvFlags::NO_SYNC | EnvFlags::NO_READ_AHEAD)?;
        env.clear_stale_readers()?;
        let databases = env.create_databases_and_commit(env.write_txn()?, |opener, txn| {
            each_table(|name| Ok(opener.create_database(txn, Some(name))?))
        })?;
        Index::create_if_absent(folder)?;
        Self::new(databases.unwrap_commit(), env)
    }

    /// Opens tables that another process may be writing.
    pub(crate) fn open_read_only(folder: &Path) -> Result<Self> {
        let env = open_env(folder, EnvFlags::READ_ONLY)?;
        let databases = env.open_databases_and_commit(env.read_txn()?, |opener, txn| {
            each_table(|name| opener.open_database(txn, Some(name))?.ok_or(Error::Damaged))
        })?;
        Self::new(databases.unwrap_commit(), env)
    }

    fn new(
        databases: [Database<'static, Bytes, Bytes>; TABLES],
        env: Env<WithoutTls>,
    ) -> Result<Self> {
        let (addresses, index) = (RwLock::default(), Index::open(env.path())?);
        Ok(Self {
            env,
            databases,
            changes: Changes::new(),
            addresses,
            damaged: false.into(),
            index,
        })
    }

    /// Speeds up reading these arrays in batches, for 16 bytes of memory a value.
    pub(crate) fn list_addresses(&self, arrays: &[Array]) -> Result<()> {
        let mut addresses = self.addresses.write();
        self.read_all(|at| addresses.list(at, arrays.iter().map(|array| array.table)))
    }

    /// Reads every row of the replica in a folder, and fails unless they add up to its checksum.
    /// LMDB trusts its file, so damage can also crash the process that calls this.
    pub fn check(folder: &Path) -> Result<()> {
        let tables = Self::open_read_only(folder)?;
        tables.index.check()?;
        // A compacting copy fails unless the free pages and those in use add up to the file.
        let mut nowhere = std::fs::File::options().write(true).open("/dev/null")?;
        tables.env.copy_to_file(&mut nowhere, CompactionOption::Enabled)?;
        let txn = tables.env.read_txn()?;
        let mut sum = FORMAT;
        for (table, database) in (0..).map(Table::new).zip(&tables.databases) {
            for row in database.iter(&txn)? {
                let (key, value) = row?;
                if (table.index, key) != (Table::META.index, CHECKSUM) {
                    sum = sum.wrapping_add(table.hash(key, value));
                }
            }
        }
        let stored =
            Snapshot { tables: &tables, txn: &txn, reads: None }.row(Table::META, CHECKSUM)?;
        if stored == Some(sum) { Ok(()) } else { Err(Error::Damaged) }
    }

    /// Reads at most `most_rows` rows from the latest snapshot, and says what the result depends on.
    pub fn read<T>(
        &self,
        most_rows: usize,
        read: impl FnOnce(Snapshot<'_>) -> T,
    ) -> Result<(T, Dependencies)> {
        let txn = self.env.read_txn()?;
        let reads = Reads { tags: Vec::with_capacity(256).into(), rows_left: most_rows.into() };
        let result = read(Snapshot { tables: self, txn: &txn, reads: Some(&reads) });
        Ok((result, self.changes.dependencies(txn.id() as u64, reads.tags.into_inner())))
    }

    pub(crate) fn read_all<T>(&self, read: impl FnOnce(Snapshot<'_>) -> Result<T>) -> Result<T> {
        read(Snapshot { tables: self, txn: &*self.env.read_txn()?, reads: None })
    }

    /// Whether nothing that a result depends on has changed.
    pub fn is_current(&self, dependencies: &Dependencies) -> bool {
        self.changes.is_current(dependencies)
    }

    /// Has the replica built again, after a read failed.
    pub fn mark_damaged(&self) {
        self.damaged.store(true, Relaxed);
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }

    pub(crate) fn writer(&self) -> Result<Writer<'_>> {
        Ok(Writer { changed: Some(Vec::new()), ..self.build_writer()? })
    }

    pub(crate) fn build_writer(&self) -> Result<Writer<'_>> {
        let txn = self.env.write_txn()?;
        let stored =
            Snapshot { tables: self, txn: &txn, reads: None }.row(Table::META, CHECKSUM)?;
        Ok(Writer {
            tables: self,
            txn,
            checksum: stored.unwrap_or(FORMAT),
            bytes: 0,
            changed: None,
            moved: Vec::new(),
        })
    }

    pub(crate) fn sync(&self) -> Result<()> {
        Ok(self.env.force_sync()?)
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.env.real_disk_size().unwrap_or(0)
    }
}

#[expect(unsafe_code, reason = "LMDB maps its file into memory")]
fn open_env(folder: &Path, flags: EnvFlags) -> Result<Env<WithoutTls>> {
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    options.map_size(MAP_BYTES).max_dbs(TABLES as u32).max_readers(2048);
    // SAFETY: the folder is private, its lock admits one writing process, and that writes only through
    // LMDB. What a crash of the machine may have left unsynced is never opened: see `slot`.
    Ok(unsafe { options.flags(flags).open(folder) }?)
}

fn each_table<D>(
    mut open: impl FnMut(&str) -> Result<D>,
) -> Result<CommitOrAbort<[D; TABLES], ()>> {
    let all = (0..TABLES).map(|index| open(&index.to_string())).collect::<Result<Vec<_>>>()?;
    Ok(CommitOrAbort::Commit(all.try_into().map_err(|_| Error::Damaged)?))
}

impl<'t> Snapshot<'t> {
    pub(crate) fn row<T: Deserialize<'t>>(self, table: Table, key: &[u8]) -> Result<Option<T>> {
        self.record([table.tag(key)]);
        Ok(self.get(table, key)?.map(postcard::from_bytes).transpose()?)
    }

    /// The rows whose keys start with `prefix`, from the first that is above `after`.
    pub(crate) fn rows<T: Deserialize<'t>>(
        self,
        table: Table,
        prefix: &[u8],
        after: Option<&[u8]>,
    ) -> Result<impl Iterator<Item = Result<(&'t [u8], T)>>> {
        self.record([if prefix.len() >= table.group { table.tag(prefix) } else { Tag::ANYTHING }]);
        let start = match after {
            Some(after) if after >= prefix && !after.is_empty() => Bound::Excluded(after),
            _ if prefix.is_empty() => Bound::Unbounded,
            _ => Bound::Included(&prefix[..prefix.len().min(LONGEST_KEY)]),
        };
        let rows = self.database(table).range(self.txn, &(start, Bound::Unbounded))?;
        let within = move |row: &heed::Result<(&[u8], _)>| {
            row.as_ref().ok().is_none_or(|(key, _)| key.starts_with(prefix))
        };
        Ok(rows.take_while(within).map(move |row| {
            let (key, value) = row?;
            self.spend(1)?;
            Ok((key, postcard::from_bytes(value)?))
        }))
    }

    pub(crate) fn index(self) -> &'t Index {
        &self.tables.index
    }

    pub(crate) fn count(self, table: Table) -> Result<u64> {
        Ok(self.database(table).len(self.txn)?)
    }

    /// Counts rows against those that the read is allowed.
    pub(crate) fn spend(self, rows: usize) -> Result<()> {
        let Some(Reads { rows_left, .. }) = self.reads else { return Ok(()) };
        let left = rows_left.replace(rows_left.get().saturating_sub(rows));
        if left >= rows { Ok(()) } else { Err(Error::TooLong) }
    }

    fn get(self, table: Table, key: &[u8]) -> Result<Option<&'t [u8]>> {
        let can_exist = (1..=LONGEST_KEY).contains(&key.len());
        Ok(if can_exist { self.database(table).get(self.txn, key)? } else { None })
    }

    fn record(self, tags: impl IntoIterator<Item = Tag>) {
        if let Some(reads) = self.reads {
            reads.tags.borrow_mut().extend(tags);
        }
    }

    fn database(self, table: Table) -> Database<'static, Bytes, Bytes> {
        self.tables.databases[usize::from(table.index)]
    }
}

impl Writer<'_> {
    /// The tables with what has been written so far.
    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot { tables: self.tables, txn: &self.txn, reads: None }
    }

    pub fn set(&mut self, table: Table, key: &[u8], row: &impl Serialize) -> Result<()> {
        self.record(table.tag(key));
        self.put(table, key, Some(&postcard::to_stdvec(row)?))
    }

    /// As `set`, in a build, for a key above all that the table has.
    pub fn append(&mut self, table: Table, key: &[u8], row: &impl Serialize) -> Result<()> {
        self.add(table, PutFlags::APPEND, key, &postcard::to_stdvec(row)?)
    }

    pub fn remove(&mut self, table: Table, key: &[u8]) -> Result<()> {
        self.record(table.tag(key));
        self.put(table, key, None)
    }

    /// Removes the rows of one owner, from a table made by [`Table::by_owner`].
    pub fn remove_owned(&mut self, table: Table, owner: u32) -> Result<()> {
        let owner = owner.to_be_bytes();
        let rows = self.snapshot().rows::<()>(table, &owner, None)?;
        let keys = rows.map(|row| Ok(row?.0.to_vec())).collect::<Result<Vec<_>>>()?;
        keys.iter().try_for_each(|key| self.remove(table, key))
    }

    /// In a build, commits if much has been written.
    pub fn checkpoint(self) -> Result<Self> {
        if self.bytes < COMMIT_BYTES {
            return Ok(self);
        }
        let tables = self.tables;
        self.commit()?;
        tables.build_writer()
    }

    pub fn commit(mut self) -> Result<()> {
        let meta = self.snapshot().database(Table::META);
        meta.put(&mut self.txn, CHECKSUM, &postcard::to_stdvec(&self.checksum)?)?;
        // Pages go out of date before the commit, so that no reader finds new rows and an old page.
        self.tables.changes.record(self.txn.id() as u64, &self.changed.unwrap_or_default());
        let mut addresses = self.tables.addresses.write();
        self.txn.commit()?;
        self.tables.read_all(|at| addresses.advance(at, &self.moved))
    }

    /// As `set`, for a row that no page reads.
    pub fn set_unread(&mut self, table: Table, key: &[u8], row: &impl Serialize) -> Result<()> {
        self.put(table, key, Some(&postcard::to_stdvec(row)?))
    }

    fn put(&mut self, table: Table, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let old = self.snapshot().get(table, key)?.map_or(0, |old| table.hash(key, old));
        self.checksum = self.checksum.wrapping_sub(old);
        match value {
            Some(value) => self.add(table, PutFlags::empty(), key, value),
            None => Ok(self.snapshot().database(table).delete(&mut self.txn, key).map(drop)?),
        }
    }

    fn add(&mut self, table: Table, flags: PutFlags, key: &[u8], value: &[u8]) -> Result<()> {
        self.checksum = self.checksum.wrapping_add(table.hash(key, value));
        // A row out of key order also copies the page that it goes into.
        self.bytes += key.len() + value.len() + if flags.is_empty() { 4096 } else { 16 };
        Ok(self.snapshot().database(table).put_with_flags(&mut self.txn, flags, key, value)?)
    }

    fn record(&mut self, tag: Tag) {
        if let Some(changed) = &mut self.changed {
            changed.push(tag);
        }
    }
}
