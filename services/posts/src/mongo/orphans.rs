//! Ends the transactions of a Braid process that died.
//!
//! MongoDB keeps such a transaction for a minute or more, and until then nobody can write to its
//! posts. Ending one is always safe: if its process is only slow, it sees a conflict and tries again.

use std::{pin::pin, time::Duration};

use futures::TryStreamExt;
use mongodb::{
    Database,
    bson::{Document, doc},
};
use tokio::time::timeout;

use super::database::Db;

/// A transaction that has spent this long waiting for its client is taken to have none.
const ABANDONED_AFTER: Duration = Duration::from_secs(1);

/// Waits for a write, and for as long as it is held up, looks for orphans that may be the cause.
pub async fn despite_orphans<T>(db: &Db, write: impl Future<Output = T>) -> T {
    let mut write = pin!(write);
    loop {
        if let Ok(outcome) = timeout(ABANDONED_AFTER * 3 / 5, &mut write).await {
            return outcome;
        }
        if let (Ok(database), Ok(turn)) = (db.database().await, db.sweep.clone().try_lock_owned()) {
            let (admin, name) = (database.client().database("admin"), db.client_name().to_owned());
            // If this fails, the server's own time limit still ends the orphans.
            tokio::spawn(async move { (end_orphans(admin, name).await, drop(turn)) });
        }
    }
}

/// Any user may list and end their own sessions. The name keeps this to one namespace.
async fn end_orphans(admin: Database, client_name: String) -> mongodb::error::Result<()> {
    let pipeline = [
        doc! { "$currentOp": { "idleSessions": true } },
        doc! { "$match": {
            "type": "idleSession",
            "appName": client_name,
            "transaction.timeInactiveMicros": { "$gt": ABANDONED_AFTER.as_micros() as i64 },
        } },
        doc! { "$project": { "_id": 0, "id": "$lsid.id" } },
    ];
    let sessions: Vec<Document> = admin.aggregate(pipeline).await?.try_collect().await?;
    // An empty list would end every session of the user.
    if !sessions.is_empty() {
        admin.run_command(doc! { "killSessions": sessions }).await?;
    }
    Ok(())
}
