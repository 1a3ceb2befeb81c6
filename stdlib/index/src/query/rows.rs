//! `lumen query`: a question in, lines of text out.

use rayon::prelude::*;
use zurdo_host::printable;

use super::links::Search;
use super::paths::last_segment;
use super::{Link, Occurrence, Reason, Relation, Symbol, Unresolved};
use crate::View;
use crate::facts::{Role, Site};
use crate::store::Key;
use crate::view::{DefRef, FileId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Name(String),
    /// A path from the root.
    Outline(String),
    Callers(String),
    References(String),
}

#[derive(Clone, Debug)]
pub struct Rows {
    /// Tab-separated, and safe for a terminal.
    pub lines: Vec<String>,
    /// Whether the limit left any out.
    pub is_cut: bool,
}

impl View {
    /// At most `limit` rows, or all for 0. Only an outline can fail.
    pub fn query(&self, query: &Query, limit: usize) -> Result<Rows, Unresolved> {
        let limit = if limit == 0 { usize::MAX } else { limit };
        let wanted = limit.saturating_add(1);
        let of_symbol = |symbol: &Symbol| {
            row(&[
                &symbol.kind.to_string(),
                &symbol.name,
                &format!("{}:{}", symbol.file, symbol.start),
            ])
        };
        let of_use = |it: &Occurrence| {
            row(&[
                &it.text,
                &it.within,
                &format!("{}:{}", it.file, it.position),
            ])
        };
        let mut lines: Vec<String> = match query {
            Query::Name(name) => {
                let ranked = self.ranked(name, wanted).into_iter().take(wanted);
                ranked
                    .map(|(rank, at)| format!("{rank}\t{}", of_symbol(&self.symbol(at))))
                    .collect()
            }
            Query::Outline(path) => self.outline(path)?.iter().map(of_symbol).collect(),
            Query::Callers(name) => self
                .uses(name, Relation::Callers, wanted)
                .iter()
                .map(of_use)
                .collect(),
            Query::References(name) => self
                .uses(name, Relation::References, wanted)
                .iter()
                .map(of_use)
                .collect(),
        };
        let is_cut = lines.len() > limit;
        lines.truncate(limit);
        Ok(Rows { lines, is_cut })
    }

    fn ranked(&self, name: &str, wanted: usize) -> Vec<(&'static str, DefRef)> {
        let rank = |at: DefRef| {
            (
                if self.def(at).qualified == name {
                    "exact"
                } else {
                    "segment"
                },
                at,
            )
        };
        let mut found: Vec<_> = self.named(name).into_iter().map(rank).collect();
        found.sort_by_key(|(rank, _)| *rank != "exact");
        if !found.is_empty() {
            return found;
        }
        self.containing(name, wanted, |_| true)
            .into_iter()
            .map(|at| ("substring", at))
            .collect()
    }

    /// The sites that may use a definition called `path`. If there is none, those that have the name.
    fn uses(&self, path: &str, relation: Relation, wanted: usize) -> Vec<Occurrence> {
        let is_wanted = |site: &Site| {
            relation == Relation::References
                || matches!(site.role, Role::Call | Role::IndexedCall | Role::Opaque)
        };
        let targets = self.targets(path);
        if targets.is_empty() {
            let name = last_segment(path);
            return first_of(
                self.files_with(Key::mentions(name)).collect(),
                wanted,
                |file| {
                    let (body, id) = (self.body(file), self.body(file).names.find(name));
                    let is_written_so = |site: &&Site| {
                        path == name
                            || super::callee::text(self, file, site)
                                .replace('.', "::")
                                .ends_with(path)
                    };
                    let mut sites: Vec<&Site> = body
                        .sites
                        .iter()
                        .filter(|it| Some(it.name) == id && is_wanted(it))
                        .filter(is_written_so)
                        .collect();
                    sites.sort_by_key(|site| site.position);
                    sites
                        .into_iter()
                        .map(|site| {
                            self.occurrence(file, site, relation, Link::None(Reason::Outside))
                        })
                        .collect()
                },
            );
        }
        let search = Search::new(self, targets, relation);
        first_of(search.files(), wanted, |file| {
            let mut found = search.in_file(file, is_wanted);
            found.retain(|occurrence| !matches!(occurrence.link, Link::None(_)));
            found
        })
    }
}

/// What `find` gives for each file in order, in growing batches until there are `wanted`.
pub(super) fn first_of<T: Send>(
    files: Vec<FileId>,
    wanted: usize,
    find: impl Fn(FileId) -> Vec<T> + Sync,
) -> Vec<T> {
    let (mut found, mut rest, mut size) = (Vec::new(), &files[..], 8);
    while !rest.is_empty() && found.len() < wanted {
        let batch;
        (batch, rest) = rest.split_at(rest.len().min(size));
        found.par_extend(batch.par_iter().flat_map_iter(|&file| find(file)));
        size *= 2;
    }
    found
}

pub(crate) fn row(cells: &[&str]) -> String {
    cells
        .iter()
        .map(|cell| printable(&cell.replace(['\t', '\r', '\n'], " ")))
        .collect::<Vec<_>>()
        .join("\t")
}
