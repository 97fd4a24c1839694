//! `links.csv`: who follows whom.

use std::io::Write;

use anyhow::{Context, Result};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::Dice;
use super::people::People;
use super::skew::Skew;

/// At 100,000 users: a median of 9 followers, about 550 users over 300, the largest over 6,000.
const FAME: Skew = Skew { exponent: 0.775, offset: 10.0 };
/// At 100,000 users: the median user follows 13, and a few follow over 1,500.
const CURIOSITY: Skew = Skew { exponent: 0.6, offset: 8.0 };

/// Writes exactly `total` distinct follows, none of oneself, in random order.
pub fn write(people: &People, total: u64, dice: &mut Dice, out: &mut impl Write) -> Result<()> {
    let users = people.count();
    let mut audiences = FAME.shares(users, total, u64::from(users - 1));
    audiences.shuffle(dice);
    let readers = CURIOSITY.lottery(users, dice)?;

    let mut links = Vec::new();
    links.try_reserve_exact(total as usize).context("too many follows to shuffle in memory")?;
    let mut last_followed = vec![u32::MAX; users as usize];
    for (followee, audience) in (0..users).zip(audiences) {
        last_followed[followee as usize] = followee;
        for _ in 0..audience {
            let mut follower = dice.sample(&readers);
            // Stepping on ends even when everybody is needed, which drawing again may not.
            while last_followed[follower] == followee {
                follower = (follower + 1) % users as usize;
            }
            last_followed[follower] = followee;
            links.push((followee, follower as u32));
        }
    }
    links.shuffle(dice);
    for (followee, follower) in links {
        writeln!(out, "{},{}", people.name(followee), people.name(follower))?;
    }
    Ok(())
}
