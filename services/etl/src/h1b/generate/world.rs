//! The invented places, occupations and companies that all four inputs speak of.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use rand::RngExt;
use rand::rngs::StdRng;

pub const YEARS: [i16; 4] = [2015, 2016, 2017, 2018];
const STATES: [&str; 5] = ["CO", "NY", "CO", "NY", "TX"];
const SYLLABLES: [&str; 20] = [
    "al", "be", "cor", "da", "el", "fin", "gra", "ho", "is", "jun", "ka", "lum", "mo", "nex", "or",
    "pra", "qui", "ros", "su", "tek",
];
const TRADES: [&str; 6] =
    ["Labs", "Systems", "Data & Design", "Software", "Consulting Group", "Café Networks"];
/// Code, name and the usual hourly wage. All but the last three are technology jobs.
pub const OCCUPATIONS: [(&str, &str, f64); 10] = [
    ("15-1132", "Software Developers, Applications", 50.0),
    ("15-1121", "Computer Systems Analysts", 43.0),
    ("15-1131", "Computer Programmers", 40.0),
    ("15-1199", "Computer Occupations, All Other", 42.0),
    ("15-1141", "Database Administrators", 41.0),
    ("11-3021", "Computer and Information Systems Managers", 70.0),
    ("17-2061", "Computer Hardware Engineers", 56.0),
    ("13-2011", "Accountants and Auditors", 36.0),
    ("15-2031", "Operations Research Analysts", 41.0),
    ("17-2141", "Mechanical Engineers", 43.0),
];
pub const TECHNOLOGY: usize = 7;

/// A different one for each number.
pub fn word(number: usize) -> String {
    let digits =
        std::iter::successors(Some(number + 20), |rest| Some(rest / 20).filter(|&rest| rest > 0));
    let word: String = digits.map(|rest| SYLLABLES[rest % 20]).collect();
    word[..1].to_uppercase() + &word[1..]
}

/// A wage area, which has one city and one county.
pub struct Area {
    pub code: usize,
    pub state: &'static str,
    pub city: String,
    pub county: String,
}

impl Area {
    pub fn new(number: usize) -> Self {
        let (city, county) = (word(number) + " Springs", word(number + 7));
        Self { code: 10_000 + 20 * number, state: STATES[number % STATES.len()], city, county }
    }

    /// Hourly. It is not published everywhere.
    pub fn average(&self, occupation: usize, year: i16) -> Option<f64> {
        let usual = OCCUPATIONS[occupation % OCCUPATIONS.len()].2;
        let level = 0.85 + (self.code % 31) as f64 / 100.0 + f64::from(year - YEARS[0]) / 50.0;
        (!(self.code / 20 + occupation).is_multiple_of(37))
            .then(|| (100.0 * usual * level).round() / 100.0)
    }
}

pub struct Company {
    number: usize,
    pub area: usize,
    pub formed: Date,
}

impl Company {
    pub fn new(number: usize, areas: usize, dice: &mut StdRng) -> Self {
        let days = (dice.random::<f64>().powf(1.5) * 14_000.0) as i32;
        Self { number, area: dice.random_range(0..areas), formed: date(2016, 6, 30) - days.days() }
    }

    /// One of the ways that people write it.
    pub fn name(&self, dice: &mut StdRng) -> String {
        let stem = format!("{} {}", word(self.number), TRADES[self.number % TRADES.len()]);
        let forms = [
            ["Inc.", "Inc", "Incorporated"],
            ["LLC", "L.L.C.", "LLC."],
            ["Corp.", "Corp", "Corporation"],
        ];
        let forms = forms[self.number / 7 % 3];
        match dice.random_range(0..10) {
            0 => format!("{stem} {}", forms[1]),
            1 => format!("{}  {}", stem.replace('&', "and").replace('é', "e"), forms[2]),
            2 => format!("{stem},{}", forms[0]).to_uppercase(),
            _ => format!("{stem}, {}", forms[0]).to_uppercase(),
        }
    }
}
