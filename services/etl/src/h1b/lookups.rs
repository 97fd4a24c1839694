//! The three tables that cases are looked up in.

use braid_pipeline::{Fate, Reason};
use datafusion::arrow::array::{Int32Builder, Int64Builder, StringBuilder};

use super::names::{Company, county, without_status};
use super::sheet::{Column, QUOTES, Row, Table, WIDTH, optional, required};
use super::values::{self, DATE, HOURS_A_YEAR};
use crate::job::{FILTER, PARSE};
use crate::tables::columns;

const UNNAMED: Reason = Reason::rejected(PARSE, "it has no name");
const UNDATED: Reason = Reason::new(PARSE, Fate::Excused, "it has no date of registration");
const AREA: Reason = Reason::rejected(PARSE, "its area is not a number");
const SOC_CODE: Reason = Reason::rejected(PARSE, "its SOC code is not like 15-1132");
const AVERAGE: Reason =
    Reason::rejected(PARSE, "its average is neither empty nor a sum of dollars");
const OTHER_JOB: Reason = Reason::new(FILTER, Fate::Filtered, "it is no technology occupation");
pub const REASONS: [Reason; 9] =
    [WIDTH, QUOTES, DATE, UNNAMED, UNDATED, AREA, SOC_CODE, AVERAGE, OTHER_JOB];

/// What `--registration-columns` calls the columns of [`Registrations`].
pub const REGISTRATION_ROLES: [&str; 4] = ["name", "date", "city", "state"];

columns!(Registrations {
    name_key: Int64Builder,
    /// The id of the employer that it would be.
    place_key: Int64Builder,
    formed_number: Int32Builder,
});

impl Table for Registrations {
    const COLUMNS: &[Column] = &[
        required(&["entityname", "Current Entity Name"]),
        required(&["entityformdate", "Initial DOS Filing Date"]),
        optional(&["principalcity", "Location City"]),
        required(&["principalstate", "Location State"]),
    ];
    const ADVICE: &str = "For a layout other than Colorado's or New York's, name its columns: \
        --registration-columns name=COLUMN,date=COLUMN,city=COLUMN,state=COLUMN";
}

impl Registrations {
    pub fn add(&mut self, row: &Row<'_>) -> Result<(), Reason> {
        let [name, formed, city, state] = &row.fields();
        if !name.contains(char::is_alphanumeric) {
            return Err(UNNAMED);
        }
        let formed = values::date(formed)?.ok_or(UNDATED)?;
        // With no address, a company is taken to be in the state whose register this is.
        let state = match (&**state, row.name_of(1)) {
            ("", "ENTITYFORMDATE") => "CO",
            ("", "INITIALDOSFILINGDATE") => "NY",
            (state, _) => state,
        };
        let company = Company::new(without_status(name), city, state);
        self.name_key.append_value(company.name);
        self.place_key.append_value(company.in_city);
        self.formed_number.append_value(values::date_number(formed));
        Ok(())
    }
}

columns!(Wages {
    year: Int32Builder,
    area: Int32Builder,
    soc_code: StringBuilder,
    /// A year's.
    cents: Int64Builder,
});

impl Table for Wages {
    const COLUMNS: &[Column] =
        &[required(&["Area"]), required(&["SocCode"]), required(&["Average"])];
    const ADVICE: &str = "--wages takes a year's ALC_Export.csv.";
}

impl Wages {
    pub fn add(&mut self, year: i32, row: &Row<'_>) -> Result<(), Reason> {
        let [area, soc_code, average] = &row.fields();
        let (area, soc_code) = (read_area(area)?, values::soc_code(soc_code));
        if !values::is_soc_code(&soc_code) {
            return Err(SOC_CODE);
        }
        if !values::is_technology(&soc_code) {
            return Err(OTHER_JOB);
        }
        let hourly =
            (!average.is_empty()).then(|| values::cents(average).ok_or(AVERAGE)).transpose()?;
        self.year.append_value(year);
        self.area.append_value(area);
        self.soc_code.append_value(soc_code);
        self.cents.append_option(hourly.map(|cents| cents * HOURS_A_YEAR));
        Ok(())
    }
}

columns!(Geography { year: Int32Builder, county_key: Int64Builder, area: Int32Builder });

impl Table for Geography {
    const COLUMNS: &[Column] =
        &[required(&["Area"]), required(&["StateAb"]), required(&["CountyTownName"])];
    const ADVICE: &str = "--geography takes a year's Geography.csv.";
}

impl Geography {
    pub fn add(&mut self, year: i32, row: &Row<'_>) -> Result<(), Reason> {
        let [area, state, name] = &row.fields();
        let (area, county) = (read_area(area)?, county(name, state).ok_or(UNNAMED)?);
        self.year.append_value(year);
        self.county_key.append_value(county);
        self.area.append_value(area);
        Ok(())
    }
}

fn read_area(text: &str) -> Result<i32, Reason> {
    values::whole(text).ok_or(AREA)
}
