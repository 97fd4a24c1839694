//! Accounts in an SQLite file.

mod preferences;
mod records;
mod rows;
mod schema;

use std::path::Path;

use async_trait::async_trait;
use braid_domain::{
    Event, Login, Preference, Profile, Revised, Revision, State, TokenHash, UserKey,
};
use braid_journal::{Batch, SqliteJournal};
use braid_sqlite::Sqlite;
use braid_store::{Namespace, Outcome, Store, StoreResult};
use rusqlite::{Connection, OptionalExtension, Params, Result, Row};

use self::{
    rows::{
        change, end_logins, find_profile, fingerprint, has_skeleton, import, insert_skeletons, key,
        login, profile, queue_purge, sign_up,
    },
    schema::MIGRATIONS,
};
use crate::{
    Account, AccountStore, Change, Credentials, Fingerprint, Password, ProfileChange, Purge,
    Record, RecordQuery, Session,
    columns::{
        ACTIVE, DELETED, EXPIRED_AT_ONCE, LOGIN, OF_USER, PROFILE, SESSIONS, check_key,
        first_revision, row_limit, session, start, start_token, tie_to_key,
    },
    revise, skeletons,
};

/// The embedded account store.
pub struct SqliteAccounts {
    db: Sqlite,
    fingerprint: Fingerprint,
}

impl SqliteAccounts {
    pub fn new(folder: &Path, namespace: &Namespace, fingerprint: Fingerprint) -> Self {
        Self { db: Sqlite::new(folder, namespace, "accounts"), fingerprint }
    }

    /// Runs a write that adds accounts, unless the store has another key. Gives their number and events.
    async fn add(
        &self,
        accounts: Vec<Account>,
        with_events: bool,
        add_one: impl Fn(&Connection, &Account, Revision) -> Result<bool> + Send + 'static,
    ) -> StoreResult<(u64, Option<Batch>)> {
        let (ours, skeletons) = (self.fingerprint, skeletons::rows(&accounts));
        let write = move |db: &Connection| {
            let recorded = fingerprint(db)?;
            if let Err(refusal) = check_key(recorded.as_deref(), &ours) {
                return Ok(Err(refusal));
            }
            let (mut added, mut events) = (0, Vec::new());
            for account in &accounts {
                let revision = first_revision(account, with_events);
                if add_one(db, account, revision)? {
                    added += 1;
                    let event =
                        || Event::Account(Revised { value: account.profile.clone(), revision });
                    events.extend(with_events.then(event));
                }
            }
            if added > 0 {
                insert_skeletons(db, &skeletons)?;
            }
            if recorded.is_none() && added > 0 && tie_to_key(&accounts) {
                change(db, "UPDATE meta SET fingerprint = ?", [ours])?;
            }
            let batch = (!events.is_empty()).then(|| SqliteJournal::append_in(db, events));
            Ok(Ok((added, batch.transpose()?)))
        };
        self.db.write(write).await?
    }

    /// Runs one statement, and gives whether it changed a row.
    async fn change(&self, sql: String, params: impl Params + Send + 'static) -> StoreResult<bool> {
        self.db.write(move |db| change(db, &sql, params)).await
    }

    async fn rows<T: Send + 'static>(
        &self,
        sql: String,
        params: impl Params + Send + 'static,
        read: fn(&Row) -> Result<T>,
    ) -> StoreResult<Vec<T>> {
        self.db.read(move |db| db.prepare_cached(&sql)?.query_map(params, read)?.collect()).await
    }
}

#[async_trait]
impl Store for SqliteAccounts {
    fn engine(&self) -> &'static str {
        braid_sqlite::ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        self.db.migrate(MIGRATIONS).await?;
        SqliteJournal::prepare_in(&self.db).await?;
        check_key(self.db.read(fingerprint).await?.as_deref(), &self.fingerprint)?;
        if self.db.read(|db| has_skeleton(db, skeletons::FILLED)).await? {
            return Ok(());
        }
        skeletons::fill(self, |rows| self.db.write(move |db| insert_skeletons(db, &rows))).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.db.read(|_| Ok(())).await
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.db.check_writable().await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.db.erase()
    }
}

#[async_trait]
impl AccountStore for SqliteAccounts {
    async fn profiles(&self, mut users: Vec<UserKey>) -> StoreResult<Vec<Revised<Profile>>> {
        users.sort_unstable();
        users.dedup();
        let read = move |db: &Connection| {
            users.iter().filter_map(|user| find_profile(db, user).transpose()).collect()
        };
        self.db.read(read).await
    }

    async fn search(
        &self,
        prefix: String,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>> {
        // No UTF-8 holds the byte FF. SQLite seeks by one lower bound only, so it gets the higher.
        let sql = format!(
            "SELECT {PROFILE} FROM users
             WHERE user_key >= max(?1, ?2) AND user_key <> ?2 AND user_key < ?1 || x'ff'
               AND state = {ACTIVE}
             ORDER BY user_key LIMIT ?3"
        );
        self.rows(sql, (prefix, start(&after).to_owned(), row_limit(limit)), profile).await
    }

    async fn create(&self, account: Account, invite: Option<String>) -> StoreResult<Option<Batch>> {
        let add = move |db: &Connection, account: &Account, revision| match &invite {
            Some(id) => Ok(records::is_open(db, id)?
                && sign_up(db, account, revision)?
                && records::set_open(db, id, false)?),
            None => sign_up(db, account, revision),
        };
        Ok(self.add(vec![account], true, add).await?.1)
    }

    async fn update(
        &self,
        user: UserKey,
        new: ProfileChange,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>> {
        let write = move |db: &Connection| {
            let new = match revise::changed(find_profile(db, &user)?, new, revision) {
                Ok(new) => new,
                Err(refusal) => return Ok(refusal),
            };
            let sql = "UPDATE users SET avatar_url = ?, bio = ?, display_name = ?, revision = ?
                       WHERE user_key = ?";
            let Profile { avatar_url, bio, display_name, .. } = &new.value;
            change(
                db,
                sql,
                (avatar_url, bio, display_name, new.revision.cast_signed(), user.as_str()),
            )?;
            SqliteJournal::append_in(db, vec![Event::Account(new)]).map(Outcome::Written)
        };
        self.db.write(write).await
    }

    async fn set_preference(
        &self,
        preference: Preference,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>> {
        self.db.write(move |db| preferences::set(db, preference, revision)).await
    }

    async fn credentials(&self, user: UserKey) -> StoreResult<Option<Credentials>> {
        let sql = format!(
            "SELECT password, version, suspended_until FROM users WHERE user_key = ? AND state = {ACTIVE}"
        );
        let read = |row: &Row| {
            Ok(Credentials {
                password: row.get(0)?,
                version: row.get(1)?,
                suspended_until: row.get(2)?,
            })
        };
        Ok(self.rows(sql, [user.to_string()], read).await?.pop())
    }

    async fn set_password(
        &self,
        user: UserKey,
        password: Password,
        version: u32,
        keep: Option<TokenHash>,
    ) -> StoreResult<Option<Batch>> {
        let write = move |db: &Connection| {
            let sql = format!(
                "UPDATE users SET password = ?, version = version + 1
                 WHERE user_key = ? AND state = {ACTIVE} AND version = ?"
            );
            if !change(db, &sql, (password.to_bytes(), user.as_str(), version))? {
                return Ok(None);
            }
            records::close_resets(db, &user)?;
            SqliteJournal::append_in(db, end_logins(db, &user, keep)?).map(Some)
        };
        self.db.write(write).await
    }

    async fn wrap_password(
        &self,
        user: UserKey,
        keyed: [u8; 32],
        wrapped: Password,
    ) -> StoreResult<()> {
        let sql = "UPDATE users SET password = ? WHERE user_key = ? AND password = ?";
        self.change(sql.into(), (wrapped.to_bytes(), user.to_string(), keyed)).await.map(drop)
    }

    async fn unwrapped(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<(UserKey, [u8; 32])>> {
        let sql = "SELECT user_key, password FROM users INDEXED BY unwrapped
                   WHERE length(password) = 32 AND user_key > ? ORDER BY user_key LIMIT ?";
        let params = (start(&after).to_owned(), row_limit(limit));
        self.rows(sql.into(), params, |row| Ok((key(row)?, row.get(1)?))).await
    }

    async fn count_unwrapped(&self) -> StoreResult<u64> {
        let sql = "SELECT count(*) FROM users INDEXED BY unwrapped WHERE length(password) = 32";
        self.db.read(move |db| db.query_row(sql, [], |row| row.get(0))).await.map(i64::unsigned_abs)
    }

    async fn create_login(
        &self,
        login: Login,
        version: u32,
        user_agent: String,
    ) -> StoreResult<Option<Batch>> {
        let sql = format!(
            "INSERT INTO logins SELECT ?, user_key, ?, ?, ? FROM users
             WHERE user_key = ? AND state = {ACTIVE} AND suspended_until IS NULL AND version = ?"
        );
        let write = move |db: &Connection| {
            if !change(
                db,
                &sql,
                (
                    login.token,
                    login.expires_at,
                    braid_domain::now(),
                    user_agent,
                    login.user.as_str(),
                    version,
                ),
            )? {
                return Ok(None);
            }
            SqliteJournal::append_in(db, vec![Event::LoggedIn(login)]).map(Some)
        };
        self.db.write(write).await
    }

    async fn sessions(
        &self,
        user: UserKey,
        (expiry, token): (i64, TokenHash),
        limit: usize,
    ) -> StoreResult<Vec<Session>> {
        let sql = format!("SELECT {SESSIONS} FROM logins WHERE {OF_USER}");
        let params = (user.to_string(), braid_domain::now(), expiry, token, row_limit(limit));
        self.rows(sql, params, |row| row.try_into().map(session)).await
    }

    async fn act(
        &self,
        change: Option<Change>,
        records: Vec<Record>,
    ) -> StoreResult<Outcome<Batch>> {
        self.db.write(move |db| records::act(db, change, &records)).await
    }

    async fn record(&self, id: String) -> StoreResult<Option<Record>> {
        Ok(self.rows(format!("{} id = ?", records::SELECT), [id], records::read).await?.pop())
    }

    async fn records(&self, query: RecordQuery) -> StoreResult<Vec<Record>> {
        let (filter, params) = query.sql();
        self.rows(format!("{} {filter}", records::SELECT), params, records::read).await
    }

    async fn insert_absent_records(&self, records: Vec<Record>) -> StoreResult<u64> {
        self.db.write(move |db| records::add(db, &records, &mut Vec::new())).await
    }

    async fn scan_records(&self, after: Option<Record>, limit: usize) -> StoreResult<Vec<Record>> {
        let params = (after.map(|record| record.id).unwrap_or_default(), row_limit(limit));
        self.rows(format!("{} id > ? ORDER BY id LIMIT ?", records::SELECT), params, records::read)
            .await
    }

    async fn login(&self, token: TokenHash) -> StoreResult<Option<Login>> {
        let sql = format!("SELECT {LOGIN} FROM logins WHERE token = ?");
        Ok(self.rows(sql, [token], login).await?.pop())
    }

    async fn delete_login(&self, login: Login) -> StoreResult<Batch> {
        let write = move |db: &Connection| {
            change(db, "DELETE FROM logins WHERE token = ?", [login.token])?;
            SqliteJournal::append_in(db, vec![Event::LoggedOut(login)])
        };
        self.db.write(write).await
    }

    async fn delete_expired_logins(&self, now: i64) -> StoreResult<()> {
        let sql = format!(
            "DELETE FROM logins WHERE token IN
             (SELECT token FROM logins WHERE expires_at <= ? LIMIT {EXPIRED_AT_ONCE})"
        );
        self.change(sql, [now]).await.map(drop)
    }

    async fn mark_deleted(&self, user: UserKey, now: i64) -> StoreResult<Option<Batch>> {
        let write = move |db: &Connection| {
            let Some(mut profile) = find_profile(db, &user)? else { return Ok(None) };
            let mut events = Vec::new();
            if profile.value.state != State::Deleted {
                profile = revise::deleted(profile);
                let sql = format!(
                    "UPDATE users
                     SET state = {DELETED}, avatar_url = '', bio = '', display_name = '', password = x'',
                         role = 0, suspended_until = NULL, created_at = NULL, revision = ?
                     WHERE user_key = ?"
                );
                change(db, &sql, (profile.revision.cast_signed(), user.as_str()))?;
                change(db, "DELETE FROM preferences WHERE user_key = ?", [user.as_str()])?;
                events = end_logins(db, &user, None)?;
                queue_purge(db, &user, now)?;
            }
            events.push(Event::Account(profile));
            SqliteJournal::append_in(db, events).map(Some)
        };
        self.db.write(write).await
    }

    async fn claim_purge(&self, now: i64, until: i64) -> StoreResult<Option<Purge>> {
        let write = move |db: &Connection| {
            let sql = "SELECT user_key, deleted_at FROM deletions
                       WHERE claimed_until IS NULL OR claimed_until <= ?
                       ORDER BY deleted_at, user_key LIMIT 1";
            let read = |row: &Row| Ok(Purge { user: key(row)?, deleted_at: row.get(1)? });
            let purge = db.prepare_cached(sql)?.query_row([now], read).optional()?;
            if let Some(purge) = &purge {
                let sql = "UPDATE deletions SET claimed_until = ? WHERE user_key = ?";
                change(db, sql, (until, purge.user.as_str()))?;
            }
            Ok(purge)
        };
        self.db.write(write).await
    }

    async fn renew_purge(&self, user: UserKey, until: i64) -> StoreResult<()> {
        let sql = "UPDATE deletions SET claimed_until = ? WHERE user_key = ?";
        self.change(sql.into(), (until, user.to_string())).await.map(drop)
    }

    async fn finish_purge(&self, user: UserKey) -> StoreResult<()> {
        let sql = "DELETE FROM deletions WHERE user_key = ?";
        self.change(sql.into(), [user.to_string()]).await.map(drop)
    }

    async fn insert_absent(
        &self,
        mut accounts: Vec<Account>,
        with_events: bool,
    ) -> StoreResult<u64> {
        accounts.sort_unstable_by(|a, b| a.profile.key.cmp(&b.profile.key));
        Ok(self.add(accounts, with_events, import).await?.0)
    }

    async fn scan(&self, after: Option<UserKey>, limit: usize) -> StoreResult<Vec<Account>> {
        let sql = format!(
            "SELECT {PROFILE}, origin, password FROM users
             WHERE user_key > ? ORDER BY user_key LIMIT ?"
        );
        let read = |row: &Row| {
            Ok(Account {
                profile: profile(row)?.value,
                origin: row.get(10)?,
                password: row.get(11)?,
            })
        };
        self.rows(sql, (start(&after).to_owned(), row_limit(limit)), read).await
    }

    async fn scan_profiles(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>> {
        let sql =
            format!("SELECT {PROFILE} FROM users WHERE user_key > ? ORDER BY user_key LIMIT ?");
        self.rows(sql, (start(&after).to_owned(), row_limit(limit)), profile).await
    }

    async fn insert_absent_preferences(&self, preferences: Vec<Preference>) -> StoreResult<u64> {
        self.db.write(move |db| preferences::insert_absent(db, &preferences)).await
    }

    async fn scan_preferences(
        &self,
        after: Option<Preference>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Preference>>> {
        self.db.read(move |db| preferences::scan(db, after, limit)).await
    }

    async fn scan_logins(&self, after: Option<TokenHash>, limit: usize) -> StoreResult<Vec<Login>> {
        let sql = format!("SELECT {LOGIN} FROM logins WHERE token > ? ORDER BY token LIMIT ?");
        self.rows(sql, (start_token(after), row_limit(limit)), login).await
    }
}
