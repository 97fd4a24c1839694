//! The five task routes, which need no token.

use actix_web::http::{
    StatusCode,
    header::{HeaderName, HeaderValue},
};

use super::schemas::{TaskComments, TaskFollowers, TaskProfile, TaskTimeline};
use crate::http::{Reply, Visit};

/// Check a password
///
/// A wrong, unknown or missing one gives the name `Unauthorized`.
#[utoipa::path(get, path = "/MiniSite/task1", params(("id" = Option<String>, Query), ("pwd" = Option<String>, Query)), responses((status = 200, body = TaskProfile)))]
pub async fn task1(visit: Visit) -> Reply {
    let visit = visit.unhurried();
    let found = visit
        .actions()
        .verify(&visit.view, &visit.text("id"), &visit.parameter("pwd"), visit.client())
        .await?;
    let answer =
        visit.reader().task_profile(&visit.view, found.as_ref().map(|(user, _)| user)).await?;
    visit.send_once(StatusCode::OK, answer.content)
}

/// All of a user's followers, by code point
#[utoipa::path(get, path = "/MiniSite/task2", params(("id" = Option<String>, Query)), responses((status = 200, body = TaskFollowers)))]
pub async fn task2(visit: Visit) -> Reply {
    let visit = visit.unhurried();
    visit.send(visit.reader().task_followers(&visit.view, &visit.text("id")).await?).await
}

/// All of a user's comments, in rank order
#[utoipa::path(get, path = "/MiniSite/task3", params(("id" = Option<String>, Query)), responses((status = 200, body = TaskComments)))]
pub async fn task3(visit: Visit) -> Reply {
    let visit = visit.unhurried();
    visit.send(visit.reader().task_comments(&visit.view, &visit.text("id")).await?).await
}

/// A user's followers, and the 30 best comments of those whom the user follows
#[utoipa::path(get, path = "/MiniSite/task4", params(("id" = Option<String>, Query)), responses((status = 200, body = TaskTimeline)))]
pub async fn task4(visit: Visit) -> Reply {
    let visit = visit.unhurried();
    visit.send(visit.reader().task_timeline(&visit.view, &visit.text("id")).await?.0).await
}

/// As task 4, and whether the user has more than 300 followers
#[utoipa::path(get, path = "/MiniSite/task5", params(("id" = Option<String>, Query)), responses((status = 200, body = TaskTimeline, headers(("CacheHit" = bool)))))]
pub async fn task5(visit: Visit) -> Reply {
    let visit = visit.unhurried();
    let (answer, top_user) = visit.reader().task_timeline(&visit.view, &visit.text("id")).await?;
    let mut response = visit.send(answer).await?;
    response.headers_mut().insert(
        HeaderName::from_static("cachehit"),
        HeaderValue::from_static(if top_user { "true" } else { "false" }),
    );
    Ok(response)
}
