//! The expected answers on small hand-made files, and the grading of right and wrong servers.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::*;

const USERS: &str =
    "abe,Secret1,a.png\nZed,Secret2,z.png\nRené,Secret3,r.png\nrene,Secret4,e.png\n";

fn comment(cid: &str, parent: &str, uid: &str, timestamp: u32, ups: i32) -> Value {
    json!({"cid": cid, "parent_id": parent, "uid": uid, "timestamp": timestamp.to_string(),
        "content": "Hi", "subreddit": "s", "ups": ups, "downs": 0})
}

fn data(users: &str, links: &str, comments: &[Value]) -> (TempDir, Files) {
    let folder = tempfile::tempdir().unwrap();
    let posts: String = comments.iter().map(|comment| format!("{comment}\n")).collect();
    for (name, text) in [("users.csv", users), ("links.csv", links), ("posts.json", &posts)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let files = Files { folder: folder.path().into(), with_comments: true };
    (folder, files)
}

fn answer(task: u8, id: &str, files: &Files) -> Case {
    cases::page(task, id, &Answers::work_out(files, &[id.into()]).unwrap())
}

fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().into()).collect()
}

/// Users `u0` to `u399`, of whom `u0` has 300 followers and `u1` has 301.
fn crowd() -> (TempDir, Files) {
    let users: String = (0..400).map(|n| format!("u{n},Secret,p\n")).collect();
    let audiences = [(0, 300), (1, 301), (2, 299), (3, 302), (4, 350)];
    let links =
        audiences.map(|(star, size)| (10..10 + size).map(move |n| format!("u{star},u{n}\n")));
    data(&users, &links.into_iter().flatten().collect::<String>(), &[])
}

#[test]
fn followers_are_distinct_accounts_in_their_own_spelling_by_code_point() {
    let links = "rene,ABE\nRENE,zed\nrene,abe\nrene,RENE\u{301}\nrene,ghost\nrene,rene\nabe,Zed\n";
    let (_folder, files) = data(USERS, links, &[]);
    assert_eq!(
        column(&answer(2, "Rene", &files).body["followers"], "name"),
        ["René", "Zed", "abe"]
    );
}

#[test]
fn comments_rank_by_ups_then_time_as_a_number_then_id() {
    let rows = [("a", 10, 1), ("b", 9, 1), ("c", 10, 1), ("d", 99, -1), ("e", 1, 2), ("a", 10, 1)];
    let comments = rows.map(|(cid, time, ups)| comment(cid, "", "ZED", time, ups));
    let (_folder, files) = data(USERS, "", &comments);
    let body = answer(3, "zed", &files).body;
    assert_eq!(column(&body["comments"], "cid"), ["e", "c", "a", "b", "d"]);
    assert_eq!(body["comments"][0], comment("e", "", "Zed", 1, 2));
}

#[test]
fn a_timeline_is_the_best_thirty_of_those_followed() {
    let mut comments: Vec<_> =
        (100..500).map(|n| comment(&format!("c{}", 100 + n * 7 % 400), "", "Zed", 5, 1)).collect();
    comments.extend([comment("own", "", "abe", 5, 9), comment("fan", "", "rene", 5, 9)]);
    let (_folder, files) = data(USERS, "Zed,abe\nabe,rene\n", &comments);
    let best: Vec<_> = (470..500).rev().map(|n| format!("c{n}")).collect();
    assert_eq!(column(&answer(4, "abe", &files).body["comments"], "cid"), best);
}

#[test]
fn ancestors_go_two_steps_up_and_missing_ones_are_left_out() {
    let comments = [
        comment("root", "t3_x", "rene", 1, 0),
        comment("grand", "root", "ghost", 2, 0),
        comment("child", "parent", "Zed", 4, 2),
        comment("parent", "grand", "RENE", 3, 0),
        comment("orphan", "gone", "Zed", 5, 1),
    ];
    let (_folder, files) = data(USERS, "Zed,abe\n", &comments);
    let mut child = comments[2].clone();
    child["parent"] = comment("parent", "grand", "rene", 3, 0);
    child["grand_parent"] = comments[1].clone();
    let page = json!({"name": "abe", "profile": "a.png", "followers": [], "comments": [child, comments[4]]});
    assert_eq!(answer(4, "ABE", &files).body, page);
}

#[test]
fn an_unknown_user_has_empty_lists_and_the_id_as_asked() {
    let (_folder, files) = data(USERS, "ghost,abe\n", &[comment("a", "", "ghost", 1, 1)]);
    assert_eq!(answer(3, "Ghost", &files).body, json!({"comments": []}));
    let page = json!({"name": "Ghost", "profile": "#", "followers": [], "comments": []});
    assert_eq!(answer(5, "Ghost", &files).body, page);
}

#[test]
fn cache_hit_starts_at_301_followers() {
    let (_folder, files) = crowd();
    assert_eq!(answer(5, "u0", &files).cache_hit, Some(false));
    assert_eq!(answer(5, "u1", &files).cache_hit, Some(true));
}

#[test]
fn the_sample_holds_the_largest_and_both_sides_of_a_boundary() {
    let (_folder, files) = crowd();
    let users = sample::choose(&files, 0, &mut StdRng::seed_from_u64(1)).unwrap();
    let chosen = |name: &str| users.iter().any(|user| user.name == name);
    assert!(chosen("u0") && chosen("u1") && chosen("u4") && !chosen("u3"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let (_folder, files) =
        data("\u{feff}abe,x,a.png\r\nZed,y,z.png\r\n", "\u{feff}Zed,abe\r\n", &[]);
    let followers = json!({"followers": [{"name": "abe", "profile": "a.png"}]});
    assert_eq!(answer(2, "Zed", &files).body, followers);
}

#[test]
fn a_bad_row_is_named_by_file_and_line_without_its_text() {
    let (_folder, files) = data("abe,x,a.png\nZed,Secret\n", "", &[]);
    let error = format!("{:#}", files.each_user(drop).unwrap_err());
    assert!(error.ends_with("users.csv: line 2 has 2 fields, not 3"), "{error}");
}

#[test]
fn every_failed_login_of_a_real_user_is_followed_by_a_success() {
    let (_folder, files) = crowd();
    let dice = &mut StdRng::seed_from_u64(1);
    let cases = cases::logins(&sample::choose(&files, 20, dice).unwrap(), dice);
    let real = &cases[1..cases.len() - 2];
    let failures: Vec<_> = real.windows(2).filter(|pair| pair[0].body["profile"] == "#").collect();
    assert_eq!(failures.len(), 6);
    assert!(failures.iter().all(|pair| pair[1].body["name"] == pair[0].query[0].1));
    assert!(cases.iter().all(|case| !case.label.to_lowercase().contains("secret")));
}

#[test]
fn a_difference_names_its_place() {
    let differ = |a: Value, b: Value| grade::body_difference("body".into(), Some(&a), Some(&b));
    let extra = differ(json!({"c": [{}]}), json!({"c": [{"parent": null}]}));
    assert_eq!(extra.unwrap(), "at body.c[0].parent expected nothing, got null");
    assert_eq!(differ(json!([1, 2]), json!([1])).unwrap(), "at body[1] expected 2, got nothing");
}

/// Serves task 5 for a network of one user, with `from` replaced by `to` in every response.
async fn serve(from: &'static str, to: &'static str) -> Url {
    // Another test may have installed it already.
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url: Url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
    let base = url.clone();
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let mut lines = BufReader::new(&mut socket).lines();
            let request = lines.next_line().await.unwrap().unwrap();
            while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
            let asked = base.join(request.split(' ').nth(1).unwrap()).unwrap();
            let id = asked.query_pairs().next().unwrap_or_default().1;
            let (name, profile) =
                if id.eq_ignore_ascii_case("abe") { ("abe", "a.png") } else { (&*id, "#") };
            let body = json!({"name": name, "profile": profile, "followers": [], "comments": []});
            let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
            let response = format!("{head}\r\nCacheHit: false\r\n\r\n{body}").replace(from, to);
            socket.write_all(response.as_bytes()).await.unwrap();
        }
    });
    url
}

async fn grade_task_5(url: Url) -> Result<()> {
    let (_folder, files) = data("abe,Secret,a.png\n", "", &[]);
    let data = files.folder;
    check(&CheckArgs {
        qrcode: false,
        blockchain: false,
        miner: Default::default(),
        team: None,
        url,
        data: Some(data),
        archive: Default::default(),
        task: Some(5),
        sample: 5,
        seed: None,
        save_answers: None,
    })
    .await
}

#[tokio::test]
async fn a_right_server_passes() {
    grade_task_5(serve("/json", "/json; charset=utf-8").await).await.unwrap();
}

#[tokio::test]
async fn a_server_with_any_one_fault_fails() {
    let faults = [
        ("200 OK", "503 Service Unavailable"),
        ("application/json", "text/plain"),
        ("CacheHit: false", "CacheHit: true"),
        ("CacheHit", "Other"),
        ("[]", "null"),
        ("\"abe\"", "\"ABE\""),
        ("}", ""),
    ];
    for (from, to) in faults {
        let error = grade_task_5(serve(from, to).await).await.unwrap_err();
        assert!(error.to_string().contains("answers were wrong"), "{from}: {error}");
    }
}

#[tokio::test]
async fn a_password_is_not_shown_when_the_server_echoes_it_or_fails() {
    let (_folder, files) = data("abe,Secret,a.png\n", "", &[]);
    let dice = &mut StdRng::seed_from_u64(1);
    let case = &cases::logins(&sample::choose(&files, 1, dice).unwrap(), dice)[2];
    let echoing = Grader::new(&serve("a.png", "Secret").await).unwrap();
    assert!(!echoing.difference(case).await.unwrap().unwrap().contains("Secret"));
    let broken = Grader::new(&serve("HTTP/1.1", "nonsense").await).unwrap();
    assert!(!format!("{:?}", broken.difference(case).await.unwrap_err()).contains("Secret"));
}
