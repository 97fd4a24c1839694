//! Records, and the changes that are made with them.

use braid_domain::{Event, Profile, UserKey};
use braid_journal::{Batch, SqliteJournal};
use braid_store::Outcome;
use rusqlite::{Connection, Result, Row, types::FromSqlError};

use super::rows::{change, end_logins, find_profile};
use crate::{Change, Kind, Record, columns::role_code, revise};

pub const SELECT: &str = "SELECT open, record FROM records WHERE";

pub fn act(db: &Connection, wanted: Option<Change>, records: &[Record]) -> Result<Outcome<Batch>> {
    let mut events = Vec::new();
    match wanted {
        Some(Change::Record(record)) => {
            if !set_open(db, &record.id, record.open)? {
                return Ok(Outcome::Missing);
            }
            events.extend(match_login(db, &record)?);
        }
        Some(Change::Account(user, standing, revision)) => {
            let new = match revise::with_standing(find_profile(db, &user)?, standing, revision) {
                Ok(new) => new,
                Err(refusal) => return Ok(refusal),
            };
            let Profile { role, suspended_until, .. } = new.value;
            let sql =
                "UPDATE users SET role = ?, suspended_until = ?, revision = ? WHERE user_key = ?";
            change(
                db,
                sql,
                (role_code(role), suspended_until, new.revision.cast_signed(), user.as_str()),
            )?;
            if suspended_until.is_some() {
                events = end_logins(db, &user, None)?;
            }
            events.push(Event::Account(new));
        }
        None => {}
    }
    add(db, records, &mut events)?;
    SqliteJournal::append_in(db, events).map(Outcome::Written)
}

/// Gives how many were absent.
pub fn add(db: &Connection, records: &[Record], events: &mut Vec<Event>) -> Result<u64> {
    let mut added = 0;
    for record in records {
        if change(
            db,
            "INSERT INTO records VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            record.columns(),
        )? {
            events.extend(match_login(db, record)?);
            added += 1;
        }
    }
    Ok(added)
}

pub fn is_open(db: &Connection, id: &str) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM records WHERE id = ? AND open")?.exists([id])
}

/// Gives whether that changed it.
pub fn set_open(db: &Connection, id: &str, open: bool) -> Result<bool> {
    change(db, "UPDATE records SET open = ?1 WHERE id = ?2 AND open <> ?1", (open, id))
}

pub fn close_resets(db: &Connection, user: &UserKey) -> Result<bool> {
    change(
        db,
        "UPDATE records SET open = 0 WHERE owner = ? AND kind = ?",
        (user.as_str(), Kind::Reset as u8),
    )
}

pub fn read(row: &Row) -> Result<Record> {
    Ok(Record::read(row.try_into()?).ok_or(FromSqlError::InvalidType)?)
}

/// Has a key's login stand while its record is open.
fn match_login(db: &Connection, record: &Record) -> Result<Option<Event>> {
    let Some(login) = record.login() else { return Ok(None) };
    Ok(Some(if record.open {
        change(
            db,
            "INSERT INTO logins VALUES (?, '', ?, NULL, '')",
            (login.token, login.expires_at),
        )?;
        Event::LoggedIn(login)
    } else {
        change(db, "DELETE FROM logins WHERE token = ?", [login.token])?;
        Event::LoggedOut(login)
    }))
}
