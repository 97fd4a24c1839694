//! The accounts store suite.
#![cfg(test)]

use std::{path::Path, sync::Arc, time::Duration};

use braid_accounts::{
    Account, AccountStore, Credentials, MySqlAccounts, Origin, Password, ProfileChange, Purge,
    SqliteAccounts,
};
use braid_domain::{
    Choice, Login, NotificationId, Preference, Profile, Revised,
    State::{self, *},
    UserKey, UserName,
};
use braid_store::{Namespace, Outcome, Server, Store, StoreError};
use futures::future::join_all;
use mysql_async::prelude::Queryable;

type Accounts = Arc<dyn AccountStore>;

const KEYED: Password = Password::Keyed([0xfe; 32]);
const WRAPPED: Password = Password::Wrapped { salt: [0xff; 16], hash: [0; 32] };

crate::on_both_back_ends!(
    odd_names_are_kept_apart_and_ordered_by_bytes,
    passwords_change_only_from_the_expected_state,
    a_deletion_clears_the_account_and_queues_one_purge,
    an_import_adds_only_what_is_absent_and_cuts_nothing,
    races_and_dropped_calls_leave_the_accounts_sound,
    preferences_change_from_their_revision_and_go_with_the_account,
);

async fn sqlite(folder: &Path, namespace: &Namespace) -> Accounts {
    Arc::new(SqliteAccounts::new(folder, namespace, [1; 32]))
}

async fn real(namespace: &Namespace) -> Accounts {
    Arc::new(MySqlAccounts::new(&server(namespace), [1; 32]).unwrap())
}

fn server(namespace: &Namespace) -> Server {
    braid_tests::server("BRAID_MYSQL_URL", namespace)
}

pub fn key(name: &str) -> UserKey {
    UserKey::stored(name)
}

pub fn account(name: &str, state: State) -> Account {
    let profile = Profile {
        key: key(name),
        name: UserName::stored(name.to_ascii_uppercase()),
        avatar_url: format!("/{name}.png"),
        bio: "Grüße 😀".into(),
        display_name: if state == Active { "名前 😀".into() } else { String::new() },
        state,
        ..Profile::default()
    };
    let password = if state == Active { KEYED } else { Password::None };
    Account { profile, origin: Origin::Imported, password }
}

pub fn login(token: u8, user: &str) -> Login {
    Login { token: [token; 32], user: key(user), expires_at: token.into() }
}

async fn log_in(store: &Accounts, token: u8, user: &str, version: u32) -> bool {
    store.create_login(login(token, user), version, String::new()).await.unwrap().is_some()
}

async fn is_logged_in(store: &Accounts, token: u8) -> bool {
    store.login([token; 32]).await.unwrap().is_some()
}

/// The profile of an account that was made by `create`.
fn created(account: &Account) -> Revised<Profile> {
    Revised { value: account.profile.clone(), revision: 1 }
}

async fn odd_names_are_kept_apart_and_ordered_by_bytes(store: Accounts) {
    let longest = "x".repeat(255);
    let names =
        ["%", "' or 1 --", "\\", "_", "a", "a ", "ab", "a😀", "e", &longest, "é", "\u{ff5e}", "😀"];
    let mut all = names.map(|name| account(name, Active));
    all[0].origin = Origin::Registered;
    for account in all.iter().rev() {
        assert!(store.create(account.clone(), None).await.unwrap().is_some());
        assert!(store.create(account.clone(), None).await.unwrap().is_none());
    }
    assert_eq!(store.scan(None, usize::MAX).await.unwrap(), all);
    assert_eq!(store.scan(Some(key("a")), 2).await.unwrap(), all[5..7]);
    let profiles = store.scan_profiles(Some(key("a")), 2).await.unwrap();
    assert_eq!(profiles, [created(&all[5]), created(&all[6])]);
    for account in &all {
        let asked = vec![account.profile.key.clone(), key("nobody"), account.profile.key.clone()];
        assert_eq!(store.profiles(asked).await.unwrap(), [created(account)]);
    }
    assert_eq!(store.profiles(vec![]).await.unwrap(), []);

    store
        .insert_absent(vec![account("aa", Reserved), account("ac", Deleted)], false)
        .await
        .unwrap();
    for (prefix, after, limit, expected) in [
        ("", None, 99, &names[..]),
        ("a", None, 99, &names[4..8]),
        ("a", Some("a"), 2, &names[5..7]),
        ("a", Some("%"), 1, &["a"]),
        ("a", Some("e"), 9, &[]),
        ("%", None, 9, &["%"]),
        ("_", None, 9, &["_"]),
        ("e", None, 9, &["e"]),
        (&longest, None, 9, &[&longest]),
    ] {
        let found = store.search(prefix.into(), after.map(key), limit).await.unwrap();
        let found: Vec<_> = found.iter().map(|profile| profile.value.key.as_str()).collect();
        assert_eq!(found, expected, "{prefix} after {after:?}");
    }

    let (avatar, bio) = ("u".repeat(2048), "é".repeat(1000));
    let new_avatar = ProfileChange { avatar_url: Some(avatar.clone()), ..Default::default() };
    let new_bio = ProfileChange { bio: Some(bio.clone()), ..Default::default() };
    for (change, revision) in [(new_avatar, 1), (new_bio, 2), (ProfileChange::default(), 3)] {
        let update = async |user| store.update(key(user), change.clone(), revision).await.unwrap();
        assert!(matches!(update("a").await, Outcome::Written(_)));
        assert_eq!(update("a").await, Outcome::Stale(revision + 1));
        for user in ["aa", "ac", "nobody"] {
            assert_eq!(update(user).await, Outcome::Missing);
        }
    }
    let stored = store.scan(Some(key("_")), 3).await.unwrap();
    assert_eq!((&stored[0].profile.avatar_url, &stored[0].profile.bio), (&avatar, &bio));
    assert_eq!(stored[1..], [account("a ", Active), account("aa", Reserved)]);
}

async fn passwords_change_only_from_the_expected_state(store: Accounts) {
    let batch = vec![account("a", Active), account("b", Active), account("r", Reserved)];
    store.insert_absent(batch, false).await.unwrap();
    let credentials = async |user| store.credentials(key(user)).await.unwrap();
    let version = credentials("a").await.unwrap().version;
    assert_eq!(credentials("r").await, None);
    assert_eq!(store.count_unwrapped().await.unwrap(), 2);
    assert_eq!(store.unwrapped(None, 1).await.unwrap(), [(key("a"), [0xfe; 32])]);
    assert_eq!(store.unwrapped(Some(key("a")), 9).await.unwrap(), [(key("b"), [0xfe; 32])]);

    store.wrap_password(key("a"), [0xfd; 32], WRAPPED).await.unwrap();
    assert_eq!(
        credentials("a").await,
        Some(Credentials { password: KEYED, version, suspended_until: None })
    );
    store.wrap_password(key("a"), [0xfe; 32], WRAPPED).await.unwrap();
    assert_eq!(
        credentials("a").await,
        Some(Credentials { password: WRAPPED, version, suspended_until: None })
    );
    assert_eq!(store.count_unwrapped().await.unwrap(), 1);

    assert!(!log_in(&store, 9, "a", version + 1).await);
    assert!(!log_in(&store, 9, "r", version).await);
    for (token, user) in [(200, "a"), (201, "a"), (202, "b"), (203, "b"), (204, "b")] {
        assert!(log_in(&store, token, user, version).await);
    }
    assert_eq!(store.login([200; 32]).await.unwrap(), Some(login(200, "a")));
    assert_eq!(store.scan_logins(None, 1).await.unwrap(), [login(200, "a")]);
    let logins = store.scan_logins(Some([202; 32]), 9).await.unwrap();
    assert_eq!(logins, [login(203, "b"), login(204, "b")]);
    let set = async |user, version, keep| {
        store.set_password(key(user), WRAPPED, version, keep).await.unwrap().is_some()
    };
    assert!(!set("a", version + 1, None).await && !set("r", 0, None).await);
    assert!(is_logged_in(&store, 201).await);
    assert!(set("a", version, Some([200; 32])).await);
    assert!(is_logged_in(&store, 200).await && !is_logged_in(&store, 201).await);
    assert!(set("a", version + 1, None).await && !is_logged_in(&store, 200).await);
    assert_eq!(credentials("a").await.unwrap().version, version + 2);

    store.delete_expired_logins(202).await.unwrap();
    store.delete_login(login(204, "b")).await.unwrap();
    let left = join_all([202, 203, 204].map(|token| is_logged_in(&store, token))).await;
    assert_eq!(left, [false, true, false]);
}

async fn a_deletion_clears_the_account_and_queues_one_purge(store: Accounts) {
    store.insert_absent(vec![account("a", Active), account("b", Reserved)], false).await.unwrap();
    assert!(log_in(&store, 1, "a", 0).await);
    assert!(store.mark_deleted(key("nobody"), 1).await.unwrap().is_none());
    for (user, now) in [("b", 10), ("a", 20), ("a", 5)] {
        assert!(store.mark_deleted(key(user), now).await.unwrap().is_some());
    }
    let mut cleared = account("a", Deleted);
    (cleared.profile.avatar_url, cleared.profile.bio) = Default::default();
    assert_eq!(store.scan(None, 1).await.unwrap(), [cleared]);
    assert!(!is_logged_in(&store, 1).await && !log_in(&store, 2, "a", 0).await);
    assert!(store.create(account("a", Active), None).await.unwrap().is_none());
    assert_eq!(store.count_unwrapped().await.unwrap(), 0);

    let purge = |user, deleted_at| Some(Purge { user: key(user), deleted_at });
    assert_eq!(store.claim_purge(30, 40).await.unwrap(), purge("b", 10));
    assert_eq!(store.claim_purge(30, 40).await.unwrap(), purge("a", 20));
    assert_eq!(store.claim_purge(39, 50).await.unwrap(), None);
    store.finish_purge(key("b")).await.unwrap();
    assert!(store.mark_deleted(key("b"), 39).await.unwrap().is_some());
    assert_eq!(store.claim_purge(40, 50).await.unwrap(), purge("a", 20));
    store.renew_purge(key("a"), 60).await.unwrap();
    assert_eq!(store.claim_purge(59, 70).await.unwrap(), None);
}

async fn an_import_adds_only_what_is_absent_and_cuts_nothing(store: Accounts) {
    assert_eq!(store.insert_absent(vec![], false).await.unwrap(), 0);
    let old = [("a", Active), ("d", Deleted), ("r", Reserved), ("s", Reserved)];
    let old = old.map(|(name, state)| account(name, state));
    assert_eq!(store.insert_absent(old.to_vec(), false).await.unwrap(), 4);
    assert!(store.create(account("r", Active), None).await.unwrap().is_none());
    let mut new = [("a", Active), ("d", Active), ("r", Active), ("s", Deleted)]
        .map(|(name, state)| account(name, state))
        .to_vec();
    new[0].password = WRAPPED;
    new.extend((0..2700).map(|n| account(&format!("u{n:04}"), Active)));
    assert_eq!(store.insert_absent(new.clone(), true).await.unwrap(), 2701);
    assert_eq!(store.insert_absent(new.clone(), false).await.unwrap(), 0);
    let expected = [&old[..2], &new[2..3], &old[3..], &new[4..]].concat();
    assert_eq!(store.scan(None, 9999).await.unwrap(), expected);
    let keys = new.into_iter().map(|account| account.profile.key).collect();
    assert_eq!(store.profiles(keys).await.unwrap().len(), 2704);
    assert_eq!(store.claim_purge(0, 1).await.unwrap().unwrap().user, key("d"));
    assert_eq!(store.claim_purge(0, 1).await.unwrap(), None);

    let mut long = account("z", Active);
    long.profile.bio = "b".repeat(2001);
    let refused = store.insert_absent(vec![account("y", Active), long], false).await;
    assert!(matches!(refused, Err(StoreError::Failed(_))), "{refused:?}");
    assert_eq!(store.profiles(vec![key("y"), key("z")]).await.unwrap(), []);
}

async fn races_and_dropped_calls_leave_the_accounts_sound(store: Accounts) {
    for round in 0..20 {
        let name = format!("u{round}");
        let created = join_all([(); 4].map(|()| store.create(account(&name, Active), None))).await;
        assert_eq!(
            created.into_iter().filter(|created| created.clone().unwrap().is_some()).count(),
            1
        );
        let change = store.set_password(key(&name), WRAPPED, 0, None);
        let late = async {
            tokio::time::sleep(Duration::from_micros(100 * u64::from(round))).await;
            log_in(&store, round, &name, 0).await
        };
        assert!(tokio::join!(late, change).1.unwrap().is_some());
        assert!(!is_logged_in(&store, round).await);
    }
    for round in 0..60 {
        let revision = store.profiles(vec![key("u1")]).await.unwrap()[0].revision;
        let dropped = async {
            tokio::join!(
                store.scan(None, 99),
                store.update(key("u1"), ProfileChange::default(), revision)
            )
        };
        let _ = tokio::time::timeout(Duration::from_micros(50 * round), dropped).await;
        assert_eq!(
            store.profiles(vec![key("u2")]).await.unwrap(),
            [created(&account("u2", Active))]
        );
    }
    // This would time out on a lock that a dropped call had kept.
    assert!(store.mark_deleted(key("u1"), 1).await.unwrap().is_some());
}

/// Takes two stores of one namespace under different keys, and a way to raise the schema's version.
async fn check_life_cycle(ours: Accounts, theirs: Accounts, upgrade: impl Future<Output = ()>) {
    ours.ping().await.unwrap();
    let prepared = join_all([&ours, &theirs, &ours, &theirs].map(|store| store.prepare())).await;
    crate::run(&*ours, async {
        assert_eq!(prepared, vec![Ok(()); 4]);
        theirs.insert_absent(vec![account("r", Reserved)], false).await.unwrap();
        assert!(ours.create(account("a", Active), None).await.unwrap().is_some());
        for refusal in [
            theirs.prepare().await,
            theirs.create(account("b", Active), None).await.map(drop),
            theirs.insert_absent(vec![account("b", Active)], false).await.map(drop),
        ] {
            assert!(
                matches!(refusal, Err(StoreError::Refused(why)) if why.contains("BRAID_SECRET"))
            );
        }
        ours.prepare().await.unwrap();
        assert_eq!(ours.scan(None, 9).await.unwrap().len(), 2);
        upgrade.await;
        let newer = ours.prepare().await;
        assert!(matches!(newer, Err(StoreError::Refused(why)) if why.contains("upgrade")));
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn mysql_refuses_another_key_or_a_newer_schema_and_is_erased_alone() {
    let namespace = braid_tests::namespace();
    let neighbour = real(&format!("{namespace}_b").parse().unwrap()).await;
    let theirs = Arc::new(MySqlAccounts::new(&server(&namespace), [2; 32]).unwrap());
    let upgrade = async {
        let mut db = crate::journal::connect(&namespace).await;
        db.query_drop(format!("UPDATE {namespace}_meta SET version = 99")).await.unwrap();
    };
    crate::run(&*neighbour, async {
        check_life_cycle(real(&namespace).await, theirs, upgrade).await;
        assert!(neighbour.create(account("a", Active), None).await.unwrap().is_some());
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_refuses_another_key_or_a_newer_schema() {
    let (folder, namespace) = (tempfile::tempdir().unwrap(), braid_tests::namespace());
    let theirs = Arc::new(SqliteAccounts::new(folder.path(), &namespace, [2; 32]));
    let upgrade = async {
        let file = folder.path().join(format!("{namespace}.accounts.db"));
        rusqlite::Connection::open(file).unwrap().pragma_update(None, "user_version", 99).unwrap();
    };
    check_life_cycle(sqlite(folder.path(), &namespace).await, theirs, upgrade).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_mysql_settings_are_named_without_the_password() {
    let good = server(&braid_tests::namespace());
    let with = |url: &str| MySqlAccounts::new(&Server { url: url.into(), ..good.clone() }, [1; 32]);
    for url in ["hunter2", "mysql://u:hunter2@localhost", "mysql://localhost/db?hunter2=1"] {
        assert!(matches!(with(url), Err(StoreError::Refused(why)) if !why.contains("hunter2")));
    }
    let empty = tempfile::NamedTempFile::new().unwrap();
    let no_roots = Server { ca_file: Some(empty.path().into()), ..good.clone() };
    let no_roots = MySqlAccounts::new(&no_roots, [1; 32]);
    assert!(matches!(no_roots, Err(StoreError::Refused(why)) if why.contains("CA file")));

    let url = url::Url::parse(&braid_tests::setting("BRAID_MYSQL_URL")).unwrap();
    let (mut wrong, mut missing) = (url.clone(), url);
    wrong.set_password(Some("hunter2")).unwrap();
    missing.set_path("missing");
    for (url, cause) in [(wrong, "wrong user name or password"), (missing, "does not exist")] {
        let error = with(url.as_str()).unwrap().ping().await.unwrap_err();
        assert!(matches!(&error, StoreError::Unavailable(why) if why.contains(cause)), "{error:?}");
    }
}

async fn preferences_change_from_their_revision_and_go_with_the_account(store: Accounts) {
    store.insert_absent(["a", "b"].map(|name| account(name, Active)).into(), false).await.unwrap();
    let of = |user, choice| Preference { user: key(user), choice };
    let read = |micros| Choice::ReadUpTo(NotificationId { micros, hash: 1 });
    let set = async |user, choice, revision| {
        store.set_preference(of(user, choice), revision).await.unwrap()
    };
    for (choice, revision) in [
        (Choice::Subscribed("Échecs".into()), 0),
        (Choice::Unsubscribed("ÉCHECS".into()), 1),
        (read(5), 0),
        (read(4), 1),
    ] {
        assert!(matches!(set("a", choice.clone(), revision).await, Outcome::Written(_)));
        assert_eq!(set("a", choice.clone(), revision).await, Outcome::Stale(revision + 1));
        assert_eq!(set("nobody", choice, 0).await, Outcome::Missing);
    }
    let restored = ["a", "b", "nobody"].map(|user| of(user, Choice::Subscribed("échecs".into())));
    assert_eq!(store.insert_absent_preferences(restored.to_vec()).await, Ok(1));
    let all = [
        (of("a", read(5)), 2),
        (of("a", Choice::Unsubscribed("ÉCHECS".into())), 2),
        (restored[1].clone(), 0),
    ]
    .map(|(value, revision)| Revised { value, revision });
    assert_eq!(store.scan_preferences(None, 9).await.unwrap(), all);
    assert_eq!(store.scan_preferences(Some(all[0].value.clone()), 1).await.unwrap(), all[1..2]);
    store.mark_deleted(key("a"), 1).await.unwrap();
    assert_eq!(set("a", read(6), 0).await, Outcome::Missing);
    assert_eq!(store.scan_preferences(None, 9).await.unwrap(), all[2..]);
}
