//! Making, changing and deleting accounts.

use std::time::Instant;

use braid_accounts::{Account, Origin, Password, Profile, ProfileChange, State, TokenHash};
use braid_cache::View;
use braid_domain::{UserKey, UserName, now};
use braid_timeline::{Error::NoUser, changes};

use crate::{Actions, Client, Error, Login, Result, limits};

impl Actions {
    pub async fn register(
        &self,
        view: &View,
        name: &str,
        password: &str,
        avatar_url: Option<String>,
        client: Client,
    ) -> Result<Profile> {
        let (name, change) = (UserName::new(name)?, ProfileChange { avatar_url, bio: None });
        limits::profile(&change)?;
        let key = name.key();
        self.throttle.sign_up(client, Instant::now())?;
        let password = self.new_password(view, &key, password).await?;
        let profile = Profile {
            key,
            name,
            avatar_url: change.avatar_url.unwrap_or_default(),
            bio: String::new(),
            state: State::Active,
        };
        let account = Account { profile: profile.clone(), origin: Origin::Registered, password };
        let created =
            view.write(&self.stores.accounts, changes::profile(&profile.key), |store| async move {
                store.create(account).await
            });
        if created.await? { Ok(profile) } else { Err(Error::NameTaken) }
    }

    pub async fn update_profile(
        &self,
        view: &View,
        user: &UserKey,
        change: ProfileChange,
    ) -> Result<()> {
        limits::profile(&change)?;
        let (tags, user) = (changes::profile(user), user.clone());
        Ok(view
            .write(
                &self.stores.accounts,
                tags,
                |store| async move { store.update(user, change).await },
            )
            .await?)
    }

    /// Changes a user's own password, which ends their other logins.
    pub async fn change_password(
        &self,
        view: &View,
        login: &Login,
        current: &str,
        new: &str,
        client: Client,
    ) -> Result<()> {
        limits::password(new)?;
        let (user, version) = self
            .verify(view, login.user.as_str(), current.as_bytes(), client)
            .await?
            .ok_or(Error::WrongPassword)?;
        let changed =
            self.replace_password(view, user, new, Some(version), Some(login.token)).await?;
        if changed { Ok(()) } else { Err(Error::WrongPassword) }
    }

    /// Sets a password on an operator's word, which ends every login.
    pub async fn set_password(&self, view: &View, user: UserKey, new: &str) -> Result<()> {
        if self.replace_password(view, user, new, None, None).await? {
            Ok(())
        } else {
            Err(NoUser.into())
        }
    }

    /// Hides an account at once and queues its purge.
    pub async fn delete_account(&self, view: &View, user: &UserKey) -> Result<()> {
        let (tags, user) = (changes::account_deleted(user), user.clone());
        let found = view
            .write(&self.stores.accounts, tags, |store| async move {
                store.mark_deleted(user, now()).await
            })
            .await?;
        self.purges.wake();
        if found { Ok(()) } else { Err(NoUser.into()) }
    }

    async fn replace_password(
        &self,
        view: &View,
        user: UserKey,
        new: &str,
        version: Option<u32>,
        keep: Option<TokenHash>,
    ) -> Result<bool> {
        let (password, tags) =
            (self.new_password(view, &user, new).await?, vec![changes::logins(&user)]);
        Ok(view
            .write(&self.stores.accounts, tags, move |store| async move {
                store.set_password(user, password, version, keep).await
            })
            .await?)
    }

    async fn new_password(&self, view: &View, user: &UserKey, password: &str) -> Result<Password> {
        limits::password(password)?;
        view.require_log().await?;
        let keyed = self.options.key.key_password(user, password.as_bytes());
        self.hashing.run(move || Password::wrap(&keyed)).await
    }
}
