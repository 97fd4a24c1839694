//! Sends an answer: unchanged, compressed or whole, with where its time went.

use std::{
    fmt::Write,
    hash::Hash,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use actix_web::{
    HttpMessage, HttpResponse,
    body::{BodySize, BoxBody, MessageBody, SizedStream},
    http::{
        StatusCode,
        header::{self, AcceptEncoding, Encoding, HeaderName, HeaderValue},
    },
};
use braid_queries::{Answer, Content, Error, Page};
use bytes::Bytes;

use super::{Call, Problem, Reply};

/// A shorter answer fits in a packet as it is.
const COMPRESS_FROM: u64 = 1024;
const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

impl<C> Call<C> {
    /// Makes a read, and sends its answer.
    pub async fn send_page(&self, page: impl Page + Hash) -> Reply {
        let answer = match self.shared().settings.cache {
            true => self.view.page(page).await,
            false => Box::pin(self.without_cache(page)).await,
        };
        self.send(answer?).await
    }

    /// The same for a read that is not worth keeping.
    pub async fn send_uncached(&self, page: impl Page) -> Reply {
        self.send(self.without_cache(page).await?).await
    }

    async fn without_cache(&self, page: impl Page) -> Result<Answer, Error> {
        match self.view.uncached(page.clone()).await {
            Err(Error::NoReplica) => self.worker.replica_view().await.uncached(page).await,
            answer => answer,
        }
    }

    /// The answer to a read.
    pub async fn send(&self, answer: Answer) -> Reply {
        let etag = etag(&answer);
        let mut known = self
            .request
            .headers()
            .get_all(header::IF_NONE_MATCH)
            .filter_map(|tags| tags.to_str().ok());
        let mut response = if known.any(|tags| tags.contains(&etag[2..]) || tags == "*") {
            HttpResponse::new(StatusCode::NOT_MODIFIED)
        } else if answer.content.length() >= COMPRESS_FROM && self.takes_gzip() {
            let mut response = json(StatusCode::OK, self.view.gzip(&answer).await?);
            response
                .headers_mut()
                .insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            response
        } else {
            json(StatusCode::OK, answer.content)
        };
        let headers = response.headers_mut();
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-cache"));
        headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        headers.insert(header::ETAG, value(etag));
        headers.insert(SERVER_TIMING, value(self.timing()));
        Ok(response)
    }

    /// The answer to a write or a login, which no cache may keep and which tells nothing of timing.
    pub fn send_once(&self, status: StatusCode, answer: Answer) -> Reply {
        let etag = answer.revision.map(|_| value(etag(&answer)));
        let mut response = json(status, answer.content);
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if let Some(etag) = etag {
            response.headers_mut().insert(header::ETAG, etag);
        }
        Ok(response)
    }

    /// The same for an answer that is no query's.
    pub fn send_json(&self, status: StatusCode, body: &impl serde::Serialize) -> Reply {
        self.send_once(
            status,
            self.view.answer_of(serde_json::to_vec(body).map_err(Problem::internal)?),
        )
    }

    pub fn done(&self) -> Reply {
        Ok(HttpResponse::new(StatusCode::NO_CONTENT))
    }

    fn takes_gzip(&self) -> bool {
        self.request.headers().contains_key(header::ACCEPT_ENCODING)
            && self.request.get_header::<AcceptEncoding>().is_some_and(|accepted| {
                accepted.negotiate([Encoding::gzip(), Encoding::identity()].iter())
                    == Some(Encoding::gzip())
            })
    }

    fn timing(&self) -> String {
        let waits = self.view.waits();
        let mut text = String::with_capacity(40 + 40 * waits.len());
        text.push_str(match self.view.was_cached() {
            None => "cache;desc=off, ",
            Some(true) => "cache;desc=hit, ",
            Some(false) => "cache;desc=miss, ",
        });
        let millis =
            |time: std::time::Duration| (time.as_millis() as u64, time.subsec_micros() % 1000);
        for wait in waits {
            let (whole, part) = millis(wait.time);
            let _ = write!(text, "{};desc={};dur={whole}.{part:03}, ", wait.role, wait.engine);
        }
        let (whole, part) = millis(self.arrived.elapsed());
        let _ = write!(text, "total;dur={whole}.{part:03}");
        text
    }
}

/// It is weak, so that it stands for the compressed form too. The revision is for `If-Match`.
fn etag(Answer { hash, revision, .. }: &Answer) -> String {
    let mut digits = [0; 32];
    hex::encode_to_slice(hash.to_be_bytes(), &mut digits).expect("two digits for each byte");
    let (mut buffer, hash) = (itoa::Buffer::new(), str::from_utf8(&digits).unwrap_or_default());
    let [dash, revision] = revision.map_or(["", ""], |revision| ["-", buffer.format(revision)]);
    ["W/\"", hash, dash, revision, "\""].concat()
}

/// A header value from text that Braid wrote, which is always visible ASCII.
pub(super) fn value(text: String) -> HeaderValue {
    HeaderValue::try_from(text).unwrap_or(HeaderValue::from_static(""))
}

fn json(status: StatusCode, content: Content) -> HttpResponse {
    let body = match content {
        Content::Bytes(_) => BoxBody::new(Pieces { content, sent: 0 }),
        Content::File(_, length) => {
            let pieces = futures::stream::try_unfold(0, move |sent| {
                let content = content.clone();
                async move {
                    let piece = tokio::task::spawn_blocking(move || content.piece(sent)).await??;
                    let sent = sent + piece.len() as u64;
                    io::Result::Ok((!piece.is_empty()).then_some((piece, sent)))
                }
            });
            BoxBody::new(SizedStream::new(length, pieces))
        }
    };
    let mut response = HttpResponse::with_body(status, body);
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// An answer in memory. actix-web may copy what it is given into the connection's buffer, so it is given a piece at a time.
struct Pieces {
    content: Content,
    sent: u64,
}

impl MessageBody for Pieces {
    type Error = io::Error;

    fn size(&self) -> BodySize {
        BodySize::Sized(self.content.length())
    }

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        let piece = (self.sent < self.content.length()).then(|| self.content.piece(self.sent));
        Poll::Ready(piece.map(|piece| piece.inspect(|piece| self.sent += piece.len() as u64)))
    }
}
