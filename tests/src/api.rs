//! An HTTP client that speaks to one server as one user.

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

/// The password of every account that [`Api::sign_up`] makes.
pub const PASSWORD: &str = "correct horse battery";

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: Option<String>,
    /// The user that a service key acts for.
    pub act_as: Option<String>,
    client: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Api {
    pub fn new(url: &str) -> Self {
        let client =
            Client::builder().no_proxy().tls_certs_only([]).build().expect("an HTTP client");
        Self { url: url.into(), token: None, act_as: None, client }
    }

    /// The same user on another server.
    pub fn on(&self, other: &Api) -> Self {
        Self { token: self.token.clone(), act_as: self.act_as.clone(), ..other.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.trim().into()), ..self.clone() }
    }

    pub fn acting_as(&self, name: &str) -> Self {
        Self { act_as: Some(name.into()), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        let request = self.act_as.iter().fold(request, |it, name| it.header("braid-act-as", name));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn delete_account(&self, password: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, "/v1/me").json(&json!({"password": password}))).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn sign_up(&self, name: &str) -> Self {
        self.post("/v1/accounts", json!({"name": name, "password": PASSWORD})).await.expect(201);
        self.log_in(name, PASSWORD).await
    }

    pub async fn log_in(&self, name: &str, password: &str) -> Self {
        let session = self
            .post("/v1/sessions", json!({"name": name, "password": password}))
            .await
            .expect(201);
        Self { token: session["token"].as_str().map(Into::into), ..self.clone() }
    }

    /// The items of every page of a list.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut next) = (Vec::new(), path.to_owned());
        loop {
            let page = self.get(&next).await.expect(200);
            items.extend(page["items"].as_array().expect("a page has items").iter().cloned());
            let Some(cursor) = page["next_cursor"].as_str() else { return items };
            next = format!("{path}{}cursor={cursor}", if path.contains('?') { '&' } else { '?' });
        }
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.expect("the server answers")
    }

    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Self { status, headers, bytes: response.bytes().await?.into() })
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// The body, or null if there is none.
    pub fn json(&self) -> Value {
        if self.bytes.is_empty() {
            Value::Null
        } else {
            serde_json::from_slice(&self.bytes).expect("the body is JSON")
        }
    }

    /// The body of a reply that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        self.json()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
