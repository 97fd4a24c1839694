//! The TOML file of settings.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, anyhow, bail};
use clap::{Args, Command};
use toml::{Table, Value};

use crate::{ServeSettings, Settings, check, environment};

/// Makes the values in the settings file, if `arguments` or the environment name one, the defaults
/// of their flags in every subcommand. Both the file and the environment are checked first.
pub fn with_file_defaults(mut command: Command, arguments: &[OsString]) -> anyhow::Result<Command> {
    let known = ServeSettings::augment_args(Settings::augment_args(Command::new("")));
    environment::check(&known)?;
    command = environment::without_empty_variables(command);
    let Some(path) = named_file(&command, arguments) else { return Ok(command) };
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    // The parser's own report quotes the line, which may hold a secret.
    let table: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow!("{}, line {line}: {}", path.display(), error.message())
    })?;
    for (name, value) in table {
        let Some(flag) =
            known.get_arguments().find(|flag| name != "config" && flag.get_id() == &name)
        else {
            bail!("{}: there is no setting called {name}", path.display());
        };
        let values = match value {
            Value::Array(values) if flag.get_value_delimiter().is_some() => values,
            value => vec![value],
        };
        let values = values.into_iter().map(as_text).collect::<Option<Vec<_>>>();
        let values =
            values.with_context(|| format!("{}: {name} takes a single value", path.display()))?;
        for value in &values {
            check(flag, value).with_context(|| format!("{}: {name} is wrong", path.display()))?;
        }
        command = with_default(command, &name, &values);
    }
    Ok(command)
}

fn named_file(command: &Command, arguments: &[OsString]) -> Option<PathBuf> {
    let matches = command.clone().ignore_errors(true).try_get_matches_from(arguments).ok()?;
    std::iter::successors(Some(&matches), |matches| matches.subcommand().map(|(_, inner)| inner))
        .find_map(|matches| matches.try_get_one::<PathBuf>("config").ok()?.cloned())
}

fn with_default(command: Command, name: &str, values: &[String]) -> Command {
    command
        .mut_args(|flag| {
            if flag.get_id() == name {
                flag.default_values(values).hide_default_value(true)
            } else {
                flag
            }
        })
        .mut_subcommands(|inner| with_default(inner, name, values))
}

fn as_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(_) | Value::Table(_) => None,
        other => Some(other.to_string()),
    }
}
