//! Votes and the scores that they move.

use futures::future::try_join_all;

use super::*;

crate::on_both_back_ends!(
    a_vote_moves_the_score_and_the_rank_once,
    absent_and_deleted_posts_take_no_vote,
    scores_equal_the_votes_after_a_crowd,
    purging_takes_back_a_users_votes_and_nobody_elses,
);

async fn a_vote_moves_the_score_and_the_rank_once(store: Posts) {
    load(&store, &[post("p", "ann", 15, 2), post("rival", "ann", 16, 1)]).await;
    for (value, score, best) in
        [(1, (16, 0), "p"), (1, (16, 0), "p"), (-1, (15, 1), "rival"), (0, (15, 0), "rival")]
    {
        assert!(store.vote(vote("bob", "p", value)).await.unwrap());
        assert_eq!(scores(&store, "p").await, score);
        assert_eq!(listed(&store, List::Author, "ann", Order::Top).await[0], best);
        assert_eq!(store.scan(None, 1).await.unwrap(), [record(post("p", "ann", 15, 2))]);
        assert_eq!(store.scan_votes(None, 9).await.unwrap(), [vote("bob", "p", value)]);
        let standing = Vec::from_iter((value != 0).then(|| vote("bob", "p", value)));
        for among in [None, Some(vec![id("p"), id("rival")])] {
            assert_eq!(store.votes(user("bob"), among, 9).await.unwrap(), standing);
        }
    }
}

async fn absent_and_deleted_posts_take_no_vote(store: Posts) {
    load(&store, &[tombstone(post("gone", "ann", 1, 1)), post("live", "ann", 1, 1)]).await;
    let votes = ["gone", "live", "absent"].map(|post| store.vote(vote("bob", post, 1)));
    assert_eq!(try_join_all(votes).await.unwrap(), [false, true, false]);
    assert_eq!(store.scan_votes(None, 9).await.unwrap(), [vote("bob", "live", 1)]);
    assert_eq!(scores(&store, "gone").await, (1, 0));
}

async fn scores_equal_the_votes_after_a_crowd(store: Posts) {
    load(&store, &[post("p", "ann", 100, 1)]).await;
    crowd(&[store]).await;
}

/// Has 100 users each cast three different votes on `p` at once, spread over the stores.
pub async fn crowd(stores: &[Posts]) {
    let cast = |n: usize| {
        stores[n % stores.len()].vote(vote(&format!("u{}", n / 3), "p", (n * 7 / 5 % 3) as i8 - 1))
    };
    assert_eq!(try_join_all((0..300).map(cast)).await.unwrap(), [true; 300]);
    let votes = stores[0].scan_votes(None, 1000).await.unwrap();
    let count = |value| votes.iter().filter(|vote| vote.value == value).count() as i64;
    assert_eq!(votes.len(), 100);
    let post = get(&stores[0], "p").await;
    assert_eq!((post.ups, post.downs), (100 + count(1), count(-1)));
    let heads = stores[0].heads(List::Author, owners(&["ann"]), Order::Top, 5).await.unwrap();
    assert_eq!(heads, [[post.sort_key(Order::Top)]]);
}

async fn purging_takes_back_a_users_votes_and_nobody_elses(store: Posts) {
    let posts = ["a", "b", "c"].map(|name| post(name, "ann", 10, 1));
    load(&store, &posts).await;
    let others = [vote("bo", "z", 1), vote("bob b", "z", 1), vote("bobby", "z", -1)];
    load(&store, &[post("z", "ann", 0, 1)]).await;
    for vote in
        [vote("bob", "a", 1), vote("bob", "b", -1), vote("bob", "c", 0)].iter().chain(&others)
    {
        store.vote(vote.clone()).await.unwrap();
    }
    assert_eq!(store.votes(user("bob"), None, 1).await.unwrap().len(), 1);
    let mut touched = Vec::new();
    for length in [2, 1, 0] {
        let chunk = store.purge_votes(user("bob"), 2).await.unwrap();
        assert_eq!(chunk.len(), length);
        touched.extend(chunk);
    }
    assert_eq!(by_id(touched), posts);
    assert_eq!(
        store.authored(user("ann"), None, 3).await.unwrap().into_iter().rev().collect::<Vec<_>>(),
        posts
    );
    assert_eq!(store.scan_votes(None, 9).await.unwrap(), others);
}
