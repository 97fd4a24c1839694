//! Records, and the changes that are made with them.

use braid_domain::{Event, Profile, UserKey};
use braid_journal::Batch;
use braid_mysql::{begin, change, error, select};
use braid_store::{Outcome, StoreResult};
use mysql_async::{Params, Transaction};

use super::MySqlAccounts;
use crate::{Change, Kind, Record, columns::role_code, revise};

impl MySqlAccounts {
    pub(super) async fn change_with_records(
        &self,
        wanted: Option<Change>,
        records: &[Record],
    ) -> StoreResult<Outcome<Batch>> {
        let (mut db, mut events) = (self.pool.writer().await?, Vec::new());
        let mut db = begin(&mut db).await?;
        if let Some(wanted) = wanted
            && let Some(refusal) = self.make(&mut db, wanted, &mut events).await?
        {
            return db.rollback().await.map(|()| refusal).map_err(error);
        }
        self.add_records(&mut db, records, &mut events).await?;
        self.commit(db, events).await.map(Outcome::Written)
    }

    /// Gives how many were absent.
    pub(super) async fn add_records(
        &self,
        db: &mut Transaction<'_>,
        records: &[Record],
        events: &mut Vec<Event>,
    ) -> StoreResult<u64> {
        let sql = format!(
            "INSERT INTO {}_records VALUES (?, ?, ?, ?, ?) ON DUPLICATE KEY UPDATE id = id",
            self.ns
        );
        let mut added = 0;
        for record in records {
            if change(db, sql.clone(), record.columns()).await? > 0 {
                events.extend(self.match_login(db, record).await?);
                added += 1;
            }
        }
        Ok(added)
    }

    /// Gives whether that changed it.
    pub(super) async fn set_open(
        &self,
        db: &mut Transaction<'_>,
        id: &str,
        open: bool,
    ) -> StoreResult<bool> {
        let sql = format!("UPDATE {}_records SET open = ? WHERE id = ? AND open = ?", self.ns);
        Ok(change(db, sql, (open, id, !open)).await? > 0)
    }

    pub(super) async fn close_resets(
        &self,
        db: &mut Transaction<'_>,
        user: &UserKey,
    ) -> StoreResult<()> {
        let sql = format!(
            "UPDATE {}_records FORCE INDEX (by_owner) SET open = 0 WHERE owner = ? AND kind = ?",
            self.ns
        );
        change(db, sql, (user.as_str(), Kind::Reset as u8)).await.map(drop)
    }

    pub(super) async fn records_where(
        &self,
        filter: &str,
        params: impl Into<Params> + Send,
    ) -> StoreResult<Vec<Record>> {
        let sql = format!("SELECT open, record FROM {}_records WHERE {filter}", self.ns);
        select(&mut self.db().await?, sql, params, Record::read).await
    }

    /// Gives the refusal, if there is one.
    async fn make(
        &self,
        db: &mut Transaction<'_>,
        wanted: Change,
        events: &mut Vec<Event>,
    ) -> StoreResult<Option<Outcome<Batch>>> {
        match wanted {
            Change::Record(record) => {
                if !self.set_open(db, &record.id, record.open).await? {
                    return Ok(Some(Outcome::Missing));
                }
                events.extend(self.match_login(db, &record).await?);
            }
            Change::Account(user, standing, revision) => {
                let stored = self.lock_profile(db, &user).await?;
                let new = match revise::with_standing(stored, standing, revision) {
                    Ok(new) => new,
                    Err(refusal) => return Ok(Some(refusal)),
                };
                let Profile { role, suspended_until, .. } = new.value;
                let sql = format!(
                    "UPDATE {}_users SET role = ?, suspended_until = ?, revision = ? WHERE user_key = ?",
                    self.ns
                );
                change(db, sql, (role_code(role), suspended_until, new.revision, user.as_str()))
                    .await?;
                if suspended_until.is_some() {
                    events.extend(self.end_logins(db, &user, None).await?);
                }
                events.push(Event::Account(new));
            }
        }
        Ok(None)
    }

    /// Has a key's login stand while its record is open.
    async fn match_login(
        &self,
        db: &mut Transaction<'_>,
        record: &Record,
    ) -> StoreResult<Option<Event>> {
        let Some(login) = record.login() else { return Ok(None) };
        if record.open {
            let sql = format!("INSERT INTO {}_logins VALUES (?, '', ?, NULL, '')", self.ns);
            change(db, sql, (login.token, login.expires_at)).await?;
            Ok(Some(Event::LoggedIn(login)))
        } else {
            change(db, format!("DELETE FROM {}_logins WHERE token = ?", self.ns), (login.token,))
                .await?;
            Ok(Some(Event::LoggedOut(login)))
        }
    }
}
