//! Finding definitions.

use std::fmt;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::paths::{has_start, last_segment};
use super::rows::first_of;
use crate::bind::{Value, modules};
use crate::facts::{Def, FILE};
use crate::language::{Family, folder, is_declaration, stem};
use crate::store::Skip;
use crate::view::{DefRef, FileId};
use crate::{Kind, Language, Position, View};

const NEAR_NAMES: usize = 5;
/// Finding the path to a candidate takes several searches.
const CANDIDATES: usize = 8;

/// A definition. It can be passed only to the view that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub kind: Kind,
    /// Qualified with the definitions around it, as in `Store::open`.
    pub name: String,
    pub file: String,
    pub start: Position,
    /// Just past its last character.
    pub end: Position,
    pub(crate) at: DefRef,
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} `{}` at {}:{}",
            self.kind, self.name, self.file, self.start
        )
    }
}

/// Why a name is not that of exactly one definition.
#[derive(Clone, Debug)]
pub enum Unresolved {
    /// The file is missing, ignored or in no known language.
    NoSuchFile,
    Skipped(Skip),
    /// With those whose names are near.
    NotFound(Vec<Symbol>),
    WrongKind(Vec<Symbol>),
    Ambiguous {
        first: Vec<Candidate>,
        more: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub symbol: Symbol,
    /// The name that picks it from the others, if any does.
    pub path: Option<String>,
}

impl View {
    /// Every definition in the file, in source order.
    pub fn outline(&self, path: &str) -> Result<Vec<Symbol>, Unresolved> {
        let mut symbols = self.symbols(self.defs_in(self.source(path)?));
        symbols.sort_by_key(|symbol| symbol.start);
        Ok(symbols)
    }

    /// The one definition in the file that has this kind, and a qualified name that is `name` or else ends in it.
    pub fn symbol_in(&self, path: &str, kind: Kind, name: &str) -> Result<Symbol, Unresolved> {
        let file = self.source(path)?;
        let own = || {
            self.defs_in(file)
                .filter(|&at| self.def(at).kind != Kind::Alias)
        };
        let (named, found) = (
            self.called(own().collect(), name),
            self.picked_in(file, kind, name),
        );
        // That a file's module shares a name with what was looked for says nothing.
        let others: Vec<DefRef> = named.into_iter().filter(|at| at.def != FILE).collect();
        match found[..] {
            [only] => Ok(self.symbol(only)),
            [] if others.is_empty() => Err(Unresolved::NotFound(self.near(
                name,
                own().skip(usize::from(kind != Kind::Module)).collect(),
            ))),
            [] => Err(Unresolved::WrongKind(self.symbols(others))),
            _ => Err(self.ambiguous(&found, |symbol| {
                self.names_of(symbol.at)
                    .into_iter()
                    .find(|name| self.picked_in(file, kind, name) == [symbol.at])
            })),
        }
    }

    fn picked_in(&self, file: FileId, kind: Kind, name: &str) -> Vec<DefRef> {
        let mut found = self.called(
            self.defs_in(file)
                .filter(|&at| self.def(at).has_kind(kind))
                .collect(),
            name,
        );
        narrow(&mut found, |at| self.def(at).qualified == name);
        narrow(&mut found, |at| at.def != FILE);
        self.drop_hidden(&mut found);
        found
    }

    /// The one definition whose module path and name end in `path`.
    pub fn symbol_at(&self, path: &str) -> Result<Symbol, Unresolved> {
        let found = self.picked_at(path);
        match found[..] {
            [only] => Ok(self.symbol(only)),
            [] => {
                let all = self
                    .sources()
                    .collect::<Vec<_>>()
                    .into_par_iter()
                    .flat_map_iter(|file| self.defs_in(file));
                Err(Unresolved::NotFound(self.near(
                    path,
                    all.filter(|&at| self.def(at).kind != Kind::Alias).collect(),
                )))
            }
            _ => Err(self.ambiguous(&found, |symbol| self.path_to(symbol, ""))),
        }
    }

    pub(super) fn picked_at(&self, path: &str) -> Vec<DefRef> {
        let mut found = self.targets(path);
        self.drop_hidden(&mut found);
        // Nothing in a path could tell a field from its getter, or a function from the file that is named after it.
        if found.windows(2).all(|pair| {
            pair[0].file == pair[1].file
                && self.def(pair[0]).qualified == self.def(pair[1]).qualified
        }) {
            narrow(&mut found, |at| {
                self.def(at).kind != Kind::Field && at.def != FILE
            });
        }
        found
    }

    /// As in Rust, `Type::name` is the type's own method before a trait's. A declaration file yields to the code beside it.
    fn drop_hidden(&self, found: &mut Vec<DefRef>) {
        let identity = |at: DefRef| {
            let path = self.path(at.file);
            (
                self.family(at.file),
                folder(path),
                stem(path),
                self.def(at).kind == Kind::Field,
                &self.def(at).qualified,
            )
        };
        let may_yield =
            |at: DefRef| self.def(at).implemented.is_some() || is_declaration(self.path(at.file));
        let firm: FxHashSet<_> = found
            .iter()
            .filter(|&&at| !may_yield(at))
            .map(|&at| identity(at))
            .collect();
        found.retain(|&at| !may_yield(at) || !firm.contains(&identity(at)));
    }

    fn ambiguous(
        &self,
        found: &[DefRef],
        path_to: impl Fn(&Symbol) -> Option<String>,
    ) -> Unresolved {
        let first = self
            .symbols(found.iter().copied().take(CANDIDATES))
            .into_iter();
        let first = first
            .map(|symbol| Candidate {
                path: path_to(&symbol),
                symbol,
            })
            .collect();
        Unresolved::Ambiguous {
            first,
            more: found.len().saturating_sub(CANDIDATES),
        }
    }

    /// At most `limit` definitions that a hint can name, and whose qualified name has a segment that starts as
    /// `typed` does, in any case. Without a `kind`, then those whose module path has.
    pub fn completions(&self, kind: Option<Kind>, typed: &str, limit: usize) -> Vec<Symbol> {
        let is_nameable = |at: DefRef| match (kind, self.def(at)) {
            (Some(kind), def) => def.has_kind(kind),
            (None, def) => {
                at.def != FILE
                    && !matches!(
                        def.kind,
                        Kind::Alias | Kind::Field | Kind::EnumVariant | Kind::Macro
                    )
            }
        };
        let is_by_name = |at: DefRef| has_start(&self.def(at).qualified, typed);
        let mut found = self.containing(typed, limit, |at| is_nameable(at) && is_by_name(at));
        if kind.is_none() {
            let first = typed.split(':').next().unwrap_or(typed);
            found.extend(first_of(
                self.sources().collect(),
                limit.saturating_sub(found.len()),
                |file| {
                    let mut modules = self.module_paths(file);
                    modules.retain(|path| has_start(path, first));
                    let is_by_path = |at| {
                        modules.iter().any(|it| {
                            has_start(&format!("{it}::{}", self.def(at).qualified), typed)
                        })
                    };
                    let defs = modules.first().into_iter().flat_map(|_| self.defs_in(file));
                    defs.filter(|&at| is_nameable(at) && !is_by_name(at) && is_by_path(at))
                        .collect()
                },
            ));
        }
        self.symbols(found.into_iter().take(limit))
    }

    /// The wanted definitions whose qualified name has `part` in it, in any case. It may stop once it has `limit`.
    pub(super) fn containing(
        &self,
        part: &str,
        limit: usize,
        is_wanted: impl Fn(DefRef) -> bool + Sync,
    ) -> Vec<DefRef> {
        let part = part.to_ascii_lowercase();
        let finder = memchr::memmem::Finder::new(&part);
        first_of(self.sources().collect(), limit, |file| {
            // Names are stored as they are written, so most files need no decoding.
            let mut stored = self.bytes(self.entry(file).head).unwrap_or_default();
            stored.make_ascii_lowercase();
            let defs = finder
                .find(&stored)
                .into_iter()
                .flat_map(|_| self.defs_in(file));
            defs.filter(|&at| {
                self.def(at).qualified.to_ascii_lowercase().contains(&part) && is_wanted(at)
            })
            .collect()
        })
    }

    pub(super) fn canonical(&self, at: DefRef) -> DefRef {
        if let Value::Def(module) = modules::canonical(self, at) {
            module
        } else {
            at
        }
    }

    /// The definitions that `path` names, without aliases and with each module once.
    pub(super) fn targets(&self, path: &str) -> Vec<DefRef> {
        let mut found: Vec<DefRef> = self
            .named(path)
            .into_iter()
            .filter(|&at| self.def(at).kind != Kind::Alias)
            .map(|at| self.canonical(at))
            .collect();
        found.sort_unstable();
        let package = |at: &DefRef| {
            (at.def == FILE && self.family(at.file) == Some(Family::Go))
                .then(|| folder(self.path(at.file)))
        };
        found.dedup_by(|a, b| a == b || package(a).is_some() && package(a) == package(b));
        found
    }

    fn near(&self, wanted: &str, among: Vec<DefRef>) -> Vec<Symbol> {
        let wanted = last_segment(wanted).to_lowercase();
        let scored = among.into_par_iter().filter_map(|at| {
            let name = self.def(at).name().to_lowercase();
            let is_comparable =
                name.len() <= 2 * wanted.len() + 4 && wanted.len() <= 2 * name.len();
            let distance = is_comparable.then(|| strsim::osa_distance(&name, &wanted))?;
            (distance <= wanted.len().div_ceil(3)
                || name.contains(&wanted)
                || wanted.contains(&name))
            .then_some((distance, at))
        });
        let mut scored: Vec<(usize, DefRef)> = scored.collect();
        scored.sort_unstable();
        self.symbols(scored.into_iter().take(NEAR_NAMES).map(|(_, at)| at))
    }

    fn source(&self, path: &str) -> Result<FileId, Unresolved> {
        let file = Language::of(path)
            .and_then(|_| self.listed(path))
            .ok_or(Unresolved::NoSuchFile)?;
        self.entry(file)
            .skipped
            .map_or(Ok(file), |why| Err(Unresolved::Skipped(why)))
    }

    pub(super) fn defs_in(&self, file: FileId) -> impl Iterator<Item = DefRef> + use<> {
        (0..self.defs(file).len() as u32).map(move |def| DefRef { file, def })
    }

    pub(super) fn symbol(&self, at: DefRef) -> Symbol {
        let (
            Def {
                kind,
                qualified,
                start,
                end,
                ..
            },
            file,
        ) = (self.def(at), self.path(at.file).to_owned());
        Symbol {
            kind: *kind,
            name: qualified.clone(),
            file,
            start: *start,
            end: *end,
            at,
        }
    }

    fn symbols(&self, all: impl IntoIterator<Item = DefRef>) -> Vec<Symbol> {
        all.into_iter().map(|at| self.symbol(at)).collect()
    }
}

/// Keeps those that are preferred, if there are any.
fn narrow(found: &mut Vec<DefRef>, is_preferred: impl Fn(DefRef) -> bool) {
    if found.iter().any(|&at| is_preferred(at)) {
        found.retain(|&at| is_preferred(at));
    }
}
