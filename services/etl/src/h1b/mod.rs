//! `braid-etl h1b`: do young technology companies sponsor H-1B workers as often as established
//! ones, and how does those workers' pay compare with the local average?

mod answers;
mod applications;
mod generate;
mod job;
mod lookups;
mod names;
mod report;
mod sheet;
mod values;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::part::{Outcome, Part};
use applications::Applications;
pub use generate::{GenerateArgs, generate};
pub use job::{H1bArgs, run};
use lookups::{Geography, Registrations, Wages};

/// What a file holds.
#[derive(Clone, Serialize, Deserialize)]
pub enum Format {
    Applications,
    /// With more names for its columns.
    Registrations(Vec<(usize, String)>),
    /// Of this year.
    Wages(i32),
    Geography(i32),
}

impl Format {
    pub fn scan(&self, part: &Part) -> Result<Outcome> {
        match self {
            Self::Applications => sheet::scan(part, &[], Applications::add),
            Self::Registrations(names) => sheet::scan(part, names, Registrations::add),
            &Self::Wages(year) => {
                sheet::scan(part, &[], |wages: &mut Wages, row| wages.add(year, row))
            }
            &Self::Geography(year) => {
                sheet::scan(part, &[], |counties: &mut Geography, row| counties.add(year, row))
            }
        }
    }
}
