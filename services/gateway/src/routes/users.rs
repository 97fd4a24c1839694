//! Users, follows and blocks.

use braid_domain::UserKey;
use braid_graph::Relation;

use super::{
    paging::PageQuery,
    schemas::{ListedUser, Page, Suggestion, User},
};
use crate::http::{Reply, Visit};

/// Find users by the start of their name
#[utoipa::path(get, path = "/v1/users", params(("q" = Option<String>, Query), PageQuery), responses((status = 200, body = Page<ListedUser>)))]
pub async fn search(visit: Visit) -> Reply {
    let (start, query) = (visit.text("q"), visit.query::<PageQuery>()?);
    visit.send(visit.reader().search(&visit.view, &start, query.paging()?).await?).await
}

/// A user
#[utoipa::path(get, path = "/v1/users/{name}", security((), ("token" = [])), params(("name" = String, Path)), responses((status = 200, body = User)))]
pub async fn user(visit: Visit) -> Reply {
    visit
        .send(
            visit
                .reader()
                .user(&visit.view, visit.viewer().await?.as_ref(), &visit.path_user()?)
                .await?,
        )
        .await
}

/// A user's followers
#[utoipa::path(get, path = "/v1/users/{name}/followers", params(("name" = String, Path), PageQuery), responses((status = 200, body = Page<ListedUser>)))]
pub async fn followers(visit: Visit) -> Reply {
    list(&visit, &visit.path_user()?, Relation::Followers).await
}

/// Those whom a user follows
#[utoipa::path(get, path = "/v1/users/{name}/following", params(("name" = String, Path), PageQuery), responses((status = 200, body = Page<ListedUser>)))]
pub async fn following(visit: Visit) -> Reply {
    list(&visit, &visit.path_user()?, Relation::Following).await
}

/// Those whom I block
#[utoipa::path(get, path = "/v1/me/blocks", security(("token" = [])), params(PageQuery), responses((status = 200, body = Page<ListedUser>)))]
pub async fn blocks(visit: Visit) -> Reply {
    list(&visit, &visit.login().await?.user, Relation::Blocking).await
}

/// Who to follow
///
/// One page of those followed by the people whom I follow, or of the most followed if I follow nobody.
#[utoipa::path(get, path = "/v1/me/suggestions", security(("token" = [])), params(("limit" = Option<u8>, Query, minimum = 1, maximum = 100)), responses((status = 200, body = Page<Suggestion>)))]
pub async fn suggestions(visit: Visit) -> Reply {
    let (login, limit) = (visit.login().await?, visit.query::<PageQuery>()?.paging()?.limit);
    visit.send(visit.reader().suggestions(&visit.view, &login.user, limit).await?).await
}

/// Follow
///
/// 403 if either of us blocks the other.
#[utoipa::path(put, path = "/v1/me/following/{name}", security(("token" = [])), params(("name" = String, Path)), responses((status = 204)))]
pub async fn follow(visit: Visit) -> Reply {
    visit.actions().follow(&visit.view, &visit.login().await?.user, &visit.path_user()?).await?;
    visit.done()
}

/// Unfollow
#[utoipa::path(delete, path = "/v1/me/following/{name}", security(("token" = [])), params(("name" = String, Path)), responses((status = 204)))]
pub async fn unfollow(visit: Visit) -> Reply {
    visit.actions().unfollow(&visit.view, &visit.login().await?.user, &visit.path_user()?).await?;
    visit.done()
}

/// Block
///
/// This ends follows both ways and bars new follows and replies. It hides no public data.
#[utoipa::path(put, path = "/v1/me/blocks/{name}", security(("token" = [])), params(("name" = String, Path)), responses((status = 204)))]
pub async fn block(visit: Visit) -> Reply {
    visit.actions().block(&visit.view, &visit.login().await?.user, &visit.path_user()?).await?;
    visit.done()
}

/// Unblock
#[utoipa::path(delete, path = "/v1/me/blocks/{name}", security(("token" = [])), params(("name" = String, Path)), responses((status = 204)))]
pub async fn unblock(visit: Visit) -> Reply {
    visit.actions().unblock(&visit.view, &visit.login().await?.user, &visit.path_user()?).await?;
    visit.done()
}

async fn list(visit: &Visit, of: &UserKey, relation: Relation) -> Reply {
    let query = visit.query::<PageQuery>()?;
    visit.send(visit.reader().neighbours(&visit.view, of, relation, query.paging()?).await?).await
}
