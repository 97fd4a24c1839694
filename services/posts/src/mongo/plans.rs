//! Proves, by the server's own counts, that lists and marks are read from indexes and only as far as needed.

use braid_domain::{CompactString, Order, Post, PostId, UserKey, Vote, fold};
use braid_store::{Server, Store, StoreResult};
use itertools::iproduct;
use mongodb::bson::{RawDocumentBuf, rawdoc};

use super::{MongoPosts, document::number, lists, schema::ListIndex, tallies, unsent};
use crate::{List, PostRecord, PostStore};

#[tokio::test]
async fn lists_fetch_no_document_and_few_keys() {
    let store = store();
    let costs = costs(&store).await;
    store.erase().await.unwrap();
    for (query, (keys, documents), most_keys) in costs.unwrap() {
        assert!(
            documents == 0 && (1..=most_keys).contains(&keys),
            "{query}: {keys} keys, {documents} documents"
        );
    }
}

#[tokio::test]
async fn finding_marks_reads_only_what_is_marked() {
    let store = store();
    let costs = async {
        load(&store).await?;
        let vote = |n| Vote {
            user: UserKey::stored("ann"),
            post: PostId::stored(format!("p{n}")),
            value: 1,
            ..Vote::default()
        };
        store.insert_absent_votes((1..100).map(vote).collect()).await?;
        store.vote(vote(0), 0).await?;
        store.delete(PostId::stored("p1")).await?;
        let posts = examined(&store, unsent::find_posts(&store.db)).await?;
        StoreResult::Ok([posts, examined(&store, unsent::find_votes(&store.db, 9)).await?])
    };
    let costs = costs.await;
    store.erase().await.unwrap();
    // The vote's post is read with it.
    assert_eq!(costs.unwrap(), [(1, 1), (2, 2)]);
}

fn store() -> MongoPosts {
    braid_store::install_tls_provider();
    MongoPosts::new(&Server {
        url: std::env::var("BRAID_MONGODB_URL").expect("run the tests through scripts/test").into(),
        namespace: format!("test{:016x}", rand::random::<u64>()).parse().unwrap(),
        ca_file: std::env::var_os("BRAID_CA_FILE").map(Into::into),
    })
    .unwrap()
}

/// Gives owner `o0` 2,000 posts and 199 others 5 each, and returns the owners.
async fn load(store: &MongoPosts) -> StoreResult<Vec<CompactString>> {
    let owners: Vec<CompactString> = (0..200).map(|n| fold(&format!("o{n}"))).collect();
    let records = (0..3000).map(|n| {
        let owner = owners[if n < 2000 { 0 } else { n % 200 }].clone();
        let post = Post {
            id: PostId::stored(format!("p{n}")),
            author: Some(UserKey::stored(owner.clone())),
            parent: Some(PostId::stored(owner.clone())),
            community: owner,
            created_at: n as i64,
            ups: n as i64 % 17,
            ..Post::default()
        };
        PostRecord { post, idempotency: None }
    });
    store.prepare().await?;
    store.insert_absent(records.collect(), false).await?;
    Ok(owners)
}

async fn costs(store: &MongoPosts) -> StoreResult<Vec<(String, (i64, i64), i64)>> {
    let owners = load(store).await?;
    let (db, few) = (&store.db, ["o1", "o2", "o0"]);
    let parents = ["o1", "o2"].map(PostId::stored);
    let mut queries = vec![
        ("replies".to_owned(), tallies::find_replies(db, &parents, 99), 15),
        ("count".to_owned(), tallies::count_replies(db, &parents), 15),
    ];
    for (list, order) in iproduct!(List::ALL, [Order::Top, Order::New]) {
        let index = ListIndex::of(list, order);
        let after = braid_domain::SortKey::new(order, 8, 1000, &PostId::stored("p"));
        let mut page = lists::find_keys(db, index, &owners, Some(&after));
        page.append(mongodb::bson::raw::cstr!("limit"), 30);
        queries.extend([
            (format!("page of {}", index.name), page, 230),
            (format!("scan of {}", index.name), lists::scan_heads(db, index, &few, 30), 35),
            (format!("look-up in {}", index.name), lists::look_up_heads(db, index, &few, 10), 60),
        ]);
    }
    let mut costs = Vec::new();
    for (name, query, most_keys) in queries {
        costs.push((name, examined(store, query).await?, most_keys));
    }
    Ok(costs)
}

async fn examined(store: &MongoPosts, query: RawDocumentBuf) -> StoreResult<(i64, i64)> {
    let reply = store.db.run(rawdoc! { "explain": query, "verbosity": "executionStats" }).await?;
    let stages = reply.get_array("stages").into_iter().flatten();
    let stages: Vec<_> = stages.filter_map(|stage| stage.ok()?.as_document()).collect();
    let stats = stages.into_iter().chain([&*reply]).map(|stage| {
        let stage = stage.get_document("$cursor").unwrap_or(stage);
        stage.get_document("executionStats").unwrap_or(stage)
    });
    let sum = |name| stats.clone().filter_map(|it| number(it.get(name).ok()??).ok()).sum();
    Ok((sum("totalKeysExamined"), sum("totalDocsExamined")))
}
