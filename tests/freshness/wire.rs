//! A blocking HTTP connection. Unoptimised, a full client would cost more than the server does.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

pub struct Wire {
    address: String,
    open: Option<(BufReader<TcpStream>, Instant)>,
}

/// A status and a body.
pub type Answer = (u16, String);

impl Wire {
    pub fn new(url: &str) -> Self {
        Self { address: url.trim_start_matches("http://").trim_end_matches('/').into(), open: None }
    }

    /// Sends a call such as `GET /healthz`.
    pub fn send(&mut self, call: &str, token: Option<&str>, body: &str) -> Answer {
        // The server closes connections that lie idle.
        let open = self.open.take().filter(|(_, used)| used.elapsed() < Duration::from_secs(1));
        let mut stream = open.map_or_else(|| self.connect(), |(stream, _)| stream);
        let login = token.map_or(String::new(), |it| format!("Authorization: Bearer {it}\r\n"));
        let request = format!(
            "{call} HTTP/1.1\r\nHost: {}\r\n{login}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.address,
            body.len()
        );
        stream.get_mut().write_all(request.as_bytes()).unwrap();

        let mut line = String::new();
        stream.read_line(&mut line).unwrap();
        let (status, mut length) = (line[9..12].parse().unwrap(), 0);
        while line.len() > 2 {
            line.clear();
            stream.read_line(&mut line).unwrap();
            if let Some(value) = line.strip_prefix("content-length: ") {
                length = value.trim().parse().unwrap();
            }
        }
        let mut body = vec![0; length];
        stream.read_exact(&mut body).unwrap();
        self.open = Some((stream, Instant::now()));
        (status, String::from_utf8(body).unwrap())
    }

    fn connect(&self) -> BufReader<TcpStream> {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        BufReader::new(stream)
    }
}
