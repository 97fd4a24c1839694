//! Export and restore.

use braid_recommend::{Contact, Delivery, Packer, Record, Tweet};
use braid_tests::PASSWORD;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::sample::{ALL, anns_own, answers, make_changes};
use crate::site::Site;

const FILES: [&str; 11] = [
    "manifest.json",
    "accounts.jsonl",
    "edges.jsonl",
    "posts.jsonl",
    "votes.jsonl",
    "contacts.jsonl",
    "preferences.jsonl",
    "records.jsonl",
    "webhooks.jsonl",
    "flags.jsonl",
    "dead-letters.jsonl",
];

crate::on_both_back_ends!(
    a_restore_undoes_nothing_that_users_did_since,
    an_export_of_version_1_is_restored_whole,
    contacts_are_restored_unless_some_are_stored,
);

fn from(site: &Site, folder: &str) -> String {
    format!("--from {}", site.path(folder).display())
}

#[tokio::test(flavor = "multi_thread")]
async fn everything_travels_from_embedded_to_the_real_databases_and_back() {
    let home = Site::embedded().with_key(None);
    home.import(ALL).succeeded();
    let api = home.serve().await;
    let old_login = make_changes(&api).await;
    let (expected, own) = (answers(&api).await, anns_own(&api).await);
    drop(api);
    let exported = home.run("export --out first").succeeded();
    assert!(exported.output.contains("includes the server's key"));
    for name in FILES.iter().chain(&["secret.key"]) {
        assert_eq!(home.mode(&format!("first/{name}")), 0o600);
    }
    let key = home.read("first/secret.key").trim_end().to_owned();

    // Each target starts under a key of its own, and has been served under it.
    let mut source = from(&home, "first");
    let mut sites = Vec::new();
    for (site, fix) in
        [(Site::real(), "first/secret.key"), (Site::embedded().with_key(None), "BRAID_SECRET")]
    {
        drop(site.serve().await);
        site.import(&source).failed(fix);
        assert!(site.state().is_empty());

        let site = site.with_key(Some(&key));
        site.import(&source).succeeded();
        let api = site.serve().await;
        assert_eq!(answers(&api).await, expected);
        old_login.on(&api).get("/v1/me").await.expect(401);
        assert_eq!(anns_own(&api).await, own);
        api.log_in("newcomer", PASSWORD).await;
        let bob = api.log_in("bob", "s3cret").await;
        assert_eq!(bob.get("/v1/me/blocks").await.expect(200)["items"][0]["name"], "cy");
        assert_eq!(bob.get("/v1/posts/t1_a").await.expect(200)["my_vote"], 1);
        api.post("/v1/accounts", json!({"name": "rené", "password": "a long password"}))
            .await
            .expect(409);
        // The tombstones came too, so the old files revive nothing.
        site.import(ALL).succeeded();
        assert_eq!(answers(&api).await, expected);

        assert!(site.run("export --out next").succeeded().output.contains("does not include"));
        assert!(!site.path("next/secret.key").exists());
        source = from(&site, "next");
        sites.push(site);
    }
}

async fn a_restore_undoes_nothing_that_users_did_since(site: Site) {
    site.import(ALL).succeeded();
    site.run("export --out old").succeeded();
    let api = site.serve().await;
    make_changes(&api).await;
    let before = answers(&api).await;
    let run = site.import("--from old").succeeded();
    assert_eq!([0, 1, 2, 3].map(|file| run.counts(file)[1]), [0; 4]);
    assert_eq!(answers(&api).await, before);
    api.log_in("ann", "a new password").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restore_gives_a_namesake_nothing_but_knows_its_own_accounts() {
    let (old, new) = (Site::embedded(), Site::embedded());
    let (old_api, new_api) = (old.serve().await, new.serve().await);
    for name in ["ann", "bob"] {
        old_api.sign_up(name).await.post("/v1/posts", json!({"content": "Mine"})).await.expect(201);
    }
    old.run("export --out old").succeeded();
    new_api.sign_up("Ann").await;
    for posts in [[2, 1, 0, 1], [2, 0, 1, 1]] {
        assert_eq!(new.import(&from(&old, "old")).succeeded().counts(2), posts);
    }
    assert_eq!(new_api.get("/task3?id=ann").await.expect(200), json!({"comments": []}));
}

/// Braid 0.1.0 wrote the folder. It holds the sample after a change of every kind, a reserved author,
/// and an account that 0.1.0 let register with a look-alike name and a decomposed password.
async fn an_export_of_version_1_is_restored_whole(site: Site) {
    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/import/export-v1");
    for name in &FILES[..5] {
        site.write(&format!("old/{name}"), std::fs::read(format!("{old}/{name}")).unwrap());
    }
    site.import("--from old --max-reject-rate 0").succeeded();
    site.run("export --out new").succeeded();
    for name in &FILES[1..5] {
        let [mut old, mut new] =
            ["old", "new"].map(|folder| site.rows(&format!("{folder}/{name}")));
        // The old export names the author of a deleted post, and the new one does not.
        for row in old.iter_mut().filter(|row| row["post"]["id"] == "t1_c") {
            assert_eq!(row["post"]["author"].take(), "cy");
        }
        old.sort_by_cached_key(Value::to_string);
        new.sort_by_cached_key(Value::to_string);
        assert!(!old.is_empty());
        assert_eq!(new, old);
    }
    let api = site.serve().await;
    api.log_in("ann", "a new password").await;
    let bob = api.log_in("bob", "s3cret").await;
    assert_eq!(bob.get("/v1/posts/t1_a").await.expect(200)["my_vote"], 1);
    assert_eq!(bob.get("/v1/posts/t1_b").await.expect(200)["content"], "Edited");
    api.log_in("\u{430}nn", "e\u{301}te\u{301} long").await;
    api.log_in("\u{430}nn", "été long").await;
    api.post("/v1/accounts", json!({"name": "gh0st", "password": PASSWORD})).await.expect(409);
}

/// Gives each user one contact, with 1.5 MB of tweets for the first.
async fn load_contacts(site: &Site, users: impl IntoIterator<Item = u64>) {
    let (mut packer, mut pieces) = (Packer::default(), Vec::new());
    let text = "x".repeat(1000);
    for (at, user) in users.into_iter().enumerate() {
        let contact = Contact {
            id: 7,
            screen_name: b"mara_k",
            description: b"",
            interaction_score: 2.0,
            hashtag_score: 1.0,
        };
        let tweet =
            Tweet { is_reply: true, is_retweet: false, text: text.as_bytes(), hashtags: b"a\xff" };
        let tweets = std::iter::repeat_n(Record::Tweet(tweet), if at == 0 { 1500 } else { 1 });
        for record in [Record::Contact(contact)].into_iter().chain(tweets) {
            pieces.extend(packer.add(user, record).unwrap().unwrap_or_default());
        }
    }
    pieces.extend(packer.finish().0);
    let (store, (sender, receiver)) = (site.contacts(), mpsc::channel(2));
    for delivery in [Delivery::Pieces(pieces), Delivery::End] {
        sender.send(delivery).await.unwrap();
    }
    store.prepare().await.unwrap();
    store.replace(receiver).await.unwrap();
}

async fn contacts_are_restored_unless_some_are_stored(site: Site) {
    let source = Site::embedded();
    load_contacts(&source, (1..=1100).chain([u64::MAX])).await;
    source.run("export --out backup").succeeded();
    let (flags, all) = (from(&source, "backup"), [1102, 1102, 0, 0]);
    assert_eq!(site.import(&format!("{flags} --dry-run")).succeeded().counts(9), all);

    let (api, path) = (site.serve().await, "/twitter?user_id=1&type=both&phrase=x&hashtag=a");
    assert!(!api.get(path).await.text().contains("mara_k"));
    assert_eq!(site.import(&flags).succeeded().counts(9), all);
    assert!(api.get(path).await.text().contains("mara_k"));
    site.run("export --out again").succeeded();
    assert!(site.read("again/contacts.jsonl") == source.read("backup/contacts.jsonl"));

    load_contacts(&site, [5]).await;
    assert_eq!(site.import(&flags).succeeded().counts(9), [1102, 0, 1102, 0]);
    assert_eq!(site.contacts().pieces(vec![1, 2]).await.unwrap(), []);
}

#[test]
fn a_damaged_export_is_refused_before_any_write() {
    let (source, target) = (Site::embedded(), Site::embedded());
    source.import(ALL).succeeded();
    source.run("export --out good").succeeded();
    let (posts, manifest) = (source.read("good/posts.jsonl"), source.read("good/manifest.json"));
    for (name, text, cause) in [
        (
            "posts.jsonl",
            posts.split_once('\n').unwrap().1.into(),
            "it has 3 rows, and was exported with 4",
        ),
        ("posts.jsonl", posts[..posts.len() - 9].into(), "checksum"),
        ("manifest.json", manifest.replace("\"version\": 4", "\"version\": 5"), "upgrade braid"),
        ("contacts.jsonl", "{}".into(), "it has 1 rows"),
        ("manifest.json", String::new(), "damaged"),
    ] {
        for name in FILES {
            target.write(&format!("copy/{name}"), source.read(&format!("good/{name}")));
        }
        target.write(&format!("copy/{name}"), text).import("--from copy").failed(cause);
    }
    std::fs::remove_file(target.path("copy/manifest.json")).unwrap();
    target.import("--from copy").failed("not a finished export");
    assert_eq!(
        target.import(&(from(&source, "good") + " --dry-run")).succeeded().counts(2),
        [4, 4, 0, 0]
    );
    assert!(target.state().is_empty());
}

#[test]
fn an_export_does_not_overwrite_another() {
    let site = Site::embedded();
    site.run("export --out backup").succeeded();
    let manifest = site.read("backup/manifest.json");
    site.import(ALL).succeeded();
    site.run("export --out backup").failed("choose another folder");
    assert_eq!(site.read("backup/manifest.json"), manifest);
}
