//! Adds accounts, one or thousands, under the key that the store is tied to.

use std::collections::HashSet;

use braid_domain::{Event, State, UserKey, UserName};
use braid_journal::Batch;
use braid_mysql::{begin, change, error, in_lists, repeated, select};
use braid_store::StoreResult;
use mysql_async::{Transaction, prelude::Queryable};

use super::{MySqlAccounts, rows};
use crate::{
    Account,
    columns::{PROFILE, RESERVED, check_key, tie_to_key},
    skeletons,
};

/// At most 2.5 MB, which fits the smallest usual `max_allowed_packet`.
const ROWS_AT_ONCE: usize = 512;

#[derive(PartialEq, Eq)]
pub enum Adding {
    /// A stored name in any state is in the way, and so is one that looks alike. So is an invitation that is not open.
    SignUp { invite: Option<String> },
    /// An active account takes the place of a reserved name.
    Import { with_events: bool },
}

impl MySqlAccounts {
    /// Adds those that are absent as one write, and gives their number and their events.
    pub(super) async fn add(
        &self,
        mut accounts: Vec<Account>,
        adding: Adding,
    ) -> StoreResult<(u64, Option<Batch>)> {
        let with_events = adding != Adding::Import { with_events: false };
        // Key order fills the index page by page, and keeps two imports from deadlocking.
        accounts.sort_unstable_by(|a, b| a.profile.key.cmp(&b.profile.key));
        let ties = tie_to_key(&accounts);
        let skeletons = skeletons::rows(&accounts);
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        // Sign-ups queue for this lock, so that each sees the names of those before it. An import
        // needs it only until there is a fingerprint, which never changes.
        let tied = (matches!(adding, Adding::Import { .. }) && self.is_tied(&mut db, "").await?)
            || self.is_tied(&mut db, "FOR UPDATE").await?;
        if let Adding::SignUp { invite } = &adding {
            let is_invited = match invite {
                Some(id) => self.set_open(&mut db, id, false).await?,
                None => true,
            };
            if !is_invited || self.is_taken(&mut db, &accounts[0].profile.name).await? {
                return db.rollback().await.map(|()| (0, None)).map_err(error);
            }
        } else {
            self.release_names(&mut db, &accounts).await?;
        }
        let mut new = Vec::new();
        if with_events {
            new = accounts.iter().map(|account| account.profile.key.clone()).collect();
            let stored = self.profiles_in(&mut db, &new).await?;
            let stored: HashSet<_> = stored.into_iter().map(|it| it.value.key).collect();
            new.retain(|key| !stored.contains(key));
        }
        let (deleted, others): (Vec<_>, Vec<_>) =
            accounts.into_iter().partition(|account| account.profile.state == State::Deleted);
        let mut added = self.insert(&mut db, &others, with_events).await?;
        for account in &deleted {
            if self.insert(&mut db, std::slice::from_ref(account), with_events).await? > 0 {
                self.queue_purge(&mut db, &account.profile.key, braid_domain::now()).await?;
                added += 1;
            }
        }
        if added > 0 {
            self.insert_skeletons(&mut db, &skeletons).await?;
        }
        if !tied && ties && added > 0 {
            let sql = format!("UPDATE {}_meta SET fingerprint = ?", self.ns);
            change(&mut db, sql, (self.fingerprint,)).await?;
        }
        if new.is_empty() {
            return db.commit().await.map(|()| (added, None)).map_err(error);
        }
        // They are read back, since another writer may have taken one of the names meanwhile.
        let events = self.profiles_in(&mut db, &new).await?.into_iter().map(Event::Account);
        Ok((added, Some(self.commit(db, events.collect()).await?)))
    }

    /// Whether the store is tied to this key. If it is tied to another, it is refused.
    pub(super) async fn is_tied(&self, db: &mut impl Queryable, lock: &str) -> StoreResult<bool> {
        let sql = format!("SELECT fingerprint FROM {}_meta {lock}", self.ns);
        let recorded: Option<Vec<u8>> = select(db, sql, (), Some).await?.pop().flatten();
        check_key(recorded.as_deref(), &self.fingerprint)?;
        Ok(recorded.is_some())
    }

    pub(super) async fn queue_purge(
        &self,
        db: &mut Transaction<'_>,
        user: &UserKey,
        now: i64,
    ) -> StoreResult<()> {
        let sql = format!("INSERT INTO {}_deletions VALUES (?, ?, NULL)", self.ns);
        change(db, sql, (user.as_str(), now)).await.map(drop)
    }

    /// Whether a stored name looks like this one.
    async fn is_taken(&self, db: &mut Transaction<'_>, name: &UserName) -> StoreResult<bool> {
        let (rows, keys) = skeletons::alike(name);
        for (list, keys) in in_lists(&keys, |key| key.as_str().into()) {
            let sql = format!(
                "SELECT 1 FROM {}_users FORCE INDEX (PRIMARY) WHERE user_key IN ({list}) LIMIT 1",
                self.ns
            );
            if !select(db, sql, keys, Some::<u8>).await?.is_empty() {
                return Ok(true);
            }
        }
        self.has_skeleton(db, &rows).await
    }

    pub(super) async fn has_skeleton(
        &self,
        db: &mut impl Queryable,
        rows: &[skeletons::Row],
    ) -> StoreResult<bool> {
        let list = repeated("?", rows.len());
        let sql = format!("SELECT 1 FROM {}_skeletons WHERE digest IN ({list})", self.ns);
        Ok(!select(db, sql, rows.to_vec(), Some::<u8>).await?.is_empty())
    }

    pub(super) async fn insert_skeletons(
        &self,
        db: &mut impl Queryable,
        rows: &[skeletons::Row],
    ) -> StoreResult<()> {
        for (_, digests) in in_lists(rows, |&row| row.into()) {
            let sql = format!(
                "INSERT INTO {}_skeletons VALUES {} ON DUPLICATE KEY UPDATE digest = digest",
                self.ns,
                repeated("(?)", digests.len())
            );
            change(db, sql, digests).await?;
        }
        Ok(())
    }

    async fn release_names(
        &self,
        db: &mut Transaction<'_>,
        accounts: &[Account],
    ) -> StoreResult<()> {
        let active: Vec<_> = accounts
            .iter()
            .filter(|account| account.profile.state == State::Active)
            .map(|account| &account.profile.key)
            .collect();
        for (list, keys) in rows::key_lists(&active) {
            let sql = format!(
                "DELETE FROM {}_users WHERE user_key IN ({list}) AND state = {RESERVED}",
                self.ns
            );
            change(db, sql, keys).await?;
        }
        Ok(())
    }

    async fn insert(
        &self,
        db: &mut Transaction<'_>,
        mut accounts: &[Account],
        with_events: bool,
    ) -> StoreResult<u64> {
        let mut added = 0;
        while let Some(power) = accounts.len().min(ROWS_AT_ONCE).checked_ilog2() {
            let (batch, rest) = accounts.split_at(1 << power);
            // INSERT IGNORE would also cut a value that is too long, without an error.
            let sql = format!(
                "INSERT INTO {}_users ({PROFILE}, origin, password) VALUES {}
                 ON DUPLICATE KEY UPDATE state = state",
                self.ns,
                repeated("(?,?,?,?,?,?,?,?,?,?,?,?)", batch.len())
            );
            let values: Vec<_> =
                batch.iter().flat_map(|it| rows::values(it, with_events)).collect();
            added += change(db, sql, values).await?;
            accounts = rest;
        }
        Ok(added)
    }
}
