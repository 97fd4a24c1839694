//! Accounts in MySQL.

mod add;
mod preferences;
mod records;
mod rows;
mod schema;

use async_trait::async_trait;
use braid_domain::{
    Event, Login, Preference, Profile, Revised, Revision, State, TokenHash, UserKey,
};
use braid_journal::{Batch, MySqlJournal};
use braid_mysql::{ENGINE, Pool, begin, change, error, select};
use braid_store::{Namespace, Outcome, Server, Store, StoreResult};
use mysql_async::{Conn, Transaction, prelude::Queryable};

use self::{add::Adding, schema::SCHEMA};
use crate::{
    Account, AccountStore, Change, Credentials, Fingerprint, Password, ProfileChange, Purge,
    Record, RecordQuery, Session,
    columns::{
        ACTIVE, DELETED, EXPIRED_AT_ONCE, LOGIN, OF_USER, PROFILE, SESSIONS, row_limit, session,
        start, start_token,
    },
    revise, skeletons,
};

/// The account store on a MySQL server.
pub struct MySqlAccounts {
    pool: Pool,
    ns: Namespace,
    fingerprint: Fingerprint,
}

impl MySqlAccounts {
    pub fn new(server: &Server, fingerprint: Fingerprint) -> StoreResult<Self> {
        let pool = Pool::new(braid_mysql::options(server)?);
        Ok(Self { pool, ns: server.namespace.clone(), fingerprint })
    }

    async fn db(&self) -> StoreResult<Conn> {
        self.pool.reader().await
    }

    async fn commit(&self, db: Transaction<'_>, events: Vec<Event>) -> StoreResult<Batch> {
        MySqlJournal::commit_with(db, &self.ns, events).await
    }

    async fn profiles_in(
        &self,
        db: &mut impl Queryable,
        users: &[UserKey],
    ) -> StoreResult<Vec<Revised<Profile>>> {
        let mut users: Vec<_> = users.iter().collect();
        users.sort_unstable();
        users.dedup();
        let mut profiles = Vec::new();
        for (list, keys) in rows::key_lists(&users) {
            let sql = format!(
                "SELECT {PROFILE} FROM {}_users FORCE INDEX (PRIMARY) WHERE user_key IN ({list})",
                self.ns
            );
            profiles.extend(select(db, sql, keys, rows::profile).await?);
        }
        Ok(profiles)
    }

    async fn lock_profile(
        &self,
        db: &mut Transaction<'_>,
        user: &UserKey,
    ) -> StoreResult<Option<Revised<Profile>>> {
        let sql = format!("SELECT {PROFILE} FROM {}_users WHERE user_key = ? FOR UPDATE", self.ns);
        Ok(select(db, sql, (user.as_str(),), rows::profile).await?.pop())
    }

    /// The caller holds the account's lock, so no login is added meanwhile.
    async fn end_logins(
        &self,
        db: &mut Transaction<'_>,
        user: &UserKey,
        keep: Option<TokenHash>,
    ) -> StoreResult<Vec<Event>> {
        let logins = format!("FROM {}_logins WHERE user_key = ? AND NOT (token <=> ?)", self.ns);
        let params = (user.as_str(), keep);
        let ended = select(db, format!("SELECT {LOGIN} {logins}"), params, rows::login).await?;
        if !ended.is_empty() {
            change(db, format!("DELETE {logins}"), params).await?;
        }
        Ok(ended.into_iter().map(Event::LoggedOut).collect())
    }
}

#[async_trait]
impl Store for MySqlAccounts {
    fn engine(&self) -> &'static str {
        ENGINE
    }

    async fn prepare(&self) -> StoreResult<()> {
        let mut db = self.db().await?;
        SCHEMA.prepare(&mut db, self.pool.options(), &self.ns).await?;
        MySqlJournal::prepare_in(&mut db, self.pool.options(), &self.ns).await?;
        self.is_tied(&mut db, "").await?;
        if self.has_skeleton(&mut db, &[skeletons::FILLED]).await? {
            return Ok(());
        }
        drop(db);
        let insert = |rows: Vec<_>| async move {
            self.insert_skeletons(&mut self.pool.writer().await?, &rows).await
        };
        skeletons::fill(self, insert).await
    }

    async fn ping(&self) -> StoreResult<()> {
        self.db().await?.ping().await.map_err(error)
    }

    async fn check_writable(&self) -> StoreResult<()> {
        self.pool.writer().await.map(drop)
    }

    async fn erase(&self) -> StoreResult<()> {
        let (ns, mut db) = (&self.ns, self.db().await?);
        let sql = format!(
            "DROP TABLE IF EXISTS {ns}_users, {ns}_logins, {ns}_deletions, {ns}_skeletons, {ns}_preferences, {ns}_records,
                {ns}_accounts, {ns}_sessions, {ns}_purges, {ns}_meta"
        );
        db.query_drop(sql).await.map_err(error)?;
        MySqlJournal::erase_in(&mut db, ns).await
    }
}

#[async_trait]
impl AccountStore for MySqlAccounts {
    async fn profiles(&self, users: Vec<UserKey>) -> StoreResult<Vec<Revised<Profile>>> {
        self.profiles_in(&mut self.db().await?, &users).await
    }

    async fn search(
        &self,
        prefix: String,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>> {
        let sql = format!(
            "SELECT {PROFILE} FROM {}_users
             WHERE user_key >= ? AND user_key < ? AND user_key > ? AND state = {ACTIVE}
             ORDER BY user_key LIMIT ?",
            self.ns
        );
        // No UTF-8 holds the byte FF.
        let end = [prefix.as_bytes(), &[0xff]].concat();
        let params = (prefix, end, start(&after), row_limit(limit));
        select(&mut self.db().await?, sql, params, rows::profile).await
    }

    async fn create(&self, account: Account, invite: Option<String>) -> StoreResult<Option<Batch>> {
        let (added, batch) = self.add(vec![account], Adding::SignUp { invite }).await?;
        Ok(batch.filter(|_| added > 0))
    }

    async fn update(
        &self,
        user: UserKey,
        new: ProfileChange,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>> {
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        let new = match revise::changed(self.lock_profile(&mut db, &user).await?, new, revision) {
            Ok(new) => new,
            Err(refusal) => return db.rollback().await.map(|()| refusal).map_err(error),
        };
        let sql = format!(
            "UPDATE {}_users SET avatar_url = ?, bio = ?, display_name = ?, revision = ?
             WHERE user_key = ?",
            self.ns
        );
        let Profile { avatar_url, bio, display_name, .. } = &new.value;
        let params = (avatar_url, bio, display_name, new.revision, user.as_str());
        change(&mut db, sql, params).await?;
        self.commit(db, vec![Event::Account(new)]).await.map(Outcome::Written)
    }

    async fn set_preference(
        &self,
        preference: Preference,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>> {
        self.choose(preference, revision).await
    }

    async fn credentials(&self, user: UserKey) -> StoreResult<Option<Credentials>> {
        let sql = format!(
            "SELECT password, version, suspended_until FROM {}_users WHERE user_key = ? AND state = {ACTIVE}",
            self.ns
        );
        let read = |(password, version, suspended_until): (Vec<u8>, _, _)| {
            Some(Credentials {
                password: Password::from_bytes(&password)?,
                version,
                suspended_until,
            })
        };
        Ok(select(&mut self.db().await?, sql, (user.as_str(),), read).await?.pop())
    }

    async fn set_password(
        &self,
        user: UserKey,
        password: Password,
        version: u32,
        keep: Option<TokenHash>,
    ) -> StoreResult<Option<Batch>> {
        let sql = format!(
            "UPDATE {}_users SET password = ?, version = version + 1
             WHERE user_key = ? AND state = {ACTIVE} AND version = ?",
            self.ns
        );
        let params = (password.to_bytes(), user.as_str(), version);
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        if change(&mut db, sql, params).await? == 0 {
            return db.rollback().await.map(|()| None).map_err(error);
        }
        self.close_resets(&mut db, &user).await?;
        let events = self.end_logins(&mut db, &user, keep).await?;
        self.commit(db, events).await.map(Some)
    }

    async fn wrap_password(
        &self,
        user: UserKey,
        keyed: [u8; 32],
        wrapped: Password,
    ) -> StoreResult<()> {
        let sql = format!(
            "UPDATE {}_users SET password = ? WHERE user_key = ? AND password = ?",
            self.ns
        );
        let params = (wrapped.to_bytes(), user.as_str(), keyed);
        change(&mut self.pool.writer().await?, sql, params).await.map(drop)
    }

    async fn unwrapped(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<(UserKey, [u8; 32])>> {
        let sql = format!(
            "SELECT user_key, password FROM {}_users FORCE INDEX (unwrapped)
             WHERE unwrapped = 1 AND user_key > ? ORDER BY user_key LIMIT ?",
            self.ns
        );
        let read = |(user, keyed): (String, [u8; 32])| Some((UserKey::stored(user), keyed));
        select(&mut self.db().await?, sql, (start(&after), row_limit(limit)), read).await
    }

    async fn count_unwrapped(&self) -> StoreResult<u64> {
        let sql = format!("SELECT COUNT(*) FROM {}_users WHERE unwrapped = 1", self.ns);
        Ok(select(&mut self.db().await?, sql, (), Some).await?.pop().unwrap_or(0))
    }

    async fn create_login(
        &self,
        login: Login,
        version: u32,
        user_agent: String,
    ) -> StoreResult<Option<Batch>> {
        // The shared lock puts this wholly before or after a change of password or a deletion.
        let sql = format!(
            "INSERT INTO {ns}_logins SELECT ?, user_key, ?, ?, ? FROM {ns}_users
             WHERE user_key = ? AND state = {ACTIVE} AND suspended_until IS NULL AND version = ? FOR SHARE",
            ns = self.ns
        );
        let params = (
            login.token,
            login.expires_at,
            braid_domain::now(),
            user_agent,
            login.user.as_str(),
            version,
        );
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        if change(&mut db, sql, params).await? == 0 {
            return db.rollback().await.map(|()| None).map_err(error);
        }
        self.commit(db, vec![Event::LoggedIn(login)]).await.map(Some)
    }

    async fn sessions(
        &self,
        user: UserKey,
        (expiry, token): (i64, TokenHash),
        limit: usize,
    ) -> StoreResult<Vec<Session>> {
        let sql = format!("SELECT {SESSIONS} FROM {}_logins WHERE {OF_USER}", self.ns);
        let params = (user.as_str(), braid_domain::now(), expiry, token, row_limit(limit));
        select(&mut self.db().await?, sql, params, |row| Some(session(row))).await
    }

    async fn act(
        &self,
        change: Option<Change>,
        records: Vec<Record>,
    ) -> StoreResult<Outcome<Batch>> {
        self.change_with_records(change, &records).await
    }

    async fn record(&self, id: String) -> StoreResult<Option<Record>> {
        Ok(self.records_where("id = ?", (id,)).await?.pop())
    }

    async fn records(&self, query: RecordQuery) -> StoreResult<Vec<Record>> {
        let (filter, params) = query.sql();
        self.records_where(&filter, params).await
    }

    async fn insert_absent_records(&self, records: Vec<Record>) -> StoreResult<u64> {
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        let added = self.add_records(&mut db, &records, &mut Vec::new()).await?;
        db.commit().await.map(|()| added).map_err(error)
    }

    async fn scan_records(&self, after: Option<Record>, limit: usize) -> StoreResult<Vec<Record>> {
        let params = (after.map(|record| record.id).unwrap_or_default(), row_limit(limit));
        self.records_where("id > ? ORDER BY id LIMIT ?", params).await
    }

    async fn login(&self, token: TokenHash) -> StoreResult<Option<Login>> {
        let sql = format!("SELECT {LOGIN} FROM {}_logins WHERE token = ?", self.ns);
        Ok(select(&mut self.db().await?, sql, (token,), rows::login).await?.pop())
    }

    async fn delete_login(&self, login: Login) -> StoreResult<Batch> {
        let sql = format!("DELETE FROM {}_logins WHERE token = ?", self.ns);
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        change(&mut db, sql, (login.token,)).await?;
        self.commit(db, vec![Event::LoggedOut(login)]).await
    }

    async fn delete_expired_logins(&self, now: i64) -> StoreResult<()> {
        let sql = format!(
            "DELETE FROM {}_logins WHERE expires_at <= ?
             ORDER BY expires_at, token LIMIT {EXPIRED_AT_ONCE}",
            self.ns
        );
        change(&mut self.pool.writer().await?, sql, (now,)).await.map(drop)
    }

    async fn mark_deleted(&self, user: UserKey, now: i64) -> StoreResult<Option<Batch>> {
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        let Some(mut profile) = self.lock_profile(&mut db, &user).await? else {
            return db.rollback().await.map(|()| None).map_err(error);
        };
        let mut events = Vec::new();
        if profile.value.state != State::Deleted {
            profile = revise::deleted(profile);
            let sql = format!(
                "UPDATE {}_users
                 SET state = {DELETED}, avatar_url = '', bio = '', display_name = '', password = '',
                     role = 0, suspended_until = NULL, created_at = NULL, revision = ?
                 WHERE user_key = ?",
                self.ns
            );
            change(&mut db, sql, (profile.revision, user.as_str())).await?;
            let sql = format!("DELETE FROM {}_preferences WHERE user_key = ?", self.ns);
            change(&mut db, sql, (user.as_str(),)).await?;
            events = self.end_logins(&mut db, &user, None).await?;
            self.queue_purge(&mut db, &user, now).await?;
        }
        events.push(Event::Account(profile));
        self.commit(db, events).await.map(Some)
    }

    async fn claim_purge(&self, now: i64, until: i64) -> StoreResult<Option<Purge>> {
        let sql = format!(
            "SELECT user_key, deleted_at
             FROM {}_deletions FORCE INDEX (by_age) WHERE claimed_until IS NULL OR claimed_until <= ?
             ORDER BY deleted_at, user_key LIMIT 1 FOR UPDATE SKIP LOCKED",
            self.ns
        );
        let read = |(user, deleted_at): (String, i64)| {
            Some(Purge { user: UserKey::stored(user), deleted_at })
        };
        let mut db = self.pool.writer().await?;
        let mut db = begin(&mut db).await?;
        let purge = select(&mut db, sql, (now,), read).await?.pop();
        if let Some(purge) = &purge {
            let sql =
                format!("UPDATE {}_deletions SET claimed_until = ? WHERE user_key = ?", self.ns);
            change(&mut db, sql, (until, purge.user.as_str())).await?;
        }
        db.commit().await.map_err(error)?;
        Ok(purge)
    }

    async fn renew_purge(&self, user: UserKey, until: i64) -> StoreResult<()> {
        let sql = format!("UPDATE {}_deletions SET claimed_until = ? WHERE user_key = ?", self.ns);
        change(&mut self.pool.writer().await?, sql, (until, user.as_str())).await.map(drop)
    }

    async fn finish_purge(&self, user: UserKey) -> StoreResult<()> {
        let sql = format!("DELETE FROM {}_deletions WHERE user_key = ?", self.ns);
        change(&mut self.pool.writer().await?, sql, (user.as_str(),)).await.map(drop)
    }

    async fn insert_absent(&self, accounts: Vec<Account>, with_events: bool) -> StoreResult<u64> {
        Ok(self.add(accounts, Adding::Import { with_events }).await?.0)
    }

    async fn scan(&self, after: Option<UserKey>, limit: usize) -> StoreResult<Vec<Account>> {
        let sql = format!(
            "SELECT {PROFILE}, origin, password FROM {}_users
             WHERE user_key > ? ORDER BY user_key LIMIT ?",
            self.ns
        );
        select(&mut self.db().await?, sql, (start(&after), row_limit(limit)), rows::account).await
    }

    async fn scan_profiles(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>> {
        let sql = format!(
            "SELECT {PROFILE} FROM {}_users WHERE user_key > ? ORDER BY user_key LIMIT ?",
            self.ns
        );
        select(&mut self.db().await?, sql, (start(&after), row_limit(limit)), rows::profile).await
    }

    async fn insert_absent_preferences(&self, preferences: Vec<Preference>) -> StoreResult<u64> {
        self.add_preferences(&preferences).await
    }

    async fn scan_preferences(
        &self,
        after: Option<Preference>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Preference>>> {
        self.preferences_after(after, limit).await
    }

    async fn scan_logins(&self, after: Option<TokenHash>, limit: usize) -> StoreResult<Vec<Login>> {
        let sql = format!(
            "SELECT {LOGIN} FROM {}_logins WHERE token > ? ORDER BY token LIMIT ?",
            self.ns
        );
        select(&mut self.db().await?, sql, (start_token(after), row_limit(limit)), rows::login)
            .await
    }
}
