//! The account stores' refusal of names that look alike.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use braid_accounts::{Account, AccountStore, MySqlAccounts, Origin, Password, SqliteAccounts};
use braid_domain::{Profile, State, UserName};
use braid_store::Namespace;
use futures::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};

type Accounts = Arc<dyn AccountStore>;

/// No name of one pair looks like a name of another.
const PAIRS: [(&str, &str); 12] = [
    ("ada", "\u{430}da"),
    ("bob", "ВОВ"),
    ("scope", "ѕсоре"),
    ("Ian", "lan"),
    ("paypal", "paypaI"),
    ("modern", "rnodem"),
    ("user10", "userlO"),
    ("lollollollol", "101101101101"),
    ("wide", "ｗｉｄｅ"),
    ("bold", "𝐛𝐨𝐥𝐝"),
    ("tim", "ti\u{307}m"),
    ("zoë", "z\u{3bf}\u{451}"),
];

crate::on_both_back_ends!(
    a_name_is_refused_beside_one_that_looks_alike,
    an_import_takes_names_that_look_alike,
    only_one_of_racing_look_alikes_is_added,
    the_store_agrees_with_comparing_every_pair,
);

async fn sqlite(folder: &Path, namespace: &Namespace) -> Accounts {
    Arc::new(SqliteAccounts::new(folder, namespace, [1; 32]))
}

async fn real(namespace: &Namespace) -> Accounts {
    let server = braid_tests::server("BRAID_MYSQL_URL", namespace);
    Arc::new(MySqlAccounts::new(&server, [1; 32]).unwrap())
}

fn account(name: &str) -> Account {
    let name = UserName::stored(name);
    let profile = Profile { key: name.key(), name, state: State::Active, ..Profile::default() };
    Account { profile, origin: Origin::Imported, password: Password::None }
}

/// Each pair both ways round, kept apart by a suffix.
fn pairs() -> impl Iterator<Item = (Account, Account)> {
    let with =
        |one, other, end| (account(&format!("{one}{end}")), account(&format!("{other}{end}")));
    PAIRS.into_iter().flat_map(move |(one, other)| [with(one, other, "2"), with(other, one, "3")])
}

async fn refuses_the_second_of_each_pair(store: &Accounts) {
    for (_, second) in pairs() {
        assert!(store.create(second.clone(), None).await.unwrap().is_none(), "{second:?}");
    }
}

async fn a_name_is_refused_beside_one_that_looks_alike(store: Accounts) {
    let distinct = ["rene", "rené", "mail", "mall", "a_b", "a-b", "Гена", "Уена"].map(account);
    for first in pairs().map(|(first, _)| first).chain(distinct) {
        assert!(store.create(first.clone(), None).await.unwrap().is_some(), "{first:?}");
    }
    refuses_the_second_of_each_pair(&store).await;
}

async fn an_import_takes_names_that_look_alike(store: Accounts) {
    let (firsts, seconds): (Vec<_>, Vec<_>) = pairs().unzip();
    assert_eq!(store.insert_absent(firsts, false).await, Ok(24));
    refuses_the_second_of_each_pair(&store).await;
    assert_eq!(store.insert_absent(seconds, true).await, Ok(24));
}

async fn only_one_of_racing_look_alikes_is_added(store: Accounts) {
    for letter in 'a'..='h' {
        let names = ["lo", "1o", "l0", "Io", "l\u{43e}", "l\u{3bf}"];
        let create = |name| store.create(account(&format!("{name}{letter}")), None);
        let created = join_all(names.map(create)).await;
        assert_eq!(
            created.into_iter().filter(|created| created.clone().unwrap().is_some()).count(),
            1
        );
    }
}

async fn the_store_agrees_with_comparing_every_pair(store: Accounts) {
    let letters: Vec<_> = "lI1iо0OoМmrnéа".chars().collect();
    let (mut dice, mut seen, mut refused) = (StdRng::seed_from_u64(1), BTreeSet::new(), 0);
    for _ in 0..300 {
        // The long start puts names on both sides of the number of spellings that are tried.
        let mut name = ["", "lololol"][dice.random_range(0..2)].to_owned();
        name.extend((0..2).map(|_| letters[dice.random_range(0..letters.len())]));
        let skeletons = UserName::new(&name).unwrap().skeletons();
        let is_free = !skeletons.iter().any(|skeleton| seen.contains(skeleton));
        assert_eq!(store.create(account(&name), None).await.unwrap().is_some(), is_free, "{name}");
        if is_free { seen.extend(skeletons) } else { refused += 1 }
    }
    assert!((50..250).contains(&refused), "{refused}");
}

#[test]
fn ordinary_names_add_no_row_to_an_import() {
    for name in ["mara_k", "Ada-1815", "moonlight_2010", "o.brien", "李小明"] {
        assert_eq!(account(name).profile.name.skeletons_to_store(), [], "{name}");
    }
}
