//! The log of moderators' and admins' acts, and the other records that are written with it.

use braid_accounts::{Act, Body, Change, Kind, Record, RecordQuery};
use braid_domain::{Profile, Role, State, UserKey, UserName};
use braid_queries::Error::NoUser;
use braid_store::Outcome;

use crate::{Commands, Error, Result};

/// Who does something that is logged.
#[derive(Clone, Debug)]
pub struct Actor {
    /// `None` for the shell, and for Braid itself.
    pub name: Option<UserName>,
    pub role: Role,
}

impl Actor {
    pub const SHELL: Self = Self { name: None, role: Role::Admin };

    /// Refuses a moderator who would act on an admin.
    pub fn check_rank(&self, target: Option<Role>) -> Result<()> {
        if target > Some(self.role) {
            return Err(Error::Forbidden("a moderator cannot act on an admin"));
        }
        Ok(())
    }

    pub(crate) fn did(&self, act: Act) -> Record {
        Record::new(self.name.clone(), Body::Act(act))
    }
}

pub(crate) fn act(action: &str, subject: impl ToString, name: Option<UserName>) -> Act {
    Act { action: action.into(), subject: subject.to_string(), name, ..Act::default() }
}

impl Commands {
    /// Logs an act that cannot share the log's write. It comes just before the act, so that none is missing.
    pub async fn log(
        &self,
        actor: &Actor,
        action: &str,
        subject: &str,
        reason: &str,
    ) -> Result<()> {
        crate::limits::reason(reason)?;
        self.add(vec![actor.did(Act { reason: reason.into(), ..act(action, subject, None) })]).await
    }

    /// The same for an act on a name that is stored.
    pub async fn log_about(&self, actor: &Actor, action: &str, user: &UserKey) -> Result<()> {
        let name = self.stored_profile(user).await?.name;
        self.add(vec![actor.did(act(action, name.clone(), Some(name)))]).await
    }

    /// The open records of a kind, from below an id down.
    pub async fn records(
        &self,
        kind: Kind,
        before: Option<String>,
        limit: usize,
    ) -> Result<Vec<Record>> {
        let query = RecordQuery { kind, owner: None, before, limit };
        Ok(self.stores.accounts.call(|store| async move { store.records(query).await }).await?)
    }

    /// Closes or reopens a report, or revokes a key or a code. A repeat changes and logs nothing.
    pub async fn set_open(&self, actor: &Actor, kind: Kind, id: &str, open: bool) -> Result<()> {
        let record = self.find_record(kind, id).await?.ok_or(Error::NotFound("record"))?;
        let (action, name) = match (&record.body, open) {
            (Body::Report(report), true) => ("reopen_report", report.name.clone()),
            (Body::Report(report), false) => ("close_report", report.name.clone()),
            (Body::Key { .. }, false) => ("revoke_key", None),
            (Body::Invite { .. }, false) => ("revoke_invite", None),
            (Body::Reset { .. }, false) => ("revoke_reset", None),
            _ => return Err(Error::NotFound("record")),
        };
        let logged = actor.did(act(action, id, name));
        self.commit(Some(Change::Record(Record { open, ..record })), vec![logged]).await
    }

    pub(crate) async fn find_record(&self, kind: Kind, id: &str) -> Result<Option<Record>> {
        let id = id.to_owned();
        let found =
            self.stores.accounts.call(|store| async move { store.record(id).await }).await?;
        Ok(found.filter(|record| record.kind() == kind))
    }

    /// An account, or a name that imported comments carry.
    pub(crate) async fn stored_profile(&self, user: &UserKey) -> Result<Profile> {
        let users = vec![user.clone()];
        let mut found =
            self.stores.accounts.call(|store| async move { store.profiles(users).await }).await?;
        Ok(found.pop().map(|it| it.value).filter(|it| it.state != State::Deleted).ok_or(NoUser)?)
    }

    pub(crate) async fn add(&self, records: Vec<Record>) -> Result<()> {
        self.commit(None, records).await
    }

    pub(crate) async fn commit(&self, change: Option<Change>, records: Vec<Record>) -> Result<()> {
        let outcome = self
            .write(&self.stores.accounts, |store| async move { store.act(change, records).await });
        let batch = match outcome.await? {
            Outcome::Written(batch) if batch.events.is_empty() => return Ok(()),
            Outcome::Written(batch) => Some(batch),
            // The change was made already, by someone who may not have published it.
            _ => None,
        };
        Ok(self.stores.journal.publish(batch).await?)
    }
}
