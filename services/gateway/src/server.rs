//! Starts the HTTP server and the background jobs, and runs them until a signal.

use std::{
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use actix_cors::Cors;
use actix_web::{App, HttpServer, middleware::Condition};
use anyhow::{Context, bail};
use braid_queries::Live;
use braid_replica::Stage;
use braid_settings::ServeSettings;
use futures::future::{join_all, select_all};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use socket2::{Domain, Socket, Type};
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    backend::Backend,
    http::{Shared, Worker, observe},
    routes,
    scheduling::schedule_as_batch,
    service::{Service, Tuning},
};

/// Open connections for each request that may be in progress. Those past it wait in the kernel's queue.
const CONNECTIONS_PER_REQUEST: usize = 16;
/// Longer than a load balancer's usual 60 s, so that it never sends a request on a closing connection.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// The headers of an answer that a page on another origin may read, beyond those that it always can.
const EXPOSED: [&str; 9] = [
    "allow",
    "cachehit",
    "etag",
    "ratelimit",
    "ratelimit-policy",
    "retry-after",
    "server-timing",
    "www-authenticate",
    "x-request-id",
];
/// How long a client may leave an answer unread.
const PATIENCE: Duration = Duration::from_secs(30);
/// A shorter answer is copied behind its headers.
const SEND_UNCOPIED_FROM: usize = 4096;
/// Serving starts after this even if a store is still being tried.
const FIRST_TRY: Duration = Duration::from_secs(20);

/// Serves until SIGTERM or SIGINT, then lets requests in flight finish. `ready` is given the address.
pub async fn serve(
    backend: Backend,
    replicas: PathBuf,
    settings: ServeSettings,
    ready: impl FnOnce(&str),
) -> anyhow::Result<()> {
    let tls = match (&settings.tls_cert, &settings.tls_key) {
        (Some(chain), Some(key)) => Some(tls(chain, key)?),
        (None, None) => None,
        _ => bail!("BRAID_TLS_CERT and BRAID_TLS_KEY go together: set both or neither"),
    };
    if !routes::miner(&settings).can_sign() {
        bail!("BRAID_MINER_EXPONENT is not the private exponent of BRAID_MINER_ACCOUNT");
    }
    let listener = listen(settings.listen).with_context(|| {
        format!("cannot listen on {}; choose another with --listen", settings.listen)
    })?;
    let address =
        format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr()?);
    let _logs = crate::logging::start(settings.log);

    let cache = settings.cache.then_some(settings.cache_mib << 20);
    let login_lifetime = Duration::from_secs(settings.login_seconds.into());
    let service = Service::start(
        backend,
        Tuning {
            replicas,
            cache,
            deadline: settings.deadline(),
            login_lifetime,
            limits: settings.rate_limits.clone(),
            sign_up: settings.sign_up,
            webhook_networks: settings.webhook_networks.clone(),
        },
    );
    let guards = service.guards.clone();
    let mut refused = select_all(guards.iter().map(|guard| Box::pin(guard.refused())));
    tokio::select! {
        biased;
        (refusal, ..) = &mut refused => refusal?,
        _ = tokio::time::timeout(FIRST_TRY, join_all(guards.iter().map(|guard| guard.tried()))) => {}
    }
    tokio::spawn(service.commands.clone().keep_purging());
    tokio::spawn(service.commands.clone().keep_tidying());
    tokio::spawn(service.commands.clone().keep_ending_suspensions());
    tokio::spawn(service.stores.journal.clone().run());
    if settings.streams {
        service.streams.start(Duration::from_secs(settings.webhook_retry_seconds))?;
    }
    let replica = service.replica.clone();
    if settings.password_sweep {
        let (reader, replica, mut views) = (service.reader.clone(), replica.clone(), 0);
        let is_busy = move || {
            std::mem::replace(&mut views, reader.views()) != views
                || replica.status().is_some_and(|status| status.stage != Stage::Ready)
        };
        tokio::spawn(service.commands.clone().keep_wrapping(is_busy));
    }

    let workers = std::thread::available_parallelism().map_or(1, usize::from);
    let descriptors = rlimit::increase_nofile_limit(1 << 20)? as usize;
    let (connections, streams) = share_descriptors(descriptors, &settings);
    let live = Live::start(replica.clone(), service.stores.journal.store.clone(), streams);
    let shared = Arc::new(Shared::new(service, live.clone(), settings));
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let server = HttpServer::new(move || {
        schedule_as_batch();
        let origins = &shared.settings.cors_origins;
        let cors = origins.iter().fold(Cors::default(), |cors, origin| cors.allowed_origin(origin));
        let cors = cors.allow_any_method().allow_any_header().expose_headers(EXPOSED).max_age(3600);
        let worker = Worker::new(shared.clone());
        routes::add_to(App::new(), &shared.settings)
            .app_data(worker.clone())
            .wrap(Condition::new(!origins.is_empty(), cors))
            .wrap_fn(move |request, next| observe(worker.clone(), request, next))
    })
    .workers(workers)
    .max_connections(connections.div_ceil(workers))
    .keep_alive(KEEP_ALIVE)
    .tcp_nodelay(true)
    .h1_write_buffer_size(SEND_UNCOPIED_FROM)
    .shutdown_signal(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        live.close();
    });
    let server = match tls {
        Some(tls) => server.listen_rustls_0_23(listener, tls),
        None => server.listen(listener),
    }?
    .run();
    ready(&address);
    tokio::select! {
        (refusal, ..) = refused => refusal?,
        stopped = server => stopped?,
    }
    if let Err(error) = replica.close().await {
        tracing::warn!(%error, "the replica could not be synced, and will not outlive a restart of the machine");
    }
    Ok(())
}

/// How many connections may be open, and how many of them may be streams. Some descriptors are left for the
/// databases and for long answers' files, and some connections for requests.
fn share_descriptors(descriptors: usize, settings: &ServeSettings) -> (usize, usize) {
    let available = descriptors - (descriptors / 2).min(4096);
    let requests = (CONNECTIONS_PER_REQUEST * settings.max_requests as usize).max(1024);
    let streams = (settings.max_streams as usize).min(available - requests.min(available / 4));
    ((requests + streams).min(available), streams)
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    // Connections inherit this. actix-web has no timeout for a client that stops reading.
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(PATIENCE))?;
    socket.bind(&address.into())?;
    socket.listen(4096)?;
    Ok(socket.into())
}

fn tls(chain: &Path, key: &Path) -> anyhow::Result<rustls::ServerConfig> {
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read BRAID_TLS_CERT, {}", chain.display()))?;
    let key = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("cannot read BRAID_TLS_KEY, {}", key.display()))?;
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?;
    let config = builder.with_no_client_auth().with_single_cert(certificates, key);
    config.context("BRAID_TLS_CERT and BRAID_TLS_KEY are not a certificate and its key")
}
