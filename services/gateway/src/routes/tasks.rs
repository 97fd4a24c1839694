//! The five task routes, which need no token.

use actix_web::get;
use actix_web::http::{
    StatusCode,
    header::{HeaderName, HeaderValue},
};
use utoipa_actix_web::{scope, service_config::ServiceConfig};

use braid_queries::{
    self as queries, Answer,
    shapes::{TaskComments, TaskFollowers, TaskProfile, TaskTimeline},
};

use crate::http::{Anyone, Call, Problem, Reply};

/// They are served at the root too, but described once.
pub fn add(routes: &mut ServiceConfig) {
    let described = scope("/MiniSite")
        .service(task4)
        .service(task5)
        .service(task3)
        .service(task2)
        .service(task1);
    routes.service(described).map(|routes| routes.service((task4, task5, task3, task2, task1)));
}

/// Check a password
///
/// A wrong, unknown or missing one, or a suspended account, gives the name `Unauthorized`.
#[utoipa::path(params(("id" = Option<String>, Query), ("pwd" = Option<String>, Query)), responses((status = 200, body = TaskProfile)))]
#[get("/task1")]
async fn task1(call: Call<Anyone>) -> Reply {
    let found =
        match call.commands().verify(&call.text("id"), &call.parameter("pwd"), call.client()).await
        {
            Err(braid_commands::Error::Suspended(_)) => None,
            found => found?,
        };
    let profile = queries::TaskProfile(found.map(|(user, _)| user));
    call.send_once(StatusCode::OK, call.view.uncached(profile).await?)
}

/// All of a user's followers, by code point
#[utoipa::path(params(("id" = Option<String>, Query)), responses((status = 200, body = TaskFollowers)))]
#[get("/task2")]
async fn task2(call: Call<Anyone>) -> Reply {
    call.send_page(queries::TaskFollowers { id: call.text("id").into() }).await
}

/// All of a user's comments, in rank order
#[utoipa::path(params(("id" = Option<String>, Query)), responses((status = 200, body = TaskComments)))]
#[get("/task3")]
async fn task3(call: Call<Anyone>) -> Reply {
    call.send_page(queries::TaskComments { id: call.text("id").into() }).await
}

/// A user's followers, and the 30 best comments of those whom the user follows
#[utoipa::path(params(("id" = Option<String>, Query)), responses((status = 200, body = TaskTimeline)))]
#[get("/task4")]
async fn task4(call: Call<Anyone>) -> Reply {
    call.send(timeline(&call).await?).await
}

/// As task 4, and whether the user has more than 300 followers
#[utoipa::path(params(("id" = Option<String>, Query)), responses((status = 200, body = TaskTimeline, headers(("CacheHit" = bool)))))]
#[get("/task5")]
async fn task5(call: Call<Anyone>) -> Reply {
    let answer = timeline(&call).await?;
    let top_user = answer.top_user;
    let mut response = call.send(answer).await?;
    response.headers_mut().insert(
        HeaderName::from_static("cachehit"),
        HeaderValue::from_static(if top_user { "true" } else { "false" }),
    );
    Ok(response)
}

async fn timeline(call: &Call<Anyone>) -> Result<Answer, Problem> {
    Ok(call.view.task_timeline(queries::TaskTimeline { id: call.text("id").into() }).await?)
}
