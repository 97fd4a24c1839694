//! The environment's part of the settings.

use anyhow::{Context, bail};
use clap::Command;

/// A variable this few edits from a setting is a slip. Others are let be, since scripts and container
/// platforms set variables that start with `BRAID_` too.
const SLIP_EDITS: usize = 2;

/// Refuses a misspelt setting, and a value that its setting does not take.
pub(crate) fn check(known: &Command) -> anyhow::Result<()> {
    for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
        let Some(name) = name.to_str().filter(|name| name.starts_with("BRAID_")) else { continue };
        let distances = known.get_arguments().filter_map(|flag| {
            let setting = flag.get_env()?.to_str()?;
            Some((strsim::osa_distance(name, setting), setting, flag))
        });
        match distances.min_by_key(|&(edits, ..)| edits) {
            Some((0, _, flag)) => {
                crate::check(flag, value).with_context(|| format!("{name} is wrong"))?
            }
            Some((..=SLIP_EDITS, setting, _)) => {
                bail!("there is no setting called {name}; did you mean {setting}?")
            }
            _ => {}
        }
    }
    Ok(())
}

/// Makes an empty variable count as unset, which is how Compose and systemd files leave one out.
pub(crate) fn without_empty_variables(command: Command) -> Command {
    command
        .mut_args(|flag| match flag.get_env().and_then(std::env::var_os) {
            Some(value) if value.is_empty() => flag.env(None),
            _ => flag,
        })
        .mut_subcommands(without_empty_variables)
}
