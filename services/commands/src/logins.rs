//! Checking passwords, and the bearer tokens that stand for them.
//!
//! Guessing is slowed tightly by name and address, loosely by address, and never by name alone, which
//! would let anyone lock a user out.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use braid_accounts::{Credentials, Password, Session};
use braid_domain::{Limit, Login, TokenHash, UserKey, now};
use braid_queries::{FindLogin, View};
use sha2::{Digest, Sha256};

use crate::{Client, Commands, Error, Result};

const TOKEN_LENGTH: usize = 43;
const USER_AGENT_LENGTH: usize = 250;

pub struct NewLogin {
    pub token: String,
    pub expires_at: i64,
}

/// A new token or code, and the hash that is stored of it.
pub(crate) fn new_secret() -> (String, TokenHash) {
    let secret = URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>());
    let hash = Sha256::digest(&secret).into();
    (secret, hash)
}

impl Commands {
    /// The user whose name and password these are, and the version of that password. Only the right
    /// password learns of a suspension.
    pub async fn verify(
        &self,
        name: &str,
        password: &[u8],
        client: Client,
    ) -> Result<Option<(UserKey, u32)>> {
        // Phone keyboards add a space. No account has one at either end, or the empty key.
        let user = UserKey::parse(name.trim()).unwrap_or_default();
        let network = client.network().to_string();
        let mut buckets = vec![(Limit::WrongPassword, format!("{network} {user}"))];
        buckets.extend((!client.shared).then_some((Limit::WrongLogins, network)));
        for (limit, subject) in &buckets {
            self.check_rate(*limit, subject).await?;
        }
        let asked = user.clone();
        let found = self
            .stores
            .accounts
            .call(|store| async move { store.credentials(asked).await })
            .await?;
        let Credentials { password: stored, version, suspended_until } = found
            .unwrap_or(Credentials { password: Password::None, version: 0, suspended_until: None });
        let mut forms = self.options.key.key_attempt(&user, password);
        forms.retain(|form| stored.may_be(form));
        let turn = match forms.is_empty() {
            true => None,
            false => Some(self.hashing.turn(&user, Some(client)).await?),
        };
        // It counts as wrong until it is judged, so guesses that are sent together gain nothing.
        for (limit, subject) in &buckets {
            self.charge(*limit, subject).await?;
        }
        let Some(turn) = turn else { return Ok(None) };
        let was_wrapped = matches!(stored, Password::Wrapped { .. });
        let check = move || forms.into_iter().find_map(|form| Some((form, stored.verify(&form)?)));
        let Some((attempt, wrapped)) = turn.run(check).await? else { return Ok(None) };
        self.hashing.forgive(&user, client);
        for (limit, subject) in &buckets {
            self.refund(*limit, subject, if *limit == Limit::WrongPassword { u32::MAX } else { 1 })
                .await;
        }
        if !was_wrapped {
            // If this fails, the sweep or the next login does it.
            let _ = self.store_wrapped(user.clone(), attempt, wrapped).await;
        }
        suspended_until.map_or(Ok(Some((user, version))), |until| Err(Error::Suspended(until)))
    }

    pub async fn log_in(
        &self,
        name: &str,
        password: &str,
        user_agent: &str,
        client: Client,
    ) -> Result<NewLogin> {
        let (user, version) =
            self.verify(name, password.as_bytes(), client).await?.ok_or(Error::WrongLogin)?;
        self.charge(Limit::Other, user.as_str()).await?;
        let ((token, hash), user_agent) =
            (new_secret(), user_agent.chars().take(USER_AGENT_LENGTH).collect());
        let expires_at = now() + self.options.login_lifetime.as_secs().cast_signed();
        let login = Login { token: hash, user, expires_at };
        let created = self.write_account(|store| async move {
            store.create_login(login, version, user_agent).await
        });
        if created.await? { Ok(NewLogin { token, expires_at }) } else { Err(Error::WrongLogin) }
    }

    /// The login or the service key that a token stands for.
    pub async fn authenticate(&self, view: &View, token: &str) -> Result<Login> {
        if token.len() != TOKEN_LENGTH {
            return Err(Error::SignedOut);
        }
        let login = view.get(FindLogin(Sha256::digest(token).into())).await?;
        login.filter(|login| login.expires_at > now()).ok_or(Error::SignedOut)
    }

    pub async fn log_out(&self, login: Login) -> Result<()> {
        self.write_account(|store| async move { store.delete_login(login).await.map(Some) })
            .await
            .map(drop)
    }

    /// A user's logins, from below an expiry and a token down.
    pub async fn sessions(
        &self,
        user: UserKey,
        before: (i64, TokenHash),
        limit: usize,
    ) -> Result<Vec<Session>> {
        Ok(self
            .stores
            .accounts
            .call(|store| async move { store.sessions(user, before, limit).await })
            .await?)
    }

    /// Ends one of a user's own logins.
    pub async fn end_session(&self, view: &View, me: &UserKey, token: TokenHash) -> Result<()> {
        let login = view.get(FindLogin(token)).await?.filter(|login| login.user == *me);
        self.log_out(login.ok_or(Error::NotFound("login"))?).await
    }

    pub(crate) async fn store_wrapped(
        &self,
        user: UserKey,
        keyed: [u8; 32],
        wrapped: Password,
    ) -> Result<()> {
        Ok(self
            .stores
            .accounts
            .call(|store| async move { store.wrap_password(user, keyed, wrapped).await })
            .await?)
    }
}
