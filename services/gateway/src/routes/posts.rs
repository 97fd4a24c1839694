//! Single posts, and votes.

use actix_web::{delete, get, http::StatusCode, patch, post, put};
use braid_domain::{Login, StoredPost};
use braid_queries::{ShowPost, ShowWritten, shapes::Post};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::http::{Call, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPost {
    /// Markdown. It may be empty if there is a title or a link.
    #[schema(max_length = 10_000, example = "Worth the **climb**.")]
    #[serde(default)]
    content: String,
    #[schema(min_length = 1, max_length = 300, example = json!(null))]
    title: Option<String>,
    /// An http or https address.
    #[schema(max_length = 2048, example = json!(null))]
    url: Option<String>,
    /// The post that this one answers.
    #[schema(example = json!(null))]
    parent_id: Option<String>,
    /// One that has posts, or up to 64 letters with their marks, digits, `_` or `-`. A reply takes its parent's instead.
    #[schema(min_length = 1, example = "hiking")]
    community: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PostEdit {
    #[schema(max_length = 10_000)]
    content: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    /// 0 withdraws a vote.
    #[schema(minimum = -1, maximum = 1)]
    value: i8,
}

pub fn add(routes: &mut ServiceConfig) {
    routes
        .service(create_post)
        .service(get_post)
        .service(edit_post)
        .service(delete_post)
        .service(vote);
}

/// Write a post or a reply
///
/// A repeated `Idempotency-Key` gives the same post, or 422 with another body. 403 for a reply to someone whom I block, or anywhere beneath a post by someone who blocks me or one that is locked.
#[utoipa::path(security(("token" = [])), params(("Idempotency-Key" = Option<String>, Header, nullable = false, min_length = 1, max_length = 255)), request_body = NewPost, responses((status = 201, body = Post)))]
#[post("/v1/posts")]
async fn create_post(call: Call<Login>) -> Reply {
    let NewPost { content, title, url, parent_id, community } = call.json()?;
    let new = braid_commands::NewPost { content, title, url, parent: parent_id, community };
    let key = call.request.headers().get("idempotency-key").map(|key| key.as_bytes());
    let written = call.commands().post(&call.view, call.me(), new, key).await?;
    show(&call, StatusCode::CREATED, written).await
}

/// A post
///
/// A deleted one is found only while it has replies. One that a block hides or a moderator removed is a placeholder.
#[utoipa::path(security((), ("token" = [])), params(("id" = String, Path)), responses((status = 200, body = Post)))]
#[get("/v1/posts/{id}")]
async fn get_post(call: Call<Option<Login>>) -> Reply {
    call.send_page(ShowPost { viewer: call.viewer(), id: call.path_post()? }).await
}

/// Edit my post
///
/// 412 if `If-Match` names an `ETag` from before the last edit. 403 beneath a post by someone who blocks me.
#[utoipa::path(security(("token" = [])), params(("id" = String, Path), ("If-Match" = Option<String>, Header, nullable = false)), request_body = PostEdit, responses((status = 200, body = Post)))]
#[patch("/v1/posts/{id}")]
async fn edit_post(call: Call<Login>) -> Reply {
    let (id, PostEdit { content }) = (call.path_post()?, call.json()?);
    let written =
        call.commands().edit_post(&call.view, call.me(), &id, content, call.if_match()).await?;
    show(&call, StatusCode::OK, written).await
}

/// Delete my post
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/posts/{id}")]
async fn delete_post(call: Call<Login>) -> Reply {
    call.commands().delete_post(&call.view, call.me(), call.path_post()?).await?;
    call.done()
}

/// Vote on a post
///
/// 403 if its author blocks me, unless the vote is withdrawn.
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Vote, responses((status = 204)))]
#[put("/v1/posts/{id}/vote")]
async fn vote(call: Call<Login>) -> Reply {
    let (id, Vote { value }) = (call.path_post()?, call.json()?);
    call.commands().vote(&call.view, call.me(), &id, value).await?;
    call.done()
}

async fn show(call: &Call<Login>, status: StatusCode, written: StoredPost) -> Reply {
    call.send_once(
        status,
        call.view.uncached(ShowWritten { viewer: call.me().clone(), post: written }).await?,
    )
}
