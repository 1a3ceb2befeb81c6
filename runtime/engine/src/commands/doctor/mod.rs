//! `zurdo doctor`: what a run needs, checked with no PRD, no lock and no writes.

mod models;
mod workers;

use indexmap::IndexSet;
use serde::Serialize;
use zurdo_compiler::{CONFIG_PATH, Config, Diagnostic, Origin};
use zurdo_host::Interrupts;
use zurdo_host::git::Git;

use crate::agent::find_cli;
use crate::commands::index;
use crate::gates::coverage;
use crate::project::detect::{integrity_table, isolation_table, missing_coverage};
use crate::project::layers;
use crate::state::{Locks, StateFolder};
use crate::worktree::sandbox;
use crate::{Cause, Error, Observer, Project, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub name: &'static str,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub status: Health,
    pub label: String,
    pub detail: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warn,
    /// A run would stop here.
    Fail,
}

impl Row {
    fn ok(label: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            status: Health::Ok,
            label: label.into(),
            detail: detail.into(),
            hint: None,
        }
    }

    fn warn(label: impl Into<String>, detail: impl Into<String>, hint: &str) -> Self {
        Self {
            status: Health::Warn,
            hint: Some(hint.to_owned()),
            ..Self::ok(label, detail)
        }
    }

    fn of_error(status: Health, label: impl Into<String>, error: &Error) -> Self {
        Self {
            status,
            ..Self::warn(label, &error.message, &error.help)
        }
    }

    fn of_diagnostic(diagnostic: &Diagnostic) -> Self {
        let status = if diagnostic.is_error() {
            Health::Fail
        } else {
            Health::Warn
        };
        let label = format!(
            "{}:{}",
            diagnostic.source.path(),
            diagnostic.source.position(diagnostic.span.start).line
        );
        Self {
            status,
            label,
            detail: diagnostic.message.clone(),
            hint: diagnostic.help.clone(),
        }
    }
}

impl Section {
    /// The findings of a `doctor` that could not get past `error`.
    pub fn of_error(error: &Error) -> Self {
        let rows = match &error.diagnostics[..] {
            [] => vec![Row::of_error(Health::Fail, CONFIG_PATH, error)],
            diagnostics => diagnostics.iter().map(Row::of_diagnostic).collect(),
        };
        Self {
            name: "config",
            rows,
        }
    }
}

pub struct Doctor<'a> {
    pub project: &'a Project,
    /// Without probes no provider's process is started.
    pub probes: bool,
    pub interrupts: &'a Interrupts,
    pub observer: &'a dyn Observer,
}

impl Doctor<'_> {
    pub fn examine(&self) -> Result<Vec<Section>> {
        let (config, warnings) = self.project.config()?;
        let [models, vocabulary] = self.probe_all(&config)?;
        let sections = [
            Section {
                name: "config",
                rows: self.config_rows(&config, &warnings)?,
            },
            Section {
                name: "providers",
                rows: self.provider_rows(&config),
            },
            models,
            vocabulary,
            Section {
                name: "coverage",
                rows: self.coverage_rows(&config)?,
            },
            Section {
                name: "git",
                rows: self.git_rows(),
            },
            Section {
                name: "state",
                rows: self.state_rows(),
            },
            Section {
                name: "lumen",
                rows: self.lumen_rows(&config),
            },
        ];
        let mut sections = Vec::from(sections);
        if !config.workers.is_empty() {
            sections.push(workers::section(self, &config));
        }
        Ok(sections)
    }

    pub fn examine_models(&self) -> Result<Section> {
        let (config, _) = self.project.config()?;
        let [models, _] = self.probe_all(&config)?;
        Ok(models)
    }

    fn config_rows(&self, config: &Config, warnings: &[Diagnostic]) -> Result<Vec<Row>> {
        let coverage = match &config.coverage {
            None => {
                let missing = missing_coverage(self.project, "the coverage gate is off");
                Row::of_error(Health::Warn, "coverage", &missing)
            }
            Some(coverage) if coverage.enabled => Row::ok("coverage", "the gate is on"),
            Some(_) => Row::ok("coverage", "the gate is off"),
        };
        let mut rows = vec![Row::ok(CONFIG_PATH, "loads")];
        for layer in self.project.layers() {
            if layer.origin != Origin::Flag {
                rows.push(Row::ok(layer.name, "loads"));
            }
        }
        for setting in config.overruled() {
            let warning = layers::overruled(setting);
            rows.push(Row::of_error(Health::Warn, &setting.key, &warning));
        }
        rows.push(coverage);
        rows.push(self.integrity_row(config)?);
        rows.push(self.sandbox_row(config)?);
        rows.extend(warnings.iter().map(Row::of_diagnostic));
        Ok(rows)
    }

    fn integrity_row(&self, config: &Config) -> Result<Row> {
        match &config.integrity {
            Some(table) if table.enabled => Ok(Row::ok("integrity", "the gates are on")),
            Some(_) => Ok(Row::ok("integrity", "the gates are off")),
            None => {
                let mut tables = integrity_table(self.project, config, self.interrupts)?.text;
                if !config.is_declared("isolation") {
                    tables.push('\n');
                    tables.push_str(&isolation_table(self.project));
                }
                let detail = "there is no `[integrity]` table, so a task can pass by changing \
                              its tests";
                let hint = format!("add this to {CONFIG_PATH}:\n\n{}", tables.trim());
                Ok(Row::warn("integrity", detail, &hint))
            }
        }
    }

    fn sandbox_row(&self, config: &Config) -> Result<Row> {
        let is_on = config.isolation.sandbox;
        let has_hidden_checks = config
            .enabled_integrity()
            .is_some_and(|it| it.hidden.is_some());
        Ok(match sandbox::probe(self.project, self.interrupts) {
            Err(stop) if matches!(stop.cause, Cause::Interrupted | Cause::Terminated) => {
                return Err(stop);
            }
            Ok(()) if is_on => Row::ok("sandbox", "on, and bubblewrap starts"),
            Err(error) if is_on => Row::of_error(Health::Fail, "sandbox", &error),
            Ok(()) if has_hidden_checks => Row::warn(
                "sandbox",
                "off, so an agent can look for the hidden checks",
                "set `sandbox = true` under `[isolation]`",
            ),
            Err(error) if has_hidden_checks => Row::of_error(Health::Warn, "sandbox", &error),
            Ok(()) => Row::ok(
                "sandbox",
                "off; bubblewrap starts, so `run --sandbox` works",
            ),
            Err(error) => Row::ok("sandbox", format!("off; {}", error.message)),
        })
    }

    fn provider_rows(&self, config: &Config) -> Vec<Row> {
        let mut rows = Vec::new();
        for name in providers_with_a_role(config) {
            let Some(provider) = config.providers.get(name) else {
                continue;
            };
            rows.push(match find_cli(config, provider, self.project.workspace()) {
                Ok(path) => Row::ok(name, path.to_string_lossy()),
                Err(error) => Row::of_error(health_without_cli(config), name, &error),
            });
        }
        rows
    }

    fn coverage_rows(&self, config: &Config) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let Some(table) = coverage::enabled(config) else {
            return Ok(rows);
        };
        if !self.project.is_in_git() {
            let error = coverage::needs_git("this folder is not a git work tree");
            rows.push(Row::of_error(Health::Fail, "baseline", &error));
        }
        for source in &table.sources {
            let name = &source.name;
            let probed = coverage::probe(source, config, self.project.workspace(), self.interrupts);
            let row = match probed {
                Ok(()) if source.probe.is_some() => Row::ok(name, "its probe passes"),
                Ok(()) => Row::ok(name, "has no probe"),
                Err(error) if error.cause == Cause::CoverageProbeFailed => {
                    Row::of_error(Health::Fail, name, &error)
                }
                Err(signal) => return Err(signal),
            };
            rows.push(row);
        }
        Ok(rows)
    }

    fn git_rows(&self) -> Vec<Row> {
        let git = |args: &[&str]| Git::of(self.project.workspace()).line(args).is_ok();
        if !self.project.is_in_git() || !git(&["rev-parse", "--is-inside-work-tree"]) {
            let hint =
                "install git and run `git init`, so that an agent's changes can be seen and undone";
            return vec![Row::warn(
                "work tree",
                "this folder is not a git work tree",
                hint,
            )];
        }
        let state = if git(&["check-ignore", "--quiet", ".zurdo/any-0000/prd.json"]) {
            Row::ok("state", "ignored by git")
        } else {
            let hint = "run `zurdo init`: it keeps your config and adds .zurdo/.gitignore";
            Row::warn(
                "state",
                "not ignored, and transcripts can hold secrets",
                hint,
            )
        };
        vec![
            Row::ok("work tree", self.project.root().to_string_lossy()),
            state,
        ]
    }

    fn lumen_rows(&self, config: &Config) -> Vec<Row> {
        if !config.lumen.enabled {
            return Vec::new();
        }
        let index_row = match index::stored(self.project, config).status() {
            Some(status) => {
                let files: usize = status.files.values().sum();
                Row::ok("index", format!("built, of {files} source files"))
            }
            None => {
                let hint = "run `zurdo lumen rebuild`, or leave it to the first query";
                Row::warn("index", "not built", hint)
            }
        };
        let mut rows = vec![index_row];
        if config.vela.enabled {
            rows.push(match zurdo_index::vela::status(self.project.root()) {
                Some(status) => Row::ok("vela", format!("running (pid {})", status.pid)),
                None => {
                    let hint = "run `zurdo vela start`, or leave it to the next query";
                    Row::warn("vela", "enabled, but stopped", hint)
                }
            });
        }
        rows
    }

    fn state_rows(&self) -> Vec<Row> {
        let locks = Locks::of(self.project);
        let mut rows = Vec::new();
        for folder in StateFolder::all(self.project) {
            if locks.is_stale(&folder) {
                let hint = "run that PRD again: it takes the lock over and resumes";
                rows.push(Row::warn(
                    folder.slug(),
                    "a stale lock: its run has died",
                    hint,
                ));
            }
        }
        if rows.is_empty() {
            rows.push(Row::ok("locks", "none is stale"));
        }
        rows
    }
}

fn providers_with_a_role(config: &Config) -> IndexSet<&String> {
    let roles = &config.roles;
    let mut names = IndexSet::from([&roles.executor]);
    names.extend(&roles.fallback);
    for role in [&roles.analyzer, &roles.reasoner, &roles.reviewer]
        .into_iter()
        .flatten()
    {
        names.insert(&role.provider);
    }
    names
}

/// With no job on this machine, only the workers need the agent's CLI.
fn health_without_cli(config: &Config) -> Health {
    if config.defaults.jobs == 0 {
        Health::Warn
    } else {
        Health::Fail
    }
}
