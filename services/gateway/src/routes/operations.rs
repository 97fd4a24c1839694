//! Routes for operators. They are answered even when the server is overloaded.

use actix_web::get;
use std::collections::BTreeMap;
use utoipa_actix_web::service_config::ServiceConfig;

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Version, header},
};
use braid_replica::Stage;
use braid_settings::ServeSettings;
use secrecy::ExposeSecret;
use serde::Serialize;
use subtle::ConstantTimeEq;
use utoipa::ToSchema;

use crate::http::{Problem, Reply, Worker, bearer};

#[derive(Serialize, ToSchema)]
pub struct Health {
    alive: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    ready: bool,
    /// By role: `accounts`, `graph`, `posts`, `contacts`, `streams`, `journal`, and `log` for the journal's tail.
    stores: BTreeMap<&'static str, StoreState>,
    /// Absent with the cache off.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    replica: Option<ReplicaState>,
}

#[derive(Serialize, ToSchema)]
pub struct ReplicaState {
    /// Until it is `ready`, reads go to the databases.
    stage: &'static str,
    /// How many rows this stage of a build has done.
    rows: u64,
}

#[derive(Serialize, ToSchema)]
pub struct StoreState {
    engine: &'static str,
    up: bool,
    /// Present if the store answers reads but takes no writes, as when its disk is full.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    read_only: bool,
}

pub fn add(routes: &mut ServiceConfig) {
    routes.service(healthz).service(readyz).service(metrics);
}

/// Whether the process is alive
#[utoipa::path(responses((status = 200, body = Health)))]
#[get("/healthz")]
async fn healthz() -> HttpResponse {
    HttpResponse::Ok().json(Health { alive: true })
}

/// The state of each database, and of the replica
#[utoipa::path(responses((status = 200, body = Readiness), (status = 503, body = Readiness)))]
#[get("/readyz")]
async fn readyz(request: HttpRequest) -> HttpResponse {
    let service = &Worker::of(&request).shared.service;
    let status = service.replica.status().filter(|_| Worker::of(&request).shared.settings.cache);
    let replica =
        status.map(|status| ReplicaState { stage: status.stage.name(), rows: status.rows });
    let stores: BTreeMap<_, _> = service
        .guards
        .iter()
        .map(|guard| {
            let (up, read_only) = (guard.is_up(), guard.is_read_only());
            (guard.role, StoreState { engine: guard.engine, up, read_only })
        })
        .collect();
    let ready = stores.values().all(|store| store.up && !store.read_only)
        && status.is_none_or(|status| status.stage == Stage::Ready);
    if ready { HttpResponse::Ok() } else { HttpResponse::ServiceUnavailable() }.json(Readiness {
        ready,
        stores,
        replica,
    })
}

/// Metrics for Prometheus
///
/// They need `BRAID_METRICS_TOKEN`, or with none set a direct request to a server that listens only on loopback.
#[utoipa::path(security((), ("token" = [])), responses((status = 200, body = String, content_type = "application/openmetrics-text")))]
#[get("/metrics")]
async fn metrics(request: HttpRequest) -> Reply {
    let shared = &Worker::of(&request).shared;
    let allowed = match shared
        .settings
        .metrics_token
        .as_ref()
        .map(ExposeSecret::expose_secret)
        .filter(|token| !token.is_empty())
    {
        Some(token) => {
            bearer(&request).is_some_and(|sent| sent.as_bytes().ct_eq(token.as_bytes()).into())
        }
        None => is_local(&request, &shared.settings),
    };
    if !allowed {
        return Err(Problem::metrics_closed());
    }
    Ok(HttpResponse::Ok()
        .content_type("application/openmetrics-text; version=1.0.0; charset=utf-8")
        .body(shared.metrics.text().map_err(Problem::internal)?))
}

/// A proxy on the same machine also connects from loopback, so any sign of one closes the route:
/// a forwarding header, a public host name, or the HTTP/1.0 of a bare nginx.
fn is_local(request: &HttpRequest, settings: &ServeSettings) -> bool {
    let headers = request.headers();
    let forwarded = |name: &str| {
        name.starts_with("x-forwarded") || ["forwarded", "via", "x-real-ip"].contains(&name)
    };
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok()?.parse().ok())
        .or_else(|| request.uri().authority().cloned());
    let is_loopback = |host: &str| {
        host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
    };
    settings.listen.ip().is_loopback()
        && settings.trusted_proxies.is_empty()
        && request.version() > Version::HTTP_10
        && !headers.keys().any(|name| forwarded(name.as_str()))
        && host.is_some_and(|host| is_loopback(host.host()))
}
