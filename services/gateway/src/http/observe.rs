//! The one middleware: gives each request an id, counts it and logs it.
//!
//! A log line names the route from the table, never the path or query, since task 1 carries a password.

use std::{
    cell::Cell,
    rc::Rc,
    time::{Duration, Instant},
};

use actix_web::{
    Error, HttpMessage, ResponseError,
    body::EitherBody,
    dev::{Service, ServiceRequest, ServiceResponse},
    http::{
        Method,
        header::{self, HeaderName, HeaderValue},
    },
};
use braid_commands::Quota;
use futures::TryFutureExt;

use super::{Problem, Worker, limits, reply::value};
use crate::{metrics::Route, routes};

/// Below the debug level, each worker logs this many successes a second, and as many failures.
const LINES_A_SECOND: u32 = 20;
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Marks a request that came as HEAD.
pub struct Head;

pub(super) struct LogBudget {
    since: Cell<Instant>,
    used: [Cell<u32>; 2],
}

/// It is no `async fn`, which as a middleware would be boxed for every request.
pub fn observe<B, S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = Error>>(
    worker: Rc<Worker>,
    mut request: ServiceRequest,
    next: &S,
) -> impl Future<Output = Result<ServiceResponse<EitherBody<B>>, Error>> + use<B, S> {
    let started = Instant::now();
    let method = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
        .into_iter()
        .find(|&name| name == request.method().as_str());
    // HEAD is routed as GET. The connection has already noted that it must send no body.
    if request.method() == Method::HEAD {
        request.head_mut().method = Method::GET;
        request.extensions_mut().insert(Head);
    }
    next.call(request).map_ok(move |response| finish(&worker, started, method, response))
}

fn finish<B>(
    worker: &Worker,
    started: Instant,
    method: Option<&'static str>,
    response: ServiceResponse<B>,
) -> ServiceResponse<EitherBody<B>> {
    let (status, error) = (response.status(), response.response().error());
    let foreign = error
        .filter(|error| error.as_error::<Problem>().is_none())
        .map(|error| Problem::restated(status, error));
    let code = error.and_then(|error| error.as_error::<Problem>()).map(|problem| problem.code);
    // Only the details of the server's own failures are free of the client's text.
    let cause = error.filter(|_| status.is_server_error()).map(ToString::to_string);

    let (request, time) = (response.request(), started.elapsed());
    let route = Route {
        method: method.unwrap_or("other"),
        route: routes::pattern(request).unwrap_or("other"),
    };
    worker.shared.metrics.observe(route, status.as_u16(), time);
    let mut digits = [0; 16];
    let _ = hex::encode_to_slice(rand::random::<u64>().to_be_bytes(), &mut digits);
    let request_id = str::from_utf8(&digits).unwrap_or_default();
    if worker.log_budget.spend(started, status.is_server_error())
        || tracing::enabled!(tracing::Level::DEBUG)
    {
        let (Route { method, route }, status, micros) =
            (route, status.as_u16(), time.as_micros() as u64);
        match cause {
            Some(cause) => {
                tracing::warn!(request_id, method, route, status, micros, code, cause, "request")
            }
            None => tracing::info!(request_id, method, route, status, micros, code, "request"),
        }
    }

    let quota = {
        let refused =
            error.and_then(|error| error.as_error::<Problem>()?.quota.as_deref().copied());
        refused.or_else(|| request.extensions().get::<Quota>().copied())
    };

    let mut response = match foreign {
        Some(problem) => response.into_response(problem.error_response()).map_into_right_body(),
        None => response.map_into_left_body(),
    };
    let headers = response.headers_mut();
    quota.inspect(|quota| limits::tell(quota, headers));
    headers.insert(REQUEST_ID, value(request_id.into()));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Unless told otherwise, a cache may keep a 404, a 405 or a health check for as long as it likes.
    if !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    response
}

impl LogBudget {
    pub fn new() -> Self {
        Self { since: Cell::new(Instant::now()), used: Default::default() }
    }

    fn spend(&self, now: Instant, failure: bool) -> bool {
        if now.duration_since(self.since.get()) >= Duration::from_secs(1) {
            self.since.set(now);
            self.used.iter().for_each(|used| used.set(0));
        }
        let used = &self.used[usize::from(failure)];
        used.replace(used.get() + 1) < LINES_A_SECOND
    }
}
