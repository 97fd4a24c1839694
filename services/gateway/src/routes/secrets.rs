//! Service keys, invitations and reset codes.

use actix_web::{delete, get, http::StatusCode, post};
use braid_accounts::{Body, Kind, Record};
use braid_commands::NewCode;
use braid_domain::UserKey;
use braid_queries::{Error::NoUser, shapes::Page};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{paging::PageQuery, time::Time};
use crate::http::{Admin, Call, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// What it is for.
    #[schema(min_length = 1, max_length = 100)]
    name: String,
}

#[derive(Serialize, ToSchema)]
pub struct Key {
    id: String,
    name: String,
    created_at: Time,
    /// Present only when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    token: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvite {
    /// How long it lasts. The default is 30 days.
    #[schema(minimum = 1, maximum = 31_536_000)]
    seconds: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReset {
    name: String,
    /// How long it lasts. The default is a day.
    #[schema(minimum = 1, maximum = 31_536_000)]
    seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct Code {
    id: String,
    /// It is good once, and is never shown again.
    code: String,
    expires_at: Time,
}

pub fn add(routes: &mut ServiceConfig) {
    routes
        .service(create_key)
        .service(keys)
        .service(revoke_key)
        .service(create_invite)
        .service(revoke_invite)
        .service(create_reset)
        .service(revoke_reset);
}

/// Make a service key
///
/// Sent as a bearer token, it makes accounts with no password. With the header `Braid-Act-As: NAME` it acts as that user.
#[utoipa::path(security(("token" = [])), request_body = NewKey, responses((status = 201, body = Key)))]
#[post("/v1/admin/keys")]
async fn create_key(call: Call<Admin>) -> Reply {
    let NewKey { name } = call.json()?;
    let (record, token) = call.commands().create_key(call.actor(), &name).await?;
    call.send_json(StatusCode::CREATED, &key(record).map(|key| Key { token: Some(token), ..key }))
}

/// The service keys, newest first
#[utoipa::path(security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<Key>)))]
#[get("/v1/admin/keys")]
async fn keys(call: Call<Admin>) -> Reply {
    call.send_records(Kind::Key, key).await
}

/// Revoke a service key
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/keys/{id}")]
async fn revoke_key(call: Call<Admin>) -> Reply {
    call.commands().set_open(call.actor(), Kind::Key, &call.path()?, false).await?;
    call.done()
}

/// Make an invitation
#[utoipa::path(security(("token" = [])), request_body = Option<NewInvite>, responses((status = 201, body = Code)))]
#[post("/v1/admin/invites")]
async fn create_invite(call: Call<Admin>) -> Reply {
    let NewInvite { seconds } = call.json_or_default()?;
    code(call, None, seconds).await
}

/// Revoke an invitation
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/invites/{id}")]
async fn revoke_invite(call: Call<Admin>) -> Reply {
    call.commands().set_open(call.actor(), Kind::Invite, &call.path()?, false).await?;
    call.done()
}

/// Make a reset code
///
/// The name may also be that of an imported author who has no account yet.
#[utoipa::path(security(("token" = [])), request_body = NewReset, responses((status = 201, body = Code)))]
#[post("/v1/admin/resets")]
async fn create_reset(call: Call<Admin>) -> Reply {
    let NewReset { name, seconds } = call.json()?;
    code(call, Some(UserKey::parse(&name).map_err(|_| NoUser)?), seconds).await
}

/// Revoke a reset code
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/resets/{id}")]
async fn revoke_reset(call: Call<Admin>) -> Reply {
    call.commands().set_open(call.actor(), Kind::Reset, &call.path()?, false).await?;
    call.done()
}

fn key(Record { id, created_at, body, .. }: Record) -> Option<Key> {
    let Body::Key { name, .. } = body else { return None };
    Some(Key { id, name, created_at: Time(created_at), token: None })
}

async fn code(call: Call<Admin>, user: Option<UserKey>, seconds: Option<u32>) -> Reply {
    let NewCode { id, code, expires_at } =
        call.commands().create_code(call.actor(), user, seconds).await?;
    call.send_json(StatusCode::CREATED, &Code { id, code, expires_at: Time(expires_at) })
}
