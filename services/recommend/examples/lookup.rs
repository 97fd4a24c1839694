//! The benchmark's yardstick for uncached reads: how many bare primary-key look-ups MySQL answers
//! in a second, prepared and on 32 connections.
//!
//!     BRAID_MYSQL_URL=… lookup SECONDS < user-ids

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mysql_async::{Conn, OptsBuilder, prelude::Queryable};
use tokio::task::JoinSet;

const CONNECTIONS: usize = 32;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let seconds: u64 = std::env::args().nth(1).ok_or("give the seconds to run for")?.parse()?;
    let ids = std::io::read_to_string(std::io::stdin())?;
    let ids: Arc<[u64]> = ids.lines().map(str::parse).collect::<Result<_, _>>()?;
    let url = mysql_async::Opts::from_url(&std::env::var("BRAID_MYSQL_URL")?)?;
    let mut connections = Vec::new();
    for _ in 0..CONNECTIONS {
        connections
            .push(Conn::new(OptsBuilder::from_opts(url.clone()).prefer_socket(false)).await?);
    }
    let (end, mut tasks) = (Instant::now() + Duration::from_secs(seconds), JoinSet::new());
    for (first, mut db) in connections.into_iter().enumerate() {
        let ids = ids.clone();
        tasks.spawn(async move {
            let select =
                db.prep("SELECT piece FROM braid_contacts WHERE user_id = ? AND piece = 0").await?;
            let mut found = 0;
            for &id in ids.iter().cycle().skip(first).step_by(CONNECTIONS) {
                if Instant::now() >= end {
                    break;
                }
                found += u64::from(db.exec_first::<u32, _, _>(&select, (id,)).await?.is_some());
            }
            mysql_async::Result::Ok(found)
        });
    }
    let found: u64 = tasks.join_all().await.into_iter().sum::<Result<_, _>>()?;
    println!("{}", found / seconds);
    Ok(())
}
