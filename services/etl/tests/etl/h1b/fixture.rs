use std::collections::BTreeMap;
use std::fs::{self, File};

use braid_tests::{BackEnd, Site};
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use serde_json::Value;

use crate::fixture::*;

/// Each column, and what a case has in it unless it says otherwise.
const USUAL: [(&str, &str); 16] = [
    ("CASE_NUMBER", ""),
    ("CASE_STATUS", "CERTIFIED"),
    ("CASE_SUBMITTED", "2016-03-01"),
    ("DECISION_DATE", "2016-03-07"),
    ("VISA_CLASS", "H-1B"),
    ("EMPLOYER_NAME", "ACME INC"),
    ("EMPLOYER_CITY", "DENVER"),
    ("EMPLOYER_STATE", "CO"),
    ("AGENT_ATTORNEY_NAME", "\",\""),
    ("JOB_TITLE", "DEVELOPER"),
    ("SOC_CODE", "15-1132"),
    ("SOC_NAME", "Developers"),
    ("WAGE_RATE_OF_PAY_FROM", "90000"),
    ("WAGE_UNIT_OF_PAY", "Year"),
    ("WORKSITE_COUNTY", "KING"),
    ("WORKSITE_STATE", "WA"),
];
const COLORADO: &str = "entityid,entityname,principalcity,principalstate,entityformdate
1,Acme Inc.,Denver,CO,03/01/2010
";
const WAGES: &str = "Area,SocCode,GeoLvl,Level1,Level2,Level3,Level4,Average
1,15-1132,1,1,1,1,1,50
1,15-1121,1,,,,,
1,11-3021,1,1,1,1,1,70
1,13-2011,1,1,1,1,1,30
";
const GEOGRAPHY: &str = "Area,AreaName,StateAb,State,CountyTownName
1,Seattle,WA,WASHINGTON,King County
1,Seattle,WA,WASHINGTON,King County
1,Seattle,WA,WASHINGTON,Split County
2,Tacoma,WA,WASHINGTON,Split County
";

/// A file of cases, each given as `COLUMN=cell|COLUMN=cell` and numbered unless it has a number.
pub fn cases(cases: &[&str]) -> String {
    let rows = cases.iter().enumerate().map(|(place, changes)| {
        let number = format!("I-{place}");
        let changes = changes.split('|').filter_map(|change| change.split_once('='));
        let changes =
            BTreeMap::from_iter([("CASE_NUMBER", number.as_str())].into_iter().chain(changes));
        USUAL.map(|(name, usual)| *changes.get(name).unwrap_or(&usual)).join(",")
    });
    [USUAL.map(|(name, _)| name).join(",")].into_iter().chain(rows).map(|row| row + "\n").collect()
}

/// A site with the four inputs, named by their flags.
pub fn site_with(applications: impl AsRef<[u8]>) -> Site {
    let site = Site::new(BackEnd::Embedded);
    site.write("applications", applications);
    for (name, text) in [("registrations", COLORADO), ("wages", WAGES), ("geography", GEOGRAPHY)] {
        site.write(name, text);
    }
    site
}

pub fn h1b(site: &Site, more: &[&str]) -> Result<String, String> {
    let flags = "h1b --applications applications --registrations registrations --wages 2016=wages \
        --geography 2016=geography --out out --report report --rejects rejects";
    outcome(etl(site, &Vec::from_iter(flags.split_whitespace())).args(more).output().unwrap())
}

pub fn text(site: &Site, name: &str) -> String {
    fs::read_to_string(site.folder().join(name)).unwrap()
}

/// The rows of a CSV file in `out`, after its header.
pub fn answer(site: &Site, name: &str) -> Vec<String> {
    text(site, &format!("out/{name}.csv")).lines().skip(1).map(String::from).collect()
}

pub fn table(site: &Site, name: &str) -> Vec<Value> {
    let file = File::open(site.folder().join(format!("out/{name}.parquet"))).unwrap();
    let mut json = datafusion::arrow::json::LineDelimitedWriter::new(Vec::new());
    for batch in ParquetRecordBatchReader::try_new(file, 1024).unwrap() {
        json.write(&batch.unwrap()).unwrap();
    }
    let lines = String::from_utf8(json.into_inner()).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One of the counters, added up over the files of applications.
pub fn counted(site: &Site, counter: &str) -> u64 {
    let report = read_json(site, "report");
    let files =
        report["files"].as_array().unwrap().iter().filter(|it| it["kind"] == "applications");
    files.map(|file| file[counter].as_u64().unwrap()).sum()
}
