//! The other names that a definition goes by.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Relation;
use super::links::Search;
use crate::bind::{Binder, Value};
use crate::facts::{Binding, DEFAULT_EXPORT, Target, WHOLE_EXPORT};
use crate::store::Key;
use crate::view::{DefRef, FileId};

pub(super) type Names<'v> = BTreeSet<&'v str>;

impl<'v> Search<'v> {
    /// The targets' own names, and every one that an import, an export or a variable gives them outside a function.
    pub(super) fn find_public_names(&self) -> Names<'v> {
        let mut names = Names::new();
        let mut fresh: Names = self
            .targets
            .iter()
            .map(|&at| self.view.def(at).name())
            .collect();
        while !fresh.is_empty() {
            // ECMAScript imports `module.exports` as the default.
            if fresh.contains(WHOLE_EXPORT) {
                fresh.insert(DEFAULT_EXPORT);
            }
            names.extend(&fresh);
            let files: BTreeSet<FileId> = fresh
                .iter()
                .flat_map(|name| self.view.files_with(Key::renames(name)))
                .collect();
            let found = files
                .into_par_iter()
                .flat_map_iter(|file| self.renamings(file, &fresh, false));
            fresh = found.filter(|name| !names.contains(name)).collect();
        }
        names
    }

    /// The names that the functions of `file` add to the `public` ones.
    pub(super) fn inner_names(&self, file: FileId, public: &Names<'v>) -> Names<'v> {
        let mut names = Names::new();
        let mut fresh = self.renamings(file, public, true);
        while !fresh.is_empty() {
            names.extend(&fresh);
            fresh = &self.renamings(file, &fresh, true) - &names;
        }
        names
    }

    fn renamings(&self, file: FileId, of: &Names, are_inner: bool) -> Names<'v> {
        let Some(family) = self.family_of(file) else {
            return Names::new();
        };
        let (defs, body, mut binder) = (
            self.view.defs(file),
            self.view.body(file),
            Binder::new(self.view, family),
        );
        let is_renaming = |binding: &&Binding| {
            body.is_inner(binding.scope) == are_inner
                && body.origin(binding, defs).is_some_and(|it| of.contains(it))
        };
        let leads_here = |binding: &&Binding| {
            let value = match binding.target {
                Target::Import(source) => binder.meaning(file, source),
                Target::Def(def) => Value::Def(DefRef { file, def }),
                Target::Local(holds) => Value::Local(file, holds),
            };
            self.may_be(value)
                || self.relation == Relation::Callers && self.may_hold(&mut binder, value)
        };
        body.bindings
            .iter()
            .filter(is_renaming)
            .filter(leads_here)
            .map(|binding| body.names.get(binding.name))
            .collect()
    }
}
