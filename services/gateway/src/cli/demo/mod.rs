//! `braid demo`: a small generated network, in storage that nothing else uses.

mod activity;
mod trends;

use std::path::Path;

use anyhow::Context;
use braid_domain::UserKey;
use braid_ingest::{ImportArgs, Target};
use braid_settings::{Key, LogLevel, ServeSettings, Settings, Storage};
use braid_submitter::GenerateArgs;
use clap::Args;

use crate::{backend, server, service::Service};

#[derive(Args)]
pub struct Demo {
    /// The folder in which the demo keeps a folder of its own [default: braid in your data directory]
    #[arg(long, env = "BRAID_DATA_DIR", value_name = "DIR")]
    data_dir: Option<std::path::PathBuf>,
    #[command(flatten)]
    serving: ServeSettings,
}

impl Demo {
    pub async fn run(mut self) -> anyhow::Result<()> {
        let folder = Settings::folder_or_default(self.data_dir)?.join("demo");
        let storage = Storage::Embedded {
            folder: folder.clone(),
            namespace: "demo".parse().map_err(anyhow::Error::msg)?,
        };
        let backend = backend::open(&storage, Key::in_folder(&folder)?)?;
        let files = folder.join("files");
        // The mark is written last, so a first run that was cut short is simply done again.
        let loaded = folder.join("loaded");
        let is_new = !loaded.exists();
        if is_new {
            braid_submitter::generate(&GenerateArgs {
                english_only: true,
                ..GenerateArgs::new(300, files.clone())
            })?;
            let [users, links] = ["users.csv", "links.csv"].map(|name| vec![files.join(name)]);
            let posts = ["submissions.json", "posts.json"].map(|name| files.join(name)).into();
            braid_ingest::import(
                ImportArgs { users, links, posts, ..ImportArgs::default() },
                backend.network.clone(),
            )
            .await?;
        }
        let logins = logins(&backend.network, &files.join("users.csv")).await?;
        let people: Vec<_> = logins.iter().map(|(key, _)| key.clone()).collect();
        let (near, others) = people.split_at(activity::PEOPLE.min(people.len()));
        let service = Service::connect(backend.clone()).await?;
        if is_new {
            activity::add(&service, near.into()).await?;
        }
        match trends::add(&service, others, is_new).await {
            Err(error) if is_new => return Err(error.into()),
            // The visitor may have removed those posts since.
            _ => std::fs::write(&loaded, "")?,
        }
        drop(service);
        let login = logins.first().map_or("none is left; sign up on the page", |(_, login)| login);
        if self.serving.log == LogLevel::Info {
            self.serving.log = LogLevel::Warn;
        }
        server::serve(backend, folder.join("replica"), self.serving, |address| {
            println!("\nAddress: {address}\nLogin: {login}\nPress Ctrl-C to stop.")
        })
        .await
    }
}

/// A few of the best connected of the generated users, among those whose password is still the generated one.
async fn logins(backend: &Target, users: &Path) -> anyhow::Result<Vec<(UserKey, String)>> {
    let text = std::fs::read_to_string(users)
        .with_context(|| format!("cannot read {}", users.display()))?;
    let rows: Vec<_> = text
        .lines()
        .filter_map(|line| {
            line.split_once(',').and_then(|(name, rest)| Some((name, rest.split_once(',')?.0)))
        })
        .collect();
    let keys = rows.iter().map(|(name, _)| UserKey::parse(name)).collect::<Result<Vec<_>, _>>()?;
    tokio::try_join!(backend.accounts.prepare(), backend.graph.prepare())?;
    let mut candidates: Vec<_> =
        backend.graph.degrees(keys.clone()).await?.into_iter().zip(keys).zip(rows).collect();
    candidates.sort_by_key(|((degrees, _), _)| {
        std::cmp::Reverse(degrees.following.min(degrees.followers))
    });
    let mut found = Vec::new();
    for ((_, key), (name, password)) in candidates {
        let attempt = backend.key.key_password(&key, password.as_bytes());
        if backend
            .accounts
            .credentials(key.clone())
            .await?
            .is_some_and(|found| found.password.verify(&attempt).is_some())
        {
            found.push((key, format!("{name} / {password}")));
        }
        if found.len() == activity::PEOPLE + trends::PEOPLE {
            break;
        }
    }
    Ok(found)
}
