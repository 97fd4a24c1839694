//! Service keys, invitations and reset codes. Each is shown once, and only its hash is stored.

use braid_accounts::{Body, Kind, Record};
use braid_domain::{UserKey, now};
use sha2::{Digest, Sha256};

use crate::{Actor, Commands, Error, Result, limits, logins::new_secret, records::act};

const DAY: u32 = 86_400;

pub struct NewCode {
    pub id: String,
    pub code: String,
    pub expires_at: i64,
}

impl Commands {
    /// Gives the key's record and its token.
    pub async fn create_key(&self, actor: &Actor, name: &str) -> Result<(Record, String)> {
        limits::key_name(name)?;
        let (secret, token) = new_secret();
        let key = Record::new(actor.name.clone(), Body::Key { name: name.into(), token });
        let logged =
            braid_accounts::Act { reason: name.into(), ..act("create_key", &key.id, None) };
        self.add(vec![key.clone(), actor.did(logged)]).await.map(|()| (key, secret))
    }

    /// A reset code for a user or, for nobody, an invitation.
    pub async fn create_code(
        &self,
        actor: &Actor,
        user: Option<UserKey>,
        seconds: Option<u32>,
    ) -> Result<NewCode> {
        let seconds = seconds.unwrap_or(if user.is_some() { DAY } else { 30 * DAY });
        limits::require(
            (1..=365 * DAY).contains(&seconds),
            "a code lasts from 1 second to 365 days",
        )?;
        let ((code, hash), expires_at) = (new_secret(), now() + i64::from(seconds));
        let id = hex::encode(hash);
        let (logged, body) = match user {
            Some(user) => {
                let name = self.stored_profile(&user).await?.name;
                (act("create_reset", &id, Some(name)), Body::Reset { user, expires_at })
            }
            None => (act("create_invite", &id, None), Body::Invite { expires_at }),
        };
        let record = Record { id: id.clone(), ..Record::new(actor.name.clone(), body) };
        self.add(vec![record, actor.did(logged)]).await.map(|()| NewCode { id, code, expires_at })
    }

    /// The record of a code that is still good.
    pub(crate) async fn find_code(&self, kind: Kind, code: &str) -> Result<Record> {
        let is_good = |record: &Record| match record.body {
            Body::Invite { expires_at } | Body::Reset { expires_at, .. } => {
                record.open && expires_at > now()
            }
            _ => false,
        };
        // A code that is pasted often brings a space with it.
        let found = self.find_record(kind, &hex::encode(Sha256::digest(code.trim()))).await?;
        found.filter(is_good).ok_or(Error::BadCode)
    }
}
