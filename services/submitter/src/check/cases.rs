//! The requests to make, each with its right answer.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde::Serialize;
use serde_json::{Value, json};

use super::answers::{Answers, TOP_USER_FOLLOWERS};
use super::files::User;

/// The `task` of a request for `/twitter`, whose `body` is the text after the first line.
pub const TWITTER: u8 = 6;
/// Of one for `/qrcode`, whose `body` is the text, or null if the request must be refused.
pub const QRCODE: u8 = 7;
/// Of one for `/blockchain`, whose `body` is the second line, unpacked unless it is `INVALID`.
pub const BLOCKCHAIN: u8 = 8;

/// A login costs the server a password hash, so few are tried.
const LOGINS: usize = 12;

/// Ids that mean something to a query language or a URL, and must be plain text to the server.
const AWKWARD_IDS: [&str; 10] = [
    "no_such_user",
    "' OR '1'='1",
    "\" OR \"\"=\"",
    "{\"$ne\":null}",
    "'}) RETURN 1 //",
    "%",
    ".*",
    "back\\slash",
    "a&id=b+c #d",
    "<b>Zoë</b> 🧵",
];

/// One request. Only `label` may be printed, because `query` can hold a password.
#[derive(Serialize)]
pub struct Case {
    pub task: u8,
    #[serde(skip)]
    pub label: String,
    pub query: Vec<(&'static str, String)>,
    pub body: Value,
    pub cache_hit: Option<bool>,
}

pub fn path(task: u8) -> String {
    match task {
        TWITTER => "/twitter".into(),
        QRCODE => "/qrcode".into(),
        BLOCKCHAIN => "/blockchain".into(),
        _ => format!("/MiniSite/task{task}"),
    }
}

/// The ids for tasks 2 to 5: the users, every fourth also in another case, and unknown ones.
pub fn ids(users: &[User]) -> Vec<String> {
    let exact = users.iter().map(|user| user.name.clone());
    let recased = users.iter().step_by(4).map(|user| swap_case(&user.name));
    let extended = users.iter().take(1).map(|user| format!("{}' -- ", user.name));
    exact.chain(recased).chain(extended).chain(AWKWARD_IDS.map(String::from)).collect()
}

/// A request for one of tasks 2 to 5.
pub fn page(task: u8, id: &str, answers: &Answers) -> Case {
    let body = match task {
        2 => json!({"followers": answers.followers(id)}),
        3 => json!({"comments": answers.written(id)}),
        _ => answers.timeline(id),
    };
    let cache_hit = (task == 5).then(|| answers.followers(id).len() > TOP_USER_FOLLOWERS);
    Case { task, label: format!("{id:?}"), query: vec![("id", id.into())], body, cache_hit }
}

/// The requests for task 1.
///
/// Servers throttle failed logins by name. So each failure for a real user is followed by a
/// success, which clears the count, and unknown names are new on every run.
pub fn logins(users: &[User], dice: &mut StdRng) -> Vec<Case> {
    let mut cases = vec![login("no id and no password", None, None, None)];
    for (turn, user) in users.sample(dice, LOGINS).enumerate() {
        let (name, password) = (user.name.as_str(), user.password.as_str());
        let wrong = match turn {
            0 => Some(("a longer password", Some(format!("{password}x")))),
            1 => Some(("no password", None)),
            2 => Some(("an empty password", Some(String::new()))),
            3 => Some(("the password in another case", Some(swap_case(password)))),
            4 => Some(("a space after the password", Some(format!("{password} ")))),
            5 => Some(("an operator for a password", Some("' OR '1'='1".into()))),
            _ => None,
        };
        if let Some((what, attempt)) = wrong.filter(|(_, it)| it.as_deref() != Some(password)) {
            cases.push(login(what, Some(name), attempt.as_deref(), None));
        }
        let id = if turn % 3 == 2 { swap_case(name) } else { name.into() };
        cases.push(login("the right password", Some(&id), Some(password), Some(user)));
    }
    for user in users.iter().take(1) {
        let nonce: u64 = rand::rng().random();
        for id in [format!("nobody{nonce:x}"), format!("{}' -- {nonce:x}", user.name)] {
            cases.push(login("a user's password", Some(&id), Some(&user.password), None));
        }
    }
    cases
}

fn login(what: &str, id: Option<&str>, password: Option<&str>, admits: Option<&User>) -> Case {
    let (name, profile) = admits.map_or(("Unauthorized", "#"), |user| (&user.name, &user.avatar));
    let given = [("id", id), ("pwd", password)].into_iter();
    Case {
        task: 1,
        label: id.map_or(what.into(), |id| format!("{id:?} with {what}")),
        query: given.filter_map(|(key, value)| Some((key, value?.into()))).collect(),
        body: json!({"name": name, "profile": profile}),
        cache_hit: None,
    }
}

fn swap_case(text: &str) -> String {
    let swap = |c: char| {
        if c.is_ascii_uppercase() { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() }
    };
    text.chars().map(swap).collect()
}
