//! Webhooks and dead letters, for admins.

use actix_web::{delete, get, http::StatusCode, post};
use braid_queries::shapes::Page;
use braid_streams::{
    LetterKind,
    shapes::{DeadLetter, Webhook},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use super::paging::PageQuery;
use crate::http::{Admin, Call, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewWebhook {
    #[schema(max_length = 2048, example = "https://app.example/braid")]
    url: String,
    /// `account`, `post`, `vote` or `follow`, or one of their types, such as `post.created`.
    #[schema(min_items = 1, example = json!(["post.created"]))]
    kinds: Vec<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LetterQuery {
    #[param(inline, nullable = false)]
    kind: Option<LetterKind>,
}

pub fn add(routes: &mut ServiceConfig) {
    routes.service(create_webhook).service(webhooks).service(delete_webhook).service(retry_webhook);
    routes.service(dead_letters).service(retry_dead_letter).service(delete_dead_letter);
}

/// Have what happens sent to an address
///
/// Messages are signed as Standard Webhooks specifies, with the `secret` of this answer.
#[utoipa::path(security(("token" = [])), request_body = NewWebhook, responses((status = 201, body = Webhook)))]
#[post("/v1/admin/webhooks")]
async fn create_webhook(call: Call<Admin>) -> Reply {
    let NewWebhook { url, kinds } = call.json()?;
    call.send_json(
        StatusCode::CREATED,
        &call.streams().add_webhook(call.actor(), &url, kinds).await?,
    )
}

/// The webhooks, newest first
#[utoipa::path(security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<Webhook>)))]
#[get("/v1/admin/webhooks")]
async fn webhooks(call: Call<Admin>) -> Reply {
    call.send_json(StatusCode::OK, &call.streams().webhooks(call.paging()?).await?)
}

/// Delete a webhook and its dead letters
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/webhooks/{id}")]
async fn delete_webhook(call: Call<Admin>) -> Reply {
    call.streams().delete_webhook(call.actor(), call.path()?).await?;
    call.done()
}

/// Retry all of a webhook's dead letters, oldest first
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[post("/v1/admin/webhooks/{id}/retry")]
async fn retry_webhook(call: Call<Admin>) -> Reply {
    call.streams().retry_webhook(call.actor(), call.path()?).await?;
    call.done()
}

/// Messages that a webhook did not take, and events that came too late, newest first
#[utoipa::path(security(("token" = [])), params(LetterQuery, PageQuery), responses((status = 200, body = Page<DeadLetter>)))]
#[get("/v1/admin/dead-letters")]
async fn dead_letters(call: Call<Admin>) -> Reply {
    let LetterQuery { kind } = call.query()?;
    call.send_json(StatusCode::OK, &call.streams().letters(kind, call.paging()?).await?)
}

/// Try a dead letter once more, in the background
///
/// It leaves the list if that succeeds. 409 for a late event.
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[post("/v1/admin/dead-letters/{id}/retry")]
async fn retry_dead_letter(call: Call<Admin>) -> Reply {
    call.streams().retry_letter(call.actor(), call.path()?).await?;
    call.done()
}

/// Delete a dead letter
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/dead-letters/{id}")]
async fn delete_dead_letter(call: Call<Admin>) -> Reply {
    call.streams().delete_letter(call.actor(), call.path()?).await?;
    call.done()
}
