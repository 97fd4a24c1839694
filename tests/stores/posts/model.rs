//! Compares a store with a plain model under a seeded run of every kind of write.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

crate::on_both_back_ends!(a_random_history_matches_the_model);

const NAMES: [&str; 4] = ["ann", "ann b", "$é", "p1"];

/// Posts hold their imported scores. The totals are counted from the votes when asked for.
#[derive(Default)]
struct Model {
    posts: BTreeMap<PostId, Post>,
    votes: BTreeMap<(UserKey, PostId), i8>,
}

async fn a_random_history_matches_the_model(store: Posts) {
    let (mut random, mut model) = (StdRng::seed_from_u64(7), Model::default());
    for step in 0..300 {
        model.step(&store, &mut random, step).await;
        if step % 25 == 24 {
            model.compare(&store, random.random_range(1..6)).await;
        }
    }
}

impl Model {
    async fn step(&mut self, store: &Posts, random: &mut StdRng, step: i64) {
        let name = *NAMES.choose(random).unwrap();
        let target = format!("p{}", random.random_range(step / 10..step / 5 + 8));
        let vote = vote(name, &target, random.random_range(-1..=1));
        let (voter, target) = (vote.user.clone(), vote.post.clone());
        let live = self.posts.get_mut(&target).filter(|post| !post.deleted);
        match random.random_range(0..40) {
            0..14 => {
                let new = Post {
                    parent: [None, Some(id("p1")), Some(id("ann"))].choose(random).unwrap().clone(),
                    community: (*["", "ANN", "ann", "$É"].choose(random).unwrap()).into(),
                    ..post(
                        target.as_str(),
                        name,
                        random.random_range(-2..2),
                        random.random_range(0..3),
                    )
                };
                let added = store.insert_absent(vec![record(new.clone())]).await.unwrap();
                assert_eq!(added == 0, self.posts.contains_key(&target));
                self.posts.entry(target).or_insert(new);
            }
            14..26 => {
                assert_eq!(store.vote(vote.clone()).await.unwrap(), live.is_some());
                self.votes.extend(live.map(|_| ((voter, target), vote.value)));
            }
            26..31 => {
                let key = (voter, target);
                let added = self.posts.contains_key(&key.1) && !self.votes.contains_key(&key);
                assert_eq!(
                    store.insert_absent_votes(vec![vote.clone()]).await.unwrap() == 1,
                    added
                );
                self.votes.extend(added.then_some((key, vote.value)));
            }
            31..35 => {
                let edited = store.edit(target, name.into(), step).await.unwrap();
                assert_eq!(edited.is_some(), live.is_some());
                if let Some(post) = live {
                    (post.content, post.edited_at) = (name.into(), Some(step));
                }
            }
            35..38 => {
                store.delete(target).await.unwrap();
                if let Some(post) = live {
                    *post = tombstone(post.clone());
                }
            }
            38 => {
                while !store.purge_votes(voter.clone(), 3).await.unwrap().is_empty() {}
                self.votes.retain(|(user, _), _| *user != voter);
            }
            _ => {
                while !store.purge_posts(voter.clone(), 3).await.unwrap().is_empty() {}
                for post in self.posts.values_mut().filter(|it| it.author.as_ref() == Some(&voter))
                {
                    *post = Post { author: None, ..tombstone(post.clone()) };
                }
            }
        }
    }

    async fn compare(&self, store: &Posts, limit: usize) {
        let votes = self
            .votes
            .iter()
            .map(|((user, post), value)| vote(user.as_str(), post.as_str(), *value));
        let votes: Vec<_> = votes.collect();
        let total = |post: &Post| {
            let count = |value| {
                votes.iter().filter(|it| it.post == post.id && it.value == value).count() as i64
            };
            Post { ups: post.ups + count(1), downs: post.downs + count(-1), ..post.clone() }
        };
        let posts: Vec<_> = self.posts.values().map(total).collect();
        let records: Vec<_> = self.posts.values().cloned().map(record).collect();
        assert_eq!(store.scan(None, 1000).await.unwrap(), records);
        assert_eq!(store.scan_votes(None, 1000).await.unwrap(), votes);
        assert_eq!(by_id(store.posts(self.posts.keys().cloned().collect()).await.unwrap()), posts);
        for list in List::ALL {
            for order in ORDERS {
                let head = |name| first(&expected(&posts, list, &owners(&[name]), order), limit);
                assert_eq!(
                    store.heads(list, owners(&NAMES), order, limit).await.unwrap(),
                    NAMES.map(head)
                );
                let all = expected(&posts, list, &owners(&NAMES), order);
                let page = store.page(list, owners(&NAMES), order, all.first().cloned(), limit);
                assert_eq!(page.await.unwrap(), first(all.get(1..).unwrap_or_default(), limit));
            }
        }
    }
}
