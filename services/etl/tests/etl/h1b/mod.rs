//! `braid-etl h1b`.

mod files;
mod fixture;
pub mod rules;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use braid_tests::{BackEnd, Site};
use serde_json::{Value, json};

use crate::fixture::*;
use fixture::*;

#[test]
fn the_manual_s_example_finds_the_truth_in_one_process() {
    the_manual_s_example_finds_the_truth(&["--part-kib", "500"]);
}

/// Runs the manual's first block of commands, with more flags for the last.
pub fn the_manual_s_example_finds_the_truth(more: &[&str]) {
    let site = Site::new(BackEnd::Embedded);
    let manual = include_str!("../../../../../docs/h1b.md");
    let example = manual.split("```").nth(1).unwrap().trim_start_matches("sh").trim();
    let example = example.replace("braid-etl ", "\"$0\" ") + " --report report \"$@\"";
    let mut shell =
        site.command_of(Path::new("bash"), &["-ec", &example, env!("CARGO_BIN_EXE_braid-etl")]);
    outcome(shell.args(more).output().unwrap()).unwrap();
    std::fs::rename(site.folder().join("results"), site.folder().join("out")).unwrap();
    assert!(site.folder().join("data/applications/2018.xlsx").exists());

    let (truth, totals) =
        (read_json(&site, "data/truth.json"), &read_json(&site, "report")["totals"]);
    for total in ["applications", "employers", "certified_technology_cases"] {
        assert_eq!(totals[total], truth[total], "{total}");
    }
    let [read, stored, duplicates, rejected] =
        ["read", "stored", "duplicates", "rejected"].map(|it| counted(&site, it));
    assert_eq!(
        json!([stored, duplicates, rejected]),
        json!([truth["applications"], truth["duplicates"], truth["rejected"]])
    );
    assert!(duplicates > 0 && rejected > 0 && read == stored + duplicates + rejected);
    no_row_is_lost_in_a_join(&site, stored);

    let cells = |name| {
        answer(&site, name).into_iter().map(|row| Vec::from_iter(row.split(',').map(String::from)))
    };
    let bands =
        cells("sponsors_by_age").map(|row| (row[0].clone(), row[2].parse::<u64>().unwrap()));
    assert_eq!(Value::from_iter(bands), truth["cases_by_age"]);
    assert_eq!(cells("pay_by_occupation").count(), 7);
    for row in cells("pay_by_occupation") {
        let [cases, pay, average] =
            [0, 1, 2].map(|at| truth["pay_by_occupation"][&row[0]][at].as_f64().unwrap());
        for (cell, expected) in row[1..].iter().zip([cases, pay / cases, average / cases]) {
            assert!((cell.parse::<f64>().unwrap() - expected).abs() < 0.01, "{row:?}");
        }
    }
}

/// Each id is that of exactly one row, and each row is referred to.
fn no_row_is_lost_in_a_join(site: &Site, stored: u64) {
    let applications = table(site, "applications");
    assert_eq!(applications.len() as u64, stored);
    let ids = |rows: &[Value], column| {
        BTreeSet::from_iter(rows.iter().filter_map(|row| row[column].as_i64()))
    };
    for (name, column) in
        [("employers", "employer_id"), ("jobs", "job_id"), ("attorneys", "attorney_id")]
    {
        let rows = table(site, name);
        assert!(
            ids(&rows, "id") == ids(&applications, column) && ids(&rows, "id").len() == rows.len(),
            "{name}"
        );
    }
    let jobs = table(site, "jobs");
    let employers =
        BTreeMap::from_iter(jobs.iter().map(|job| (job["id"].as_i64(), &job["employer_id"])));
    assert!(
        applications.iter().all(|case| *employers[&case["job_id"].as_i64()] == case["employer_id"])
    );
}

#[test]
fn a_seed_gives_the_same_inputs() {
    let site = Site::new(BackEnd::Embedded);
    let generated = |seed| {
        let flags = [
            "generate-h1b",
            "--applications",
            "100",
            "--registrations",
            "100",
            "--out",
            ".",
            "--seed",
            seed,
        ];
        outcome(etl(&site, &flags).output().unwrap()).unwrap();
        text(&site, "applications/2015.csv") + &text(&site, "registrations/colorado.csv")
    };
    assert!(generated("1") == generated("1") && generated("1") != generated("2"));
}
