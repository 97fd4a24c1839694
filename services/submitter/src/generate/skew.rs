//! Heavy tails: how much of something each user gets.

use anyhow::Result;
use rand::seq::SliceRandom;
use rand_distr::weighted::WeightedAliasIndex;

use super::Dice;

/// The share of users, at the bottom, whose weight fades to nothing. A pure power law would leave
/// nobody without followers or comments.
const QUIET_SHARE: f64 = 0.25;

/// A power law over users' ranks: weight `(rank + offset) ^ -exponent`.
pub struct Skew {
    pub exponent: f64,
    /// Flattens the very top.
    pub offset: f64,
}

impl Skew {
    /// Splits exactly `total` into one share per user, largest first and none above `cap`.
    pub fn shares(&self, users: u32, total: u64, cap: u64) -> Vec<u64> {
        let weights = self.weights(users);
        let sum: f64 = weights.iter().sum();
        let (mut running, mut given) = (0.0, 0);
        let share = |weight| {
            running += weight;
            // What the cap holds back passes to the next ranks.
            let share = ((running / sum * total as f64).round() as u64 - given).min(cap);
            given += share;
            share
        };
        weights.into_iter().map(share).collect()
    }

    /// Draws users by weight, with the ranks dealt at random.
    pub fn lottery(&self, users: u32, dice: &mut Dice) -> Result<WeightedAliasIndex<f64>> {
        let mut weights = self.weights(users);
        weights.shuffle(dice);
        Ok(WeightedAliasIndex::new(weights)?)
    }

    fn weights(&self, users: u32) -> Vec<f64> {
        let weight = |rank: u32| {
            let from_bottom = f64::from(users - rank) / f64::from(users);
            let fade = (from_bottom / QUIET_SHARE).min(1.0);
            (f64::from(rank) + self.offset).powf(-self.exponent) * fade
        };
        (0..users).map(weight).collect()
    }
}
