//! Changes edges in SQLite, and keeps the stored degrees in step within the same write.

use std::collections::{BTreeMap, HashSet};

use braid_domain::UserKey;
use rusqlite::{Connection, Result};

use super::{code, key};
use crate::{EdgeKind, Edges};

pub struct Writer<'a> {
    db: &'a Connection,
    /// The changes to each user's followers and following. An import stores each sum once.
    degrees: BTreeMap<UserKey, (i64, i64)>,
}

impl<'a> Writer<'a> {
    pub fn run<T>(db: &'a Connection, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut writer = Self { db, degrees: BTreeMap::new() };
        let value = write(&mut writer)?;
        let mut add = db.prepare_cached(
            "INSERT INTO degrees VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET followers = followers + ?2, following = following + ?3",
        )?;
        for (user, (followers, following)) in writer.degrees {
            add.execute((user.as_str(), followers, following))?;
        }
        Ok(value)
    }

    pub fn follow(&mut self, follower: &UserKey, followee: &UserKey) -> Result<bool> {
        let blocked = self.has(follower, EdgeKind::Blocks, followee)?
            || self.has(followee, EdgeKind::Blocks, follower)?;
        if !blocked {
            self.set(follower, EdgeKind::Follows, followee)?;
        }
        Ok(!blocked)
    }

    pub fn block(&mut self, blocker: &UserKey, blocked: &UserKey) -> Result<()> {
        self.set(blocker, EdgeKind::Blocks, blocked)?;
        self.set(blocker, EdgeKind::Unfollowed, blocked)?;
        self.set(blocked, EdgeKind::Unfollowed, blocker)
    }

    /// Puts an edge in the place of its opposite.
    pub fn set(&mut self, from: &UserKey, kind: EdgeKind, to: &UserKey) -> Result<()> {
        self.remove(from, kind.opposite(), to)?;
        self.insert(from, kind, to)
    }

    pub fn purge(&mut self, user: &UserKey, limit: i64) -> Result<Vec<UserKey>> {
        let edges: Vec<_> = self
            .db
            .prepare_cached(
                "SELECT source, kind, target FROM edges WHERE source = ?1 UNION ALL
                 SELECT source, kind, target FROM edges WHERE target = ?1 LIMIT ?2",
            )?
            .query_map((user.as_str(), limit), super::edge)?
            .collect::<Result<_>>()?;
        if edges.is_empty() {
            self.db.execute("DELETE FROM degrees WHERE user = ?", [user.as_str()])?;
        }
        let mut others = Vec::new();
        for (from, kind, to) in edges {
            self.remove(&from, kind, &to)?;
            others.push(if from == *user { to } else { from });
        }
        others.sort_unstable();
        others.dedup();
        Ok(others)
    }

    /// Adds those of the edges whose pair has neither the edge nor its opposite, and counts them.
    pub fn import(&mut self, Edges { from, kind, to }: &Edges) -> Result<u64> {
        let present: HashSet<_> = self
            .db
            .prepare_cached("SELECT target FROM edges WHERE source = ? AND kind IN (?, ?)")?
            .query_map((from.as_str(), code(*kind), code(kind.opposite())), |row| key(row, 0))?
            .collect::<Result<_>>()?;
        let mut added = 0;
        for to in to.iter().filter(|to| !present.contains(to)) {
            match kind {
                EdgeKind::Blocks => self.block(from, to)?,
                _ => self.insert(from, *kind, to)?,
            }
            added += 1;
        }
        Ok(added)
    }

    fn has(&self, from: &UserKey, kind: EdgeKind, to: &UserKey) -> Result<bool> {
        self.db
            .prepare_cached("SELECT 1 FROM edges WHERE source = ? AND kind = ? AND target = ?")?
            .exists((from.as_str(), code(kind), to.as_str()))
    }

    fn insert(&mut self, from: &UserKey, kind: EdgeKind, to: &UserKey) -> Result<()> {
        self.change("INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", (from, kind, to), 1)
    }

    fn remove(&mut self, from: &UserKey, kind: EdgeKind, to: &UserKey) -> Result<()> {
        let sql = "DELETE FROM edges WHERE source = ? AND kind = ? AND target = ?";
        self.change(sql, (from, kind, to), -1)
    }

    fn change(
        &mut self,
        sql: &str,
        (from, kind, to): (&UserKey, EdgeKind, &UserKey),
        step: i64,
    ) -> Result<()> {
        let rows =
            self.db.prepare_cached(sql)?.execute((from.as_str(), code(kind), to.as_str()))?;
        if rows > 0 && kind == EdgeKind::Follows {
            self.degrees.entry(to.clone()).or_default().0 += step;
            self.degrees.entry(from.clone()).or_default().1 += step;
        }
        Ok(())
    }
}
