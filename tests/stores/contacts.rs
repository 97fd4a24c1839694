use std::{path::Path, sync::Arc};

use braid_recommend::{ContactStore, Delivery, MySqlContacts, Piece, SqliteContacts};
use braid_store::Namespace;
use tokio::sync::mpsc;

type Store = Arc<dyn ContactStore>;

async fn sqlite(folder: &Path, namespace: &Namespace) -> Store {
    Arc::new(SqliteContacts::new(folder, namespace))
}

async fn real(namespace: &Namespace) -> Store {
    Arc::new(MySqlContacts::new(&braid_tests::server("BRAID_MYSQL_URL", namespace)).unwrap())
}

crate::on_both_back_ends!(a_load_replaces_everything, a_load_shows_only_when_it_ends);

fn piece(user: u64, number: u32, records: &[u8]) -> Piece {
    Piece { user, number, records: records.into() }
}

async fn load(store: &Store, pieces: &[Piece]) {
    let (sender, receiver) = mpsc::channel(2);
    for delivery in [Delivery::Pieces(pieces.into()), Delivery::End] {
        sender.send(delivery).await.unwrap();
    }
    store.replace(receiver).await.unwrap();
}

async fn stored(store: &Store, users: &[u64]) -> Vec<Piece> {
    let mut pieces = store.pieces(users.into()).await.unwrap();
    pieces.sort_by_key(|piece| (piece.user, piece.number));
    pieces
}

async fn a_load_replaces_everything(store: Store) {
    assert_eq!(stored(&store, &[1]).await, []);
    let pieces = [
        piece(0, 0, b"\0\xff'"),
        piece(1, 0, &[7; 3 << 20]),
        piece(1, 1, b"b"),
        piece(u64::MAX, 0, b"c"),
    ];
    load(&store, &pieces).await;
    assert!(stored(&store, &[u64::MAX, 1, 0, 5, u64::MAX - 1]).await == pieces);
    let many: Vec<_> = (2..1002).map(|user| piece(user, 0, b"d")).collect();
    load(&store, &many).await;
    assert_eq!(stored(&store, &Vec::from_iter(0..3000)).await, many);
}

async fn a_load_shows_only_when_it_ends(store: Store) {
    let old = [piece(1, 0, b"old")];
    load(&store, &old).await;
    let (sender, receiver) = mpsc::channel(1);
    let (outcome, ()) = tokio::join!(store.replace(receiver), async {
        // The third send waits until the first has been written.
        for user in 1..4 {
            sender.send(Delivery::Pieces(vec![piece(user, 0, b"new")])).await.unwrap();
        }
        assert_eq!(stored(&store, &[1, 2, 3]).await, old);
        drop(sender);
    });
    assert!(outcome.unwrap_err().to_string().contains("cut short"));
    assert_eq!(stored(&store, &[1, 2, 3]).await, old);
    load(&store, &[piece(2, 0, b"next")]).await;
    assert_eq!(stored(&store, &[1, 2, 3]).await, [piece(2, 0, b"next")]);
}
