//! Settings from flags, then the environment, then a TOML file, all checked at start.
//!
//! Each setting is declared once, as a flag. A file's values become the flags' defaults, so every
//! source goes through the same parser.

mod environment;
mod file;
mod storage;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use braid_domain::{LimitSetting, SignUpMode};
use braid_store::Namespace;
use clap::{ArgAction::Set, Args, ValueEnum, builder::BoolishValueParser, value_parser};
pub use file::with_file_defaults;
use ipnet::IpNet;
use secrecy::SecretString;
pub use storage::{Key, Servers, Storage};

/// What every command that uses storage needs.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Storage")]
pub struct Settings {
    /// A TOML file of settings, named as the flags are but with underscores
    #[arg(long, env = "BRAID_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// mysql://user:password@host:port/database
    #[arg(long, env = "BRAID_MYSQL_URL", value_name = "URL", hide_env_values = true)]
    pub mysql_url: Option<SecretString>,
    /// bolt://user:password@host:port
    #[arg(long, env = "BRAID_NEO4J_URL", value_name = "URL", hide_env_values = true)]
    pub neo4j_url: Option<SecretString>,
    /// mongodb://user:password@host:port/database
    #[arg(long, env = "BRAID_MONGODB_URL", value_name = "URL", hide_env_values = true)]
    pub mongodb_url: Option<SecretString>,
    /// redis://:password@host:port
    #[arg(long, env = "BRAID_REDIS_URL", value_name = "URL", hide_env_values = true)]
    pub redis_url: Option<SecretString>,
    /// The server's key, which passwords are stored under
    #[arg(long, env = "BRAID_SECRET", value_name = "KEY", hide_env_values = true)]
    pub secret: Option<SecretString>,
    /// PEM certificates for database connections to trust, in place of the public roots
    #[arg(long, env = "BRAID_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// The folder of the replica and the embedded databases [default: braid in your data directory]
    #[arg(long, env = "BRAID_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// The prefix of every table, label, collection and key
    #[arg(long, env = "BRAID_NAMESPACE", default_value = "braid")]
    pub namespace: Namespace,
}

/// What a server needs besides.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Serving")]
pub struct ServeSettings {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "BRAID_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
    /// A PEM certificate chain, to serve HTTPS
    #[arg(long, env = "BRAID_TLS_CERT", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "BRAID_TLS_KEY", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// off sends every read that the databases can answer to them
    #[arg(long, env = "BRAID_CACHE", value_name = "on|off", default_value = "on", action = Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub cache: bool,
    /// The budget of the cache of finished pages
    #[arg(long, env = "BRAID_CACHE_MIB", value_name = "MIB", default_value_t = 1024, value_parser = value_parser!(u64).range(1..=1 << 20))]
    pub cache_mib: u64,
    /// How long a request waits for each call to a database
    #[arg(long, env = "BRAID_DEADLINE_MS", value_name = "MS", default_value_t = 2000, value_parser = value_parser!(u64).range(100..=600_000))]
    pub deadline_ms: u64,
    /// Requests in progress at once; more get 503
    #[arg(long, env = "BRAID_MAX_REQUESTS", value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    pub max_requests: u32,
    /// Streams of live events that may be open at once; more get 503
    #[arg(long, env = "BRAID_MAX_STREAMS", value_name = "N", default_value_t = 20_000)]
    pub max_streams: u32,
    /// How long a token lasts
    #[arg(long, env = "BRAID_LOGIN_SECONDS", value_name = "SECONDS", default_value_t = 30 * 86_400, value_parser = value_parser!(u32).range(1..))]
    pub login_seconds: u32,
    /// Who may make an account
    #[arg(long, env = "BRAID_SIGN_UP", value_name = "open|invite|closed", default_value = "open")]
    pub sign_up: SignUpMode,
    /// off lifts the limits on writes; post=60/3 allows 60 posts at once and then one every 3 seconds. Commas go between
    #[arg(
        long,
        env = "BRAID_RATE_LIMITS",
        value_name = "LIMITS",
        default_value = "on",
        value_delimiter = ','
    )]
    pub rate_limits: Vec<LimitSetting>,
    /// off removes the five task routes, /qrcode and /blockchain
    #[arg(long, env = "BRAID_TASK_ROUTES", value_name = "on|off", default_value = "on", action = Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub task_routes: bool,
    /// The first line of every answer of /twitter and /blockchain, such as name,id
    #[arg(long, env = "BRAID_TEAM", value_name = "TEXT", default_value = "braid", value_parser = one_line)]
    pub team: String,
    /// The account that /blockchain mines for
    #[arg(
        long,
        env = "BRAID_MINER_ACCOUNT",
        value_name = "N",
        default_value_t = 1_097_844_002_039
    )]
    pub miner_account: u64,
    /// That account's private exponent
    #[arg(
        long,
        env = "BRAID_MINER_EXPONENT",
        hide_env_values = true,
        value_name = "N",
        default_value_t = 343_710_770_439
    )]
    pub miner_exponent: u64,
    /// How many values of pow /blockchain tries before it gives up
    #[arg(long, env = "BRAID_MINING_TRIES", value_name = "N", default_value_t = 10_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    pub mining_tries: u32,
    /// off leaves imported passwords unwrapped until their first login
    #[arg(long, env = "BRAID_PASSWORD_SWEEP", value_name = "on|off", default_value = "on", action = Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub password_sweep: bool,
    /// off runs no trends or fraud rules in this process, and leaves webhooks to others
    #[arg(long, env = "BRAID_STREAMS", value_name = "on|off", default_value = "on", action = Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub streams: bool,
    /// Private addresses or networks that webhooks may lead to, with commas between
    #[arg(long, env = "BRAID_WEBHOOK_NETWORKS", value_name = "NETWORKS", value_delimiter = ',', value_parser = network)]
    pub webhook_networks: Vec<IpNet>,
    /// How long a webhook's message is tried before it becomes a dead letter
    #[arg(long, env = "BRAID_WEBHOOK_RETRY_SECONDS", value_name = "SECONDS", default_value_t = 3600, value_parser = value_parser!(u64).range(..=12 * 3600))]
    pub webhook_retry_seconds: u64,
    /// Origins whose pages may call the API, such as https://app.example, with commas between
    #[arg(long, env = "BRAID_CORS_ORIGINS", value_name = "ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<String>,
    /// Addresses or networks whose X-Forwarded-For is believed, with commas between
    #[arg(long, env = "BRAID_TRUSTED_PROXIES", value_name = "NETWORKS", value_delimiter = ',', value_parser = network)]
    pub trusted_proxies: Vec<IpNet>,
    /// The bearer token that opens /metrics
    #[arg(long, env = "BRAID_METRICS_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub metrics_token: Option<SecretString>,
    /// The least severe events to log; debug logs every request
    #[arg(long, env = "BRAID_LOG", value_name = "LEVEL", default_value = "info")]
    pub log: LogLevel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

impl ServeSettings {
    pub fn deadline(&self) -> Duration {
        Duration::from_millis(self.deadline_ms)
    }
}

/// Tries a value on its flag's parser. Left to the full parse, a refusal would name only the flag,
/// and not the variable or key that the value came from.
fn check(flag: &clap::Arg, value: impl AsRef<std::ffi::OsStr>) -> anyhow::Result<()> {
    let mut argument =
        std::ffi::OsString::from(format!("--{}=", flag.get_long().unwrap_or_default()));
    argument.push(value);
    let alone =
        clap::Command::new("braid").no_binary_name(true).disable_help_flag(true).arg(flag.clone());
    let refusal = |error: clap::Error| {
        anyhow::anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end())
    };
    alone.try_get_matches_from([argument]).map(drop).map_err(refusal)
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(text)
        .map_err(|error| format!("{error}; give HOST:PORT"))?;
    found.next().ok_or_else(|| "the host has no address".into())
}

fn one_line(text: &str) -> Result<String, &'static str> {
    if text.contains(['\n', '\r']) { Err("it must be one line") } else { Ok(text.into()) }
}

fn origin(text: &str) -> Result<String, &'static str> {
    url::Url::parse(text.trim())
        .ok()
        .filter(|url| url.origin().is_tuple() && url.path() == "/" && !text.contains('*'))
        .map(|url| url.origin().ascii_serialization())
        .ok_or("an origin is a scheme and a host, such as https://app.example")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<std::net::IpAddr>().map(IpNet::from))
        .map_err(|_| "give an address, or a network such as 10.0.0.0/24")
}
