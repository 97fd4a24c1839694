//! Who may call each route of the description.

use std::collections::BTreeSet;

use braid_tests::{Api, Site};
use reqwest::Method;
use serde_json::{Value, json};

use crate::fixture::*;

on_both_back_ends!(every_route_lets_in_exactly_those_whom_the_table_names);

/// Nobody, a user, a suspended user, a service key, the key for a user, the key for a suspended user, the
/// key for a moderator, a moderator and an admin.
const CALLERS: &str = "nuskKSMma";
/// It reads no token.
const ANYONE: &str = CALLERS;
/// It reads a token if there is one, and refuses a bad one.
const READERS: &str = "nukKma";
const USERS: &str = "uKma";
const IN_PERSON: &str = "uma";
const MODERATORS: &str = "ma";
const ADMINS: &str = "a";

/// Who may, and the routes: methods, then a path.
const TABLE: [(&str, &str); 6] = [
    (
        ANYONE,
        "GET /MiniSite/task1; GET /MiniSite/task2; GET /MiniSite/task3; GET /MiniSite/task4;
        GET /MiniSite/task5; GET /twitter; GET /v1/twitter/users/{id}/recommendations;
        GET /qrcode; GET /blockchain; GET /healthz; GET /readyz; GET /metrics; GET /v1/site;
        POST /v1/accounts; POST /v1/sessions; POST /v1/password-resets",
    ),
    (
        READERS,
        "GET /v1/posts; GET /v1/posts/{id}; GET /v1/posts/{id}/replies; GET /v1/posts/{id}/thread;
        GET /v1/search/posts; GET /v1/communities; GET /v1/communities/{name}/posts;
        GET /v1/users; GET /v1/users/{name}; GET /v1/users/{name}/posts;
        GET /v1/users/{name}/followers; GET /v1/users/{name}/following;
        GET /v1/trending/communities; GET /v1/trending/tags; GET /v1/trending/posts",
    ),
    (
        USERS,
        "GET PATCH DELETE /v1/me; GET /v1/me/timeline; GET /v1/me/home; GET /v1/me/suggestions;
        GET /v1/me/blocks; GET /v1/me/mutes; GET /v1/me/communities; GET /v1/me/export;
        GET /v1/me/notifications; PUT /v1/me/notifications/read; GET /v1/me/events;
        PUT DELETE /v1/me/following/{name}; PUT DELETE /v1/me/blocks/{name};
        PUT DELETE /v1/me/mutes/{name}; PUT DELETE /v1/me/communities/{name};
        POST /v1/posts; PATCH DELETE /v1/posts/{id}; PUT /v1/posts/{id}/vote; POST /v1/reports",
    ),
    (
        IN_PERSON,
        "PUT /v1/me/password; GET /v1/sessions; DELETE /v1/sessions/{id}; DELETE /v1/sessions/current",
    ),
    (
        MODERATORS,
        "GET /v1/admin/log; GET /v1/admin/reports; PUT DELETE /v1/admin/reports/{id};
        PUT DELETE /v1/admin/removals/{id}; PUT DELETE /v1/admin/locks/{id};
        PUT DELETE /v1/admin/suspensions/{name}; GET /v1/admin/flags;
        PUT DELETE /v1/admin/flags/{id}/dismissal; PUT DELETE /v1/admin/flags/{id}/void",
    ),
    (
        ADMINS,
        "GET POST /v1/admin/keys; DELETE /v1/admin/keys/{id};
        POST /v1/admin/invites; DELETE /v1/admin/invites/{id};
        POST /v1/admin/resets; DELETE /v1/admin/resets/{id};
        GET POST /v1/admin/webhooks; DELETE /v1/admin/webhooks/{id}; POST /v1/admin/webhooks/{id}/retry;
        GET /v1/admin/dead-letters; DELETE /v1/admin/dead-letters/{id};
        POST /v1/admin/dead-letters/{id}/retry",
    ),
];

async fn every_route_lets_in_exactly_those_whom_the_table_names(site: Site) {
    let server = site.serve().await;
    let (user, suspended) = (server.sign_up("ann").await, server.sign_up("sue").await);
    let moderator = staff(&site, &server, "max", "moderator").await;
    let admin = staff(&site, &server, "ada", "admin").await;
    let key = server.with_token(&site.line(&["admin", "key"]));
    key.post("/v1/accounts", json!({"name": "kim"})).await.expect(201);
    moderator.set("/v1/admin/suspensions/sue").await.expect(204);
    let [for_user, for_suspended, for_staff] = ["kim", "sue", "max"].map(|it| key.acting_as(it));
    let callers = [
        &*server,
        &user,
        &suspended,
        &key,
        &for_user,
        &for_suspended,
        &for_staff,
        &moderator,
        &admin,
    ];

    let mut routes = Vec::new();
    for (who, list) in TABLE {
        for words in list.split(';').map(|route| Vec::from_iter(route.split_whitespace())) {
            let (path, methods) = words.split_last().unwrap();
            routes.extend(methods.iter().map(|&method| (method.to_owned(), path.to_string(), who)));
        }
    }
    let description = server.read("/openapi.json").await;
    let described = description["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone()))
    });
    let listed = routes.iter().map(|(method, path, _)| (method.clone(), path.clone()));
    let (described, listed) = (BTreeSet::from_iter(described), BTreeSet::from_iter(listed));
    let unmatched = Vec::from_iter(described.symmetric_difference(&listed));
    assert!(unmatched.is_empty(), "in only one of the table and the description: {unmatched:?}");

    // These two end what the others need.
    routes.sort_by_key(|(method, path, _)| {
        (path == "/v1/sessions/current", method == "DELETE" && path == "/v1/me")
    });
    for (method, path, who) in routes {
        let mut let_in = String::new();
        for (letter, caller) in CALLERS.chars().zip(callers) {
            match refusal(caller, &method, &path).await {
                None => let_in.push(letter),
                // A suspended user's token has ended.
                Some(code) if path.starts_with("/v1/admin") && letter != 's' => {
                    assert_eq!(code, "forbidden", "{method} {path} as {letter}")
                }
                Some(_) => {}
            }
        }
        assert_eq!(let_in, who, "{method} {path}");
    }
}

/// The code with which the caller is turned away. What is asked for does not exist, so little is changed.
async fn refusal(caller: &Api, method: &str, path: &str) -> Option<String> {
    let path = path.replace("{id}", "0").replace("{name}", "nobody");
    let request = caller.request(Method::from_bytes(method.as_bytes()).unwrap(), &path);
    let response = request.send().await.unwrap();
    assert!(!response.status().is_server_error(), "{method} {path}: {}", response.status());
    if !matches!(response.status().as_u16(), 401 | 403) {
        return None;
    }
    Some(response.json::<Value>().await.unwrap()["code"].as_str().unwrap().into())
}
