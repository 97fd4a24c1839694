//! The writer's half of the promise: no write goes unannounced, and no late one undoes a later one.

use std::{pin::pin, time::Duration};

use braid_accounts::ProfileChange;
use braid_commands::{Actor, Error, IfMatch, NewAccount, NewPost, Result};
use braid_domain::{Event, Mark, PostId, Profile, StoredPost};
use braid_graph::EdgeKind;

use crate::harness::{CLIENT, PATIENCE, Process, Site, eventually, user};

#[tokio::test(flavor = "multi_thread")]
async fn while_the_journal_or_its_tail_is_down_writes_are_refused_and_nothing_is_written() {
    let site = Site::small().await;
    let no_folder = site.folder.path().join("a file");
    std::fs::write(&no_folder, "").unwrap();
    let without_journal = site.start_with(PATIENCE, &no_folder).await;
    for (process, engine) in [(without_journal, "SQLite"), (site.start().await, "Redis")] {
        let Process { commands, view, .. } = &process;
        let (mara, p1) = (user("mara"), PostId::stored("p1"));
        let password = Some("long enough".into());
        let newcomer =
            NewAccount { name: "newcomer".into(), password, avatar_url: None, invite: None };
        let refusals = [
            commands.sign_up(newcomer, CLIENT).await.map(drop),
            commands.update_profile(view, &mara, ProfileChange::default(), IfMatch::Any).await,
            process.log_in("mara", "right password").await.map(drop),
            commands.set_password(user("mara"), "long enough").await,
            commands.delete_account(user("mara")).await,
            follow(&process).await,
            post(&process, "hello").await.map(drop),
            edit(&process, "new", IfMatch::Any).await.map(drop),
            commands.vote(view, &mara, &p1, 1).await,
            commands.erase_post(p1.clone()).await,
            commands.mark_post(&Actor::SHELL, &p1, Mark::Removed, true, String::new()).await,
            commands
                .suspend(view, &Actor::SHELL, &mara, Some(Profile::FOR_GOOD), String::new())
                .await,
            commands.create_key(&Actor::SHELL, "app").await.map(drop),
        ];
        for refusal in refusals {
            assert_eq!(refusal.unwrap_err().to_string(), format!("{engine} is unavailable"));
        }
        site.fail("tail");
    }
    // Wrapping a password changes nothing that a reader can see.
    let harmless = ["profiles", "credentials", "wrap_password", "pair", "posts"];
    for call in site.take_calls() {
        assert!(harmless.contains(&call.split_once('.').unwrap().1), "{call}");
    }
    assert_eq!(site.events().await, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeated_idempotency_key_gives_and_announces_a_post_that_was_not_acknowledged() {
    let site = Site::small().await;
    let process = site.start().await;
    site.fail("tail.publish");
    assert_eq!(post(&process, "hello").await.unwrap_err().to_string(), "Redis is unavailable");
    site.mend();
    let first = post(&process, "hello").await.unwrap();
    assert_eq!(process.timeline_ids("mara").await, [first.post.id.as_str(), "p1"]);
    assert_eq!(site.events().await, [Event::Post(first.clone()), Event::Post(first)]);
    assert!(matches!(post(&process, "another body").await, Err(Error::KeyReused)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_whose_request_is_dropped_is_announced_by_any_relay() {
    let site = Site::small().await;
    let (here, there) = (site.start().await, site.start().await);
    let (mut hold, mut request) = (site.hold("graph.write"), Box::pin(follow(&here)));
    hold.reached_by(&mut request).await;
    drop((request, hold));
    assert_eq!(site.events().await, []);
    tokio::spawn(there.stores.journal.clone().run());
    let is_follow = |event: &Event| matches!(event, Event::Pair(pair) if pair.links[0].follows);
    eventually("it is in the journal", async || site.events().await.iter().any(is_follow)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_overtaken_write_tries_again_only_within_its_deadline_and_its_if_match() {
    for (deadline, if_match, refusal) in [
        (PATIENCE, IfMatch::Any, None),
        (PATIENCE, IfMatch::OneOf(vec![0, 1]), None),
        (PATIENCE, IfMatch::OneOf(vec![0]), Some(Error::Changed)),
        (Duration::ZERO, IfMatch::Any, Some(Error::Contended)),
    ] {
        let site = Site::small().await;
        let (here, there) =
            (site.start_with(deadline, site.folder.path()).await, site.start().await);
        // By its check of the tail, it has read the revision.
        let (mut hold, mut late) = (site.hold("tail.check"), pin!(edit(&here, "late", if_match)));
        hold.reached_by(&mut late).await;
        edit(&there, "overtaking", IfMatch::Any).await.unwrap();
        site.take_calls();
        drop(hold);
        let (content, tries) = if refusal.is_some() { ("overtaking", 1) } else { ("late", 2) };
        assert_eq!(format!("{:?}", late.await.err()), format!("{refusal:?}"));
        assert_eq!(site.take_calls(), vec!["posts.edit"; tries]);
        assert_eq!(site.stored_post("p1").await.content, content);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn if_match_is_judged_by_the_store_and_not_by_what_was_read() {
    let site = Site::small().await;
    let (here, there) = (site.start().await, site.start().await);
    for named in [vec![], vec![1], vec![u64::MAX]] {
        assert!(matches!(edit(&here, "lost", IfMatch::OneOf(named)).await, Err(Error::Changed)));
    }
    assert_eq!(site.events().await, []);

    let mut hold = site.hold("posts.posts");
    let mut behind = pin!(edit(&here, "second", IfMatch::OneOf(vec![1])));
    hold.reached_by(&mut behind).await;
    edit(&there, "first", IfMatch::OneOf(vec![0])).await.unwrap();
    drop(hold);
    assert_eq!(behind.await.unwrap().revision, 2);
}

async fn follow(Process { commands, view, .. }: &Process) -> Result<()> {
    commands.set_edge(view, &user("mara"), EdgeKind::Follows, &user("zoe")).await
}

/// Posts as Abe, always with the same idempotency key.
async fn post(Process { commands, view, .. }: &Process, content: &str) -> Result<StoredPost> {
    let new = NewPost { content: content.into(), ..NewPost::default() };
    commands.post(view, &user("abe"), new, Some(b"key")).await
}

async fn edit(process: &Process, content: &str, if_match: IfMatch) -> Result<StoredPost> {
    let (abe, id) = (user("abe"), PostId::stored("p1"));
    process.commands.edit_post(&process.view, &abe, &id, content.into(), if_match).await
}
