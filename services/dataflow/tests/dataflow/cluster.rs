//! One file, in threads and in processes.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::command::{rows, run_in};
use crate::model::{self, Pane, Rules};

#[test]
#[ignore = "the other tests start it, as one process of a cluster"]
fn process() {
    if let [Ok(folder), Ok(flags), Ok(panes)] = ["FOLDER", "FLAGS", "PANES"].map(env::var) {
        run_in(Path::new(&folder), &flags, &panes).unwrap();
    }
}

/// Runs two processes on loopback, which write `panes0` and `panes1`.
fn run_two(folder: &Path, flags: [&str; 2]) -> [Output; 2] {
    // Only the first is called, so the second can listen on any port.
    let first = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let start = |place: usize| {
        Command::new(env::current_exe().unwrap())
            .args(["--ignored", "--exact", "cluster::process"])
            .env("FOLDER", folder)
            .env("FLAGS", format!("{} --hosts {first},127.0.0.1:0 --process {place}", flags[place]))
            .env("PANES", format!("panes{place}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    [1, 0].map(start).map(|child| child.wait_with_output().unwrap())
}

fn results(folder: &Path, files: &[&str]) -> (Vec<Pane>, Vec<u64>) {
    let pane = |row: Value| {
        let [start, end, count, sum] =
            ["start", "end", "count", "sum"].map(|field| row[field].as_i64().unwrap());
        let [key, timing] = ["key", "timing"].map(|field| row[field].as_str().unwrap());
        (key.parse().unwrap(), start, end, timing.into(), count as u64, sum)
    };
    let parts = files.iter().map(|name| rows(&folder.join(name)));
    let mut panes: Vec<_> =
        parts.inspect(|part| assert!(!part.is_empty())).flatten().map(pane).collect();
    let lines = rows(&folder.join("rejects")).into_iter().map(|row| row["line"].as_u64().unwrap());
    let mut places: Vec<_> = lines.map(|line| line - 1).collect();
    panes.sort();
    places.sort();
    (panes, places)
}

#[test]
fn threads_and_two_processes_give_the_panes_of_the_model() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let folder = folder.path();
    let event = |place: i64| {
        let key = if random.random_bool(0.3) { 0 } else { random.random_range(0..40) };
        let delay = if random.random_bool(0.1) { 60 } else { 4 };
        (key, place / 5 - random.random_range(0..delay), random.random_range(-5..100))
    };
    // Several chunks for each worker.
    let events: Vec<model::Event> = (0..30_000).map(event).collect();
    let line = |(key, time, value): &model::Event| {
        format!("{{\"key\":\"{key}\",\"time\":{time},\"value\":{value}}}\n")
    };
    fs::write(folder.join("events"), events.iter().map(line).collect::<String>()).unwrap();
    let fixed =
        Rules { size: 20, step: Some(20), lag: 2, lateness: 9, early: None, discard: false };
    for (flags, rules) in [
        ("fixed:20 --early 3", Rules { early: Some(3), ..fixed }),
        ("sliding:20/10 --discard", Rules { step: Some(10), discard: true, ..fixed }),
        ("session:20", Rules { step: None, ..fixed }),
    ] {
        let expected = model::run(rules, &events);
        assert!(!expected.1.is_empty() && expected.0.iter().any(|pane| pane.3 == "late"));
        let flags = |workers| format!("--window {flags} --lag 2 --lateness 9 --workers {workers}");
        for workers in [1, 3] {
            run_in(folder, &flags(workers), "panes").unwrap();
            assert!(results(folder, &["panes"]) == expected, "{}", flags(workers));
        }
        for output in run_two(folder, [&flags(2); 2].map(String::as_str)) {
            assert!(output.status.success(), "{output:?}");
        }
        assert!(results(folder, &["panes0", "panes1"]) == expected, "{rules:?}");
    }
}

#[test]
fn processes_with_different_flags_refuse_each_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("events"), "").unwrap();
    for output in run_two(folder.path(), ["--window fixed:1", "--window fixed:2"]) {
        assert!(String::from_utf8_lossy(&output.stdout).contains("has other flags"), "{output:?}");
    }
}
