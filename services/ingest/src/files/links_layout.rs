//! Which column of a links file is which. A file read the wrong way round would load without one
//! rejected row, so the direction is never guessed.

use anyhow::{Result, bail};
use braid_domain::{CompactString, fold};
use braid_pipeline::Reason;
use foldhash::HashSet;

use super::table::{Layout, Shape, WRONG_WIDTH};
use super::users_layout;
use crate::LinksOrder;

pub const SHAPE: Shape = Shape {
    expected: "A links file has rows of followee,follower, or a header that names its columns so, \
               and its names are those of accounts (--create-users makes the missing ones).",
    is_header: |labels| {
        labels.iter().filter(|label| role(label).is_some()).count() >= 2
            || (users_layout::SHAPE.is_header)(labels)
                && labels.iter().any(|label| label == "password")
    },
    fits: |cells| cells.len() >= 2 && !cells[1].trim().is_empty() && are_numbers(&cells[2..]),
    is_comment: |text| {
        text.trim_start().starts_with('#') || text.starts_with("% ") || text.starts_with("%%")
    },
};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Follower,
    Followee,
    /// A user, but the label does not say at which end.
    Either,
}

pub struct Columns {
    follower: usize,
    followee: usize,
    /// The header's width. With no header, further cells may only be numbers, such as weights.
    labelled: Option<usize>,
}

impl Columns {
    /// `creating` says that unknown names become accounts, so a wrong file would have no rejects.
    pub fn find(layout: &Layout, order: Option<LinksOrder>, creating: bool) -> Result<Self> {
        const ASK: &str = "Pass --links-order follower,followee if the first column follows the second, \
                           as in most public edge lists, or else --links-order followee,follower";
        let labelled = layout.header.as_ref().map(|header| header.labels.len());
        let (mut first, mut second) = (0, 1);
        if let Some(header) = &layout.header {
            let all = |wanted| {
                (0..header.labels.len()).filter(move |&at| role(&header.labels[at]) == Some(wanted))
            };
            let mut either = all(Role::Either);
            match (
                all(Role::Follower).next(),
                all(Role::Followee).next(),
                either.next(),
                either.next(),
            ) {
                (Some(follower), Some(followee), ..)
                | (Some(follower), None, Some(followee), _)
                | (None, Some(followee), Some(follower), _) => {
                    return Ok(Self { follower, followee, labelled });
                }
                (None, None, Some(one), Some(other))
                    if !header.labels.contains(&"password".into()) =>
                {
                    (first, second) = (one, other);
                }
                _ => bail!(
                    "the header at line {} is not that of a links file. {}",
                    header.line,
                    SHAPE.expected
                ),
            }
        }
        match order {
            Some(LinksOrder::FollowerFirst) => {
                return Ok(Self { follower: first, followee: second, labelled });
            }
            Some(LinksOrder::FolloweeFirst) => {}
            None if layout.sample.is_empty() => {}
            None if labelled.is_some() => bail!("its header does not say who follows whom. {ASK}"),
            None if layout.splitter.separator != b',' => {
                bail!(
                    "it has no header and is not comma-separated, so who follows whom is unclear. {ASK}"
                )
            }
            None if creating && could_be_passwords(layout) => bail!(
                "no name in its first rows occurs twice, so it may hold names and passwords. It may be a users file. If not: {ASK}"
            ),
            None => {}
        }
        Ok(Self { follower: second, followee: first, labelled })
    }

    /// The follower and the followee.
    pub fn pick<'a>(&self, cells: &'a [CompactString]) -> Result<[&'a str; 2], Reason> {
        let extra = cells.get(self.labelled.unwrap_or(2)..).unwrap_or_default();
        match (cells.get(self.follower), cells.get(self.followee)) {
            (Some(follower), Some(followee)) if are_numbers(extra) => Ok([follower, followee]),
            _ => Err(WRONG_WIDTH),
        }
    }
}

/// Whether the rows look like accounts with no avatars: each has a new first name, which no row has second.
fn could_be_passwords(layout: &Layout) -> bool {
    let rows = &layout.sample;
    let firsts: HashSet<_> = rows.iter().map(|row| fold(row[0].trim())).collect();
    let seconds: HashSet<_> = rows.iter().map(|row| fold(row[1].trim())).collect();
    let telling = rows.len() >= 20 || rows.iter().all(|row| row.len() == 3 && row[2].is_empty());
    telling
        && firsts.len() == rows.len()
        && seconds.len() * 2 > rows.len()
        && firsts.is_disjoint(&seconds)
}

fn role(label: &str) -> Option<Role> {
    let stem = ["userid", "username", "nodeid", "name", "id"]
        .iter()
        .find_map(|end| label.strip_suffix(end));
    match stem.filter(|stem| !stem.is_empty()).unwrap_or(label) {
        "follower" | "followers" | "followedby" => Some(Role::Follower),
        "followee" | "followees" | "followed" | "following" | "follows" => Some(Role::Followee),
        "user" | "userid" | "username" | "name" | "source" | "target" | "src" | "dst" | "from"
        | "to" | "user1" | "user2" | "node1" | "node2" => Some(Role::Either),
        _ => None,
    }
}

fn are_numbers(cells: &[CompactString]) -> bool {
    cells.iter().map(|cell| cell.trim()).all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok())
}
