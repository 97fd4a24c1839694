//! Small inputs whose answers can be worked out by eye.

use serde_json::json;

use super::fixture::*;

#[test]
fn one_case_is_enough_in_one_process() {
    one_case_is_enough(&[]);
}

/// Several of the tables between steps are empty.
pub fn one_case_is_enough(flags: &[&str]) {
    let site = site_with(cases(&["SOC_CODE=13-2011|EMPLOYER_NAME=OTHER"]));
    h1b(&site, flags).unwrap();
    assert_eq!(
        ["applications", "jobs", "employers", "attorneys"].map(|it| table(&site, it).len()),
        [1, 1, 1, 0]
    );
    assert_eq!(answer(&site, "sponsors_by_age")[3], "21+,0,0,0.00,0.0000");
    assert_eq!(text(&site, "out/report.html").matches("nothing can be concluded").count(), 2);
}

#[test]
fn age_is_whole_years_and_each_miss_has_its_reason() {
    let days = [
        "2010-03-01",
        "2016-02-29",
        "2016-03-01",
        "2021-02-28",
        "2021-03-01",
        "2031-02-28",
        "2031-03-01",
        "2010-02-28",
        "",
    ];
    let dated = days.map(|day| format!("CASE_SUBMITTED={day}"));
    let others = [
        "EMPLOYER_NAME=\"Acme,Incorporated\"|EMPLOYER_CITY=Denver",
        "EMPLOYER_CITY=BOULDER",
        "EMPLOYER_NAME=ACME LLC",
        "EMPLOYER_NAME=",
        "EMPLOYER_NAME=HUDSON CO|EMPLOYER_CITY=TROY|EMPLOYER_STATE=NY",
        "EMPLOYER_NAME=LONE STAR|EMPLOYER_CITY=WACO|EMPLOYER_STATE=TX",
    ];
    let site = site_with(cases(&[&dated.each_ref().map(String::as_str)[..], &others].concat()));
    site.write("again", "entityname,principalcity,principalstate,entityformdate\n\"ACME INC, Dissolved May 1, 2015\",DENVER,CO,1/1/2014\n");
    site.write("ny", "DOS ID,Current Entity Name,Initial DOS Filing Date,Location City,Location State\n1,Hudson Company,01/01/1950,,\n");
    site.write("tx", "Since;Firm;Town;St\n2015-01-01;Lone Star;Waco;TX\n");
    let registers = ["--registrations", "again", "ny", "tx"];
    assert!(h1b(&site, &registers).unwrap_err().contains("--registration-columns"));
    let mapping = ["--registration-columns", "name=Firm,date=Since,city=Town,state=St"];
    h1b(&site, &[&registers[..], &mapping].concat()).unwrap();
    let expected = [
        "0-5,2,3,1.50,0.3333",
        "6-10,1,3,3.00,0.3333",
        "11-20,1,2,2.00,0.3333",
        "21+,2,2,1.00,0.3333",
    ];
    assert_eq!(answer(&site, "sponsors_by_age"), expected);
    let misses = text(&site, "out/unmatched.csv");
    for miss in [
        "employer's name\",2,",
        "another city or state\",1,",
        "was submitted\",1,",
        "date of submission\",1,",
    ] {
        assert!(
            misses.lines().any(|row| row.starts_with("sponsors") && row.contains(miss)),
            "{miss}: {misses}"
        );
    }
    assert!(text(&site, "out/report.html").contains("between 20.0% and 53.3% of all cases"));
}

#[test]
fn pay_is_compared_in_the_year_of_submission_and_each_miss_has_its_reason() {
    let site = site_with(cases(&[
        "WAGE_RATE_OF_PAY_FROM=66000 - 70000|WORKSITE_COUNTY=KING COUNTY|WORKSITE_STATE=Washington",
        "WAGE_RATE_OF_PAY_FROM=50|WAGE_UNIT_OF_PAY=Hour|SOC_CODE=15-1132.00|CASE_SUBMITTED=2017-01-01",
        "SOC_CODE=11-3021|SOC_NAME=<script>&|CASE_STATUS=Certified.|VISA_CLASS=H1B",
        "CASE_SUBMITTED=",
        "CASE_SUBMITTED=2015-12-31",
        "WORKSITE_COUNTY=",
        "WORKSITE_COUNTY=SEATTLE",
        "WORKSITE_COUNTY=SPLIT",
        "SOC_CODE=17-2061",
        "SOC_CODE=15-1121",
        "WAGE_UNIT_OF_PAY=",
        "SOC_CODE=13-2011",
        "SOC_CODE=51121.0",
        "VISA_CLASS=H-1B1 Chile",
        "CASE_STATUS=DENIED",
    ]));
    site.write("later", "Area,SocCode,Average\n1.0,15-1132,60\n");
    h1b(&site, &["--wages", "2017=later", "--geography", "2017=geography"]).unwrap();
    let expected = ["11-3021,1,90000.00,145600.00,0.0000", "15-1132,2,85000.00,114400.00,0.7500"];
    assert_eq!(answer(&site, "pay_by_occupation"), expected);
    let misses: Vec<_> =
        answer(&site, "unmatched").into_iter().filter(|row| row.starts_with("pay")).collect();
    assert!(misses.len() == 8 && misses.iter().all(|row| row.ends_with(",1,0.0909")), "{misses:?}");
    assert_eq!(table(&site, "applications").len(), 15);

    let page = text(&site, "out/report.html");
    for part in [
        "8 of 11 cases (72.7%)",
        "$38,133 (30.6%) below",
        "average $14,300 above",
        "&lt;script&gt;&amp;",
    ] {
        assert!(page.contains(part), "{part}: {page}");
    }
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["<script", "src=", "href=", "url("].iter().all(|link| !page.contains(link)));
}

#[test]
fn a_case_counts_once_by_its_latest_decision_and_only_copies_are_dropped() {
    let site = site_with(cases(&[
        "CASE_NUMBER=A|CASE_STATUS=CERTIFIED-WITHDRAWN|DECISION_DATE=2017-01-01",
        "CASE_NUMBER=A",
        "CASE_NUMBER=A",
        "CASE_NUMBER=B|AGENT_ATTORNEY_NAME=\"Roe, Jo\"",
        "CASE_NUMBER=B|AGENT_ATTORNEY_NAME=\"Roe, Jo\"",
        "CASE_NUMBER=C|AGENT_ATTORNEY_NAME=ROE JO|JOB_TITLE=TESTER",
    ]));
    h1b(&site, &[]).unwrap();
    assert_eq!(["read", "stored", "duplicates"].map(|it| counted(&site, it)), [6, 4, 2]);
    let row = |row: &serde_json::Value| {
        json!([row["case_number"], row["status"], row["superseded"]]).to_string()
    };
    let mut rows: Vec<_> = table(&site, "applications").iter().map(row).collect();
    rows.sort();
    let expected = r#"["A","CERTIFIED",true]["A","CERTIFIED-WITHDRAWN",false]["B","CERTIFIED",false]["C","CERTIFIED",false]"#;
    assert_eq!(rows.concat(), expected);
    assert_eq!(["jobs", "attorneys"].map(|it| table(&site, it).len()), [2, 1]);
    assert_eq!(answer(&site, "sponsors_by_age")[1], "6-10,1,2,2.00,0.0000");
}
