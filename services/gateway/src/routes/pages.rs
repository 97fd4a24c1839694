//! The web page and the API browser, both from inside the binary.

use std::sync::Arc;

use actix_web::{App, HttpRequest, HttpResponse, HttpResponseBuilder, guard, http::header, web};
use include_dir::{Dir, include_dir};
use utoipa_swagger_ui::Config;

use crate::http::{Problem, Reply};

static SITE: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

const SITE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https: data:; \
    connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// Swagger UI sets styles inline.
const DOCS_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'self'; frame-ancestors 'none'";

/// What is served besides the API, to GET alone.
pub const PATHS: [&str; 5] =
    ["/openapi.json", "/docs", "/docs/{file:.*}", "/", "/assets/{file:.+}"];

pub fn add_to<T: super::Endpoint>(app: App<T>, description: web::Bytes) -> App<T> {
    let describe = move || {
        std::future::ready(
            HttpResponse::Ok().content_type("application/json").body(description.clone()),
        )
    };
    let routes = [web::to(describe), web::to(docs), web::to(docs), web::to(site), web::to(site)];
    PATHS.into_iter().zip(routes).fold(app, |app, (path, route)| {
        app.service(web::resource(path).name(path).guard(guard::Get()).route(route))
    })
}

pub async fn site(request: HttpRequest) -> Reply {
    let path = request.match_info().get("file").unwrap_or("index.html");
    let file = SITE.get_file(path).ok_or_else(Problem::no_route)?;
    Ok(page(path, SITE_POLICY).body(file.contents()))
}

pub async fn docs(request: HttpRequest) -> Reply {
    let path =
        request.match_info().get("file").filter(|path| !path.is_empty()).unwrap_or("index.html");
    let config = Config::from("/openapi.json").validator_url("none").use_base_layout();
    let file = utoipa_swagger_ui::serve(path, Arc::new(config))
        .map_err(Problem::internal)?
        .ok_or_else(Problem::no_route)?;
    let mut page = page(path, DOCS_POLICY);
    if path == "index.html" {
        // Its links are relative, and it is served at /docs as well as at /docs/.
        return Ok(page.body(String::from_utf8_lossy(&file.bytes).replacen(
            "<head>",
            r#"<head><base href="/docs/">"#,
            1,
        )));
    }
    Ok(page.body(file.bytes.into_owned()))
}

fn page(path: &str, policy: &'static str) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type(mime_guess::from_path(path).first_or_octet_stream())
        .insert_header((header::CONTENT_SECURITY_POLICY, policy))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CACHE_CONTROL, "no-cache"));
    response
}
