//! Sign-up modes, reset codes, and a user's own logins.

use braid_tests::{Api, PASSWORD, Reply, Site};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::fixture::*;

on_both_back_ends!(
    an_invitation_is_good_for_one_account,
    a_reset_code_is_good_once_ends_the_logins_and_claims_an_imported_name,
    users_list_and_end_their_own_logins,
);

fn statuses(replies: Vec<Reply>) -> Vec<u16> {
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    statuses
}

async fn an_invitation_is_good_for_one_account(site: Site) {
    let site = site.with("BRAID_SIGN_UP", "invite");
    let servers = [site.serve().await, site.serve().await];
    let join = async |server: &Api, name: &str, invite: &Value| {
        server
            .post("/v1/accounts", json!({"name": name, "password": PASSWORD, "invite": invite}))
            .await
    };
    assert_eq!(servers[0].read("/v1/site").await, json!({"sign_up": "invite"}));
    let pasted = json!(format!(" {}\n", site.line(&["admin", "invite"])));
    join(&servers[0], "ada", &pasted).await.expect(201);
    site.run(&["admin", "grant", "ada", "admin"]);
    let ada = servers[0].log_in("ada", PASSWORD).await;
    let invite = async |body| ada.post("/v1/admin/invites", body).await.expect(201);
    let (brief, revoked, good) =
        (invite(json!({"seconds": 1})).await, invite(json!({})).await, invite(json!({})).await);
    ada.delete(&format!("/v1/admin/invites/{}", revoked["id"].as_str().unwrap())).await.expect(204);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    let reset = json!(site.line(&["admin", "reset", "ada"]));
    for bad in [
        &Value::Null,
        &json!("guess"),
        &pasted,
        &reset,
        &good["id"],
        &brief["code"],
        &revoked["code"],
    ] {
        join(&servers[1], "bob", bad).await.refused(403, "bad_code");
    }
    let closed = site.with("BRAID_SIGN_UP", "closed").serve().await;
    join(&closed, "bob", &good["code"]).await.refused(403, "sign_up_closed");
    join(&servers[1], "ADA", &good["code"]).await.refused(409, "name_taken");
    let names = ["bob", "cy", "dee", "eve"].into_iter().zip(servers.iter().cycle());
    let raced = join_all(names.map(|(name, server)| join(server, name, &good["code"]))).await;
    assert_eq!(statuses(raced), [201, 403, 403, 403]);
}

async fn a_reset_code_is_good_once_ends_the_logins_and_claims_an_imported_name(site: Site) {
    let mut data = Data::default();
    data.users(["ann"]).post("t1_old", "", "Author", 1, 0);
    data.import(&site);
    let servers = [site.serve().await, site.serve().await];
    let ada = staff(&site, &servers[0], "ada", "admin").await;
    let code = async |body| ada.post("/v1/admin/resets", body).await.expect(201)["code"].take();
    let reset = async |server: &Api, code: &Value, new: &str| {
        server.post("/v1/password-resets", json!({"code": code, "new": new})).await
    };
    ada.post("/v1/admin/resets", json!({"name": "nobody"})).await.refused(404, "no_such_user");
    let ann = servers[1].log_in("ann", PASSWORD).await;
    let brief = code(json!({"name": "ann", "seconds": 1})).await;
    let (older, good) = (code(json!({"name": "ann"})).await, code(json!({"name": "ANN"})).await);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    reset(&servers[0], &brief, "a new password").await.refused(403, "bad_code");
    reset(&servers[0], &good, "short").await.refused(422, "invalid");
    ann.read("/v1/me").await;
    let raced =
        join_all(servers.iter().cycle().take(4).map(|it| reset(it, &good, "a new password"))).await;
    assert_eq!(statuses(raced), [204, 403, 403, 403]);
    ann.get("/v1/me").await.refused(401, "signed_out");
    servers[1].try_login("ann", PASSWORD).await.refused(401, "wrong_login");
    reset(&servers[0], &older, "a third password").await.refused(403, "bad_code");
    servers[1].log_in("ann", "a new password").await;

    reset(&servers[0], &code(json!({"name": "author"})).await, PASSWORD).await.expect(204);
    let author = servers[1].log_in("author", PASSWORD).await;
    author.patch("/v1/posts/t1_old", json!({"content": "Mine"})).await.expect(200);
}

async fn users_list_and_end_their_own_logins(site: Site) {
    let server = site.serve().await;
    let (ann, bob) = (server.sign_up("ann").await, server.sign_up("bob").await);
    let request =
        server.request(Method::POST, "/v1/sessions").header("user-agent", "Phone ".repeat(99));
    let made =
        Reply::to(request.json(&json!({"name": "ann", "password": PASSWORD}))).await.expect(201);
    let phone = server.with_token(made["token"].as_str().unwrap());
    server.log_in("ann", PASSWORD).await;
    let logins = ann.all("/v1/sessions?limit=1").await;
    assert_eq!((logins.len(), logins.iter().filter(|it| it["current"] == true).count()), (3, 1));
    let found = logins.iter().find(|it| it["user_agent"] == "Phone ".repeat(99)[..250]).unwrap();
    assert!(found["created_at"].is_string() && found["expires_at"] == made["expires_at"]);
    let path = format!("/v1/sessions/{}", found["id"].as_str().unwrap());
    bob.delete(&path).await.refused(404, "not_found");
    phone.read("/v1/me").await;
    ann.delete(&path).await.expect(204);
    phone.get("/v1/me").await.refused(401, "signed_out");
    assert_eq!(ann.all("/v1/sessions").await.len(), 2);
}
