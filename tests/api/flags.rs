//! Fraud flags: the rules live and in batch, and what moderators do with them.

use braid_tests::{Api, BackEnd, PASSWORD, Receiver, Site, within_one_period};
use serde_json::{Value, json};

use crate::{
    fixture::*,
    trending::trends_become,
    webhooks::{add, reaching_loopback, verified},
};

on_both_back_ends!(
    a_scan_finds_the_flags_that_were_raised_live,
    votes_can_be_voided_and_put_back,
    a_vote_stays_void_while_any_voided_flag_covers_it
);

const FLAGS: &str = "/v1/admin/flags";

async fn log_in_all(server: &Api, names: &[String]) -> Vec<Api> {
    let mut users = Vec::new();
    for name in names {
        users.push(server.log_in(name, PASSWORD).await);
    }
    users
}

/// The flags by rule, without the times at which they were stored.
async fn flags(staff: &Api) -> Vec<Value> {
    let mut all = staff.all(&format!("{FLAGS}?limit=3")).await;
    all.iter_mut().for_each(|flag| drop(flag["created_at"].take()));
    all.sort_by_key(|flag| flag["rule"].to_string());
    all
}

/// The rule of each flag, and how many accounts, posts and votes its evidence has.
async fn flags_become(staff: &Api, expected: Value) -> Vec<Value> {
    let size = |flag: &Value, list| flag["evidence"][list].as_array().unwrap().len();
    let row = |it: &Value| {
        json!([it["rule"], size(it, "accounts"), size(it, "posts"), size(it, "votes")])
    };
    let (what, mut last) = (format!("the flags are {expected}"), Value::Null);
    eventually(&what, async || {
        let found = Value::from_iter(flags(staff).await.iter().map(row));
        if found != last {
            println!("flags: {found}");
        }
        last = found;
        last == expected
    })
    .await;
    flags(staff).await
}

/// Imports seven old posts, and accounts that are old too.
fn import(site: &Site, names: &[String]) -> Vec<String> {
    let (mut data, posts) = (Data::default(), numbered("t1_", 7));
    data.users(names).users(["author"]);
    posts.iter().for_each(|id| drop(data.post(id, "", "author", 1000, 10)));
    data.import(site);
    posts
}

async fn vote_together(ring: &[Api], posts: &[String]) {
    for post in posts {
        for member in ring {
            member.vote(post, 1).await.expect(204);
        }
    }
}

async fn a_scan_finds_the_flags_that_were_raised_live(site: Site) {
    let names = numbered("User", 70);
    let posts = import(&site, &names);
    let (server, other) = (site.serve().await, site.serve().await);
    let (boss, users) =
        (staff(&site, &server, "Boss", "admin").await, log_in_all(&server, &names[..6]).await);
    within_one_period().await;
    vote_together(&users, &posts[..6]).await;
    for name in &names[1..] {
        users[0].set(&format!("/v1/me/following/{name}")).await.expect(204);
    }
    for number in 0..8 {
        users[1]
            .say(&format!("Cheap watches at my shop, all the best brands, offer {number}"), None)
            .await;
    }
    let mut crowd = Vec::new();
    for name in numbered("fresh", 10) {
        crowd.push(other.sign_up(&name).await);
    }
    vote_together(&crowd, &posts[6..]).await;
    let expected = json!([
        ["follow_run", 70, 0, 0],
        ["new_account_burst", 10, 1, 10],
        ["post_run", 1, 8, 0],
        ["vote_ring", 6, 6, 36],
    ]);
    let live = flags_become(&boss, expected).await;
    assert_eq!(column(&live, "subject"), ["User0000", &posts[6], "User0001", "User0000"]);
    assert_eq!(live[3]["evidence"]["accounts"], json!(names[..6]));
    assert_eq!(server.read(&format!("/v1/posts/{}", posts[0])).await["ups"], 16);
    assert!(site.run(&["admin", "scan", "--since", "1h"]).contains("Flags: 4, of which new: 0."));
    assert_eq!(flags(&boss).await, live);

    // A restore without the flags has no events either, so only a scan can find them.
    site.run(&["export", "--out", "backup"]);
    let (backup, manifest) = (site.folder().join("backup"), "backup/manifest.json");
    let mut older: Value =
        serde_json::from_slice(&std::fs::read(site.folder().join(manifest)).unwrap()).unwrap();
    older["version"] = 3.into();
    site.write(manifest, older.to_string());
    let copy = same_key(&site);
    copy.run(&["import", "--from", backup.to_str().unwrap()]);
    let server = copy.serve().await;
    let boss = server.log_in("boss", PASSWORD).await;
    assert!(copy.run(&["admin", "scan", "--since", "9000-01-01"]).contains("Flags: 0,"));
    assert!(
        copy.run(&["admin", "scan", "--since", "2020-01-01T00:00:00Z"])
            .contains("Flags: 4, of which new: 4.")
    );
    assert_eq!(flags(&boss).await, live);
    assert!(copy.fail(&["admin", "scan", "--since", "soon"]).contains("RFC 3339"));

    // Without its first post the run would have another id.
    copy.run(&["admin", "delete-post", live[2]["evidence"]["posts"][0].as_str().unwrap()]);
    assert!(copy.run(&["admin", "scan", "--since", "1d"]).contains("Flags: 4, of which new: 0."));
    assert_eq!(flags(&boss).await, live);
}

/// Empty embedded storage, into which the site's export can be restored.
fn same_key(site: &Site) -> Site {
    let stored = || std::fs::read_to_string(site.folder().join("backup/secret.key")).unwrap();
    let key = site.env.get("BRAID_SECRET").cloned().unwrap_or_else(stored);
    reaching_loopback(&Site::new(BackEnd::Embedded)).with("BRAID_SECRET", key.trim())
}

async fn votes_can_be_voided_and_put_back(site: Site) {
    let (site, names) = (reaching_loopback(&site), numbered("user", 7));
    let posts = import(&site, &names);
    let server = site.serve().await;
    let (boss, users) =
        (staff(&site, &server, "Boss", "admin").await, log_in_all(&server, &names).await);
    let (ring, moderator) = (&users[..6], &users[6]);
    site.run(&["admin", "grant", &names[6], "moderator"]);
    within_one_period().await;
    vote_together(ring, &posts[..6]).await;
    let flag = flags_become(moderator, json!([["vote_ring", 6, 6, 36]])).await.remove(0);
    let [dismissal, void] =
        ["dismissal", "void"].map(|act| format!("{FLAGS}/{}/{act}", flag["id"].as_str().unwrap()));
    let ups = async |server: &Api, post: usize| {
        server.read(&format!("/v1/posts/{}", posts[post])).await["ups"].take()
    };

    trends_become(&server, "communities", json!([])).await;
    moderator.put(&dismissal, json!({"reason": "A book club"})).await.expect(204);
    trends_become(&server, "communities", json!([["hiking", 6]])).await;
    assert!(moderator.all(&format!("{FLAGS}?state=open")).await.is_empty());
    moderator.set(&void).await.refused(409, "conflict");
    moderator.delete(&dismissal).await.expect(204);
    trends_become(&server, "communities", json!([])).await;
    moderator.set(&format!("{FLAGS}/none/void")).await.refused(404, "no_such_flag");
    site.run(&["admin", "grant", &names[5], "admin"]);
    moderator.set(&void).await.refused(403, "forbidden");
    site.run(&["admin", "revoke", &names[5]]);

    moderator.put(&void, json!({"reason": "A ring"})).await.expect(204);
    assert_eq!([ups(&server, 0).await, ups(&server, 5).await], [10, 10]);
    moderator.set(&dismissal).await.refused(409, "conflict");
    let log = moderator.all("/v1/admin/log").await;
    assert_eq!(
        json!([log[0]["action"], log[0]["actor"], log[0]["subject"], log[0]["reason"]]),
        json!(["void_votes", names[6], flag["id"], "A ring"])
    );
    assert!(site.run(&["admin", "scan", "--since", "1h"]).contains("Flags: 1, of which new: 0."));
    let receiver = Receiver::start(204).await;
    let webhook = add(&boss, &receiver.url, &["post"]).await;
    site.run(&["export", "--out", "backup"]);
    let voided = moderator.all(FLAGS).await;
    assert_eq!(
        (&voided[0]["state"], &voided[0]["evidence"]),
        (&json!("voided"), &flag["evidence"])
    );

    // What a user did meanwhile stands.
    ring[0].vote(&posts[0], 0).await.expect(204);
    for _ in 0..2 {
        moderator.delete(&void).await.expect(204);
        assert_eq!([ups(&server, 0).await, ups(&server, 5).await], [15, 16]);
    }
    assert_eq!(ring[1].read(&format!("/v1/posts/{}", posts[0])).await["my_vote"], 1);

    let copy = same_key(&site);
    for _ in 0..2 {
        copy.run(&["import", "--from", site.folder().join("backup").to_str().unwrap()]);
    }
    let server = copy.serve().await;
    let boss = server.log_in("boss", PASSWORD).await;
    assert_eq!((boss.all(FLAGS).await, ups(&server, 0).await), (voided, json!(10)));
    boss.delete(&void).await.expect(204);
    assert_eq!(ups(&server, 0).await, 16);
    boss.say("Restored", None).await;
    assert_eq!(verified(&receiver, &webhook, 1).await[0]["data"]["content"], "Restored");
}

async fn a_vote_stays_void_while_any_voided_flag_covers_it(site: Site) {
    let (posts, server, mut ring) = (import(&site, &[]), site.serve().await, Vec::new());
    let boss = staff(&site, &server, "Boss", "admin").await;
    for name in numbered("fresh", 10) {
        ring.push(server.sign_up(&name).await);
    }
    within_one_period().await;
    vote_together(&ring, &posts[..5]).await;
    let mut expected = vec![json!(["new_account_burst", 10, 1, 10]); 5];
    expected.push(json!(["vote_ring", 10, 5, 50]));
    let found = flags_become(&boss, expected.into()).await;
    let [burst, ring] =
        [0, 5].map(|at| format!("{FLAGS}/{}/void", found[at]["id"].as_str().unwrap()));
    let ups = async |flag: usize| {
        server.read(&format!("/v1/posts/{}", found[flag]["subject"].as_str().unwrap())).await["ups"]
            .take()
    };
    for void in [&burst, &ring] {
        boss.set(void).await.expect(204);
    }
    boss.delete(&ring).await.expect(204);
    assert_eq!([ups(0).await, ups(1).await], [10, 20]);
    boss.delete(&burst).await.expect(204);
    assert_eq!(ups(0).await, 20);
}
