//! Writes the disclosures, a file for each year, and notes what the job should find in them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::{Date, date};
use rand::RngExt;
use rand::rngs::StdRng;
use serde::Serialize;

use super::sheet::Sheet;
use super::world::{Area, OCCUPATIONS, TECHNOLOGY, YEARS, word};
use super::{World, us_date};

/// A larger workbook would take minutes to write.
pub const MOST_IN_WORKBOOK: usize = 50_000;

macro_rules! header {
    ($first:literal, $job:literal, $wage:literal) => {
        concat!(
            $first,
            "CASE_NUMBER,CASE_STATUS,CASE_SUBMITTED,DECISION_DATE,VISA_CLASS,EMPLOYMENT_START_DATE,\
             EMPLOYMENT_END_DATE,EMPLOYER_NAME,EMPLOYER_ADDRESS,EMPLOYER_CITY,EMPLOYER_STATE,\
             EMPLOYER_POSTAL_CODE,EMPLOYER_COUNTRY,EMPLOYER_PROVINCE,EMPLOYER_PHONE,EMPLOYER_PHONE_EXT,\
             AGENT_ATTORNEY_NAME,AGENT_ATTORNEY_CITY,AGENT_ATTORNEY_STATE,JOB_TITLE,SOC_CODE,SOC_NAME,",
            $job,
            ",FULL_TIME_POSITION,PREVAILING_WAGE,PW_UNIT_OF_PAY,PW_WAGE_LEVEL,PW_SOURCE,PW_SOURCE_YEAR,PW_SOURCE_OTHER,",
            $wage,
            ",WAGE_UNIT_OF_PAY,H1B_DEPENDENT,WILLFUL_VIOLATOR,WORKSITE_CITY,WORKSITE_COUNTY,WORKSITE_STATE,WORKSITE_POSTAL_CODE"
        )
    };
}
const LATER: &str = header!(
    "",
    "NAICS_CODE,TOTAL_WORKERS,NEW_EMPLOYMENT,CONTINUED_EMPLOYMENT,CHANGE_PREVIOUS_EMPLOYMENT,\
     NEW_CONCURRENT_EMPLOYMENT,CHANGE_EMPLOYER,AMENDED_PETITION",
    "WAGE_RATE_OF_PAY_FROM,WAGE_RATE_OF_PAY_TO"
);
const LAYOUTS: [(u8, &str); 4] = [
    (b';', header!(",", "NAIC_CODE,TOTAL WORKERS", "WAGE_RATE_OF_PAY")),
    (b';', header!(",", "NAIC_CODE,TOTAL_WORKERS", "WAGE_RATE_OF_PAY_FROM,WAGE_RATE_OF_PAY_TO")),
    (b',', LATER),
    (b',', LATER),
];
const UNITS: [(&str, f64); 4] =
    [("Hour", 2080.0), ("Week", 52.0), ("Bi-Weekly", 26.0), ("Month", 12.0)];

/// What is true of the rows that were written.
#[derive(Default, Serialize)]
pub struct Truth {
    applications: usize,
    duplicates: usize,
    rejected: usize,
    employers: usize,
    certified_technology_cases: usize,
    cases_by_age: BTreeMap<&'static str, usize>,
    /// Cases, and their total pay and total local average.
    pay_by_occupation: BTreeMap<&'static str, (usize, f64, f64)>,
}

pub fn write(world: &World<'_>, dice: &mut StdRng) -> Result<Truth> {
    let (mut truth, mut employers, rows) =
        (Truth::default(), BTreeSet::new(), world.args.applications);
    for (place, (year, (separator, header))) in YEARS.into_iter().zip(LAYOUTS).enumerate() {
        let ending = if year == 2018 && rows / 4 <= MOST_IN_WORKBOOK { "xlsx" } else { "csv" };
        let mut sheet = Sheet::create(
            &world.args.out.join(format!("applications/{year}.{ending}")),
            separator,
            header,
        )?;
        for number in rows * place / 4..rows * (place + 1) / 4 {
            let employer = (dice.random::<f64>().powi(3) * world.employers.len() as f64) as usize;
            if write_case(world, &mut sheet, (year, number, employer), &mut truth, dice)? {
                employers.insert(employer);
            }
        }
        sheet.finish()?;
    }
    Ok(Truth { employers: employers.len(), ..truth })
}

/// Gives whether the case's row can be read.
fn write_case(
    world: &World<'_>,
    sheet: &mut Sheet,
    (year, number, employer): (i16, usize, usize),
    truth: &mut Truth,
    dice: &mut StdRng,
) -> Result<bool> {
    let company = &world.employers[employer];
    let home = &world.areas[company.area];
    let site = if dice.random_ratio(2, 3) {
        home
    } else {
        &world.areas[dice.random_range(0..world.areas.len())]
    };
    let occupation = (dice.random::<f64>().powi(2) * OCCUPATIONS.len() as f64) as usize;
    let (code, soc_name, hourly) = OCCUPATIONS[occupation];
    let submitted = date(year, 1, 1) + dice.random_range(0..365).days();
    let (unit, periods) = UNITS.get(dice.random_range(0..40)).copied().unwrap_or(("Year", 1.0));
    let wage = (hourly * 2080.0 * f64::from(dice.random_range(14..24)) / 20.0 / periods).round();
    let mut chance = |share| dice.random_bool(share);
    let [is_undated, is_damaged, is_denied, is_chilean, is_withdrawn, is_copied, has_city] =
        [0.002, 0.001, 0.04, 0.02, 0.03, 0.002, 0.05].map(&mut chance);

    let written = |day: Date| if year == 2017 { us_date(day) } else { day.to_string() };
    let [decided, starts, ends, withdrawn] =
        [6, 120, 1215, 200].map(|days| written(submitted + days.days()));
    let day = match (is_damaged, is_undated) {
        (true, _) => "31/31/2016".into(),
        (_, true) => String::new(),
        _ => written(submitted),
    };
    let county = match (has_city, chance(0.3)) {
        (true, _) => site.city.to_uppercase(),
        (_, true) => site.county.to_uppercase() + " COUNTY",
        _ => site.county.to_uppercase(),
    };
    let soc_code = if chance(0.05) { format!("{code}.00") } else { code.into() };
    let attorney = if chance(0.3) {
        ",".into()
    } else {
        format!("{}, {}", word(employer % 9000), word(employer % 90))
    };
    let title = ["", "SENIOR ", "\"LEAD\" ", "STAFF; "][dice.random_range(0..4)].to_owned()
        + &soc_name.to_uppercase();
    let from = if year == 2017 && wage >= 1000.0 {
        format!("{},{:03}.00", wage as u32 / 1000, wage as u32 % 1000)
    } else {
        format!("{wage:.1}")
    };
    let range = format!(
        "{wage} - {}",
        if dice.random() { (wage * 1.25).round().to_string() } else { String::new() }
    );
    let (name, index, case) =
        (company.name(dice), number.to_string(), format!("I-200-{}001-{number:07}", year % 100));
    let Area { city, .. } = home;
    let city = if dice.random_ratio(1, 10) { city.clone() } else { city.to_uppercase() };

    let mut add = |status: &str, decided: &str| {
        sheet.add(|column| match column {
            "" => &index,
            "CASE_NUMBER" => &case,
            "CASE_STATUS" => status,
            "CASE_SUBMITTED" => &day,
            "DECISION_DATE" => decided,
            "VISA_CLASS" if is_chilean => "H-1B1 Chile",
            "VISA_CLASS" => "H-1B",
            "EMPLOYMENT_START_DATE" => &starts,
            "EMPLOYMENT_END_DATE" => &ends,
            "EMPLOYER_NAME" => &name,
            "EMPLOYER_ADDRESS" => "1200 MAIN STREET, SUITE 400",
            "EMPLOYER_CITY" | "AGENT_ATTORNEY_CITY" => &city,
            "EMPLOYER_STATE" | "AGENT_ATTORNEY_STATE" => home.state,
            "EMPLOYER_COUNTRY" => "UNITED STATES OF AMERICA",
            "EMPLOYER_PHONE" => "3035550100",
            "AGENT_ATTORNEY_NAME" => &attorney,
            "JOB_TITLE" => &title,
            "SOC_CODE" => &soc_code,
            "SOC_NAME" => soc_name,
            "NAIC_CODE" | "NAICS_CODE" | "EMPLOYER_POSTAL_CODE" | "WORKSITE_POSTAL_CODE" => {
                "51121.0"
            }
            "TOTAL WORKERS" | "TOTAL_WORKERS" | "NEW_EMPLOYMENT" => "1.0",
            "FULL_TIME_POSITION" | "H1B_DEPENDENT" => "Y",
            "WAGE_RATE_OF_PAY" => &range,
            "WAGE_RATE_OF_PAY_FROM" | "PREVAILING_WAGE" => &from,
            "WAGE_UNIT_OF_PAY" | "PW_UNIT_OF_PAY" => unit,
            "PW_SOURCE_OTHER" => "OFLC ONLINE DATA CENTER",
            "WORKSITE_CITY" => &site.city,
            "WORKSITE_COUNTY" => &county,
            "WORKSITE_STATE" => site.state,
            _ => "",
        })
    };
    let status = if is_denied { "DENIED" } else { "CERTIFIED" };
    add(status, &decided)?;
    if is_damaged {
        truth.rejected += 1;
        return Ok(false);
    }
    if is_copied {
        add(status, &decided)?;
    }
    if is_withdrawn {
        add("CERTIFIED-WITHDRAWN", &withdrawn)?;
    }
    truth.applications += 1 + usize::from(is_withdrawn);
    truth.duplicates += usize::from(is_copied);
    if occupation >= TECHNOLOGY || is_denied || is_chilean || is_withdrawn {
        return Ok(true);
    }
    truth.certified_technology_cases += 1;
    if !is_undated && world.is_registered(employer) && company.formed <= submitted {
        let years = company.formed.until((jiff::Unit::Year, submitted))?.get_years();
        let band =
            [(5, "0-5"), (10, "6-10"), (20, "11-20")].into_iter().find(|band| years <= band.0);
        *truth.cases_by_age.entry(band.map_or("21+", |band| band.1)).or_default() += 1;
    }
    if let Some(average) = site.average(occupation, year).filter(|_| !is_undated && !has_city) {
        let sums = truth.pay_by_occupation.entry(code).or_default();
        *sums = (sums.0 + 1, sums.1 + wage * periods, sums.2 + average * 2080.0);
    }
    Ok(true)
}
