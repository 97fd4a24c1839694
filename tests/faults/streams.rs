//! Flags, trends and webhooks outlive `kill -9`, with none lost or doubled.

use braid_tests::{Api, Receiver, within_one_period};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{answer, serve, until, with_stack, write};

const POSTS: usize = 12;

#[test]
fn a_kill_loses_and_doubles_no_result() {
    with_stack(async |stack| {
        let site = stack.site().with("BRAID_WEBHOOK_NETWORKS", "127.0.0.1");
        // This one only takes the writes, so they go on while no process runs the streams.
        let writer = serve(&site.with("BRAID_STREAMS", "off")).await;
        let (boss, receiver) = (writer.sign_up("boss").await, Receiver::start(204).await);
        site.run(&["admin", "grant", "boss", "admin"]);
        let webhook = json!({"url": receiver.url, "kinds": ["post.created"]});
        write(&boss, Method::POST, "/v1/admin/webhooks", webhook).await;
        let mut ids = Vec::new();
        let mut spam = async |count| {
            for _ in 0..count {
                let body = json!({"content": "The very same words, over and over again"});
                ids.push(write(&boss, Method::POST, "/v1/posts", body).await["id"].take());
            }
        };
        let flags = async || answer(&boss, "/v1/admin/flags").await["items"].take();
        let flagged = async |count| {
            flags().await[0]["evidence"]["posts"].as_array().map(Vec::len) == Some(count)
        };

        let first = serve(&site).await;
        within_one_period().await;
        spam(POSTS - 4).await;
        for name in ["ann", "bob", "cyd"] {
            let body = json!({"content": format!("#news from {name}")});
            write(&writer.sign_up(name).await, Method::POST, "/v1/posts", body).await;
        }
        let tags = async |server: &Api| {
            answer(server, "/v1/trending/tags").await["items"][0]["accounts"].clone()
        };
        until("it has results", async || flagged(POSTS - 4).await && tags(&first).await == 3).await;
        until("it has delivered", async || receiver.messages().len() == POSTS - 1).await;
        let id = flags().await[0]["id"].take();
        receiver.answer(Receiver::HANG);
        spam(2).await;
        let in_flight = || receiver.requests().into_iter().find(|it| it.status == Receiver::HANG);
        until("a message is in flight", async || in_flight().is_some()).await;
        drop(first);
        receiver.answer(204);
        spam(2).await;

        let next = [serve(&site).await, serve(&site).await];
        until("all are delivered", async || receiver.messages().len() == POSTS + 3).await;
        let mut delivered = receiver.messages();
        assert_eq!(
            delivered[POSTS - 1]["id"],
            in_flight().expect("a request").headers["webhook-id"].to_str().expect("text")
        );
        delivered.retain(|it| it["data"]["author"] == "boss");
        assert_eq!(Vec::from_iter(delivered.iter().map(|it| it["data"]["id"].clone())), ids);
        until("the flag has them all", async || flagged(POSTS).await).await;
        for server in &next {
            assert_eq!(tags(server).await, 3);
        }
        let all = flags().await;
        assert_eq!((&all[0]["id"], &all[1]), (&id, &Value::Null));
        assert_eq!(all[0]["evidence"]["posts"], json!(ids));
    });
}
