//! Connects the workers of all processes.
//!
//! Timely can make the connections, but it then prints to standard output, waits for ever, and
//! does not notice processes that were given different flags.

use std::any::Any;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};

use super::Args;
use crate::engine::stable_hash;

const PATIENCE: Duration = Duration::from_secs(60);

/// An allocator for each of this process's workers, and what keeps their connections open.
pub fn join(args: &Args) -> Result<(Vec<AllocatorBuilder>, Box<dyn Any + Send>)> {
    let (hooks, workers) = (Hooks::default(), args.workers.into());
    let local = ProcessBuilder::new_typed_vector(workers, hooks.refill.clone(), None);
    if args.hosts.is_empty() {
        return Ok((local.into_iter().map(AllocatorBuilder::Process).collect(), Box::new(())));
    }
    let (all, network) =
        initialize_networking_from_sockets(local, connect(args)?, args.process, workers, hooks)?;
    Ok((all.into_iter().map(AllocatorBuilder::Tcp).collect(), Box::new(network)))
}

/// A connection to each other process. Each calls those before it.
fn connect(args: &Args) -> Result<Vec<Option<TcpStream>>> {
    let (hosts, own) = (&args.hosts, args.process);
    let address = hosts.get(own).with_context(|| {
        format!("--process counts from 0, so it must be below the {} of --hosts", hosts.len())
    })?;
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    listener.set_nonblocking(true)?;
    let mut sockets: Vec<_> = hosts.iter().map(|_| None).collect();
    for other in (0..hosts.len()).filter(|&other| other != own) {
        let mut socket = if other < own {
            patiently(|| TcpStream::connect(&hosts[other]))
                .with_context(|| format!("cannot reach process {other} at {}", hosts[other]))?
        } else {
            let called = patiently(|| listener.accept());
            called.ok().context("the other processes of --hosts did not all call within 60 s")?.0
        };
        let place = greet(&mut socket, args)?;
        let is_free = place != own && sockets.get(place).is_some_and(Option::is_none);
        ensure!(is_free, "two processes were given --process {place}");
        sockets[place] = Some(socket);
    }
    Ok(sockets)
}

/// Checks that the other end does the same job, and gives its place.
fn greet(socket: &mut TcpStream, args: &Args) -> Result<usize> {
    let version = env!("CARGO_PKG_VERSION");
    let job = stable_hash((version, args.windowing(), args.lag, args.workers, args.hosts.len()));
    let mut theirs = [[0; 8]; 2];
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket
        .write_all([job, args.process as u64].map(u64::to_be_bytes).as_flattened())
        .and_then(|()| socket.read_exact(theirs.as_flattened_mut()))
        .context("another process connected, but did not answer")?;
    socket.set_read_timeout(None)?;
    let [their_job, place] = theirs.map(u64::from_be_bytes);
    ensure!(
        their_job == job,
        "the process at {} has other flags or is another build: only --process may differ",
        socket.peer_addr()?.ip()
    );
    Ok(place as usize)
}

fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(error)
                if error.kind() != io::ErrorKind::InvalidInput && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(50));
            }
            outcome => return outcome,
        }
    }
}
