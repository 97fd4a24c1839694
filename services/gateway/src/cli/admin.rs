//! `braid admin`: what operators may do. Running servers see it at once.

use std::{io::IsTerminal, path::PathBuf};

use anyhow::{Context, ensure};
use braid_commands::Actor;
use braid_domain::{Mark, PostId, Profile, Role, UserKey};
use braid_replica::{Comparison, Tables};
use braid_settings::Settings;
use clap::Subcommand;
use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};

use crate::{
    backend,
    service::{COMMAND_DEADLINE, Service, replica_options},
};

const DIFFERENCES_SHOWN: usize = 20;

#[derive(Subcommand)]
pub enum Admin {
    /// Make an account a moderator or an admin
    Grant {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        #[arg(value_parser = role, value_name = "moderator|admin")]
        role: Role,
        #[command(flatten)]
        settings: Settings,
    },
    /// Take an account's role away
    Revoke {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        #[command(flatten)]
        settings: Settings,
    },
    /// Make a service key, and print its token
    Key {
        /// What it is for
        #[arg(default_value = "app")]
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Make an invitation, and print its code
    Invite {
        #[command(flatten)]
        settings: Settings,
    },
    /// Make a code with which a password can be set once, and print it
    Reset {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        #[command(flatten)]
        settings: Settings,
    },
    /// Set a password, read from standard input, and end the account's logins. An author of imported comments who has no account gets one
    SetPassword {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        #[command(flatten)]
        settings: Settings,
    },
    /// Delete an account for good, and purge its posts, follows and votes
    #[command(alias = "delete-user")]
    DeleteAccount {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        #[command(flatten)]
        settings: Settings,
    },
    /// Remove a post, so that only moderators can read it
    RemovePost {
        #[arg(value_parser = PostId::parse)]
        id: PostId,
        /// For the log
        #[arg(long, default_value = "")]
        reason: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Undo a post's removal
    RestorePost {
        #[arg(value_parser = PostId::parse)]
        id: PostId,
        /// For the log
        #[arg(long, default_value = "")]
        reason: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Delete anyone's post for good
    DeletePost {
        #[arg(value_parser = PostId::parse)]
        id: PostId,
        #[command(flatten)]
        settings: Settings,
    },
    /// Suspend an account until that is undone
    Suspend {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        /// For the log
        #[arg(long, default_value = "")]
        reason: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Undo a suspension
    Unsuspend {
        #[arg(value_parser = UserKey::parse)]
        name: UserKey,
        /// For the log
        #[arg(long, default_value = "")]
        reason: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Run the fraud rules over stored history, and store the flags that they find
    Scan {
        /// A time in RFC 3339 or epoch seconds, a date in UTC, or how long ago, such as 6h or 7d
        #[arg(long, value_parser = since, value_name = "TIME")]
        since: Timestamp,
        #[command(flatten)]
        settings: Settings,
    },
    /// Have every server build its replica again, after a database was restored or changed behind Braid's back
    Rebuild {
        #[command(flatten)]
        settings: Settings,
    },
    /// Compare the replicas in the data folder with the databases, and fail if any differs
    Verify {
        #[command(flatten)]
        settings: Settings,
    },
    /// Fail unless a replica's tables add up to their checksum. A server runs this as it starts
    #[command(hide = true)]
    CheckTables { folder: PathBuf },
}

impl Admin {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Grant { name, role, settings } => set_role(&settings, name, Some(role)).await?,
            Self::Revoke { name, settings } => set_role(&settings, name, None).await?,
            Self::Key { name, settings } => {
                println!(
                    "{}",
                    connect(&settings).await?.commands.create_key(&Actor::SHELL, &name).await?.1
                );
            }
            Self::Invite { settings } => print_code(&settings, None).await?,
            Self::Reset { name, settings } => print_code(&settings, Some(name)).await?,
            Self::SetPassword { name, settings } => {
                connect(&settings).await?.commands.set_password(name, &read_password()?).await?;
                println!("The password is set.");
            }
            Self::DeleteAccount { name, settings } => {
                let commands = connect(&settings).await?.commands;
                commands.log_about(&Actor::SHELL, "delete_account", &name).await?;
                commands.delete_account(name).await?;
                commands
                    .purge_queued()
                    .await
                    .context("the account is hidden, and a server will finish its purge")?;
                println!("The account is deleted.");
            }
            Self::RemovePost { id, reason, settings } => {
                remove(&settings, id, true, reason).await?
            }
            Self::RestorePost { id, reason, settings } => {
                remove(&settings, id, false, reason).await?
            }
            Self::DeletePost { id, settings } => {
                connect(&settings).await?.commands.erase_post(id).await?;
                println!("The post is deleted.");
            }
            Self::Suspend { name, reason, settings } => {
                suspend(&settings, name, true, reason).await?
            }
            Self::Unsuspend { name, reason, settings } => {
                suspend(&settings, name, false, reason).await?
            }
            Self::Rebuild { settings } => {
                connect(&settings).await?.commands.rebuild().await?;
                println!("Every server reads the databases until it has built its replica again.");
            }
            Self::Scan { since, settings } => scan(&settings, since).await?,
            Self::Verify { settings } => verify(&settings).await?,
            Self::CheckTables { folder } => Tables::check(&folder)?,
        }
        Ok(())
    }
}

async fn set_role(settings: &Settings, user: UserKey, role: Option<Role>) -> anyhow::Result<()> {
    let Service { commands, reader, .. } = connect(settings).await?;
    commands.set_role(&reader.view(None), &user, role).await?;
    println!("The role is {}.", if role.is_some() { "granted" } else { "revoked" });
    Ok(())
}

async fn print_code(settings: &Settings, user: Option<UserKey>) -> anyhow::Result<()> {
    println!(
        "{}",
        connect(settings).await?.commands.create_code(&Actor::SHELL, user, None).await?.code
    );
    Ok(())
}

async fn remove(settings: &Settings, id: PostId, on: bool, reason: String) -> anyhow::Result<()> {
    connect(settings)
        .await?
        .commands
        .mark_post(&Actor::SHELL, &id, Mark::Removed, on, reason)
        .await?;
    println!("The post is {}.", if on { "removed" } else { "restored" });
    Ok(())
}

async fn suspend(
    settings: &Settings,
    user: UserKey,
    on: bool,
    reason: String,
) -> anyhow::Result<()> {
    let Service { commands, reader, .. } = connect(settings).await?;
    commands
        .suspend(&reader.view(None), &Actor::SHELL, &user, on.then_some(Profile::FOR_GOOD), reason)
        .await?;
    println!("The account is {}.", if on { "suspended" } else { "no longer suspended" });
    Ok(())
}

async fn scan(settings: &Settings, since: Timestamp) -> anyhow::Result<()> {
    let found = connect(settings).await?.streams.scan(since.as_microsecond()).await?;
    for (flag, is_new) in &found.flags {
        println!("{flag}{}", if *is_new { " (new)" } else { "" });
    }
    let new = found.flags.iter().filter(|(_, is_new)| *is_new).count();
    println!("Acts read: {}. Flags: {}, of which new: {new}.", found.acts, found.flags.len());
    Ok(())
}

fn since(text: &str) -> Result<Timestamp, &'static str> {
    let date = || {
        text.parse::<Date>()
            .ok()
            .filter(|_| text.len() == 10)?
            .to_zoned_datetime(TimeZone::UTC)
            .ok()
    };
    let ago = || {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(text.parse::<Span>().ok()?.abs())
            .ok()
    };
    let seconds = || Timestamp::from_second(text.parse().ok()?).ok();
    let time =
        text.parse().ok().or_else(seconds).or_else(|| Some(date().or_else(ago)?.timestamp()));
    time.ok_or("give a time in RFC 3339 or epoch seconds, a date such as 2030-01-31, or how long ago, such as 6h")
}

async fn verify(settings: &Settings) -> anyhow::Result<()> {
    let options = replica_options(backend::replicas(settings)?, COMMAND_DEADLINE);
    let comparisons = braid_replica::verify(&connect(settings).await?.stores, &options).await?;
    ensure!(
        !comparisons.is_empty(),
        "there is no replica in {}: check BRAID_DATA_DIR",
        options.folder.display()
    );
    let mut all_match = true;
    for Comparison { folder, differences } in comparisons {
        all_match &= differences.as_ref().is_ok_and(Vec::is_empty);
        match differences.as_deref() {
            Ok([]) => println!("{} matches the databases.", folder.display()),
            Ok(all) => {
                println!("{} differs from the databases in {}:", folder.display(), all.len());
                all.iter().take(DIFFERENCES_SHOWN).for_each(|subject| println!("  {subject}"));
            }
            Err(error) => println!("{} cannot be compared: {error}", folder.display()),
        }
    }
    ensure!(all_match, "not every replica matches: `braid admin rebuild` has them built again");
    Ok(())
}

fn role(text: &str) -> Result<Role, serde_json::Error> {
    serde_json::from_value(text.into())
}

async fn connect(settings: &Settings) -> anyhow::Result<Service> {
    Service::connect(backend::from_settings(settings)?).await
}

fn read_password() -> std::io::Result<String> {
    if std::io::stdin().is_terminal() {
        return rpassword::prompt_password("New password: ");
    }
    std::io::stdin().lines().next().unwrap_or(Ok(String::new()))
}
