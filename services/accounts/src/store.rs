//! The queries that an account store answers.

use async_trait::async_trait;
use braid_domain::{Login, Preference, Profile, Revised, Revision, TokenHash, UserKey};
use braid_journal::Batch;
use braid_store::{Outcome, Store, StoreResult};

use crate::{
    Account, Change, Credentials, Password, ProfileChange, Purge, Record, RecordQuery, Session,
};

/// Names, passwords, logins, preferences and records.
///
/// A store is made with the fingerprint of the server's key. It records that with its first
/// account, and from then on refuses to prepare, or to add accounts, under another.
///
/// A write that readers can see appends its events to the journal in its own transaction, and gives
/// that batch. One that gives `None` has done nothing.
#[cfg_attr(feature = "mock", mockall::automock)]
#[async_trait]
pub trait AccountStore: Store {
    /// Those of the names that are stored, in any state and any order.
    async fn profiles(&self, users: Vec<UserKey>) -> StoreResult<Vec<Revised<Profile>>>;

    /// Active accounts whose key starts with `prefix`, in key order.
    async fn search(
        &self,
        prefix: String,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>>;

    /// Adds an account, unless its name, or one that looks like it, is stored in any state. Of
    /// concurrent calls whose names look alike, only one adds its account. With the id of an invitation,
    /// that must be open, and is closed in the same write.
    async fn create(&self, account: Account, invite: Option<String>) -> StoreResult<Option<Batch>>;

    /// Changes an account if it is active.
    async fn update(
        &self,
        user: UserKey,
        change: ProfileChange,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>>;

    /// Sets a preference that is at `revision`, if its account is active.
    async fn set_preference(
        &self,
        preference: Preference,
        revision: Revision,
    ) -> StoreResult<Outcome<Batch>>;

    /// The password of an active account.
    async fn credentials(&self, user: UserKey) -> StoreResult<Option<Credentials>>;

    /// Sets an active account's password, raises its version, closes its reset codes and ends every
    /// login but `keep`, as one write. It does nothing if there is no such account or `version` is old.
    async fn set_password(
        &self,
        user: UserKey,
        password: Password,
        version: u32,
        keep: Option<TokenHash>,
    ) -> StoreResult<Option<Batch>>;

    /// Replaces the password with `wrapped` only if it is still `keyed`. The version stays.
    async fn wrap_password(
        &self,
        user: UserKey,
        keyed: [u8; 32],
        wrapped: Password,
    ) -> StoreResult<()>;

    /// Passwords that are only keyed, in key order.
    async fn unwrapped(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<(UserKey, [u8; 32])>>;

    async fn count_unwrapped(&self) -> StoreResult<u64>;

    /// Adds a login only if the account is active, is not suspended and has its password still at
    /// `version`. It cannot slip past a concurrent `set_password`, suspension or `mark_deleted`.
    async fn create_login(
        &self,
        login: Login,
        version: u32,
        user_agent: String,
    ) -> StoreResult<Option<Batch>>;

    /// A user's logins that have not expired, by expiry and then token, from below `before` down.
    async fn sessions(
        &self,
        user: UserKey,
        before: (i64, TokenHash),
        limit: usize,
    ) -> StoreResult<Vec<Session>>;

    /// Makes a change and adds records, as one write. If the change is refused, it adds none.
    async fn act(
        &self,
        change: Option<Change>,
        records: Vec<Record>,
    ) -> StoreResult<Outcome<Batch>>;

    /// A record, open or not.
    async fn record(&self, id: String) -> StoreResult<Option<Record>>;

    async fn records(&self, query: RecordQuery) -> StoreResult<Vec<Record>>;

    /// Adds, with no event, those whose id is absent. Gives how many.
    async fn insert_absent_records(&self, records: Vec<Record>) -> StoreResult<u64>;

    /// Every record in id order, a chunk at a time.
    async fn scan_records(&self, after: Option<Record>, limit: usize) -> StoreResult<Vec<Record>>;

    /// A login, expired or not.
    async fn login(&self, token: TokenHash) -> StoreResult<Option<Login>>;

    /// Appends its event even if the login is already gone.
    async fn delete_login(&self, login: Login) -> StoreResult<Batch>;

    /// Deletes a bounded number of the logins that expired by `now`, with no event.
    async fn delete_expired_logins(&self, now: i64) -> StoreResult<()>;

    /// Marks a name deleted, clears its profile, password and preferences, ends its logins and queues its
    /// purge, as one write, unless the name is not stored. A repeat only appends the event again.
    async fn mark_deleted(&self, user: UserKey, now: i64) -> StoreResult<Option<Batch>>;

    /// Claims, until the time `until`, the oldest queued purge that has no claim running at `now`.
    async fn claim_purge(&self, now: i64, until: i64) -> StoreResult<Option<Purge>>;

    async fn renew_purge(&self, user: UserKey, until: i64) -> StoreResult<()>;

    async fn finish_purge(&self, user: UserKey) -> StoreResult<()>;

    /// Adds those whose name is absent, and lets an active one take the place of a reserved name.
    /// Gives how many it added or replaced. The keys are distinct, but the names may look alike. A
    /// deleted one gets a purge queued. Only `with_events` does it append to the journal.
    async fn insert_absent(&self, accounts: Vec<Account>, with_events: bool) -> StoreResult<u64>;

    /// Every stored name in key order, a chunk at a time.
    async fn scan(&self, after: Option<UserKey>, limit: usize) -> StoreResult<Vec<Account>>;

    /// As `scan`, with revisions and without passwords.
    async fn scan_profiles(
        &self,
        after: Option<UserKey>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Profile>>>;

    /// Adds, at revision 0 and with no event, those whose account is active and has none of that
    /// subject. Gives how many.
    async fn insert_absent_preferences(&self, preferences: Vec<Preference>) -> StoreResult<u64>;

    /// Every preference, by user and then subject, a chunk at a time.
    async fn scan_preferences(
        &self,
        after: Option<Preference>,
        limit: usize,
    ) -> StoreResult<Vec<Revised<Preference>>>;

    /// Every login in token order, a chunk at a time.
    async fn scan_logins(&self, after: Option<TokenHash>, limit: usize) -> StoreResult<Vec<Login>>;
}

#[cfg(feature = "mock")]
braid_store::always_ready!(MockAccountStore, "MySQL");
