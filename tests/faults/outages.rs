//! One database at a time is killed, frozen or cut off, and then restored.

use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;
use tokio::time::sleep;

use crate::{
    data::{self, any_fan},
    stack::Database::{self, MongoDb, MySql, Neo4j, Redis},
    world::{Form, World, answer, until},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Killed,
    Frozen,
    Cut,
}

pub fn every_outage() -> impl Iterator<Item = (Database, Way)> + Clone {
    let ways = [Way::Frozen, Way::Cut, Way::Killed];
    ways.into_iter().flat_map(|way| Database::ALL.map(|database| (database, way)))
}

pub async fn each_store_fails_alone_and_returns(world: &mut World) {
    // These two take the longest to start again.
    let is_slow = |outage| matches!(outage, (Neo4j | MySql, Way::Killed));
    for outage in every_outage().filter(|&outage| world.form == Form::Full || !is_slow(outage)) {
        endure(world, outage).await;
    }
}

pub async fn endure(world: &World, (database, way): (Database, Way)) {
    let name = format!("{} {way:?}", database.engine());
    let warm = &world.load.fixed[2].0;
    answer(&world.servers[0], warm).await;
    world.note_fault();
    world.judge().window();
    match way {
        Way::Killed => world.stack.signal(database, "KILL"),
        Way::Frozen => world.stack.signal(database, "STOP"),
        Way::Cut => {
            // At first most replies get through, so that calls are cut at every stage.
            world.stack.proxy(database).cut_percent(10);
            sleep(Duration::from_secs(if world.form == Form::Short { 1 } else { 5 })).await;
            world.stack.proxy(database).cut_percent(100);
        }
    }
    for server in &world.servers {
        until("/readyz names the store", async || {
            let reply = server.get("/readyz").await;
            reply.status == 503
                && reply.json()["stores"][database.role()]
                    == json!({"engine": database.engine(), "up": false})
        })
        .await;
    }
    until("a 503 names the store", async || {
        world.judge().tally().window.blamed[database as usize] > 0
    })
    .await;
    the_rest_carries_on(world, database, warm).await;
    if world.form != Form::Short {
        sleep(Duration::from_secs(5)).await;
    }

    let window = world.judge().window();
    world.stack.restore(database);
    let recovery = world.healthy().await;
    println!("  {name}: {} right, 503s by store {:?}", window.right, window.blamed);
    world.within(&format!("{name}, slowest answer"), window.slowest, 2);
    world.within(&format!("{name}, healthy again"), recovery, 5);
}

async fn the_rest_carries_on(world: &World, broken: Database, warm: &str) {
    let (server, fan) = (&world.servers[0], any_fan());
    // With MySQL down, "no contacts" would be a guess.
    let unseen = rand::random::<u64>();
    let contacts =
        server.get(&format!("/twitter?user_id={unseen}&type=both&phrase=a&hashtag=b")).await;
    assert_eq!(contacts.status, if broken == MySql { 503 } else { 200 });
    match broken {
        // Every answer shows accounts, so only what is cached can do without them.
        MySql => assert_eq!(answer(server, warm).await, world.load.fixed[2].1),
        Neo4j => {
            let comments = answer(server, &format!("/task3?id={fan}")).await;
            assert_eq!(comments["comments"][0]["uid"], fan);
        }
        MongoDb => {
            let following = 1 + usize::from(fan < data::fan(data::STAR_FANS));
            assert_eq!(
                answer(server, &format!("/v1/users/{fan}")).await["following_count"],
                following
            );
        }
        Redis => {
            let started = Instant::now();
            for _ in 0..20 {
                let timeline = answer(server, &format!("/task4?id={}", any_fan())).await;
                assert!(data::is_fans_timeline(&timeline));
            }
            // Waiting for Redis would cost each a second.
            world.within("20 reads without Redis", started.elapsed(), 4);
            let write = world.load.writers[0].user.on(server).request(Method::PATCH, "/v1/me");
            let write = write.json(&json!({"bio": "never stored"}));
            assert!(!world.judge().ask(write, |_| true).await, "a write got past a lost log");
        }
    }
}
