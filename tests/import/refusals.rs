//! A wrong or unclear file is refused, with its cause, before anything is stored.

use crate::sample::{ALL, LINKS, POSTS, USERS, comment};
use crate::site::Site;

#[track_caller]
fn assert_refused(site: &Site, flags: &str, cause: &str) {
    for trial in ["--dry-run", ""] {
        let run = site.import(&format!("{flags} {trial}")).failed(cause);
        assert!(
            !run.output.contains("s3cret") && !run.output.contains("pass word"),
            "{}",
            run.output
        );
    }
    assert!(site.state().is_empty());
}

#[test]
fn swapped_files_are_never_a_success() {
    let site = Site::embedded();
    for (flags, cause) in [
        ("--users links.csv --links users.csv", "name,password,avatar_url"),
        ("--users posts.json", "holds JSON"),
        ("--users users.csv --links posts.json", "holds JSON"),
        ("--users users.csv --links users.csv --create-users", "followee,follower"),
        ("--users users.csv --links links.csv --posts users.csv", "not one whole JSON object"),
        ("--links links.csv", "unknown user"),
    ] {
        assert_refused(&site, flags, cause);
    }
}

#[test]
fn files_that_only_resemble_the_right_kind_are_refused() {
    let site = Site::embedded();
    for (flags, text, cause) in [
        ("--users", LINKS.replace('\n', ",\n"), "pairs of names"),
        ("--users", LINKS.replace('\n', ",1\n"), "weights"),
        ("--users", "ann,https://example.org/a.png,s3cret\n".into(), "third column"),
        ("--users", format!("Benutzer,Kennwort,Bild\n{USERS}"), "a header whose names"),
        ("--users", format!("Members,,\n{USERS}"), "looks like a title"),
        ("--users", format!("name,secret,avatar\n{USERS}"), "no column called password"),
        (
            "--create-users --links",
            "name,password\nann,s3cret\n".into(),
            "not that of a links file",
        ),
        ("--create-users --links", "ann,s3cret,\nbob,pass word,\n".into(), "users file"),
        ("--posts", format!("[\n{}]", POSTS.replace('\n', ",\n")), "jq -c"),
        ("--posts", String::new(), "no rows"),
        ("--users", "PK\x03\x04".into(), "save it as CSV"),
    ] {
        assert_refused(site.write("file", text), &format!("{flags} file"), cause);
    }
}

#[test]
fn the_direction_of_links_is_never_guessed() {
    let site = Site::embedded();
    for links in [
        LINKS.replace(',', "\t"),
        LINKS.replace(',', " "),
        LINKS.replace(',', ";"),
        format!("source,target\n{LINKS}"),
    ] {
        assert_refused(site.write("links.csv", links), ALL, "--links-order");
    }
}

#[test]
fn the_reject_rate_fails_a_run() {
    let site = Site::embedded();
    site.write("links.csv", LINKS.repeat(20) + &"ann,nobody\n".repeat(20));
    assert_refused(&site, ALL, "--max-reject-rate 0.1");
    assert_refused(&site, &format!("{ALL} --max-reject-rate 19%"), "20 of the 100 rows");
    assert_eq!(
        site.import(&format!("{ALL} --max-reject-rate 0.2")).succeeded().counts(1),
        [100, 4, 76, 20]
    );
}

#[test]
fn a_posts_file_that_goes_bad_late_fails_and_keeps_its_good_rows() {
    let site = Site::embedded();
    let early = comment("t1_a", "ann", "Hi") + &"\n".repeat(10_000);
    site.write("posts.json", early + &"?\n".repeat(20));
    let run = site.import("--posts posts.json").failed("--max-reject-rate");
    assert_eq!((run.counts(0), &run.report["ok"]), ([21, 1, 0, 20], &false.into()));
}

#[test]
fn a_cut_archive_is_an_error() {
    let (site, whole) = (Site::embedded(), zstd::encode_all(POSTS.as_bytes(), 1).unwrap());
    assert_refused(
        site.write("posts.json", &whole[..whole.len() - 9]),
        ALL,
        "cannot read posts.json",
    );
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let site = Site::embedded();
    for (flags, cause) in [
        ("", "name something to import"),
        ("--users missing.csv", "cannot read missing.csv"),
        ("--users - --links -", "only one file"),
        ("--users users.csv --rejects ./users.csv", "is an input"),
    ] {
        assert_refused(&site, flags, cause);
    }
    assert_eq!(site.read("users.csv"), USERS);
}
