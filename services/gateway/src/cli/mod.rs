//! The command line.

mod admin;
mod demo;
mod qr;

use std::ffi::OsString;

use braid_ingest::{ExportArgs, ImportArgs};
use braid_settings::{ServeSettings, Settings};
use braid_submitter::{CheckArgs, GenerateArgs, GenerateTweetsArgs};
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::{backend, server};

/// A social-network backend whose timelines are fast and never stale.
#[derive(Parser)]
#[command(
    name = "braid",
    version,
    after_help = "Examples:
  braid demo
  braid generate --users 1000 --out data
  braid import --users data/users.csv --links data/links.csv --posts data/posts.json
  braid serve

With no database URL set, data is kept in embedded SQLite. `braid COMMAND --help` lists the settings."
)]
enum Command {
    /// Serve a small generated network from embedded storage of its own
    #[command(after_help = "Example:\n  braid demo --listen 127.0.0.1:3000")]
    Demo(demo::Demo),
    /// Serve the API and the web page
    #[command(
        after_help = "Examples:\n  braid serve --listen 0.0.0.0:8443 --tls-cert chain.pem --tls-key key.pem\n  braid serve --config braid.toml"
    )]
    Serve {
        #[command(flatten)]
        serving: ServeSettings,
        #[command(flatten)]
        settings: Settings,
    },
    /// Load users, follows and comments, or restore an export
    #[command(after_help = "Examples:
  braid import --users users.csv --links links.csv --posts posts.json
  braid import --posts RC_2015-05.zst --create-users --dry-run
  braid import --from backup")]
    Import {
        #[command(flatten)]
        args: Box<ImportArgs>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Write all accounts, follows, comments and contacts, for `braid import --from`
    #[command(after_help = "Example:\n  braid export --out backup")]
    Export {
        #[command(flatten)]
        args: ExportArgs,
        #[command(flatten)]
        settings: Settings,
    },
    /// Write a seeded data set: users.csv, links.csv and posts.json
    #[command(after_help = "Example:\n  braid generate --users 100000 --out data --seed 7")]
    Generate(GenerateArgs),
    /// Write a seeded tweet archive, for braid-etl
    #[command(after_help = "Example:\n  braid generate-tweets --lines 100000 --out archive")]
    GenerateTweets(GenerateTweetsArgs),
    /// Grade a running server against answers worked out from the files, or cases of its own
    #[command(after_help = "Examples:
  braid check --url http://127.0.0.1:8080 --data data
  braid check --url http://127.0.0.1:8080 --qrcode --blockchain
  braid check --url http://127.0.0.1:8080 --tweets archive/tweets --popular-hashtags archive/popular-hashtags.txt")]
    Check(CheckArgs),
    /// Run the stream engine's windows over a file of events
    #[command(
        after_help = "Example:\n  braid windows --events events.jsonl --window sliding:300/60 --lag 5"
    )]
    Windows(braid_dataflow::windows::Args),
    /// Grant roles, make keys and codes, moderate, scan for fraud, or rebuild or verify replicas
    #[command(
        subcommand,
        after_help = "Examples:\n  braid admin grant mara_k admin\n  braid admin key my-app\n  braid admin remove-post t1_k3f9\n  braid admin verify"
    )]
    Admin(admin::Admin),
    /// Encode or decode a text in the QR format of /qrcode
    #[command(subcommand, after_help = "Example:\n  braid qr encode --draw 'CC Team'")]
    Qr(qr::Qr),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  braid completions bash > ~/.local/share/bash-completion/completions/braid"
    )]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that `arguments` name.
pub async fn run(arguments: Vec<OsString>) -> anyhow::Result<()> {
    let matches = braid_settings::with_file_defaults(Command::command(), &arguments)?
        .get_matches_from(arguments);
    braid_store::install_tls_provider();
    match Command::from_arg_matches(&matches)? {
        Command::Demo(demo) => demo.run().await,
        Command::Serve { serving, settings } => {
            server::serve(
                backend::from_settings(&settings)?,
                backend::replicas(&settings)?,
                serving,
                |address| println!("Address: {address}"),
            )
            .await
        }
        Command::Import { args, settings } => {
            let scratch = args.run.dry_run.then(tempfile::tempdir).transpose()?;
            let stores = match &scratch {
                Some(scratch) => backend::for_dry_run(&settings, scratch.path())?,
                None => backend::from_settings(&settings)?,
            };
            match args.from.clone() {
                Some(folder) => {
                    braid_ingest::restore(
                        &folder,
                        *args,
                        stores.network,
                        stores.contacts,
                        stores.streams,
                    )
                    .await
                }
                None => braid_ingest::import(*args, stores.network).await,
            }
        }
        Command::Export { args, settings } => {
            let stores = backend::from_settings(&settings)?;
            braid_ingest::export(args, stores.network, stores.contacts, stores.streams).await
        }
        Command::Generate(args) => braid_submitter::generate(&args),
        Command::GenerateTweets(args) => braid_submitter::generate_tweets(&args),
        Command::Check(args) => braid_submitter::check(&args).await,
        Command::Windows(args) => braid_dataflow::windows::run(args),
        Command::Admin(admin) => admin.run().await,
        Command::Qr(qr) => qr.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "braid", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_is_in_the_manual() {
        let manual = include_str!("../../../../docs/settings.md");
        let command = Command::command();
        let names: Vec<_> = command
            .find_subcommand("serve")
            .unwrap()
            .get_arguments()
            .filter_map(|flag| flag.get_env()?.to_str())
            .collect();
        assert!(names.len() > 20);
        for name in names {
            assert_eq!(manual.matches(&format!("| `{name}` |")).count(), 1, "{name}");
        }
    }
}
