//! Making accounts: by anyone, by invitation, or by a service key.

use braid_accounts::{Account, Kind, Origin, Password, ProfileChange};
use braid_domain::{Limit, Profile, SignUpMode, State, UserName, now};

use crate::{Client, Commands, Error, Quota, Result, limits};

pub struct NewAccount {
    pub name: String,
    /// Only a service key may leave it out.
    pub password: Option<String>,
    pub avatar_url: Option<String>,
    pub invite: Option<String>,
}

impl Commands {
    /// Only an account that is made counts against its address.
    pub async fn sign_up(
        &self,
        mut new: NewAccount,
        client: Client,
    ) -> Result<(Profile, Option<Quota>)> {
        let code = new.invite.take().unwrap_or_default();
        let find_invite = async || match self.options.sign_up {
            SignUpMode::Open => Ok(None),
            SignUpMode::Invite => Ok(Some(self.find_code(Kind::Invite, &code).await?.id)),
            SignUpMode::Closed => Err(Error::SignUpClosed),
        };
        let invite = find_invite().await?;
        limits::require(
            new.password.is_some(),
            "a password is needed, unless a service key makes the account",
        )?;
        let limit = if client.shared { Limit::SharedSignUp } else { Limit::SignUp };
        let network = client.network().to_string();
        let quota = self.charge(limit, &network).await?;
        match self.create_account(new, invite, Some(client)).await {
            Ok(profile) => Ok((profile, quota)),
            Err(refusal @ (Error::NameTaken | Error::Invalid(_))) => {
                self.refund(limit, &network, 1).await;
                // Someone else may have used the invitation meanwhile.
                find_invite().await.and(Err(refusal))
            }
            Err(error) => Err(error),
        }
    }

    /// For a service key, which needs no invitation even on a closed site.
    pub async fn sign_up_by_key(&self, new: NewAccount) -> Result<Profile> {
        self.create_account(new, None, None).await
    }

    async fn create_account(
        &self,
        new: NewAccount,
        invite: Option<String>,
        client: Option<Client>,
    ) -> Result<Profile> {
        let name = UserName::new(&new.name)?;
        let change = ProfileChange { avatar_url: new.avatar_url, ..Default::default() };
        limits::profile(&change)?;
        if limits::is_staff_name(&name) {
            return Err(Error::NameTaken);
        }
        let key = name.key();
        let password = match &new.password {
            Some(password) => self.new_password(&key, password, client).await?,
            None => Password::None,
        };
        let profile = Profile {
            key,
            name,
            avatar_url: change.avatar_url.unwrap_or_default(),
            state: State::Active,
            created_at: Some(now()),
            ..Profile::default()
        };
        let account = Account { profile: profile.clone(), origin: Origin::Registered, password };
        let created =
            self.write_account(|store| async move { store.create(account, invite).await });
        if created.await? { Ok(profile) } else { Err(Error::NameTaken) }
    }
}
