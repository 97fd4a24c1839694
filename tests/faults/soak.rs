//! A long run under steady load, with one outage a minute.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::{
    outages::{endure, every_outage},
    world::{Form, World, memory},
};

/// The cache's budget, and as much again.
const MOST_GROWTH_MIB: u64 = 128;

pub async fn memory_stays_level(world: &mut World) {
    let Form::Soak(minutes) = world.form else { unreachable!("only the soak runs this") };
    let resident = || world.servers.each_ref().map(|server| memory(server, "VmRSS"));
    let (started, first) = (Instant::now(), resident());
    println!("minute 0: resident MiB {first:?}");
    for (minute, outage) in (1..=minutes).zip(every_outage().cycle()) {
        endure(world, outage).await;
        sleep_until(started + Duration::from_secs(60 * minute)).await;
        let judged = world.judge().tally().judged;
        println!("minute {minute}: resident MiB {:?}, {judged} requests judged", resident());
    }
    assert!(resident().iter().zip(first).all(|(&last, first)| last < first + MOST_GROWTH_MIB));
}
