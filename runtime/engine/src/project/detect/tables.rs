//! The text of the generated tables, and what `init` says about them.

use serde_json::json;

use super::{Found, Source};
use crate::template;

/// All of the config that depends on the projects in the repository.
#[derive(Debug)]
pub struct Tables {
    pub coverage: CoverageTable,
    pub integrity: IntegrityTable,
    /// The `[isolation]` table as TOML, which is empty if a copy of the tree needs nothing.
    pub isolation: String,
}

#[derive(Debug)]
pub struct CoverageTable {
    /// TOML with comments, to add to a config.
    pub text: String,
    /// For the terminal: what the gate measures, or why it is off and how to turn it on.
    pub summary: String,
}

#[derive(Debug)]
pub struct IntegrityTable {
    /// TOML with comments, to add to a config.
    pub text: String,
    /// For the terminal: which suites were found, and which projects lack their runner.
    pub summary: String,
}

/// Each source comes with whether its tools are installed.
pub(super) fn coverage(sources: &[(&Source, bool)]) -> CoverageTable {
    let mut tables = Vec::new();
    let mut names = Vec::new();
    let mut missing = Vec::new();
    for (source, is_ready) in sources {
        tables.push(source.as_toml());
        names.push(source.name.as_str());
        if !is_ready {
            missing.push(format!("{}: {}", source.name, source.hint));
        }
    }
    let values = json!({"sources": tables, "missing": missing});
    let text = template::render(include_str!("../../../templates/coverage.toml"), &values);
    let summary = if sources.is_empty() {
        "The coverage gate is off: no project was found. The config says how to turn it on."
            .to_owned()
    } else if missing.is_empty() {
        format!(
            "The coverage gate is on, and measures: {}.",
            names.join(", ")
        )
    } else {
        format!(
            "The coverage gate is off: a tool is missing. Install it, then set `enabled = true` \
             under `[coverage]`.\n  {}",
            missing.join("\n  ")
        )
    };
    CoverageTable { text, summary }
}

/// A suite names its project's coverage source if `is_measured` says that the config has it.
pub(super) fn integrity(found: &[Found], is_measured: impl Fn(&Source) -> bool) -> IntegrityTable {
    let mut tables = Vec::new();
    let mut names = Vec::new();
    let mut missing = Vec::new();
    for one in found {
        let name = format!("{} ({})", one.tests.name, one.tests.runner);
        if one.has_runner {
            tables.push(one.tests.as_toml(is_measured(&one.source)));
            names.push(name);
        } else {
            missing.push(name);
        }
    }
    let missing = missing.join(", ");
    let values = json!({"suites": tables, "missing": missing});
    let text = template::render(include_str!("../../../templates/integrity.toml"), &values);
    let mut summary = if names.is_empty() {
        "No test suite was found, so zurdo will look for one before each task.".to_owned()
    } else {
        format!("These test suites guard each task: {}.", names.join(", "))
    };
    if !missing.is_empty() {
        summary += &format!(
            "\nThese have no suite, since their runner is not installed: {missing}. \
             Install it, then run `zurdo init --force`."
        );
    }
    IntegrityTable { text, summary }
}

pub(super) fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A script of several lines has its closing quotes on a line of their own.
pub(super) fn toml_script(script: &str) -> String {
    if script.contains('\n') {
        toml_string(&format!("{script}\n"))
    } else {
        toml_string(script)
    }
}

/// A list of more than two items has each on a line of its own.
pub(super) fn toml_list(items: &[String]) -> String {
    let items: Vec<String> = items.iter().map(|item| toml_string(item)).collect();
    if items.len() > 2 {
        format!("[\n  {},\n]", items.join(",\n  "))
    } else {
        format!("[{}]", items.join(", "))
    }
}
