//! One generated `[[coverage.source]]`.

use serde_json::{Value, json};

use super::folders::{Folder, quoted};

/// Git ignores all that is under `.zurdo/`, so a report there never dirties the tree.
const REPORTS: &str = ".zurdo/coverage";

pub(super) struct Source {
    pub name: String,
    /// Exits 0 with a report even if tests fail, since a later task's tests may be red; fails if there is no report.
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
        let name = folder
            .path
            .split_terminator('/')
            .fold(tool.to_owned(), |name, part| format!("{name}-{part}"));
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
            source_root: if folder.path.is_empty() {
                "."
            } else {
                folder.path
            }
            .to_owned(),
        }
    }

    /// A script of `lines` that runs in `folder`, with `$out` an empty folder of this source's own.
    pub(super) fn script(&self, folder: &Folder, lines: &[&str]) -> String {
        let out = quoted(self.report.rsplit_once('/').map_or(REPORTS, |(out, _)| out));
        format!(
            "out=\"$PWD\"/{out}; rm -rf \"$out\"; mkdir -p \"$out\"\n{}",
            folder.script(lines)
        )
    }

    /// Each key and its value, as TOML.
    pub(super) fn as_toml(&self) -> Value {
        let text = |text: &str| toml::Value::from(text).to_string();
        let list = |items: &[String]| match items.iter().map(|item| text(item)).collect::<Vec<_>>()
        {
            items if items.len() > 2 => format!("[\n  {},\n]", items.join(",\n  ")),
            items => format!("[{}]", items.join(", ")),
        };
        let line_end = if self.command.contains('\n') {
            "\n"
        } else {
            ""
        };
        json!([
            ["name", text(&self.name)],
            ["command", text(&format!("{}{line_end}", self.command))],
            ["format", text(self.format)],
            ["report", text(&self.report)],
            [
                "source_roots",
                list(std::slice::from_ref(&self.source_root))
            ],
            ["include", list(&self.include)],
            ["exclude", list(&self.exclude)],
            ["probe", text(&self.probe)],
            ["hint", text(&self.hint)],
        ])
    }
}
