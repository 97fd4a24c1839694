//! A load replaces the one before in one step, under servers that are running.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use braid_tests::{BackEnd, Site};
use serde_json::{Value, json};

use crate::fixture::*;

const CONTACTS: u64 = 2500;

#[tokio::test]
async fn embedded() {
    servers_see_whole_loads(Site::new(BackEnd::Embedded)).await;
}

#[tokio::test]
async fn real() {
    servers_see_whole_loads(Site::new(BackEnd::Real)).await;
}

/// User 0's contacts fill several rows, so half a load would show.
fn archive(word: &str) -> Vec<Value> {
    let changes = json!({"in_reply_to_user_id": 0, "text": word.repeat(300)});
    (1..=CONTACTS).map(|id| tweet(id, id, changes.clone())).collect()
}

fn answer(word: &str) -> String {
    let line = |id| format!("\n{id}\tu{id}\t\t{}", word.repeat(300));
    (1..=CONTACTS).rev().map(line).fold("braid".into(), |text, line| text + &line)
}

async fn servers_see_whole_loads(site: Site) {
    let site = site.with("BRAID_DEADLINE_MS", 60_000);
    let (cached, uncached) = (site.serve().await, site.with("BRAID_CACHE", "off").serve().await);
    load(&site, &archive("old"));
    let (old, new) = (answer("old"), answer("new"));
    assert!(ask(&cached, 0, "both").await == old);

    site.write("tweets.json", lines(&archive("new")));
    let start = || {
        let mut command = etl(&site, &["tweets", "--input", "tweets.json", "--work-dir", "work"]);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut killed = start();
    let mut notes = BufReader::new(killed.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().starts_with("Storing")));
    killed.kill().unwrap();
    killed.wait().unwrap();
    let after_kill = ask(&uncached, 0, "both").await;
    assert!(after_kill == old || after_kill == new);

    let (mut running, mut seen_new) = (start(), after_kill == new);
    while running.try_wait().unwrap().is_none() {
        let seen = ask(&uncached, 0, "both").await;
        assert!(seen == new || (seen == old && !seen_new));
        seen_new = seen == new;
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    assert!(running.wait().unwrap().success());
    assert!(ask(&cached, 0, "both").await == new);
}

#[tokio::test]
async fn a_load_larger_than_its_memory_is_whole() {
    // 80 MB of text, which is stored for both users of each pair.
    let (site, tweets_each, users) = (Site::new(BackEnd::Embedded), 400, 100);
    let text = |id: u64| format!("{id:05}").repeat(400);
    let archive = (0..tweets_each * users)
        .map(|id| tweet(id, id % users + 1, json!({"in_reply_to_user_id": 0, "text": text(id)})));
    site.write("tweets.json", lines(&Vec::from_iter(archive)));
    tweets(&site, &["--input", "tweets.json", "--memory-mib", "128"]).unwrap();

    let server = site.with("BRAID_DEADLINE_MS", 60_000).serve().await;
    let all = server.all("/v1/twitter/users/0/recommendations?limit=100").await;
    assert_eq!(all.len() as u64, users);
    for (item, id) in all.iter().zip((0..tweets_each * users).rev()) {
        assert_eq!((&item["text"], &item["score"]), (&json!(text(id)), &json!(6.68586)));
    }
}
