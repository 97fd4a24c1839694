//! `braid windows`, from flags and a file to lines.

use std::fs::{self, File};
use std::path::Path;

use braid_dataflow::windows::{self, Args};
use clap::Parser;
use serde_json::{Value, json};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

/// Runs on the folder's `events`, and writes its `rejects` and the file `panes`.
pub fn run_in(folder: &Path, flags: &str, panes: &str) -> anyhow::Result<()> {
    let [events, rejects] =
        ["events", "rejects"].map(|name| folder.join(name).display().to_string());
    let words = ["windows", "--events", &events, "--rejects", &rejects].into_iter();
    let Command { args } = Command::try_parse_from(words.chain(flags.split(' ')))?;
    windows::run_into(args, File::create(folder.join(panes))?)
}

pub fn rows(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The panes as text, and the rejects by line.
fn run(flags: &str, events: impl AsRef<[u8]>) -> Result<(String, Vec<Value>), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("events"), events).unwrap();
    run_in(folder.path(), flags, "panes").map_err(|error| format!("{error:#}"))?;
    let mut rejects = rows(&folder.path().join("rejects"));
    rejects.sort_by_key(|reject| reject["line"].as_u64());
    Ok((fs::read_to_string(folder.path().join("panes")).unwrap(), rejects))
}

fn events(times_and_values: &[(&str, &str)]) -> String {
    let line = |(time, value): &(&str, &str)| {
        format!("{{\"key\":\"a\",\"time\":{time},\"value\":{value}}}\n")
    };
    times_and_values.iter().map(line).collect()
}

#[test]
fn the_manuals_example_gives_its_panes() {
    let manual = include_str!("../../../../docs/streams.md");
    let block =
        |number| manual.split("```jsonl\n").nth(number).unwrap().split("```").next().unwrap();
    let flags = "--window fixed:60 --lag 5 --lateness 30 --early 2";
    assert!(manual.contains(flags));
    let (panes, rejects) = run(flags, block(1)).unwrap();
    assert_eq!(
        (panes.as_str(), &rejects[..]),
        (block(2), &[serde_json::from_str::<Value>(block(3)).unwrap()][..])
    );
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let clean = events(&[("1", "2"), ("70", "-3"), ("80", "4")]);
    let expected = run("--window fixed:60", &clean).unwrap();
    assert_eq!(expected.0.lines().count(), 2);
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n")),
        clean.replace('\n', "\r"),
        clean.trim_end().replace(':', ": ").replace('}', ", \"more\": [1]} "),
        clean.replace("\"a\"", "\"\\u0061\"").replace('}', ".0}"),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(run("--window fixed:60", &bytes).unwrap(), expected, "{bytes:?}");
    }
    assert_eq!(run("--window fixed:60", "").unwrap(), (String::new(), Vec::new()));
}

#[test]
fn fractions_and_large_sums_are_exact() {
    let most = i64::MAX.to_string();
    let all =
        [("-0.25", "0.1"), ("-0.1", "-0.3"), ("1", &most), ("1.1e0", &most), ("2", "123456789.12")];
    let expected = r#"{"key":"a","start":-0.5,"end":0,"timing":"on_time","count":2,"sum":-0.2}
{"key":"a","start":1,"end":1.5,"timing":"on_time","count":2,"sum":18446744073709551614}
{"key":"a","start":2,"end":2.5,"timing":"on_time","count":1,"sum":123456789.12}
"#;
    assert_eq!(run("--window fixed:0.5", events(&all)).unwrap().0, expected);
}

#[test]
fn a_key_comes_back_as_it_was() {
    let key = "\"é\\\n\u{1}, and longer than what is kept inline";
    let (panes, _) =
        run("--window session:1", json!({"key": key, "time": 0, "value": 0}).to_string()).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&panes).unwrap()["key"], key);
}

#[test]
fn a_bad_line_costs_only_itself_and_is_listed_with_its_cause() {
    let bad: [(&[u8], &str); 7] = [
        (br#"{"key":"a","time":1}"#, "missing field `value`"),
        (br#"{"key":"a","time":"1","value":1}"#, "expected a JSON number"),
        (br#"{"key":"a","time":01,"value":1}"#, "invalid number"),
        (br#"{"key":"a","time":4000000000001,"value":1}"#, "the time is beyond"),
        (br#"{"key":"a","time":1,"value":1e30}"#, "the value does not fit"),
        (br#"{"key":"a","time":1,"value":1}}"#, "trailing characters"),
        (b"\xe9", "not UTF-8"),
    ];
    let good = events(&[("1", "1")]);
    let file = bad.map(|(line, _)| [line, b"\n\n", good.as_bytes()].concat()).concat();
    let (panes, rejects) = run("--window fixed:60 --workers 2", file).unwrap();
    assert!(panes.ends_with("\"count\":7,\"sum\":7}\n"), "{panes}");
    assert_eq!(rejects.len(), bad.len());
    for (place, (reject, (_, cause))) in rejects.iter().zip(bad).enumerate() {
        assert_eq!(reject["line"], place * 3 + 1);
        assert!(reject["reason"].as_str().unwrap().contains(cause), "{reject}");
    }
}

#[test]
fn a_wrong_file_or_flag_is_an_error_that_names_the_cause() {
    for (flags, cause) in [
        ("--window fixed:60", "2 of the 2 rows are not events. Line 1"),
        ("--window fixed:0", "above 0"),
        ("--window sliding:60", "sliding:SIZE/STEP"),
        ("--window sliding:100001/1", "over 100,000 windows"),
        ("--window session:9 --lag -1", "from 0"),
        ("--window session:9 --early 0", "--early"),
        ("--window session:9 --workers 0", "--workers"),
        ("--window session:9 --hosts 127.0.0.1:0", "--process"),
        ("--window session:9 --hosts 127.0.0.1:0 --process 1", "counts from 0"),
    ] {
        let error = run(flags, "key,time,value\na,1,1\n").unwrap_err();
        assert!(error.contains(cause), "{flags}: {error}");
    }
}

#[test]
fn the_rejects_cannot_overwrite_the_events() {
    let folder = tempfile::tempdir().unwrap();
    let (file, text) = (folder.path().join("events"), events(&[("1", "1")]));
    fs::write(&file, &text).unwrap();
    std::os::unix::fs::symlink(&file, folder.path().join("rejects")).unwrap();
    assert!(run_in(folder.path(), "--window fixed:1", "panes").is_err());
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}
