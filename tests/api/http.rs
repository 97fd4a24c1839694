//! What all routes share: errors, limits, compression, validators, CORS and the pages.

use std::io::Read;

use braid_tests::{Api, BackEnd, Reply, Site};
use reqwest::Method;
use serde_json::json;

use crate::fixture::*;

on_both_back_ends!(reads_are_compressed_validated_and_timed);

async fn reads_are_compressed_validated_and_timed(site: Site) {
    let server = site.serve().await;
    let fan_out = site.with("BRAID_CACHE", "off").serve().await;
    let ann = server.sign_up("ann").await;
    ann.say(&"Long. ".repeat(500), None).await;
    for path in ["/task3?id=ann", "/v1/users/ann/posts"] {
        let plain = server.get(path).await;
        let timing = plain.header("server-timing").unwrap();
        assert!(timing.starts_with("cache;desc=miss, total;dur="), "{timing}");
        let fanned_out = fan_out.get(path).await;
        assert_eq!(fanned_out.header("etag"), plain.header("etag"));
        let timing = fanned_out.header("server-timing").unwrap();
        assert!(
            ["cache;desc=off", "posts;desc=", "total;dur="]
                .iter()
                .all(|part| timing.contains(part)),
            "{timing}"
        );

        let packed = server.get_with(path, "accept-encoding", "br, gzip").await;
        assert_eq!(packed.header("content-encoding"), Some("gzip"));
        assert!(packed.header("server-timing").unwrap().contains("cache;desc=hit"));
        assert!(packed.header("vary").unwrap().contains("accept-encoding"));
        let mut unpacked = Vec::new();
        flate2::read::GzDecoder::new(&*packed.bytes).read_to_end(&mut unpacked).unwrap();
        assert_eq!(unpacked, plain.bytes);
        assert_eq!(server.get_with(path, "accept-encoding", "gzip;q=0").await.bytes, plain.bytes);

        let etag = plain.header("etag").unwrap();
        let head = Reply::to(server.request(Method::HEAD, path)).await;
        assert_eq!((head.expect(200), head.header("etag")), (json!(null), Some(etag)));
        assert_eq!(head.header("content-length"), Some(&*plain.bytes.len().to_string()));
        assert!(server.get_with(path, "if-none-match", etag).await.expect(304).is_null());
        ann.say("More", None).await;
        server.get_with(path, "if-none-match", etag).await.expect(200);
    }
    assert_eq!(server.read("/healthz").await, json!({"alive": true}));
    let stores = &server.read("/readyz").await["stores"];
    assert!(
        ["accounts", "graph", "posts", "contacts", "streams", "journal", "log"]
            .iter()
            .all(|role| stores[role]["up"] == true)
    );
    let metrics = server.get("/metrics").await;
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    assert_eq!(metrics.header("content-type"), Some(format));
    let metrics = metrics.text();
    assert!(metrics.ends_with("\n# EOF\n"), "{metrics}");
    assert!(metrics.contains(r#"{method="POST",route="/v1/posts",status="201"} 3"#), "{metrics}");
}

#[tokio::test]
async fn every_refusal_is_a_problem() {
    let server = Site::new(BackEnd::Embedded).serve().await;
    for path in
        ["/v2", "/v1/users/a/b", "/assets/none.js", "/assets/..%2FCargo.toml", "/docs/none.js"]
    {
        server.get(path).await.refused(404, "no_such_route");
    }
    for path in ["/task1", "/v1/users", "/", "/healthz"] {
        let reply = server.delete(path).await;
        reply.refused(405, "method_not_allowed");
        assert_eq!(reply.header("allow"), Some("GET, HEAD"));
    }
    for query in ["limit=0", "limit=101", "limit=-1", "limit=x", "sort=old", "limit=1&limit=2"] {
        server.get(&format!("/v1/communities/c/posts?{query}")).await.refused(400, "malformed");
    }
    for list in ["users", "communities/c/posts"] {
        server.get(&format!("/v1/{list}?cursor=!")).await.refused(400, "bad_cursor");
    }
    server.get(&format!("/task2?id={}", "x".repeat(8200))).await.refused(414, "url_too_long");
    server
        .get_with("/metrics", "x-forwarded-for", "192.0.2.1")
        .await
        .refused(403, "metrics_closed");

    let ann = server.sign_up("ann").await;
    let padded = |length: usize| format!(r#"{{"content":"Hi"}}{}"#, " ".repeat(length - 16));
    let send = async |body: &str| {
        Reply::to(ann.request(Method::POST, "/v1/posts").body(body.to_owned())).await
    };
    send(&padded(128 << 10)).await.expect(201);
    send(&padded((128 << 10) + 1)).await.refused(413, "body_too_large");
    for body in ["", "{", "content=Hi"] {
        send(body).await.refused(400, "malformed");
    }
    for body in ["{}", r#"{"content":1}"#, r#"{"content":"Hi","parent":"t1_a"}"#] {
        send(body).await.refused(422, "invalid");
    }

    let mut forged = ann.clone();
    forged.token = Some("A".repeat(43));
    let mut guarded = 0;
    for (path, item) in server.read("/openapi.json").await["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            if operation["security"] == json!([{"token": []}]) {
                guarded += 1;
                // With no token at all, those under /v1/admin give 403, which `access` checks.
                let anonymous = (!path.starts_with("/v1/admin/")).then_some(&*server);
                for caller in anonymous.into_iter().chain([&forged]) {
                    let request = caller.request(method.to_uppercase().parse().unwrap(), path);
                    let reply = Reply::to(request).await;
                    reply.refused(401, "signed_out");
                    assert_eq!(reply.header("www-authenticate"), Some("Bearer"));
                }
            }
        }
    }
    assert!(guarded > 50);
}

#[tokio::test]
async fn every_route_takes_head_names_its_methods_and_is_counted_under_its_pattern() {
    let server = Site::new(BackEnd::Embedded).serve().await;
    let ann = server.sign_up("ann").await;
    let (post, mut counted) = (ann.say("Hi", None).await, Vec::new());
    for (pattern, item) in server.read("/openapi.json").await["paths"].as_object().unwrap() {
        let id = if pattern.contains("twitter") { "1" } else { &post };
        let path = pattern.replace("{name}", "ann").replace("{id}", id).replace("{user_id}", id);
        let mut methods: Vec<_> =
            item.as_object().unwrap().keys().map(|method| method.to_uppercase()).collect();
        methods.extend(item.get("get").map(|_| "HEAD".into()));
        methods.sort();
        let paths: Vec<_> = path.strip_prefix("/MiniSite").into_iter().chain([&*path]).collect();
        for path in &paths {
            let refused = Reply::to(ann.request(Method::OPTIONS, path)).await;
            refused.refused(405, "method_not_allowed");
            let mut allowed: Vec<_> = refused.header("allow").unwrap().split(", ").collect();
            allowed.sort_unstable();
            assert_eq!(allowed, methods, "{path}");

            let head = Reply::to(ann.request(Method::HEAD, path)).await;
            // The body of a stream never ends.
            let get = ann.request(Method::GET, path).send().await.unwrap();
            let status = get.status().as_u16();
            assert_eq!(
                (head.status, head.headers.get("etag")),
                (status, get.headers().get("etag"))
            );
            assert_eq!(status == 405, item.get("get").is_none(), "{path}");
            assert!(head.bytes.is_empty() && status != 404, "{path}");
            if status != 405 {
                let count = paths.len();
                counted.push(format!(
                    r#"{{method="HEAD",route="{pattern}",status="{status}"}} {count}"#
                ));
            }
        }
    }
    server.get("/ann").await.refused(404, "no_such_route");
    counted.push(r#"{method="GET",route="other",status="404"} 1"#.into());
    let metrics = server.get("/metrics").await.text();
    for line in counted {
        assert!(metrics.contains(&format!("{line}\n")), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("/ann") && !metrics.contains(&post), "{metrics}");
}

async fn preflight(api: &Api, origin: &str) -> Reply {
    let request = api.request(Method::OPTIONS, "/v1/posts").header("origin", origin);
    let request = request.header("access-control-request-method", "POST");
    Reply::to(request.header("access-control-request-headers", "authorization,idempotency-key"))
        .await
}

#[tokio::test]
async fn only_configured_origins_may_call() {
    const ALLOWED: &str = "access-control-allow-origin";
    let (site, app) = (Site::new(BackEnd::Embedded), "https://app.example");
    let closed = site.serve().await;
    assert_eq!(closed.get_with("/v1/users", "origin", app).await.header(ALLOWED), None);
    assert_eq!(preflight(&closed, app).await.header(ALLOWED), None);

    let open =
        site.with("BRAID_CORS_ORIGINS", "https://b.example, https://app.example/").serve().await;
    let asked = preflight(&open, app).await;
    assert_eq!((asked.status, asked.header(ALLOWED)), (200, Some(app)));
    for path in ["/v1/me", "/nowhere", "/task5"] {
        assert_eq!(open.get_with(path, "origin", app).await.header(ALLOWED), Some(app));
    }
    for (path, own) in
        [("/task5", "cachehit"), ("/v1/users", "etag"), ("/v1/me", "www-authenticate")]
    {
        let reply = open.get_with(path, "origin", app).await;
        let exposed = reply.header("access-control-expose-headers").unwrap();
        for name in [own, "x-request-id"] {
            assert!(reply.header(name).is_some() && exposed.contains(name), "{path}: {name}");
        }
    }
    let stranger = "https://app.example.org";
    preflight(&open, stranger).await.refused(400, "refused");
    assert_eq!(open.get_with("/v1/users", "origin", stranger).await.header(ALLOWED), None);
    // Browsers send an origin with the site's own writes too.
    let own = open.request(Method::POST, "/v1/accounts").header("origin", &open.url);
    Reply::to(own.json(&json!({"name": "ann", "password": "long enough"}))).await.expect(201);
}

#[tokio::test]
async fn pages_come_from_the_binary_under_a_strict_policy() {
    let server = Site::new(BackEnd::Embedded).serve().await;
    for (path, kind) in [
        ("/", "text/html"),
        ("/assets/main.js", "javascript"),
        ("/docs", "text/html"),
        ("/docs/", "text/html"),
        ("/docs/swagger-ui-bundle.js", "javascript"),
    ] {
        let page = server.get(path).await;
        assert!(
            page.status == 200 && page.header("content-type").unwrap().contains(kind),
            "{path}"
        );
        let policy = page.header("content-security-policy").unwrap();
        assert!(policy.contains("default-src 'none'; script-src 'self';"), "{policy}");
        assert_eq!(page.header("x-content-type-options"), Some("nosniff"));
    }
    assert!(server.get("/docs/swagger-initializer.js").await.text().contains("/openapi.json"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn every_worker_is_scheduled_as_batch_and_the_main_thread_is_not() {
    let server = Site::new(BackEnd::Embedded).serve().await;
    let pid = server.process.id();
    // Each thread's name, and whether its policy, which is the 41st field, is SCHED_BATCH.
    let read = |folder: std::path::PathBuf| {
        let stat = std::fs::read_to_string(folder.join("stat")).ok()?;
        let (name, fields) = stat.rsplit_once(") ")?;
        Some((name.to_owned(), fields.split(' ').nth(38)? == "3"))
    };
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let threads = threads.filter_map(|thread| read(thread.ok()?.path()));
    let workers = threads.filter(|(name, is_batch)| name.ends_with("actix-server wo") && *is_batch);
    assert_eq!(workers.count(), std::thread::available_parallelism().unwrap().get());
    assert!(!read(format!("/proc/{pid}").into()).unwrap().1);
}
