//! Webhooks' leases, dead letters and checkpoints.

use std::{path::Path, sync::Arc};

use braid_journal::Position;
use braid_store::Namespace;
use braid_streams::*;
use serde_json::json;

type Store = Arc<dyn StreamStore>;

crate::on_both_back_ends!(
    only_a_webhooks_holder_moves_it,
    letters_are_paged_marked_and_deleted_in_chunks
);

async fn sqlite(folder: &Path, namespace: &Namespace) -> Store {
    Arc::new(SqliteStreams::new(folder, namespace))
}

async fn real(namespace: &Namespace) -> Store {
    Arc::new(MySqlStreams::new(&braid_tests::server("BRAID_MYSQL_URL", namespace)).unwrap())
}

fn webhook() -> Webhook {
    Webhook {
        id: "w".into(),
        created_at: 1,
        url: "'\"\\ {ns} 🧵".into(),
        kinds: vec!["post".into()],
    }
}

async fn only_a_webhooks_holder_moves_it(store: Store) {
    assert_eq!(
        [store.add_webhook(webhook(), None).await, store.add_webhook(webhook(), None).await],
        [Ok(1), Ok(0)]
    );
    let progress = |number| Progress::starting_at(Position { number, id: u64::MAX });
    for (asker, now, holder, until) in
        [(-7, 10, -7, 16), (8, 16, -7, 16), (-7, 12, -7, 18), (8, 19, 8, 25)]
    {
        store.lease_webhooks(asker, now, now + 6).await.unwrap();
        store.save_progress("w".into(), asker, progress(now as u64)).await.unwrap();
        let (webhook, progress) = (webhook(), Some(progress(until as u64 - 6)));
        let expected =
            Endpoint { webhook, progress, holder, leased_until: until, has_retries: false };
        assert_eq!(store.endpoints().await, Ok(vec![expected]));
    }
    let checkpoint = Checkpoint { number: 5, watermark: 1 << 60 };
    assert_eq!(store.checkpoint().await, Ok(None));
    store.save_checkpoint(checkpoint).await.unwrap();
    assert_eq!(store.checkpoint().await, Ok(Some(checkpoint)));
}

async fn letters_are_paged_marked_and_deleted_in_chunks(store: Store) {
    let letter = |number: i64| {
        let message = Message {
            id: number.to_string(),
            r#type: "gap".into(),
            timestamp: "".into(),
            data: json!({}),
        };
        let webhook = (number < 1200).then(webhook);
        DeadLetter {
            created_at: number / 3,
            ..DeadLetter::new(webhook.as_ref(), message, "".into(), 0)
        }
    };
    store.add_webhook(webhook(), None).await.unwrap();
    let mut all = Vec::from_iter((0..1210).map(letter));
    assert_eq!(store.add_letters(all[..10].into()).await, Ok(10));
    assert_eq!(store.add_letters(all.clone()).await, Ok(1200));
    all.sort_by_key(|it| std::cmp::Reverse((it.created_at, it.id.clone())));
    let mut after = None;
    for page in all.chunks(500) {
        assert_eq!(store.letters(Letters::All, after, 500).await.unwrap(), page);
        after = page.last().map(|it| (it.created_at, it.id.clone()));
    }
    assert_eq!(store.count_letters(LetterKind::LateEvent, 99).await, Ok(10));
    assert_eq!(store.count_letters(LetterKind::Webhook, 99).await, Ok(99));
    for marked in [1000, 200, 0] {
        assert_eq!(store.mark_letters(Letters::Webhook("w".into())).await, Ok(marked));
    }
    assert!(store.endpoints().await.unwrap()[0].has_retries);
    assert_eq!(store.delete_letters(Letters::OlderThan(2)).await, Ok(6));
    let next = store.retries("w".into(), 4).await.unwrap();
    assert_eq!(
        Vec::from_iter(next.iter().map(|it| (it.created_at, it.retrying))),
        [2, 2, 2, 3].map(|at| (at, true))
    );
    for deleted in [1000, 194, 0] {
        assert_eq!(store.delete_letters(Letters::Webhook("w".into())).await, Ok(deleted));
    }
}
