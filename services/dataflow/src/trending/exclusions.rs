//! What the trends leave out: hidden posts and accounts, and flagged votes.

use foldhash::HashMap;

use super::{Id, Source, Support, id};
use crate::fraud::PERIOD;
use crate::{FlagChange, HOUR, Subject, Time};

/// How long before the window a moderator's act can still bear on it.
const MARGIN: Time = 2 * HOUR;

#[derive(Default)]
pub(crate) struct Exclusions {
    /// It rises with every change.
    pub(super) version: u64,
    posts: HashMap<Id, Time>,
    accounts: HashMap<Id, Time>,
    dismissed: HashMap<Id, Time>,
    /// The time of each flag's last vote, and the account and post of them all.
    flags: HashMap<Id, (Time, Vec<(Id, Id)>)>,
    /// The flags that name each vote.
    votes: HashMap<(Id, Id), Vec<Id>>,
}

impl Exclusions {
    pub fn hide(&mut self, subject: &Subject, hidden: bool, at: Time) {
        let (all, name) = match subject {
            Subject::Post(name) => (&mut self.posts, name),
            Subject::Account(name) => (&mut self.accounts, name),
        };
        self.version += set(all, name, hidden, at);
    }

    pub fn dismiss(&mut self, flag: &str, dismissed: bool, at: Time) {
        self.version += set(&mut self.dismissed, flag, dismissed, at);
    }

    pub fn note(&mut self, change: &FlagChange) {
        match change {
            FlagChange::Withdrawn(flag) => self.forget(id(flag)),
            FlagChange::Raised(flag) if flag.rule.is_about_votes() => {
                let own = id(&flag.id);
                self.forget(own);
                let votes: Vec<_> = flag
                    .evidence
                    .iter()
                    .map(|vote| (id(&vote.account), id(&vote.target)))
                    .collect();
                votes.iter().for_each(|&vote| self.votes.entry(vote).or_default().push(own));
                self.flags.insert(own, (flag.end, votes));
            }
            FlagChange::Raised(_) => {}
        }
    }

    fn forget(&mut self, flag: Id) {
        self.version += 1;
        for vote in self.flags.remove(&flag).into_iter().flat_map(|(_, votes)| votes) {
            let mut others = self.votes.remove(&vote).unwrap_or_default();
            others.retain(|&other| other != flag);
            self.votes.extend((!others.is_empty()).then_some((vote, others)));
        }
    }

    /// Forgets what cannot bear on a window that begins at `start`.
    pub(super) fn expire(&mut self, start: Time) {
        self.posts.retain(|_, at| *at >= start - MARGIN);
        self.accounts.retain(|_, at| *at >= start - MARGIN);
        self.dismissed.retain(|_, at| *at >= start - MARGIN - PERIOD);
        let past = self.flags.iter().filter(|(_, (end, _))| *end < start).map(|(&flag, _)| flag);
        past.collect::<Vec<_>>().into_iter().for_each(|flag| self.forget(flag));
    }

    pub(super) fn hides_post(&self, post: Id) -> bool {
        self.posts.contains_key(&post)
    }

    pub(super) fn allow(&self, source: &Source, support: &Support) -> bool {
        let flags = self.votes.get(&(source.account, source.post)).filter(|_| source.is_vote);
        !self.hides_post(source.post)
            && !self.accounts.contains_key(&source.account)
            && !self.accounts.contains_key(&support.author)
            && flags.into_iter().flatten().all(|flag| self.dismissed.contains_key(flag))
    }
}

/// Adds or removes a name, and gives 1 if that changed whether it is there.
fn set(all: &mut HashMap<Id, Time>, name: &str, is_in: bool, at: Time) -> u64 {
    let was = if is_in { all.insert(id(name), at) } else { all.remove(&id(name)) };
    u64::from(was.is_some() != is_in)
}
