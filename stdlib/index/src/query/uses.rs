//! Finding references and calls.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::links::{Search, role_of};
use super::{Link, Reason, Symbol, callee};
use crate::bind::{Binder, Value};
use crate::facts::{CLASS_OF, Role, Site, WHOLE_EXPORT};
use crate::language::Family;
use crate::store::Key;
use crate::view::{DefRef, FileId};
use crate::{Position, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    References,
    Callers,
}

/// A place where a definition's name, or an alias of it, is written.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The name; among callers, with what leads up to it, as in `self.store().save`.
    pub text: String,
    /// The qualified name of the definition that it is in.
    pub within: String,
    pub file: String,
    pub position: Position,
    pub link: Link,
}

impl View {
    /// The occurrences of `target` inside `scope`, in source order.
    pub fn occurrences_within(
        &self,
        target: &Symbol,
        relation: Relation,
        scope: &Symbol,
    ) -> Vec<Occurrence> {
        let (search, scope) = (
            Search::new(self, vec![self.canonical(target.at)], relation),
            self.canonical(scope.at),
        );
        let is_inside = |site: &Site| {
            self.ancestry(DefRef {
                def: site.within,
                ..scope
            })
            .any(|around| around == scope)
        };
        search.in_file(scope.file, is_inside)
    }

    /// The occurrences of `target` in the whole repository. Those in files that were skipped come last.
    pub fn occurrences(&self, target: &Symbol, relation: Relation) -> Vec<Occurrence> {
        let search = Search::new(self, vec![self.canonical(target.at)], relation);
        let in_file = |file| search.in_file(file, |_| true);
        let mut found: Vec<Occurrence> = search
            .files()
            .into_par_iter()
            .flat_map_iter(in_file)
            .collect();
        found.extend(search.in_skipped_files());
        found
    }

    /// What the name at each call in the file surely binds to. For comparing the index with a compiler.
    pub fn calls(&self, path: &str) -> Vec<(Position, Option<Symbol>)> {
        let Some((file, family)) = self
            .find(path)
            .and_then(|file| Some((file, self.family(file)?)))
        else {
            return Vec::new();
        };
        let mut binder = Binder::new(self, family);
        let is_call = |site: &&Site| role_of(self, &mut binder, file, site) == Role::Call;
        let is_named =
            |site: &&Site| !matches!(self.body(file).names.get(site.name), "super" | WHOLE_EXPORT);
        let calls: Vec<&Site> = self
            .body(file)
            .sites
            .iter()
            .filter(is_named)
            .filter(is_call)
            .collect();
        let bound = |site: &Site| match binder.meaning(file, site.expr) {
            Value::Def(at) => (site.position, Some(self.symbol(at))),
            _ => (site.position, None),
        };
        calls.into_iter().map(bound).collect()
    }

    pub(super) fn occurrence(
        &self,
        file: FileId,
        site: &Site,
        relation: Relation,
        link: Link,
    ) -> Occurrence {
        let text = match self.body(file).names.get(site.name) {
            name if relation == Relation::References
                && !matches!(name, WHOLE_EXPORT | CLASS_OF) =>
            {
                name.to_owned()
            }
            _ => callee::text(self, file, site),
        };
        let within = self
            .def(DefRef {
                file,
                def: site.within,
            })
            .qualified
            .clone();
        Occurrence {
            text,
            within,
            file: self.path(file).to_owned(),
            position: site.position,
            link,
        }
    }
}

impl<'v> Search<'v> {
    /// The files that may use a target, in order.
    pub(super) fn files(&self) -> Vec<FileId> {
        let names = self.public_names().iter().chain(
            self.families
                .iter()
                .flat_map(|&family| self.stand_ins(family)),
        );
        let mut files: BTreeSet<FileId> = names
            .flat_map(|name| self.view.files_with(Key::mentions(name)))
            .collect();
        files.extend(
            self.constructed()
                .into_iter()
                .flat_map(|classes| classes.search.files()),
        );
        files
            .into_iter()
            .filter(|&file| self.family_of(file).is_some())
            .collect()
    }

    pub(super) fn in_file(
        &self,
        file: FileId,
        is_wanted: impl Fn(&Site) -> bool,
    ) -> Vec<Occurrence> {
        let Some(family) = self.family_of(file) else {
            return Vec::new();
        };
        let mut binder = Binder::new(self.view, family);
        let mut found = self.links(&mut binder, family, file, &is_wanted);
        if let Some(classes) = self.constructed() {
            let calls = classes
                .search
                .links(&mut binder, family, file, &is_wanted)
                .into_iter();
            found.extend(
                calls.map(|(site, link)| (site, classes.link(&mut binder, file, site, link))),
            );
        }
        // Of two readings of one place, the one that says more.
        found.sort_by_key(|(site, link)| {
            (
                site.position,
                *link != Link::Sure,
                matches!(link, Link::None(_)),
            )
        });
        found.dedup_by_key(|(site, _)| site.position);
        found
            .into_iter()
            .map(|(site, link)| self.view.occurrence(file, site, self.relation, link))
            .collect()
    }

    fn links(
        &self,
        binder: &mut Binder<'v>,
        family: Family,
        file: FileId,
        is_wanted: impl Fn(&Site) -> bool,
    ) -> Vec<(&'v Site, Link)> {
        let (body, public) = (self.view.body(file), self.public_names());
        let inner = self.inner_names(file, public);
        let names: BTreeSet<_> = public
            .iter()
            .chain(&inner)
            .filter_map(|name| body.names.find(name))
            .collect();
        let stand_ins: Vec<_> = self
            .stand_ins(family)
            .iter()
            .filter_map(|name| body.names.find(name))
            .collect();
        let mut sites: Vec<&Site> = body
            .sites
            .iter()
            .filter(|it| names.contains(&it.name) && is_wanted(it))
            .collect();
        // A name in a syntax error or a string may have two sites, of which the first counts.
        sites.sort_by_key(|site| site.position);
        sites.dedup_by_key(|site| site.position);
        let mut found: Vec<_> = sites
            .into_iter()
            .map(|site| (site, self.link(binder, family, file, site)))
            .collect();
        let unnamed = body
            .sites
            .iter()
            .filter(|it| stand_ins.contains(&it.name) && is_wanted(it));
        let unnamed = unnamed.filter(|site| self.may_stand_in(binder, file, site));
        found.extend(unnamed.map(|site| (site, Link::Possible(Reason::Unnamed))));
        found
    }
}
