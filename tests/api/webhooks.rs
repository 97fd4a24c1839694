//! Webhooks and their dead letters. Every endpoint is a receiver that the test starts on loopback.

use braid_streams::{Progress, SqliteStreams, StreamStore, Webhook};
use braid_tests::{Api, BackEnd, PASSWORD, Receiver, Site};
use serde_json::{Value, json};

use crate::fixture::*;

on_both_back_ends!(
    messages_come_signed_and_in_order_beside_an_endpoint_that_hangs,
    what_an_endpoint_refuses_becomes_dead_letters_that_can_be_retried,
);

const WEBHOOKS: &str = "/v1/admin/webhooks";
const LETTERS: &str = "/v1/admin/dead-letters";

pub fn reaching_loopback(site: &Site) -> Site {
    site.with("BRAID_WEBHOOK_NETWORKS", "127.0.0.1")
}

pub async fn add(boss: &Api, url: &str, kinds: &[&str]) -> Value {
    boss.post(WEBHOOKS, json!({"url": url, "kinds": kinds})).await.expect(201)
}

/// Waits for so many messages, and has the specification's own library check every request.
pub async fn verified(receiver: &Receiver, webhook: &Value, count: usize) -> Vec<Value> {
    eventually("the messages come", async || receiver.messages().len() >= count).await;
    let library = standardwebhooks::Webhook::new(webhook["secret"].as_str().unwrap()).unwrap();
    for request in receiver.requests() {
        library.verify(request.body.as_bytes(), &request.headers).unwrap();
        assert!(library.verify(b"{}", &request.headers).is_err());
        assert!(request.body.contains(request.headers["webhook-id"].to_str().unwrap()));
        assert_eq!(request.start, "POST /hook HTTP/1.1");
    }
    receiver.messages()
}

async fn messages_come_signed_and_in_order_beside_an_endpoint_that_hangs(site: Site) {
    let site = reaching_loopback(&site);
    let (one, other) = (site.serve().await, site.serve().await);
    let boss = staff(&site, &one, "Boss", "admin").await;
    let (stuck, all, few) = (
        Receiver::start(Receiver::HANG).await,
        Receiver::start(204).await,
        Receiver::start(204).await,
    );
    add(&boss, &stuck.url, &["account"]).await;
    let every = add(&boss, &all.url, &["account", "post", "vote", "follow"]).await;
    let by_name = few.url.replace("127.0.0.1", "localhost");
    let some = add(&boss, &by_name, &["post.created"]).await;

    let ann = other.sign_up("Ann").await;
    let id = ann.say("First \"é\" 🧵", None).await;
    let created = verified(&all, &every, 2).await.remove(1)["data"].take();
    let expected = json!({
        "id": id, "parent_id": null, "author": "Ann", "community": "hiking", "content": "First \"é\" 🧵",
        "title": null, "url": null, "created_at": one.read(&format!("/v1/posts/{id}")).await["created_at"],
        "deleted": false, "removed": false, "revision": 1,
    });
    assert_eq!(created, expected);
    ann.patch(&format!("/v1/posts/{id}"), json!({"content": "Second"})).await.expect(200);
    boss.vote(&id, -1).await.expect(204);
    boss.set("/v1/me/following/ann").await.expect(204);
    ann.set("/v1/me/communities/chess").await.expect(204);
    ann.put("/v1/me/password", json!({"current": PASSWORD, "new": PASSWORD})).await.expect(204);
    ann.patch("/v1/me", json!({"bio": "Walks"})).await.expect(200);
    ann.delete(&format!("/v1/posts/{id}")).await.expect(204);
    ann.delete_account(PASSWORD).await.expect(204);

    let messages = verified(&all, &every, 8).await;
    let kinds = "account.created post.created post.updated vote.updated follow.updated account.updated \
        post.deleted account.deleted";
    assert_eq!(column(&messages[..8], "type").join(" "), kinds);
    let (vote, edges) = (&messages[3]["data"], &messages[4]["data"]["edges"]);
    assert_eq!(json!([vote["name"], vote["post_id"], vote["value"]]), json!(["Boss", id, -1]));
    assert_eq!(
        edges[0],
        json!({"follower": "Ann", "followee": "Boss", "follows": false, "since": null})
    );
    assert!(
        edges[1]["follows"] == true && edges[1]["since"].is_string() && vote["cast_at"].is_string()
    );
    let fields: Vec<_> =
        messages[0]["data"].as_object().unwrap().keys().map(String::as_str).collect();
    let public = ["avatar_url", "bio", "deleted", "display_name", "name", "revision", "suspended"];
    assert!(fields.len() == public.len() && fields.iter().all(|field| public.contains(field)));
    assert_eq!(column(&verified(&few, &some, 1).await, "type"), ["post.created"]);
    eventually("the other is tried", async || !stuck.requests().is_empty()).await;

    let listed = boss.all(&format!("{WEBHOOKS}?limit=1")).await;
    assert_eq!(column(&listed, "url"), [by_name, all.url.clone(), stuck.url]);
    assert!(
        listed.iter().all(|it| it.get("secret").is_none())
            && listed[2]["backlog"].as_u64() > Some(7)
    );
    let path = format!("{WEBHOOKS}/{}", every["id"].as_str().unwrap());
    boss.delete(&path).await.expect(204);
    boss.delete(&path).await.refused(404, "no_such_webhook");
    boss.say("Afterwards", None).await;
    verified(&few, &some, 2).await;
    assert!(all.requests().iter().all(|request| !request.body.contains("Afterwards")));
}

async fn what_an_endpoint_refuses_becomes_dead_letters_that_can_be_retried(site: Site) {
    let site = reaching_loopback(&site).with("BRAID_WEBHOOK_RETRY_SECONDS", 0);
    let (server, receiver) = (site.serve().await, Receiver::start(307).await);
    let boss = staff(&site, &server, "Boss", "admin").await;
    let webhook = add(&boss, &receiver.url, &["post.created"]).await;
    let mut ids = Vec::new();
    for number in 0..6 {
        ids.push(boss.say(&format!("Words {number}"), None).await);
    }
    eventually("all are given up", async || boss.all(LETTERS).await.len() == 6).await;
    let letters = boss.all(&format!("{LETTERS}?kind=webhook&limit=4")).await;
    assert_eq!(column(letters.iter().rev().map(|it| &it["message"]["data"]), "id"), ids);
    assert!(!json!(letters).to_string().contains("Words"));
    assert_eq!(letters[5]["reason"], "the endpoint answered 307 Temporary Redirect");
    assert_eq!((&letters[5]["tries"], &letters[5]["webhook_id"]), (&json!(3), &webhook["id"]));
    assert_eq!(boss.all(WEBHOOKS).await[0]["last_error"], letters[5]["reason"]);
    assert!(boss.all(&format!("{LETTERS}?kind=late_event")).await.is_empty());
    let gauge = "dead_letters{kind=\"webhook\"}";
    eventually("they are counted", async || server.metric(gauge).await == 6).await;

    let path = |letter: usize| format!("{LETTERS}/{}", letters[letter]["id"].as_str().unwrap());
    boss.post(&format!("{}/retry", path(5)), json!({})).await.expect(204);
    eventually("it fails again", async || boss.all(LETTERS).await[5]["tries"] == 4).await;
    assert_eq!(boss.all(LETTERS).await[5]["retrying"], false);

    receiver.answer(204);
    boss.post(&format!("{}/retry", path(5)), json!({})).await.expect(204);
    let first = verified(&receiver, &webhook, 1).await.remove(0);
    assert_eq!(
        (&first["id"], &first["data"]["content"]),
        (&letters[5]["message"]["id"], &json!("Words 0"))
    );
    boss.delete(&path(0)).await.expect(204);
    boss.post(&format!("{}/retry", path(0)), json!({})).await.refused(404, "no_such_dead_letter");
    boss.delete(&format!("/v1/posts/{}", ids[2])).await.expect(204);
    boss.set(&format!("/v1/admin/removals/{}", ids[3])).await.expect(204);
    let all = format!("{WEBHOOKS}/{}/retry", webhook["id"].as_str().unwrap());
    boss.post(&all, json!({})).await.expect(204);
    let messages = verified(&receiver, &webhook, 5).await;
    let texts = column(messages.iter().map(|it| &it["data"]), "content");
    assert_eq!(texts, ["Words 0", "Words 1", "", "", "Words 4"]);
    eventually("none is left", async || boss.all(LETTERS).await.is_empty()).await;
    let actions = column(&boss.all("/v1/admin/log").await, "action").join(" ");
    assert!(
        actions.starts_with("retry_dead_letter remove_post delete_dead_letter retry_dead_letter"),
        "{actions}"
    );
}

#[tokio::test]
async fn loopback_is_refused_by_default_when_it_is_added_and_at_each_try() {
    let site = Site::new(BackEnd::Embedded).with("BRAID_WEBHOOK_RETRY_SECONDS", 0);
    let (server, receiver) = (site.serve().await, Receiver::start(204).await);
    let boss = staff(&site, &server, "Boss", "admin").await;
    let urls = [receiver.url.clone(), receiver.url.replace("127.0.0.1", "localhost")];
    let open = reaching_loopback(&site).with("BRAID_STREAMS", "off").serve().await;
    for url in &urls {
        boss.post(WEBHOOKS, json!({"url": url, "kinds": ["post"]})).await.refused(422, "invalid");
        add(&boss.on(&open), url, &["post"]).await;
    }
    for (url, kinds) in
        [(&*urls[0], json!([])), (&urls[0], json!(["login"])), ("no address", json!(["post"]))]
    {
        boss.on(&open)
            .post(WEBHOOKS, json!({"url": url, "kinds": kinds}))
            .await
            .refused(422, "invalid");
    }
    open.get("/v1/trending/tags").await.refused(404, "streams_off");
    boss.say("Hello", None).await;
    eventually("both are given up", async || boss.all(LETTERS).await.len() == 2).await;
    for reason in column(&boss.all(LETTERS).await, "reason") {
        assert!(reason.contains("BRAID_WEBHOOK_NETWORKS"), "{reason}");
    }
    assert!(receiver.requests().is_empty());
}

#[tokio::test]
async fn a_gap_is_reported_and_text_that_is_taken_back_during_retries_is_not_sent() {
    let site = reaching_loopback(&Site::new(BackEnd::Embedded));
    let (server, receiver) = (site.serve().await, Receiver::start(500).await);
    let (boss, ann) = (staff(&site, &server, "Boss", "admin").await, server.sign_up("ann").await);
    let webhook = Webhook {
        id: "w".into(),
        created_at: 0,
        url: receiver.url.clone(),
        kinds: vec!["post".into()],
    };
    let lost = Progress::starting_at(braid_journal::Position { number: 1 << 40, id: 1 });
    let store = SqliteStreams::new(site.env["BRAID_DATA_DIR"].as_ref(), site.namespace());
    store.add_webhook(webhook, Some(lost)).await.unwrap();
    eventually("it has a letter", async || !boss.all(LETTERS).await.is_empty()).await;
    assert_eq!(boss.all(LETTERS).await[0]["message"]["type"], "gap");

    ann.say("Regretted", None).await;
    let last_has_it = || receiver.requests().last().map(|it| it.body.contains("Regretted"));
    eventually("it is tried", async || last_has_it() == Some(true)).await;
    boss.set("/v1/admin/suspensions/ann").await.expect(204);
    eventually("it is tried again", async || last_has_it() == Some(false)).await;
    receiver.answer(204);
    eventually("it is taken", async || !receiver.messages().is_empty()).await;
    let message = receiver.messages().remove(0);
    assert!(receiver.requests()[0].body.contains(message["id"].as_str().unwrap()));
    assert_eq!(json!([message["type"], message["data"]["removed"]]), json!(["post.created", true]));
}
