//! Finds the real databases, which `scripts/test` starts and names in the environment.

use braid_store::{Namespace, Server};

/// A namespace that no other test has.
pub fn namespace() -> Namespace {
    format!("test{:016x}", rand::random::<u64>()).parse().expect("a valid namespace")
}

/// A setting that the tests cannot do without.
pub fn setting(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set: run the tests through scripts/test"))
}

/// The server that a setting such as `BRAID_MYSQL_URL` names.
pub fn server(name: &str, namespace: &Namespace) -> Server {
    braid_store::install_tls_provider();
    Server {
        url: setting(name).into(),
        namespace: namespace.clone(),
        ca_file: std::env::var_os("BRAID_CA_FILE").map(Into::into),
    }
}
