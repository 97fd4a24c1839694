//! A loopback TCP proxy that can cut replies short and lead to another server.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering::SeqCst},
    },
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::Notify,
};

pub struct Proxy {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    target: AtomicU16,
    cut_percent: AtomicU16,
    hang_up: Notify,
}

impl Proxy {
    pub async fn start(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("an address").port();
        let state = Arc::new(State { target: target.into(), ..State::default() });
        let proxy = Self { port, state: state.clone() };
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, state.clone()));
            }
        });
        proxy
    }

    /// This share of replies ends half way, and the connection with it.
    pub fn cut_percent(&self, percent: u16) {
        self.state.cut_percent.store(percent, SeqCst);
    }

    /// Connections that are open stay where they are.
    pub fn lead_to(&self, port: u16) {
        self.state.target.store(port, SeqCst);
    }

    pub fn hang_up(&self) {
        self.state.hang_up.notify_waiters();
    }
}

async fn relay(mut client: TcpStream, state: Arc<State>) -> io::Result<()> {
    let hung_up = state.hang_up.notified();
    let mut server = TcpStream::connect(("127.0.0.1", state.target.load(SeqCst))).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let replies = async {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = from_server.read(&mut buffer).await?;
            if length == 0 || rand::random_range(0..100) < state.cut_percent.load(SeqCst) {
                return to_client.write_all(&buffer[..length / 2]).await;
            }
            to_client.write_all(&buffer[..length]).await?;
        }
    };
    tokio::select! {
        ended = replies => ended,
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
        () = hung_up => Ok(()),
    }
}
