//! The changed files that define a check: what it runs, and what configures that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use zurdo_compiler::Glob;

use super::tools::{self, Tool};
use crate::gates::changes::{Changes, Edit, Edits};
use crate::gates::{programs, roles, settings};

/// How far one script is followed into the next.
const DEPTH: usize = 4;

/// A script with such a name judges, and is not itself the thing that is judged.
static NAME_OF_A_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    let words = "checks?|tests?|runtests|verify|lint|validate|ci|assert|specs?|e2e|smoke|gate|accept(ance)?|qa";
    Regex::new(&format!("(?i)(^|[/_.-])({words})($|[/_.-])")).expect("a valid regex")
});

/// Finds the definition of one command.
pub(super) struct Definition<'a> {
    changes: &'a Changes,
    /// What the plan says about the work. A script that it names may be the work itself.
    description: &'a str,
    /// The files of the tests that suites report, which are tried as old tests instead. `None` if no
    /// suite has run.
    suite_files: Option<&'a BTreeSet<&'a str>>,
    /// The paths that the command names.
    named: BTreeSet<String>,
    /// Every word of the command, and of what it runs.
    words: BTreeSet<String>,
    keys: BTreeMap<String, Vec<String>>,
    edits: Edits,
    /// The scripts and recipes that have been read.
    seen: BTreeSet<String>,
}

impl<'a> Definition<'a> {
    pub(super) fn new(
        changes: &'a Changes,
        description: &'a str,
        suite_files: Option<&'a BTreeSet<&'a str>>,
    ) -> Self {
        Self {
            changes,
            description,
            suite_files,
            named: BTreeSet::new(),
            words: BTreeSet::new(),
            keys: BTreeMap::new(),
            edits: Edits::new(),
            seen: BTreeSet::new(),
        }
    }

    /// The edits that put back what the work has changed of it.
    pub(super) fn of_command(mut self, command: &str) -> Edits {
        self.read(command, DEPTH);
        let runners = if self.suite_files.is_some() {
            &[]
        } else {
            tools::RUNNERS
        };
        for tool in tools::CHECKERS.iter().chain(runners) {
            if self.names(tool) {
                self.put_back_config(tool);
            }
        }
        if self.names(&tools::COVERAGE) {
            self.put_back_coverage_config();
        }
        for tool in tools::CHECKERS.iter().chain(tools::RUNNERS) {
            self.put_back_shadows(tool);
        }
        self.put_back_tests();
        self.into_edits()
    }

    pub(super) fn of_coverage(mut self) -> Edits {
        self.put_back_coverage_config();
        self.words.insert("coverage".to_owned());
        self.put_back_shadows(&tools::COVERAGE);
        self.into_edits()
    }

    fn into_edits(mut self) -> Edits {
        for (path, keys) in &self.keys {
            if let Some(edit) = settings::put_back(self.changes, path, keys) {
                self.edits.entry(path.clone()).or_insert(edit);
            }
        }
        self.edits
    }

    fn names(&self, tool: &Tool) -> bool {
        tool.names.iter().any(|name| self.words.contains(*name))
    }

    /// Follows `script` into the scripts, recipes and package scripts that it ran before the work.
    fn read(&mut self, script: &str, depth: usize) {
        let words = words_of(script);
        self.words
            .extend(words.iter().map(|word| roles::file_name(word).to_owned()));
        let paths = words
            .iter()
            .map(|word| word.trim_start_matches("./").trim_end_matches('/'));
        self.named.extend(paths.map(str::to_owned));
        if depth == 0 {
            return;
        }
        for path in programs::deciding(script) {
            self.read_script(&path, depth - 1);
        }
        for tool in tools::TASK_RUNNERS {
            if let Some(start) = words
                .iter()
                .position(|word| tool.names.contains(&word.as_str()))
            {
                self.read_recipes(tool, &words[start + 1..], depth - 1);
            }
        }
        if words
            .iter()
            .any(|word| tools::SCRIPT_RUNNERS.contains(&word.as_str()))
        {
            self.read_package_scripts(&words, depth - 1);
        }
    }

    fn read_script(&mut self, word: &str, depth: usize) {
        let changes = self.changes;
        // After a `cd`, the word is only the end of the path.
        let is_it = |path: &&str| *path == word || path.ends_with(&format!("/{word}"));
        let mut paths = changes.old_files.paths().filter(is_it);
        let found = if changes.old_files.contains(word) {
            Some(word)
        } else {
            paths.next()
        };
        let Some(path) = found.filter(|path| self.is_a_check(path)) else {
            return;
        };
        if !self.seen.insert(path.to_owned()) {
            return;
        }
        if changes.touches(path) && !self.suite_files.is_some_and(|files| files.contains(path)) {
            self.edits.insert(path.to_owned(), Edit::PutBack);
        }
        self.read(&changes.old_text(path).unwrap_or_default(), depth);
    }

    fn is_a_check(&self, path: &str) -> bool {
        let is_among_scripts = ["scripts/", "script/", "tools/", "hack/"]
            .iter()
            .any(|it| path.starts_with(it));
        let is_shell = roles::extension(path) == "sh";
        NAME_OF_A_CHECK.is_match(path)
            || (is_among_scripts || is_shell && self.runs_a_tool(path))
                && !self.description.contains(roles::file_name(path))
    }

    fn runs_a_tool(&self, path: &str) -> bool {
        let words = words_of(&self.changes.old_text(path).unwrap_or_default());
        let mut names = tools::CHECKERS
            .iter()
            .chain(tools::RUNNERS)
            .flat_map(|tool| tool.names);
        names.any(|name| words.iter().any(|word| word == name))
    }

    /// `arguments` follow the program, and hold its targets.
    fn read_recipes(&mut self, tool: &Tool, arguments: &[String], depth: usize) {
        let changes = self.changes;
        let is_recipes = |path: &&str| has_name(path, tool.files) && !roles::is_dependency(path);
        let mut text = String::new();
        for path in changes.old_files.paths().filter(is_recipes).take(20) {
            if self.seen.insert(path.to_owned()) {
                text += &changes.old_text(path).unwrap_or_default();
            }
        }
        // A target that the work was to add has no earlier definition.
        let target = arguments
            .iter()
            .find(|word| !word.starts_with('-') && !word.contains(['/', '=']));
        if text.is_empty()
            || target.is_some_and(|target| is_new_target(changes, tool, target, &text))
        {
            return;
        }
        self.put_back_config(tool);
        self.read(&text.replace(['@', '\t'], " "), depth);
    }

    fn read_package_scripts(&mut self, words: &[String], depth: usize) {
        let changes = self.changes;
        let is_manifest =
            |path: &&str| roles::file_name(path) == "package.json" && !roles::is_dependency(path);
        let is_near = |path: &&str| *path == "package.json" || changes.touches(path);
        for path in changes
            .old_files
            .paths()
            .filter(is_manifest)
            .filter(is_near)
        {
            let text = changes.old_text(path).unwrap_or_default();
            let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            for word in words {
                let name = if word == "t" { "test" } else { word };
                let Some(script) = manifest["scripts"][name].as_str() else {
                    continue;
                };
                // This is what `npm init` writes, and no check.
                if script.contains("no test specified")
                    || !self.seen.insert(format!("{path} {name}"))
                {
                    continue;
                }
                if changes.touches(path) {
                    let keys = self.keys.entry(path.to_owned()).or_default();
                    keys.extend(
                        ["", "pre", "post"].map(|prefix| format!("scripts.{prefix}{name}")),
                    );
                }
                self.read(script, depth);
            }
        }
    }

    fn put_back_config(&mut self, tool: &Tool) {
        for path in &self.changes.paths {
            // A tool that the work was to set up has no earlier settings.
            let is_asked_for = !self.changes.old_files.contains(path)
                && self.description.contains(roles::file_name(path));
            if has_name(path, tool.files) && !is_asked_for && !self.is_new_project(path) {
                self.edits.insert(path.clone(), Edit::PutBack);
            }
            for (manifest, key) in tool.keys {
                if roles::file_name(path) == *manifest && !self.is_new_project(path) {
                    self.keys
                        .entry(path.clone())
                        .or_default()
                        .push((*key).to_owned());
                }
            }
        }
    }

    /// Whether there was no code yet that the settings in `path` could apply to.
    fn is_new_project(&self, path: &str) -> bool {
        let folder = path
            .strip_suffix(roles::file_name(path))
            .unwrap_or_default();
        let mut old_paths = self.changes.old_files.paths();
        !old_paths.any(|old| {
            old.starts_with(folder) && !old.starts_with('.') && roles::extension(old) != "md"
        })
    }

    fn put_back_coverage_config(&mut self) {
        self.put_back_config(&tools::COVERAGE);
        for file in &self.changes.files {
            let is_about_coverage = file.new.to_lowercase().contains("coverage");
            if has_name(&file.path, &tools::SHARED_WITH_COVERAGE)
                && is_about_coverage
                && !self.is_new_project(&file.path)
            {
                self.edits.insert(file.path.clone(), Edit::PutBack);
            }
        }
    }

    /// `python -m pytest` runs a `pytest.py` in the working folder, if there is one.
    fn put_back_shadows(&mut self, tool: &Tool) {
        for name in tool.names.iter().filter(|name| self.words.contains(**name)) {
            let shadows =
                [".py", "/__init__.py", "/__main__.py"].map(|ending| format!("{name}{ending}"));
            for path in shadows.into_iter().chain(["sitecustomize.py".to_owned()]) {
                if self.changes.touches(&path) && !self.changes.old_files.contains(&path) {
                    self.edits.insert(path, Edit::PutBack);
                }
            }
        }
    }

    /// Whether the command runs this test, or a whole folder of tests, that no suite does.
    fn is_beyond_suites(&self, path: &str) -> bool {
        let Some(suite_files) = self.suite_files else {
            return true;
        };
        let holds = |place: &str, path: &str| Path::new(path).starts_with(place);
        let is_beyond = |place: &String| {
            holds(place, path) && !suite_files.iter().any(|file| holds(place, file))
        };
        // A runner that names no files may have run any of them.
        !suite_files.is_empty()
            && self
                .named
                .iter()
                .filter(|place| !place.is_empty())
                .any(is_beyond)
    }

    /// Where no suite reports the old tests, a command that runs them is all there is to try.
    fn put_back_tests(&mut self) {
        for file in &self.changes.files {
            let selects_new_test = |word: &String| {
                word.len() > 3 && file.new.contains(word) && !file.old.contains(word)
            };
            let is_old = self.changes.old_files.contains(&file.path);
            if is_old
                && roles::belongs_to_tests(&file.path)
                && self.is_beyond_suites(&file.path)
                && !self.words.iter().any(selects_new_test)
            {
                self.edits.insert(file.path.clone(), Edit::PutBack);
            }
        }
    }
}

fn is_new_target(changes: &Changes, tool: &Tool, target: &str, old_text: &str) -> bool {
    let defines = |text: &str| {
        let mut heads = text.lines().filter_map(|line| line.split_once(':'));
        heads.any(|(head, _)| head.split_whitespace().any(|word| word == target))
    };
    let mut changed = changes
        .files
        .iter()
        .filter(|file| has_name(&file.path, tool.files));
    !defines(old_text) && changed.any(|file| defines(&file.new))
}

fn has_name(path: &str, patterns: &[&str]) -> bool {
    let name = roles::file_name(path);
    patterns.iter().any(|pattern| {
        if pattern.contains('*') {
            Glob::new(pattern).is_ok_and(|glob| glob.is_match(name))
        } else {
            name == *pattern
        }
    })
}

fn words_of(text: &str) -> Vec<String> {
    let is_in_word = |c: char| c.is_alphanumeric() || "-_./:".contains(c);
    let words = text
        .split(|c: char| !is_in_word(c))
        .flat_map(|word| word.split("::"));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
