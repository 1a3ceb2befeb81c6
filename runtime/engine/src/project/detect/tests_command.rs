//! One generated `[[integrity.suite]]`.

use serde_json::{Value, json};
use zurdo_compiler::{Glob, RepoPath, Suite, SuiteFormat};

use super::tables::{toml_list, toml_script, toml_string};

pub(super) struct TestsCommand {
    pub name: String,
    /// The runner's name, for a person.
    pub runner: &'static str,
    pub command: String,
    pub format: SuiteFormat,
    /// `None` if the command's output is its report.
    pub report: Option<String>,
    pub paths: Vec<String>,
    /// Exits 0 if the runner is installed.
    pub probe: String,
}

/// Where the suite `name` writes its JUnit XML. Git ignores all that is under `.zurdo/`.
pub(super) fn report_path(name: &str) -> String {
    format!(".zurdo/suites/{name}.xml")
}

/// The path of one of the scripts that `zurdo_checks::suite::write_reporters` writes.
pub(super) fn reporter(name: &str) -> String {
    format!(".zurdo/reporters/{name}")
}

impl TestsCommand {
    /// `None` if the config could not hold one of its paths either.
    pub(super) fn as_suite(&self) -> Option<Suite> {
        let report = self.report.as_deref().map(RepoPath::new);
        let paths = self.paths.iter().map(|path| Glob::new(path).ok());
        Some(Suite {
            name: self.name.clone(),
            command: self.command.clone(),
            format: self.format,
            report: report.transpose().ok()?,
            paths: paths.collect::<Option<_>>()?,
            coverage: None,
        })
    }

    /// Each key and its value, as TOML. A project's coverage source has the name of its suite.
    pub(super) fn as_toml(&self, is_measured: bool) -> Value {
        let format = match self.format {
            SuiteFormat::Junit => "junit",
            SuiteFormat::Cargo => "cargo",
            SuiteFormat::Go => "go",
        };
        let mut keys = vec![
            ("name", toml_string(&self.name)),
            ("command", toml_script(&self.command)),
            ("format", toml_string(format)),
        ];
        if let Some(report) = &self.report {
            keys.push(("report", toml_string(report)));
        }
        if !self.paths.is_empty() {
            keys.push(("paths", toml_list(&self.paths)));
        }
        if is_measured {
            keys.push(("coverage", toml_string(&self.name)));
        }
        json!(keys)
    }
}
