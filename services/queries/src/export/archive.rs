//! A zip that is sent as it is written.

use std::{
    io::{self, Write},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::mpsc::Sender;
use zip::{
    ZipWriter,
    write::{SimpleFileOptions, StreamWriter},
};

use crate::Result;

pub struct Archive {
    zip: ZipWriter<StreamWriter<Unsent>>,
    unsent: Unsent,
    to: Sender<Bytes>,
    items: u64,
}

#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Archive {
    pub fn new(to: Sender<Bytes>) -> Self {
        let unsent = Unsent::default();
        Self { zip: ZipWriter::new_stream(unsent.clone()), unsent, to, items: 0 }
    }

    pub fn start(&mut self, name: &str, first: &[u8]) -> Result<()> {
        self.items = 0;
        let options = SimpleFileOptions::default().large_file(true);
        self.zip.start_file(name, options).map_err(io::Error::from)?;
        Ok(self.zip.write_all(first)?)
    }

    /// Adds items to a file that is a JSON array.
    pub async fn items(&mut self, items: impl IntoIterator<Item: Serialize>) -> Result<()> {
        let mut json = Vec::new();
        for item in items {
            json.extend(if self.items == 0 { &b"\n"[..] } else { b",\n" });
            serde_json::to_writer(&mut json, &item).map_err(io::Error::from)?;
            self.items += 1;
        }
        self.write(&json).await
    }

    /// Waits while the client is slow, and fails if it has gone.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.zip.write_all(bytes)?;
        self.unsent.send(&self.to).await
    }

    pub async fn finish(self) -> Result<()> {
        self.zip.finish().map_err(io::Error::from)?;
        self.unsent.send(&self.to).await
    }
}

impl Unsent {
    async fn send(&self, to: &Sender<Bytes>) -> Result<()> {
        let bytes = std::mem::take(&mut *self.0.lock());
        if !bytes.is_empty() {
            to.send(bytes.into()).await.map_err(io::Error::other)?;
        }
        Ok(())
    }
}

impl Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
