//! The web page and the API browser, both from inside the binary.

mod preview;

use std::sync::Arc;

use actix_web::{
    App, HttpResponse,
    guard::{self, GuardContext},
    http::{
        StatusCode,
        header::{self, HeaderValue},
    },
    web::{self, Bytes},
};
use include_dir::{Dir, include_dir};
use utoipa_swagger_ui::Config;

use self::preview::Preview;
use super::Endpoint;
use crate::http::{Anyone, Call, Problem, Reply};

/// What is served besides the API, to GET alone. The last four are the page's own addresses, which
/// `web/main.js` tells apart.
pub const PATHS: [&str; 8] = [
    "/openapi.json",
    "/docs",
    "/docs/{file:.*}",
    "/assets/{file:.+}",
    "/",
    "/posts/{id}",
    "/users/{name}",
    "/{screen:(?:communities|users|explore|trends|search|notifications|settings|moderation|admin|sign-in|sign-up|reset)(?:/.*)?}",
];

/// What `build.rs` made of `web/`.
static ASSETS: Dir = include_dir!("$OUT_DIR/site");
const VERSION: &str = env!("WEB_VERSION");

const SITE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https: data:; \
    connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// Swagger UI sets styles inline.
const DOCS_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'self'; frame-ancestors 'none'";

const WAY_BACK: &str = r#"<body><nav style="padding: 14px 20px; background: #1d2b2e; font: 600 16px sans-serif">
<a href="/" style="color: #fff">Back to Braid</a></nav>"#;

pub fn add_to<T: Endpoint>(app: App<T>, description: Bytes) -> App<T> {
    let describe = move || {
        std::future::ready(
            HttpResponse::Ok().content_type("application/json").body(description.clone()),
        )
    };
    let routes: [_; PATHS.len()] = [
        web::to(describe),
        web::to(docs),
        web::to(docs),
        web::to(asset),
        web::to(screen),
        web::to(post),
        web::to(user),
        web::to(screen),
    ];
    let app = PATHS.into_iter().zip(routes).fold(app, |app, (path, route)| {
        app.service(web::resource(path).name(path).guard(guard::Get()).route(route))
    });
    let elsewhere = web::resource("/{path:.*}").guard(guard::Get());
    app.service(elsewhere.guard(guard::fn_guard(is_lost_reader)).to(nowhere))
}

/// Whether a browser asks for a page outside the API, and so is better told with one than with JSON.
fn is_lost_reader(request: &GuardContext) -> bool {
    let accept = request.head().headers.get(header::ACCEPT);
    accept.is_some_and(|types| types.as_bytes().starts_with(b"text/html"))
        && !request.head().uri.path().starts_with("/v1/")
}

async fn screen(call: Call<Anyone>) -> Reply {
    page(&call, Some(Preview::of_screen(call.request.path()))).await
}

async fn post(call: Call<Anyone>) -> Reply {
    page(&call, Preview::of_post(&call).await).await
}

async fn user(call: Call<Anyone>) -> Reply {
    page(&call, Preview::of_user(&call).await).await
}

async fn nowhere(call: Call<Anyone>) -> Reply {
    page(&call, None).await
}

/// The same page is served at every address, under the preview of what is there, or as a 404.
async fn page(call: &Call<Anyone>, preview: Option<Preview>) -> Reply {
    let is_missing = preview.is_none();
    let html = include_str!("../../web/index.html")
        .replace("?v=VERSION", &format!("?v={VERSION}"))
        .replace("<title>Braid</title>", &preview.unwrap_or_default().tags());
    let mut response = send(call, "index.html", html.into(), SITE_POLICY).await?;
    if is_missing && response.status().is_success() {
        *response.status_mut() = StatusCode::NOT_FOUND;
    }
    Ok(response)
}

async fn asset(call: Call<Anyone>) -> Reply {
    let path = call.request.match_info().query("file");
    let file = ASSETS.get_file(path).ok_or_else(Problem::no_route)?;
    let mut response = send(&call, path, file.contents().into(), SITE_POLICY).await?;
    // During an upgrade, a page can name a version that this process does not have.
    if call.text("v") == VERSION {
        let for_good = HeaderValue::from_static("public, max-age=31536000, immutable");
        response.headers_mut().insert(header::CACHE_CONTROL, for_good);
    }
    Ok(response)
}

async fn docs(call: Call<Anyone>) -> Reply {
    let path = call.request.match_info().get("file").filter(|path| !path.is_empty());
    let path = path.unwrap_or("index.html");
    let config = Config::from("/openapi.json").validator_url("none").use_base_layout();
    let file = utoipa_swagger_ui::serve(path, Arc::new(config))
        .map_err(Problem::internal)?
        .ok_or_else(Problem::no_route)?;
    let bytes = match path {
        // Its links are relative, and it is served at /docs as well as at /docs/.
        "index.html" => String::from_utf8_lossy(&file.bytes)
            .replacen("<head>", r#"<head><base href="/docs/">"#, 1)
            .replacen("Swagger UI</title>", "API · Braid</title>", 1)
            .replacen("<body>", WAY_BACK, 1)
            .into(),
        _ => file.bytes.into_owned(),
    };
    send(&call, path, bytes, DOCS_POLICY).await
}

/// A file gets an `ETag` and compression as any read does.
async fn send(call: &Call<Anyone>, path: &str, bytes: Vec<u8>, policy: &'static str) -> Reply {
    let mut response = call.send(call.view.answer_of(bytes)).await?;
    let kind = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
    for (name, value) in [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::REFERRER_POLICY, "no-referrer"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}
