//! Cargo's targets, each named by the path of its main source file.
//!
//! Cargo's plain output does not say which package a target is in. The JSON of `cargo metadata`
//! and of `--message-format` does, and without it the tree is searched.

use std::collections::HashMap;

use serde_json::Value;

use crate::suite::Sources;
use crate::suite::sources::{folder_of, join};

/// A target as `cargo metadata` lists it.
struct Listed {
    package: String,
    name: String,
    /// `lib`, `bin`, `test`, `example` or `bench`.
    kind: String,
    path: String,
    is_tested: bool,
    needs_features: bool,
    has_doctests: bool,
}

pub(super) struct Targets<'a> {
    sources: &'a Sources<'a>,
    listed: Vec<Listed>,
    /// The path of each test binary's target, by the binary's file name.
    binaries: HashMap<String, String>,
    /// The targets that were found by searching the tree, in order.
    found: Vec<String>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(sources: &'a Sources<'a>) -> Self {
        Self {
            sources,
            listed: Vec::new(),
            binaries: HashMap::new(),
            found: Vec::new(),
        }
    }

    pub(super) fn take_json(&mut self, line: &str) {
        let Ok(json) = serde_json::from_str::<Value>(line) else {
            return;
        };
        if let Some(binary) = json["executable"].as_str()
            && let Some(path) = self.path_of(&json["target"])
        {
            self.binaries.insert(file_name(binary).to_owned(), path);
        }
        for package in json["packages"].as_array().into_iter().flatten() {
            for target in package["targets"].as_array().into_iter().flatten() {
                self.list(package, target);
            }
        }
    }

    fn list(&mut self, package: &Value, target: &Value) {
        let Some(path) = self.path_of(target) else {
            return;
        };
        let kind = match target["kind"][0].as_str().unwrap_or_default() {
            kind @ ("bin" | "test" | "example" | "bench" | "custom-build") => kind,
            _ => "lib",
        };
        self.listed.push(Listed {
            package: package["name"].as_str().unwrap_or_default().to_owned(),
            name: target["name"].as_str().unwrap_or_default().to_owned(),
            kind: kind.to_owned(),
            path,
            is_tested: target["test"] == true,
            needs_features: !target["required-features"][0].is_null(),
            has_doctests: target["doctest"] == true,
        });
    }

    fn path_of(&self, target: &Value) -> Option<String> {
        let path = self.sources.without_root(target["src_path"].as_str()?);
        (!path.starts_with('/')).then_some(path)
    }

    /// The targets that `cargo test` runs if they build, as far as they are known.
    pub(super) fn expected(&self) -> impl Iterator<Item = &str> {
        self.listed
            .iter()
            .filter(|target| target.is_tested && !target.needs_features)
            .map(|target| target.path.as_str())
    }

    /// Whether the manifest turns these tests off. `--lib` and `--doc` run them all the same.
    pub(super) fn is_turned_off(&self, path: &str, is_doc: bool) -> bool {
        let mut listed = self.listed.iter().filter(|it| it.path == path).peekable();
        let is_listed = listed.peek().is_some();
        is_listed
            && listed.all(|it| {
                !if is_doc {
                    it.has_doctests
                } else {
                    it.is_tested
                }
            })
    }

    /// The target of a `Running` line, or `None` if it is of a cargo that a test started.
    pub(super) fn running(&mut self, path: &str, binary: &str) -> Option<String> {
        if !self.binaries.is_empty() {
            return self.binaries.get(file_name(binary)).cloned();
        }
        let name = file_name(binary).rsplit_once('-').unwrap_or_default().0;
        let mut candidates = self.in_packages(path);
        candidates.retain(|(_, target)| !self.found.contains(target));
        // Cargo goes package by package, and starts each with its library.
        let last = self.found.last().map_or("", |it| folder_of(folder_of(it)));
        let named = candidates.iter().find(|(it, _)| self.declares(it, name));
        let beside = candidates.iter().find(|(it, _)| it == last);
        let target = match named.or(beside).or(candidates.first()) {
            Some((_, target)) => target.clone(),
            None => self.sources.without_root(path),
        };
        self.found.push(target.clone());
        Some(target)
    }

    /// The library of a `Doc-tests` line, or `None` if it is of a cargo that a test started.
    pub(super) fn library(&self, name: &str) -> Option<String> {
        if self.listed.is_empty() {
            return Some(self.in_package(name, "src/lib.rs"));
        }
        let is_it = |it: &&Listed| it.kind == "lib" && crate_name(&it.name) == crate_name(name);
        self.listed.iter().find(is_it).map(|it| it.path.clone())
    }

    /// The target of the line "could not compile `PACKAGE` (KIND "NAME")".
    pub(super) fn unbuilt(&self, package: &str, kind: &str, name: &str) -> Option<String> {
        if !self.listed.is_empty() {
            let mut listed = self.listed.iter();
            let target = listed.find(|it| {
                it.package == package && it.kind == kind && (kind == "lib" || it.name == name)
            });
            return target.map(|it| it.path.clone());
        }
        let path = match kind {
            "test" | "example" => format!("{kind}s/{name}.rs"),
            "bin" if name == package => "src/main.rs".to_owned(),
            "bin" => format!("src/bin/{name}.rs"),
            _ => "src/lib.rs".to_owned(),
        };
        Some(self.in_package(package, &path))
    }

    fn in_package(&self, name: &str, path: &str) -> String {
        let mut candidates = self.in_packages(path);
        if candidates.len() > 1 {
            candidates.retain(|(folder, _)| self.declares(folder, name));
        }
        match candidates.pop() {
            Some((_, target)) => target,
            None => format!("{name}:{path}"),
        }
    }

    /// Each package's folder that has the file `path`, with that file's path from the root.
    fn in_packages(&self, path: &str) -> Vec<(String, String)> {
        let mut candidates = Vec::new();
        for manifest in self.sources.ending_in("Cargo.toml") {
            let folder = folder_of(manifest);
            if let Some(target) = self.sources.existing(&join(folder, path)) {
                candidates.push((folder.to_owned(), target));
            }
        }
        candidates
    }

    /// Whether the manifest in `folder` gives its package or a target this name.
    fn declares(&self, folder: &str, name: &str) -> bool {
        let manifest = self.sources.text(&join(folder, "Cargo.toml"));
        manifest.lines().any(|line| {
            let (key, value) = line.split_once('=').unwrap_or_default();
            let value = value.split(['"', '\'']).nth(1).unwrap_or_default();
            key.trim() == "name" && crate_name(value) == crate_name(name)
        })
    }
}

fn crate_name(name: &str) -> String {
    name.replace('-', "_")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The file that holds the test `a::b::name` of the target whose main file is `target`.
pub(super) fn file_of(target: &str, test: &str, sources: &Sources) -> Option<String> {
    let mut file = sources.existing(target)?;
    let mut folder = folder_of(target).to_owned();
    let (modules, _) = test.rsplit_once("::").unwrap_or_default();
    for module in modules.split_terminator("::") {
        let module = module.trim_start_matches("r#");
        folder = join(&folder, module);
        let paths = [format!("{folder}.rs"), format!("{folder}/mod.rs")];
        if !sources.text(&file).contains(&format!("mod {module} {{"))
            && let Some(path) = paths.iter().find_map(|path| sources.existing(path))
        {
            file = path;
        }
    }
    Some(file)
}
