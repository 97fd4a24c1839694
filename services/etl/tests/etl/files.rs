//! Archives as people have them, and what the run says about them.

use std::fs::{self, File};
use std::io::Write;

use braid_tests::{BackEnd, Site};
use serde_json::{Value, json};

use crate::fixture::*;

fn archive() -> Vec<Value> {
    (1..=12)
        .map(|id| tweet(id, id % 5, json!({"in_reply_to_user_id": id % 3, "text": "é東"})))
        .collect()
}

#[tokio::test]
async fn files_saved_any_way_give_the_same_contacts() {
    let site = Site::new(BackEnd::Embedded);
    load(&site, &archive());
    let clean = stored(&site, 0..5).await;
    assert_eq!(clean.len(), 5);

    let texts: Vec<_> = archive().chunks(2).map(lines).collect();
    fs::create_dir_all(site.folder().join("my [tweets]/inner")).unwrap();
    let write = |name: &str, bytes: &[u8]| site.write(&format!("my [tweets]/{name}"), bytes);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(texts[0].as_bytes()).unwrap();
    write("a.json.gz", &gzip.finish().unwrap());
    write("inner/b", &zstd::encode_all(texts[1].as_bytes(), 1).unwrap());
    write("c", format!("\u{feff}{}", texts[2].replace('\n', "\r\n\r\n")).as_bytes());
    write(
        "d",
        &Vec::from_iter(format!("\u{feff}{}", texts[3]).encode_utf16().flat_map(u16::to_le_bytes)),
    );
    write("e", texts[4].trim_end().as_bytes());
    write("empty", b"");
    write("popular.txt", "\u{feff}#Other \r\n".repeat(20).as_bytes());
    let flags = [
        "tweets",
        "--input",
        "my [tweets]",
        "-",
        "--work-dir",
        "work *[%41",
        "--popular-hashtags",
        "my [tweets]/popular.txt",
    ];
    let piped = File::open(site.write("piped", &texts[5])).unwrap();
    let printed = outcome(etl(&site, &flags).stdin(piped).output().unwrap()).unwrap();
    assert!(printed.contains("tweets in 7 files: 12 read = 12 stored"), "{printed}");
    assert_eq!(stored(&site, 0..5).await, clean);
    assert_eq!(fs::read_dir(site.folder().join("work *[%41")).unwrap().count(), 0);
}

#[test]
fn every_line_is_counted_and_a_dry_run_stores_nothing() {
    let site = Site::new(BackEnd::Embedded);
    let others = [reply(1, 1, 1), json!({"delete": {}}), tweet(20, 1, json!({"lang": "ko"}))];
    let damaged = b"\n{\"text\":\"secret\n{\"text\":\"\xff\"}\n";
    site.write("in", [lines(&archive()).as_bytes(), lines(&others).as_bytes(), damaged].concat());
    let flags = ["--input", "in", "--dry-run", "--report", "report"];
    let printed =
        tweets(&site, &[&flags[..], &["--rejects", "rejects", "--plan"]].concat()).unwrap();
    for expected in [
        "17 read = 12 stored + 1 duplicates + 2 rejected + 2 filtered",
        "1 at filter: it is a delete notice (first at line 14)",
        "tweets: 13 scanned, 1 repeats in, 12 out",
        r#"{"id":1,"user_id":1,"reply_to":1,"text":"é東"}"#,
    ] {
        assert!(printed.contains(expected), "{expected} is not in:\n{printed}");
    }
    let rejects = fs::read_to_string(site.folder().join("rejects")).unwrap();
    let line = |row| serde_json::from_str::<Value>(row).unwrap()["line"].clone();
    assert_eq!(rejects.lines().map(line).collect::<Vec<_>>(), [17, 18]);
    assert!(!rejects.contains("secret") && !site.folder().join("storage").exists());

    tweets(&site, &[&flags[..], &["--limit", "15", "--languages", "ko,ja"]].concat()).unwrap();
    let file = &read_json(&site, "report")["files"][0];
    assert_eq!(
        [&file["read"], &file["stored"], &file["cut_by_limit"]],
        [&json!(15), &json!(1), &json!(true)]
    );
}

#[tokio::test]
async fn a_wrong_archive_fails_with_its_cause_and_the_last_load_stays() {
    let site = Site::new(BackEnd::Embedded);
    load(&site, &archive());
    let before = stored(&site, 0..5).await;
    site.write("users.csv", "name,password,url\n".repeat(11));
    site.write("posts.json", "{\"body\":\"hi\"}\n");
    site.write("one-cut", lines(&archive()) + "{");
    site.write("cut.zst", &zstd::encode_all(lines(&archive()).as_bytes(), 1).unwrap()[..60]);
    for (flags, cause) in [
        (&["tweets.json", "users.csv"][..], "Is it a tweets file?"),
        (&["posts.json"], "no line is a valid tweet"),
        (&["one-cut", "--max-reject-rate", "0"], "--max-reject-rate"),
        (&["tweets.json", "cut.zst"], "cut.zst"),
        (&["missing"], "cannot read missing"),
        (&["-", "--scheduler", "df://127.0.0.1"], "cannot read a pipe"),
    ] {
        let printed = tweets(&site, &[&["--input"], flags].concat()).unwrap_err();
        assert!(printed.contains(cause), "{cause} is not in:\n{printed}");
    }
    assert_eq!(stored(&site, 0..5).await, before);
}

#[tokio::test]
async fn tweets_with_no_contact_make_empty_tables() {
    let site = Site::new(BackEnd::Embedded);
    load(&site, &archive());
    load(&site, &[tweet(1, 1, json!({}))]);
    assert_eq!(stored(&site, 0..5).await, []);
    tweets(&site, &["--input", "tweets.json", "--out", "out"]).unwrap();
    for table in ["out/contacts.parquet", "out/contact_tweets.parquet"] {
        assert!(fs::read(site.folder().join(table)).unwrap().starts_with(b"PAR1"));
    }
}

#[test]
fn generated_long_tweets_come_in_both_forms_and_are_all_kept() {
    let site = Site::new(BackEnd::Embedded);
    generate(&site, "1000", "100");
    let file = fs::read_to_string(site.folder().join("archive/tweets/00000.json")).unwrap();
    assert!(file.contains(r#","extended_tweet":{"#) && file.contains(r#","full_text":"#));
    let printed = tweets(&site, &[&GENERATED[..], &["--dry-run"]].concat()).unwrap();
    assert_eq!(printed.matches(": 250 read = 250 stored").count(), 4, "{printed}");
}
