//! Settings, the server's key, and `braid demo`.

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    process::{Child, Stdio},
};

use braid_tests::{Api, BackEnd, Site};

use crate::fixture::*;

on_both_back_ends!(commands_name_their_storage_and_refuse_another_key);

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];
const HIDDEN: &str = "hunter2";

async fn commands_name_their_storage_and_refuse_another_key(site: Site) {
    site.write("users.csv", "ann,password,https://img.example/a.png\n");
    let other = site.with("BRAID_SECRET", "another key, long enough");
    let printed = [
        (&site, &["import", "--users", "users.csv"][..], true),
        (&site, &["export", "--out", "backup"], true),
        (&site, &["admin", "remove-post", "t1_never"], false),
        (&other, &SERVE, false),
        (&other, &["import", "--users", "users.csv"], false),
    ]
    .map(|(site, arguments, succeeds)| {
        let output = site.command(arguments).output().unwrap();
        assert_eq!(output.status.success(), succeeds, "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    });
    let real = site.env.contains_key("BRAID_MYSQL_URL");
    for text in &printed {
        let first = text.lines().next().unwrap();
        assert!(
            first.starts_with(if real { "Storage: MySQL at" } else { "Storage: embedded" }),
            "{text}"
        );
        assert!(first.ends_with(&site.namespace().to_string()) && !first.contains('@'), "{text}");
    }
    assert!(printed[3..].iter().all(|text| text.contains("BRAID_SECRET")), "{printed:?}");
    if real {
        assert!(site.with("BRAID_SECRET", "").fail(&SERVE).contains("BRAID_SECRET is required"));
    } else {
        let key = std::fs::metadata(site.folder().join("storage/secret")).unwrap();
        assert_eq!(key.permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let site = Site::new(BackEnd::Embedded).with("BRAID_CONFIG", "braid.toml");
    site.write(
        "braid.toml",
        "\u{feff}namespace = 'filed'\r\ncache = false\r\ncors_origins = []\r\n",
    );
    for (variable, flag, winner) in [
        ("", None, "filed"),
        ("exported", None, "exported"),
        ("exported", Some("--namespace=flagged"), "flagged"),
    ] {
        let arguments: Vec<_> = ["admin", "remove-post", "t1_a"].into_iter().chain(flag).collect();
        let printed = site.with("BRAID_NAMESPACE", variable).fail(&arguments);
        assert!(printed.contains(&format!("namespace {winner}\n")), "{printed}");
    }
}

#[test]
fn wrong_settings_are_refused_by_name_without_showing_secrets() {
    let site = Site::new(BackEnd::Embedded);
    let refuses = |site: Site, named: &str| {
        let printed = site.fail(&SERVE);
        assert!(printed.contains(named) && !printed.contains(HIDDEN), "{printed}");
        assert!(!printed.contains("panicked"), "{printed}");
    };
    for (name, value) in [
        ("BRAID_CACHE", "maybe"),
        ("BRAID_CACHE_MIB", "0"),
        ("BRAID_LOG", "loud"),
        ("BRAID_NAMESPACE", "a;b"),
        ("BRAID_CORS_ORIGINS", "*"),
        ("BRAID_TRUSTED_PROXIES", "all"),
        ("BRAID_SECRET", HIDDEN),
        ("BRAID_TLS_CERT", "alone.pem"),
        ("BRAID_CACHE_MB", "64"),
        ("BRAID_MONGO_URL", HIDDEN),
    ] {
        refuses(site.with(name, value), name);
    }
    let filed = site.with("BRAID_CONFIG", "braid.toml");
    refuses(filed.clone(), "braid.toml");
    for (text, named) in [
        ("secert = 'hunter2'", "secert"),
        ("log = 'info'\nsecret = hunter2", "line 2"),
        ("cache_mib = 'lots'", "cache_mib"),
        ("secret = ['hunter2', 'hunter2']", "secret"),
        ("[secret]\nkey = 'hunter2, and long enough'", "secret"),
    ] {
        site.write("braid.toml", text);
        refuses(filed.clone(), named);
    }

    let some = site.with("BRAID_MYSQL_URL", HIDDEN).with("BRAID_REDIS_URL", HIDDEN);
    refuses(some.clone(), "not set: BRAID_NEO4J_URL, BRAID_MONGODB_URL");
    let all = some.with("BRAID_NEO4J_URL", HIDDEN).with("BRAID_MONGODB_URL", HIDDEN);
    refuses(all.with("BRAID_SECRET", HIDDEN.repeat(3)), "BRAID_MYSQL_URL");
    site.write("braid.toml", "secret = 'hunter2'\nmetrics_token = 'hunter2'");
    let help = all.with("BRAID_CONFIG", "braid.toml").run(&["serve", "--help"]);
    assert!(help.contains("BRAID_SECRET") && !help.contains(HIDDEN), "{help}");
}

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn the_demo_ignores_configured_servers_and_runs_again() {
    let site = Site::new(BackEnd::Embedded)
        .with("BRAID_MYSQL_URL", "unusable")
        .with("BRAID_SECRET", "short");
    let mut written = None;
    for _ in 0..2 {
        let mut command = site.command(&["demo", "--listen", "127.0.0.1:0"]);
        let mut demo = Demo(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut lines = BufReader::new(demo.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut said =
            |label| lines.find_map(|line| Some(line.strip_prefix(label)?.to_owned())).unwrap();
        let (api, login) = (Api::new(&said("Address: ")), said("Login: "));
        let (name, password) = login.split_once(" / ").unwrap();
        let me = api.log_in(name, password).await;
        eventually("it is ready", async || api.get("/readyz").await.status == 200).await;
        assert_eq!(me.read("/v1/me/timeline").await["items"].as_array().unwrap().len(), 30);
        let mut kinds = column(&me.all("/v1/me/notifications").await, "kind");
        kinds.sort();
        assert_eq!(kinds, ["follow", "mention", "reply"]);
        eventually("it has trends", async || api.get("/v1/trending/tags").await.status == 200)
            .await;
        for list in [
            "posts",
            "communities",
            "me/communities",
            "me/mutes",
            "me/blocks",
            "search/posts?q=富士山",
            "trending/communities",
            "trending/tags",
            "trending/posts",
        ] {
            assert!(me.read(&format!("/v1/{list}")).await["items"][0].is_object(), "{list}");
        }
        let report = me.ids("/v1/search/posts?q=sunrise+north+ridge").await.remove(0);
        let thread = me.read(&format!("/v1/posts/{report}/thread")).await;
        assert!(thread["post"]["content_html"].as_str().unwrap().contains("<strong>"));
        assert_eq!(thread["post"]["author"]["display_name"], "Demo Visitor");
        assert_eq!(thread["items"][0]["hidden"], true);
        match &written {
            None => written = Some(me.say("Still here", None).await),
            Some(id) => {
                assert_eq!(api.read(&format!("/v1/posts/{id}")).await["content"], "Still here")
            }
        }
    }
}

#[test]
fn a_dry_run_makes_no_embedded_storage() {
    let site = Site::new(BackEnd::Embedded);
    site.write("users.csv", "ann,password,https://img.example/a.png\n");
    let printed = site.run(&["import", "--users", "users.csv", "--dry-run"]);
    let folder = &site.env["BRAID_DATA_DIR"];
    assert!(printed.contains(&format!("Storage: embedded SQLite in {folder}")), "{printed}");
    assert!(!std::path::Path::new(folder).exists());
}
