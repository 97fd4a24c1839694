//! Asks the server, and says how its answer differs from the right one.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::{Client, Response, StatusCode, Url, header, redirect};
use serde_json::{Value, json};

use super::blockchain::unpack;
use super::cases::{BLOCKCHAIN, Case, QRCODE, path};

const TIMEOUT: Duration = Duration::from_secs(60);
const SHOWN_CHARACTERS: usize = 120;

pub struct Grader {
    client: Client,
    base: String,
}

impl Grader {
    pub fn new(url: &Url) -> Result<Self> {
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--url must start with http:// or https://"
        );
        // Task 1 carries passwords, which must go to the named server and nowhere else.
        let client =
            Client::builder().no_proxy().redirect(redirect::Policy::none()).timeout(TIMEOUT);
        Ok(Self { client: client.build()?, base: url.as_str().trim_end_matches('/').into() })
    }

    /// Fails early if nothing answers, since reading large files takes minutes.
    pub async fn reach(&self) -> Result<()> {
        self.ask(2, &[("id", "anyone".into())]).await.map(drop)
    }

    /// The first difference, if any. A server that does not answer at all is an error.
    pub async fn difference(&self, case: &Case) -> Result<Option<String>> {
        let response = self.ask(case.task, &case.query).await?;
        if let Some(difference) = head_difference(case, &response, "application/json") {
            return Ok(Some(difference));
        }
        let Ok(body) = response.json::<Value>().await else {
            return Ok(Some("the body is not whole JSON".into()));
        };
        Ok(body_difference("body".into(), Some(&case.body), Some(&body)).map(|found| {
            // A faulty server might echo the password.
            if case.task == 1 { format!("expected {}, got another body", case.body) } else { found }
        }))
    }

    /// As [`Self::difference`], for a route that answers in text. With no `team`, any first line will do.
    pub async fn text_difference(&self, case: &Case, team: Option<&str>) -> Result<Option<String>> {
        let response = self.ask(case.task, &case.query).await?;
        if case.body.is_null() {
            let status = response.status();
            return Ok((status != 400).then(|| format!("expected status 400, got {status}")));
        }
        if let Some(difference) = head_difference(case, &response, "text/plain") {
            return Ok(Some(difference));
        }
        let Ok(Ok(got)) = response.bytes().await.map(|bytes| String::from_utf8(bytes.into()))
        else {
            return Ok(Some("the body is not whole UTF-8".into()));
        };
        if case.task == QRCODE {
            return Ok(body_difference("body".into(), Some(&case.body), Some(&got.into())));
        }
        let (first, rest) = got.split_once('\n').unwrap_or((&got, ""));
        if case.task == BLOCKCHAIN {
            let expected = json!([team.unwrap_or(first), case.body]);
            let got = json!([first, unpack(rest).unwrap_or(rest.into())]);
            return Ok(body_difference("lines".into(), Some(&expected), Some(&got)));
        }
        let first = team.unwrap_or(first);
        let expected = format!("{first}\n{}", case.body.as_str().unwrap_or_default());
        let [expected, got] = [&expected, &got].map(|text| text.split('\n').collect::<Value>());
        Ok(body_difference("lines".into(), Some(&expected), Some(&got)))
    }

    async fn ask(&self, task: u8, query: &[(&str, String)]) -> Result<Response> {
        let request = self.client.get(self.base.clone() + &path(task)).query(query);
        let sent = request.header(header::ACCEPT, "text/plain").send().await;
        sent.map_err(reqwest::Error::without_url).context("the server at --url did not answer")
    }
}

fn head_difference(case: &Case, response: &Response, wanted: &str) -> Option<String> {
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    if response.status() != StatusCode::OK {
        return Some(format!("expected status 200, got {}", response.status()));
    }
    let media_type = header("content-type").and_then(|value| value.split(';').next());
    let media_type = media_type.unwrap_or("no content type").trim();
    if !media_type.eq_ignore_ascii_case(wanted) {
        return Some(format!("expected {wanted}, got {media_type}"));
    }
    let (expected, got) = (case.cache_hit?.to_string(), header("cachehit").unwrap_or("none"));
    (got != expected).then(|| format!("expected the header CacheHit: {expected}, got {got}"))
}

/// Names the first place where two values differ. `None` is an absent key or item.
pub fn body_difference(
    path: String,
    expected: Option<&Value>,
    got: Option<&Value>,
) -> Option<String> {
    match (expected, got) {
        _ if expected == got => None,
        (Some(Value::Object(expected)), Some(Value::Object(got))) => {
            expected.keys().chain(got.keys()).find_map(|key| {
                let path = format!("{path}.{}", key.escape_debug());
                body_difference(path, expected.get(key), got.get(key))
            })
        }
        (Some(Value::Array(expected)), Some(Value::Array(got))) => {
            (0..expected.len().max(got.len())).find_map(|index| {
                body_difference(format!("{path}[{index}]"), expected.get(index), got.get(index))
            })
        }
        _ => Some(format!("at {path} expected {}, got {}", show(expected), show(got))),
    }
}

fn show(value: Option<&Value>) -> String {
    let mut text = value.map_or("nothing".into(), Value::to_string);
    if let Some((end, _)) = text.char_indices().nth(SHOWN_CHARACTERS) {
        text.replace_range(end.., "…");
    }
    text
}
