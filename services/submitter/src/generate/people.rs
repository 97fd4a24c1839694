//! `users.csv`, and each user's name as a function of their number, so that none is stored.

use std::io::Write;

use anyhow::Result;
use rand::RngExt;
use rand::distr::{Alphanumeric, SampleString};
use rand::seq::SliceRandom;

use super::Dice;

const FIRST_WORDS: &str = "Amber Autumn Bold Brave Breezy Bright Calm Cedar Clever Cloudy Copper \
    Coral Cosmic Cozy Curious Dapper Dusty Early Electric Fabled Foggy Frosty Gentle Ginger Golden \
    Happy Hazel Hidden Humble Indigo Jolly Keen Lucky Lunar Maple Mellow Merry Minty Misty Mossy \
    Nimble Northern Olive Paper Patient Plucky Polar Quiet Rainy Roving Rustic Saffron Salty \
    Silver Sleepy Snowy Solar Sunny Swift Tidy Urban Velvet Wild Witty Zesty";
const SECOND_WORDS: &str = "Acorn Alpaca Anchor Badger Bagel Banjo Beacon Biscuit Bison Cactus \
    Canoe Cello Comet Compass Cricket Dolphin Dumpling Falcon Fern Finch Fox Gecko Glacier Harbor \
    Hedgehog Heron Ibis Juniper Kestrel Kettle Kiwi Koala Lantern Lemur Lynx Magpie Mango Marmot \
    Meadow Moose Narwhal Noodle Orchid Otter Owl Panda Pebble Pelican Pickle Puffin Quokka Raven \
    Robin Rocket Sparrow Teapot Thistle Tulip Turtle Waffle Walrus Willow Wombat Wren Yak";
const PASSWORD_LENGTH: usize = 12;

/// The users, numbered from zero.
pub struct People {
    count: u32,
    /// Every pair of words, each in one style. Once all are taken, they come round with a number.
    stems: Vec<String>,
}

impl People {
    pub fn new(count: u32, dice: &mut Dice) -> Self {
        let mut stems = Vec::new();
        for first in FIRST_WORDS.split_whitespace() {
            for second in SECOND_WORDS.split_whitespace() {
                stems.push(match dice.random_range(0..6) {
                    0 | 1 => format!("{first}{second}"),
                    2 => format!("{first}_{second}"),
                    3 => format!("{}{second}", first.to_lowercase()),
                    4 => format!("{first}-{second}").to_lowercase(),
                    _ => format!("{first}_{second}").to_lowercase(),
                });
            }
        }
        stems.shuffle(dice);
        Self { count, stems }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn name(&self, user: u32) -> String {
        let stem = &self.stems[user as usize % self.stems.len()];
        match user as usize / self.stems.len() {
            0 => stem.clone(),
            round => format!("{stem}{round}"),
        }
    }

    pub fn write(&self, dice: &mut Dice, out: &mut impl Write) -> Result<()> {
        for user in 0..self.count {
            let name = self.name(user);
            let password = Alphanumeric.sample_string(dice, PASSWORD_LENGTH);
            let picture: u64 = dice.random();
            writeln!(out, "{name},{password},https://avatars.example.com/{picture:016x}.png")?;
        }
        Ok(())
    }
}
