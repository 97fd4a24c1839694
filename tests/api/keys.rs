//! Service keys.

use braid_tests::{BackEnd, Events, PASSWORD, Site};
use serde_json::json;

use crate::fixture::*;

on_every_source!(a_key_makes_accounts_and_acts_for_them_until_it_is_revoked);

async fn a_key_makes_accounts_and_acts_for_them_until_it_is_revoked(site: Site) {
    let (open, closed) = (site.serve().await, site.with("BRAID_SIGN_UP", "closed").serve().await);
    let ada = staff(&site, &open, "ada", "admin").await;
    let made = ada.post("/v1/admin/keys", json!({"name": "Shop"})).await.expect(201);
    let (token, id) = (made["token"].as_str().unwrap(), made["id"].as_str().unwrap());
    let listed = json!({"id": id, "name": "Shop", "created_at": made["created_at"]});
    assert_eq!(ada.all("/v1/admin/keys").await, [listed]);
    site.run(&["export", "--out", "backup"]);
    let records = std::fs::read_to_string(site.folder().join("backup/records.jsonl")).unwrap();
    assert!(records.contains("Shop") && !records.contains(token));

    let key = closed.with_token(token);
    open.post("/v1/accounts", json!({"name": "Zoë"})).await.refused(422, "invalid");
    ada.post("/v1/accounts", json!({"name": "Zoë"})).await.refused(401, "signed_out");
    for name in ["Zoë", "kim", "leaver"] {
        key.post("/v1/accounts", json!({"name": name})).await.expect(201);
    }
    for password in ["", PASSWORD] {
        open.try_login("Zoë", password).await.refused(401, "wrong_login");
    }
    let (zoe, kim) = (key.acting_as("ZO%C3%8B"), key.acting_as("kim"));
    let post = zoe.say("Hello", None).await;
    assert_eq!(open.read(&format!("/v1/posts/{post}")).await["author"]["name"], "Zoë");
    kim.delete(&format!("/v1/posts/{post}")).await.refused(403, "not_author");
    key.acting_as("nobody").get("/v1/me").await.refused(404, "no_such_user");
    ada.acting_as("kim").get("/v1/me").await.refused(403, "forbidden");
    key.acting_as("leaver").delete("/v1/me").await.expect(204);
    key.acting_as("leaver").get("/v1/me").await.refused(404, "no_such_user");

    // A stream ends before it tells a key of anything that it may no longer see.
    let (mut of_zoe, mut of_kim) = (Events::open(&zoe).await, Events::open(&kim).await);
    site.run(&["admin", "grant", "kim", "moderator"]);
    ada.say("Hello @kim and @Zoë", None).await;
    assert_eq!((of_kim.next().await, &*of_zoe.next().await.unwrap().kind), (None, "notification"));
    ada.delete(&format!("/v1/admin/keys/{id}")).await.expect(204);
    zoe.get("/v1/me").await.refused(401, "signed_out");
    key.post("/v1/accounts", json!({"name": "late"})).await.refused(401, "signed_out");
    ada.say("Again @Zoë", None).await;
    assert_eq!(of_zoe.next().await, None);
    assert!(ada.all("/v1/admin/keys").await.is_empty());
    assert_eq!(
        column(&ada.all("/v1/admin/log").await, "action")[..3],
        ["revoke_key", "grant_moderator", "create_key"]
    );
}

#[tokio::test]
async fn the_manuals_app_with_its_own_login_runs() {
    let manual = include_str!("../../docs/keys.md");
    let block = |language| manual.split_once(language).unwrap().1.split_once("```").unwrap().0;
    let site = Site::new(BackEnd::Embedded)
        .with("BRAID_SIGN_UP", "closed")
        .with("BRAID_RATE_LIMITS", "on");
    let (key, server) = (site.line(&["admin", "key", "my-app"]), site.serve().await);
    let mut app = std::process::Command::new("python3");
    app.args(["-c", block("```python\n")]).env("no_proxy", "*");
    let output = app.env("APP_BRAID_URL", &server.url).env("APP_BRAID_KEY", key).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), block("```text\n"), "{output:?}");
}
