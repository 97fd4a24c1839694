//! Builds the three files, and reads answers.

use std::time::Duration;

use braid_journal::{JournalStore, MySqlJournal, SqliteJournal};
use braid_tests::{Api, PASSWORD, Reply, Site, server};
use reqwest::Method;
use serde_json::{Value, json};

/// Rows to import. Every user has [`PASSWORD`] and the avatar of [`avatar`].
#[derive(Default)]
pub struct Data {
    users: String,
    links: String,
    posts: String,
}

impl Data {
    pub fn users(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        for name in names {
            let name = name.as_ref();
            self.users += &format!("{name},{PASSWORD},{}\n", avatar(name));
        }
        self
    }

    pub fn follow(&mut self, follower: &str, followee: &str) -> &mut Self {
        self.links += &format!("{followee},{follower}\n");
        self
    }

    /// Adds a comment, and gives it as the task routes show it.
    pub fn post(&mut self, id: &str, parent: &str, author: &str, time: usize, ups: i64) -> Value {
        let comment = json!({
            "cid": id, "parent_id": parent, "uid": author, "timestamp": time.to_string(),
            "content": format!("Text of {id}: \"é\" \\ <b>\n🧵"), "subreddit": "hiking", "ups": ups, "downs": 0,
        });
        self.posts += &format!("{comment}\n");
        comment
    }

    /// Adds a row of Reddit's submissions.
    pub fn submission(&mut self, id: &str, author: &str, community: &str, time: usize, score: i64) {
        let row = json!({
            "name": id, "author": author, "created_utc": time, "title": format!("Title of {id}"),
            "selftext": "", "url": "https://e.org/story", "subreddit": community, "score": score,
        });
        self.posts += &format!("{row}\n");
    }

    pub fn import(&self, site: &Site) {
        site.import(&self.users, &self.links, &self.posts);
    }
}

pub fn journal(site: &Site) -> Box<dyn JournalStore> {
    if site.env.contains_key("BRAID_MYSQL_URL") {
        Box::new(MySqlJournal::new(&server("BRAID_MYSQL_URL", site.namespace())).unwrap())
    } else {
        Box::new(SqliteJournal::new(site.env["BRAID_DATA_DIR"].as_ref(), site.namespace()))
    }
}

/// Signs someone up, and gives them a role.
pub async fn staff(site: &Site, server: &Api, name: &str, role: &str) -> Api {
    let user = server.sign_up(name).await;
    site.run(&["admin", "grant", name, role]);
    user
}

pub fn avatar(name: &str) -> String {
    format!("https://img.example/{name}.png")
}

/// A user as the task routes show one.
pub fn profile(name: &str) -> Value {
    json!({"name": name, "profile": avatar(name)})
}

/// Names that sort as their numbers do.
pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}{number:04}")).collect()
}

/// One text field of every item.
pub fn column<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<String> {
    items.into_iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

pub trait Calls {
    /// The body of a read that must succeed.
    async fn read(&self, path: &str) -> Value;
    async fn names(&self, path: &str) -> Vec<String>;
    async fn ids(&self, path: &str) -> Vec<String>;
    /// A PUT without a body.
    async fn set(&self, path: &str) -> Reply;
    async fn get_with(&self, path: &str, header: &str, value: &str) -> Reply;
    async fn try_login(&self, name: &str, password: &str) -> Reply;
    /// Writes a post and gives its id.
    async fn say(&self, content: &str, parent: Option<&str>) -> String;
    /// The same for any body.
    async fn submit(&self, body: Value) -> String;
    async fn vote(&self, id: &str, value: i64) -> Reply;
    /// The value of a series in `/metrics`, named without `braid_`.
    async fn metric(&self, series: &str) -> u64;
}

impl Calls for Api {
    async fn read(&self, path: &str) -> Value {
        self.get(path).await.expect(200)
    }

    async fn names(&self, path: &str) -> Vec<String> {
        column(&self.all(path).await, "name")
    }

    async fn ids(&self, path: &str) -> Vec<String> {
        column(&self.all(path).await, "id")
    }

    async fn set(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::PUT, path)).await
    }

    async fn get_with(&self, path: &str, header: &str, value: &str) -> Reply {
        Reply::to(self.request(Method::GET, path).header(header, value)).await
    }

    async fn try_login(&self, name: &str, password: &str) -> Reply {
        self.post("/v1/sessions", json!({"name": name, "password": password})).await
    }

    async fn say(&self, content: &str, parent: Option<&str>) -> String {
        let community = parent.is_none().then_some("hiking");
        self.submit(json!({"content": content, "parent_id": parent, "community": community})).await
    }

    async fn submit(&self, body: Value) -> String {
        self.post("/v1/posts", body).await.expect(201)["id"].as_str().unwrap().into()
    }

    async fn vote(&self, id: &str, value: i64) -> Reply {
        self.put(&format!("/v1/posts/{id}/vote"), json!({"value": value})).await
    }

    async fn metric(&self, series: &str) -> u64 {
        let (metrics, start) = (self.get("/metrics").await.text(), format!("braid_{series} "));
        metrics.lines().find_map(|line| line.strip_prefix(&start)).expect(series).parse().unwrap()
    }
}

pub trait Refusal {
    /// Requires a whole RFC 9457 problem with this status and code.
    fn refused(&self, status: u16, code: &str);
}

impl Refusal for Reply {
    #[track_caller]
    fn refused(&self, status: u16, code: &str) {
        let problem = self.expect(status);
        assert_eq!(self.header("content-type"), Some("application/problem+json"));
        assert_eq!(self.header("cache-control"), Some("no-store"));
        assert_eq!((&problem["status"], &problem["code"]), (&json!(status), &json!(code)));
        assert!(["type", "title", "detail"].iter().all(|field| problem[field].is_string()));
    }
}

/// Waits for something that happens in the background.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..300 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("it never happened that {what}");
}
