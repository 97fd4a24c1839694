//! `braid generate-tweets`: a seeded, made-up archive of the Twitter stream, faults and all.

mod json;
mod words;
mod world;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rand::{RngExt, SeedableRng};

use super::{DEFAULT_SEED, Dice, write_file};
use world::{Fault, World};

const POPULAR_HASHTAGS: usize = 20;
/// The stream repeats a tweet within this many valid ones.
const RECENT: usize = 500;

/// What to generate.
#[derive(Clone, Debug, clap::Args)]
pub struct GenerateTweetsArgs {
    /// How many lines to write, of about 3 KB each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub lines: u32,
    /// Folder for tweets/*.json and popular-hashtags.txt, which must not hold them yet
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The same seed and sizes give the same files
    #[arg(long, value_name = "S", default_value_t = DEFAULT_SEED)]
    pub seed: u64,
    /// How many files to spread the lines over
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    pub files: u32,
    /// How many lines in a hundred are valid tweets; the default is the real archive's share
    #[arg(long, value_name = "PERCENT", default_value_t = 13, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub valid: u32,
}

/// Writes the archive and its list of popular hashtags.
pub fn generate_tweets(args: &GenerateTweetsArgs) -> Result<()> {
    let (folder, popular) = (args.out.join("tweets"), args.out.join("popular-hashtags.txt"));
    for path in [&folder, &popular] {
        ensure!(!path.exists(), "{} exists; remove it or choose another --out", path.display());
    }
    fs::create_dir_all(&folder)
        .with_context(|| format!("could not create {}", folder.display()))?;

    let dice = &mut Dice::seed_from_u64(args.seed);
    let mut world = World::new(u64::from(args.lines) * u64::from(args.valid) / 100, dice)?;
    write_file(&popular, |out| {
        Ok((0..POPULAR_HASHTAGS).try_for_each(|rank| writeln!(out, "{}", words::hashtag(rank)))?)
    })?;
    let mut recent = vec![Vec::new(); RECENT];
    for file in 0..args.files {
        let lines = args.lines / args.files + u32::from(file < args.lines % args.files);
        write_file(&folder.join(format!("{file:05}.json")), |out| {
            for _ in 0..lines {
                let slot = &mut recent[dice.random_range(0..RECENT)];
                if dice.random_ratio(args.valid, 100) {
                    *slot = json::tweet(&world.tweet(None, dice))?;
                    out.write_all(slot)?;
                } else {
                    out.write_all(&other_line(&mut world, slot, dice)?)?;
                }
                out.write_all(b"\n")?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A line that adds no valid tweet.
fn other_line(world: &mut World, earlier: &[u8], dice: &mut Dice) -> Result<Vec<u8>> {
    let kind = dice.random_range(0..1000);
    let fault = match kind {
        0..20 if !earlier.is_empty() => return Ok(earlier.into()),
        0..140 => return Ok(json::delete_notice(&world.tweet(None, dice))),
        140..146 => None,
        146..148 => Some(Fault::Date),
        148..150 => Some(Fault::NoText),
        150..152 => Some(Fault::NoId),
        152..200 => Some(Fault::Language),
        _ => Some(Fault::NoHashtag),
    };
    let mut line = json::tweet(&world.tweet(fault, dice))?;
    let place = dice.random_range(1..line.len());
    match kind {
        140..144 => line.truncate(place),
        144..146 => line[place] = 0xff,
        _ => {}
    }
    Ok(line)
}
