//! Writing, editing and voting.

use braid_tests::{Api, PASSWORD, Reply, Site};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::fixture::*;

on_every_source!(posts_and_votes_obey_their_rules, an_idempotency_key_makes_one_post);

async fn posts_and_votes_obey_their_rules(site: Site) {
    let mut data = Data::default();
    let old = data.users(["Ann", "bo"]).post("t1_old", "t3_x", "ann", 1_432_613_962, 7);
    data.post("t1_rival", "t3_x", "ann", 1_432_613_963, 7);
    data.import(&site);
    let server = site.serve().await;
    let (ann, bo) = (server.log_in("ann", PASSWORD).await, server.log_in("bo", PASSWORD).await);
    assert_eq!(
        server.read("/v1/posts/t1_old").await,
        json!({
            "id": "t1_old", "content": old["content"],
            "author": {"id": "u_49915e0d7d4b402e3017", "name": "Ann", "display_name": "", "avatar_url": avatar("Ann")},
            "content_html": "<p>Text of t1_old: \"é\" \\ &lt;b&gt;\n🧵</p>", "title": null, "url": null, "hidden": false, "removed": false,
            "community": "hiking", "created_at": "2015-05-26T04:19:22Z", "edited_at": null, "ups": 7, "downs": 0,
            "parent_id": "t3_x", "reply_count": 0, "deleted": false,
        })
    );

    for (value, ups, downs, best) in [
        (1, 8, 0, "t1_old"),
        (1, 8, 0, "t1_old"),
        (-1, 7, 1, "t1_rival"),
        (0, 7, 0, "t1_rival"),
        (0, 7, 0, "t1_rival"),
    ] {
        bo.vote("t1_old", value).await.expect(204);
        let post = bo.read("/v1/posts/t1_old").await;
        assert_eq!([&post["ups"], &post["downs"], &post["my_vote"]], [ups, downs, value]);
        assert_eq!(ann.read("/v1/posts/t1_old").await["my_vote"], 0);
        assert_eq!(server.ids("/v1/users/ann/posts?sort=top").await[0], best);
        assert_eq!(server.read("/task3?id=ann").await["comments"][0]["cid"], best);
    }
    for reply in join_all([&ann, &bo, &ann, &bo].map(|user| user.vote("t1_old", 1))).await {
        reply.expect(204);
    }
    assert_eq!(server.read("/v1/posts/t1_old").await["ups"], 9);

    let text = " $set \0 {\"$ne\": 1} '; -- 🧵 ";
    let plain = bo.post("/v1/posts", json!({"content": text})).await.expect(201);
    let id = plain["id"].as_str().unwrap();
    let path = format!("/v1/posts/{id}");
    assert!(id.starts_with("b_") && plain["community"].is_null() && plain["parent_id"].is_null());
    assert_eq!((bo.read(&path).await, &plain["content"]), (plain.clone(), &json!(text)));
    let comment = &server.read("/task3?id=bo").await["comments"][0];
    assert_eq!([&comment["cid"], &comment["parent_id"], &comment["subreddit"]], [id, "", ""]);
    let reply = json!({"content": "Yes", "parent_id": "t1_old", "community": "cooking"});
    let reply = bo.post("/v1/posts", reply).await.expect(201);
    let later = reply["id"].as_str().unwrap();
    assert!(later > id && later.len() == id.len() && reply["community"] == "hiking");

    ann.patch(&path, json!({"content": "Mine"})).await.refused(403, "not_author");
    ann.delete(&path).await.refused(403, "not_author");
    let edited = bo.patch(&path, json!({"content": "$content"})).await.expect(200);
    assert!(edited["content"] == "$content" && edited["edited_at"].is_string());
    assert_eq!(
        (bo.read(&path).await, &edited["created_at"]),
        (edited.clone(), &plain["created_at"])
    );
    bo.delete(&path).await.expect(204);
    for id in [id, "t1_never"] {
        let path = format!("/v1/posts/{id}");
        for reply in [
            bo.get(&path).await,
            bo.get(&format!("{path}/replies")).await,
            bo.patch(&path, json!({"content": "Back"})).await,
            bo.vote(id, 1).await,
            bo.post("/v1/posts", json!({"content": "Hi", "parent_id": id})).await,
        ] {
            reply.refused(404, "no_such_post");
        }
    }

    // The largest of each field must fit the databases too.
    let largest = json!({"content": "🧵".repeat(10_000), "community": "𐐀".repeat(64)});
    let post = bo.post("/v1/posts", largest.clone()).await.expect(201);
    let listed = server.all(&format!("/v1/communities/{}/posts", "𐐀".repeat(64))).await;
    assert_eq!([&listed[0]["id"], &listed[0]["content"]], [&post["id"], &largest["content"]]);
    for content in [String::new(), " \n".into(), "x".repeat(10_001)] {
        bo.post("/v1/posts", json!({"content": content})).await.refused(422, "invalid");
        ann.patch("/v1/posts/t1_old", json!({"content": content})).await.refused(422, "invalid");
    }
    for community in ["", "a b", &"x".repeat(65)] {
        bo.post("/v1/posts", json!({"content": "Hi", "community": community}))
            .await
            .refused(422, "invalid");
    }
    for value in [2, -2, 257] {
        bo.vote("t1_old", value).await.refused(422, "invalid");
    }
}

async fn post_once(user: &Api, key: &str, body: &Value) -> Reply {
    Reply::to(user.request(Method::POST, "/v1/posts").header("Idempotency-Key", key).json(body))
        .await
}

async fn an_idempotency_key_makes_one_post(site: Site) {
    let (server, second) = (site.serve().await, site.serve().await);
    let (ann, bo) = (server.sign_up("ann").await, server.sign_up("bo").await);
    let (elsewhere, body, key) = (ann.on(&second), json!({"content": "Once"}), "k".repeat(255));
    let mut replies =
        join_all([&ann, &elsewhere, &ann, &elsewhere].map(|user| post_once(user, &key, &body)))
            .await;
    replies.push(post_once(&ann, &key, &body).await);
    let post = replies[0].expect(201);
    assert!(replies.iter().all(|reply| reply.expect(201) == post));
    let id = post["id"].as_str().unwrap();
    assert_eq!(server.ids("/v1/users/ann/posts").await, [id]);

    for other in [json!({"content": "Twice"}), json!({"content": "Once", "community": "c"})] {
        post_once(&elsewhere, &key, &other).await.refused(422, "idempotency_key_reused");
    }
    assert_ne!(post_once(&bo, &key, &body).await.expect(201)["id"], id);
    for bad in ["", &"k".repeat(256)] {
        post_once(&ann, bad, &body).await.refused(422, "invalid");
    }
    ann.delete(&format!("/v1/posts/{id}")).await.expect(204);
    let late = post_once(&ann, &key, &body).await.expect(201);
    assert!(late["id"] == id && late["deleted"] == true && late["content"] == "");
    assert!(server.ids("/v1/users/ann/posts").await.is_empty());
}
