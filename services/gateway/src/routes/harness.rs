//! The harness's QR codec and chain validator. They read no data, so they take no view of it.

use std::{sync::LazyLock, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header::{CONTENT_TYPE, HeaderValue},
};
use braid_blockchain::{Bounds, Invalid, Miner};
use braid_settings::ServeSettings;
use tokio::sync::Semaphore;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::http::{Problem, Reply, Worker, parameter};

/// What a thread that serves requests does for a chain. It is enough for `007` 999 times in 1,000.
const IN_PLACE: Bounds = Bounds { bytes: 32 << 10, tries: 4096 };
const MOST_BYTES: usize = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Longer work takes turns on half the cores.
static MINERS: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(std::thread::available_parallelism().map_or(1, |cores| cores.get() / 2).max(1))
});

pub fn add(routes: &mut ServiceConfig) {
    routes.service(qrcode).service(blockchain);
}

pub fn miner(settings: &ServeSettings) -> Miner {
    Miner::new(settings.miner_account, settings.miner_exponent)
}

/// Encode a text in the harness's QR format, or decode a 32×32 picture
///
/// `data` is up to 22 ASCII characters to encode, or 32 words such as `0x66d92b80` to decode.
#[utoipa::path(params(("type" = String, Query, pattern = "^(encode|decode)$"), ("data" = String, Query)), responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/qrcode")]
async fn qrcode(request: HttpRequest) -> Reply {
    let wrong = |cause| Problem::malformed("the query is wrong", cause);
    let convert = match parameter(&request, "type").as_deref() {
        Some(b"encode") => braid_qrcode::encode,
        Some(b"decode") => braid_qrcode::decode,
        _ => return Err(wrong("type must be encode or decode")),
    };
    let data = parameter(&request, "data").ok_or_else(|| wrong("data is missing"))?;
    Ok(text(convert(&data).map_err(|error| Problem::malformed("data is wrong", error))?))
}

/// Validate a toy currency's chain, and mine one more block
///
/// `cc` is URL-safe base64 of zlib of `{"chain", "new_tx", "new_target"}`. The answer's first line is
/// `BRAID_TEAM`. Its second is `{"chain"}`, packed the same way, or `INVALID`.
#[utoipa::path(params(("cc" = Option<String>, Query)), responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/blockchain")]
async fn blockchain(request: HttpRequest) -> Reply {
    let settings = &Worker::of(&request).shared.settings;
    let (packed, miner) = (parameter(&request, "cc").unwrap_or_default(), miner(settings));
    let whole = Bounds { bytes: MOST_BYTES, tries: settings.mining_tries };
    let in_place = Bounds { tries: IN_PLACE.tries.min(whole.tries), ..IN_PLACE };
    let chain = match braid_blockchain::extend(&packed, miner, in_place) {
        Err(Invalid::TooLarge | Invalid::TooHard) => {
            let turn = tokio::time::timeout(LONGEST_WAIT, MINERS.acquire()).await;
            let (turn, packed) = (turn.map_err(|_| Problem::overloaded())?, packed.into_owned());
            let task = tokio::task::spawn_blocking(move || {
                let _turn = turn;
                braid_blockchain::extend(&packed, miner, whole)
            });
            task.await.map_err(Problem::internal)?
        }
        outcome => outcome,
    };
    let chain = chain.inspect_err(|cause| tracing::debug!(%cause, "a chain is invalid"));
    Ok(text([&settings.team, "\n", chain.as_deref().unwrap_or("INVALID")].concat()))
}

fn text(body: String) -> HttpResponse {
    let mut response = HttpResponse::with_body(actix_web::http::StatusCode::OK, body);
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, plain);
    response.map_into_boxed_body()
}
