//! The table `scanned`: the Department of Labor's disclosures, with their ids and keys.

use std::fmt::Write;

use braid_pipeline::Reason;
use datafusion::arrow::array::{
    BooleanBuilder, Date32Builder, Int32Builder, Int64Builder, StringBuilder, UInt32Builder,
    UInt64Builder,
};

use super::names::{self, Company, Key, county, is_word};
use super::sheet::{Column, QUOTES, Row, Table, WIDTH, optional, required};
use super::values::{self, DATE, date, date_number, days_since_1970};
use crate::job::PARSE;
use crate::tables::columns;

const NO_NUMBER: Reason = Reason::rejected(PARSE, "it has no case number");
pub const REASONS: [Reason; 4] = [WIDTH, QUOTES, DATE, NO_NUMBER];

columns!(Applications {
    file: UInt32Builder,
    position: UInt64Builder,
    case_key: Int64Builder,
    /// Of every other field that is kept.
    row_key: Int64Builder,
    case_number: StringBuilder,
    status: StringBuilder,
    visa_class: StringBuilder,
    submitted: Date32Builder,
    decided: Date32Builder,
    starts: Date32Builder,
    workers: Int32Builder,
    /// Whether it is a certified H-1B case for a technology job.
    counts: BooleanBuilder,
    submitted_number: Int32Builder,
    employer_id: Int64Builder,
    name_key: Int64Builder,
    state_key: Int64Builder,
    /// Its name, city and state as they are spelt, with a NUL between them, which no line has.
    employer: StringBuilder,
    attorney_id: Int64Builder,
    attorney_name: StringBuilder,
    job_id: Int64Builder,
    title: StringBuilder,
    soc_code: StringBuilder,
    soc_name: StringBuilder,
    full_time: BooleanBuilder,
    wage: StringBuilder,
    wage_unit: StringBuilder,
    /// A year's.
    cents: Int64Builder,
    worksite_county: StringBuilder,
    worksite_state: StringBuilder,
    county_key: Int64Builder,
});

impl Table for Applications {
    /// The names of 2015 to 2018 come first, then those of later years and of 2014.
    const COLUMNS: &[Column] = &[
        required(&["CASE_NUMBER", "LCA_CASE_NUMBER"]),
        required(&["CASE_STATUS", "STATUS"]),
        required(&["VISA_CLASS"]),
        required(&["CASE_SUBMITTED", "RECEIVED_DATE", "LCA_CASE_SUBMIT"]),
        optional(&["DECISION_DATE"]),
        optional(&[
            "EMPLOYMENT_START_DATE",
            "PERIOD_OF_EMPLOYMENT_START_DATE",
            "BEGIN_DATE",
            "LCA_CASE_EMPLOYMENT_START_DATE",
        ]),
        optional(&["TOTAL_WORKERS", "TOTAL_WORKER_POSITIONS"]),
        required(&["EMPLOYER_NAME", "LCA_CASE_EMPLOYER_NAME"]),
        required(&["EMPLOYER_CITY", "LCA_CASE_EMPLOYER_CITY"]),
        required(&["EMPLOYER_STATE", "LCA_CASE_EMPLOYER_STATE"]),
        optional(&["AGENT_ATTORNEY_NAME"]),
        optional(&["JOB_TITLE", "LCA_CASE_JOB_TITLE"]),
        required(&["SOC_CODE", "LCA_CASE_SOC_CODE"]),
        optional(&["SOC_NAME", "SOC_TITLE", "LCA_CASE_SOC_NAME"]),
        optional(&["FULL_TIME_POSITION", "FULL_TIME_POS"]),
        required(&[
            "WAGE_RATE_OF_PAY_FROM",
            "WAGE_RATE_OF_PAY",
            "WAGE_RATE_OF_PAY_FROM_1",
            "LCA_CASE_WAGE_RATE_FROM",
        ]),
        required(&["WAGE_UNIT_OF_PAY", "WAGE_UNIT_OF_PAY_1", "LCA_CASE_WAGE_RATE_UNIT"]),
        optional(&["WORKSITE_COUNTY", "WORKSITE_COUNTY_1"]),
        required(&["WORKSITE_STATE", "WORKSITE_STATE_1", "LCA_CASE_WORKLOC1_STATE"]),
    ];
    const ADVICE: &str = "--applications takes the Department of Labor's H-1B disclosure files.";
}

impl Applications {
    pub fn add(&mut self, row: &Row<'_>) -> Result<(), Reason> {
        #[rustfmt::skip]
        let [
            number, status, class, submitted, decided, starts, workers, name, city, state, attorney,
            title, soc_code, soc_name, full_time, wage, unit, worksite_county, worksite_state,
        ] = &row.fields();
        if number.is_empty() {
            return Err(NO_NUMBER);
        }
        let dates = [date(submitted)?, date(decided)?, date(starts)?];
        let days = dates.map(|date| date.map(days_since_1970));
        let (employer, soc_code) = (Company::new(name, city, state), values::soc_code(soc_code));
        let attorney_id = names::attorney(attorney);
        let workers = values::whole(workers);
        let full_time = match full_time.bytes().next() {
            Some(b'Y' | b'y' | b'T' | b't') => Some(true),
            Some(b'N' | b'n' | b'F' | b'f') => Some(false),
            _ => None,
        };
        let job = [title, &soc_code, soc_name, wage, unit, worksite_county, worksite_state];
        let job = job.iter().fold(Key::from(employer.in_city), |key, field| key.with(&***field));
        let job = job.with([full_time.map_or(2, u8::from)]);
        let case = Key::default().with(&**number);
        let [a, b, c, d] = [days[0], days[1], days[2], workers].map(|it| it.map(i64::from));
        let numbers = [a, b, c, d, attorney_id].map(|it| it.unwrap_or(i64::MIN).to_le_bytes());
        let whole = job.with(&**status).with(&**class).with(numbers.as_flattened());
        let is_certified = is_word(status, "CERTIFIED") && is_word(class, "H1B");

        self.file.append_value(row.file);
        self.position.append_value(row.position);
        self.case_key.append_value(case.id());
        self.row_key.append_value(whole.id());
        self.case_number.append_value(number);
        self.status.append_value(status);
        self.visa_class.append_value(class);
        self.submitted.append_option(days[0]);
        self.decided.append_option(days[1]);
        self.starts.append_option(days[2]);
        self.workers.append_option(workers);
        self.counts.append_value(is_certified && values::is_technology(&soc_code));
        self.submitted_number.append_option(dates[0].map(date_number));
        self.employer_id.append_value(employer.in_city);
        self.name_key.append_value(employer.name);
        self.state_key.append_value(employer.in_state);
        for piece in [name, "\0", city, "\0"] {
            let _ = self.employer.write_str(piece);
        }
        self.employer.append_value(state);
        self.attorney_id.append_option(attorney_id);
        self.attorney_name.append_option(attorney_id.map(|_| attorney));
        self.job_id.append_value(job.id());
        self.title.append_value(title);
        self.soc_code.append_value(&soc_code);
        self.soc_name.append_value(soc_name);
        self.full_time.append_option(full_time);
        self.wage.append_value(wage);
        self.wage_unit.append_value(unit);
        self.cents.append_option(values::yearly_pay(wage, unit));
        self.worksite_county.append_value(worksite_county);
        self.worksite_state.append_value(worksite_state);
        self.county_key.append_option(county(worksite_county, worksite_state));
        Ok(())
    }
}
