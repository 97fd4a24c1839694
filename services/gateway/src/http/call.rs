//! The extractor of every API route: a request that has been read, let in and given its view of the data.

use std::{
    borrow::Cow,
    net::{IpAddr, SocketAddr},
    rc::Rc,
    time::{Duration, Instant},
};

use actix_web::{
    FromRequest, HttpRequest,
    body::{BodyStream, to_bytes_limited},
    dev::Payload,
    http::{Method, header},
};
use braid_commands::{Client, Commands, IfMatch};
use braid_domain::{PostId, UserKey};
use braid_queries::{Error, View};
use bytes::Bytes;
use futures::future::LocalBoxFuture;
use ipnet::IpNet;
use memchr::{memchr, memchr_iter, memchr2};
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use super::{Caller, Problem, Shared, Worker, limits};

/// The longest post, with every character escaped as a surrogate pair, fits.
const MOST_BODY_BYTES: usize = 128 << 10;
const BODY_WITHIN: Duration = Duration::from_secs(10);
const MOST_URL_BYTES: usize = 8 << 10;

/// `C` says who may call. It is a [`Caller`].
pub struct Call<C> {
    pub caller: C,
    pub request: HttpRequest,
    pub view: View,
    pub arrived: Instant,
    pub worker: Rc<Worker>,
    body: Bytes,
    _admission: OwnedSemaphorePermit,
}

impl<C: Caller> FromRequest for Call<C> {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move {
            if request.path().len() + request.query_string().len() > MOST_URL_BYTES {
                return Err(Problem::url_too_long());
            }
            // The body comes first, so that a slow client holds no admission.
            let body = if matches!(payload, Payload::None) {
                Bytes::new()
            } else {
                Box::pin(read(&request, payload)).await?
            };
            let worker = Worker::of(&request).clone();
            let _admission = worker
                .shared
                .admissions
                .clone()
                .try_acquire_owned()
                .map_err(|_| Problem::overloaded())?;
            let (arrived, view) = (Instant::now(), worker.view().await);
            let commands = &worker.shared.service.commands;
            let caller = C::find(&request, commands, &view).await?;
            if request.method() != Method::GET {
                Box::pin(limits::charge(commands, &request, caller.login(), &body)).await?;
            }
            Ok(Self { caller, request, view, arrived, worker, body, _admission })
        })
    }
}

async fn read(request: &HttpRequest, payload: Payload) -> Result<Bytes, Problem> {
    let declared = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared > Some(MOST_BODY_BYTES) {
        return Err(Problem::body_too_large());
    }
    let body = tokio::time::timeout(
        BODY_WITHIN,
        to_bytes_limited(BodyStream::new(payload), MOST_BODY_BYTES),
    )
    .await;
    let body =
        body.map_err(|_| Problem::body_too_slow())?.map_err(|_| Problem::body_too_large())?;
    body.map_err(|error| Problem::malformed("the body is broken", error))
}

impl<C> Call<C> {
    pub fn commands(&self) -> &Commands {
        &self.worker.shared.service.commands
    }

    pub fn streams(&self) -> &braid_streams::Streams {
        &self.worker.shared.service.streams
    }

    pub fn shared(&self) -> &Shared {
        &self.worker.shared
    }

    /// Moves the view past the request's own write.
    pub async fn catch_up(&mut self) {
        self.view = self.worker.view().await;
    }

    pub fn has_body(&self) -> bool {
        !self.body.is_empty()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_json::from_slice(&self.body).map_err(|error| match error.classify() {
            serde_json::error::Category::Data => Problem::invalid(error),
            _ => Problem::malformed("the body is not JSON", error),
        })
    }

    /// The same for a body that may be left out.
    pub fn json_or_default<T: DeserializeOwned + Default>(&self) -> Result<T, Problem> {
        if self.has_body() { self.json() } else { Ok(T::default()) }
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        serde_urlencoded::from_str(self.request.query_string())
            .map_err(|error| Problem::malformed("the query is wrong", error))
    }

    /// The first parameter of a name, or nothing, as exact bytes: a password must not be mended into UTF-8.
    pub fn parameter(&self, name: &str) -> Cow<'_, [u8]> {
        parameter(&self.request, name).unwrap_or_default()
    }

    /// As [`Self::parameter`], but as text.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.parameter(name)).into_owned()
    }

    /// The one variable part of the path.
    pub fn path(&self) -> Result<String, Problem> {
        self.request
            .match_info()
            .load()
            .map_err(|error| Problem::malformed("the path is wrong", error))
    }

    pub fn path_user(&self) -> Result<UserKey, Problem> {
        Ok(UserKey::parse(&self.path()?).map_err(|_| Error::NoUser)?)
    }

    pub fn path_post(&self) -> Result<PostId, Problem> {
        Ok(PostId::parse(&self.path()?).map_err(|_| Error::NoPost)?)
    }

    /// The revisions in `If-Match`. A tag ends in one, and any other tag matches nothing.
    pub fn if_match(&self) -> IfMatch {
        let lines = self.request.headers().get_all(header::IF_MATCH);
        let tags: Vec<_> = lines
            .flat_map(|line| line.to_str().unwrap_or_default().split(',').map(str::trim))
            .collect();
        if tags.is_empty() || tags.contains(&"*") {
            return IfMatch::Any;
        }
        IfMatch::OneOf(
            tags.iter()
                .filter_map(|tag| tag.trim_matches('"').split_once('-')?.1.parse().ok())
                .collect(),
        )
    }

    pub fn client(&self) -> Client {
        let peer = self.request.peer_addr().unwrap_or(([127, 0, 0, 1], 0).into());
        let lines = self.request.headers().get_all("x-forwarded-for");
        let hops: Vec<_> =
            lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b',')).collect();
        client(peer, &hops, &self.worker.shared.settings.trusted_proxies)
    }
}

/// The first parameter of a name, as exact bytes.
pub fn parameter<'a>(request: &'a HttpRequest, name: &str) -> Option<Cow<'a, [u8]>> {
    let query = request.query_string().as_bytes();
    let mut starts = [0].into_iter().chain(memchr_iter(b'&', query).map(|at| at + 1));
    let rest =
        starts.find_map(|at| query[at..].strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    let value = &rest[..memchr(b'&', rest).unwrap_or(rest.len())];
    if memchr2(b'+', b'%', value).is_none() {
        return Some(value.into());
    }
    let spaced = Vec::from_iter(value.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }));
    let mut decoded = Vec::with_capacity(spaced.len());
    decoded.extend(percent_decode(&spaced));
    Some(decoded.into())
}

/// Walks back from the peer through `X-Forwarded-For`, for as long as each address is a trusted proxy.
fn client(peer: SocketAddr, hops: &[&[u8]], proxies: &[IpNet]) -> Client {
    let is_proxy = |address: IpAddr| proxies.iter().any(|network| network.contains(&address));
    let mut address = peer.ip().to_canonical();
    for hop in hops.iter().rev() {
        let hop = String::from_utf8_lossy(hop);
        match hop
            .trim()
            .parse()
            .or_else(|_| hop.trim().parse().map(|with_port: SocketAddr| with_port.ip()))
        {
            Ok(earlier) if is_proxy(address) => address = IpAddr::to_canonical(&earlier),
            _ => break,
        }
    }
    Client { address, shared: address.is_loopback() || is_proxy(address), port: peer.port() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forwarded_addresses_count_only_from_trusted_proxies() {
        let seen = |peer: &str, hops: &str| {
            let hops: Vec<_> = hops.split(',').map(str::as_bytes).collect();
            let client = client(
                SocketAddr::new(peer.parse().unwrap(), 0),
                &hops,
                &["10.0.0.0/8".parse().unwrap()],
            );
            (client.address.to_string(), client.shared)
        };
        assert_eq!(seen("192.0.2.1", "198.51.100.1"), ("192.0.2.1".into(), false));
        assert_eq!(seen("127.0.0.1", "198.51.100.1"), ("127.0.0.1".into(), true));
        assert_eq!(
            seen("::ffff:10.0.0.1", "203.0.113.9, 198.51.100.1:4711, 10.0.0.2"),
            ("198.51.100.1".into(), false)
        );
        assert_eq!(seen("10.0.0.1", "203.0.113.9, nonsense"), ("10.0.0.1".into(), true));
    }
}
