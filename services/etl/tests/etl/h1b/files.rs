//! Files as they are really saved, and damaged ones.

use std::io::Write;

use rust_xlsxwriter::Workbook;
use serde_json::Value;

use super::fixture::*;

#[test]
fn every_way_of_saving_a_file_gives_the_same_rows() {
    let plain = cases(&[
        "EMPLOYER_NAME=CAFÉ \"5\"|AGENT_ATTORNEY_NAME=",
        "JOB_TITLE=TESTER|AGENT_ATTORNEY_NAME=",
    ]);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(plain.as_bytes()).unwrap();
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes").unwrap();
    for row in plain.lines().skip(1) {
        let sheet = workbook.add_worksheet();
        sheet.write_row(1, 1, plain.lines().next().unwrap().split(',')).unwrap();
        sheet.write_row(3, 1, row.split(',')).unwrap();
    }
    let forms = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into_bytes(),
        format!("sep=;\nCases\n\n{};;;\n\n", plain.replace(',', ";")).into_bytes(),
        plain.replace(',', "\t").replace("CASE_STATUS", "Case Status").into_bytes(),
        (plain.replace(',', " , ").replace("2016-03-01", "3/1/2016 0:00")).into_bytes(),
        plain.repeat(2).into_bytes(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzip.finish().unwrap(),
        workbook.save_to_buffer().unwrap(),
    ];
    // A row that differed in any way would be stored beside the first file's.
    let (site, names) = (site_with(&plain), ["0", "1", "2", "3", "4", "5", "6", "7"]);
    names.iter().zip(forms).for_each(|(name, bytes)| drop(site.write(name, bytes)));
    h1b(&site, &[&["--applications"], &names[..]].concat()).unwrap();
    assert_eq!(["read", "stored", "duplicates"].map(|it| counted(&site, it)), [20, 2, 18]);
}

#[test]
fn a_damaged_row_costs_only_itself_wherever_the_file_is_cut() {
    let long = format!("JOB_TITLE=\"{}\"", "one of many lines, which has a comma\n".repeat(40));
    let mut rows = vec![""; 80];
    rows[2] = "JOB_TITLE=\"OPEN";
    rows[4] = "JOB_TITLE=A,B";
    rows[6] = "CASE_SUBMITTED=13/03/2016";
    rows[8] = "CASE_NUMBER=";
    rows[30] = &long;
    rows[50] = "JOB_TITLE=\"A\"B";
    rows[78] = "JOB_TITLE=\"OPEN|AGENT_ATTORNEY_NAME=";
    rows[79] = "AGENT_ATTORNEY_NAME=";
    for (rows, lines) in
        [(&rows[..], &[4, 6, 8, 10, 92, 120][..]), (&[&rows[9..30], &rows[31..60]].concat(), &[42])]
    {
        let site = site_with(cases(rows));
        h1b(&site, &["--part-kib", "1"]).unwrap();
        assert_eq!(
            ["read", "rejected"].map(|it| counted(&site, it) as usize),
            [rows.len(), lines.len()]
        );
        let rejects = text(&site, "rejects");
        let listed = rejects
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["line"].clone());
        assert_eq!(Vec::from_iter(listed), lines, "{rejects}");
    }
}

#[test]
fn a_wrong_file_is_named_with_its_fault_and_nothing_is_written() {
    let day_first = cases(&["CASE_SUBMITTED=13/03/2016"; 3]);
    for (bytes, cause) in [
        (
            cases(&[""]).replace("SOC_CODE", "CODE").as_bytes(),
            "error: cannot read applications: its header has no SOC_CODE.",
        ),
        (b"", "no line of text"),
        (b"PK\x03\x04 and no more", "as an .xlsx workbook"),
        (cases(&[]).as_bytes(), "holds no row"),
        (day_first.as_bytes(), "first at line 2: a date is neither"),
    ] {
        let site = site_with(bytes);
        let printed = h1b(&site, &[]).unwrap_err();
        assert!(printed.contains(cause), "{printed}");
        assert_eq!(site.folder().join("out").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_dry_run_shows_rows_and_steps_and_writes_nothing() {
    let site = site_with(cases(&[""; 9]));
    let printed = h1b(&site, &["--dry-run", "--limit", "4", "--plan"]).unwrap();
    for part in [
        "\"employer\":\"ACME INC, DENVER, CO\"",
        "4 read = 4 stored",
        "cut by --limit",
        "jobs: 4 scanned in, 1 out",
    ] {
        assert!(printed.contains(part), "{part}: {printed}");
    }
    assert!(!site.folder().join("out").exists());
}
