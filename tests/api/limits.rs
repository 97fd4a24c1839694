//! Rate limits, and the sharing of password hashing.

use std::cell::Cell;

use braid_tests::{Api, BackEnd, PASSWORD, Reply, Site};
use futures::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::fixture::*;

on_both_back_ends!(each_account_key_and_kind_has_its_own_limit_and_a_retry_is_free);

async fn each_account_key_and_kind_has_its_own_limit_and_a_retry_is_free(site: Site) {
    let limits = "post=3/3600,retry=5/3600,key=5/3600,shared_sign_up=2/3600,vote=1/1,export=1/3600";
    let server = site.with("BRAID_RATE_LIMITS", limits).serve().await;
    let join =
        async |name| server.post("/v1/accounts", json!({"name": name, "password": PASSWORD})).await;
    let ann = server.sign_up("ann").await;
    join("ann").await.refused(409, "name_taken");
    let bob = server.sign_up("bob").await;
    join("cy").await.refused(429, "throttled");

    let post = async |key: &str, content: &str| {
        let request = ann.request(Method::POST, "/v1/posts").header("idempotency-key", key);
        Reply::to(request.json(&json!({"content": content}))).await
    };
    let first = post("a", "One").await;
    assert_eq!(first.header("ratelimit-policy"), Some(r#""post";q=3;w=10800"#));
    assert_eq!(first.header("ratelimit"), Some(r#""post";r=2;t=3600"#));
    let id = first.expect(201)["id"].as_str().unwrap().to_owned();
    assert!(post("a", "One").await.header("ratelimit").unwrap().contains("r=2;"));
    post("b", "Two").await.expect(201);
    ann.say("Three", None).await;
    for refused in [
        post("c", "Four").await,
        post("a", "Other").await,
        ann.post("/v1/posts", json!({"content": "x"})).await,
    ] {
        refused.refused(429, "throttled");
        let wait: u32 = refused.header("retry-after").unwrap().parse().unwrap();
        assert_eq!(refused.header("ratelimit"), Some(&*format!(r#""post";r=0;t={wait}"#)));
        assert!((3000..=3600).contains(&wait));
    }
    for _ in 0..4 {
        assert_eq!(post("a", "One").await.expect(201)["id"], id);
    }
    assert!(post("a", "One").await.header("ratelimit").unwrap().starts_with(r#""retry";r=0"#));
    assert_eq!(ann.ids("/v1/users/ann/posts").await.len(), 3);
    assert_eq!(ann.get("/v1/me/timeline").await.header("ratelimit"), None);
    bob.say("Mine", None).await;
    assert_eq!(
        [ann.get("/v1/me/export").await.status, ann.get("/v1/me/export").await.status],
        [200, 429]
    );

    let refused = loop {
        let reply = ann.vote(&id, 1).await;
        if reply.status != 204 {
            break reply;
        }
    };
    assert_eq!((refused.status, refused.header("retry-after")), (429, Some("1")));
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    ann.vote(&id, 1).await.expect(204);

    let key = server.with_token(&site.line(&["admin", "key"]));
    key.post("/v1/accounts", json!({"name": "cy"})).await.expect(201);
    for name in ["ann", "ann", "cy", "cy"] {
        key.acting_as(name).say("By key", None).await;
    }
    key.acting_as("bob").post("/v1/posts", json!({"content": "x"})).await.refused(429, "throttled");
}

#[tokio::test]
async fn limits_are_on_by_default_and_the_manual_has_each() {
    let site = Site::new(BackEnd::Embedded);
    let printed = site.with("BRAID_RATE_LIMITS", "posts=1/1").fail(&["serve"]);
    let kinds = printed.split_once("expected one of").unwrap().1.lines().next().unwrap();
    for kind in kinds.split(',') {
        assert!(
            include_str!("../../docs/moderation.md").contains(&format!("| {} |", kind.trim())),
            "{kind}"
        );
    }
    let server = site.with("BRAID_RATE_LIMITS", "").serve().await;
    let reply = server.sign_up("ann").await.post("/v1/posts", json!({"content": "x"})).await;
    assert_eq!(reply.header("ratelimit-policy"), Some(r#""post";q=60;w=180"#));
}

#[tokio::test]
async fn two_processes_allow_no_more_than_one() {
    let site =
        Site::new(BackEnd::Real).with("BRAID_RATE_LIMITS", "post=10/3600,wrong_password=4/3600");
    let servers = [site.serve().await, site.serve().await];
    let ann = servers[0].sign_up("ann").await;
    let each = || servers.iter().cycle().take(30);
    let count =
        |replies: Vec<Reply>, status| replies.iter().filter(|it| it.status == status).count();
    let posts =
        each().map(async |server| ann.on(server).post("/v1/posts", json!({"content": "x"})).await);
    assert_eq!(count(join_all(posts).await, 429), 20);
    assert_eq!(
        count(join_all(each().map(|server| server.try_login("ann", "wrong"))).await, 401),
        4
    );
}

#[tokio::test]
async fn real_logins_get_through_two_hundred_connections_of_wrong_ones() {
    let site = Site::new(BackEnd::Embedded);
    let names = numbered("user", 40);
    Data::default().users(&names).users(["ann"]).import(&site);
    let server = site.serve().await;
    for name in &names {
        // Only a password that is wrapped needs a hash to be refused.
        server.log_in(name, PASSWORD).await;
    }
    let (answered, done) = (Cell::new(0), Cell::new(false));
    let guess = async |number: usize| {
        let client = Api::new(&server.url);
        let name = if number.is_multiple_of(2) { &names[number / 2 % 40] } else { "unknown" };
        while !done.get() {
            let status = client.get(&format!("/task1?id={name}&pwd=wrong")).await.status;
            answered.update(|count| count + 1);
            if status == 429 {
                tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            }
        }
    };
    let real = async {
        eventually("the flood is under way", async || answered.get() > 100).await;
        for _ in 0..3 {
            assert_eq!(server.read(&format!("/task1?id=ann&pwd={PASSWORD}")).await["name"], "ann");
        }
        done.set(true);
    };
    tokio::join!(join_all((0..200).map(guess)), real);
}
