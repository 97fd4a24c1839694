//! Signing in and out, and one's own logins.

use actix_web::{
    delete, get,
    http::{StatusCode, header},
    post,
};
use braid_commands::Error::NotFound;
use braid_queries::{Error::BadCursor, shapes::Page};
use hex::FromHex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    paging::{PageQuery, page},
    time::Time,
};
use crate::http::{Anyone, Call, InPerson, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    name: String,
    #[schema(format = Password)]
    password: String,
}

#[derive(Serialize, ToSchema)]
pub struct Token {
    token: String,
    expires_at: Time,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    id: String,
    /// Null if it is not known.
    #[schema(required)]
    created_at: Option<Time>,
    expires_at: Time,
    /// As it was sent when signing in.
    user_agent: String,
    /// Whether it is this request's.
    current: bool,
}

pub fn add(routes: &mut ServiceConfig) {
    routes.service(log_in).service(log_out).service(sessions).service(end_session);
}

/// Sign in
///
/// 401 for an unknown name and a wrong password alike; 429, with `Retry-After`, after too many. 403 if the account is suspended.
#[utoipa::path(request_body = Credentials, responses((status = 201, body = Token)))]
#[post("/v1/sessions")]
async fn log_in(call: Call<Anyone>) -> Reply {
    let Credentials { name, password } = call.json()?;
    let agent = call
        .request
        .headers()
        .get(header::USER_AGENT)
        .map(|it| String::from_utf8_lossy(it.as_bytes()));
    let login =
        call.commands().log_in(&name, &password, &agent.unwrap_or_default(), call.client()).await?;
    call.send_json(
        StatusCode::CREATED,
        &Token { token: login.token, expires_at: Time(login.expires_at) },
    )
}

/// Sign out
#[utoipa::path(security(("token" = [])), responses((status = 204)))]
#[delete("/v1/sessions/current")]
async fn log_out(call: Call<InPerson>) -> Reply {
    call.commands().log_out(call.caller.0.clone()).await?;
    call.done()
}

/// My logins, those that last longest first
#[utoipa::path(security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<Session>)))]
#[get("/v1/sessions")]
async fn sessions(call: Call<InPerson>) -> Reply {
    let (paging, me) = (call.paging()?, &call.caller.0);
    let parse = |cursor: &str| {
        let (expiry, token) = cursor.split_once('.')?;
        Some((expiry.parse().ok()?, FromHex::from_hex(token).ok()?))
    };
    let before =
        paging.cursor.as_deref().map_or(Some((i64::MAX, [0; 32])), parse).ok_or(BadCursor)?;
    let found = call.commands().sessions(me.user.clone(), before, paging.limit + 1).await?;
    let items = found.into_iter().map(|it| Session {
        id: hex::encode(it.login.token),
        created_at: it.created_at.map(Time),
        expires_at: Time(it.login.expires_at),
        user_agent: it.user_agent,
        current: it.login.token == me.token,
    });
    call.send_json(
        StatusCode::OK,
        &page(items, &paging, |last| format!("{}.{}", last.expires_at.0, last.id)),
    )
}

/// End one of my logins
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/sessions/{id}")]
async fn end_session(call: Call<InPerson>) -> Reply {
    let token = FromHex::from_hex(call.path()?).map_err(|_| NotFound("login"))?;
    call.commands().end_session(&call.view, &call.caller.0.user, token).await?;
    call.done()
}
