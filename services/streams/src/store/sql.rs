//! The store's queries, in SQL that both databases speak. Each statement commits by itself.

use async_trait::async_trait;
use braid_dataflow::Flag;
use braid_store::{Store, StoreError, StoreResult};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{After, Flags, Letters, StreamStore};
use crate::{
    Checkpoint, DeadLetter, Endpoint, FlagState, LetterKind, Progress, StoredFlag, Webhook,
    model::subject,
};

const INSERT_AT_ONCE: usize = 50;
const CHANGE_AT_ONCE: usize = 1000;

/// A database. `{ns}` stands before each table's name, and a value is null, an integer or text.
pub trait Sql: Store {
    const INSERT_ABSENT: &str;

    /// Gives each row as an array.
    fn select(
        &self,
        sql: &str,
        values: Vec<Value>,
    ) -> impl Future<Output = StoreResult<Vec<Value>>> + Send;

    /// Gives how many rows it changed.
    fn change(
        &self,
        sql: &str,
        values: Vec<Value>,
    ) -> impl Future<Output = StoreResult<u64>> + Send;
}

macro_rules! values {
    ($($value:expr),*) => { vec![$(json!($value)),*] };
}

#[async_trait]
impl<S: Sql> StreamStore for S {
    async fn add_webhook(&self, webhook: Webhook, progress: Option<Progress>) -> StoreResult<u64> {
        let row = values![webhook.id, text(&webhook), text(&progress), 0, 0];
        insert(self, "webhooks", vec![row]).await
    }

    async fn endpoints(&self) -> StoreResult<Vec<Endpoint>> {
        let sql = "SELECT body, progress, holder, leased_until, EXISTS (
                SELECT 1 FROM {ns}dead_letters WHERE webhook = w.id AND retrying = 1
            ) FROM {ns}webhooks w";
        select(
            self,
            sql,
            values![],
            |(body, progress, holder, leased_until, due): (_, _, _, _, u8)| {
                let (webhook, progress) = (parse(body)?, parse(progress)?);
                Some(Endpoint { webhook, progress, holder, leased_until, has_retries: due == 1 })
            },
        )
        .await
    }

    async fn lease_webhooks(&self, holder: i64, now: i64, until: i64) -> StoreResult<()> {
        let sql = "UPDATE {ns}webhooks SET holder = ?, leased_until = ?
            WHERE holder = ? OR leased_until < ?";
        self.change(sql, values![holder, until, holder, now]).await.map(drop)
    }

    async fn save_progress(&self, id: String, holder: i64, progress: Progress) -> StoreResult<()> {
        let sql = "UPDATE {ns}webhooks SET progress = ? WHERE id = ? AND holder = ?";
        self.change(sql, values![text(&progress), id, holder]).await.map(drop)
    }

    async fn delete_webhook(&self, id: String) -> StoreResult<()> {
        self.change("DELETE FROM {ns}webhooks WHERE id = ?", values![id]).await.map(drop)
    }

    async fn add_letters(&self, letters: Vec<DeadLetter>) -> StoreResult<u64> {
        let row = |it: &DeadLetter| {
            values![it.id, it.created_at, it.kind(), it.webhook, u8::from(it.retrying), text(it)]
        };
        insert(self, "dead_letters", letters.iter().map(row).collect()).await
    }

    async fn letters(
        &self,
        which: Letters,
        after: After,
        limit: usize,
    ) -> StoreResult<Vec<DeadLetter>> {
        let (sql, values) =
            page("retrying, body FROM {ns}dead_letters", which.test(), after, limit);
        select(self, &sql, values, letter).await
    }

    async fn retries(&self, webhook: String, limit: usize) -> StoreResult<Vec<DeadLetter>> {
        let sql = "SELECT retrying, body FROM {ns}dead_letters WHERE webhook = ? AND retrying = 1
            ORDER BY created_at LIMIT ?";
        select(self, sql, values![webhook, limit], letter).await
    }

    async fn mark_letters(&self, which: Letters) -> StoreResult<u64> {
        let (test, values) = which.test();
        let some = some_letters(&format!("{test} AND retrying = 0"));
        self.change(&format!("UPDATE {{ns}}dead_letters SET retrying = 1 {some}"), values).await
    }

    async fn update_letter(&self, letter: DeadLetter) -> StoreResult<()> {
        let sql = "UPDATE {ns}dead_letters SET retrying = ?, body = ? WHERE id = ?";
        let values = values![u8::from(letter.retrying), text(&letter), letter.id];
        self.change(sql, values).await.map(drop)
    }

    async fn delete_letters(&self, which: Letters) -> StoreResult<u64> {
        let (test, values) = which.test();
        self.change(&format!("DELETE FROM {{ns}}dead_letters {}", some_letters(test)), values).await
    }

    async fn count_letters(&self, kind: LetterKind, most: u64) -> StoreResult<u64> {
        let sql =
            "SELECT COUNT(*) FROM (SELECT 1 FROM {ns}dead_letters WHERE kind = ? LIMIT ?) few";
        Ok(select(self, sql, values![kind, most], |(count,)| count).await?.pop().unwrap_or(0))
    }

    async fn add_flags(&self, flags: Vec<StoredFlag>) -> StoreResult<u64> {
        let row = |StoredFlag { created_at, state, flag }: &StoredFlag| {
            values![flag.id, created_at, state, subject(flag), flag.end, text(flag)]
        };
        insert(self, "flags", flags.iter().map(row).collect()).await
    }

    async fn flags(
        &self,
        which: Flags,
        after: After,
        limit: usize,
    ) -> StoreResult<Vec<StoredFlag>> {
        let test = match which {
            Flags::All => ("1 = 1", values![]),
            Flags::Id(id) => ("id = ?", values![id]),
            Flags::State(state) => ("state = ?", values![state]),
            Flags::About(subject, time) => ("subject = ? AND ends_at >= ?", values![subject, time]),
            Flags::VoidedSince(time) => ("state = 'voided' AND ends_at >= ?", values![time]),
        };
        let (sql, values) = page("created_at, state, body FROM {ns}flags", test, after, limit);
        let flag =
            |(created_at, state, body)| Some(StoredFlag { created_at, state, flag: parse(body)? });
        select(self, &sql, values, flag).await
    }

    async fn dismissed(&self, since: i64) -> StoreResult<Vec<String>> {
        let sql = "SELECT id FROM {ns}flags WHERE state = 'dismissed' AND ends_at >= ?";
        select(self, sql, values![since], |(id,)| id).await
    }

    async fn update_flag(&self, flag: Flag) -> StoreResult<()> {
        let sql = "UPDATE {ns}flags SET subject = ?, ends_at = ?, body = ? WHERE id = ?";
        self.change(sql, values![subject(&flag), flag.end, text(&flag), flag.id]).await.map(drop)
    }

    async fn move_flag(&self, id: String, from: FlagState, to: FlagState) -> StoreResult<bool> {
        let sql = "UPDATE {ns}flags SET state = ? WHERE id = ? AND state = ?";
        Ok(self.change(sql, values![to, id, from]).await? > 0)
    }

    async fn delete_open_flag(&self, id: String) -> StoreResult<()> {
        let sql = "DELETE FROM {ns}flags WHERE id = ? AND state = 'open'";
        self.change(sql, values![id]).await.map(drop)
    }

    async fn checkpoint(&self) -> StoreResult<Option<Checkpoint>> {
        let sql = "SELECT number, time FROM {ns}streams WHERE number IS NOT NULL";
        let read = |(number, watermark)| Some(Checkpoint { number, watermark });
        Ok(select(self, sql, values![], read).await?.pop())
    }

    async fn save_checkpoint(&self, checkpoint: Checkpoint) -> StoreResult<()> {
        let sql = "UPDATE {ns}streams SET number = ?, time = ?";
        self.change(sql, values![checkpoint.number, checkpoint.watermark]).await.map(drop)
    }
}

/// A condition, and the values of its placeholders.
type Test = (&'static str, Vec<Value>);

impl Letters {
    fn test(self) -> Test {
        match self {
            Self::All => ("1 = 1", values![]),
            Self::Id(id) => ("id = ?", values![id]),
            Self::Kind(kind) => ("kind = ?", values![kind]),
            Self::Webhook(id) => ("webhook = ?", values![id]),
            Self::OlderThan(time) => ("created_at < ?", values![time]),
        }
    }
}

/// MySQL takes a limit, and the table that is being changed, only in a derived table.
fn some_letters(test: &str) -> String {
    let few = format!("SELECT id FROM {{ns}}dead_letters WHERE {test} LIMIT {CHANGE_AT_ONCE}");
    format!("WHERE id IN (SELECT id FROM ({few}) few)")
}

fn page(what: &str, (test, mut values): Test, after: After, limit: usize) -> (String, Vec<Value>) {
    let (time, id) = after.unwrap_or((i64::MAX, String::new()));
    values.extend(values![time, time, id, limit]);
    let rest = "created_at <= ? AND (created_at < ? OR id < ?) ORDER BY created_at DESC, id DESC";
    (format!("SELECT {what} WHERE {test} AND {rest} LIMIT ?"), values)
}

async fn insert<S: Sql>(db: &S, table: &str, rows: Vec<Vec<Value>>) -> StoreResult<u64> {
    let mut added = 0;
    for rows in rows.chunks(INSERT_AT_ONCE) {
        let places =
            vec![format!("({})", vec!["?"; rows[0].len()].join(",")); rows.len()].join(",");
        let sql = format!("{} INTO {{ns}}{table} VALUES {places}", S::INSERT_ABSENT);
        added += db.change(&sql, rows.concat()).await?;
    }
    Ok(added)
}

async fn select<R: DeserializeOwned, T>(
    db: &impl Sql,
    sql: &str,
    values: Vec<Value>,
    read: impl Fn(R) -> Option<T>,
) -> StoreResult<Vec<T>> {
    let rows = db.select(sql, values).await?.into_iter();
    let rows: Option<_> = rows.map(|row| read(serde_json::from_value(row).ok()?)).collect();
    rows.ok_or_else(|| StoreError::Failed("a stored row is damaged".into()))
}

fn letter((retrying, body): (u8, String)) -> Option<DeadLetter> {
    Some(DeadLetter { retrying: retrying == 1, ..parse(body)? })
}

fn text(value: &impl Serialize) -> String {
    json!(value).to_string()
}

fn parse<T: DeserializeOwned>(text: String) -> Option<T> {
    serde_json::from_str(&text).ok()
}
