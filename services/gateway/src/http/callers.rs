//! Who may call a route. A handler gets its request only as a `Call` of one of these.

use actix_web::{HttpRequest, http::header};
use braid_commands::{
    Actor, Commands,
    Error::{self, Forbidden, SignedOut, Suspended},
};
use braid_domain::{Login, Role, UserKey};
use braid_queries::{Error::NoUser, FindStanding, View};
use percent_encoding::percent_decode;

use super::Call;

const ACT_AS: &str = "braid-act-as";

type Found<T> = Result<T, Error>;

/// A [`Login`] is a user, by a token of their own or through a service key. An `Option<Login>` is that or nobody.
pub trait Caller: Sized + 'static {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self>;

    /// Whose limits a write counts against.
    fn login(&self) -> Option<&Login>;
}

/// No token is read.
pub struct Anyone;

/// A service key, or anyone who sends no token that is one.
pub struct KeyOrAnyone(pub Option<Login>);

/// A user, by a token of their own.
pub struct InPerson(pub Login);

/// One who has a role, by a token of their own.
pub struct Staff<const ADMIN: bool>(Login, Actor);

/// A moderator or an admin.
pub type Moderator = Staff<false>;
pub type Admin = Staff<true>;

impl Caller for Anyone {
    async fn find(_: &HttpRequest, _: &Commands, _: &View) -> Found<Self> {
        Ok(Self)
    }

    fn login(&self) -> Option<&Login> {
        None
    }
}

impl Caller for KeyOrAnyone {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self> {
        match token(request, commands, view).await {
            Err(SignedOut) => Ok(Self(None)),
            found => Ok(Self(found?.filter(Login::is_key))),
        }
    }

    fn login(&self) -> Option<&Login> {
        self.0.as_ref()
    }
}

/// A bad token is an error even where none is needed. A key that acts for nobody reads as nobody.
impl Caller for Option<Login> {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self> {
        match (token(request, commands, view).await?, request.headers().get(ACT_AS)) {
            (login, None) => Ok(login.filter(|login| !login.is_key())),
            (Some(key), Some(name)) if key.is_key() => {
                Box::pin(act_as(key, name.as_bytes(), view)).await.map(Some)
            }
            (Some(_), Some(_)) => Err(Forbidden("only a service key may send Braid-Act-As")),
            (None, Some(_)) => Err(SignedOut),
        }
    }

    fn login(&self) -> Option<&Login> {
        self.as_ref()
    }
}

impl Caller for Login {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self> {
        Option::<Self>::find(request, commands, view).await?.ok_or_else(|| match bearer(request) {
            Some(_) => Forbidden("a service key must name a user in Braid-Act-As for this"),
            None => SignedOut,
        })
    }

    fn login(&self) -> Option<&Login> {
        Some(self)
    }
}

impl Caller for InPerson {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self> {
        match token(request, commands, view).await?.ok_or(SignedOut)? {
            login if login.is_key() || is_acting(request) => {
                Err(Forbidden("this needs the user's own token"))
            }
            login => Ok(Self(login)),
        }
    }

    fn login(&self) -> Option<&Login> {
        Some(&self.0)
    }
}

impl<const ADMIN: bool> Caller for Staff<ADMIN> {
    async fn find(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Self> {
        let refusal = || {
            Forbidden(if ADMIN {
                "only an admin may do this"
            } else {
                "only a moderator may do this"
            })
        };
        let login = token(request, commands, view).await?;
        let login = login.filter(|it| !it.is_key() && !is_acting(request)).ok_or_else(refusal)?;
        let found = view.get(FindStanding(login.user.clone())).await?;
        let role = found.role.filter(|&role| !ADMIN || role == Role::Admin).ok_or_else(refusal)?;
        Ok(Self(login, Actor { name: Some(found.name), role }))
    }

    fn login(&self) -> Option<&Login> {
        Some(&self.0)
    }
}

impl Call<Login> {
    pub fn me(&self) -> &UserKey {
        &self.caller.user
    }

    pub fn is_by_key(&self) -> bool {
        is_acting(&self.request)
    }
}

impl Call<Option<Login>> {
    pub fn viewer(&self) -> Option<UserKey> {
        self.caller.as_ref().map(|login| login.user.clone())
    }
}

impl<const ADMIN: bool> Call<Staff<ADMIN>> {
    pub fn actor(&self) -> &Actor {
        &self.caller.1
    }
}

pub fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) =
        request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

pub(super) fn is_acting(request: &HttpRequest) -> bool {
    request.headers().contains_key(ACT_AS)
}

async fn token(request: &HttpRequest, commands: &Commands, view: &View) -> Found<Option<Login>> {
    match bearer(request) {
        Some(token) => commands.authenticate(view, token).await.map(Some),
        None => Ok(None),
    }
}

/// The name is UTF-8, percent-encoded or not, since many clients cannot send other bytes than ASCII in a header.
async fn act_as(key: Login, name: &[u8], view: &View) -> Found<Login> {
    let user = UserKey::parse(&percent_decode(name).decode_utf8_lossy()).map_err(|_| NoUser)?;
    let found = view.get(FindStanding(user.clone())).await?;
    match found.suspended_until {
        _ if found.is_ordinary() => Ok(Login { user, ..key }),
        Some(until) => Err(Suspended(until)),
        None => Err(Forbidden("a service key cannot act as a moderator or an admin")),
    }
}
