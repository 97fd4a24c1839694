//! Chooses whom to ask about: the users at every extreme and boundary, and some at random.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};

use anyhow::{Result, ensure};
use rand::rngs::StdRng;

use super::answers::{TIMELINE_LENGTH, TOP_USER_FOLLOWERS};
use super::files::{Files, User, fold};

const FOLLOWERS: usize = 0;
const FOLLOWEES: usize = 1;
const COMMENTS: usize = 2;

/// The users nearest to each of these counts, on both sides, are always tried. MongoDB changes
/// its plan for a query over more than 200 authors.
const BOUNDARIES: [(usize, u32); 9] = [
    (FOLLOWERS, 0),
    (FOLLOWERS, TOP_USER_FOLLOWERS as u32),
    (FOLLOWERS, u32::MAX),
    (FOLLOWEES, 0),
    (FOLLOWEES, 200),
    (FOLLOWEES, u32::MAX),
    (COMMENTS, 0),
    (COMMENTS, TIMELINE_LENGTH as u32),
    (COMMENTS, u32::MAX),
];

/// The extreme users and up to `ordinary` others, in file order.
pub fn choose(files: &Files, ordinary: usize, dice: &mut StdRng) -> Result<Vec<User>> {
    // Names are kept only as hashes. A collision could change who is chosen, but no answer.
    let hasher = RandomState::new();
    let mut places: HashMap<u64, usize> = HashMap::new();
    files.each_user(|user| {
        let next = places.len();
        places.entry(hasher.hash_one(fold(&user.name))).or_insert(next);
    })?;
    ensure!(!places.is_empty(), "users.csv in {} has no users", files.folder.display());

    let mut counts = vec![[0_u32; 3]; places.len()];
    let mut count = |folded: String, what: usize| {
        if let Some(&place) = places.get(&hasher.hash_one(folded)) {
            counts[place][what] += 1;
        }
    };
    files.each_follow(|followee, follower| {
        count(followee, FOLLOWERS);
        count(follower, FOLLOWEES);
    })?;
    files.each_comment(|comment| count(fold(&comment.uid), COMMENTS))?;

    let everyone = counts.len();
    let mut chosen: BTreeSet<usize> =
        rand::seq::index::sample(dice, everyone, ordinary.min(everyone)).into_iter().collect();
    for (what, boundary) in BOUNDARIES {
        let size = |place: &usize| counts[*place][what];
        chosen.extend((0..everyone).filter(|place| size(place) <= boundary).max_by_key(size));
        chosen.extend((0..everyone).filter(|place| size(place) > boundary).min_by_key(size));
    }

    let mut users = Vec::new();
    files.each_user(|user| {
        let place = places.get(&hasher.hash_one(fold(&user.name)));
        if place.is_some_and(|place| chosen.remove(place)) {
            users.push(user);
        }
    })?;
    Ok(users)
}
