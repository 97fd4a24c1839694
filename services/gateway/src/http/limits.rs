//! Which rate limit a write falls under, and the headers that tell of it.

use actix_web::{
    HttpMessage, HttpRequest,
    http::{
        Method,
        header::{HeaderMap, HeaderName},
    },
};
use braid_commands::{Commands, Error, Quota};
use braid_domain::{Limit, Login};

use super::{callers::is_acting, reply::value};
use crate::routes;

/// Counts a request against its account or its service key. A route that is not named here has a limit too.
pub async fn charge(
    commands: &Commands,
    request: &HttpRequest,
    login: Option<&Login>,
    body: &[u8],
) -> Result<(), Error> {
    let Some(login) = login else { return Ok(()) };
    let path = routes::pattern(request).unwrap_or_default();
    let (limit, subject) = match login.is_key() || is_acting(request) {
        true if path != "/v1/me/export" => (Limit::Key, hex::encode(login.token)),
        _ => (limit_of(path), login.user.to_string()),
    };
    let quota = match request.headers().get("idempotency-key") {
        Some(key) if path == "/v1/posts" && request.method() == Method::POST => {
            commands
                .charge_once(
                    limit,
                    &subject,
                    &[login.user.as_str().as_bytes(), key.as_bytes(), body],
                )
                .await?
        }
        _ => commands.charge(limit, &subject).await?,
    };
    note(request, quota);
    Ok(())
}

/// Has the answer tell of a quota.
pub fn note(request: &HttpRequest, quota: Option<Quota>) {
    quota.into_iter().for_each(|quota| _ = request.extensions_mut().insert(quota));
}

/// As the IETF's draft "RateLimit header fields for HTTP" has them.
pub fn tell(quota: &Quota, headers: &mut HeaderMap) {
    let [window, wait] = [quota.window(), quota.wait()].map(|time| time.as_millis().div_ceil(1000));
    let policy = format!("\"{}\";q={};w={window}", quota.limit, quota.rate.burst);
    let left = format!("\"{}\";r={};t={wait}", quota.limit, quota.remaining());
    headers.insert(HeaderName::from_static("ratelimit-policy"), value(policy));
    headers.insert(HeaderName::from_static("ratelimit"), value(left));
}

fn limit_of(path: &str) -> Limit {
    match path {
        "/v1/posts" => Limit::Post,
        "/v1/posts/{id}" => Limit::Edit,
        "/v1/posts/{id}/vote" => Limit::Vote,
        "/v1/me/following/{name}"
        | "/v1/me/blocks/{name}"
        | "/v1/me/mutes/{name}"
        | "/v1/me/communities/{name}" => Limit::Follow,
        "/v1/reports" => Limit::Report,
        "/v1/me" | "/v1/me/password" => Limit::Account,
        "/v1/me/export" => Limit::Export,
        _ if path.starts_with("/v1/admin/") => Limit::Moderation,
        _ => Limit::Other,
    }
}
