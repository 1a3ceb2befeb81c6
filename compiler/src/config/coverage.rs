//! `[coverage]`: the changed-line gate.

use super::defaults::COVERAGE_THRESHOLD;
use super::table::Table;
use super::value::{UniqueNames, Value};
use super::{Coverage, CoverageFormat, CoverageSource};

const FORMATS: [(&str, CoverageFormat); 4] = [
    ("lcov", CoverageFormat::Lcov),
    ("cobertura", CoverageFormat::Cobertura),
    ("go", CoverageFormat::Go),
    ("jacoco", CoverageFormat::Jacoco),
];

pub(super) fn read(table: &mut Table<'_>) -> Coverage {
    let mut coverage = Coverage {
        enabled: true,
        threshold: COVERAGE_THRESHOLD,
        sources: Vec::new(),
    };
    let reported = |table: &Table<'_>| table.reader.notes.borrow().findings.len();
    let before = reported(table);
    table.set("enabled", &mut coverage.enabled, Value::boolean);
    let is_surely_enabled = coverage.enabled && reported(table) == before;

    let before = reported(table);
    table.set("threshold", &mut coverage.threshold, Value::percentage);
    let before_sources = reported(table);
    let mut names = UniqueNames::default();
    table.set("source", &mut coverage.sources, |sources| {
        sources.tables(|table| source(table, &mut names))
    });

    if !coverage.enabled {
        // Switching the gate off is enough, whatever state its sources are in. Unknown keys are still errors.
        let findings = &mut table.reader.notes.borrow_mut().findings;
        let unknown_keys: Vec<_> = findings
            .drain(before..)
            .filter(|it| matches!(it.code, "unknown-config-key" | "limit-exceeded"))
            .collect();
        findings.extend(unknown_keys);
    } else if is_surely_enabled
        && coverage.sources.is_empty()
        && reported(table) == before_sources
        && !["source", "enabled"].iter().any(|key| table.misspells(key))
    {
        table.error(
            "the coverage gate is on, but has no source",
            "add a `[[coverage.source]]`, or set `enabled = false`",
        );
    }
    coverage
}

fn source(table: &mut Table<'_>, names: &mut UniqueNames) -> Option<CoverageSource> {
    let name = table.require("name").and_then(|value| names.add(&value));
    let command = table.require("command").and_then(|value| value.text());
    let format = table
        .require("format")
        .and_then(|value| value.choice(&FORMATS));
    let report = table.require("report").and_then(|value| value.repo_path());
    let include = table.require("include").and_then(|value| {
        if value.is_empty_array() {
            return value.reject(
                "this source includes no files",
                "list the files that it measures, such as `src/**`",
            );
        }
        value.globs()
    });
    let exclude = table
        .get("exclude")
        .and_then(|value| value.globs())
        .unwrap_or_default();
    let probe = table.get("probe").and_then(|value| value.text());
    let hint = table.get("hint").and_then(|value| value.text());
    let source_roots = table
        .get("source_roots")
        .and_then(|value| value.list(Value::string))
        .unwrap_or_default();
    Some(CoverageSource {
        name: name?,
        command: command?,
        format: format?,
        report: report?,
        include: include?,
        exclude,
        probe,
        hint,
        source_roots,
    })
}
