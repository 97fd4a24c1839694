//! The network that the scenarios use: a generated one, and beside it a cast whose answers are known.

use std::ops::Range;

use braid_tests::{PASSWORD, Site};
use serde_json::{Value, json};

/// Each fan follows `famous` and has written one comment. There are enough that most are never cached.
pub const FANS: usize = 8000;
/// The fans who also follow `star`, enough for its timeline to be kept in Redis.
pub const STAR_FANS: usize = 320;
/// The fans whom `leaver` follows. `follower` works through those before them.
pub const LEFT_FANS: Range<usize> = 6500..FANS;
pub const LEAVER_POSTS: usize = 1000;

/// Imports everything, and gives some names from the generated part.
pub fn import(site: &Site, generated_users: usize) -> Vec<String> {
    site.run(&["generate", "--users", &generated_users.to_string(), "--out", "made"]);
    let made = |name| std::fs::read_to_string(site.folder().join("made").join(name)).expect("text");
    let (mut users, mut links, mut posts) =
        (made("users.csv"), made("links.csv"), made("posts.json"));
    let names = users.lines().step_by(generated_users / 20).filter_map(|row| row.split(',').next());
    let names = names.map(Into::into).collect();

    let cast = ["famous", "star", "author", "follower", "editor", "witness", "leaver"];
    users.extend(cast.map(|name| user(&format!("the_{name}"))));
    links += "the_author,the_star\n";
    posts += &comment("t1_root", "the_witness", 0);
    for number in 0..FANS {
        let fan = fan(number);
        users += &user(&fan);
        posts += &comment(&format!("t1_{fan}"), &fan, 1);
        links += &format!("the_famous,{fan}\n");
    }
    links.extend((0..STAR_FANS).map(|number| format!("the_star,{}\n", fan(number))));
    links.extend(LEFT_FANS.map(|number| format!("{},the_leaver\n", fan(number))));
    posts.extend((0..LEAVER_POSTS).map(|n| comment(&format!("t1_left_{n}"), "the_leaver", 0)));
    posts.extend((0..30).map(|n| comment(&format!("t1_famous_{n}"), "the_famous", n)));
    site.import(&users, &links, &posts);
    names
}

pub fn fan(number: usize) -> String {
    format!("fan_{number:05}")
}

pub fn any_fan() -> String {
    fan(rand::random_range(0..FANS))
}

pub fn user(name: &str) -> String {
    format!("{name},{PASSWORD},https://avatars.example/{name}.png\n")
}

pub fn comment(id: &str, author: &str, ups: usize) -> String {
    let comment = json!({
        "cid": id, "parent_id": "t3_none", "uid": author, "timestamp": "1432613962",
        "content": "Worth the climb.", "subreddit": "hiking", "ups": ups, "downs": 0,
    });
    format!("{comment}\n")
}

/// The length of a list in an answer, if it is there.
pub fn length(list: &Value) -> Option<usize> {
    list.as_array().map(Vec::len)
}

/// Whether this is the answer of task 4 for a fan.
pub fn is_fans_timeline(answer: &Value) -> bool {
    length(&answer["comments"]) == Some(30) && answer["comments"][0]["cid"] == "t1_famous_29"
}
