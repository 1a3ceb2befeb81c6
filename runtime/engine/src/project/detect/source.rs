//! One generated `[[coverage.source]]`.

use serde_json::{Value, json};

use super::folders::{Folder, quoted};
use super::tables::{toml_list, toml_script, toml_string};

/// Git ignores all that is under `.zurdo/`, so a report there never dirties the tree.
const REPORTS: &str = ".zurdo/coverage";
/// At the top of a project, these hold code that is no part of what the tests load.
#[rustfmt::skip]
const SIDE_FOLDERS: &[&str] = &[
    "bench", "benches", "benchmark", "benchmarks", "doc", "docs", "example", "examples", "fuzz",
    "fuzzer", "profiler", "script", "scripts",
];

pub(super) struct Source {
    pub name: String,
    /// Exits 0 with a report even if tests fail or there are none, since a later task's tests may
    /// be red; fails if the runner did not run.
    pub command: String,
    pub format: &'static str,
    pub report: String,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub probe: String,
    pub hint: String,
    pub source_root: String,
}

impl Source {
    /// Its command, probe and hint are still to be set.
    pub(super) fn new(
        name: &str,
        folder: &Folder,
        format: &'static str,
        include: &str,
        exclude: &[&str],
    ) -> Self {
        let mut exclude: Vec<String> = exclude.iter().map(|it| folder.glob(it)).collect();
        if include.starts_with("**") {
            exclude.push(side_folders(folder));
        }
        let source_root = if folder.path.is_empty() {
            "."
        } else {
            folder.path
        };
        let file = if format == "go" {
            "cover.out"
        } else {
            "lcov.info"
        };
        Self {
            report: format!("{REPORTS}/{name}/{file}"),
            name: name.to_owned(),
            command: String::new(),
            format,
            include: vec![folder.glob(include)],
            exclude,
            probe: String::new(),
            hint: String::new(),
            source_root: source_root.to_owned(),
        }
    }

    /// A script of `lines` that runs in `folder`, with `$out` an empty folder of this source's own.
    pub(super) fn script(&self, folder: &Folder, lines: &[&str]) -> String {
        let out = match self.report.rsplit_once('/') {
            Some((out, _)) => quoted(out),
            None => quoted(REPORTS),
        };
        format!(
            "out=\"$PWD\"/{out}; rm -rf \"$out\"; mkdir -p \"$out\"\n{}",
            folder.script(lines)
        )
    }

    /// Each key and its value, as TOML.
    pub(super) fn as_toml(&self) -> Value {
        let source_roots = std::slice::from_ref(&self.source_root);
        json!([
            ["name", toml_string(&self.name)],
            ["command", toml_script(&self.command)],
            ["format", toml_string(self.format)],
            ["report", toml_string(&self.report)],
            ["source_roots", toml_list(source_roots)],
            ["include", toml_list(&self.include)],
            ["exclude", toml_list(&self.exclude)],
            ["probe", toml_string(&self.probe)],
            ["hint", toml_string(&self.hint)],
        ])
    }
}

/// A glob for the side folders, but for one that is the Python package which the project is about.
fn side_folders(folder: &Folder) -> String {
    let manifest = folder.read_toml("pyproject.toml");
    let package = manifest.get("project").and_then(|table| table.get("name"));
    let package = package.and_then(toml::Value::as_str);
    let mut names = SIDE_FOLDERS.to_vec();
    names.retain(|name| Some(*name) != package);
    folder.glob(&format!("{{{}}}/**", names.join(",")))
}
