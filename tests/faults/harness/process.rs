//! Starting a `braid` process, and looking at it from outside.

use std::{collections::HashMap, process::Command, time::Duration};

use braid_tests::{Api, Server, Site};
use serde_json::Value;
use tokio::{sync::oneshot, time::sleep};

use super::cleanup::tied;

pub fn start(site: &Site) -> Server {
    Server::start_by(site, tied(site.command(&[])))
}

pub async fn serve(site: &Site) -> Server {
    let server = start(site);
    server.ready().await;
    server
}

pub fn signal(pid: u32, name: &str) {
    let sent = Command::new("bash").args(["-c", &format!("kill -{name} {pid}")]).status();
    assert!(sent.expect("bash runs").success(), "process {pid} is gone");
}

/// How far its replica is.
pub async fn stage(server: &Api) -> Value {
    server.get("/readyz").await.json()["replica"]["stage"].take()
}

/// The value of the first series that starts so.
pub async fn metric(server: &Api, start: &str) -> f64 {
    let text = server.get("/metrics").await.text();
    let line = text.lines().find(|line| line.starts_with(start));
    let value = line.and_then(|line| line.rsplit(' ').next()?.parse().ok());
    value.unwrap_or_else(|| panic!("{start} is not in:\n{text}"))
}

/// Resident memory in MiB that is not backed by a file, as the mapped replica is.
pub fn memory(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).expect("it is alive");
    let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    field.and_then(|kib| kib.split_whitespace().next()?.parse::<u64>().ok()).expect("a size") >> 10
}

/// Does some work, and gives the most that a process's [`memory`] rose meanwhile.
pub async fn added_memory<T>(server: &Server, work: impl Future<Output = T>) -> (T, u64) {
    let (pid, (working, ended)) = (server.process.id(), oneshot::channel::<()>());
    let before = memory(pid);
    let peak = tokio::spawn(async move {
        let mut peak = before;
        while !working.is_closed() {
            peak = peak.max(memory(pid));
            sleep(Duration::from_millis(10)).await;
        }
        peak
    });
    let result = work.await;
    drop(ended);
    (result, peak.await.expect("the process is alive") - before)
}

/// A log is JSON after the line that names the storage, holds no secret, and is not flooded by a store.
pub fn check_log(log: &str, secrets: &[String]) {
    let mut failed_calls = HashMap::<_, usize>::new();
    assert_eq!(secrets.iter().find(|&secret| log.contains(secret)), None, "a secret is logged");
    // The last line may be unfinished.
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    for line in lines.skip_while(|line| !line.starts_with('{')) {
        let entry: Value =
            serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        assert!(entry["message"] != "request" || entry["request_id"].is_string(), "{line}");
        if entry["message"] == "a call failed" {
            let second = format!("{:.20}", entry["timestamp"].to_string());
            *failed_calls.entry((second, entry["store"].to_string())).or_default() += 1;
        }
    }
    // MySQL has four roles, each with a line a second, and their seconds are not the clock's.
    assert!(failed_calls.values().all(|&lines| lines <= 8), "a flood: {failed_calls:?}");
}
