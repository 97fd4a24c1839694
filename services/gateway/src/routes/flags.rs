//! Suspected fraud, for moderators.

use actix_web::{delete, get, http::StatusCode, put};
use braid_queries::shapes::Page;
use braid_streams::{FlagState, shapes::Flag};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{moderation::Why, paging::PageQuery};
use crate::http::{Call, Moderator, Problem, Reply};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FlagQuery {
    #[param(inline, nullable = false)]
    state: Option<FlagState>,
}

pub fn add(routes: &mut ServiceConfig) {
    routes
        .service(flags)
        .service(dismiss_flag)
        .service(reopen_flag)
        .service(void_votes)
        .service(restore_votes);
}

/// Suspected fraud, newest first
#[utoipa::path(security(("token" = [])), params(FlagQuery, PageQuery), responses((status = 200, body = Page<Flag>)))]
#[get("/v1/admin/flags")]
async fn flags(call: Call<Moderator>) -> Reply {
    let FlagQuery { state } = call.query()?;
    call.send_json(StatusCode::OK, &call.streams().flags(state, call.paging()?).await?)
}

/// Dismiss a flag, so that its votes count in trends again
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[put("/v1/admin/flags/{id}/dismissal")]
async fn dismiss_flag(call: Call<Moderator>) -> Reply {
    call.streams().dismiss(call.actor(), &call.path()?, true, &reason(&call)?).await?;
    call.done()
}

/// Reopen a dismissed flag
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[delete("/v1/admin/flags/{id}/dismissal")]
async fn reopen_flag(call: Call<Moderator>) -> Reply {
    call.streams().dismiss(call.actor(), &call.path()?, false, &reason(&call)?).await?;
    call.done()
}

/// Take a flag's votes out of their posts' scores
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[put("/v1/admin/flags/{id}/void")]
async fn void_votes(call: Call<Moderator>) -> Reply {
    call.streams().void(call.actor(), &call.path()?, &reason(&call)?).await?;
    call.done()
}

/// Put a flag's voided votes back, and reopen it
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[delete("/v1/admin/flags/{id}/void")]
async fn restore_votes(call: Call<Moderator>) -> Reply {
    call.streams().unvoid(call.actor(), &call.path()?, &reason(&call)?).await?;
    call.done()
}

fn reason(call: &Call<Moderator>) -> Result<String, Problem> {
    Ok(call.json_or_default::<Why>()?.reason)
}
