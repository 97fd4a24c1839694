//! More clients at once than a process should serve.

use braid_tests::{Api, PASSWORD};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    data::{self, FANS, any_fan, length},
    judge::{Judge, Window},
    operations::{check_log, metric},
    stack::Database,
    world::{World, memory},
};

pub async fn too_many_requests_are_turned_away(world: &mut World) {
    let server = world.site.with("BRAID_MAX_REQUESTS", 32).serve().await;
    let before = memory(&server, "VmRSS");
    let window = crowd(world, 320, async |judge| {
        for _ in 0..5 {
            let request = server.request(Method::GET, &format!("/task4?id={}", any_fan()));
            judge.ask(request, data::is_fans_timeline).await;
        }
    })
    .await;
    assert!(window.right > 0 && window.overloaded > 0);
    world.within("slowest answer", window.slowest, 2);
    assert!(memory(&server, "VmHWM") < before + 100);
}

pub async fn a_crowd_at_a_frozen_store_leaves_few_log_lines(world: &mut World) {
    let server = &world.servers[0];
    world.stack.signal(Database::MongoDb, "STOP");
    let window = crowd(world, 300, async |judge| {
        let fan = any_fan();
        let request = server.request(Method::GET, &format!("/v1/users/{fan}/posts"));
        judge.ask(request, |page| page["items"][0]["author"]["name"] == fan).await;
    })
    .await;
    world.stack.restore(Database::MongoDb);
    assert!(window.blamed[Database::MongoDb as usize] > 0);
    world.within("slowest answer", window.slowest, 2);
    world.within("healthy again", world.healthy().await, 5);
    check_log(&server.log(), &world.secrets());
}

pub async fn a_cold_famous_user_is_fetched_once(world: &mut World) {
    // The calls are counted, so none may time out and be made again.
    let site = world.site.with("BRAID_DEADLINE_MS", 30_000);
    let mut calls = Vec::new();
    for readers in [1, 1000] {
        let server = site.serve().await;
        let before = store_calls(&server).await;
        let is_right = |page: &Value| length(&page["items"]) == Some(30);
        let window = crowd(world, readers, async |judge| {
            let get = |path| server.request(Method::GET, path);
            judge.ask(get("/v1/users/the_famous"), |user| user["follower_count"] == FANS).await;
            judge.ask(get("/v1/users/the_famous/followers"), is_right).await;
            judge.ask(get("/v1/users/the_famous/posts"), is_right).await;
        })
        .await;
        assert_eq!(window.right, 3 * readers);
        calls.push(store_calls(&server).await - before);
        println!("  {readers} readers: {} calls to Neo4j and MongoDB", calls[calls.len() - 1]);
    }
    // The background jobs make a few calls of their own.
    assert!(calls[1] <= calls[0] + 3.0);
}

pub async fn logins_do_not_stall_timelines(world: &mut World) {
    let server = &world.servers[0];
    let before = memory(server, "VmRSS");
    world.judge().window();
    let window = crowd(world, 300, async |judge| {
        let login = json!({"name": any_fan(), "password": PASSWORD});
        let request = server.request(Method::POST, "/v1/sessions").json(&login);
        judge.ask(request, |session| session["token"].is_string()).await;
    })
    .await;
    let others = world.judge().window();
    assert!(window.right > 0 && others.right > 0);
    world.within("slowest answer to others", others.slowest, 2);
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    assert!(memory(server, "VmRSS") < before + 100 + 20 * cores);
}

/// Runs clients all at once, and gives what they saw apart from the steady load.
async fn crowd(world: &World, clients: usize, client: impl AsyncFn(&Judge)) -> Window {
    let judge = Judge::default();
    world.note_fault();
    join_all((0..clients).map(|_| client(&judge))).await;
    let (seen, mut totals) = (std::mem::take(&mut *judge.tally()), world.judge().tally());
    totals.judged += seen.judged;
    totals.wrong.extend(seen.wrong);
    println!("  {clients} clients: {:.2?}", seen.window);
    seen.window
}

/// MySQL is left out, because it is asked for purges every second.
async fn store_calls(server: &Api) -> f64 {
    let text = server.get("/metrics").await.text();
    let name = |store| format!("braid_store_call_duration_seconds_count{{store=\"{store}\"");
    let stores = [Database::Neo4j, Database::MongoDb];
    stores.iter().map(|store| metric(&text, &name(store.engine()))).sum()
}
