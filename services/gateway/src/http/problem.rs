//! Errors as RFC 9457 problems. Every status of a failure is chosen here.

use std::{borrow::Cow, fmt, time::Duration};

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use braid_store::Fault;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug)]
pub struct Problem {
    status: StatusCode,
    pub code: &'static str,
    detail: Cow<'static, str>,
    retry_after: Option<Duration>,
    /// The limit that was reached.
    pub quota: Option<Box<braid_commands::Quota>>,
}

/// An error. Programs should look at `code`, which is stable; `detail` is for people.
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemBody<'a> {
    r#type: &'a str,
    title: &'a str,
    status: u16,
    code: &'a str,
    detail: &'a str,
}

impl Problem {
    fn new(status: StatusCode, code: &'static str, detail: impl Into<Cow<'static, str>>) -> Self {
        let retry_after =
            (status == StatusCode::SERVICE_UNAVAILABLE).then_some(Duration::from_secs(1));
        Self { status, code, detail: detail.into(), retry_after, quota: None }
    }

    pub fn malformed(what: &str, cause: impl fmt::Display) -> Self {
        // A parser's message can quote as much as it was sent.
        Self::new(
            StatusCode::BAD_REQUEST,
            "malformed",
            format!("{what}: {:.300}", cause.to_string()),
        )
    }

    pub fn invalid(detail: impl fmt::Display) -> Self {
        Self::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            "invalid",
            format!("{:.300}", detail.to_string()),
        )
    }

    pub fn no_route() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "no_such_route",
            "nothing is served at this path; /docs lists the routes",
        )
    }

    pub fn wrong_method() -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "method_not_allowed",
            "this path does not take that method",
        )
    }

    pub fn body_too_large() -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", "a body is at most 128 KiB")
    }

    pub fn body_too_slow() -> Self {
        Self::new(
            StatusCode::REQUEST_TIMEOUT,
            "body_too_slow",
            "the body did not arrive within 10 seconds",
        )
    }

    pub fn url_too_long() -> Self {
        Self::new(StatusCode::URI_TOO_LONG, "url_too_long", "a path and query are at most 8 KiB")
    }

    pub fn overloaded() -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "overloaded",
            "too many requests are in progress",
        )
    }

    pub fn metrics_closed() -> Self {
        Self::new(
            StatusCode::FORBIDDEN,
            "metrics_closed",
            "send BRAID_METRICS_TOKEN as a bearer token",
        )
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(error = %cause, "a request failed unexpectedly");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "something went wrong; the log has the cause",
        )
    }

    /// Stands in for a refusal that a library made in its own form.
    pub fn restated(status: StatusCode, cause: impl fmt::Display) -> Self {
        Self::new(status, "refused", cause.to_string())
    }
}

impl From<braid_queries::Error> for Problem {
    fn from(error: braid_queries::Error) -> Self {
        use braid_queries::Error::*;
        let (status, code) = match error {
            Store(Fault::Unavailable(_)) => (StatusCode::SERVICE_UNAVAILABLE, "store_unavailable"),
            Store(Fault::Failed(_)) | File(_) | Replica(_) => return Self::internal(error),
            Invalid(rule) => return Self::invalid(rule),
            NoReplica => (StatusCode::SERVICE_UNAVAILABLE, "replica_not_ready"),
            TooManyStreams => (StatusCode::SERVICE_UNAVAILABLE, "overloaded"),
            NoUser => (StatusCode::NOT_FOUND, "no_such_user"),
            NoPost => (StatusCode::NOT_FOUND, "no_such_post"),
            BadCursor => (StatusCode::BAD_REQUEST, "bad_cursor"),
        };
        Self::new(status, code, error.to_string())
    }
}

impl From<braid_commands::Error> for Problem {
    fn from(error: braid_commands::Error) -> Self {
        use braid_commands::Error::*;
        let (status, code) = match error {
            Read(error) => return error.into(),
            Invalid(rule) => return Self::invalid(rule),
            Throttled(quota) => {
                return Self {
                    retry_after: Some(quota.wait()),
                    quota: Some(quota.into()),
                    ..Self::new(StatusCode::TOO_MANY_REQUESTS, "throttled", error.to_string())
                };
            }
            NameTaken => (StatusCode::CONFLICT, "name_taken"),
            WrongLogin => (StatusCode::UNAUTHORIZED, "wrong_login"),
            SignedOut => (StatusCode::UNAUTHORIZED, "signed_out"),
            WrongPassword => (StatusCode::FORBIDDEN, "wrong_password"),
            NotAuthor => (StatusCode::FORBIDDEN, "not_author"),
            Forbidden(_) => (StatusCode::FORBIDDEN, "forbidden"),
            Suspended(_) => (StatusCode::FORBIDDEN, "suspended"),
            Locked => (StatusCode::FORBIDDEN, "locked"),
            Removed => (StatusCode::FORBIDDEN, "removed"),
            SignUpClosed => (StatusCode::FORBIDDEN, "sign_up_closed"),
            BadCode => (StatusCode::FORBIDDEN, "bad_code"),
            NotFound(_) => (StatusCode::NOT_FOUND, "not_found"),
            Blocked => (StatusCode::FORBIDDEN, "blocked"),
            KeyReused => (StatusCode::UNPROCESSABLE_ENTITY, "idempotency_key_reused"),
            Changed => (StatusCode::PRECONDITION_FAILED, "precondition_failed"),
            Busy | Contended => (StatusCode::SERVICE_UNAVAILABLE, "overloaded"),
        };
        Self::new(status, code, error.to_string())
    }
}

impl From<braid_streams::Error> for Problem {
    fn from(error: braid_streams::Error) -> Self {
        use braid_streams::Error::*;
        let (status, code) = match error {
            Command(error) => return error.into(),
            NoFlag => (StatusCode::NOT_FOUND, "no_such_flag"),
            NoWebhook => (StatusCode::NOT_FOUND, "no_such_webhook"),
            NoLetter => (StatusCode::NOT_FOUND, "no_such_dead_letter"),
            Conflict(_) => (StatusCode::CONFLICT, "conflict"),
            Off => (StatusCode::NOT_FOUND, "streams_off"),
            NotReady => (StatusCode::SERVICE_UNAVAILABLE, "streams_not_ready"),
        };
        Self::new(status, code, error.to_string())
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status);
        if let Some(wait) = self.retry_after {
            response.insert_header((header::RETRY_AFTER, wait.as_secs_f64().ceil() as u64));
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        response.content_type("application/problem+json").json(ProblemBody {
            r#type: "about:blank",
            title: self.status.canonical_reason().unwrap_or_default(),
            status: self.status.as_u16(),
            code: self.code,
            detail: &self.detail,
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}
