//! What is happening now.

use actix_web::get;
use braid_domain::Login;
use braid_queries::{
    Trending, TrendingCommunities, TrendingPosts, TrendingTags,
    shapes::{Page, TrendingName, TrendingPost},
};
use braid_streams::TrendKind;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::http::{Call, Problem, Reply};

pub fn add(routes: &mut ServiceConfig) {
    routes.service(trending_communities).service(trending_tags).service(trending_posts);
}

/// Communities in which more accounts are active than usual
#[utoipa::path(security((), ("token" = [])), params(("limit" = Option<u8>, Query, minimum = 1, maximum = 100)), responses((status = 200, body = Page<TrendingName>)))]
#[get("/v1/trending/communities")]
async fn trending_communities(call: Call<Option<Login>>) -> Reply {
    call.send_uncached(TrendingCommunities(trending(&call, TrendKind::Community).await?)).await
}

/// Hashtags that more accounts use than usual
#[utoipa::path(security((), ("token" = [])), params(("limit" = Option<u8>, Query, minimum = 1, maximum = 100)), responses((status = 200, body = Page<TrendingName>)))]
#[get("/v1/trending/tags")]
async fn trending_tags(call: Call<Option<Login>>) -> Reply {
    call.send_uncached(TrendingTags(trending(&call, TrendKind::Tag).await?)).await
}

/// Posts that more accounts vote for or answer than usual
#[utoipa::path(security((), ("token" = [])), params(("limit" = Option<u8>, Query, minimum = 1, maximum = 100)), responses((status = 200, body = Page<TrendingPost>)))]
#[get("/v1/trending/posts")]
async fn trending_posts(call: Call<Option<Login>>) -> Reply {
    call.send_uncached(TrendingPosts(trending(&call, TrendKind::Post).await?, call.viewer())).await
}

async fn trending(call: &Call<Option<Login>>, kind: TrendKind) -> Result<Trending, Problem> {
    let (settings, limit) = (&call.shared().settings, call.paging()?.limit);
    if !settings.streams {
        return Err(braid_streams::Error::Off.into());
    }
    Ok(Trending { ranked: call.streams().trends(kind, settings.deadline()).await?, limit })
}
