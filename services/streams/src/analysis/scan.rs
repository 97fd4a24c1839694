//! The same rules in batch, over what the databases hold.

use std::io;

use braid_commands::Actor;
use braid_dataflow::{Analysis, FlagChange, history_start};
use braid_domain::{Event, Links, Pair, now_micros};
use braid_graph::{EdgeKind, Edges};
use braid_sorter::Sorter;
use itertools::Itertools;
use tokio::sync::mpsc;

use super::acts::time_of;
use crate::{Result, Streams, call, shapes};

const ROWS_AT_ONCE: usize = 2000;
const SORTED_IN_MEMORY: usize = 100_000;
const GRAPH_WITHIN: std::time::Duration = std::time::Duration::from_hours(6);

pub struct Scanned {
    pub acts: u64,
    /// The rule, subject and start of each flag, and whether it was not stored before.
    pub flags: Vec<(String, bool)>,
}

/// The events from some time on, to be read in the order of their times.
struct History {
    from: i64,
    events: Sorter<(i64, Vec<u8>)>,
}

impl Streams {
    /// Stores the flags that end at or after `since`, in epoch microseconds.
    pub async fn scan(&self, since: i64) -> Result<Scanned> {
        self.commands.log(&Actor::SHELL, "scan", &shapes::time(since), "").await?;
        let (from, events) =
            (history_start(since), Sorter::new(std::env::temp_dir(), SORTED_IN_MEMORY));
        let mut history = History { from, events };
        self.read_posts(&mut history).await?;
        self.read_follows(&mut history).await?;
        let (sorted, mut analysis) = (history.events.finish().map_err(file)?, Analysis::new(from));
        for chunk in &sorted.iter().chunks(ROWS_AT_ONCE) {
            let events = chunk.map(|row| Ok(serde_json::from_slice(&row?.1)?));
            let events = events.collect::<io::Result<Vec<Event>>>().map_err(file)?;
            let context = self.context(&events.iter().collect_vec(), &[]).await?;
            analysis.push(events.iter().flat_map(|it| context.acts(it)).collect(), now_micros());
        }
        let mut flags = Vec::new();
        for change in analysis.finish() {
            if let FlagChange::Raised(flag) = &change
                && flag.end >= since
            {
                let (rule, subject) = (flag.rule.name(), crate::model::subject(flag));
                let line = format!("{} {rule} {subject}", shapes::time(flag.start));
                flags.push((line, self.store_change(change).await?));
            }
        }
        flags.sort();
        Ok(Scanned { acts: sorted.len(), flags })
    }

    async fn read_posts(&self, history: &mut History) -> Result<()> {
        let (store, limit, mut after) = (&self.stores.posts, ROWS_AT_ONCE, None);
        while let posts @ [.., last] = &call!(store, scan_posts(after, limit))?[..] {
            after = Some(last.post.id.clone());
            for stored in posts {
                history.add(Some(time_of(&stored.post)), || Event::Post(stored.clone()))?;
            }
        }
        let mut after = None;
        while let votes @ [.., last] = &call!(store, scan_votes(after, limit))?[..] {
            after = Some(last.value.clone());
            for vote in votes {
                history.add(vote.value.at, || Event::Vote(vote.clone()))?;
            }
        }
        Ok(())
    }

    async fn read_follows(&self, history: &mut History) -> Result<()> {
        let (sender, mut chunks) = mpsc::channel::<Vec<Edges>>(2);
        let scan =
            self.stores.graph.call_within(GRAPH_WITHIN, |it| async move { it.scan(sender).await });
        let take = async move {
            while let Some(chunk) = chunks.recv().await {
                for edges in chunk.into_iter().filter(|it| it.kind == EdgeKind::Follows) {
                    for (to, at) in edges.times {
                        let link =
                            Links { follows: true, followed_at: Some(at), ..Links::default() };
                        let (users, links) = ([edges.from.clone(), to], [link, Links::default()]);
                        history
                            .add(Some(at), || Event::Pair(Pair { users, links, revision: 0 }))?;
                    }
                }
            }
            Result::Ok(())
        };
        let (scanned, taken) = tokio::join!(scan, take);
        taken.and(Ok(scanned?))
    }
}

impl History {
    fn add(&mut self, time: Option<i64>, event: impl FnOnce() -> Event) -> Result<()> {
        let Some(time) = time.filter(|&time| time >= self.from) else { return Ok(()) };
        let json = serde_json::to_vec(&event()).map_err(|error| file(error.into()))?;
        Ok(self.events.push((time, json)).map_err(file)?)
    }
}

fn file(error: io::Error) -> braid_queries::Error {
    error.into()
}
