//! Which provider and model a call goes to, and what to tell the user when they cannot be used.

use std::path::PathBuf;

use zurdo_compiler::{Config, Plan, Provider, Role, Task};
use zurdo_host::Workspace;
use zurdo_providers::{Failure, FailureClass};

use crate::{Cause, Error, Result};

/// The help for a stream in which zurdo found no reply.
pub(crate) const NOT_UNDERSTOOD: &str = "checks still decide, but steps, tokens and cost may be \
    missing; update zurdo and the CLI, or set `kind = \"command\"` for a program that is not this \
    CLI";

#[derive(Clone)]
pub(crate) struct Route {
    pub provider: Provider,
    pub model: String,
    /// The table of the config that names the model.
    table: String,
    /// The file or the flag that has the last word on that table.
    source: String,
}

impl Route {
    /// A route for each provider that may do this attempt, in the order in which they are asked.
    pub(crate) fn of_attempt(plan: &Plan, task: &Task, attempt: u32) -> Vec<Self> {
        let mut routes = Vec::new();
        for provider in plan.config.providers_for(task) {
            let model = plan.model_for_attempt(task, provider, attempt);
            routes.push(Self::of_effort(
                &plan.config,
                provider,
                model.unwrap_or_default(),
            ));
        }
        routes
    }

    /// To one of the models that the provider's efforts map to.
    fn of_effort(config: &Config, provider: &Provider, model: &str) -> Self {
        let table = format!("effort_map.{}", provider.name);
        Self {
            provider: provider.clone(),
            model: model.to_owned(),
            source: config.source_of(&table).to_owned(),
            table,
        }
    }

    pub(crate) fn of_analyzer(config: &Config) -> Option<Self> {
        Some(Self::of_role(
            config,
            config.roles.analyzer.as_ref()?,
            "analyzer",
        ))
    }

    pub(crate) fn of_reasoner(config: &Config) -> Option<Self> {
        Some(Self::of_role(
            config,
            config.roles.reasoner.as_ref()?,
            "reasoner",
        ))
    }

    pub(crate) fn of_reviewer(config: &Config) -> Option<Self> {
        let role = config.roles.reviewer.as_ref()?;
        Some(Self::of_role(config, role, "reviewer"))
    }

    /// One route to each model that the provider's efforts map to.
    pub(crate) fn of_efforts(config: &Config, provider: &Provider) -> Vec<Self> {
        let mut routes: Vec<Self> = Vec::new();
        let Some(efforts) = config.effort_map.get(&provider.name) else {
            return routes;
        };
        for model in efforts.values() {
            if routes.iter().all(|route| route.model != *model) {
                routes.push(Self::of_effort(config, provider, model));
            }
        }
        routes
    }

    fn of_role(config: &Config, role: &Role, name: &str) -> Self {
        let table = format!("roles.{name}");
        Self {
            provider: config.providers[&role.provider].clone(),
            model: role.model.clone(),
            source: config.source_of(&table).to_owned(),
            table,
        }
    }

    /// Fails if neither waiting nor another attempt can mend `failure`.
    pub(crate) fn require_recoverable(&self, failure: &Failure) -> Result<()> {
        let Provider {
            name, cli, kind, ..
        } = &self.provider;
        let refuse = |cause, problem: &str, help: &str| {
            Err(Error::new(
                cause,
                format!("`{cli}` {problem}: {}", failure.message),
                help,
            ))
        };
        match failure.class {
            FailureClass::Transient
            | FailureClass::UsageLimit { .. }
            | FailureClass::Other
            | FailureClass::CallLimit => Ok(()),
            FailureClass::NotSignedIn => {
                let login = zurdo_providers::facts(*kind).login_command.unwrap_or(cli);
                let help =
                    format!("sign in with `{login}`, or check the API key in your environment");
                refuse(Cause::ProviderUnavailable, "is not signed in", &help)
            }
            FailureClass::NoCredit => {
                let help =
                    "add credit to the account or raise its limit, or choose another provider";
                refuse(Cause::ProviderUnavailable, "has no credit", help)
            }
            FailureClass::DidNotStart => {
                let help = format!(
                    "update the CLI, and check `extra_args` and `permissions` under \
                     `[providers.{name}]`"
                );
                refuse(Cause::ProviderUnavailable, "refused to start", &help)
            }
            FailureClass::UnknownModel => {
                let problem = format!("rejects the model `{}`", self.model);
                let help = format!(
                    "name a model that your account can use under `[{}]` in {}",
                    self.table, self.source
                );
                refuse(Cause::UnknownModel, &problem, &help)
            }
        }
    }
}

pub(crate) fn find_cli(
    config: &Config,
    provider: &Provider,
    workspace: &Workspace,
) -> Result<PathBuf> {
    let Provider {
        name, cli, kind, ..
    } = provider;
    if let Some(path) = workspace.find_program(cli) {
        return Ok(path);
    }
    let problem = if cli.contains('/') {
        "is not an executable file"
    } else {
        "is not on PATH"
    };
    let install = match zurdo_providers::facts(*kind).install_command {
        Some(command) => format!("install it with `{command}`"),
        None => "install it".to_owned(),
    };
    let message = format!("the agent CLI `{cli}` {problem}");
    let key = format!("providers.{name}.cli");
    let mut help = format!("{install}, or set `{key}` in {}", config.source_of(&key));
    if config.executors()[1..].contains(&provider) {
        help += &format!(", or take `{name}` out of `roles.executor.fallback`");
    }
    Err(Error::new(Cause::CliNotFound, message, help))
}
