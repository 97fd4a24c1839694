//! The last step: the finished tables replace what the store holds.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use braid_domain::Event;
use braid_journal::{JournalStore, MySqlJournal, RedisTail, SqliteJournal, Tail};
use braid_pipeline::Meter;
use braid_recommend::{
    Contact, ContactStore, Delivery, MySqlContacts, Packer, Record, SqliteContacts, Tweet,
    join_hashtags,
};
use braid_settings::Storage;
use braid_store::{Store, StoreResult};
use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::{Float64Type, UInt64Type};
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use tokio::sync::mpsc::{self, Sender};

/// The drivers have no timeouts of their own.
const SHORT_CALL: Duration = Duration::from_secs(30);

pub struct Destination {
    store: Arc<dyn ContactStore>,
    journal: Arc<dyn JournalStore>,
    tail: Arc<dyn Tail>,
}

impl Destination {
    /// Reaches the store and the journal, so that a wrong setting costs no work.
    pub async fn open(storage: &Storage) -> Result<Self> {
        let this = match storage {
            Storage::Embedded { folder, namespace } => Self {
                store: Arc::new(SqliteContacts::new(folder, namespace)),
                journal: Arc::new(SqliteJournal::new(folder, namespace)),
                tail: Arc::new(SqliteJournal::new(folder, namespace)),
            },
            Storage::Servers(servers) => Self {
                store: Arc::new(MySqlContacts::new(&servers.mysql)?),
                journal: Arc::new(MySqlJournal::new(&servers.mysql)?),
                tail: Arc::new(RedisTail::new(&servers.redis)?),
            },
        };
        for store in [&*this.store as &dyn Store, &*this.journal, &*this.tail] {
            soon(store, store.prepare()).await?;
        }
        Ok(this)
    }

    /// Stores the sorted `records`, tells the servers, and gives the number of users.
    pub async fn replace(
        &self,
        rows: SendableRecordBatchStream,
        expected: u64,
        meter: Meter,
    ) -> Result<u64> {
        let (sender, receiver) = mpsc::channel(4);
        let (sent, stored) =
            tokio::join!(send(rows, expected, sender, meter), self.store.replace(receiver));
        // The swap may have happened even if its answer was lost.
        let announced = self.announce().await;
        let loaded = sent?;
        stored.with_context(|| format!("cannot load into {}", self.store.engine()))?;
        announced.context(
            "the load is stored, but servers may show the earlier one until `braid admin rebuild`",
        )?;
        loaded.context("the store stopped taking rows")
    }

    async fn announce(&self) -> Result<()> {
        let batch = soon(&*self.journal, self.journal.append(vec![Event::Contacts])).await?;
        soon(&*self.tail, self.tail.publish(Some(batch))).await
    }
}

async fn soon<T>(store: &dyn Store, call: impl Future<Output = StoreResult<T>>) -> Result<T> {
    let outcome = async { anyhow::Ok(tokio::time::timeout(SHORT_CALL, call).await??) };
    outcome.await.with_context(|| format!("cannot use {}", store.engine()))
}

/// Gives nothing if the store has stopped listening, which has its own error to tell.
async fn send(
    mut rows: SendableRecordBatchStream,
    expected: u64,
    store: Sender<Delivery>,
    mut meter: Meter,
) -> Result<Option<u64>> {
    let (mut packer, mut records) = (Packer::default(), 0);
    while let Some(batch) = rows.try_next().await? {
        for delivery in pack(&batch, &mut packer)? {
            if store.send(delivery).await.is_err() {
                return Ok(None);
            }
        }
        records += batch.num_rows() as u64;
        meter.show(records, records);
    }
    ensure!(records == expected, "the engine sorted {expected} records into {records}");
    let (last, users) = packer.finish();
    let sent =
        store.send(Delivery::Pieces(last)).await.is_ok() && store.send(Delivery::End).await.is_ok();
    Ok(sent.then_some(users))
}

fn pack(batch: &RecordBatch, packer: &mut Packer) -> Result<Vec<Delivery>> {
    let [user, contact] =
        ["user_id", "contact_id"].map(|name| batch[name].as_primitive::<UInt64Type>());
    let [screen_name, description, text] =
        ["screen_name", "description", "text"].map(|name| batch[name].as_string::<i32>());
    let [interaction, hashtag] = ["interaction_score", "hashtag_score"]
        .map(|name| batch[name].as_primitive::<Float64Type>());
    let [is_reply, is_retweet] = ["is_reply", "is_retweet"].map(|name| batch[name].as_boolean());
    let lists = batch["hashtags"].as_list::<i32>();
    let (ends, tags) = (lists.value_offsets(), lists.values().as_string::<i32>());

    let mut full = Vec::new();
    for row in 0..batch.num_rows() {
        let hashtags = join_hashtags((ends[row]..ends[row + 1]).map(|at| tags.value(at as usize)));
        let record = if text.is_null(row) {
            Record::Contact(Contact {
                id: contact.value(row),
                screen_name: screen_name.value(row).as_bytes(),
                description: description.value(row).as_bytes(),
                interaction_score: interaction.value(row),
                hashtag_score: hashtag.value(row),
            })
        } else {
            Record::Tweet(Tweet {
                is_reply: is_reply.value(row),
                is_retweet: is_retweet.value(row),
                text: text.value(row).as_bytes(),
                hashtags: &hashtags,
            })
        };
        full.extend(packer.add(user.value(row), record)?.map(Delivery::Pieces));
    }
    Ok(full)
}
