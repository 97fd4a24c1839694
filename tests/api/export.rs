//! A user's own export.

use std::io::{Cursor, Read};

use braid_tests::{PASSWORD, Site};
use serde_json::{Value, json};

use crate::fixture::*;

on_both_back_ends!(it_has_all_that_is_mine_and_keeps_text_as_text);

async fn it_has_all_that_is_mine_and_keeps_text_as_text(site: Site) {
    let (mut data, fans) = (Data::default(), numbered("Fan", 400));
    data.users(["Me", "me2", "Pal"])
        .users(&fans)
        .follow("me", "pal")
        .post("t1_pal", "", "pal", 1, 0);
    for (number, fan) in fans.iter().enumerate() {
        data.follow(fan, "me").post(&format!("t1_{number:03}"), "", "me", number + 1, -1);
    }
    data.import(&site);
    let server = site.serve().await;
    let (me, other) = (server.log_in("me", PASSWORD).await, server.log_in("me2", PASSWORD).await);
    let texts = ["=1+1", "+SUM(A1)", "-2", "@x", "\t=1", "007", "Grüße, \"a\"\r\nb"];
    for text in texts {
        me.submit(json!({"title": "=cmd|x", "content": text})).await;
    }
    me.delete("/v1/posts/t1_000").await.expect(204);
    site.run(&["admin", "remove-post", "t1_001"]);
    for (user, id, value) in [(&me, "t1_pal", -1), (&me, "t1_005", 0), (&other, "t1_005", 1)] {
        user.vote(id, value).await.expect(204);
    }
    for path in ["blocks/fan0001", "mutes/pal", "communities/Hiking"] {
        me.set(&format!("/v1/me/{path}")).await.expect(204);
    }
    other.set("/v1/me/communities/chess").await.expect(204);
    for (user, name) in [(&me, "pal"), (&other, "me")] {
        user.post("/v1/reports", json!({"name": name, "reason": "Why"})).await.expect(201);
    }

    let reply = me.get("/v1/me/export").await;
    assert_eq!(
        (reply.header("content-type"), reply.header("content-length")),
        (Some("application/zip"), None)
    );
    let mut zip = zip::ZipArchive::new(Cursor::new(reply.bytes)).unwrap();
    let mut text = |name: &str| {
        let mut text = String::new();
        zip.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    let table = text("posts.csv");
    let mut read =
        |name: &str| serde_json::from_str::<Value>(&text(&format!("{name}.json"))).unwrap();
    assert_eq!(read("account")["avatar_url"], avatar("Me"));
    assert_eq!(read("votes"), json!([{"post_id": "t1_pal", "value": -1}]));
    let lists = ["following", "blocks", "mutes", "communities"].map(&mut read);
    assert_eq!(json!(lists), json!([["Pal"], ["Fan0001"], ["Pal"], ["Hiking"]]));
    assert_eq!(read("followers"), json!([&fans[..1], &fans[2..]].concat()));
    assert_eq!(column(read("reports").as_array().unwrap(), "name"), ["Pal"]);
    let posts = read("posts");
    let contents = column(posts.as_array().unwrap(), "content");
    assert_eq!((contents.len(), &posts[405]["removed"], &*contents[405]), (406, &json!(true), ""));
    assert!(contents[..7].iter().rev().eq(texts));

    let mut table = csv::Reader::from_reader(table.strip_prefix('\u{feff}').unwrap().as_bytes());
    let fields = Vec::from_iter(table.headers().unwrap().iter().map(String::from));
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    let cell = |row: usize, field| &rows[row][fields.iter().position(|it| it == field).unwrap()];
    assert_eq!(
        (rows.len(), cell(0, "content"), cell(0, "title"), cell(9, "ups")),
        (406, texts[6], "'=cmd|x", "-1")
    );
    (1..7).for_each(|row| assert_eq!(cell(row, "content"), format!("'{}", texts[6 - row])));
}
