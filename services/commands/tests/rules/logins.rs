//! Checking passwords, wrapping them, and the tokens that stand for them.

use std::pin::pin;

use braid_accounts::AccountStore;
use braid_commands::{Client, Error};
use braid_domain::Login;

use crate::harness::{CLIENT, Site, user};

#[tokio::test(flavor = "multi_thread")]
async fn the_right_password_gives_a_token_that_works_until_it_expires() {
    let site = Site::small().await;
    let process = site.start().await;
    let token = process.log_in("MARA", "right password").await.unwrap().token;
    let sign_in = async |token| process.commands.authenticate(&process.view, token).await;
    let login = sign_in(&token).await.unwrap();
    assert_eq!(login.user, user("mara"));
    let forged = "A".repeat(token.len());
    assert!(matches!(sign_in(&forged).await, Err(Error::SignedOut)));
    site.accounts.delete_login(login.clone()).await.unwrap();
    let expired = Login { expires_at: login.expires_at - 3600, ..login };
    site.accounts.create_login(expired, 0, String::new()).await.unwrap().unwrap();
    assert!(matches!(sign_in(&token).await, Err(Error::SignedOut)));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unknown_name_is_refused_and_throttled_like_a_wrong_password() {
    let site = Site::small().await;
    let process = site.start().await;
    for name in ["mara", "nobody", "no\nname"] {
        for _ in 0..10 {
            let refused = process.log_in(name, "Right password").await;
            assert!(matches!(refused, Err(Error::WrongLogin)), "{name}");
            assert_eq!(site.take_calls(), ["accounts.credentials"], "{name}");
        }
        let barred = process.log_in(name, "right password").await;
        assert!(matches!(barred, Err(Error::Throttled(_))), "{name}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_password_is_wrapped_at_its_first_login_only() {
    let site = Site::small().await;
    let process = site.start().await;
    process.log_in("mara", "right password").await.unwrap();
    assert!(site.is_wrapped("mara").await);
    site.take_calls();
    process.log_in("mara", "right password").await.unwrap();
    assert_eq!(site.take_calls(), ["accounts.credentials", "accounts.create_login"]);
    assert!(matches!(process.log_in("mara", "wrong password").await, Err(Error::WrongLogin)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failure_to_wrap_does_not_fail_the_login() {
    let site = Site::small().await;
    site.fail("accounts.wrap_password");
    site.start().await.log_in("mara", "right password").await.unwrap();
    assert!(!site.is_wrapped("mara").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_login_that_a_password_change_overtakes_gets_no_token_and_undoes_nothing() {
    let site = Site::small().await;
    let (here, there) = (site.start().await, site.start().await);
    let mut hold = site.hold("accounts.credentials");
    let mut login = pin!(here.log_in("mara", "right password"));
    hold.reached_by(&mut login).await;
    there.set_password("mara", "newer password").await;
    drop(hold);
    assert!(matches!(login.await, Err(Error::WrongLogin)));
    assert!(site.accounts.scan_logins(None, 1).await.unwrap().is_empty());
    here.log_in("mara", "newer password").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_racing_password_changes_the_overtaken_one_is_refused() {
    let site = Site::small().await;
    let (here, there) = (site.start().await, site.start().await);
    let token = here.log_in("mara", "right password").await.unwrap().token;
    let login = here.commands.authenticate(&here.view, &token).await.unwrap();
    let mut hold = site.hold("accounts.credentials");
    let mut change =
        pin!(here.commands.change_password(&login, "right password", "too late!", CLIENT));
    hold.reached_by(&mut change).await;
    there.set_password("mara", "newer password").await;
    drop(hold);
    assert!(matches!(change.await, Err(Error::WrongPassword)));
    here.log_in("mara", "newer password").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_that_is_down_is_not_a_wrong_password_and_counts_against_nobody() {
    let site = Site::small().await;
    let process = site.start().await;
    site.fail("accounts");
    for _ in 0..20 {
        let error = process.log_in("mara", "right password").await.err().unwrap();
        assert_eq!(error.to_string(), "MySQL is unavailable");
    }
    site.mend();
    process.log_in("mara", "right password").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_passwords_bar_a_name_from_a_network_and_many_names_bar_an_unshared_address() {
    let site = Site::small().await;
    let process = site.start().await;
    let is_barred = async |name: &str, address: &str, shared| {
        let client = Client { address: address.parse().unwrap(), shared, port: 0 };
        matches!(process.commands.verify(name, b"wrong", client).await, Err(Error::Throttled(_)))
    };
    for _ in 0..10 {
        assert!(!is_barred("mara", "2001:db8::1", false).await);
    }
    assert!(is_barred("mara", "2001:db8::2", false).await);
    assert!(!is_barred("mara", "2001:db8:0:1::1", false).await);
    assert!(!is_barred("abe", "2001:db8::1", false).await);
    for (address, shared) in [("192.0.2.1", false), ("192.0.2.2", true)] {
        let mut barred = 0;
        for number in 0..150 {
            barred += u32::from(is_barred(&format!("u{number}"), address, shared).await);
        }
        assert!(if shared { barred == 0 } else { (40..=50).contains(&barred) }, "{barred}");
    }
}
