//! `/qrcode`, `/blockchain` and `braid qr`. The rules themselves are tested in their crates.

use std::io::Write;

use base64::{Engine, engine::general_purpose::URL_SAFE};
use braid_tests::{Api, BackEnd, Server, Site};
use flate2::{Compression, write::ZlibEncoder};
use serde_json::json;

use crate::fixture::*;

const CC_TEAM: &str = "0x66d92b800x5bc76d830x121a7fa60x51c111870x3a5f3ca30x8be36a130xedb223a0xfc8e98780x33bf50de0x2e8709700x545a2d0f0xecef7ae0x461175cd0xff132a";
const PICTURE: &str = "0x99092ebb0x8f2be6500x337d481c0x3702ee180xa8f232330x9c1b63520xcfc491e0x26678dce0x4fe030980x21f61dcc0x3c8406b00x331e40b30xa456fcce0x701cd05a0xc83494a00xf9acd3730xce1b83180xf4edbe530x7bfdef450x32fe69930x54c47b410xe65fe55d0x97a61df40xaec645a60xe4d249ce0x5eae11e70xc7f970aa0xdf8340f80x2d89e7b50xde246cb60x658205df0x23cd149e";

/// A request for the harness's first block, with `padding` spaces after its JSON.
fn chain(target: &str, padding: usize) -> String {
    let reward = json!({"time": "1582520400000000000", "recv": 895456882897_u64, "amt": 500000000, "hash": "4b277860"});
    let block = json!({"all_tx": [reward], "id": 0, "pow": "0", "target": "1", "hash": "07c98747"});
    let request = json!({"chain": [block], "new_tx": [], "new_target": target});
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    write!(zlib, "{request}{}", " ".repeat(padding)).unwrap();
    format!("/blockchain?cc={}", URL_SAFE.encode(zlib.finish().unwrap()))
}

async fn text(server: &Api, path: &str) -> String {
    let reply = server.get(path).await;
    assert_eq!(reply.status, 200, "{}", reply.text());
    assert_eq!(reply.header("content-type"), Some("text/plain; charset=utf-8"));
    reply.text()
}

#[tokio::test]
async fn texts_are_encoded_and_decoded_or_refused_with_the_cause() {
    let server = Site::new(BackEnd::Embedded).serve().await;
    for query in [
        "type=encode&data=CC+Team",
        "data=CC%20Team&type=encode",
        "metadata=a&data2=b&&data=CC+%54eam&data=c&type=encode",
    ] {
        assert_eq!(text(&server, &format!("/qrcode?{query}")).await, CC_TEAM);
    }
    assert_eq!(text(&server, &format!("/qrcode?type=decode&data={PICTURE}")).await, "Braid");
    for (query, cause) in [
        (format!("type=encode&data={}", "a".repeat(23)), "too long"),
        ("type=encode&data=%ff".into(), "not ASCII"),
        ("type=encode".into(), "data is missing"),
        ("type=draw&data=a".into(), "encode or decode"),
        (format!("type=decode&data={CC_TEAM}"), "this has 14"),
        (format!("type=decode&data={}", "0x0".repeat(32)), "no symbol"),
    ] {
        let reply = server.get(&format!("/qrcode?{query}")).await;
        reply.refused(400, "malformed");
        assert!(reply.text().contains(cause), "{}", reply.text());
    }
}

#[test]
fn the_shell_does_the_same_and_draws() {
    let site = Site::new(BackEnd::Embedded);
    assert_eq!(site.line(&["qr", "encode", "CC Team"]), CC_TEAM);
    assert_eq!(site.line(&["qr", "decode", PICTURE]), "Braid");
    assert_eq!(site.line(&["qr", "decode", CC_TEAM]), "CC Team");
    let drawn = site.run(&["qr", "encode", "--draw", "CC Team"]);
    assert!(drawn.starts_with("██████████████  ") && drawn.lines().nth(21) == Some(CC_TEAM));
    assert_eq!(site.run(&["qr", "decode", "--draw", PICTURE]).lines().nth(32), Some("Braid"));
    assert!(site.fail(&["qr", "encode", "é"]).contains("not ASCII"));
}

#[tokio::test]
async fn braid_check_grades_both_and_sees_another_miner_or_team() {
    let site = Site::new(BackEnd::Embedded).with("BRAID_TEAM", "plait,7");
    let swapped = site.with("BRAID_MINER_ACCOUNT", 343710770439_u64);
    assert!(swapped.fail(&["serve", "--listen", "127.0.0.1:0"]).contains("BRAID_MINER_EXPONENT"));
    let swapped = swapped.with("BRAID_MINER_EXPONENT", 1097844002039_u64);
    let server = swapped.serve().await;
    let check = ["check", "--url", &server.url, "--sample", "12", "--seed", "1", "--team"];
    let report = swapped.run(&[&check[..], &["plait,7"]].concat());
    assert!(report.contains("/qrcode: 100% (72 of 72)\n/blockchain: 100% (24 of 24)"), "{report}");
    let report = site.fail(&[&check[..], &["plait,7", "--blockchain"]].concat());
    assert!(report.contains("/blockchain: 50%") && !report.contains("/qrcode"), "{report}");
    let report = swapped.fail(&[&check[..], &["other"]].concat());
    assert!(report.contains("/qrcode: 100%") && report.contains("/blockchain: 0%"), "{report}");
}

#[tokio::test]
async fn work_past_a_bound_is_invalid_and_below_it_is_done() {
    let server = Site::new(BackEnd::Embedded).with("BRAID_MINING_TRIES", 30_000).serve().await;
    let mined = text(&server, &chain("007", 0)).await;
    assert!(mined.starts_with("braid\neA"), "{mined}");
    assert_eq!(text(&server, &chain("007", 1_000_000)).await, mined);
    let long = format!("{}&more={}", chain("007", 0), "a".repeat(60_000));
    assert_eq!(text(&server, &long).await, mined);
    // Its pow is 14,633, which is past what is tried in place.
    assert!(text(&server, &chain("0004", 0)).await.starts_with("braid\neA"));
    let refused = [chain("007", 1 << 20), chain("0", 0), chain("00000001", 0)];
    for path in refused.iter().map(String::as_str).chain(["/blockchain", "/blockchain?cc=%ff"]) {
        assert_eq!(text(&server, path).await, "braid\nINVALID");
    }
}

#[tokio::test]
async fn timelines_and_easy_chains_are_answered_while_hard_ones_are_mined() {
    let server = Site::new(BackEnd::Embedded).with("BRAID_MINING_TRIES", u32::MAX).serve().await;
    let ann = server.sign_up("ann").await;
    // More than there are workers, and each needs billions of tries.
    let mut miners = tokio::task::JoinSet::new();
    for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
        let (api, path) = (Api::new(&server.url), chain("00000001", 0));
        miners.spawn(async move { api.get(&path).await.status });
    }
    for _ in 0..10 {
        ann.on(&Api::new(&server.url)).get("/v1/me/timeline").await.expect(200);
        assert!(text(&server, &chain("1", 0)).await.starts_with("braid\neA"));
    }
    // On a slow machine, some may have waited too long for their turn.
    while let Some(status) = miners.try_join_next() {
        assert_eq!(status.unwrap(), 503);
    }
    assert!(!miners.is_empty());
}

#[tokio::test]
async fn neither_needs_a_database() {
    let site = Site::new(BackEnd::Real);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let schemes =
        [("MYSQL", "mysql"), ("NEO4J", "bolt"), ("MONGODB", "mongodb"), ("REDIS", "redis")];
    let cut_off = schemes.iter().fold(site, |site, (name, scheme)| {
        let database = if *scheme == "mysql" { "/braid" } else { "" };
        site.with(&format!("BRAID_{name}_URL"), format!("{scheme}://a:b@{closed}{database}"))
    });
    let server = Server::start(&cut_off);
    assert_eq!(server.get("/readyz").await.status, 503);
    assert_eq!(text(&server, "/qrcode?type=encode&data=CC+Team").await, CC_TEAM);
    assert!(text(&server, &chain("1", 0)).await.starts_with("braid\neA"));
}

#[tokio::test]
async fn both_go_with_the_task_routes() {
    let server = Site::new(BackEnd::Embedded).with("BRAID_TASK_ROUTES", "off").serve().await;
    let description = server.get("/openapi.json").await.text();
    for path in ["/qrcode", "/blockchain"] {
        server.get(path).await.refused(404, "no_such_route");
        assert!(!description.contains(path));
    }
}
