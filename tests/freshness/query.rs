//! Every kind of read.

use braid_domain::Order;
use rand::{RngExt, rngs::StdRng, seq::IteratorRandom};

use crate::world::{COMMUNITIES, GUEST, World};

#[derive(Clone, Debug)]
pub struct Query {
    pub ask: Ask,
    pub token: Option<String>,
    pub limit: usize,
}

#[derive(Clone, Debug)]
pub enum Ask {
    Task(u8, String),
    Me,
    User(String),
    Followers(String),
    Following(String),
    Blocks,
    Search(&'static str),
    Suggestions,
    Post(String),
    Timeline(Order),
    Authored(String, Order),
    Community(&'static str, Order),
    Replies(String, Order),
}

impl Query {
    pub fn new(ask: Ask, token: Option<String>) -> Self {
        Self { ask, token, limit: 30 }
    }

    pub fn random(world: &World, rng: &mut StdRng) -> Self {
        let name = world.name(rng.random_range(0..=GUEST));
        let order = if rng.random() { Order::New } else { Order::Top };
        let post = |rng: &mut StdRng| {
            // Posts made here sort before the imported ones, and change the most.
            let among = if rng.random() { 16 } else { world.posts.len() };
            world.posts.keys().cycle().nth(rng.random_range(0..among)).unwrap().clone()
        };
        let token = match rng.random_range(0..=GUEST) {
            GUEST => world.tokens.iter().choose(rng).map(|(token, _)| token.clone()),
            member => Some(world.users[member].token.clone()),
        };
        let viewer = token.clone().filter(|_| rng.random());
        let (ask, token) = match rng.random_range(0..18) {
            task @ 2..=5 => (Ask::Task(task, name), None),
            0 => (Ask::Me, token),
            1 => (Ask::Blocks, token),
            6 => (Ask::Suggestions, token),
            7..=9 => (Ask::Timeline(order), token),
            10 => (Ask::User(name), viewer),
            11 => (Ask::Followers(name), None),
            12 => (Ask::Following(name), None),
            13 => (Ask::Search(["m", "z", "s"][rng.random_range(0..3)]), None),
            14 => (Ask::Post(post(rng)), viewer),
            15 => (Ask::Replies(post(rng), order), viewer),
            16 => (Ask::Authored(name, order), viewer),
            _ => (Ask::Community(COMMUNITIES[rng.random_range(0..2)], order), viewer),
        };
        let limit = match ask {
            Ask::Task(..) | Ask::Suggestions => 30,
            // The longer page reaches past the cached heads.
            Ask::Timeline(_) | Ask::Authored(..) | Ask::Community(..) if rng.random_bool(0.2) => 40,
            _ => 8,
        };
        Self { ask, token, limit }
    }

    pub fn call(&self) -> String {
        let sort = |order: &Order| if *order == Order::Top { "sort=top&" } else { "sort=new&" };
        let list = match &self.ask {
            Ask::Task(task, name) => return format!("GET /task{task}?id={name}"),
            Ask::Me => return "GET /v1/me".into(),
            Ask::User(name) => return format!("GET /v1/users/{name}"),
            Ask::Post(id) => return format!("GET /v1/posts/{id}"),
            Ask::Followers(name) => format!("users/{name}/followers?"),
            Ask::Following(name) => format!("users/{name}/following?"),
            Ask::Blocks => "me/blocks?".into(),
            Ask::Search(start) => format!("users?q={start}&"),
            Ask::Suggestions => "me/suggestions?".into(),
            Ask::Timeline(order) => format!("me/timeline?{}", sort(order)),
            Ask::Authored(name, order) => format!("users/{name}/posts?{}", sort(order)),
            Ask::Community(name, order) => format!("communities/{name}/posts?{}", sort(order)),
            Ask::Replies(id, order) => format!("posts/{id}/replies?{}", sort(order)),
        };
        format!("GET /v1/{list}limit={}", self.limit)
    }
}
