//! One generated `[[coverage.source]]`.

use serde_json::{Value, json};

use super::folders::{Folder, quoted};

/// Git ignores all that is under `.zurdo/`, so a report there never dirties the tree.
const REPORTS: &str = ".zurdo/coverage";

pub(super) struct Source {
    pub name: String,
    /// Exits 0 with a report even if tests fail, since a later task's tests may be red; fails if
    /// there is no report.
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
        tool: &str,
        folder: &Folder,
        format: &'static str,
        include: &str,
        exclude: &[&str],
    ) -> Self {
        let mut name = tool.to_owned();
        for part in folder.path.split_terminator('/') {
            name.push('-');
            name.push_str(part);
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
            name,
            command: String::new(),
            format,
            include: vec![folder.glob(include)],
            exclude: exclude.iter().map(|pattern| folder.glob(pattern)).collect(),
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
        let mut command = self.command.clone();
        if command.contains('\n') {
            command.push('\n');
        }
        let source_roots = std::slice::from_ref(&self.source_root);
        json!([
            ["name", toml_string(&self.name)],
            ["command", toml_string(&command)],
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

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// A list of more than two items has each on a line of its own.
fn toml_list(items: &[String]) -> String {
    let items: Vec<String> = items.iter().map(|item| toml_string(item)).collect();
    if items.len() > 2 {
        format!("[\n  {},\n]", items.join(",\n  "))
    } else {
        format!("[{}]", items.join(", "))
    }
}
