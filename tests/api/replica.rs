//! The replica as operators meet it: restarts, progress, imports, `rebuild` and `verify`.

use std::path::Path;

use braid_domain::{Post, PostId, UserKey};
use braid_posts::{MongoPosts, PostRecord, PostStore, SqlitePosts};
use braid_tests::{Api, PASSWORD, Server, Site};
use serde_json::json;

use crate::fixture::*;

on_both_back_ends!(
    processes_share_a_folder_and_a_restart_reuses_its_replica,
    reads_are_answered_and_progress_is_shown_until_there_is_a_replica,
    only_a_large_import_causes_a_build,
    verify_finds_a_change_behind_braids_back_and_rebuild_mends_it,
    a_busy_server_verifies,
);

const BUILDS: &str = "replica_builds_total";
const VERIFY: [&str; 2] = ["admin", "verify"];

async fn processes_share_a_folder_and_a_restart_reuses_its_replica(site: Site) {
    let servers = [(); 3].map(|()| Server::start(&site));
    for server in &servers {
        server.ready().await;
    }
    let (ann, mut posts) = (servers[0].sign_up("ann").await, Vec::new());
    for writer in &servers {
        posts.insert(0, ann.on(writer).say("Hi", None).await);
        for reader in &servers {
            assert_eq!(posts_in_replica(&ann.on(reader)).await, posts);
            assert_eq!(reader.metric(BUILDS).await, 1);
        }
    }

    let [stays, mut stopped, killed] = servers;
    let pid = stopped.process.id().to_string();
    assert!(site.command_of(Path::new("kill"), &[&pid]).status().unwrap().success());
    assert!(stopped.process.wait().unwrap().success());
    drop(killed);
    posts.insert(0, ann.on(&stays).say("While they were away", None).await);
    for restarted in [site.serve().await, site.serve().await] {
        assert_eq!(posts_in_replica(&ann.on(&restarted)).await, posts);
        assert_eq!(restarted.metric(BUILDS).await, 0);
    }
}

async fn reads_are_answered_and_progress_is_shown_until_there_is_a_replica(site: Site) {
    import_one_post(&site);
    let folder = Path::new(&site.env["BRAID_DATA_DIR"]);
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("replica"), "a file in the folder's place").unwrap();
    let server = Server::start(&site);
    let stage = async || server.get("/readyz").await.expect(503)["replica"]["stage"].clone();
    eventually("it was waiting", async || stage().await == "waiting").await;
    let is_at = async |stage| server.metric(&format!(r#"replica_stage{{stage="{stage}"}}"#)).await;
    assert_eq!([is_at("waiting").await, is_at("ready").await], [1, 0]);
    assert_eq!(server.ids("/v1/users/ann/posts").await, ["t1_a"]);
    eventually("it said why", async || server.log().contains("no replica could be built")).await;

    std::fs::remove_file(folder.join("replica")).unwrap();
    server.ready().await;
    assert_eq!(server.read("/readyz").await["replica"], json!({"stage": "ready", "rows": 0}));
    assert_eq!([is_at("waiting").await, is_at("ready").await], [0, 1]);
    assert_eq!(posts_in_replica(&server).await, ["t1_a"]);
    assert!(server.metric("replica_bytes").await > 0);
    let position = server.metric("replica_position").await;
    server.sign_up("cy").await;
    eventually("it moved on", async || server.metric("replica_position").await > position).await;
    let steps = [
        r#""stage":"building_accounts","rows":0"#,
        r#""stage":"building_graph","rows":"#,
        r#""stage":"building_posts","rows":1"#,
        r#""stage":"building_lists""#,
        "the replica is built",
        r#""stage":"catching_up""#,
        r#""stage":"ready""#,
    ];
    let log = server.log();
    assert!(steps.map(|step| log.find(step).expect(step)).is_sorted(), "{log}");

    let fan_out = site.with("BRAID_CACHE", "off").serve().await;
    assert!(fan_out.read("/readyz").await.get("replica").is_none());
}

async fn only_a_large_import_causes_a_build(site: Site) {
    let server = site.with("BRAID_DEADLINE_MS", 10_000).serve().await;
    server.get("/v1/users/ann/posts").await.refused(404, "no_such_user");
    import_one_post(&site);
    assert_eq!(posts_in_replica(&server).await, ["t1_a"]);
    assert_eq!(server.names("/v1/users/ann/followers").await, ["bo"]);
    assert_eq!(server.metric(BUILDS).await, 1);

    let mut large = Data::default();
    for number in 0..10_001 {
        large.post(&format!("t1_{number}"), "t1_a", "bo", number, 0);
    }
    let replies = async || server.read("/v1/posts/t1_a").await["reply_count"].clone();
    assert_eq!(replies().await, 0);
    large.import(&site);
    assert_eq!(replies().await, 10_001);
    built(&server, 2).await;
    assert_eq!(posts_in_replica(&server).await, ["t1_a"]);
    assert_eq!(replies().await, 10_001);
}

async fn verify_finds_a_change_behind_braids_back_and_rebuild_mends_it(site: Site) {
    import_one_post(&site);
    assert!(site.fail(&VERIFY).contains("there is no replica"));
    let server = site.serve().await;
    assert!(site.run(&VERIFY).contains("matches the databases"));
    let finds = |id: &str| {
        let said = site.fail(&VERIFY);
        assert!(said.contains(&format!("post {id}\n")) && said.contains("user ann\n"), "{said}");
        assert!(said.contains("braid admin rebuild") && !said.contains("user bo"), "{said}");
    };

    slip_in(&site, "t1_b").await;
    assert_eq!(posts_in_replica(&server).await, ["t1_a"]);
    finds("t1_b");
    site.run(&["admin", "rebuild"]);
    assert_eq!(server.ids("/v1/users/ann/posts").await, ["t1_b", "t1_a"]);
    built(&server, 2).await;
    assert_eq!(posts_in_replica(&server).await, ["t1_b", "t1_a"]);

    drop(server);
    // A stopped replica that has only missed some events is not wrong.
    site.run(&["admin", "delete-post", "t1_a"]);
    site.run(&VERIFY);
    slip_in(&site, "t1_c").await;
    finds("t1_c");
    site.run(&["admin", "rebuild"]);
    let server = site.serve().await;
    assert_eq!(posts_in_replica(&server).await, ["t1_c", "t1_b"]);
    site.run(&VERIFY);
}

async fn a_busy_server_verifies(site: Site) {
    import_one_post(&site);
    let server = site.serve().await;
    let bo = server.log_in("bo", PASSWORD).await;
    let verify = tokio::task::spawn_blocking(move || site.run(&VERIFY));
    // The same user, post and community keep changing, so none of them ever rests.
    while !verify.is_finished() {
        let reply = bo.say("Busy", Some("t1_a")).await;
        bo.vote(&reply, 1).await.expect(204);
    }
    assert!(verify.await.unwrap().contains("matches the databases"));
}

/// Ann wrote `t1_a`, and Bo follows her.
fn import_one_post(site: &Site) {
    let mut data = Data::default();
    data.users(["ann", "bo"]).follow("bo", "ann").post("t1_a", "t3_x", "ann", 1, 0);
    data.import(site);
}

/// Ann's posts, which must not come from the fan-out.
async fn posts_in_replica(api: &Api) -> Vec<String> {
    let reply = api.get("/v1/users/ann/posts").await;
    assert!(!reply.header("server-timing").unwrap().contains("cache;desc=off"));
    column(reply.expect(200)["items"].as_array().unwrap(), "id")
}

async fn built(server: &Server, builds: u64) {
    eventually("a build began", async || server.metric(BUILDS).await == builds).await;
    server.ready().await;
}

/// Stores a post by Ann with no event.
async fn slip_in(site: &Site, id: &str) {
    let store: Box<dyn PostStore> = if site.env.contains_key("BRAID_MONGODB_URL") {
        let server = braid_tests::server("BRAID_MONGODB_URL", site.namespace());
        Box::new(MongoPosts::new(&server).unwrap())
    } else {
        Box::new(SqlitePosts::new(site.env["BRAID_DATA_DIR"].as_ref(), site.namespace()))
    };
    let post = Post {
        id: PostId::stored(id),
        author: Some(UserKey::stored("ann")),
        parent: None,
        community: "hiking".into(),
        content: "Unannounced".into(),
        created_at: 2,
        ..Post::default()
    };
    let records = vec![PostRecord { post, idempotency: None }];
    assert_eq!(store.insert_absent(records, false).await, Ok(1));
}
