//! Redis forgets part of the change log, in each way that it can.

use std::process::Stdio;

use braid_tests::PASSWORD;
use reqwest::Method;
use serde_json::json;

use crate::{
    stack::{Database::Redis, printed, signal},
    world::{World, answer, until},
};

pub async fn a_log_that_loses_entries_gives_no_stale_read(world: &mut World) {
    let redis = Cli(world, world.stack.port(Redis));
    hide_a_write(world, "flushed", || redis.order(&["FLUSHALL"])).await;

    redis.order(&["SAVE"]);
    hide_a_write(world, "restarted from an older dump", || {
        world.stack.signal(Redis, "KILL");
        world.stack.restore(Redis);
    })
    .await;

    for policy in ["noeviction", "allkeys-random"] {
        let limit = |bytes| {
            redis.order(&["CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", bytes]);
        };
        hide_a_write(world, &format!("out of memory, {policy}"), || limit("1")).await;
        limit("0");
    }
}

pub async fn a_failover_gives_no_stale_read(world: &mut World) {
    let stack = &world.stack;
    let (first, second) = (Cli(world, stack.port(Redis)), Cli(world, stack.spare_port()));
    let settings = [
        ("tls-cert-file", stack.tls_file("server.pem")),
        ("tls-key-file", stack.tls_file("server.key")),
        ("tls-ca-cert-file", stack.tls_file("ca.pem")),
        ("tls-auth-clients", "no".into()),
        ("tls-replication", "yes".into()),
        ("repl-diskless-sync-delay", "0".into()),
        ("requirepass", stack.password(Redis)),
        ("masterauth", stack.password(Redis)),
    ];
    let mut command = tokio::process::Command::new(stack.program("redis-server"));
    command.args(["--bind", "127.0.0.1", "--port", "0", "--tls-port", &second.1.to_string()]);
    for (name, value) in &settings {
        first.order(&["CONFIG", "SET", name, value]);
        command.args([&format!("--{name}"), value]);
    }
    command.current_dir(world.site.folder()).stdout(Stdio::null()).kill_on_drop(true);
    let _second = command.spawn().expect("redis-server starts");
    until("the replica answers", async || second.ask(&["PING"]) == "PONG").await;

    // A replica that is promoted early lacks all later entries, as one that lags does.
    second.copy(&first).await;
    second.order(&["REPLICAOF", "NO", "ONE"]);
    hide_a_write(world, "failed over to a replica that lags", || {
        stack.proxy(Redis).lead_to(second.1);
        stack.proxy(Redis).hang_up();
    })
    .await;

    first.copy(&second).await;
    first.order(&["REPLICAOF", "NO", "ONE"]);
    hide_a_write(world, "demoted with its connections open", || {
        second.order(&["REPLICAOF", "127.0.0.1", &first.1.to_string()]);
        stack.proxy(Redis).lead_to(first.1);
    })
    .await;
}

/// One process is paused while the other writes and Redis suffers, so it never sees the write's entry.
async fn hide_a_write(world: &World, fault: &str, inject: impl FnOnce()) {
    let [writer, reader] = &world.servers;
    let witness = writer.log_in("the_witness", PASSWORD).await;
    let write = async |change| {
        let request = || witness.request(Method::PATCH, "/v1/me").json(&change);
        until("a write succeeds", async || world.judge().ask(request(), |_| true).await).await;
    };
    answer(reader, "/v1/users/the_witness").await;
    signal(reader.process.id(), "STOP");
    write(json!({"bio": fault})).await;
    world.note_fault();
    inject();
    signal(reader.process.id(), "CONT");
    for moment in ["at once", "once healthy"] {
        let seen = answer(reader, "/v1/users/the_witness").await;
        assert_eq!(seen["bio"], fault, "a stale read {moment}");
        world.within(&format!("Redis {fault}, writes pass"), world.healthy().await, 5);
    }
}

/// `redis-cli` for the server on a port.
struct Cli<'a>(&'a World, u16);

impl Cli<'_> {
    async fn copy(&self, primary: &Self) {
        self.order(&["REPLICAOF", "127.0.0.1", &primary.1.to_string()]);
        let is_linked = || self.ask(&["INFO", "replication"]).contains("master_link_status:up");
        until("the replica has caught up", async || is_linked()).await;
    }

    fn order(&self, command: &[&str]) {
        assert_eq!(self.ask(command), "OK", "{}", command[0]);
    }

    fn ask(&self, command: &[&str]) -> String {
        let stack = &self.0.stack;
        let output = std::process::Command::new(stack.program("redis-cli"))
            .args(["--tls", "--cacert", &stack.tls_file("ca.pem"), "-p", &self.1.to_string()])
            .args(command)
            .env("REDISCLI_AUTH", stack.password(Redis))
            .output();
        printed(&output.expect("redis-cli runs"))
    }
}
