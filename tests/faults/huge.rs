//! A user whose lists are too long to hold in memory.

use std::time::Instant;

use serde_json::Value;

use crate::{
    data::{comment, length, user},
    world::{Form, World, answer, memory},
};

/// What serving may add to a process's resident memory, however long the lists are.
const MOST_MIB: u64 = 128;

pub async fn a_huge_user_is_served_in_bounded_memory(world: &mut World) {
    let count = if world.form == Form::Full { 1_000_000 } else { 25_000 };
    let name = |number: usize| format!("many_{number:07}");
    let started = Instant::now();
    world.site.import(
        &(0..count).map(|n| user(&name(n))).chain([user("the_giant")]).collect::<String>(),
        &(0..count).map(|n| format!("the_giant,{}\n", name(n))).collect::<String>(),
        &(0..count).map(|n| comment(&format!("t1_giant_{n}"), "the_giant", n)).collect::<String>(),
    );
    println!("  {count} followers and comments imported in {:.1?}", started.elapsed());

    let server = world.site.with("BRAID_CACHE_MIB", 16).serve().await;
    let before = memory(&server, "VmRSS");
    world.load.targets.lock().expect("the targets")[0] = braid_tests::Api::clone(&server);
    world.note_fault();
    world.judge().window();
    let is_follower = |place, item: &Value| item["name"] == name(place);
    for (task, list) in [(2, "followers"), (3, "comments"), (4, "followers")] {
        let started = Instant::now();
        let reply = server.get(&format!("/task{task}?id=the_giant")).await;
        println!("  task {task}: {} MiB in {:.1?}", reply.bytes.len() >> 20, started.elapsed());
        let body = if reply.status == 503 && world.form == Form::Short {
            answer(&server, &format!("/task{task}?id=the_giant")).await
        } else {
            reply.expect(200)
        };
        assert_eq!(length(&body[list]), Some(count));
        for (place, item) in body[list].as_array().into_iter().flatten().enumerate() {
            assert!(is_follower(place, item) || item["ups"] == count - 1 - place, "{item}");
        }
    }
    let (mut cursor, started) = (String::new(), Instant::now());
    for page in 0..5 {
        let path = format!("/v1/users/the_giant/followers?limit=100{cursor}");
        let body = answer(&server, &path).await;
        assert!((0..100).all(|place| is_follower(100 * page + place, &body["items"][place])));
        cursor = format!("&cursor={}", body["next_cursor"].as_str().expect("another page"));
    }
    world.within("a page of followers", started.elapsed() / 5, 2);

    let (others, peak) = (world.judge().window(), memory(&server, "VmHWM"));
    world.load.targets.lock().expect("the targets")[0] = braid_tests::Api::clone(&world.servers[0]);
    world.judge().tally().stopping = true;
    drop(server);
    world.replaced().await;
    println!("  resident memory: {before} MiB before, {peak} MiB at most; others: {others:.2?}");
    assert!(peak < before + MOST_MIB && others.right > 0);
    world.within("slowest answer to others", others.slowest, 2);
}
