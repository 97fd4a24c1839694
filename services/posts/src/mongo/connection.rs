//! Turns the settings into a client, on first use, since `mongodb+srv` needs a DNS look-up.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use braid_store::{Server, StoreError, StoreResult};
use mongodb::{
    Client, Database,
    options::{ClientOptions, ConnectionString, ReadPreference, Tls},
};
use rustls::{
    RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;

use super::error::classify;

pub struct Connection {
    /// What the server calls this client. It names the database and the namespace.
    pub name: String,
    url: ConnectionString,
    ca_file: Option<PathBuf>,
    database: OnceCell<Database>,
}

impl Connection {
    pub fn new(server: &Server) -> StoreResult<Self> {
        // The driver's own message may quote the URL.
        let url = ConnectionString::parse(server.url.expose_secret()).map_err(|_| bad_url())?;
        server.ca_file.as_deref().map(check_ca_file).transpose()?;
        let name = format!("braid {}.{}", database_name(&url), server.namespace);
        Ok(Self { name, url, ca_file: server.ca_file.clone(), database: OnceCell::new() })
    }

    pub async fn database(&self) -> StoreResult<&Database> {
        self.database.get_or_try_init(|| Box::pin(self.open())).await
    }

    async fn open(&self) -> StoreResult<Database> {
        let refuse = |error: mongodb::error::Error| match *error.kind {
            mongodb::error::ErrorKind::InvalidArgument { .. } => bad_url(),
            _ => classify(error),
        };
        let mut options = ClientOptions::parse(self.url.clone()).await.map_err(refuse)?;
        // Freshness and durability are not the URL's to weaken: each write names its own concern.
        options.selection_criteria = Some(ReadPreference::Primary.into());
        options.read_concern = None;
        options.write_concern = None;
        // A heartbeat that times out interrupts the calls in flight, so these bound every call to a
        // server that has stopped answering, and none to a server that is only working hard.
        options.heartbeat_freq.get_or_insert(Duration::from_secs(1));
        options.connect_timeout.get_or_insert(Duration::from_secs(2));
        options.server_selection_timeout.get_or_insert(Duration::from_millis(1500));
        options.max_pool_size.get_or_insert(options.min_pool_size.unwrap_or(0).max(32));
        options.app_name = Some(self.name.clone());
        if let (Some(Tls::Enabled(tls)), Some(ca_file)) = (&mut options.tls, &self.ca_file) {
            tls.ca_file_path = Some(ca_file.clone());
        }
        let client = Client::with_options(options).map_err(refuse)?;
        Ok(client.database(database_name(&self.url)))
    }
}

fn database_name(url: &ConnectionString) -> &str {
    url.default_database.as_deref().unwrap_or("braid")
}

fn bad_url() -> StoreError {
    StoreError::Refused(
        "BRAID_MONGODB_URL is not a valid MongoDB URL: write mongodb://user:password@host:port/database, \
         percent-encode the password, and check the options after ?"
            .into(),
    )
}

/// The driver skips what it cannot parse, and would then trust nothing without saying why.
fn check_ca_file(path: &Path) -> StoreResult<()> {
    let refuse = |why: String| {
        StoreError::Refused(format!("cannot use the CA file {}: {why}", path.display()))
    };
    let certificates = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .map_err(|error| refuse(error.to_string()))?;
    match RootCertStore::empty().add_parsable_certificates(certificates) {
        (0, _) => Err(refuse("it holds no PEM certificate".into())),
        _ => Ok(()),
    }
}
