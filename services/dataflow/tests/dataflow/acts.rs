//! Short ways to write acts and to read flags.

use std::collections::BTreeMap;

use braid_dataflow::{Act, ActKind, Flag, FlagChange, HOUR, PostRef, SECOND, Time};

/// The start of a period.
pub const START: Time = 500_004 * HOUR;

pub fn at(seconds: i64) -> Time {
    START + seconds * SECOND
}

/// A post whose id is `COMMUNITY/anything`.
fn post_ref(id: &str, author: &str) -> PostRef {
    let community = id.split_once('/').map(|(community, _)| community.into());
    PostRef { id: id.into(), author: Some(author.into()), community, ..PostRef::default() }
}

pub fn post(seconds: i64, account: &str, id: &str, text: &str) -> Act {
    let tags = text.split(' ').filter_map(|word| word.strip_prefix('#')).map(Into::into).collect();
    let kind = ActKind::Post { post: PostRef { tags, ..post_ref(id, account) }, text: text.into() };
    Act { time: at(seconds), account: account.into(), kind }
}

/// A vote on a post by `author`. An account whose name starts with `new` has just signed up.
pub fn vote(seconds: i64, account: &str, id: &str, value: i8) -> Act {
    let signed_up = account.starts_with("new").then(|| at(seconds) - HOUR);
    let kind = ActKind::Vote { post: post_ref(id, "author"), value, signed_up };
    Act { time: at(seconds), account: account.into(), kind }
}

/// Up-votes by `GROUP0`, `GROUP1` and so on, a second apart.
pub fn votes(seconds: i64, group: &str, count: i64, id: &str) -> Vec<Act> {
    (0..count).map(|n| vote(seconds + n, &format!("{group}{n}"), id, 1)).collect()
}

pub fn follow(seconds: i64, account: &str, followee: &str) -> Act {
    let kind = ActKind::Follow { followee: followee.into() };
    Act { time: at(seconds), account: account.into(), kind }
}

/// Flags as a database would keep them.
#[derive(Default, Debug, PartialEq)]
pub struct Stored(pub BTreeMap<String, Flag>);

impl Stored {
    pub fn apply(&mut self, changes: Vec<FlagChange>) {
        for change in changes {
            match change {
                FlagChange::Raised(flag) => self.0.insert(flag.id.clone(), flag),
                FlagChange::Withdrawn(id) => self.0.remove(&id),
            };
        }
    }

    /// The flags of a batch scan.
    pub fn scan(mut acts: Vec<Act>) -> Self {
        acts.sort_by_key(|act| act.time);
        let (mut analysis, mut stored) = (braid_dataflow::Analysis::new(START), Self::default());
        assert_eq!(analysis.push(acts, Time::MAX), []);
        stored.apply(analysis.finish());
        stored
    }
}
