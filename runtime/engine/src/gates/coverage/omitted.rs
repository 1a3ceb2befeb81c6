//! The files that a project's own coverage settings left out before the work.

use configparser::ini::Ini;
use globset::GlobBuilder;
use regex::Regex;
use serde_json::Value;

use crate::gates::changes::Changes;
use crate::gates::roles;

/// What one project's settings say. Its patterns start from `folder`.
#[derive(Default)]
struct Settings {
    folder: String,
    omitted: Vec<String>,
    omitted_by_regex: Vec<String>,
    /// If there are any, no other file is measured.
    included: Vec<String>,
}

/// Whether the settings in one of the folders above `path` leave it out.
pub(super) fn is_omitted(changes: &Changes, path: &str) -> bool {
    let mut folders = vec![""];
    folders.extend(path.match_indices('/').map(|(at, _)| &path[..=at]));
    folders.into_iter().any(|folder| {
        let mut settings = Settings {
            folder: folder.to_owned(),
            ..Settings::default()
        };
        if roles::extension(path) == "py" {
            settings.read_python(changes);
        } else {
            settings.read_node(changes);
        }
        settings.omits(&path[folder.len()..])
    })
}

impl Settings {
    fn text(&self, changes: &Changes, name: &str) -> String {
        let text = changes
            .old_text(&format!("{}{name}", self.folder))
            .unwrap_or_default();
        text.trim_start_matches('\u{feff}').to_owned()
    }

    fn read_python(&mut self, changes: &Changes) {
        let manifest: Value =
            toml::from_str(&self.text(changes, "pyproject.toml")).unwrap_or_default();
        for section in ["run", "report"] {
            let table = &manifest["tool"]["coverage"][section];
            self.omitted.extend(strings(&table["omit"]));
            self.included.extend(strings(&table["include"]));
        }
        for (name, prefix) in [
            (".coveragerc", ""),
            ("setup.cfg", "coverage:"),
            ("tox.ini", "coverage:"),
        ] {
            let mut ini = Ini::new();
            ini.set_multiline(true);
            if ini.read(self.text(changes, name)).is_err() {
                continue;
            }
            for section in ["run", "report"] {
                let list = |key| {
                    let value = ini
                        .get(&format!("{prefix}{section}"), key)
                        .unwrap_or_default();
                    let items = value
                        .split([',', '\n'])
                        .map(str::trim)
                        .filter(|it| !it.is_empty());
                    items.map(str::to_owned).collect::<Vec<_>>()
                };
                self.omitted.extend(list("omit"));
                self.included.extend(list("include"));
            }
        }
    }

    fn read_node(&mut self, changes: &Changes) {
        let json =
            |name| serde_json::from_str::<Value>(&self.text(changes, name)).unwrap_or_default();
        let manifest = json("package.json");
        let mut tables = vec![manifest["c8"].clone(), manifest["nyc"].clone()];
        tables.extend([".c8rc", ".c8rc.json", ".nycrc", ".nycrc.json"].map(json));
        let jest = [manifest["jest"].clone(), json("jest.config.json")];
        for table in tables {
            self.omitted.extend(strings(&table["exclude"]));
            self.included.extend(strings(&table["include"]));
        }
        for table in jest {
            self.add_jest(
                strings(&table["collectCoverageFrom"]),
                strings(&table["coveragePathIgnorePatterns"]),
            );
        }
        for extension in ["js", "cjs", "mjs", "ts", "mts"] {
            let script = self.text(changes, &format!("jest.config.{extension}"));
            self.add_jest(
                list_in(&script, "collectCoverageFrom"),
                list_in(&script, "coveragePathIgnorePatterns"),
            );
            for tool in ["vitest", "vite"] {
                let script = self.text(changes, &format!("{tool}.config.{extension}"));
                let table = table_in(&script, "coverage");
                self.omitted.extend(list_in(table, "exclude"));
                self.included.extend(list_in(table, "include"));
            }
        }
    }

    fn add_jest(&mut self, collected: Vec<String>, ignored: Vec<String>) {
        for pattern in collected {
            let pattern = pattern.replace("<rootDir>/", "");
            match pattern.strip_prefix('!') {
                Some(pattern) => self.omitted.push(pattern.to_owned()),
                None => self.included.push(pattern),
            }
        }
        let from_root = ignored
            .iter()
            .map(|pattern| pattern.replace("<rootDir>", "^"));
        self.omitted_by_regex.extend(from_root);
    }

    fn omits(&self, path: &str) -> bool {
        let from_root = format!("/{path}");
        let is_left_out =
            !self.included.is_empty() && !self.included.iter().any(|it| matches(it, path));
        is_left_out
            || self.omitted.iter().any(|pattern| matches(pattern, path))
            || self
                .omitted_by_regex
                .iter()
                .flat_map(|it| Regex::new(it))
                .any(|it| it.is_match(&from_root))
    }
}

/// The tools differ in details. A star crosses folders here, and a pattern also covers a folder.
fn matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let variants = [
        pattern.to_owned(),
        format!("{pattern}/*"),
        format!("**/{pattern}"),
    ];
    let count = if pattern.contains('/') { 2 } else { 3 };
    let mut globs = variants[..count]
        .iter()
        .flat_map(|it| GlobBuilder::new(it).build());
    // coverage.py matches absolute paths, so `*/a.py` covers a file at the top too.
    globs.any(|glob| {
        let matcher = glob.compile_matcher();
        matcher.is_match(path) || matcher.is_match(format!("/{path}"))
    })
}

fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(one) => vec![one.clone()],
        Value::Array(all) => all
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        _ => Vec::new(),
    }
}

/// The text of the object that a script gives for `key`.
fn table_in<'a>(script: &'a str, key: &str) -> &'a str {
    let Some((_, rest)) = script.split_once(&format!("{key}: {{")) else {
        return "";
    };
    let mut depth = 1;
    for (at, c) in rest.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        if depth == 0 {
            return &rest[..at];
        }
    }
    rest
}

/// The string literals of the array that a script gives for `key`.
fn list_in(script: &str, key: &str) -> Vec<String> {
    let literal = r#"'([^']*)'|"([^"]*)""#;
    let array = Regex::new(&format!(
        r#"\b{key}["']?\s*:\s*\[((?:{literal}|[^\]'"])*)\]"#
    ));
    let (Ok(array), Ok(literal)) = (array, Regex::new(literal)) else {
        return Vec::new();
    };
    let Some(found) = array.captures(script) else {
        return Vec::new();
    };
    let items = literal.captures_iter(&found[1]);
    items
        .map(|it| it.extract::<1>().1[0].replace(r"\\", r"\"))
        .collect()
}
