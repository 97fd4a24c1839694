use std::process::{Command, Output};

use braid_recommend::{ContactStore, Piece, SqliteContacts};
use braid_tests::{Server, Site};
use serde_json::{Value, json};

pub const GENERATED: [&str; 4] =
    ["--input", "archive/tweets", "--popular-hashtags", "archive/popular-hashtags.txt"];

pub fn etl(site: &Site, arguments: &[&str]) -> Command {
    site.command_of(env!("CARGO_BIN_EXE_braid-etl").as_ref(), arguments)
}

/// Runs `braid-etl tweets`, and gives all that it printed.
pub fn tweets(site: &Site, arguments: &[&str]) -> Result<String, String> {
    outcome(etl(site, &["tweets"]).args(arguments).output().unwrap())
}

pub fn outcome(Output { status, stdout, stderr }: Output) -> Result<String, String> {
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    if status.success() { Ok(printed) } else { Err(printed) }
}

pub fn load(site: &Site, archive: &[Value]) {
    site.write("tweets.json", lines(archive));
    tweets(site, &["--input", "tweets.json"]).unwrap();
}

pub fn generate(site: &Site, lines: &str, valid: &str) {
    site.run(&["generate-tweets", "--out", "archive", "--lines", lines, "--valid", valid]);
}

pub fn check_generated(site: &Site, server: &Server) {
    let archive = GENERATED.map(|word| if word == "--input" { "--tweets" } else { word });
    let flags =
        ["check", "--url", &server.url, "--team", "braid", "--seed", "1", "--sample", "300"];
    let printed = site.run(&[&flags[..], &archive].concat());
    assert!(printed.contains("/twitter: 100%"), "{printed}");
}

pub fn lines(archive: &[Value]) -> String {
    archive.iter().map(|tweet| format!("{tweet}\n")).collect()
}

/// A valid tweet with some fields changed. All are from the same second unless that is changed.
pub fn tweet(id: u64, user: u64, changes: Value) -> Value {
    let mut tweet = json!({
        "id": id, "user": {"id": user, "screen_name": format!("u{user}")}, "text": format!("t{id}"),
        "created_at": "Fri Mar 28 09:46:40 +0000 2014", "lang": "en",
        "entities": hashtags(&format!("only{id}")),
    });
    tweet.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    tweet
}

pub fn reply(id: u64, user: u64, to: u64) -> Value {
    tweet(id, user, json!({"in_reply_to_user_id": to}))
}

pub fn hashtags(words: &str) -> Value {
    json!({"hashtags": words.split(' ').map(|text| json!({"text": text})).collect::<Value>()})
}

pub async fn ask(server: &Server, user: u64, kind: &str) -> String {
    server.get(&format!("/twitter?user_id={user}&type={kind}&phrase=x&hashtag=x")).await.text()
}

/// What an embedded site holds for some users.
pub async fn stored(site: &Site, users: impl IntoIterator<Item = u64>) -> Vec<Piece> {
    let store = SqliteContacts::new(site.env["BRAID_DATA_DIR"].as_ref(), site.namespace());
    store.pieces(users.into_iter().collect()).await.unwrap()
}

pub fn read_json(site: &Site, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(site.folder().join(name)).unwrap()).unwrap()
}
