//! Every name that is stored or about to be, held in memory so that resolving a row asks no database.

use anyhow::{Result, ensure};
use braid_accounts::{Account, Origin, Password};
use braid_domain::{Profile, State, UserKey, UserName};
use braid_pipeline::Reason;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::job::{Job, Patience};
use crate::steps::{DELETED, STRANGER};

const SCAN_CHUNK: usize = 10_000;

/// Names with their standing. A name's id is its place, and takes four bytes where a key takes 24.
pub struct Names {
    all: IndexMap<UserKey, Standing, RandomState>,
    pub merge_existing: bool,
    /// No name was stored when the run began.
    pub started_empty: bool,
}

/// Whose a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The files or the export are known to mean this account, which may not be stored yet.
    Ours,
    /// An earlier import made the account.
    Imported,
    /// An earlier import made the account with no password, so nobody has used it.
    Unused,
    /// An unused account, to which a users file now gives a password.
    Completed,
    /// Someone registered it here. The digest of the salted password and the time of that tells namesakes apart.
    Registered(u32),
    /// An export has an account of this name that is not known to be the one stored here.
    Contested,
    Reserved,
    Deleted,
}

impl Standing {
    pub fn of(account: &Account) -> Self {
        match (account.profile.state, account.origin) {
            (State::Deleted, _) => Self::Deleted,
            (State::Reserved, _) => Self::Reserved,
            (State::Active, Origin::Imported) if account.password == Password::None => Self::Unused,
            (State::Active, Origin::Imported) => Self::Imported,
            (State::Active, Origin::Registered) => {
                // One that a service key made has no password.
                let time = account.profile.created_at.unwrap_or(0).cast_unsigned();
                Self::Registered(xxh3_64_with_seed(&account.password.to_bytes(), time) as u32)
            }
        }
    }
}

impl Names {
    /// Prepares the account store and reads its names. A dry run may not create a schema, so it
    /// goes without the names if they cannot be read.
    pub async fn load(job: &Job, merge_existing: bool) -> Result<Self> {
        let mut names = Self { all: IndexMap::default(), merge_existing, started_empty: false };
        if !job.is_dry() {
            job.prepare(&job.target.accounts).await?;
        }
        match names.refresh(job).await {
            Err(error) if job.is_dry() => {
                job.run.note(&format!("Storage is new or unreachable, so this dry run takes it to be empty ({error:#})."));
            }
            outcome => outcome?,
        }
        names.started_empty = names.all.is_empty();
        Ok(names)
    }

    /// Takes the standing of every stored name from the store.
    pub async fn refresh(&mut self, job: &Job) -> Result<()> {
        scan_accounts(job, |account| {
            let standing = Standing::of(&account);
            self.set(account.profile.key, standing);
            Ok(())
        })
        .await
    }

    pub fn standing(&self, key: &UserKey) -> Option<Standing> {
        self.all.get(key).copied()
    }

    /// Adds or changes a name, and gives its id.
    pub fn set(&mut self, key: UserKey, standing: Standing) -> u32 {
        u32::try_from(self.all.insert_full(key, standing).0).expect("memory ends before the ids do")
    }

    pub fn key(&self, id: u32) -> &UserKey {
        self.all.get_index(id as usize).expect("ids come from this table").0
    }

    /// The id of the account that a row may be given to, `None` if there is no account, or the
    /// reason why the row must not be stored.
    pub fn resolve(&self, key: &UserKey) -> Result<Option<u32>, Reason> {
        match self.all.get_full(key) {
            None | Some((_, _, Standing::Reserved)) => Ok(None),
            Some((_, _, Standing::Deleted)) => Err(DELETED),
            Some((_, _, Standing::Registered(_) | Standing::Contested)) if !self.merge_existing => {
                Err(STRANGER)
            }
            Some((id, ..)) => Ok(Some(id as u32)),
        }
    }

    /// Fails if a name that was free when the job began, and that `wanted` holds for, has been
    /// registered since. Its rows were let through, and would go to a stranger.
    pub async fn ensure_none_taken(
        &self,
        job: &Job,
        wanted: impl Fn(&UserKey) -> bool,
    ) -> Result<()> {
        if self.merge_existing {
            return Ok(());
        }
        scan_accounts(job, |account| {
            let Profile { key, name, .. } = &account.profile;
            let taken = matches!(Standing::of(&account), Standing::Registered(_)) && wanted(key);
            ensure!(!taken, "someone registered the name {name} while it was being imported");
            Ok(())
        })
        .await
    }

    /// Purges what was written for accounts deleted while the job ran, whose own purge may have
    /// ended before their rows arrived.
    pub async fn purge_newly_deleted(&self, job: &Job) -> Result<()> {
        if job.is_dry() {
            return Ok(());
        }
        let mut deleted = Vec::new();
        scan_accounts(job, |Account { profile, .. }| {
            if profile.state == State::Deleted
                && self.standing(&profile.key) != Some(Standing::Deleted)
            {
                deleted.push(profile.key);
            }
            Ok(())
        })
        .await?;
        job.purge(deleted).await
    }
}

/// Visits every stored account in key order.
pub async fn scan_accounts(job: &Job, mut visit: impl FnMut(Account) -> Result<()>) -> Result<()> {
    let patience = if job.is_dry() { Patience::ONCE } else { Patience::BATCH };
    let mut after = None;
    loop {
        let chunk = job.call("read the accounts", patience, &job.target.accounts, |store| {
            let after = after.clone();
            async move { store.scan(after, SCAN_CHUNK).await }
        });
        let chunk = chunk.await?;
        let Some(last) = chunk.last() else { return Ok(()) };
        after = Some(last.profile.key.clone());
        chunk.into_iter().try_for_each(&mut visit)?;
    }
}

/// An imported account with no avatar and no password.
pub fn bare_account(name: UserName, state: State) -> Account {
    let profile = Profile { key: name.key(), name, state, ..Profile::default() };
    Account { profile, origin: Origin::Imported, password: Password::None }
}
