//! The paths by which a hint can name a definition.

use rayon::prelude::*;

use super::Symbol;
use crate::View;
use crate::bind::modules;
use crate::facts::FILE;
use crate::language::{Family, folder, stands_for_folder, stem};
use crate::store::Key;
use crate::view::{DefRef, FileId};

impl View {
    /// Every definition whose module path and name end in `path`.
    pub(super) fn named(&self, path: &str) -> Vec<DefRef> {
        let files: Vec<FileId> = self.files_with(Key::defines(last_segment(path))).collect();
        let namesakes = |file| {
            self.defs_in(file)
                .filter(|&at| self.def(at).name() == last_segment(path))
        };
        self.called(
            files.into_par_iter().flat_map_iter(namesakes).collect(),
            path,
        )
    }

    /// Those of `among` that `path` names. `Trait::method` is an implementation only if it is nothing else.
    pub(super) fn called(&self, among: Vec<DefRef>, path: &str) -> Vec<DefRef> {
        let is_plainly = |at: &DefRef| self.is_called(*at, &self.def(*at).qualified, path);
        let is_through_trait = |at: &DefRef| {
            let implemented = self
                .def(*at)
                .implemented
                .as_deref()
                .and_then(|it| it.split("::").next());
            implemented.is_some_and(|name| path.split("::").any(|part| part == name))
                && self
                    .names_of(*at)
                    .iter()
                    .any(|name| self.is_called(*at, name, path))
        };
        let plain: Vec<DefRef> = among.par_iter().copied().filter(is_plainly).collect();
        if plain.is_empty() {
            among.into_iter().filter(is_through_trait).collect()
        } else {
            plain
        }
    }

    fn is_called(&self, at: DefRef, name: &str, path: &str) -> bool {
        if has_tail(name, path) {
            return true;
        }
        let Some(modules) = path
            .strip_suffix(name)
            .and_then(|rest| rest.strip_suffix("::"))
        else {
            return false;
        };
        let modules = if at.def == FILE { path } else { modules }.replace('-', "_");
        self.module_paths(at.file)
            .iter()
            .any(|spelling| has_tail(&spelling.replace('-', "_"), &modules))
    }

    /// Its qualified name; for an item of a trait's `impl`, also `Type::Trait::item` and `Type::Trait::Argument::item`.
    pub(super) fn names_of(&self, at: DefRef) -> Vec<String> {
        let def = self.def(at);
        let mut names = vec![def.qualified.clone()];
        if let Some((whole, (owner, name))) = def
            .implemented
            .as_deref()
            .zip(def.qualified.rsplit_once("::"))
        {
            let bare = whole.split_once("::").map(|(bare, _)| bare);
            names.extend(
                bare.into_iter()
                    .chain([whole])
                    .map(|it| format!("{owner}::{it}::{name}")),
            );
        }
        names
    }

    /// The shortest path that names `symbol` and nothing else, and has a segment that starts as `typed` does.
    pub fn path_to(&self, symbol: &Symbol, typed: &str) -> Option<String> {
        let mut paths = Vec::new();
        for modules in self.module_paths(symbol.at.file).iter().rev() {
            for name in self.names_of(symbol.at) {
                let full = if symbol.at.def == FILE {
                    modules.clone()
                } else {
                    format!("{modules}::{name}")
                };
                let starts = full.rmatch_indices("::").map(|(at, _)| at + 2).chain([0]);
                let tails = starts
                    .map(|start| &full[start..])
                    .filter(|it| it.len() >= name.len() && !it.starts_with(':'));
                paths.extend(
                    tails
                        .filter(|tail| has_start(tail, typed))
                        .map(str::to_owned),
                );
            }
        }
        paths.sort_by_key(|path| path.matches("::").count());
        paths.dedup();
        paths
            .into_iter()
            .find(|path| self.picked_at(path) == [symbol.at])
    }

    /// The ways to write the path of a file's module: as the folders are, and as the language has it.
    pub(super) fn module_paths(&self, file: FileId) -> Vec<String> {
        let (path, family) = (self.path(file), self.family(file));
        let mut parts: Vec<&str> = folder(path).split_terminator('/').collect();
        let mut spellings = Vec::new();
        if family == Some(Family::Go) {
            spellings.push(parts.join("::"));
            parts.pop();
            parts.push(modules::go::package_of(self, file));
        } else if !stands_for_folder(path) || parts.is_empty() {
            parts.push(stem(path));
        }
        spellings.push(parts.join("::"));
        if family == Some(Family::Rust) {
            parts.pop_if(|last| matches!(*last, "lib" | "main"));
            if let Some((name, root)) = modules::rust::library_of(self, file)
                && let Some(inside) =
                    parts.strip_prefix(&root.split_terminator('/').collect::<Vec<_>>()[..])
            {
                spellings.push([&[name], inside].concat().join("::"));
            }
        }
        if let Some(source) = parts.iter().rposition(|part| *part == "src") {
            spellings.push([&["crate"], &parts[source + 1..]].concat().join("::"));
            parts.remove(source);
        }
        spellings.push(parts.join("::"));
        spellings
    }
}

/// Whether `path` goes on as `typed` does from the start of any segment, in any case.
pub(super) fn has_start(path: &str, typed: &str) -> bool {
    format!("::{path}")
        .to_ascii_lowercase()
        .contains(&format!("::{typed}").to_ascii_lowercase())
}

fn has_tail(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}

pub(super) fn last_segment(path: &str) -> &str {
    path.rsplit_once("::").map_or(path, |(_, last)| last)
}
