//! Dates, money and codes, as the published files and spreadsheets write them.

use std::borrow::Cow;
use std::sync::LazyLock;

use braid_pipeline::Reason;
use jiff::civil::{Date, date as day};
use jiff::{Timestamp, tz::TimeZone};

use super::names::with_letters;
use crate::job::PARSE;

pub const DATE: Reason = Reason::rejected(PARSE, "a date is neither YYYY-MM-DD nor MM/DD/YYYY");
pub const HOURS_A_YEAR: i64 = 2080;
const PERIODS_A_YEAR: [(&str, i64); 5] =
    [("YEAR", 1), ("HOUR", HOURS_A_YEAR), ("MONTH", 12), ("WEEK", 52), ("BIWEEKLY", 26)];
/// More than this is no wage, and sums of less cannot overflow.
const MOST_CENTS: i64 = 100_000_000_000;

/// The latest year that two digits can stand for.
static NEXT_YEAR: LazyLock<i16> =
    LazyLock::new(|| TimeZone::UTC.to_datetime(Timestamp::now()).year() + 1);

/// `None` if it is empty. A time after it is ignored.
pub fn date(text: &str) -> Result<Option<Date>, Reason> {
    let read = || {
        let (mut numbers, mut digits, mut place) = ([0_i16; 3], [0; 3], 0);
        for byte in text.bytes().take_while(|byte| !matches!(byte, b' ' | b'T')) {
            match byte {
                b'0'..=b'9' if digits[place] < 4 => {
                    numbers[place] = 10 * numbers[place] + i16::from(byte - b'0');
                    digits[place] += 1;
                }
                b'/' | b'-' if place < 2 => place += 1,
                _ => return None,
            }
        }
        let [year, month, day] = match (digits, numbers) {
            ([4, 1..=2, 1..=2], in_order) => in_order,
            ([1..=2, 1..=2, 4], [month, day, year]) => [year, month, day],
            ([1..=2, 1..=2, 2], [month, day, year]) => {
                [*NEXT_YEAR - (*NEXT_YEAR - year) % 100, month, day]
            }
            _ => return None,
        };
        Date::new(year, month as i8, day as i8).ok()
    };
    if text.is_empty() { Ok(None) } else { read().map(Some).ok_or(DATE) }
}

pub fn days_since_1970(date: Date) -> i32 {
    (date.duration_since(day(1970, 1, 1)).as_hours() / 24) as i32
}

/// As YYYYMMDD. The difference of two, divided by 10,000, is the whole years between them.
pub fn date_number(date: Date) -> i32 {
    10_000 * i32::from(date.year()) + 100 * i32::from(date.month()) + i32::from(date.day())
}

/// A positive sum of dollars, such as `$66,000.00` or `31,75`, in cents.
pub fn cents(text: &str) -> Option<i64> {
    let text = text.trim_ascii().trim_start_matches('$').trim_ascii();
    let plain: Cow<'_, str> = match text.rsplit_once(',') {
        None => text.into(),
        Some((whole, part)) if part.len() < 3 => {
            format!("{}.{part}", whole.replace('.', "")).into()
        }
        Some((_, last)) if last.split('.').next()?.len() == 3 => text.replace(',', "").into(),
        Some(_) => return None,
    };
    let cents = (100.0 * plain.parse::<f64>().ok()? + 0.5) as i64;
    (1..=MOST_CENTS).contains(&cents).then_some(cents)
}

/// The lower end of a range such as `66000 - 70000`, in cents a year.
pub fn yearly_pay(wage: &str, unit: &str) -> Option<i64> {
    let low = wage.split(['-', '–']).next()?.trim();
    let (unit, periods) =
        with_letters(unit, |unit| PERIODS_A_YEAR.into_iter().find(|it| it.0.as_bytes() == unit))?;
    // `66.000` is either sum, by the country that the spreadsheet was set to.
    let is_ambiguous = unit != "HOUR"
        && low.len() <= 7
        && matches!(low.as_bytes(), [.., b'.', _, b'0'..=b'9', b'0'..=b'9']);
    Some(cents(low)? * periods).filter(|&pay| pay <= MOST_CENTS && !is_ambiguous)
}

/// A code or a count, which may have passed through a float.
pub fn whole(text: &str) -> Option<i32> {
    let number: f64 = text.parse().ok()?;
    Some(number as i32).filter(|&whole| f64::from(whole) == number)
}

/// `15-1132` for that, `15-1132.01` or `151132.0`. Anything else stays as it is.
pub fn soc_code(text: &str) -> Cow<'_, str> {
    let code = text.split('.').next().unwrap_or(text);
    if is_soc_code(code) {
        code.into()
    } else if code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{}-{}", &code[..2], &code[2..]).into()
    } else {
        text.into()
    }
}

pub fn is_soc_code(code: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| if at == 2 { byte == b'-' } else { byte.is_ascii_digit() };
    code.len() == 7 && code.bytes().enumerate().all(fits)
}

pub fn is_technology(soc_code: &str) -> bool {
    soc_code.starts_with("15-1") || soc_code == "11-3021" || soc_code == "17-2061"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_in_each_usual_form_and_no_other() {
        for text in [
            "2016-02-09",
            "2016-02-09 00:00:00",
            "2016-02-09T00:00:00.000",
            "2016/2/9",
            "02/09/2016",
            "2/9/16",
        ] {
            assert_eq!(date(text), Ok(Some(day(2016, 2, 9))), "{text}");
        }
        assert_eq!([date(""), date("1/1/98")], [Ok(None), Ok(Some(day(1998, 1, 1)))]);
        for text in [
            "13/02/2016",
            "09.02.2016",
            "2015-02-29",
            "42409",
            "2016-02",
            "1/1/1/1",
            "1/1/99999",
            "é",
        ] {
            assert_eq!(date(text), Err(DATE), "{text}");
        }
        assert_eq!([day(1969, 12, 31), day(2016, 2, 9)].map(days_since_1970), [-1, 16_840]);
    }

    #[test]
    fn pay_is_the_lower_end_for_a_year() {
        for wage in [
            "66000",
            "66000.0",
            "$66,000.00",
            "66,000",
            "66.000,00",
            "66000 - 70000",
            "66000 -",
            "6.6e4",
        ] {
            assert_eq!(yearly_pay(wage, "Year"), Some(6_600_000), "{wage}");
        }
        let units = ["HOUR", "Week", "Bi-Weekly", "Month", "Day", ""];
        let expected = [Some(6_604_000), Some(165_100), Some(82_550), Some(38_100), None, None];
        assert_eq!(units.map(|unit| yearly_pay("31.75", unit)), expected);
        assert_eq!(["Year", "Hour"].map(|it| yearly_pay("66.000", it)), [None, Some(13_728_000)]);
        for wage in ["", "N/A", "0", "-5", "- 70000", "6,6000", "NaN", "inf", "1e30"] {
            assert_eq!(yearly_pay(wage, "Hour"), None, "{wage}");
        }
    }

    #[test]
    fn codes_lose_only_their_detail() {
        assert_eq!(["15-1132", "15-1132.01", "151132.0"].map(soc_code), ["15-1132"; 3]);
        assert_eq!(["51121.0", "15-11é"].map(soc_code), ["51121.0", "15-11é"]);
        assert_eq!(["41940.0", "41940", "4.194E+04"].map(whole), [Some(41_940); 3]);
        assert_eq!(["1.5", "", "NaN", "1e10"].map(whole), [None; 4]);
    }
}
