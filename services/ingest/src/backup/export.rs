//! Writes an export.
//!
//! The stores share no snapshot, so what refers to a thing is read before the thing: votes, posts,
//! edges, preferences, records, then accounts. On a live site every row then finds its post and its accounts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use braid_accounts::AccountStore;
use braid_graph::Edges;
use braid_pipeline::{Meter, Run, RunOptions, private_file};
use braid_posts::{PostRecord, PostStore};
use braid_recommend::{ContactStore, Piece};
use braid_store::{StoreError, StoreResult};
use braid_streams::{DeadLetter, Flags, Letters, StoredFlag, StreamStore, Webhook};
use secrecy::ExposeSecret;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::manifest::{Checksum, Contents, Manifest, VERSION};
use super::{
    ACCOUNTS, CONTACTS, ContactsRow, EDGES, Edge, FLAGS, KEY, LETTERS, MANIFEST, POSTS,
    PREFERENCES, RECORDS, ROW_FILES, VOTES, WEBHOOKS,
};
use crate::job::{Job, Patience};
use crate::names::scan_accounts;
use crate::{ExportArgs, Target};

const CHUNK: usize = 5000;
const STREAM_TRIES: u32 = 4;
const STREAM_SILENCE: Duration = Duration::from_mins(5);

/// Writes everything that is stored, but for logins, to a folder.
pub async fn export(
    args: ExportArgs,
    target: Target,
    contacts: Arc<dyn ContactStore>,
    streams: Arc<dyn StreamStore>,
) -> Result<()> {
    let mut folder = Folder::create(args.out)?;
    let job = Job::new(target, Run::start(RunOptions::default(), [])?);
    let outcome = job.supervise(write_all(&job, &contacts, &streams, &mut folder)).await;
    if outcome.is_err() {
        folder.made.iter().for_each(|path| drop(fs::remove_file(path)));
    }
    outcome.context("nothing was exported")
}

async fn write_all(
    job: &Job,
    contacts: &Arc<dyn ContactStore>,
    streams: &Arc<dyn StreamStore>,
    folder: &mut Folder,
) -> Result<()> {
    let Target { accounts, graph, posts, key, embedded_secret, .. } = &job.target;
    tokio::try_join!(
        job.prepare(accounts),
        job.prepare(graph),
        job.prepare(posts),
        job.prepare(contacts),
        job.prepare(streams)
    )?;
    let mut files = BTreeMap::new();

    let scan = |store: Arc<dyn PostStore>, after| async move {
        Ok(store.scan_votes(after, CHUNK).await?.into_iter().map(|vote| vote.value).collect())
    };
    files.insert(VOTES.into(), write_chunks(job, posts, folder.rows(job, VOTES)?, scan).await?);
    let scan = |store: Arc<dyn PostStore>, after: Option<PostRecord>| async move {
        let mut records = store.scan(after.map(|record| record.post.id), CHUNK).await?;
        for record in &mut records {
            record.post.author.take_if(|_| record.post.deleted);
        }
        Ok(records)
    };
    files.insert(POSTS.into(), write_chunks(job, posts, folder.rows(job, POSTS)?, scan).await?);
    let scan = |sender| {
        let graph = graph.clone();
        async move { graph.scan(sender).await }
    };
    files.insert(
        EDGES.into(),
        write_stream(job, folder, EDGES, "follows", scan, write_edges).await?,
    );
    let scan = |store: Arc<dyn AccountStore>, after| async move {
        Ok(store.scan_preferences(after, CHUNK).await?.into_iter().map(|it| it.value).collect())
    };
    let file = folder.rows(job, PREFERENCES)?;
    files.insert(PREFERENCES.into(), write_chunks(job, accounts, file, scan).await?);
    let scan =
        |store: Arc<dyn AccountStore>, after| async move { store.scan_records(after, CHUNK).await };
    let file = folder.rows(job, RECORDS)?;
    files.insert(RECORDS.into(), write_chunks(job, accounts, file, scan).await?);
    let mut file = folder.rows(job, ACCOUNTS)?;
    scan_accounts(job, |account| file.write(&account)).await?;
    files.insert(ACCOUNTS.into(), file.close()?);
    let scan = |sender| {
        let contacts = contacts.clone();
        async move { contacts.scan(sender).await }
    };
    files.insert(
        CONTACTS.into(),
        write_stream(job, folder, CONTACTS, "contacts", scan, write_piece).await?,
    );
    files.extend(write_streams(job, streams, folder).await?);

    if let Some(secret) = embedded_secret {
        folder.write(KEY, secret.expose_secret())?;
    }
    let manifest = Manifest {
        version: VERSION,
        created_at: braid_domain::now(),
        key_fingerprint: key.fingerprint(),
        includes_key: embedded_secret.is_some(),
        files,
    };
    folder.write(MANIFEST, &serde_json::to_string_pretty(&manifest)?)?;
    job.run.print(&summary(&manifest, &folder.path));
    Ok(())
}

async fn write_streams(
    job: &Job,
    store: &Arc<dyn StreamStore>,
    folder: &mut Folder,
) -> Result<[(String, Contents); 3]> {
    let scan = |store: Arc<dyn StreamStore>, after: Option<StoredFlag>| async move {
        store.flags(Flags::All, after.map(|it| (it.created_at, it.flag.id)), CHUNK / 10).await
    };
    let flags = write_chunks(job, store, folder.rows(job, FLAGS)?, scan).await?;
    let scan = |store: Arc<dyn StreamStore>, after: Option<DeadLetter>| async move {
        store.letters(Letters::All, after.map(|it| (it.created_at, it.id)), CHUNK).await
    };
    let letters = write_chunks(job, store, folder.rows(job, LETTERS)?, scan).await?;
    // They are all in one chunk.
    let scan = |store: Arc<dyn StreamStore>, after: Option<Webhook>| async move {
        let endpoints = store.endpoints().await?.into_iter().filter(|_| after.is_none());
        Ok(endpoints.map(|it| it.webhook).collect())
    };
    let webhooks = write_chunks(job, store, folder.rows(job, WEBHOOKS)?, scan).await?;
    Ok([(FLAGS.into(), flags), (LETTERS.into(), letters), (WEBHOOKS.into(), webhooks)])
}

async fn write_chunks<S: ?Sized, T, F>(
    job: &Job,
    store: &Arc<S>,
    mut file: RowFile,
    scan: impl Fn(Arc<S>, Option<T>) -> F,
) -> Result<Contents>
where
    T: Clone + Serialize + Send + 'static,
    F: Future<Output = StoreResult<Vec<T>>> + Send + 'static,
{
    let (mut after, doing) = (None, format!("read the rows of {}", file.path.display()));
    loop {
        let next = |store| scan(store, after.clone());
        let mut chunk = job.call(&doing, Patience::BATCH, store, next).await?;
        chunk.iter().try_for_each(|row| file.write(row))?;
        after = chunk.pop();
        if after.is_none() {
            return file.close();
        }
    }
}

/// A stream has no place to resume from, so a retry starts the file again.
async fn write_stream<T, F>(
    job: &Job,
    folder: &mut Folder,
    name: &str,
    subject: &str,
    scan: impl Fn(mpsc::Sender<T>) -> F,
    write: fn(&mut RowFile, T) -> Result<()>,
) -> Result<Contents>
where
    F: Future<Output = StoreResult<()>> + Send + 'static,
{
    let (mut tries, unreadable) = (1, || format!("cannot read the {subject}"));
    loop {
        let (mut file, (sender, mut items)) = (folder.rows(job, name)?, mpsc::channel(2));
        let scan = tokio::spawn(scan(sender));
        while let Some(item) =
            timeout(STREAM_SILENCE, items.recv()).await.with_context(unreadable)?
        {
            write(&mut file, item)?;
        }
        match scan.await? {
            Err(StoreError::Unavailable(cause)) if tries < STREAM_TRIES => {
                job.run.note(&format!("Cannot read the {subject}: {cause}. Trying again."));
                fs::remove_file(&file.path)?;
                sleep(Duration::from_secs(1) * tries * tries).await;
                tries += 1;
            }
            outcome => return outcome.with_context(unreadable).and_then(|()| file.close()),
        }
    }
}

fn write_edges(file: &mut RowFile, chunk: Vec<Edges>) -> Result<()> {
    for Edges { from, kind, to, times } in chunk {
        for to in to {
            file.write(&Edge { from: from.clone(), kind, at: times.get(&to).copied(), to })?;
        }
    }
    Ok(())
}

fn write_piece(file: &mut RowFile, Piece { user, number, records }: Piece) -> Result<()> {
    file.write(&ContactsRow { user, piece: number, records })
}

fn summary(manifest: &Manifest, folder: &Path) -> String {
    let rows = manifest
        .files
        .iter()
        .map(|(name, contents)| format!("  {name:<18}{:>12} rows\n", contents.rows));
    let key = if manifest.includes_key {
        let path = folder.join(KEY);
        format!(
            "The export includes the server's key, in {}. Keep it private, and set BRAID_SECRET to that key to restore.",
            path.display()
        )
    } else {
        "The export does not include the server's key. Restoring it needs the same BRAID_SECRET."
            .into()
    };
    format!("Exported to {}:\n{}{key}\n", folder.display(), rows.collect::<String>())
}

/// The folder being written, and the files that this run made in it.
struct Folder {
    path: PathBuf,
    made: Vec<PathBuf>,
}

impl Folder {
    fn create(path: PathBuf) -> Result<Self> {
        for name in [MANIFEST].into_iter().chain(ROW_FILES).chain([KEY]) {
            ensure!(
                !path.join(name).exists(),
                "{} already holds {name}, which an export would overwrite: choose another folder, or empty this one",
                path.display()
            );
        }
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path).with_context(|| cannot_write(&path))?;
        Ok(Self { path, made: Vec::new() })
    }

    fn file(&mut self, name: &str) -> Result<(File, PathBuf)> {
        let path = self.path.join(name);
        let file =
            private_file().create_new(true).open(&path).with_context(|| cannot_write(&path))?;
        self.made.push(path.clone());
        Ok((file, path))
    }

    fn write(&mut self, name: &str, text: &str) -> Result<()> {
        let (mut file, path) = self.file(name)?;
        writeln!(file, "{text}").and_then(|()| file.sync_all()).with_context(|| cannot_write(&path))
    }

    fn rows(&mut self, job: &Job, name: &str) -> Result<RowFile> {
        let (file, path) = self.file(name)?;
        let meter = job.run.meter(format!("Writing {name}"), None);
        Ok(RowFile {
            file: BufWriter::with_capacity(1 << 17, file),
            path,
            checksum: Checksum::default(),
            meter,
        })
    }
}

/// A file of JSON lines.
struct RowFile {
    file: BufWriter<File>,
    path: PathBuf,
    checksum: Checksum,
    meter: Meter,
}

impl RowFile {
    fn write(&mut self, row: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(row)?;
        self.checksum.add(&line);
        if self.checksum.rows.is_multiple_of(1024) {
            self.meter.show(self.checksum.rows, self.checksum.rows);
        }
        line.push(b'\n');
        self.file.write_all(&line).with_context(|| cannot_write(&self.path))
    }

    /// The rows reach the disk before the manifest vouches for them.
    fn close(mut self) -> Result<Contents> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.with_context(|| cannot_write(&self.path))?;
        Ok(self.checksum.contents())
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
