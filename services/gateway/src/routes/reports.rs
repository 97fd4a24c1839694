//! Users' reports, and the moderators' queue of them.

use std::collections::BTreeMap;

use actix_web::{delete, get, http::StatusCode, post, put};
use braid_accounts::{Body, Kind, Record};
use braid_commands::Reported;
use braid_domain::{Login, PostId, UserKey, UserName};
use braid_queries::{Error, shapes::Page};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{paging::PageQuery, time::Time};
use crate::http::{Call, Moderator, Problem, Reply};

/// It has either `post_id` or `name`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    post_id: Option<String>,
    #[schema(example = json!(null))]
    name: Option<String>,
    #[schema(min_length = 1, max_length = 1000)]
    reason: String,
}

#[derive(Serialize, ToSchema)]
pub struct Filed {
    id: String,
}

#[derive(Serialize, ToSchema)]
pub struct Report {
    id: String,
    created_at: Time,
    #[schema(value_type = String)]
    reporter: Option<UserName>,
    reason: String,
    /// The account, or the post's author.
    #[schema(required, value_type = Option<String>)]
    name: Option<UserName>,
    #[schema(required, value_type = Option<String>)]
    post_id: Option<PostId>,
    /// As it was reported: a post's `title`, `url` and `content`, or an account's `display_name`, `bio` and `avatar_url`.
    text: BTreeMap<String, String>,
}

pub fn add(routes: &mut ServiceConfig) {
    routes.service(report).service(reports).service(close_report).service(reopen_report);
}

/// Report a post or an account to the moderators
#[utoipa::path(security(("token" = [])), request_body = NewReport, responses((status = 201, body = Filed)))]
#[post("/v1/reports")]
async fn report(call: Call<Login>) -> Reply {
    let NewReport { post_id, name, reason } = call.json()?;
    let subject = match (post_id, name) {
        (Some(id), None) => Reported::Post(PostId::parse(&id).map_err(|_| Error::NoPost)?),
        (None, Some(name)) => Reported::User(UserKey::parse(&name).map_err(|_| Error::NoUser)?),
        _ => return Err(Problem::invalid("a report has either `post_id` or `name`")),
    };
    let id = call.commands().report(&call.view, call.me(), subject, reason).await?;
    call.send_json(StatusCode::CREATED, &Filed { id })
}

/// The open reports, newest first
#[utoipa::path(security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<Report>)))]
#[get("/v1/admin/reports")]
async fn reports(call: Call<Moderator>) -> Reply {
    let shape = |Record { id, created_at, by, body, .. }| {
        let Body::Report(braid_accounts::Report { reason, name, post, text }) = body else {
            return None;
        };
        Some(Report {
            id,
            created_at: Time(created_at),
            reporter: by,
            reason,
            name,
            post_id: post,
            text,
        })
    };
    call.send_records(Kind::Report, shape).await
}

/// Close a report
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[delete("/v1/admin/reports/{id}")]
async fn close_report(call: Call<Moderator>) -> Reply {
    call.commands().set_open(call.actor(), Kind::Report, &call.path()?, false).await?;
    call.done()
}

/// Open a report again
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), responses((status = 204)))]
#[put("/v1/admin/reports/{id}")]
async fn reopen_report(call: Call<Moderator>) -> Reply {
    call.commands().set_open(call.actor(), Kind::Report, &call.path()?, true).await?;
    call.done()
}
