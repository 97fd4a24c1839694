//! Steady reads and writes on both processes, through all scenarios.
//!
//! Each database has a writer that counts upwards, repeating a step until it is acknowledged, and then
//! reads the count from both processes. So a read has one right answer, or two while a step is in doubt.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use braid_tests::{Api, PASSWORD};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};

use crate::{
    data::{self, LEFT_FANS, STAR_FANS, any_fan, fan, length},
    judge::Judge,
};

pub struct Load {
    pub judge: Judge,
    pub targets: Mutex<[Api; 2]>,
    pub writers: [Writer; 3],
    /// Paths that no write changes, with their answers from before any fault.
    pub fixed: Vec<(String, Value)>,
    pause: Duration,
    stopped: AtomicBool,
}

pub struct Writer {
    kind: Kind,
    pub user: Api,
    acknowledged: AtomicUsize,
}

#[derive(Clone, Copy)]
enum Kind {
    Bio,
    Follow,
    Reply,
}

impl Load {
    pub async fn new(targets: [Api; 2], names: &[String], pause: Duration) -> Arc<Self> {
        let mut fixed = Vec::new();
        for name in names {
            let tasks = [2, 3, 4].map(|task| format!("/task{task}?id={name}"));
            for path in tasks.into_iter().chain([format!("/v1/users/{name}/posts")]) {
                fixed.push((path.clone(), crate::world::answer(&targets[0], &path).await));
            }
        }
        let writer = async |kind, name| Writer {
            kind,
            user: targets[0].log_in(name, PASSWORD).await,
            acknowledged: 0.into(),
        };
        let writers = [
            writer(Kind::Bio, "the_editor").await,
            writer(Kind::Follow, "the_follower").await,
            writer(Kind::Reply, "the_author").await,
        ];
        let (judge, targets, stopped) = (Judge::default(), targets.into(), false.into());
        Arc::new(Self { judge, targets, writers, fixed, pause, stopped })
    }

    pub fn start(self: &Arc<Self>) -> JoinSet<()> {
        let writers = (0..3).map(|place| self.clone().keep_writing(place));
        let mut tasks: JoinSet<()> = writers.collect();
        for side in 0..2 {
            tasks.spawn(self.clone().keep_reading(side));
        }
        tasks
    }

    pub fn stop(&self) {
        self.stopped.store(true, SeqCst);
    }

    pub fn acknowledged(&self) -> [usize; 3] {
        self.writers.each_ref().map(|writer| writer.acknowledged.load(SeqCst))
    }

    /// Counts the acknowledged writes that a server does not show, and compares counts with their lists.
    pub async fn audit(&self, server: &Api) {
        let [bios, follows, replies] = self.acknowledged();
        let count = async |path, field: &str| server.get(path).await.expect(200)[field].clone();
        let bio = number(&count("/v1/users/the_editor", "bio").await).unwrap_or(0);
        let followed = server.all("/v1/users/the_follower/following?limit=100").await;
        let posted = server.all("/v1/posts/t1_root/replies?limit=100").await;
        let missing = |items: &[Value], field: &str, steps, text: fn(usize) -> String| {
            let found: std::collections::HashSet<_> =
                items.iter().filter_map(|item| item[field].as_str()).collect();
            (1..=steps).filter(|&step| !found.contains(&*text(step))).count()
        };
        self.judge.tally().lost_writes += usize::from(bio < bios)
            + missing(&followed, "name", follows, fan)
            + missing(&posted, "content", replies, |step| step.to_string());
        assert!(posted.len() <= replies + 1, "a repeated post was stored twice");
        assert_eq!(count("/v1/users/the_follower", "following_count").await, followed.len());
        assert_eq!(count("/v1/posts/t1_root", "reply_count").await, posted.len());
    }

    fn target(&self, side: usize) -> Api {
        self.targets.lock().expect("nobody panics with the targets")[side].clone()
    }

    async fn keep_writing(self: Arc<Self>, place: usize) {
        let Writer { kind, user, acknowledged } = &self.writers[place];
        while !self.stopped.load(SeqCst) {
            let step = (acknowledged.load(SeqCst) + 1).min(LEFT_FANS.start - 1);
            let (first, second) = if rand::random() { (0, 1) } else { (1, 0) };
            if self.judge.ask(kind.write(&user.on(&self.target(first)), step), |_| true).await {
                acknowledged.store(step, SeqCst);
            }
            let allowed = acknowledged.load(SeqCst)..=step;
            for side in [second, first] {
                let is_fresh = |body: &Value| kind.step(body).is_some_and(|n| allowed.contains(&n));
                self.judge.ask(self.target(side).request(Method::GET, kind.path()), is_fresh).await;
            }
            sleep(3 * self.pause).await;
        }
    }

    async fn keep_reading(self: Arc<Self>, side: usize) {
        let get = |path: &str| self.target(side).request(Method::GET, path);
        for (path, expected) in self.fixed.iter().cycle() {
            if self.stopped.load(SeqCst) {
                return;
            }
            self.judge.ask(get(path), |body| body == expected).await;
            let fan = any_fan();
            self.judge.ask(get(&format!("/task4?id={fan}")), data::is_fans_timeline).await;
            let is_theirs = |body: &Value| body["items"][0]["author"]["name"] == fan;
            self.judge.ask(get(&format!("/v1/users/{fan}/posts")), is_theirs).await;
            sleep(2 * self.pause).await;
        }
    }
}

impl Kind {
    fn write(self, user: &Api, step: usize) -> RequestBuilder {
        let text = step.to_string();
        match self {
            Self::Bio => user.request(Method::PATCH, "/v1/me").json(&json!({"bio": text})),
            Self::Follow => user.request(Method::PUT, &format!("/v1/me/following/{}", fan(step))),
            Self::Reply => (user.request(Method::POST, "/v1/posts"))
                .header("idempotency-key", &text)
                .json(&json!({"content": text, "parent_id": "t1_root"})),
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::Bio => "/v1/users/the_editor",
            Self::Follow => "/v1/users/the_follower",
            Self::Reply => "/task5?id=the_star",
        }
    }

    /// The last step that an answer shows.
    fn step(self, body: &Value) -> Option<usize> {
        match self {
            Self::Bio => Some(number(&body["bio"]).unwrap_or(0)),
            Self::Follow => body["following_count"].as_u64().map(|count| count as usize),
            Self::Reply => {
                let steps = body["comments"].as_array()?.iter().map(|c| number(&c["content"]));
                let last = steps.max().flatten().unwrap_or(0);
                let whole = length(&body["followers"]) == Some(STAR_FANS)
                    && length(&body["comments"]) == Some(last.min(30));
                whole.then_some(last)
            }
        }
    }
}

fn number(text: &Value) -> Option<usize> {
    text.as_str()?.parse().ok()
}
