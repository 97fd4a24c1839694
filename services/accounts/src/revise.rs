//! What a write makes of a stored profile or preference, in either store.

use braid_domain::{Choice, Preference, Profile, Revised, Revision, State};
use braid_journal::Batch;
use braid_store::Outcome;

use crate::{ProfileChange, Standing};

/// The profile after a change that expects it at `revision`, or why it must not be made.
pub fn changed(
    stored: Option<Revised<Profile>>,
    change: ProfileChange,
    revision: Revision,
) -> Result<Revised<Profile>, Outcome<Batch>> {
    revised(stored, revision, |old| Profile {
        avatar_url: change.avatar_url.unwrap_or(old.avatar_url),
        bio: change.bio.unwrap_or(old.bio),
        display_name: change.display_name.unwrap_or(old.display_name),
        ..old
    })
}

/// The same for a moderator's or an admin's change.
pub fn with_standing(
    stored: Option<Revised<Profile>>,
    standing: Standing,
    revision: Revision,
) -> Result<Revised<Profile>, Outcome<Batch>> {
    revised(stored, revision, |old| match standing {
        Standing::Role(role) => Profile { role, ..old },
        Standing::SuspendedUntil(suspended_until) => Profile { suspended_until, ..old },
    })
}

fn revised(
    stored: Option<Revised<Profile>>,
    revision: Revision,
    change: impl FnOnce(Profile) -> Profile,
) -> Result<Revised<Profile>, Outcome<Batch>> {
    let stored = stored.filter(|it| it.value.state == State::Active).ok_or(Outcome::Missing)?;
    if stored.revision != revision {
        return Err(Outcome::Stale(stored.revision));
    }
    Ok(Revised { value: change(stored.value), revision: revision + 1 })
}

/// The same for a preference of the account `owner`.
pub fn chosen(
    owner: Option<Revised<Profile>>,
    stored: Option<Revised<Preference>>,
    new: Preference,
    revision: Revision,
) -> Result<Revised<Preference>, Outcome<Batch>> {
    owner.filter(|it| it.value.state == State::Active).ok_or(Outcome::Missing)?;
    let current = stored.as_ref().map_or(0, |stored| stored.revision);
    if current != revision {
        return Err(Outcome::Stale(current));
    }
    let choice = match (stored.map(|stored| stored.value.choice), new.choice) {
        (Some(Choice::ReadUpTo(old)), Choice::ReadUpTo(new)) => Choice::ReadUpTo(old.max(new)),
        (_, choice) => choice,
    };
    Ok(Revised { value: Preference { choice, ..new }, revision: revision + 1 })
}

pub fn deleted(Revised { value, revision }: Revised<Profile>) -> Revised<Profile> {
    let Profile { key, name, .. } = value;
    let value = Profile { key, name, state: State::Deleted, ..Profile::default() };
    Revised { value, revision: revision + 1 }
}
