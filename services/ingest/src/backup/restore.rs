//! Restores an export, adding only what the target lacks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use braid_accounts::{Account, Body, Record};
use braid_domain::{Event, Post, Preference, UserKey, Vote};
use braid_graph::Edges;
use braid_pipeline::{Fate, Input, Reason, Run, Tally};
use braid_posts::PostRecord;
use braid_recommend::{ContactStore, Delivery, Piece};
use braid_streams::StreamStore;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::manifest::Manifest;
use super::{ContactsRow, Edge, MANIFEST};
use crate::job::{Job, Patience, hand_over, on_thread};
use crate::names::{Names, Standing};
use crate::steps::{ALREADY_STORED, DELETED, PARSE, READ, RESOLVE, STRANGER, WRITE};
use crate::write::{BATCH_BYTES, BATCH_EDGES, BATCH_ROWS, Written};
use crate::{ImportArgs, Target};

const STEPS: &[&str] = &[READ, PARSE, RESOLVE, WRITE];
const BATCH_PIECES: usize = 1024;

const HAS_CONTACTS: Reason = Reason::new(
    WRITE,
    Fate::Duplicate,
    "contacts are stored already, and two loads are never mixed",
);

/// Restores the export in `folder`, and prints what became of every row.
pub async fn restore(
    folder: &Path,
    args: ImportArgs,
    target: Target,
    contacts: Arc<dyn ContactStore>,
    streams: Arc<dyn StreamStore>,
) -> Result<()> {
    let manifest = Manifest::read(folder)?;
    let paths: Vec<_> = manifest.row_files().map(|name| folder.join(name)).collect();
    let (inputs, listing) = (Input::find(&paths)?, Input::find(&[folder.join(MANIFEST)])?);
    let job = Job::new(target, Run::start(args.run, inputs.iter().chain(&listing))?);
    let work = async {
        let names = check(&job, folder, manifest, args.merge_existing)
            .await
            .context("nothing was stored")?;
        job.begin_writing().await?;
        job.go_without_events().await?;
        load(&job, &inputs, names).await?;
        load_streams(&job, &inputs, &streams).await?;
        let Some(input) = inputs.get(5) else { return Ok(()) };
        let file = File { job: &job, input, tally: job.run.tally("contacts", input, STEPS) };
        load_contacts(file, &contacts).await
    };
    let outcome = job.supervise(work).await;
    job.run.finish(outcome)
}

/// Everything that can refuse a restore before it writes.
async fn check(
    job: &Job,
    folder: &Path,
    manifest: Manifest,
    merge_existing: bool,
) -> Result<Names> {
    manifest.check_key(folder, &job.target.key)?;
    let folder = folder.to_owned();
    on_thread(move || manifest.check_files(&folder)).await?;
    let names = Names::load(job, merge_existing).await?;
    tokio::try_join!(job.prepare(&job.target.graph), job.begin_posts())?;
    Ok(names)
}

async fn load(job: &Arc<Job>, inputs: &[Input], mut names: Names) -> Result<()> {
    let [accounts, edges, posts, votes] =
        [("accounts", 0), ("edges", 1), ("posts", 2), ("votes", 3)].map(|(kind, at)| File {
            job,
            input: &inputs[at],
            tally: job.run.tally(kind, &inputs[at], STEPS),
        });

    // Accounts are stored first and matched afterwards, against what is then stored, so a name
    // that someone registers meanwhile is found like any other.
    let mut exported = Vec::new();
    let note = |account: Account| {
        let standing = Standing::of(&account);
        exported.push((account.profile.key.clone(), standing));
        match names.standing(&account.profile.key) {
            Some(stored)
                if !names.merge_existing && matched(standing, stored) == Standing::Contested =>
            {
                Err(STRANGER)
            }
            _ => Ok(account),
        }
    };
    accounts.copy(BATCH_ROWS, note, |batch| job.write_accounts(batch)).await?;
    if !job.is_dry() {
        names.refresh(job).await?;
    }
    for (key, standing) in exported {
        let standing = matched(standing, names.standing(&key).unwrap_or(standing));
        names.set(key, standing);
    }

    let allow = |user: &UserKey| names.resolve(user).map(drop);
    if let Some(input) = inputs.get(4) {
        let file = File { job, input, tally: job.run.tally("preferences", input, STEPS) };
        let resolve = |preference: Preference| allow(&preference.user).map(|()| preference);
        file.copy(BATCH_ROWS, resolve, |batch| job.write_preferences(batch)).await?;
    }
    if let Some(input) = inputs.get(6) {
        let file = File { job, input, tally: job.run.tally("records", input, STEPS) };
        let resolve = |record: Record| match &record.body {
            // It would open a namesake's account.
            Body::Reset { user, .. } if allow(user) == Err(STRANGER) => Err(STRANGER),
            _ => Ok(record),
        };
        file.copy(BATCH_ROWS, resolve, |batch| job.write_records(batch)).await?;
    }
    let graph = async {
        let resolve = |edge: Edge| allow(&edge.from).and(allow(&edge.to)).map(|()| edge);
        edges.copy(BATCH_EDGES, resolve, |batch| job.write_edges(group(batch))).await?;
        job.finish_edges().await
    };
    let comments = async {
        let resolve = |record: PostRecord| match record.post.author.as_ref().map_or(Ok(()), allow) {
            Err(DELETED) => Ok(purged(record)),
            allowed => allowed.map(|()| record),
        };
        posts.copy(BATCH_ROWS, resolve, |batch| job.write_posts(batch)).await?;
        let resolve = |vote: Vote| allow(&vote.user).map(|()| vote);
        votes.copy(BATCH_ROWS, resolve, |batch| job.write_votes(batch)).await?;
        job.finish_posts().await
    };
    let (graph, comments) = tokio::join!(graph, comments);
    graph.and(comments).and(names.purge_newly_deleted(job).await)?;
    [accounts, edges, posts, votes].iter().try_for_each(|file| file.tally.judge(""))
}

async fn load_streams(
    job: &Arc<Job>,
    inputs: &[Input],
    store: &Arc<dyn StreamStore>,
) -> Result<()> {
    let Some([webhooks, flags, letters]) = inputs.get(7..) else { return Ok(()) };
    let file = |kind, input| File { job, input, tally: job.run.tally(kind, input, STEPS) };
    job.prepare(store).await?;
    file("webhooks", webhooks)
        .copy(BATCH_ROWS, Ok, |batch| job.write_webhooks(store, batch))
        .await?;
    file("flags", flags).copy(BATCH_ROWS, Ok, |batch| job.write_flags(store, batch)).await?;
    file("dead letters", letters)
        .copy(BATCH_ROWS, Ok, |batch| job.write_letters(store, batch))
        .await
}

/// Contacts are worked out from a whole archive, so they are restored in one step or not at all.
async fn load_contacts(file: File<'_>, store: &Arc<dyn ContactStore>) -> Result<()> {
    let job = file.job;
    job.prepare(store).await?;
    let patience = if job.is_dry() { Patience::ONCE } else { Patience::BATCH };
    let look = job
        .call("read the contacts", patience, store, |store| async move { store.is_empty().await });
    // A dry run makes no table, so there may be none to look at.
    let is_empty = look.await.or_else(|error| if job.is_dry() { Ok(true) } else { Err(error) })?;
    let (sender, mut deliveries) = mpsc::channel(1);
    let send =
        async {
            let (sender, (mut batches, reading)) = (sender, file.read::<ContactsRow>(BATCH_PIECES));
            while let Some(batch) = batches.recv().await {
                let pieces = batch.into_iter().map(|(_, ContactsRow { user, piece, records })| {
                    Piece { user, number: piece, records }
                });
                if sender.send(Delivery::Pieces(pieces.collect())).await.is_err() {
                    // The store has failed, and says why.
                    return Ok(());
                }
            }
            reading.await?;
            drop(sender.send(Delivery::End).await);
            anyhow::Ok(())
        };
    let take = async move {
        if is_empty && !job.is_dry() {
            return store.replace(deliveries).await;
        }
        while deliveries.recv().await.is_some() {}
        Ok(())
    };
    let (sent, stored) = tokio::join!(send, take);
    let rows = file.tally.read();
    // They may be stored even if the store's answer was lost.
    let changed = is_empty && rows > 0 && !job.is_dry();
    let announced = if changed { job.append(vec![Event::Contacts]).await } else { Ok(()) };
    sent.and(stored.context("cannot store the contacts")).and(announced)?;
    let added = if is_empty { rows } else { 0 };
    Written { added, present: rows - added }.count(&file.tally, HAS_CONTACTS);
    Ok(())
}

/// The standing of a name that is both in the export and stored. Two registered accounts are known
/// to be one only while they have the same salted password.
fn matched(exported: Standing, stored: Standing) -> Standing {
    use Standing::{Contested, Deleted, Ours, Registered, Reserved};
    match (exported, stored) {
        (_, Deleted) | (Deleted, _) => Deleted,
        (Reserved, Reserved) => Reserved,
        (Registered(_), _) | (_, Registered(_)) if exported != stored => Contested,
        _ => Ours,
    }
}

/// A deleted account's post as its purge leaves it: a textless parent for its replies.
fn purged(record: PostRecord) -> PostRecord {
    PostRecord { post: Post { author: None, ..record.post.into_tombstone() }, ..record }
}

fn group(edges: Vec<Edge>) -> Vec<Edges> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for Edge { from, kind, to, at } in edges {
        groups.entry((kind, from)).or_default().insert(to, at);
    }
    let groups = groups.into_iter().map(|((kind, from), all)| {
        let mut edges = Edges::new(from, kind, Vec::new());
        all.into_iter().for_each(|(to, at)| edges.push(to, at));
        edges
    });
    groups.collect()
}

/// One file of an export.
struct File<'a> {
    job: &'a Arc<Job>,
    input: &'a Input,
    tally: Arc<Tally>,
}

impl File<'_> {
    /// Parses the rows on a thread. Gives them in batches with their lines, and how the reading ends.
    fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        batch_rows: usize,
    ) -> (mpsc::Receiver<Vec<(u64, T)>>, impl Future<Output = Result<()>>) {
        let (job, input, tally) = (self.job.clone(), self.input.clone(), self.tally.clone());
        let (sender, batches) = mpsc::channel(1);
        let reading = on_thread(move || {
            let mut rows = job.run.rows(&input, input.open(None)?.of_any_length(), tally);
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some((line, text)) = rows.next_row(|_, _| None)? {
                let row = serde_json::from_str(&text)
                    .map_err(|_| anyhow!("{} is damaged at line {line}", input.name()))?;
                batch.push((line, row));
                bytes += text.len();
                if batch.len() == batch_rows || bytes >= BATCH_BYTES {
                    hand_over(&sender, std::mem::take(&mut batch))?;
                    bytes = 0;
                }
            }
            hand_over(&sender, batch)
        });
        (batches, reading)
    }

    /// Resolves and writes the rows a batch at a time.
    async fn copy<T: DeserializeOwned + Send + 'static, F: Future<Output = Result<Written>>>(
        &self,
        batch_rows: usize,
        mut resolve: impl FnMut(T) -> Result<T, Reason>,
        write: impl Fn(Vec<T>) -> F,
    ) -> Result<()> {
        let (mut batches, reading) = self.read(batch_rows);
        while let Some(batch) = batches.recv().await {
            let batch: Vec<_> = batch
                .into_iter()
                .filter_map(|(line, row)| self.tally.keep(line, resolve(row)))
                .collect();
            let (rows, added) = (batch.len() as u64, write(batch).await?.added);
            Written { added, present: rows.saturating_sub(added) }
                .count(&self.tally, ALREADY_STORED);
        }
        reading.await
    }
}
