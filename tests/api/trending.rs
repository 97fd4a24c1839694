//! Trends, and events that come too late for them.

use braid_tests::{Api, PASSWORD, Site};
use serde_json::{Value, json};

use crate::fixture::*;

on_every_source!(trends_count_distinct_accounts_and_nothing_that_is_out_of_sight);

mod late {
    use super::an_event_past_the_lateness_is_one_dead_letter_and_recent_history_counts;
    on_both_back_ends!(an_event_past_the_lateness_is_one_dead_letter_and_recent_history_counts);
}

/// Waits until a ranking has these names or ids, each with so many accounts.
pub async fn trends_become(reader: &Api, kind: &str, expected: Value) {
    let mut last = Value::Null;
    eventually(&format!("the {kind} are {expected}"), async || {
        let reply = reader.get(&format!("/v1/trending/{kind}")).await;
        let items = reply.json()["items"].as_array().cloned();
        let row = |it: &Value| json!([it.get("name").unwrap_or(&it["id"]), it["accounts"]]);
        let found = json!(items.map(|items| Vec::from_iter(items.iter().map(row))));
        if found != last {
            println!("{kind}: {found}");
        }
        last = found;
        last == expected
    })
    .await;
}

async fn trends_count_distinct_accounts_and_nothing_that_is_out_of_sight(site: Site) {
    let names = numbered("user", 7);
    Data::default().users(&names).import(&site);
    let server = site.serve().await;
    let (boss, mut users) = (staff(&site, &server, "Boss", "admin").await, Vec::new());
    for name in &names {
        users.push(server.log_in(name, PASSWORD).await);
    }
    let post = |content: &str, community: &str| json!({"content": content, "community": community});
    for text in ["Me #solo", "Again #solo", "And once more, #solo", "Still #solo here"] {
        let id = users[6].submit(post(text, "lonely")).await;
        users[6].vote(&id, 1).await.expect(204);
    }
    let mut ids = Vec::new();
    for (user, tag) in users.iter().zip(["#Aurora", "#aurora", "#AURORA", "#aurora!", "(#aurora)"])
    {
        ids.push(user.submit(post(&format!("Look: {tag}"), "NightSky")).await);
    }
    for voter in &users[..4] {
        voter.vote(&ids[0], 1).await.expect(204);
    }
    trends_become(&server, "posts", json!([[ids[0], 4]])).await;
    trends_become(&server, "tags", json!([["aurora", 5]])).await;
    trends_become(&server, "communities", json!([["NightSky", 5]])).await;
    let mut top = users[1].read("/v1/trending/posts").await["items"][0].take();
    let fields = top.as_object_mut().unwrap();
    assert!(
        fields.remove("score").unwrap().as_f64() > Some(0.0) && fields.remove("accounts").is_some()
    );
    assert_eq!(top, users[1].read(&format!("/v1/posts/{}", ids[0])).await);

    for (path, accounts) in
        [(format!("removals/{}", ids[4]), 4), (format!("suspensions/{}", names[4]), 4)]
    {
        boss.set(&format!("/v1/admin/{path}")).await.expect(204);
        trends_become(&server, "tags", json!([["aurora", accounts]])).await;
        boss.delete(&format!("/v1/admin/{path}")).await.expect(204);
        trends_become(&server, "tags", json!([["aurora", 5]])).await;
    }
    users[3].vote(&ids[0], 0).await.expect(204);
    trends_become(&server, "posts", json!([[ids[0], 3]])).await;
    boss.set(&format!("/v1/admin/removals/{}", ids[0])).await.expect(204);
    assert_eq!(server.read("/v1/trending/posts").await["items"], json!([]));

    trends_become(&server, "tags", json!([["aurora", 4]])).await;
    drop(server);
    trends_become(&*site.serve().await, "tags", json!([["aurora", 4]])).await;
}

async fn an_event_past_the_lateness_is_one_dead_letter_and_recent_history_counts(site: Site) {
    let (mut before, mut after, names) = (Data::default(), Data::default(), numbered("user", 4));
    before.users(&names).post("t1_history", "", &names[0], 1000, 0);
    before.import(&site);
    let servers = [site.serve().await, site.serve().await];
    let boss = staff(&site, &servers[0], "Boss", "admin").await;
    for server in &servers {
        trends_become(server, "communities", json!([])).await;
    }
    let minutes_ago = |minutes: usize| braid_domain::now() as usize - minutes * 60;
    after.post("t1_late", "", &names[0], minutes_ago(90), 0);
    for (name, minutes) in names[1..].iter().zip([5, 25, 15]) {
        after.post(&format!("t1_{minutes}"), "", name, minutes_ago(minutes), 0);
    }
    after.import(&site);
    for server in &servers {
        trends_become(server, "communities", json!([["hiking", 3]])).await;
        assert!(server.metric("watermark_lag_seconds").await > 0);
    }
    let counted = async || {
        servers[0].metric("late_events_total").await + servers[1].metric("late_events_total").await
    };
    eventually("it is counted", async || counted().await == 1).await;
    let [letter] = &boss.all("/v1/admin/dead-letters").await[..] else { panic!("not one letter") };
    let message = &letter["message"];
    assert_eq!(
        json!([letter["kind"], message["type"], message["data"]["id"]]),
        json!(["late_event", "post.created", "t1_late"])
    );
    let path = format!("/v1/admin/dead-letters/{}", letter["id"].as_str().unwrap());
    boss.post(&format!("{path}/retry"), json!({})).await.refused(409, "conflict");
}
