//! The routes. A handler's annotations give its method and path both to the router and to
//! `/openapi.json`, so the two cannot drift apart.

mod accounts;
mod communities;
mod feeds;
mod flags;
mod harness;
mod moderation;
mod notifications;
mod openapi;
mod operations;
mod pages;
mod paging;
mod posts;
mod reports;
mod secrets;
mod sessions;
mod tasks;
mod time;
mod trending;
mod twitter;
mod users;
mod webhooks;

use std::sync::LazyLock;

use actix_web::{
    App, HttpRequest, HttpResponse,
    dev::{ResourceDef, ServiceFactory, ServiceRequest},
    http::{Method, header},
    web,
};
use braid_settings::ServeSettings;
use utoipa::openapi::{OpenApi, PathItem, path::Operation};
use utoipa_actix_web::AppExt;

use crate::http::Problem;
pub use harness::miner;

/// By the name of its handler, each route's path.
static PATHS: LazyLock<foldhash::HashMap<&str, &str>> = LazyLock::new(|| {
    let api: &OpenApi = Box::leak(Box::new(add_api(App::new(), true).1));
    let handlers = api.paths.paths.iter().flat_map(|(path, item)| {
        operations(item)
            .filter_map(|(_, operation)| Some((operation.operation_id.as_deref()?, path.as_str())))
    });
    handlers.chain(pages::PATHS.map(|path| (path, path))).collect()
});

pub trait Endpoint:
    ServiceFactory<ServiceRequest, Config = (), Error = actix_web::Error, InitError = ()>
{
}

impl<T: ServiceFactory<ServiceRequest, Config = (), Error = actix_web::Error, InitError = ()>>
    Endpoint for T
{
}

pub fn add_to<T: Endpoint>(app: App<T>, settings: &ServeSettings) -> App<T> {
    let (app, api) = add_api(app, settings.task_routes);
    let methods = api.paths.paths.iter().map(|(path, item)| {
        let patterns: Vec<_> =
            path.strip_prefix("/MiniSite").into_iter().chain([path.as_str()]).collect();
        (ResourceDef::new(patterns), operations(item).map(|(method, _)| method).collect())
    });
    let methods: Vec<_> =
        methods.chain([(ResourceDef::new(pages::PATHS), vec![Method::GET])]).collect();
    let app = pages::add_to(app, openapi::complete(api).to_json().unwrap_or_default().into());
    app.default_service(web::to(move |request: HttpRequest| {
        std::future::ready(refuse(&methods, request.path()))
    }))
}

/// The path pattern under which a request is counted and logged.
pub fn pattern(request: &HttpRequest) -> Option<&'static str> {
    PATHS.get(request.match_name()?).copied()
}

/// The router tries routes in turn, so the busiest come first.
fn add_api<T: Endpoint>(app: App<T>, with_tasks: bool) -> (App<T>, OpenApi) {
    let areas = [
        harness::add,
        tasks::add,
        feeds::add,
        posts::add,
        twitter::add,
        users::add,
        notifications::add,
        communities::add,
        trending::add,
        accounts::add,
        sessions::add,
        reports::add,
        moderation::add,
        secrets::add,
        flags::add,
        webhooks::add,
        operations::add,
    ];
    let areas = areas.into_iter().skip(if with_tasks { 0 } else { 2 });
    areas.fold(app.into_utoipa_app(), |app, add| app.configure(add)).split_for_parts()
}

fn operations(item: &PathItem) -> impl Iterator<Item = (Method, &Operation)> {
    let all = [
        (Method::GET, &item.get),
        (Method::POST, &item.post),
        (Method::PUT, &item.put),
        (Method::PATCH, &item.patch),
        (Method::DELETE, &item.delete),
    ];
    all.into_iter().filter_map(|(method, operation)| Some((method, operation.as_ref()?)))
}

/// 405 if other methods are served at the path, else 404.
fn refuse(methods: &[(ResourceDef, Vec<Method>)], path: &str) -> HttpResponse {
    let Some((_, allowed)) = methods.iter().find(|(pattern, _)| pattern.is_match(path)) else {
        return HttpResponse::from_error(Problem::no_route());
    };
    let names = allowed
        .iter()
        .map(|method| if method == Method::GET { "GET, HEAD" } else { method.as_str() });
    let mut response = HttpResponse::from_error(Problem::wrong_method());
    if let Ok(allow) = names.collect::<Vec<_>>().join(", ").try_into() {
        response.headers_mut().insert(header::ALLOW, allow);
    }
    response
}
