//! Who sees what, across blocks, mutes, removals and suspensions.

use braid_tests::{Api, Events, PASSWORD, Site};
use serde_json::{Value, json};

use crate::{fixture::*, trending::trends_become};

on_every_source!(
    no_read_in_the_description_shows_what_a_block_or_a_mute_hides,
    a_block_bars_votes_and_all_writing_beneath_the_blocker,
    pages_stay_full_and_placeholders_lead_to_visible_replies,
);

/// Where a mute hides nothing, since the reader asked for that person or that conversation.
const NOT_MUTED: [&str; 9] = [
    "/v1/me/mutes",
    "/v1/posts/{id}",
    "/v1/posts/{id}/replies",
    "/v1/posts/{id}/thread",
    "/v1/users",
    "/v1/users/{name}",
    "/v1/users/{name}/followers",
    "/v1/users/{name}/following",
    "/v1/users/{name}/posts",
];
/// Where a block hides no name, so that it can be undone.
const NOT_BLOCKED: [&str; 2] = ["/v1/me/blocks", "/v1/users/{name}"];
/// The reads that show no post and no other user, and the export, which has tests of its own.
const SHOW_NOBODY: [&str; 8] = [
    "/v1/communities",
    "/v1/me",
    "/v1/me/communities",
    "/v1/me/export",
    "/v1/sessions",
    "/v1/site",
    "/v1/trending/communities",
    "/v1/trending/tags",
];

/// A new read must show the troll here and then hide him, or be named above.
async fn no_read_in_the_description_shows_what_a_block_or_a_mute_hides(site: Site) {
    let server = site.serve().await;
    let (me, pal, troll) =
        (server.sign_up("me").await, server.sign_up("pal").await, server.sign_up("troll").await);
    let start = Events::open(&me).await.last_id;
    me.set("/v1/me/communities/hiking").await.expect(204);
    for (user, other) in [(&me, "pal"), (&pal, "troll"), (&troll, "pal"), (&troll, "me")] {
        user.set(&format!("/v1/me/following/{other}")).await.expect(204);
    }
    let root = me.say("Root word", None).await;
    let rude = troll.say("Troll word", Some(&root)).await;
    let answer = pal.say("Answer word", Some(&rude)).await;
    let body = json!({"title": "Troll", "url": "https://troll.example", "content": "Troll word @me", "community": "hiking"});
    let ids = [troll.submit(body).await, root, rude, answer];
    pal.say("Last", None).await;
    for voter in [&me, &pal, &server.sign_up("fan").await] {
        voter.vote(&ids[0], 1).await.expect(204);
    }
    trends_become(&me, "posts", json!([[ids[0], 3]])).await;

    let description = server.read("/openapi.json").await;
    let reads = description["paths"].as_object().unwrap().iter().filter(|(path, item)| {
        item.get("get").is_some()
            && path.starts_with("/v1/")
            && !path.starts_with("/v1/twitter/")
            && !path.starts_with("/v1/admin/")
    });
    let reads: Vec<_> = reads.map(|(path, _)| path.as_str()).collect();
    let showing = async || {
        let mut found = Vec::new();
        for &path in &reads {
            if answers(&me, path, &ids, &start).await.to_lowercase().contains("troll") {
                found.push(path);
            }
        }
        found
    };
    let mut all = reads.clone();
    all.retain(|path| {
        !SHOW_NOBODY.contains(path) && !["/v1/me/blocks", "/v1/me/mutes"].contains(path)
    });
    assert_eq!(showing().await, all);

    let troll_sees = async || troll.read("/v1/users/me").await;
    let before = troll_sees().await;
    me.set("/v1/me/mutes/troll").await.expect(204);
    assert_eq!(showing().await, NOT_MUTED);
    assert_eq!(
        (troll_sees().await, &me.read("/v1/users/troll").await["muted_by_me"]),
        (before, &json!(true))
    );
    me.delete("/v1/me/mutes/troll").await.expect(204);
    assert_eq!(showing().await, all);

    let moderator = staff(&site, &server, "mod1", "moderator").await;
    for id in [&ids[0], &ids[2]] {
        moderator.set(&format!("/v1/admin/removals/{id}")).await.expect(204);
    }
    for &path in &all {
        assert!(!answers(&me, path, &ids, &start).await.contains("Troll"), "{path}");
    }
    for id in [&ids[0], &ids[2]] {
        moderator.delete(&format!("/v1/admin/removals/{id}")).await.expect(204);
    }
    moderator.set("/v1/admin/suspensions/troll").await.expect(204);
    assert_eq!(showing().await, ["/v1/users/{name}"]);
    moderator.delete("/v1/admin/suspensions/troll").await.expect(204);
    // Trends follow the journal, and have passed all that once they show this vote.
    moderator.vote(&ids[0], 1).await.expect(204);
    trends_become(&me, "posts", json!([[ids[0], 4]])).await;
    assert_eq!(showing().await, all);

    let troll = server.log_in("troll", PASSWORD).await;
    me.set("/v1/me/blocks/troll").await.expect(204);
    assert_eq!(showing().await, NOT_BLOCKED);
    me.delete("/v1/me/blocks/troll").await.expect(204);
    troll.set("/v1/me/blocks/me").await.expect(204);
    assert_eq!(showing().await, NOT_BLOCKED[1..]);
    assert!(pal.read("/v1/posts").await.to_string().contains("Troll"));
}

/// All that a read says, for every name, post and query here.
async fn answers(me: &Api, path: &str, ids: &[String], first_event: &str) -> String {
    let mut text = String::new();
    if path == "/v1/me/events" {
        let mut events = Events::resume(me, first_event).await;
        while !text.contains("Last") {
            text += &events.next().await.unwrap().data.to_string();
        }
        return text;
    }
    let names =
        if path.starts_with("/v1/communities") { &["hiking"][..] } else { &["me", "pal", "troll"] };
    let mut paths: Vec<_> = names.iter().map(|name| path.replace("{name}", name)).collect();
    paths = paths.iter().flat_map(|path| ids.iter().map(|id| path.replace("{id}", id))).collect();
    paths.dedup();
    for path in paths {
        for query in ["", "q=word"] {
            let reply = me.get(&format!("{path}?{query}")).await;
            assert_eq!(reply.status, 200, "{path}");
            text += &String::from_utf8_lossy(&reply.bytes);
        }
    }
    text
}

async fn a_block_bars_votes_and_all_writing_beneath_the_blocker(site: Site) {
    let server = site.serve().await;
    let (me, pal, troll) =
        (server.sign_up("me").await, server.sign_up("pal").await, server.sign_up("troll").await);
    let root = me.say("Root", None).await;
    let middle = pal.say("Middle", Some(&root)).await;
    let deep = troll.say("Deep", Some(&middle)).await;
    let own = troll.say("Own", None).await;
    let under_own = pal.say("Under", Some(&own)).await;
    troll.vote(&root, -1).await.expect(204);
    me.set("/v1/me/blocks/troll").await.expect(204);

    let reply = |id: &str| json!({"content": "More", "parent_id": id});
    for id in [&root, &middle, &deep] {
        troll.post("/v1/posts", reply(id)).await.refused(403, "blocked");
    }
    troll
        .patch(&format!("/v1/posts/{deep}"), json!({"content": "Worse"}))
        .await
        .refused(403, "blocked");
    for value in [1, -1] {
        troll.vote(&root, value).await.refused(403, "blocked");
    }
    me.post("/v1/posts", reply(&own)).await.refused(403, "blocked");

    troll.vote(&root, 0).await.expect(204);
    troll.vote(&middle, 1).await.expect(204);
    troll.patch(&format!("/v1/posts/{own}"), json!({"content": "Mine"})).await.expect(200);
    for user in [&me, &troll] {
        user.say("Elsewhere", Some(&under_own)).await;
    }
    troll.delete(&format!("/v1/posts/{deep}")).await.expect(204);
    me.delete("/v1/me/blocks/troll").await.expect(204);
    troll.say("Sorry", Some(&middle)).await;
}

async fn pages_stay_full_and_placeholders_lead_to_visible_replies(site: Site) {
    let (mut data, trolls) = (Data::default(), numbered("troll", 5));
    data.users(["me", "pal", "zoe"]).users(&trolls).post("t1_root", "", "pal", 1, 0);
    for number in 0..200 {
        let author = if number % 50 == 7 { "zoe" } else { &trolls[number % 5] };
        data.post(&format!("t1_{number:03}"), "t1_root", author, 10 + number, 0);
    }
    // Under one hidden reply is a long hidden chain that ends in sight, and under another, one that does not.
    for (start, end) in [("t1_100", "zoe"), ("t1_101", "troll0001")] {
        let id = |depth| if depth == 0 { start.to_owned() } else { format!("{start}_{depth}") };
        for depth in 1..=20 {
            data.post(&id(depth), &id(depth - 1), if depth == 20 { end } else { &trolls[0] }, 2, 0);
        }
    }
    for name in trolls.iter().map(String::as_str).chain(["zoe", "me"]) {
        data.follow(name, "pal");
    }
    data.follow("me", "zoe").import(&site);
    let server = site.serve().await;
    let me = server.log_in("me", PASSWORD).await;
    for troll in &trolls {
        me.set(&format!("/v1/me/blocks/{troll}")).await.expect(204);
    }
    let first =
        async |path: &str, field| column(me.read(path).await["items"].as_array().unwrap(), field);
    assert_eq!(
        first("/v1/communities/hiking/posts?limit=3", "id").await,
        ["t1_157", "t1_107", "t1_057"]
    );
    assert_eq!(first("/v1/users/pal/followers?limit=2", "name").await, ["me", "zoe"]);
    let followers = me.all("/v1/users/pal/followers?limit=1").await;
    assert_eq!(
        Value::from_iter(followers.iter().map(|it| it["followed_by_me"].clone())),
        json!([false, true])
    );

    let replies = me.all("/v1/posts/t1_root/replies?limit=2").await;
    assert_eq!(column(&replies, "id"), ["t1_157", "t1_107", "t1_100", "t1_057", "t1_007"]);
    let placeholder = json!({
        "id": "t1_100", "parent_id": "t1_root", "author": null, "content": "", "content_html": "", "title": null,
        "url": null, "community": "hiking", "created_at": "1970-01-01T00:01:50Z", "edited_at": null, "ups": 0,
        "downs": 0, "reply_count": 1, "deleted": false, "hidden": true, "removed": false, "my_vote": 0,
    });
    assert_eq!([&replies[2], &me.read("/v1/posts/t1_100").await], [&placeholder; 2]);
    let thread = me.all("/v1/posts/t1_root/thread?limit=7").await;
    assert_eq!((thread.len(), thread.iter().filter(|it| it["hidden"] == true).count()), (25, 20));
    for reader in [&me, &server] {
        assert_eq!(reader.read("/v1/posts/t1_root").await["reply_count"], 200);
        assert_eq!(reader.read("/v1/users/pal").await["follower_count"], 7);
    }
}
