//! Reports, removals, locks, suspensions and the log.

use braid_tests::{Api, Events, PASSWORD, Reply, Site};
use reqwest::Method;
use serde_json::{Value, json};

use crate::fixture::*;

on_every_source!(
    a_removal_and_a_suspension_show_on_another_process_at_once_and_are_undone_whole,
    a_lock_bars_replies_at_any_depth_and_outlives_its_post,
);

mod records {
    use super::*;

    on_both_back_ends!(
        a_report_keeps_its_text_and_every_act_is_logged,
        a_suspension_runs_out_unless_another_took_its_place,
        an_export_restores_every_mark_and_record_and_undoes_nothing,
    );

    async fn a_report_keeps_its_text_and_every_act_is_logged(site: Site) {
        let server = site.serve().await;
        let (ann, troll) = (server.sign_up("Ann").await, server.sign_up("Troll").await);
        let max = staff(&site, &server, "Max", "moderator").await;
        let ada = staff(&site, &server, "Ada", "admin").await;
        let (rude, own) = (troll.say("Rude <b>", None).await, ada.say("Rules", None).await);
        troll.patch("/v1/me", json!({"bio": "Spam"})).await.expect(200);
        ann.set("/v1/me/blocks/troll").await.expect(204);
        let body = json!({"post_id": rude, "reason": "Abuse"});
        let filed = ann.post("/v1/reports", body.clone()).await.expect(201);
        assert_eq!(ann.post("/v1/reports", body).await.expect(201), filed);
        ann.post("/v1/reports", json!({"name": "troll", "reason": "Bio"})).await.expect(201);
        for bad in [
            json!({"reason": "x"}),
            json!({"name": "max", "reason": " "}),
            json!({"name": "max", "post_id": own, "reason": "x"}),
        ] {
            ann.post("/v1/reports", bad).await.refused(422, "invalid");
        }
        ann.post("/v1/reports", json!({"post_id": "t1_no", "reason": "x"}))
            .await
            .refused(404, "no_such_post");
        troll.patch(&format!("/v1/posts/{rude}"), json!({"content": "Kind"})).await.expect(200);
        troll.patch("/v1/me", json!({"bio": null})).await.expect(200);

        let reports = max.all("/v1/admin/reports?limit=1").await;
        assert_eq!(
            reports[0]["text"],
            json!({"display_name": "", "bio": "Spam", "avatar_url": ""})
        );
        let expected = json!({
            "id": filed["id"], "created_at": reports[1]["created_at"], "reporter": "Ann", "reason": "Abuse",
            "name": "Troll", "post_id": rude, "text": {"title": "", "url": "", "content": "Rude <b>"},
        });
        assert_eq!(reports[1..], [expected]);
        let report = format!("/v1/admin/reports/{}", filed["id"].as_str().unwrap());
        for _ in 0..2 {
            max.delete(&report).await.expect(204);
        }
        assert_eq!(max.all("/v1/admin/reports").await, reports[..1]);
        max.set(&report).await.expect(204);
        assert_eq!(max.all("/v1/admin/reports").await, reports);
        max.get("/v1/admin/reports?cursor=x").await.refused(400, "bad_cursor");

        for path in [format!("removals/{own}"), format!("locks/{own}"), "suspensions/ada".into()] {
            max.set(&format!("/v1/admin/{path}")).await.refused(403, "forbidden");
            max.delete(&format!("/v1/admin/{path}")).await.refused(403, "forbidden");
        }
        ada.set("/v1/admin/suspensions/ada").await.refused(422, "invalid");
        for _ in 0..2 {
            max.put(&format!("/v1/admin/removals/{rude}"), json!({"reason": "Rule 1"}))
                .await
                .expect(204);
            ada.set("/v1/admin/suspensions/troll").await.expect(204);
        }
        for command in ["restore-post", "remove-post", "delete-post"] {
            site.run(&["admin", command, &rude]);
        }
        for command in ["unsuspend", "suspend", "delete-account"] {
            site.run(&["admin", command, "troll"]);
        }
        assert_eq!(ann.read("/v1/users/max").await["role"], "moderator");
        site.run(&["admin", "revoke", "max"]);
        max.get("/v1/admin/log").await.refused(403, "forbidden");

        let log = ada.all("/v1/admin/log?limit=4").await;
        let line = |it: &Value| {
            format!("{} {} {}", it["actor"], it["action"], it["name"]).replace('"', "")
        };
        assert_eq!(
            log.iter().rev().map(line).collect::<Vec<_>>().join("; "),
            "null grant_moderator Max; null grant_admin Ada; Max close_report Troll; Max reopen_report Troll; \
             Max remove_post Troll; Ada suspend Troll; null restore_post Troll; null remove_post Troll; \
             null delete_post Troll; null unsuspend Troll; null suspend Troll; null delete_account Troll; \
             null revoke_role Max"
        );
        assert_eq!([&log[8]["subject"], &log[8]["reason"]], [&rude, "Rule 1"]);
    }

    async fn a_suspension_runs_out_unless_another_took_its_place(site: Site) {
        let server = site.serve().await;
        let max = staff(&site, &server, "max", "moderator").await;
        let key = server.with_token(&site.line(&["admin", "key"]));
        let suspend = async |name: &str, seconds: i64| {
            let until = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
            max.put(&format!("/v1/admin/suspensions/{name}"), json!({"until": until.to_string()}))
                .await
        };
        for name in ["long", "short"] {
            key.post("/v1/accounts", json!({"name": name})).await.expect(201);
        }
        let post = key.acting_as("short").say("Back soon", None).await;
        suspend("long", -5).await.refused(422, "invalid");
        for (name, seconds) in [("long", 5), ("long", 3600), ("short", 6)] {
            suspend(name, seconds).await.expect(204);
        }
        let is_back = async || server.ids("/v1/posts").await == [&*post];
        eventually("the suspension ran out", is_back).await;
        let refused = key.acting_as("long").get("/v1/me").await;
        refused.refused(403, "suspended");
        assert!(refused.text().contains("until 20"));
        let log = max.all("/v1/admin/log").await;
        assert!(log.iter().any(|it| it["action"] == "suspend" && it["until"].is_string()));
        assert_eq!(column(log.iter().filter(|it| it["action"] == "unsuspend"), "name"), ["short"]);
    }

    async fn an_export_restores_every_mark_and_record_and_undoes_nothing(site: Site) {
        let site = site.with("BRAID_SECRET", "one key for both sites");
        let server = site.serve().await;
        let ada = staff(&site, &server, "ada", "admin").await;
        let troll = server.sign_up("troll").await;
        let (rude, long) = (troll.say("Rude", None).await, ada.say("Long", None).await);
        let gone = ada.say("Gone", None).await;
        ada.post("/v1/reports", json!({"post_id": rude, "reason": "Abuse"})).await.expect(201);
        for path in
            [format!("removals/{gone}"), format!("locks/{long}"), "suspensions/troll".into()]
        {
            ada.set(&format!("/v1/admin/{path}")).await.expect(204);
        }
        let [kept, revoked] = ["kept", "revoked"].map(|name| site.line(&["admin", "key", name]));
        let (invite, reset) =
            (site.line(&["admin", "invite"]), site.line(&["admin", "reset", "ada"]));
        let revoke_newest = async || {
            let id = ada.ids("/v1/admin/keys").await.remove(0);
            ada.delete(&format!("/v1/admin/keys/{id}")).await.expect(204);
        };
        revoke_newest().await;
        let backup = site.folder().join("backup").display().to_string();
        site.run(&["export", "--out", &backup]);

        // Onto the other kind of storage.
        let is_real = site.env.contains_key("BRAID_MYSQL_URL");
        let other =
            if is_real { braid_tests::BackEnd::Embedded } else { braid_tests::BackEnd::Real };
        let other = Site::new(other).with("BRAID_SECRET", &site.env["BRAID_SECRET"]);
        other.run(&["import", "--from", &backup]);
        let copy = other.with("BRAID_SIGN_UP", "invite").serve().await;
        let twin = copy.log_in("ada", PASSWORD).await;
        let posts = [&rude, &long, &gone].map(|id| format!("posts/{id}"));
        let lists = ["admin/log", "admin/reports", "admin/keys", "posts", "users/troll"];
        for path in lists.into_iter().chain(posts.iter().map(String::as_str)) {
            assert_eq!(
                twin.read(&format!("/v1/{path}")).await,
                ada.read(&format!("/v1/{path}")).await
            );
        }
        copy.with_token(&kept).read("/v1/posts").await;
        copy.with_token(&revoked).get("/v1/posts").await.refused(401, "signed_out");
        copy.post("/v1/accounts", json!({"name": "new", "password": PASSWORD, "invite": invite}))
            .await
            .expect(201);
        copy.post("/v1/password-resets", json!({"code": reset, "new": "another one"}))
            .await
            .expect(204);

        revoke_newest().await;
        ada.delete("/v1/admin/suspensions/troll").await.expect(204);
        ada.delete(&format!("/v1/admin/removals/{gone}")).await.expect(204);
        site.run(&["import", "--from", &backup]);
        server.with_token(&kept).get("/v1/posts").await.refused(401, "signed_out");
        assert_eq!(server.ids("/v1/users/troll/posts").await, [rude]);
        assert_eq!(server.read(&format!("/v1/posts/{gone}")).await["content"], "Gone");
    }
}

async fn a_removal_and_a_suspension_show_on_another_process_at_once_and_are_undone_whole(
    site: Site,
) {
    let mut data = Data::default();
    data.users(["me", "pal", "troll"])
        .follow("me", "troll")
        .follow("me", "pal")
        .follow("troll", "me");
    for number in 0..40 {
        data.post(&format!("t1_{number:02}"), "", "troll", number + 1, number as i64);
    }
    data.post("t1_reply", "t1_39", "pal", 50, 99);
    data.post("t1_leaf", "t1_reply", "troll", 51, -1);
    data.post("t1_deep", "t1_leaf", "troll", 52, -1);
    data.import(&site);
    let (first, second) = (site.serve().await, site.serve().await);
    let max = staff(&site, &first, "max", "moderator").await;
    let (me, troll) = (second.log_in("me", PASSWORD).await, second.log_in("troll", PASSWORD).await);
    let everything = async || {
        let mut answers = Vec::new();
        for path in [
            "/task2?id=me",
            "/task3?id=troll",
            "/task4?id=me",
            "/v1/me/timeline?sort=top",
            "/v1/posts",
            "/v1/users/troll",
            "/v1/users/troll/posts",
            "/v1/posts/t1_39/thread",
        ] {
            answers.push(me.read(path).await);
        }
        answers
    };
    let before = everything().await;

    max.set("/v1/admin/removals/t1_39").await.expect(204);
    let timeline = me.read("/task4?id=me").await["comments"].take();
    let ids = column(timeline.as_array().unwrap(), "cid");
    assert_eq!((ids.len(), &*ids[1], &*ids[29]), (30, "t1_38", "t1_10"));
    assert_eq!([&timeline[0]["parent"]["uid"], &timeline[0]["parent"]["content"]], ["", ""]);
    assert_eq!(me.read("/task3?id=troll").await["comments"][0]["cid"], "t1_38");
    let seen_by = async |reader: &Api| {
        let post = reader.read("/v1/posts/t1_39").await;
        json!([
            post["removed"],
            post["author"]["name"],
            post["content"] != "",
            post["content_html"] != ""
        ])
    };
    for reader in [&*second, &me, &troll] {
        assert_eq!(seen_by(reader).await, json!([true, null, false, false]));
    }
    assert_eq!(seen_by(&max.on(&second)).await, json!([true, "troll", true, true]));
    troll.patch("/v1/posts/t1_39", json!({"content": "Kind"})).await.refused(403, "removed");
    me.vote("t1_39", 1).await.refused(404, "no_such_post");
    max.set("/v1/admin/removals/t1_leaf").await.expect(204);
    assert_eq!(me.ids("/v1/posts/t1_39/thread").await, ["t1_reply", "t1_leaf", "t1_deep"]);
    max.set("/v1/admin/removals/t1_deep").await.expect(204);
    assert_eq!(second.ids("/v1/posts/t1_39/thread").await, ["t1_reply"]);
    for id in ["t1_39", "t1_leaf", "t1_deep"] {
        max.delete(&format!("/v1/admin/removals/{id}")).await.expect(204);
    }
    assert_eq!(everything().await, before);

    let (mut events, journal) = (Events::open(&troll).await, journal(&site));
    let head = journal.head().await.unwrap().number;
    max.set("/v1/admin/suspensions/troll").await.expect(204);
    // The account and its one login, however many posts it has.
    assert_eq!(journal.head().await.unwrap().number, head + 2);
    troll.get("/v1/me").await.refused(401, "signed_out");
    assert_eq!(events.next().await, None);
    second.try_login("troll", PASSWORD).await.refused(403, "suspended");
    second.try_login("troll", "wrong").await.refused(401, "wrong_login");
    assert_eq!(
        second.read(&format!("/task1?id=troll&pwd={PASSWORD}")).await["name"],
        "Unauthorized"
    );
    let now = everything().await;
    assert_eq!(now[..2], [json!({"followers": []}), json!({"comments": []})]);
    assert_eq!(column(now[2]["comments"].as_array().unwrap(), "cid"), ["t1_reply"]);
    assert_eq!(
        json!([now[5]["suspended"], now[5]["avatar_url"], now[6]["items"]]),
        json!([true, "", []])
    );
    assert_eq!(max.read("/v1/users/troll").await["avatar_url"], avatar("troll"));
    assert_eq!(seen_by(&me).await, json!([true, null, false, false]));
    max.delete("/v1/admin/suspensions/troll").await.expect(204);
    assert_eq!(everything().await, before);
    second.log_in("troll", PASSWORD).await;
    if site.env["BRAID_CACHE"] == "on" {
        max.set("/v1/admin/suspensions/troll").await.expect(204);
        max.set("/v1/admin/locks/t1_01").await.expect(204);
        max.set("/v1/admin/removals/t1_reply").await.expect(204);
        assert!(site.run(&["admin", "verify"]).contains("matches"));
    }
}

async fn a_lock_bars_replies_at_any_depth_and_outlives_its_post(site: Site) {
    let server = site.serve().await;
    let (ann, max) = (server.sign_up("ann").await, staff(&site, &server, "max", "moderator").await);
    let root = ann.say("Root", None).await;
    let hot = ann.say("Hot", Some(&root)).await;
    let reply = async |parent: &str, key: &str| {
        let request = ann.request(Method::POST, "/v1/posts").header("idempotency-key", key);
        Reply::to(request.json(&json!({"content": "More", "parent_id": parent}))).await
    };
    let deep = reply(&hot, "first").await.expect(201)["id"].as_str().unwrap().to_owned();
    max.set(&format!("/v1/admin/locks/{hot}")).await.expect(204);
    assert_eq!(server.read(&format!("/v1/posts/{hot}")).await["locked"], true);
    for parent in [&hot, &deep] {
        reply(parent, "second").await.refused(403, "locked");
    }
    assert_eq!(reply(&hot, "first").await.expect(201)["id"], deep);
    ann.say("Beside", Some(&root)).await;
    ann.vote(&deep, 1).await.expect(204);
    ann.delete(&format!("/v1/posts/{hot}")).await.expect(204);
    reply(&deep, "second").await.refused(403, "locked");
    max.delete(&format!("/v1/admin/locks/{hot}")).await.expect(204);
    reply(&deep, "second").await.expect(201);
    max.set("/v1/admin/locks/t1_never").await.refused(404, "no_such_post");
}
