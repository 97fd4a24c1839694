//! The tail in Redis: a counter, and each recent batch under the counter's key and its count.
//!
//! Redis refuses a script for lack of memory only at its first write, and never for `DEL`. So the
//! scripts below that must work on a full server delete something first.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use braid_store::{Namespace, Server, Store, StoreError, StoreResult};
use bytes::Bytes;
use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, FromRedisValue, IntoConnectionInfo,
    Pipeline, RedisError, TlsCertificates, aio::MultiplexedConnection, cmd, io::tcp::TcpSettings,
    pipe,
};
use secrecy::ExposeSecret;

use crate::{Batch, Draw, Drawn, Tail, TailReader};

/// Short enough that a read which finds Redis frozen still has time to ask the databases.
const TIMEOUT: Duration = Duration::from_secs(1);
const KEEP_SECONDS: u64 = 60;
const CHECK_ROLE_EVERY: Duration = Duration::from_millis(500);
/// Past these, readers ask the journal, so that no one call holds Redis up.
const MOST_BATCH_BYTES: usize = 1 << 20;
const MOST_BATCHES_READ: u64 = 2000;
const MOST_BYTES_READ: usize = 8 << 20;

const REPLACE: &str = "redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], ARGV[1])";

/// Takes a first count, and gives the counter.
const START: &str = "local count = redis.call('GET', KEYS[1])
if count then return count end
redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], ARGV[1])
return ARGV[1]";

/// Takes a first count, a batch or nothing, and its life.
const PUBLISH: &str = "local count = string.format('%.0f', (redis.call('GET', KEYS[1]) or ARGV[1]) + 1)
local key = KEYS[1] .. count
if ARGV[2] == '' or redis.pcall('SET', key, ARGV[2], 'EX', ARGV[3]).err then redis.call('DEL', key) end
redis.call('SET', KEYS[1], count)";

/// Takes a count, and the most batches and bytes to give.
const SINCE: &str = "local count = redis.call('GET', KEYS[1])
local gap, room, batches = count and count - ARGV[1], tonumber(ARGV[3]), {}
if not gap or gap < 0 or gap > tonumber(ARGV[2]) then return {count, false} end
for i = 1, gap do
  batches[i] = redis.call('GET', KEYS[1] .. string.format('%.0f', ARGV[1] + i))
  if not batches[i] or #batches[i] > room then return {count, false} end
  room = room - #batches[i]
end
return {count, batches}";

/// A bucket's level is its key's time to live, so no clock is compared and an idle bucket takes no memory.
/// Takes a cost, the highest level, and a receipt and its life. Gives nothing if Redis refuses the write.
const DRAW: &str = "local level, receipt = math.max(redis.call('PTTL', KEYS[1]), 0), KEYS[1] .. ARGV[3]
if ARGV[3] ~= '' and redis.call('EXISTS', receipt) == 1 then return {level, 1} end
local new = level + ARGV[1]
if new == level or new > level and new > tonumber(ARGV[2]) then return {level, 0} end
if redis.pcall('SET', KEYS[1], 1, 'PX', string.format('%.0f', math.max(new, 1))).err then return false end
if ARGV[3] ~= '' then redis.call('SET', receipt, 1, 'EX', ARGV[4]) end
return {level, 0}";

pub struct RedisTail {
    client: Client,
    ns: Namespace,
    counter: String,
    shared: Mutex<Option<MultiplexedConnection>>,
}

impl RedisTail {
    pub fn new(server: &Server) -> StoreResult<Self> {
        let refused = |error| {
            StoreError::Refused(format!("BRAID_REDIS_URL or BRAID_CA_FILE is not usable: {error}"))
        };
        let info = server
            .url
            .expose_secret()
            .into_connection_info()
            .map_err(|error| refused(error.to_string()))?;
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match &server.ca_file {
            Some(file) if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) => {
                let root_cert =
                    Some(std::fs::read(file).map_err(|error| refused(error.to_string()))?);
                Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert })
            }
            _ => Client::open(info),
        };
        let ns = &server.namespace;
        Ok(Self {
            client: client.map_err(|error| refused(error.to_string()))?,
            ns: ns.clone(),
            counter: format!("{ns}:2:{{tail}}"),
            shared: Mutex::new(None),
        })
    }

    async fn connect(&self) -> StoreResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        self.client.get_multiplexed_async_connection_with_config(&config).await.map_err(unavailable)
    }

    /// Sends commands on the connection that writers share. A repeat of one costs at most a draw.
    async fn query<T: FromRedisValue>(&self, commands: &Pipeline) -> StoreResult<T> {
        let shared = self.shared.lock().clone();
        if let Some(mut connection) = shared {
            match commands.query_async(&mut connection).await {
                Ok(value) => return Ok(value),
                Err(error) => {
                    self.shared.lock().take();
                    if error.is_timeout() {
                        return Err(unavailable(error));
                    }
                }
            }
        }
        let mut connection = self.connect().await?;
        let value = commands.query_async(&mut connection).await.map_err(unavailable)?;
        *self.shared.lock() = Some(connection);
        Ok(value)
    }

    /// Deletes the keys that start with `prefix`, but for `keep`.
    async fn delete_all(&self, prefix: &str, keep: &str) -> StoreResult<()> {
        let mut cursor = 0;
        loop {
            let mut scan = pipe();
            scan.cmd("SCAN").arg(cursor).arg("MATCH").arg(format!("{prefix}*"));
            let ((next, mut keys),): ((u64, Vec<Vec<u8>>),) =
                self.query(scan.arg("COUNT").arg(1000)).await?;
            keys.retain(|key| key != keep.as_bytes());
            if !keys.is_empty() {
                self.query::<()>(pipe().del(keys).ignore()).await?;
            }
            cursor = next;
            if cursor == 0 {
                return Ok(());
            }
        }
    }

    /// Processes of the first release read a hash before each write, and refuse the write if that
    /// fails. This puts a string in its place, and deletes their other keys, which hold posts' text.
    async fn shut_out_first_release(&self) -> StoreResult<()> {
        let prefix = format!("{}:1:", self.ns);
        let state = format!("{prefix}{{log}}:state");
        // Unlike `GET`, `MGET` takes a key of any type.
        let (found,): (Vec<Option<String>>,) = self.query(pipe().cmd("MGET").arg(&state)).await?;
        if found != [Some("closed".into())] {
            self.query::<()>(&replace(&state, "closing")).await?;
            self.delete_all(&prefix, &state).await?;
            self.query::<()>(&replace(&state, "closed")).await?;
        }
        Ok(())
    }

    fn probe_key(&self) -> String {
        format!("{}:2:probe", self.ns)
    }

    fn page_key(&self, name: &str) -> String {
        format!("{}:2:page:{name}", self.ns)
    }
}

#[async_trait]
impl Store for RedisTail {
    fn engine(&self) -> &'static str {
        "Redis"
    }

    async fn prepare(&self) -> StoreResult<()> {
        self.shut_out_first_release().await?;
        self.reader().await?.count().await.map(drop)
    }

    async fn ping(&self) -> StoreResult<()> {
        let (info,): (String,) = self.query(pipe().add_command(role())).await?;
        require_primary(&info).inspect_err(|_| *self.shared.lock() = None)
    }

    /// Redis can answer everything else while it refuses writes, so only a write tells.
    async fn check_writable(&self) -> StoreResult<()> {
        self.query(pipe().set(self.probe_key(), 1).ignore()).await
    }

    async fn erase(&self) -> StoreResult<()> {
        self.delete_all(&format!("{}:", self.ns), "").await
    }
}

#[async_trait]
impl Tail for RedisTail {
    async fn publish(&self, batch: Option<Batch>) -> StoreResult<()> {
        let json = batch.and_then(|batch| serde_json::to_vec(&batch).ok());
        let json = json.filter(|json| json.len() <= MOST_BATCH_BYTES).unwrap_or_default();
        let mut publish = eval(PUBLISH, &self.counter);
        publish.arg(first_count()).arg(json).arg(KEEP_SECONDS);
        self.query(pipe().add_command(publish).ignore()).await
    }

    async fn check_publishable(&self) -> StoreResult<()> {
        self.query(&replace(&self.probe_key(), "1")).await
    }

    async fn reader(&self) -> StoreResult<Box<dyn TailReader>> {
        let (connection, counter) = (self.connect().await?, self.counter.clone());
        let mut reader = Reader { connection, counter, role_checked: None };
        // Not `PING`, which a server that cannot save refuses.
        reader.ask::<()>(Cmd::exists(&self.counter)).await?;
        Ok(Box::new(reader))
    }

    async fn keep_page(&self, name: String, page: Vec<u8>) -> StoreResult<()> {
        // A full server refuses the page, which costs nothing but another process's time.
        let key = self.page_key(&name);
        self.query(pipe().ignore_errors().set_ex(key, page, KEEP_SECONDS).ignore()).await
    }

    async fn page(&self, name: String) -> StoreResult<Option<Bytes>> {
        let (page,): (Option<Vec<u8>>,) = self.query(pipe().get(self.page_key(&name))).await?;
        Ok(page.map(Bytes::from))
    }

    async fn draw(&self, Draw { bucket, cost, most, receipt }: Draw) -> StoreResult<Option<Drawn>> {
        let mut draw = eval(DRAW, &format!("{}:2:limit:{{{bucket}}}", self.ns));
        draw.arg(cost)
            .arg(most)
            .arg(receipt.unwrap_or_default())
            .arg(Draw::RECEIPTS_LAST.as_secs());
        let (drawn,): (Option<(i64, bool)>,) = self.query(pipe().add_command(draw)).await?;
        Ok(drawn.map(|(level, has_paid)| Drawn { level, has_paid }))
    }
}

struct Reader {
    connection: MultiplexedConnection,
    counter: String,
    role_checked: Option<Instant>,
}

#[async_trait]
impl TailReader for Reader {
    async fn count(&mut self) -> StoreResult<u64> {
        if let Some(count) = self.ask(Cmd::get(&self.counter)).await? {
            return Ok(count);
        }
        let mut start = eval(START, &self.counter);
        start.arg(first_count());
        self.ask(start).await
    }

    async fn since(&mut self, after: u64) -> StoreResult<(u64, Option<Vec<Batch>>)> {
        let mut since = eval(SINCE, &self.counter);
        since.arg(after).arg(MOST_BATCHES_READ).arg(MOST_BYTES_READ);
        let (Some(count), batches) = self.ask::<(_, Option<Vec<Vec<u8>>>)>(since).await? else {
            return Ok((self.count().await?, None));
        };
        let parse = |json: Vec<u8>| serde_json::from_slice(&json).ok();
        Ok((count, batches.and_then(|batches| batches.into_iter().map(parse).collect())))
    }
}

impl Reader {
    /// A primary that is made a replica keeps its clients, so now and then its role is asked too.
    async fn ask<T: FromRedisValue>(&mut self, command: Cmd) -> StoreResult<T> {
        if self.role_checked.is_some_and(|time| time.elapsed() < CHECK_ROLE_EVERY) {
            return command.query_async(&mut self.connection).await.map_err(unavailable);
        }
        let asked = Instant::now();
        let (reply, info): (T, String) = (pipe().add_command(command).add_command(role()))
            .query_async(&mut self.connection)
            .await
            .map_err(unavailable)?;
        require_primary(&info)?;
        self.role_checked = Some(asked);
        Ok(reply)
    }
}

/// Lua's numbers are exact up to twice this.
fn first_count() -> u64 {
    rand::random_range(0..1 << 52)
}

fn eval(script: &str, key: &str) -> Cmd {
    let mut eval = cmd("EVAL");
    eval.arg(script).arg(1).arg(key);
    eval
}

/// A `SET` that a full server takes.
fn replace(key: &str, value: &str) -> Pipeline {
    let mut commands = pipe();
    commands.add_command(eval(REPLACE, key)).arg(value).ignore();
    commands
}

fn role() -> Cmd {
    let mut info = cmd("INFO");
    info.arg("replication");
    info
}

/// A replica may lag, so it cannot say what has changed.
fn require_primary(info: &str) -> StoreResult<()> {
    if info.lines().any(|line| line == "role:master") {
        return Ok(());
    }
    Err(StoreError::Unavailable("the server is a replica, not the primary".into()))
}

fn unavailable(error: RedisError) -> StoreError {
    StoreError::Unavailable(error.to_string())
}
