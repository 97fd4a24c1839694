//! Generated inputs, in one process and on a scheduler with two executors.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Child;
use std::time::Duration;

use braid_tests::{BackEnd, Site};

use crate::fixture::*;

/// One of the cluster's processes, which is killed when dropped.
struct Node {
    process: Child,
    address: String,
    log: PathBuf,
}

impl Node {
    async fn start(site: &Site, arguments: &[&str]) -> Self {
        let free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
        // Ports that the kernel hands out could be taken before the node has them.
        let ports = std::iter::repeat_with(|| rand::random_range(10_000..30_000));
        let port = ports.take(100).find(|&port| free(port) && free(port + 1)).unwrap();
        let (address, log) =
            (format!("127.0.0.1:{port}"), site.folder().join(format!("{port}.log")));
        let mut command = etl(site, arguments);
        command
            .args(["--listen", &address])
            .env("RUST_LOG", "info,ballista_executor=debug")
            .stderr(File::create(&log).unwrap());
        let node = Self { process: command.spawn().unwrap(), address, log };
        for _ in 0..600 {
            if TcpStream::connect(&node.address).is_ok() {
                return node;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("{arguments:?} did not start:\n{}", node.log());
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn dump(site: &Site) -> Vec<(i64, u32, Vec<u8>)> {
    let file = site.folder().join(format!("storage/{}.contacts.db", site.namespace()));
    let db = rusqlite::Connection::open(file).unwrap();
    let mut select = db.prepare("SELECT * FROM contacts ORDER BY 1, 2").unwrap();
    select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

#[tokio::test]
async fn a_cluster_gives_what_one_process_gives() {
    let site = Site::new(BackEnd::Embedded);
    generate(&site, "6000", "50");
    let flags = [&GENERATED[..], &["--report", "report", "--work-dir", "work"]].concat();
    tweets(&site, &flags).unwrap();
    let server = site.serve().await;
    check_generated(&site, &server);
    let (local, local_report) = (dump(&site), read_json(&site, "report"));
    assert!(local.len() > 400);
    let reasons = local_report["files"].to_string();
    for kind in [
        "UTF-8",
        "cut short",
        "delete notice",
        "hashtag",
        "lang",
        "no id",
        "no text",
        "created_at",
        "came earlier",
    ] {
        assert!(reasons.contains(kind), "the archive has no line for: {kind}");
    }
    load(&site, &[reply(1, 1, 2)]);

    let scheduler = Node::start(&site, &["scheduler"]).await;
    let url = format!("df://{}", scheduler.address);
    let executor =
        ["executor", "--scheduler", &url, "--work-dir", "shuffle", "--memory-mib", "128"];
    let executors = [Node::start(&site, &executor).await, Node::start(&site, &executor).await];
    let flags = [&flags[..], &["--scheduler", &url, "--partitions", "4"]].concat();
    tweets(&site, &flags).unwrap();
    assert!(dump(&site) == local);
    for part in ["files", "totals"] {
        assert_eq!(read_json(&site, "report")[part], local_report[part]);
    }
    for log in executors.iter().map(Node::log) {
        assert!(log.contains("Finished task"), "an executor was idle:\n{log}");
        assert!(
            log.contains("SortMergeJoinExec") && !log.contains("HashJoinExec"),
            "joins must spill"
        );
    }

    let real = Site::new(BackEnd::Real);
    generate(&real, "6000", "50");
    tweets(&real, &flags).unwrap();
    check_generated(&real, &real.serve().await);

    // With no repeat and no contact, most tables are empty.
    site.write("lone.json", lines(&[tweet(1, 1, serde_json::json!({}))]));
    tweets(&site, &["--input", "lone.json", "--scheduler", &url, "--partitions", "2"]).unwrap();
    assert!(dump(&site).is_empty());
    crate::h1b::the_manual_s_example_finds_the_truth(&["--scheduler", &url, "--partitions", "2"]);
    crate::h1b::rules::one_case_is_enough(&["--scheduler", &url, "--partitions", "2"]);

    drop(scheduler);
    assert!(tweets(&site, &flags).unwrap_err().contains("no scheduler answers"));
}
