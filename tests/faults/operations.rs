//! What operators rely on: TLS, metrics and logs.

use std::collections::HashMap;

use braid_tests::{PASSWORD, Reply, Server};
use reqwest::{Certificate, Client, Method};
use serde_json::Value;

use crate::{
    stack::Database,
    world::{World, answer, until},
};

pub async fn certificates_are_verified(world: &mut World) {
    let mut untrusting = world.site.clone();
    untrusting.env.remove("BRAID_CA_FILE");
    let mut mistaken = world.site.clone();
    for database in Database::ALL {
        for value in mistaken.env.values_mut() {
            *value = value.replace(&world.stack.password(database), "wrong-horse");
        }
    }
    for (site, causes) in [(untrusting, ["certificate"; 2]), (mistaken, ["password", "auth"])] {
        world.note_fault();
        let server = Server::start(&site);
        let state = server.get("/readyz").await.expect(503);
        for database in Database::ALL {
            assert_eq!(state["stores"][database.role()]["up"], false);
            let explains = |line: &str| {
                line.contains(database.engine()) && causes.iter().any(|cause| line.contains(cause))
            };
            let what = format!("the log says why {database:?} is refused:\n{}", server.log());
            until(&what, async || server.log().lines().any(explains)).await;
        }
        check_log(&server.log(), &world.secrets());
    }
}

pub async fn https_is_served(world: &mut World) {
    let site = world.site.with("BRAID_TLS_CERT", world.stack.tls_file("server.pem"));
    let server = Server::start(&site.with("BRAID_TLS_KEY", world.stack.tls_file("server.key")));
    assert!(server.url.starts_with("https://"));
    let authority = std::fs::read(world.stack.tls_file("ca.pem")).expect("the CA file");
    let authority = Certificate::from_pem(&authority).expect("a certificate");
    let client =
        Client::builder().no_proxy().tls_certs_only([authority]).build().expect("a client");
    let reply = Reply::to(client.get(format!("{}/healthz", server.url))).await;
    assert_eq!(reply.expect(200)["alive"], true);
    assert!(Reply::try_to(server.request(Method::GET, "/healthz")).await.is_err());
}

pub async fn metrics_are_complete_and_private(world: &mut World) {
    let server = &world.servers[0];
    let login = format!("/task1?id=the_star&pwd={}", PASSWORD.replace(' ', "+"));
    assert_eq!(answer(server, &login).await["name"], "the_star");
    let reply = server.get("/v1/users/the_famous/posts").await;
    assert!(reply.header("server-timing").is_some_and(|timing| timing.contains("MongoDB")));
    let id = reply.header("x-request-id").expect("a request id");
    until("the request is logged", async || server.log().contains(id)).await;

    let text = server.get("/metrics").await.text();
    for name in [
        r#"http_requests_total{method="GET",route="/MiniSite/task1",status="200"}"#,
        r#"http_request_duration_seconds_count{method="GET",route="/v1/users/{name}/posts"}"#,
        "cache_hits_total",
        "cache_misses_total",
        "cache_bytes",
        "cache_room_bytes",
        "cache_entries",
    ] {
        assert!(metric(&text, &format!("braid_{name}")) > 0.0, "{name}");
    }
    for name in ["braid_cache_evictions_total", "braid_passwords_unwrapped"] {
        assert!(metric(&text, name) >= 0.0);
    }
    for store in Database::ALL.map(Database::engine) {
        let of_store = |name| metric(&text, &format!("braid_store_{name}{{store=\"{store}\""));
        assert!(of_store("call_duration_seconds_count") > 0.0);
        assert!(of_store("up") + of_store("errors_total") > 0.0);
    }

    let ask = |server: &Server| server.request(Method::GET, "/metrics");
    let proxied = Server::start(&world.site.with("BRAID_TRUSTED_PROXIES", "127.0.0.1"));
    let guarded = Server::start(&world.site.with("BRAID_METRICS_TOKEN", "the-scrapers-token"));
    for (request, status) in [
        (ask(server).header("x-forwarded-for", "192.0.2.1"), 403),
        (ask(server).header("host", "braid.example"), 403),
        (ask(&proxied), 403),
        (ask(&guarded), 403),
        (ask(&guarded).bearer_auth("another-token"), 403),
        (ask(&guarded).bearer_auth("the-scrapers-token"), 200),
    ] {
        assert_eq!(Reply::to(request).await.status, status);
    }

    let port = world.stack.spare_port();
    let command = world.site.command(&["serve", "--listen", &format!("0.0.0.0:{port}")]);
    let quiet = std::process::Stdio::null;
    let mut command = tokio::process::Command::from(command);
    let _public = command.stdout(quiet()).stderr(quiet()).kill_on_drop(true).spawn();
    let public = braid_tests::Api::new(&format!("http://127.0.0.1:{port}"));
    let listens = || Reply::try_to(public.request(Method::GET, "/healthz"));
    until("it listens", async || listens().await.is_ok()).await;
    assert_eq!(public.get("/metrics").await.expect(403)["code"], "metrics_closed");
}

/// The value of the first series that starts so.
pub fn metric(text: &str, start: &str) -> f64 {
    let line = text.lines().find(|line| line.starts_with(start));
    let value = line.and_then(|line| line.rsplit(' ').next()?.parse().ok());
    value.unwrap_or_else(|| panic!("{start} is not in:\n{text}"))
}

/// A log is JSON after the line that names the storage, holds no secret, and is not flooded by a store.
pub fn check_log(log: &str, secrets: &[String]) {
    let mut failed_calls = HashMap::<_, usize>::new();
    for line in log.lines() {
        assert!(!secrets.iter().any(|secret| line.contains(secret)), "a secret is logged: {line}");
    }
    // A killed process may leave its last line unfinished.
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    for line in lines.skip_while(|line| !line.starts_with('{')) {
        let entry: Value =
            serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        assert!(entry["message"] != "request" || entry["request_id"].is_string(), "{line}");
        if entry["message"] == "a call failed" {
            let second = format!("{:.20}", entry["timestamp"].to_string());
            *failed_calls.entry((second, entry["store"].to_string())).or_default() += 1;
        }
    }
    assert!(failed_calls.values().all(|&lines| lines <= 2), "a flood: {failed_calls:?}");
}
