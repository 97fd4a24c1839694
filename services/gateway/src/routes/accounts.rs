//! Signing up, and one's own account.

use actix_web::{
    HttpMessage, HttpResponse, delete, get,
    http::{StatusCode, header},
    patch, post, put,
};
use braid_accounts::ProfileChange;
use braid_domain::{Login, SignUpMode};
use braid_queries::{NewUser, ShowUser, shapes::User};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::http::{Anyone, Call, Head, InPerson, KeyOrAnyone, Problem, Reply, bearer, limits};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    /// Up to 32 letters with their marks, digits, `_` or `-`. It is unique without regard to case.
    #[schema(min_length = 1, max_length = 255, example = "mara_k")]
    name: String,
    /// Only a service key may leave it out.
    #[schema(min_length = 8, max_length = 256, format = Password)]
    password: Option<String>,
    /// An http or https address.
    #[schema(max_length = 1024, example = "")]
    avatar_url: Option<String>,
    /// The code of an invitation, on a site that needs one.
    #[schema(example = json!(null))]
    invite: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Site {
    #[schema(value_type = String, pattern = "^(open|invite|closed)$")]
    sign_up: SignUpMode,
}

/// A field that is left out stays as it is; a null or empty one is cleared.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileEdit {
    /// An http or https address.
    #[schema(max_length = 1024, example = "")]
    #[serde(default, deserialize_with = "null_as_empty")]
    avatar_url: Option<String>,
    #[schema(max_length = 500)]
    #[serde(default, deserialize_with = "null_as_empty")]
    bio: Option<String>,
    #[schema(max_length = 50)]
    #[serde(default, deserialize_with = "null_as_empty")]
    display_name: Option<String>,
}

fn null_as_empty<'de, D: Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    Ok(Some(Option::deserialize(field)?.unwrap_or_default()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountDeletion {
    #[schema(format = Password)]
    password: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    #[schema(format = Password)]
    current: String,
    #[schema(min_length = 8, max_length = 256, format = Password)]
    new: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordReset {
    code: String,
    #[schema(min_length = 8, max_length = 256, format = Password)]
    new: String,
}

pub fn add(routes: &mut ServiceConfig) {
    routes
        .service(register)
        .service(site)
        .service(me)
        .service(update_me)
        .service(delete_me)
        .service(change_password)
        .service(reset_password)
        .service(export);
}

/// How this site is set up
#[utoipa::path(responses((status = 200, body = Site)))]
#[get("/v1/site")]
async fn site(call: Call<Anyone>) -> Reply {
    call.send_json(StatusCode::OK, &Site { sign_up: call.shared().settings.sign_up })
}

/// Sign up
///
/// 409 if the name is taken, was deleted, is carried by imported comments, or looks like such a name or one of the staff's. 403 if the site is closed, or needs a good `invite`; a service key needs none.
#[utoipa::path(security((), ("token" = [])), request_body = NewAccount, responses((status = 201, body = User)))]
#[post("/v1/accounts")]
async fn register(call: Call<KeyOrAnyone>) -> Reply {
    let NewAccount { name, password, avatar_url, invite } = call.json()?;
    let new = braid_commands::NewAccount { name, password, avatar_url, invite };
    let profile = if call.caller.0.is_some() {
        call.commands().sign_up_by_key(new).await?
    } else if new.password.is_none() && bearer(&call.request).is_some() {
        // It was meant as a key, which may have been revoked.
        return Err(braid_commands::Error::SignedOut.into());
    } else {
        let (profile, quota) = call.commands().sign_up(new, call.client()).await?;
        limits::note(&call.request, quota);
        profile
    };
    call.send_once(StatusCode::CREATED, call.view.uncached(NewUser(profile)).await?)
}

/// My account
#[utoipa::path(security(("token" = [])), responses((status = 200, body = User)))]
#[get("/v1/me")]
async fn me(call: Call<Login>) -> Reply {
    call.send_page(myself(&call)).await
}

/// Change my avatar, bio or display name
///
/// 412 if `If-Match` names an `ETag` from before the last change.
#[utoipa::path(security(("token" = [])), params(("If-Match" = Option<String>, Header, nullable = false)), request_body = ProfileEdit, responses((status = 200, body = User)))]
#[patch("/v1/me")]
async fn update_me(mut call: Call<Login>) -> Reply {
    let ProfileEdit { avatar_url, bio, display_name } = call.json()?;
    let change = ProfileChange { avatar_url, bio, display_name };
    call.commands().update_profile(&call.view, call.me(), change, call.if_match()).await?;
    call.catch_up().await;
    call.send_once(StatusCode::OK, call.view.page(myself(&call)).await?)
}

/// Delete my account
///
/// It is hidden at once, and its posts, follows and votes are purged soon after. 403 if `password` is wrong. A service key sends no body.
#[utoipa::path(security(("token" = [])), request_body = Option<AccountDeletion>, responses((status = 204)))]
#[delete("/v1/me")]
async fn delete_me(call: Call<Login>) -> Reply {
    if call.is_by_key() {
        call.commands().delete_account(call.me().clone()).await?;
        return call.done();
    }
    if !call.has_body() {
        return Err(Problem::invalid("deleting an account needs a JSON body with its `password`"));
    }
    let AccountDeletion { password } = call.json()?;
    call.commands().delete_own_account(&call.caller, &password, call.client()).await?;
    call.done()
}

/// Change my password
///
/// This ends my other logins. 403 if `current` is wrong.
#[utoipa::path(security(("token" = [])), request_body = PasswordChange, responses((status = 204)))]
#[put("/v1/me/password")]
async fn change_password(call: Call<InPerson>) -> Reply {
    let PasswordChange { current, new } = call.json()?;
    call.commands().change_password(&call.caller.0, &current, &new, call.client()).await?;
    call.done()
}

/// Set a password by a reset code
///
/// This ends every login of the account. 403 if the code is used, revoked or expired.
#[utoipa::path(request_body = PasswordReset, responses((status = 204)))]
#[post("/v1/password-resets")]
async fn reset_password(call: Call<Anyone>) -> Reply {
    let PasswordReset { code, new } = call.json()?;
    call.commands().reset_password(&code, &new, call.client()).await?;
    call.done()
}

/// A zip of everything that is mine
#[utoipa::path(security(("token" = [])), responses((status = 200, content_type = "application/zip")))]
#[get("/v1/me/export")]
async fn export(call: Call<Login>) -> Reply {
    let mut response = HttpResponse::Ok();
    response.content_type("application/zip");
    response
        .insert_header((header::CONTENT_DISPOSITION, "attachment; filename=\"braid-export.zip\""));
    if call.request.extensions().contains::<Head>() {
        return Ok(response.streaming(futures::stream::empty::<std::io::Result<_>>()));
    }
    limits::charge(call.commands(), &call.request, Some(&call.caller), &[]).await?;
    let stores = call.shared().service.stores.clone();
    Ok(response.streaming(braid_queries::export(stores, call.me().clone()).await?))
}

fn myself(call: &Call<Login>) -> ShowUser {
    ShowUser { viewer: Some(call.me().clone()), user: call.me().clone() }
}
