//! The benchmark's yardstick: a bare actix-web server that sends fixed bytes.
//!
//! `wire BYTES` answers every request with that many bytes, and prints its address as `braid serve`
//! does. It has Braid's allocator, worker count (one per core), scheduling, write buffer and
//! `TCP_NODELAY`, so the gap between the two is Braid's own work.

use actix_web::web::{self, Bytes};
use actix_web::{App, HttpResponse, HttpServer};
use anyhow::Context;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[actix_web::main]
async fn main() -> anyhow::Result<()> {
    let size = std::env::args().nth(1).and_then(|size| size.parse().ok());
    // Static bytes are sent without touching a shared reference count.
    let body: &'static [u8] = vec![b'x'; size.context("usage: wire BYTES")?].leak();
    let answer = move || async move {
        HttpResponse::Ok().content_type("application/json").body(Bytes::from_static(body))
    };
    let server = HttpServer::new(move || {
        braid::scheduling::schedule_as_batch();
        App::new().default_service(web::to(answer))
    })
    .tcp_nodelay(true)
    .h1_write_buffer_size(4096)
    .bind("127.0.0.1:0")?;
    for address in server.addrs() {
        println!("Address: http://{address}");
    }
    Ok(server.run().await?)
}
