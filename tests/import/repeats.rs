//! An import is safe to kill, to repeat, and to run beside a server.

use std::io::Write;
use std::process::{Child, Command};
use std::time::Duration;

use braid_tests::{Api, PASSWORD};
use serde_json::json;

use crate::sample::{ALL, LINKS, POSTS, USERS, answers, comment, make_changes};
use crate::site::Site;

crate::on_both_back_ends!(
    a_killed_import_resumes_to_the_state_of_an_unbroken_one,
    a_running_server_shows_new_rows,
    what_users_changed_survives_a_repeated_import,
    nobody_inherits_a_strangers_history,
);

/// Enough comments for whole batches and part of another.
fn many_posts() -> String {
    let text = "x".repeat(8000);
    (0..2400)
        .map(|n| {
            comment(&format!("t1_{}", n % 2300), &format!("user{}", n % 70), &format!("{n}{text}"))
        })
        .collect()
}

/// Starts an import whose posts come through a pipe that stays open, and waits until it has stored some.
async fn start_and_stall(site: &Site, api: &Api, flags: &str, posts: &str) -> Child {
    let mut import = site.start_import(flags);
    import.stdin.as_mut().unwrap().write_all(posts.as_bytes()).unwrap();
    for _ in 0..1200 {
        if api.get("/v1/posts/t1_0").await.status == 200 {
            return import;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    import.kill().unwrap();
    panic!("no row appeared: {}", site.wait(import).output);
}

async fn a_killed_import_resumes_to_the_state_of_an_unbroken_one(site: Site) {
    let (unbroken, posts) = (Site::embedded(), many_posts());
    let links: String = (0..500).map(|n| format!("USER{},user{}\n", n % 50, n % 37)).collect();
    for site in [&site, &unbroken] {
        site.write("links.csv", LINKS.to_owned() + &links).write("posts.json", &posts);
    }
    let flags = format!("{ALL} --create-users");
    unbroken.import(&flags).succeeded();

    let api = site.serve().await;
    let mut import = start_and_stall(&site, &api, &flags.replace("posts.json", "-"), &posts).await;
    import.kill().unwrap();
    import.wait().unwrap();
    drop(api);
    for pause in [30, 200] {
        let mut import = site.start_import(&flags);
        tokio::time::sleep(Duration::from_millis(pause)).await;
        import.kill().unwrap();
        import.wait().unwrap();
    }
    let [read, stored, duplicates, _] = site.import(&flags).succeeded().counts(2);
    assert!(stored < 2300 && stored + duplicates == read);
    assert!(site.state() == unbroken.state());
    assert_eq!(site.serve().await.get("/task1?id=bob&pwd=s3cret").await.expect(200)["name"], "bob");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminated_import_reports_how_far_it_got() {
    let site = Site::embedded();
    let api = site.serve().await;
    let mut import = start_and_stall(&site, &api, "--posts -", &many_posts()).await;
    let _open_pipe = import.stdin.take();
    assert!(Command::new("kill").arg(import.id().to_string()).status().unwrap().success());
    let run = site.wait(import).failed("running it again resumes it");
    assert!(run.counts(0)[1] > 0 && run.report["files"][0]["unfinished"].as_u64() > Some(0));
}

async fn a_running_server_shows_new_rows(site: Site) {
    let api = site.serve().await;
    assert_eq!(api.get("/task4?id=bob").await.expect(200)["profile"], "#");
    site.import("--users users.csv --links links.csv").succeeded();
    assert_eq!(api.get("/task4?id=bob").await.expect(200)["followers"][0]["name"], "Ann");
    assert_eq!(api.get("/task4?id=bob").await.expect(200)["comments"], json!([]));
    site.import("--posts posts.json").succeeded();
    assert_eq!(api.get("/task4?id=bob").await.expect(200)["comments"][0]["cid"], "t1_a");
}

async fn what_users_changed_survives_a_repeated_import(site: Site) {
    site.import(ALL).succeeded();
    let api = site.serve().await;
    make_changes(&api).await;
    let before = answers(&api).await;

    site.write("users.csv", USERS.replace("example.org", "example.com"));
    site.write("links.csv", format!("{LINKS}cy,bob\nrené,bob\n"));
    site.write("posts.json", POSTS.to_owned() + &comment("t1_z", "René", "From beyond"));
    let run = site.import(ALL).succeeded();
    assert_eq!([0, 1, 2].map(|file| run.counts(file)), [[4, 0, 3, 1], [6, 0, 4, 2], [5, 0, 3, 2]]);
    assert_eq!(answers(&api).await, before);
    assert_eq!(api.get("/task1?id=ann&pwd=pass+word").await.expect(200)["name"], "Unauthorized");
    api.log_in("ann", "a new password").await;
}

async fn nobody_inherits_a_strangers_history(site: Site) {
    let api = site.serve().await;
    api.sign_up("BOB").await;
    let run = site.import(ALL).succeeded();
    assert_eq!([0, 1, 2].map(|file| run.counts(file)), [[4, 3, 0, 1], [4, 2, 0, 2], [4, 3, 0, 1]]);
    assert!(run.output.contains("--merge-existing"));
    assert_eq!(api.get("/task3?id=bob").await.expect(200), json!({"comments": []}));
    assert_eq!(api.get("/task2?id=bob").await.expect(200), json!({"followers": []}));

    site.import(&format!("{ALL} --merge-existing")).succeeded();
    assert_eq!(api.get("/task3?id=bob").await.expect(200)["comments"][0]["uid"], "BOB");
    assert_eq!(api.get("/task2?id=bob").await.expect(200)["followers"][0]["name"], "Ann");
    assert_eq!(api.get("/task1?id=bob&pwd=s3cret").await.expect(200)["name"], "Unauthorized");
    api.log_in("bob", PASSWORD).await;
}
