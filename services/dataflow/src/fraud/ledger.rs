//! Turns each window's latest flags into changes.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Flag, FlagChange, Rule};
use crate::engine::{Span, stable_hash};
use crate::{LATENESS, Name, Time};

#[derive(Default)]
pub(crate) struct Ledger {
    /// The flags of open windows, by rule and key.
    standing: HashMap<(Rule, (Name, Time)), Vec<Standing>>,
    changes: BTreeMap<String, FlagChange>,
}

struct Standing {
    window: Span,
    id: String,
    hash: u64,
}

impl Ledger {
    /// Replaces the flags of a window, and of the sessions that have merged into it.
    pub(super) fn record(
        &mut self,
        rule: Rule,
        key: &(Name, Time),
        window: Span,
        flags: Vec<Flag>,
    ) {
        let key = (rule, key.clone());
        let mut standing = self.standing.remove(&key).unwrap_or_default();
        let mut before: HashMap<_, _> = standing
            .extract_if(.., |old| old.window.overlaps(window))
            .map(|old| (old.id, old.hash))
            .collect();
        for flag in flags {
            let (id, hash) = (flag.id.clone(), stable_hash(&flag));
            if before.remove(&id) != Some(hash) {
                self.changes.insert(id.clone(), FlagChange::Raised(flag));
            }
            standing.push(Standing { window, id, hash });
        }
        self.changes.extend(before.into_keys().map(|id| (id.clone(), FlagChange::Withdrawn(id))));
        if !standing.is_empty() {
            self.standing.insert(key, standing);
        }
    }

    pub fn take_changes(&mut self) -> Vec<FlagChange> {
        std::mem::take(&mut self.changes).into_values().collect()
    }

    /// Forgets the flags that can no longer change.
    pub fn expire(&mut self, watermark: Time) {
        self.standing.retain(|_, standing| {
            standing.retain(|flag| flag.window.end + LATENESS > watermark);
            !standing.is_empty()
        });
    }
}
