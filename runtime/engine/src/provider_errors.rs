//! What to tell the user when an agent CLI cannot be used.

use std::path::PathBuf;

use zurdo_compiler::{CONFIG_PATH, Provider};
use zurdo_host::Workspace;
use zurdo_providers::{CallError, Failure, FailureClass};

use crate::{Cause, Error, Result};

/// The help for a stream in which zurdo found no reply.
pub(crate) const NOT_UNDERSTOOD: &str = "checks still decide, but steps, tokens and cost may be missing; update zurdo and \
                                         the CLI, or set `kind = \"command\"` for a program that is not this CLI";

pub(crate) fn find_cli(provider: &Provider, workspace: &Workspace) -> Result<PathBuf> {
    workspace.find_program(&provider.cli).ok_or_else(|| {
        let Provider { name, cli, .. } = provider;
        let place = if cli.contains('/') {
            "is not an executable file"
        } else {
            "is not on PATH"
        };
        let install = zurdo_providers::facts(provider.kind).install_command;
        let install = install.map_or("install it".to_owned(), |command| {
            format!("install it with `{command}`")
        });
        let help = format!("{install}, or set `providers.{name}.cli` in {CONFIG_PATH}");
        Error::new(
            Cause::CliNotFound,
            format!("the agent CLI `{cli}` {place}"),
            help,
        )
    })
}

pub(crate) fn of_call(provider: &Provider, error: CallError) -> Error {
    match error {
        CallError::CannotWrite(path, error) => Error::cannot_write(&path, &error),
        CallError::CannotStart(error) => {
            let help = format!(
                "check that it runs in a shell, and `providers.{}.cli` in {CONFIG_PATH}",
                provider.name
            );
            Error::new(
                Cause::CliNotFound,
                format!("cannot start `{}`: {error}", provider.cli),
                help,
            )
        }
    }
}

/// The error for a failure that neither waiting nor another attempt can mend. `table` is where the config names `model`.
pub(crate) fn fatal(
    provider: &Provider,
    model: &str,
    table: &str,
    failure: &Failure,
) -> Option<Error> {
    let Provider { name, cli, .. } = provider;
    let (cause, problem, help) = match failure.class {
        FailureClass::Transient | FailureClass::UsageLimit { .. } | FailureClass::Other => {
            return None;
        }
        FailureClass::NotSignedIn => {
            let login = zurdo_providers::facts(provider.kind)
                .login_command
                .unwrap_or(cli);
            (
                Cause::ProviderUnavailable,
                "is not signed in".to_owned(),
                format!("sign in with `{login}`, or check the API key in your environment"),
            )
        }
        FailureClass::NoCredit => (
            Cause::ProviderUnavailable,
            "has no credit".to_owned(),
            "add credit to the account, or choose another provider".to_owned(),
        ),
        FailureClass::DidNotStart => {
            let help = format!(
                "update the CLI, and check `extra_args` and `permissions` under `[providers.{name}]`"
            );
            (
                Cause::ProviderUnavailable,
                "refused to start".to_owned(),
                help,
            )
        }
        FailureClass::UnknownModel => {
            let help = format!(
                "name a model that your account can use under `[{table}]` in {CONFIG_PATH}"
            );
            (
                Cause::UnknownModel,
                format!("rejects the model `{model}`"),
                help,
            )
        }
    };
    Some(Error::new(
        cause,
        format!("`{cli}` {problem}: {}", failure.message),
        help,
    ))
}

/// [`fatal`], for one of the models that efforts map to.
pub(crate) fn fatal_for_effort(
    provider: &Provider,
    model: &str,
    failure: &Failure,
) -> Option<Error> {
    fatal(
        provider,
        model,
        &format!("effort_map.{}", provider.name),
        failure,
    )
}
