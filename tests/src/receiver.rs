//! An endpoint for webhooks, on loopback.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU16, Ordering::SeqCst},
};

use reqwest::header::{HeaderMap, HeaderName};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    status: Arc<AtomicU16>,
    requests: Arc<Mutex<Vec<Received>>>,
}

#[derive(Clone, Debug)]
pub struct Received {
    /// The request's first line.
    pub start: String,
    pub headers: HeaderMap,
    pub body: String,
    /// What it was answered.
    pub status: u16,
}

impl Receiver {
    /// The status that leaves a request unanswered.
    pub const HANG: u16 = 0;

    pub async fn start(status: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}/hook", listener.local_addr().expect("an address"));
        let receiver = Self { url, status: Arc::new(status.into()), requests: Arc::default() };
        let this = receiver.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(this.clone().serve(BufReader::new(stream)));
            }
        });
        receiver
    }

    pub fn answer(&self, status: u16) {
        self.status.store(status, SeqCst);
    }

    pub fn requests(&self) -> Vec<Received> {
        self.requests.lock().expect("the requests").clone()
    }

    /// The messages that it has taken, each once, as a receiver that goes by their ids has them.
    pub fn messages(&self) -> Vec<Value> {
        let mut messages = Vec::<Value>::new();
        for request in self.requests().iter().filter(|request| request.status == 204) {
            let message: Value = serde_json::from_str(&request.body).expect("the body is JSON");
            if messages.iter().all(|earlier| earlier["id"] != message["id"]) {
                messages.push(message);
            }
        }
        messages
    }

    async fn serve(self, mut stream: BufReader<TcpStream>) -> Option<()> {
        loop {
            let mut lines = (&mut stream).lines();
            let (start, mut headers) = (lines.next_line().await.ok()??, HeaderMap::new());
            while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
                headers.insert(name.parse::<HeaderName>().ok()?, value.parse().ok()?);
            }
            let length =
                headers.get("content-length").and_then(|it| it.to_str().ok()?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).await.ok()?;
            let (body, status) = (String::from_utf8(body).ok()?, self.status.load(SeqCst));
            self.requests.lock().ok()?.push(Received { start, headers, body, status });
            if status != Self::HANG {
                let head =
                    format!("HTTP/1.1 {status} X\r\nlocation: /moved\r\ncontent-length: 0\r\n\r\n");
                stream.write_all(head.as_bytes()).await.ok()?;
            }
        }
    }
}
