//! `braid-etl generate-h1b`: synthetic inputs in the published layouts. Every name and figure is
//! invented. `truth.json` has what the job should find, worked out as the rows are made.

mod applications;
mod sheet;
mod world;

use std::path::PathBuf;

use anyhow::Result;
use jiff::civil::Date;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::memory::at_least;
use sheet::Sheet;
use world::{Area, Company, OCCUPATIONS, YEARS, word};

const COLORADO: &str = "entityid,entityname,principaladdress1,principaladdress2,principalcity,principalstate,\
    principalzipcode,principalcountry,mailingaddress1,mailingaddress2,mailingcity,mailingstate,mailingzipcode,\
    mailingcountry,entitystatus,jurisdictonofformation,entitytype,agentfirstname,agentmiddlename,agentlastname,\
    agentsuffix,agentorganizationname,agentprincipaladdress1,agentprincipaladdress2,agentprincipalcity,\
    agentprincipalstate,agentprincipalzipcode,agentprincipalcountry,agentmailingaddress1,agentmailingaddress2,\
    agentmailingcity,agentmailingstate,agentmailingzipcode,agentmailingcountry,entityformdate";
const NEW_YORK: &str = "DOS ID,Current Entity Name,Initial DOS Filing Date,County,Jurisdiction,Entity Type,\
    DOS Process Name,DOS Process Address 1,DOS Process City,DOS Process State,DOS Process Zip,Location Name,\
    Location Address 1,Location City,Location State,Location Zip";

#[derive(clap::Args)]
pub struct GenerateArgs {
    /// How many cases, over the four years from 2015
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = at_least(100))]
    applications: usize,
    /// How many registered companies
    #[arg(long, value_name = "N", default_value_t = 24_000, value_parser = at_least(100))]
    registrations: usize,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The same seed gives the same rows
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
}

struct World<'a> {
    args: &'a GenerateArgs,
    areas: Vec<Area>,
    employers: Vec<Company>,
}

pub fn generate(args: &GenerateArgs) -> Result<()> {
    let dice = &mut StdRng::seed_from_u64(args.seed);
    // At 2.5 million cases these are about the real numbers.
    let areas: Vec<_> = (0..(args.applications / 5000).clamp(20, 500)).map(Area::new).collect();
    let employers =
        (0..args.applications / 15).map(|number| Company::new(number, areas.len(), dice)).collect();
    let world = World { args, areas, employers };
    let truth = applications::write(&world, dice)?;
    world.write_registrations(dice)?;
    YEARS.into_iter().try_for_each(|year| world.write_wages(year))?;
    std::fs::write(args.out.join("truth.json"), serde_json::to_string_pretty(&truth)?)?;
    println!(
        "Wrote applications, registrations, wages, geography and truth.json in {}",
        args.out.display()
    );
    Ok(())
}

impl World<'_> {
    /// Whether a register has it under the address that its cases give.
    fn is_registered(&self, employer: usize) -> bool {
        let state = self.areas[self.employers[employer].area].state;
        employer < self.args.registrations && state != "TX" && employer % 10 < 8
    }

    fn write_registrations(&self, dice: &mut StdRng) -> Result<()> {
        let create = |name, header| {
            Sheet::create(&self.args.out.join("registrations").join(name), b',', header)
        };
        let (mut colorado, mut new_york) =
            (create("colorado.csv", COLORADO)?, create("new-york.csv", NEW_YORK)?);
        for number in 0..self.args.registrations {
            // Some employers are in no register, and some have moved.
            let stranger = Company::new(self.employers.len() + number, self.areas.len(), dice);
            let employer = self.employers.get(number).filter(|_| number % 10 != 9);
            let (company, is_true) =
                (employer.unwrap_or(&stranger), employer.is_some() && self.is_registered(number));
            let area = &self.areas[company.area];
            let in_new_york = area.state == "NY" && (is_true || dice.random_ratio(1, 4));
            let (city, state) = match (is_true, in_new_york && dice.random_ratio(1, 2)) {
                (true, true) => ("", ""),
                (true, false) => (area.city.as_str(), area.state),
                (false, _) => ("Elsewhere", area.state),
            };
            let status =
                if !in_new_york && dice.random() { ", Delinquent May 1, 2020" } else { "" };
            let (id, name) = ((19_870_000_000 + number).to_string(), company.name(dice) + status);
            let (formed, agent) = (us_date(company.formed), word(number % 5000));
            let is_undated = employer.is_none() && dice.random_ratio(1, 5000);
            let sheet = if in_new_york { &mut new_york } else { &mut colorado };
            sheet.add(|column| match column {
                "entityid" | "DOS ID" => &id,
                "entityname" | "Current Entity Name" | "DOS Process Name" => &name,
                "entityformdate" | "Initial DOS Filing Date" if !is_undated => &formed,
                "principalcity" | "Location City" | "agentprincipalcity" => city,
                "principalstate" | "Location State" | "agentprincipalstate" => state,
                "principaladdress1" | "agentprincipaladdress1" | "DOS Process Address 1" => {
                    "4100 East Prairie Avenue"
                }
                "principalzipcode" | "agentprincipalzipcode" => "80202",
                "agentfirstname" | "agentlastname" | "County" => &agent,
                "entitystatus" => "Good Standing",
                _ => "",
            })?;
        }
        colorado.finish().and(new_york.finish())
    }

    fn write_wages(&self, year: i16) -> Result<()> {
        let create = |kind, header| {
            Sheet::create(&self.args.out.join(format!("{kind}/{year}.csv")), b',', header)
        };
        let mut wages = create("wages", "Area,SocCode,GeoLvl,Level1,Level2,Level3,Level4,Average")?;
        let mut geography = create("geography", "Area,AreaName,StateAb,State,CountyTownName")?;
        for area in &self.areas {
            let (code, county) = (area.code.to_string(), format!("{} County", area.county));
            let name = format!("{}, {}", area.city, area.state);
            geography.add(|column| match column {
                "Area" => &code,
                "AreaName" => &name,
                "CountyTownName" => &county,
                _ => area.state,
            })?;
            for occupation in 0..(self.args.applications / 3000).clamp(20, 800) {
                let soc_code = OCCUPATIONS
                    .get(occupation)
                    .map_or(format!("41-{}", 1000 + occupation), |it| it.0.into());
                let average =
                    area.average(occupation, year).map(|it| it.to_string()).unwrap_or_default();
                wages.add(|column| match column {
                    "Area" => &code,
                    "SocCode" => &soc_code,
                    "GeoLvl" => "1",
                    _ => &average,
                })?;
            }
        }
        wages.finish().and(geography.finish())
    }
}

fn us_date(day: Date) -> String {
    format!("{:02}/{:02}/{}", day.month(), day.day(), day.year())
}
