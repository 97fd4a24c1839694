//! Changing and deleting accounts.

use braid_accounts::{Account, Body, Kind, Origin, Password, ProfileChange};
use braid_domain::{Login, Profile, State, TokenHash, UserKey, now};
use braid_queries::{Error::NoUser, FindUser, View};

use crate::{Actor, Client, Commands, Error, IfMatch, Result, limits};

impl Commands {
    pub async fn update_profile(
        &self,
        view: &View,
        user: &UserKey,
        change: ProfileChange,
        if_match: IfMatch,
    ) -> Result<()> {
        limits::profile(&change)?;
        let revision = view.get(FindUser(user.clone())).await?;
        let updated =
            self.compare_and_set(&self.stores.accounts, revision, if_match, |store, revision| {
                let (user, change) = (user.clone(), change.clone());
                async move { store.update(user, change, revision).await }
            });
        let batch = updated.await?.ok_or(NoUser)?;
        Ok(self.stores.journal.publish(Some(batch)).await?)
    }

    /// Changes a user's own password, which ends their other logins.
    pub async fn change_password(
        &self,
        login: &Login,
        current: &str,
        new: &str,
        client: Client,
    ) -> Result<()> {
        limits::password(new)?;
        let verified = self.verify(login.user.as_str(), current.as_bytes(), client);
        let (user, version) = verified.await?.ok_or(Error::WrongPassword)?;
        let changed =
            self.replace_password(user, new, version, Some(login.token), Some(client)).await?;
        if changed { Ok(()) } else { Err(Error::WrongPassword) }
    }

    /// Sets a password on an operator's word, which ends every login.
    pub async fn set_password(&self, user: UserKey, new: &str) -> Result<()> {
        limits::password(new)?;
        self.log_about(&Actor::SHELL, "set_password", &user).await?;
        let version = self.claim(&user).await?;
        if self.replace_password(user, new, version, None, None).await? {
            Ok(())
        } else {
            Err(Error::Contended)
        }
    }

    /// The same by a reset code.
    pub async fn reset_password(&self, code: &str, new: &str, client: Client) -> Result<()> {
        limits::password(new)?;
        let Body::Reset { user, .. } = self.find_code(Kind::Reset, code).await?.body else {
            return Err(Error::BadCode);
        };
        let version = self.claim(&user).await?;
        // Every new password closes the code. So if it is still open, it is good for this version alone.
        self.find_code(Kind::Reset, code).await?;
        if self.replace_password(user, new, version, None, Some(client)).await? {
            Ok(())
        } else {
            Err(Error::BadCode)
        }
    }

    /// Gives the version of an account's password. A name that only imported comments carry becomes an
    /// account first, and those comments its own.
    async fn claim(&self, user: &UserKey) -> Result<u32> {
        let asked = user.clone();
        let credentials = self.write(&self.stores.accounts, |store| async move {
            let found =
                store.profiles(vec![asked.clone()]).await?.into_iter().map(|found| found.value);
            let accounts =
                found.filter(|profile| profile.state == State::Reserved).map(|profile| Account {
                    profile: Profile { state: State::Active, ..profile },
                    origin: Origin::Imported,
                    password: Password::None,
                });
            store.insert_absent(accounts.collect(), true).await?;
            store.credentials(asked).await
        });
        let version = credentials.await?.ok_or(NoUser)?.version;
        self.stores.journal.publish(None).await?;
        Ok(version)
    }

    /// Deletes a user's own account, which a token alone may not do.
    pub async fn delete_own_account(
        &self,
        login: &Login,
        password: &str,
        client: Client,
    ) -> Result<()> {
        let verified = self.verify(login.user.as_str(), password.as_bytes(), client);
        verified.await?.ok_or(Error::WrongPassword)?;
        self.delete_account(login.user.clone()).await
    }

    /// Hides an account at once and queues its purge.
    pub async fn delete_account(&self, user: UserKey) -> Result<()> {
        let found = self
            .write_account(|store| async move { store.mark_deleted(user, now()).await })
            .await?;
        self.purges.wake();
        if found { Ok(()) } else { Err(NoUser.into()) }
    }

    async fn replace_password(
        &self,
        user: UserKey,
        new: &str,
        version: u32,
        keep: Option<TokenHash>,
        client: Option<Client>,
    ) -> Result<bool> {
        let password = self.new_password(&user, new, client).await?;
        self.write_account(move |store| async move {
            store.set_password(user, password, version, keep).await
        })
        .await
    }

    pub(crate) async fn new_password(
        &self,
        user: &UserKey,
        password: &str,
        client: Option<Client>,
    ) -> Result<Password> {
        limits::password(password)?;
        let keyed = self.options.key.key_password(user, password.as_bytes());
        self.hashing.turn(user, client).await?.run(move || Password::wrap(&keyed)).await
    }
}
