//! `[integrity]`: the test suites, and what a doubt does.

use std::time::Duration;

use super::table::Table;
use super::value::{UniqueNames, Value};
use super::{Coverage, DoubtPolicy, Integrity, Suite, SuiteFormat};
use crate::RepoPath;
use crate::text::{excerpt, suggest};

const POLICIES: [(&str, DoubtPolicy); 3] = [
    ("hold", DoubtPolicy::Hold),
    ("fail", DoubtPolicy::Fail),
    ("warn", DoubtPolicy::Warn),
];
const FORMATS: [(&str, SuiteFormat); 3] = [
    ("junit", SuiteFormat::Junit),
    ("cargo", SuiteFormat::Cargo),
    ("go", SuiteFormat::Go),
];

pub(super) fn read(table: &mut Table<'_>, coverage: Option<&Coverage>) -> Integrity {
    let mut integrity = Integrity {
        enabled: true,
        doubts: DoubtPolicy::Hold,
        mutation_time: Duration::from_secs(120),
        hidden: None,
        suites: Vec::new(),
    };
    table.set("enabled", &mut integrity.enabled, Value::boolean);
    table.set("doubts", &mut integrity.doubts, |value| {
        value.choice(&POLICIES)
    });
    table.set("mutation_seconds", &mut integrity.mutation_time, |value| {
        value.seconds(0)
    });
    integrity.hidden = table.get("hidden").and_then(|value| value.text());
    let mut names = UniqueNames::default();
    table.set("suite", &mut integrity.suites, |suites| {
        suites.tables(|table| suite(table, &mut names, coverage))
    });
    integrity
}

fn suite(
    table: &mut Table<'_>,
    names: &mut UniqueNames,
    coverage: Option<&Coverage>,
) -> Option<Suite> {
    let name = table.require("name").and_then(|value| names.add(&value));
    let command = table.require("command").and_then(|value| value.text());
    let format = table
        .require("format")
        .and_then(|value| value.choice(&FORMATS));
    let written_report = table.get("report");
    let report = written_report.as_ref().and_then(report);
    let paths = table.get("paths").and_then(|value| value.globs());
    let source = table
        .get("coverage")
        .and_then(|value| source_name(&value, coverage));
    if format == Some(SuiteFormat::Junit) && written_report.is_none() && !table.misspells("report")
    {
        table.error(
            "a suite with `format = \"junit\"` needs a `report`",
            "name the XML file that the command writes, or the folder of such files",
        );
    }
    Some(Suite {
        name: name?,
        command: command?,
        format: format?,
        report,
        paths: paths.unwrap_or_default(),
        coverage: source,
    })
}

fn report(value: &Value<'_>) -> Option<RepoPath> {
    let path = value.repo_path()?;
    if matches!(path.as_str(), "" | ".") {
        return value.reject(
            "the repository's root cannot be a suite's report",
            "name a file or a folder that holds only reports, such as `.zurdo/suites/app`",
        );
    }
    Some(path)
}

/// With the coverage gate off the name is never used, so its source may be gone.
fn source_name(value: &Value<'_>, coverage: Option<&Coverage>) -> Option<String> {
    let name = value.text()?;
    let Some(coverage) = coverage.filter(|it| it.enabled) else {
        return Some(name);
    };
    let names = coverage.sources.iter().map(|source| source.name.as_str());
    if names.clone().any(|known| known == name) || !value.reader.is_sound("coverage") {
        return Some(name);
    }
    let message = format!("no coverage source is called `{}`", excerpt(&name));
    value.reject(message, suggest(&name, names))
}
