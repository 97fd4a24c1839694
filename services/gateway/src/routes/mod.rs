//! The table of routes. A handler's annotation gives its method and path, both to the router and to
//! `/openapi.json`, so the two cannot drift apart.

mod accounts;
mod openapi;
mod operations;
mod pages;
mod paging;
mod posts;
mod schemas;
mod tasks;
mod twitter;
mod users;

use std::sync::LazyLock;

use actix_web::{
    HttpResponse, Resource, Route,
    http::{Method, header},
    web::{self, ServiceConfig},
};
use braid_settings::ServeSettings;
use utoipa::OpenApi;

use crate::http::{Problem, RouteName};

macro_rules! routes {
    ($($module:ident::{$($handler:ident),+}),+ $(,)?) => {
        #[derive(OpenApi)]
        #[openapi(paths($($($module::$handler),+),+))]
        struct Handlers;

        /// Makes the route of the operation with this id.
        fn handler(id: &str, method: Method) -> Option<Route> {
            match id {
                $($(stringify!($handler) => Some(web::method(method).to($module::$handler)),)+)+
                _ => None,
            }
        }
    };
}

routes! {
    tasks::{task1, task2, task3, task4, task5},
    accounts::{register, log_in, log_out, me, update_me, delete_me, change_password},
    users::{search, user, followers, following, follow, unfollow, blocks, block, unblock, suggestions},
    posts::{timeline, user_posts, community_posts, replies, create_post, get_post, edit_post, delete_post, vote},
    twitter::{twitter, recommendations},
    operations::{healthz, readyz, metrics},
}

static API: LazyLock<utoipa::openapi::OpenApi> =
    LazyLock::new(|| openapi::complete(Handlers::openapi()));

pub fn configure(config: &mut ServiceConfig, settings: &ServeSettings) {
    let mut api = API.clone();
    let mut paths: Vec<_> = API.paths.paths.iter().collect();
    // The router tries paths in turn, and a fixed one costs far less to try than a pattern.
    paths.sort_by_key(|(path, _)| (path.contains('{'), !path.ends_with("/posts")));
    for (path, item) in paths {
        let short = path.strip_prefix("/MiniSite");
        if short.is_some() && !settings.task_routes {
            api.paths.paths.remove(path);
            continue;
        }
        let operations = [
            (Method::GET, &item.get),
            (Method::HEAD, &item.get),
            (Method::POST, &item.post),
            (Method::PUT, &item.put),
            (Method::PATCH, &item.patch),
            (Method::DELETE, &item.delete),
        ];
        for at in short.into_iter().chain([path.as_str()]) {
            let routes = operations.iter().filter_map(|(method, operation)| {
                Some((
                    method.clone(),
                    handler(operation.as_ref()?.operation_id.as_deref()?, method.clone())?,
                ))
            });
            config.service(resource(at, path, routes));
        }
    }
    let description = web::Bytes::from(api.to_json().unwrap_or_default());
    let describe = move || {
        std::future::ready(
            HttpResponse::Ok().content_type("application/json").body(description.clone()),
        )
    };
    config.service(page("/openapi.json", describe));
    config.service(page("/docs", pages::docs)).service(page("/docs/{file:.*}", pages::docs));
    config.service(page("/", pages::site)).service(page("/assets/{file:.+}", pages::site));
    config.default_service(web::to(async || Err::<HttpResponse, _>(Problem::no_route())));
}

fn resource(
    path: &str,
    name: &'static str,
    routes: impl IntoIterator<Item = (Method, Route)>,
) -> Resource {
    let (methods, routes): (Vec<_>, Vec<_>) = routes.into_iter().unzip();
    let refuse = move || {
        let mut response = HttpResponse::from_error(Problem::wrong_method());
        if let Ok(allow) =
            header::TryIntoHeaderValue::try_into_value(header::Allow(methods.clone()))
        {
            response.headers_mut().insert(header::ALLOW, allow);
        }
        std::future::ready(response)
    };
    routes
        .into_iter()
        .fold(web::resource(path), Resource::route)
        .app_data(RouteName(name))
        .default_service(web::to(refuse))
}

/// A resource that can only be read.
fn page<H, Args>(path: &'static str, handler: H) -> Resource
where
    H: actix_web::Handler<Args, Output: actix_web::Responder + 'static>,
    Args: actix_web::FromRequest + 'static,
{
    resource(
        path,
        path,
        [Method::GET, Method::HEAD]
            .map(|method| (method.clone(), web::method(method).to(handler.clone()))),
    )
}
