//! Accounts, tokens, throttling, deletion and `braid admin`.

use std::fs::File;

use braid_accounts::{AccountStore, MySqlAccounts};
use braid_tests::{Api, BackEnd, PASSWORD, Reply, Site};
use reqwest::Method;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::fixture::*;

on_every_source!(
    accounts_obey_their_rules,
    tokens_are_hashed_and_end_on_every_process,
    deletions_and_admin_commands_show_at_once,
);

async fn register(api: &Api, name: &str, password: &str) -> Reply {
    api.post("/v1/accounts", json!({"name": name, "password": password})).await
}

async fn accounts_obey_their_rules(site: Site) {
    let mut data = Data::default();
    data.users(["Straße"]).post("t1_a", "t3_x", "Ghost", 1, 0);
    data.import(&site);
    let server = site.serve().await;
    server.get("/v1/users/rené").await.refused(404, "no_such_user");
    let new = json!({"name": "Rene\u{301}", "password": PASSWORD, "avatar_url": avatar("r")});
    let user = server.post("/v1/accounts", new).await.expect(201);
    assert_eq!(
        user,
        json!({"id": "u_adf75813ef1c30be4ff9", "name": "René", "display_name": "", "avatar_url": avatar("r"), "bio": "", "follower_count": 0, "following_count": 0})
    );
    assert_eq!(server.read("/v1/users/rené").await, user);
    for taken in ["RENÉ", "rene\u{301}", "STRASSE", "ghost"] {
        register(&server, taken, PASSWORD).await.refused(409, "name_taken");
    }
    for name in ["", "a b", "a.b", "[deleted]", "a\0", &"x".repeat(33)] {
        register(&server, name, PASSWORD).await.refused(422, "invalid");
    }
    for length in [7, 257] {
        register(&server, "rene", &"é".repeat(length)).await.refused(422, "invalid");
    }
    for (name, length) in [("rene", 8), (&"𐐀".repeat(32), 256)] {
        register(&server, name, &"é".repeat(length)).await.expect(201);
        server.log_in(name, &"é".repeat(length)).await;
    }

    let wrong = server.try_login("rené", "not the password").await;
    wrong.refused(401, "wrong_login");
    for name in ["nobody", "ghost", ""] {
        let unknown = server.try_login(name, PASSWORD).await;
        assert_eq!((unknown.status, &unknown.bytes), (401, &wrong.bytes));
        assert!(unknown.header("server-timing").is_none());
    }

    let me = server.log_in("RENÉ", PASSWORD).await;
    let (bio, address) = ("🧵".repeat(500), format!("https://a.example/{}", "x".repeat(1006)));
    assert_eq!(
        me.patch("/v1/me", json!({"bio": bio})).await.expect(200)["avatar_url"],
        avatar("r")
    );
    let edited = me.patch("/v1/me", json!({"avatar_url": address})).await.expect(200);
    assert_eq!([&edited["bio"], &edited["avatar_url"]], [&bio, &address]);
    for bad in [
        json!({"bio": bio + "x"}),
        json!({"avatar_url": address + "x"}),
        json!({"avatar_url": "javascript:alert(1)"}),
        json!({"name": "other"}),
    ] {
        me.patch("/v1/me", bad).await.refused(422, "invalid");
    }
    assert_eq!(me.patch("/v1/me", json!({})).await.expect(200), edited);
    assert_eq!(me.read("/v1/me").await, edited);
}

async fn tokens_are_hashed_and_end_on_every_process(site: Site) {
    let (server, second) = (site.serve().await, site.with("BRAID_LOGIN_SECONDS", 3).serve().await);
    let kept = server.sign_up("ann").await;
    let brief = second.sign_up("bo").await;
    let works = async |user: &Api| {
        let reply = user.on(&second).get("/v1/me").await;
        if reply.status != 200 {
            reply.refused(401, "signed_out");
        }
        reply.status == 200
    };

    let token = kept.token.as_deref().unwrap();
    let hash: [u8; 32] = Sha256::digest(token).into();
    if site.env.contains_key("BRAID_MYSQL_URL") {
        let mysql = braid_tests::server("BRAID_MYSQL_URL", site.namespace());
        let session = MySqlAccounts::new(&mysql, [0; 32]).unwrap().login(hash).await.unwrap();
        assert_eq!(session.unwrap().user.as_str(), "ann");
    } else {
        let files = std::fs::read_dir(&site.env["BRAID_DATA_DIR"]).unwrap();
        let files = files.map(|file| file.unwrap().path()).filter(|path| path.is_file());
        let stored: Vec<_> = files.flat_map(|path| std::fs::read(path).unwrap()).collect();
        let holds = |bytes: &[u8]| stored.windows(bytes.len()).any(|window| window == bytes);
        assert!(holds(&hash) && !holds(token.as_bytes()) && !holds(PASSWORD.as_bytes()));
    }

    let (left, other) =
        (server.log_in("ann", PASSWORD).await, server.log_in("ann", PASSWORD).await);
    assert!(works(&left).await);
    left.delete("/v1/sessions/current").await.expect(204);
    assert!(!works(&left).await && works(&other).await);
    left.get("/v1/users/ann").await.refused(401, "signed_out");

    let change = async |current, new| {
        kept.put("/v1/me/password", json!({"current": current, "new": new})).await
    };
    change("a wrong guess", "a new password").await.refused(403, "wrong_password");
    change(PASSWORD, "short").await.refused(422, "invalid");
    assert!(works(&other).await);
    change(PASSWORD, "a new password").await.expect(204);
    assert!(!works(&other).await && works(&kept).await);
    second.try_login("ann", PASSWORD).await.refused(401, "wrong_login");
    second.log_in("ann", "a new password").await;

    kept.delete_account("a new password").await.expect(204);
    assert!(!works(&kept).await);
    second.try_login("ann", "a new password").await.refused(401, "wrong_login");
    register(&second, "ANN", PASSWORD).await.refused(409, "name_taken");
    eventually("the token expired", async || !works(&brief).await).await;
}

async fn deletions_and_admin_commands_show_at_once(site: Site) {
    let mut data = Data::default();
    data.users(["gone", "stays", "spammer", "writer"]).follow("stays", "writer");
    data.follow("gone", "stays").follow("stays", "gone").follow("spammer", "stays");
    data.post("t1_gone", "t3_x", "gone", 1, 0);
    data.post("t1_alone", "t1_reply", "gone", 3, 0);
    data.post("t1_reply", "t1_gone", "writer", 2, 5);
    data.post("t1_spam", "t3_x", "spammer", 1, 0);
    data.import(&site);
    let server = site.serve().await;
    let (gone, stays) =
        (server.log_in("gone", PASSWORD).await, server.log_in("stays", PASSWORD).await);
    gone.vote("t1_reply", 1).await.expect(204);
    let places = [
        "/v1/users",
        "/v1/users/stays/followers",
        "/v1/users/stays/following",
        "/v1/me/timeline",
        "/v1/me/timeline?sort=top",
        "/v1/communities/hiking/posts",
        "/v1/posts/t1_gone",
        "/v1/posts/t1_reply/replies",
        "/task2?id=stays",
        "/task3?id=gone",
        "/task4?id=stays",
    ];
    let traces = async |place| {
        let text = stays.read(place).await.to_string();
        ["\"gone\"", "Text of t1_gone", "t1_alone"].iter().any(|trace| text.contains(trace))
    };
    let counts = async || {
        let (user, post) = (stays.read("/v1/me").await, stays.read("/v1/posts/t1_reply").await);
        json!([user["follower_count"], user["following_count"], post["ups"], post["reply_count"]])
    };
    for place in places {
        assert!(traces(place).await, "{place}");
    }
    assert_eq!(counts().await, json!([2, 2, 6, 1]));
    gone.delete_account(PASSWORD).await.expect(204);
    for place in places {
        assert!(!traces(place).await, "{place}");
    }
    server.get("/v1/users/gone").await.refused(404, "no_such_user");
    assert_eq!(server.read("/task5?id=gone").await["profile"], "#");
    eventually("the account was purged", async || counts().await == json!([1, 1, 5, 0])).await;
    assert_eq!(server.ids("/v1/posts/t1_gone/replies").await, ["t1_reply"]);

    site.run(&["admin", "delete-post", "t1_reply"]);
    assert!(stays.ids("/v1/me/timeline").await.is_empty());
    site.run(&["admin", "delete-account", "SPAMMER"]);
    server.get("/v1/posts/t1_spam").await.refused(404, "no_such_post");
    assert_eq!(stays.read("/v1/me").await["follower_count"], 0);
    let typed = File::open(site.write("typed", "set by an operator\r\n")).unwrap();
    let set = site.command(&["admin", "set-password", "Stays"]).stdin(typed).output().unwrap();
    assert!(set.status.success(), "{set:?}");
    stays.get("/v1/me").await.refused(401, "signed_out");
    server.log_in("stays", "set by an operator").await;
    assert!(site.fail(&["admin", "delete-account", "nobody"]).contains("user"));
    assert!(site.fail(&["admin", "delete-post", "t1_never"]).contains("post"));
}

#[tokio::test]
async fn guessing_is_throttled_by_name_and_believed_address() {
    let site = Site::new(BackEnd::Embedded);
    Data::default().users(["ann", "bo"]).import(&site);
    for proxied in [false, true] {
        let server = site
            .with("BRAID_TRUSTED_PROXIES", if proxied { "127.0.0.1" } else { "" })
            .serve()
            .await;
        let from = async |address: &str, name: &str, password: &str| {
            let request =
                server.request(Method::POST, "/v1/sessions").header("x-forwarded-for", address);
            Reply::to(request.json(&json!({"name": name, "password": password}))).await
        };
        let task1 = async |query: &str| {
            server.get_with(&format!("/task1?{query}"), "x-forwarded-for", "192.0.2.1").await
        };
        for name in ["ann", "nobody"] {
            for _ in 0..5 {
                from("192.0.2.1", name, "guess").await.refused(401, "wrong_login");
                task1(&format!("id={}&pwd=guess", name.to_uppercase())).await.expect(200);
            }
            for reply in [
                from("192.0.2.1", name, PASSWORD).await,
                task1(&format!("id={name}&pwd={PASSWORD}")).await,
            ] {
                reply.refused(429, "throttled");
                assert!(
                    (1..=60)
                        .contains(&reply.header("retry-after").unwrap().parse::<u32>().unwrap())
                );
            }
        }
        from("192.0.2.1", "bo", PASSWORD).await.expect(201);
        from("192.0.2.2", "ann", PASSWORD).await.expect(if proxied { 201 } else { 429 });
        from("192.0.2.2, 192.0.2.1", "ann", PASSWORD).await.refused(429, "throttled");
    }
}
