//! `zurdo doctor`: what a run needs, checked with no PRD, no lock and no writes.

mod models;

use indexmap::IndexSet;
use serde::Serialize;
use zurdo_compiler::{CONFIG_PATH, Config, CoverageSource, Diagnostic, Provider};
use zurdo_host::Interrupts;
use zurdo_host::git::Git;

use crate::gates::coverage;
use crate::provider_errors::find_cli;
use crate::state::{Locks, StateFolder};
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
            "{CONFIG_PATH}:{}",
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
                rows: config_rows(self.project, &config, &warnings),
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
        Ok(sections.into())
    }

    pub fn examine_models(&self) -> Result<Section> {
        let [models, _] = self.probe_all(&self.project.config()?.0)?;
        Ok(models)
    }

    fn provider_rows(&self, config: &Config) -> Vec<Row> {
        let row = |provider: &Provider| match find_cli(provider, self.project.workspace()) {
            Ok(path) => Row::ok(&provider.name, path.to_string_lossy()),
            Err(error) => Row::of_error(Health::Fail, &provider.name, &error),
        };
        providers_with_a_role(config)
            .into_iter()
            .filter_map(|name| config.providers.get(name))
            .map(row)
            .collect()
    }

    fn coverage_rows(&self, config: &Config) -> Result<Vec<Row>> {
        let row = |source: &CoverageSource| match coverage::probe(
            source,
            config,
            self.project.workspace(),
            self.interrupts,
        ) {
            Ok(()) => Ok(Row::ok(
                &source.name,
                if source.probe.is_some() {
                    "its probe passes"
                } else {
                    "has no probe"
                },
            )),
            Err(error) if error.cause == Cause::CoverageProbeFailed => {
                Ok(Row::of_error(Health::Fail, &source.name, &error))
            }
            Err(signal) => Err(signal),
        };
        let Some(table) = coverage::enabled(config) else {
            return Ok(Vec::new());
        };
        let outside_git = self
            .project
            .git_dir()
            .is_none()
            .then(|| coverage::needs_git("this folder is not a git work tree"));
        outside_git
            .iter()
            .map(|error| Ok(Row::of_error(Health::Fail, "baseline", error)))
            .chain(table.sources.iter().map(row))
            .collect()
    }

    fn git_rows(&self) -> Vec<Row> {
        let git = |args: &[&str]| Git::of(self.project.workspace()).line(args).is_ok();
        if self.project.git_dir().is_none() || !git(&["rev-parse", "--is-inside-work-tree"]) {
            let hint =
                "install git and run `git init`, so that an agent's changes can be seen and undone";
            return vec![Row::warn(
                "work tree",
                "this folder is not a git work tree",
                hint,
            )];
        }
        let state = match git(&["check-ignore", "--quiet", ".zurdo/any-0000/prd.json"]) {
            true => Row::ok("state", "ignored by git"),
            false => {
                let hint = "run `zurdo init`: it keeps your config and adds .zurdo/.gitignore";
                Row::warn(
                    "state",
                    "not ignored, and transcripts can hold secrets",
                    hint,
                )
            }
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
        let index = match crate::index::stored(self.project, config).status() {
            Some(status) => Row::ok(
                "index",
                format!(
                    "built, of {} source files",
                    status.files.values().sum::<usize>()
                ),
            ),
            None => Row::warn(
                "index",
                "not built",
                "run `zurdo lumen rebuild`, or leave it to the first query",
            ),
        };
        let vela =
            config
                .vela
                .enabled
                .then(|| match zurdo_index::vela::status(self.project.root()) {
                    Some(report) => Row::ok("vela", format!("running (pid {})", report.pid)),
                    None => Row::warn(
                        "vela",
                        "enabled, but stopped",
                        "run `zurdo vela start`, or leave it to the next query",
                    ),
                });
        [index].into_iter().chain(vela).collect()
    }

    fn state_rows(&self) -> Vec<Row> {
        let locks = Locks::of(self.project);
        let stale = StateFolder::all(self.project)
            .into_iter()
            .filter(|folder| locks.is_stale(folder));
        let hint = "run that PRD again: it takes the lock over and resumes";
        let rows: Vec<Row> = stale
            .map(|folder| Row::warn(folder.slug(), "a stale lock: its run has died", hint))
            .collect();
        if rows.is_empty() {
            vec![Row::ok("locks", "none is stale")]
        } else {
            rows
        }
    }
}

fn config_rows(project: &Project, config: &Config, warnings: &[Diagnostic]) -> Vec<Row> {
    let coverage = match &config.coverage {
        None => Row::of_error(
            Health::Fail,
            "coverage",
            &crate::init::missing_coverage(project),
        ),
        Some(coverage) => Row::ok(
            "coverage",
            if coverage.enabled {
                "the gate is on"
            } else {
                "the gate is off"
            },
        ),
    };
    [Row::ok(CONFIG_PATH, "loads"), coverage]
        .into_iter()
        .chain(warnings.iter().map(Row::of_diagnostic))
        .collect()
}

fn providers_with_a_role(config: &Config) -> IndexSet<&String> {
    let others = [&config.roles.analyzer, &config.roles.reasoner]
        .into_iter()
        .flatten()
        .map(|role| &role.provider);
    [&config.roles.executor].into_iter().chain(others).collect()
}
