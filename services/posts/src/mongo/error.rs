//! Sorts MongoDB's failures into those that may pass and those that will not.

use braid_store::StoreError;
use mongodb::error::{
    Error, ErrorKind, RETRYABLE_ERROR, RETRYABLE_WRITE_ERROR, TRANSIENT_TRANSACTION_ERROR,
    UNKNOWN_TRANSACTION_COMMIT_RESULT, WriteFailure,
};

pub const DUPLICATE_KEY: i32 = 11000;

pub fn classify(error: Error) -> StoreError {
    // The whole error would also print the server's reply, which may hold users' text.
    let text = error.kind.to_string();
    let may_pass = [
        RETRYABLE_ERROR,
        RETRYABLE_WRITE_ERROR,
        TRANSIENT_TRANSACTION_ERROR,
        UNKNOWN_TRANSACTION_COMMIT_RESULT,
    ];
    match &*error.kind {
        ErrorKind::Authentication { .. } => wrong_credentials(&text),
        ErrorKind::InvalidTlsConfig { .. } | ErrorKind::IncompatibleServer { .. } => {
            StoreError::Refused(text)
        }
        ErrorKind::Io(_)
        | ErrorKind::ConnectionPoolCleared { .. }
        | ErrorKind::ServerSelection { .. }
        | ErrorKind::DnsResolve { .. }
        | ErrorKind::Shutdown
        | ErrorKind::Write(WriteFailure::WriteConcernError(_)) => {
            StoreError::Unavailable(if text.contains("invalid peer certificate") {
                format!("MongoDB's certificate is not trusted; check BRAID_CA_FILE: {text}")
            } else {
                text
            })
        }
        _ if may_pass.iter().any(|label| error.contains_label(label)) => {
            StoreError::Unavailable(text)
        }
        ErrorKind::Command(command) => by_code(command.code, text),
        _ => StoreError::Failed(text),
    }
}

/// Sorts an error that the server reported.
pub fn by_code(code: i32, text: String) -> StoreError {
    match code {
        // Unauthorized, AuthenticationFailed.
        13 | 18 => wrong_credentials(&text),
        // The network, between the servers of a cluster.
        6 | 7 | 89 | 9001
        // Time limits, and cursors or operations that were killed.
        | 24 | 43 | 50 | 64 | 175 | 202 | 237 | 262 | 11601
        // Conflicts, aborted transactions and index builds, and a lack of memory or disk.
        | 112 | 146 | 251 | 276 | 365 | 14031
        // Shutdowns and elections.
        | 91 | 133 | 134 | 189 | 10107 | 11600 | 11602 | 13435 | 13436 => {
            StoreError::Unavailable(text)
        }
        _ => StoreError::Failed(text),
    }
}

/// A reply or document that is not as Braid writes it.
pub fn malformed(error: impl std::fmt::Display) -> StoreError {
    StoreError::Failed(format!("MongoDB gave a malformed document: {error}"))
}

fn wrong_credentials(text: &str) -> StoreError {
    StoreError::Unavailable(format!(
        "MongoDB refused the credentials; check the user and password in BRAID_MONGODB_URL: {text}"
    ))
}
