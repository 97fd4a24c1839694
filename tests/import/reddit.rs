//! Reddit's own dumps, and names that have no account.

use serde_json::json;

use crate::site::Site;

const DUMP: &str = r#"{"id":"a","author":"[deleted]","body":"[deleted]","created_utc":1430438400.0,"score":3,"parent_id":"t3_x","subreddit":"hiking","edited":false}
{"name":"t1_b","id":"b","author":"Mara_K","body":"Cut \ud83d","created_utc":"1430438401","ups":-2,"score":9,"downs":1,"parent_id":"t1_a","subreddit":"hiking","gildings":{"gid_1":0}}
"#;

crate::on_both_back_ends!(
    a_dump_loads_and_its_authors_names_are_held,
    created_accounts_cannot_log_in_until_a_users_file_gives_a_password,
);

async fn a_dump_loads_and_its_authors_names_are_held(site: Site) {
    let run = site.write("dump", DUMP).import("--posts dump").succeeded();
    assert_eq!(
        (run.counts(0), &run.report["totals"]),
        ([2, 2, 0, 0], &json!({"names_reserved": 1}))
    );
    assert_eq!(site.state().accounts(), ["Mara_K reserved"]);
    let api = site.serve().await;
    let account = json!({"name": "mara_k", "password": "a long password"});
    api.post("/v1/accounts", account).await.expect(409);
}

async fn created_accounts_cannot_log_in_until_a_users_file_gives_a_password(site: Site) {
    site.write("dump", DUMP).write("links.csv", "mara_k,Tomas\nmara_k,[deleted]\n");
    let run = site.import("--posts dump --links links.csv --create-users").succeeded();
    assert_eq!(run.report["totals"], json!({"accounts_created": 2}));

    let api = site.serve().await;
    let timeline = api.get("/task4?id=tomas").await.expect(200);
    let comment = &timeline["comments"][0];
    assert_eq!(
        json!([
            comment["cid"],
            comment["content"],
            comment["timestamp"],
            comment["ups"],
            comment["downs"]
        ]),
        json!(["t1_b", "Cut \u{fffd}", "1430438401", -2, 1])
    );
    assert_eq!((&comment["parent"]["cid"], &comment["parent"]["ups"]), (&json!("t1_a"), &json!(3)));
    assert_eq!(api.get("/task3?id=%5Bdeleted%5D").await.expect(200), json!({"comments": []}));
    assert_eq!(api.get("/task1?id=tomas&pwd=").await.expect(200)["name"], "Unauthorized");

    site.write("users.csv", "tomas,first,https://example.org/t.png\ntomas,second,\n");
    assert_eq!(site.import("--users users.csv").succeeded().counts(0), [2, 1, 1, 0]);
    assert_eq!(site.import("--users users.csv").succeeded().counts(0), [2, 0, 2, 0]);
    assert_eq!(
        api.get("/task1?id=tomas&pwd=first").await.expect(200),
        json!({"name": "Tomas", "profile": "https://example.org/t.png"})
    );
}
