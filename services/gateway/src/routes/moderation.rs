//! Removals, locks, suspensions and the log.

use actix_web::{delete, get, put};
use braid_accounts::{Act, Body, Kind, Record};
use braid_domain::{Mark, Profile, UserName};
use braid_queries::shapes::Page;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{paging::PageQuery, time::Time};
use crate::http::{Call, Moderator, Reply};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Why {
    /// For the log.
    #[schema(max_length = 1000)]
    pub reason: String,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Suspension {
    #[schema(max_length = 1000)]
    reason: String,
    /// With none, it lasts until it is undone.
    until: Option<Time>,
}

#[derive(Serialize, ToSchema)]
pub struct LogEntry {
    id: String,
    created_at: Time,
    /// Null for the shell, and for a suspension that ran out.
    #[schema(required, value_type = Option<String>)]
    actor: Option<UserName>,
    #[schema(example = "remove_post")]
    action: String,
    /// A post's id, a name, or the id of a report, a key or a code.
    subject: String,
    /// Whom it concerns.
    #[schema(required, value_type = Option<String>)]
    name: Option<UserName>,
    reason: String,
    #[schema(required)]
    until: Option<Time>,
}

pub fn add(routes: &mut ServiceConfig) {
    routes
        .service(remove)
        .service(restore)
        .service(lock)
        .service(unlock)
        .service(suspend)
        .service(unsuspend)
        .service(log);
}

/// Remove a post
///
/// Only moderators can then read it. 403 for a moderator if it is an admin's.
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[put("/v1/admin/removals/{id}")]
async fn remove(call: Call<Moderator>) -> Reply {
    mark(call, Mark::Removed, true).await
}

/// Undo a removal
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[delete("/v1/admin/removals/{id}")]
async fn restore(call: Call<Moderator>) -> Reply {
    mark(call, Mark::Removed, false).await
}

/// Lock a thread
///
/// Nobody can then reply anywhere beneath the post.
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[put("/v1/admin/locks/{id}")]
async fn lock(call: Call<Moderator>) -> Reply {
    mark(call, Mark::Locked, true).await
}

/// Undo a lock
#[utoipa::path(security(("token" = [])), params(("id" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[delete("/v1/admin/locks/{id}")]
async fn unlock(call: Call<Moderator>) -> Reply {
    mark(call, Mark::Locked, false).await
}

/// Suspend an account
///
/// Its logins end, it cannot sign in, and its posts count as removed. 403 for a moderator if it is an admin.
#[utoipa::path(security(("token" = [])), params(("name" = String, Path)), request_body = Option<Suspension>, responses((status = 204)))]
#[put("/v1/admin/suspensions/{name}")]
async fn suspend(call: Call<Moderator>) -> Reply {
    let Suspension { reason, until } = call.json_or_default()?;
    let until = Some(until.map_or(Profile::FOR_GOOD, |until| until.0));
    call.commands().suspend(&call.view, call.actor(), &call.path_user()?, until, reason).await?;
    call.done()
}

/// Undo a suspension
#[utoipa::path(security(("token" = [])), params(("name" = String, Path)), request_body = Option<Why>, responses((status = 204)))]
#[delete("/v1/admin/suspensions/{name}")]
async fn unsuspend(call: Call<Moderator>) -> Reply {
    let Why { reason } = call.json_or_default()?;
    call.commands().suspend(&call.view, call.actor(), &call.path_user()?, None, reason).await?;
    call.done()
}

/// What moderators, admins and the shell have done, newest first
#[utoipa::path(security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<LogEntry>)))]
#[get("/v1/admin/log")]
async fn log(call: Call<Moderator>) -> Reply {
    let entry = |Record { id, created_at, by, body, .. }| {
        let Body::Act(Act { action, subject, name, reason, until }) = body else { return None };
        Some(LogEntry {
            id,
            created_at: Time(created_at),
            actor: by,
            action,
            subject,
            name,
            reason,
            until: until.map(Time),
        })
    };
    call.send_records(Kind::Act, entry).await
}

async fn mark(call: Call<Moderator>, mark: Mark, on: bool) -> Reply {
    let Why { reason } = call.json_or_default()?;
    call.commands().mark_post(call.actor(), &call.path_post()?, mark, on, reason).await?;
    call.done()
}
