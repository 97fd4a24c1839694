//! The journal's upkeep and its look-ups by number, in SQL that both stores speak.
//!
//! Each statement commits by itself and is safe to repeat, so any number of processes may tidy at
//! once, and none holds a lock while it waits.

use std::ops::RangeInclusive;

use braid_domain::{Event, Revision, now};
use braid_store::StoreResult;

use crate::{
    JournalStore, Position,
    rows::{damaged, position},
};

const RETENTION_SECONDS: i64 = 24 * 3600;
const ROWS_AT_ONCE: usize = 1000;
/// How long a process has to end an expired lease before another tries.
const CLAIM_SECONDS: i64 = 30;

pub trait Tables: JournalStore {
    /// What the tables' names start with.
    fn prefix(&self) -> &str;

    /// Runs a query that gives two whole numbers to a row.
    async fn pairs(&self, sql: String) -> StoreResult<Vec<(i64, i64)>>;

    /// Runs a statement, and gives whether it changed a row.
    async fn change(&self, sql: String) -> StoreResult<bool>;

    /// Told when rows have lost their text.
    fn text_removed(&self) {}
}

pub async fn find(db: &impl Tables, number: u64) -> StoreResult<(Position, i64)> {
    let (table, head) = (format!("{}events", db.prefix()), db.head().await?);
    let next = format!(
        "SELECT number, previous FROM {table} WHERE number > {number} ORDER BY number LIMIT 1"
    );
    let found = db.pairs(next).await?.pop().map_or(head, |(next, id)| position(next - 1, id));
    let last = format!("SELECT number, time FROM {table} WHERE number = {}", found.number);
    Ok((found, db.pairs(last).await?.pop().map_or(now() - RETENTION_SECONDS, |(_, time)| time)))
}

pub async fn revisions(
    db: &impl Tables,
    numbers: RangeInclusive<u64>,
) -> StoreResult<Vec<(u64, Revision)>> {
    let (prefix, (first, last)) = (db.prefix(), numbers.into_inner());
    let sql = format!(
        "SELECT number, revision FROM {prefix}events WHERE number BETWEEN {first} AND {last} AND revision IS NOT NULL"
    );
    Ok(db
        .pairs(sql)
        .await?
        .iter()
        .map(|(number, revision)| (number.unsigned_abs(), revision.unsigned_abs()))
        .collect())
}

pub async fn times(db: &impl Tables, numbers: RangeInclusive<u64>) -> StoreResult<Vec<(u64, i64)>> {
    let (prefix, (first, last)) = (db.prefix(), numbers.into_inner());
    let sql =
        format!("SELECT number, time FROM {prefix}events WHERE number BETWEEN {first} AND {last}");
    Ok(db.pairs(sql).await?.iter().map(|&(number, time)| (number.unsigned_abs(), time)).collect())
}

pub async fn lease_import(db: &impl Tables, import: i64, until: Option<i64>) -> StoreResult<()> {
    let prefix = db.prefix();
    let sql = match until {
        Some(until) => format!("REPLACE INTO {prefix}imports VALUES ({import}, {until})"),
        None => format!("DELETE FROM {prefix}imports WHERE id = {import}"),
    };
    db.change(sql).await.map(drop)
}

pub async fn tidy(db: &impl Tables, now: i64) -> StoreResult<bool> {
    end_expired_leases(db, now).await?;
    Ok(remove_old_text(db).await? | drop_expired_events(db, now - RETENTION_SECONDS).await?)
}

async fn end_expired_leases(db: &impl Tables, now: i64) -> StoreResult<()> {
    let (table, claim) = (format!("{}imports", db.prefix()), now + CLAIM_SECONDS);
    let expired = format!("SELECT id, expires_at FROM {table} WHERE expires_at < {now}");
    for (id, until) in db.pairs(expired).await? {
        let lease = |until| format!("WHERE id = {id} AND expires_at = {until}");
        if db.change(format!("UPDATE {table} SET expires_at = {claim} {}", lease(until))).await? {
            db.append(vec![Event::Rebuild]).await?;
            db.change(format!("DELETE FROM {table} {}", lease(claim))).await?;
        }
    }
    Ok(())
}

/// Looks at the subjects of events that are new since the last call, and empties their rows of all
/// but the highest revision. An emptied row leaves the index of subjects, so it is changed only once,
/// and is read as its subject's newest event.
async fn remove_old_text(db: &impl Tables) -> StoreResult<bool> {
    let prefix = db.prefix();
    let progress = db.pairs(format!("SELECT tidied, number FROM {prefix}journal")).await?;
    let &(start, head) = progress.first().ok_or_else(damaged)?;
    if start == head {
        return Ok(false);
    }
    let end = head.min(start + ROWS_AT_ONCE as i64);
    // Most rows have no subject, which misleads MySQL into reading the whole index unless it is told
    // the plan. To SQLite the hints are comments, and `CROSS JOIN` gives the order.
    let old = format!(
        "SELECT /*+ JOIN_ORDER(subjects, old) INDEX(old by_subject) */ old.number, old.revision
         FROM (
             SELECT subject, (
                 SELECT /*+ INDEX(same by_subject) */ MAX(revision)
                 FROM {prefix}events same WHERE same.subject = recent.subject
             ) AS newest
             FROM (
                 SELECT /*+ INDEX(e PRIMARY) */ DISTINCT subject FROM {prefix}events e
                 WHERE number > {start} AND number <= {end}
             ) recent
         ) subjects
         CROSS JOIN {prefix}events old ON old.subject = subjects.subject AND old.revision < newest
         LIMIT {ROWS_AT_ONCE}"
    );
    let old: Vec<_> = db.pairs(old).await?.iter().map(|(number, _)| number.to_string()).collect();
    if !old.is_empty() {
        let sql = format!(
            "UPDATE {prefix}events SET replaced = subject, subject = NULL, body = NULL
             WHERE number IN ({}) AND body IS NOT NULL",
            old.join(",")
        );
        db.change(sql).await?;
        db.text_removed();
    }
    if old.len() == ROWS_AT_ONCE {
        return Ok(true);
    }
    db.change(format!("UPDATE {prefix}journal SET tidied = {end} WHERE tidied = {start}")).await?;
    Ok(end < head)
}

/// Drops only from the start, so that a process with a slow clock cannot make a gap.
async fn drop_expired_events(db: &impl Tables, before: i64) -> StoreResult<bool> {
    let table = format!("{}events", db.prefix());
    let oldest =
        |rows| db.pairs(format!("SELECT number, time FROM {table} ORDER BY number LIMIT {rows}"));
    let has_expired = |&(_, time): &(i64, i64)| time < before;
    if !oldest(1).await?.iter().any(has_expired) {
        return Ok(false);
    }
    let expired: Vec<_> = oldest(ROWS_AT_ONCE).await?.into_iter().take_while(has_expired).collect();
    if let Some((last, _)) = expired.last() {
        db.change(format!("DELETE FROM {table} WHERE number <= {last}")).await?;
    }
    Ok(expired.len() == ROWS_AT_ONCE)
}
