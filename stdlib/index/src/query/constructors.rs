//! A constructor is called under the name of its class, and a class may be called without its name.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::links::Search;
use super::{Link, Reason, Relation};
use crate::bind::{Binder, Fit, Value};
use crate::facts::{CLASS_OF, Expr, ExprId, Role, Site, Space};
use crate::language::Family;
use crate::view::{DefRef, FileId};
use crate::{Kind, View};

const SCRIPT_CONSTRUCTOR: &str = "constructor";

/// The classes whose calls run some constructors.
pub(super) struct Classes<'v> {
    /// For the classes that define them, and for those that inherit them.
    pub search: Search<'v>,
    definers: Vec<DefRef>,
}

impl<'v> Classes<'v> {
    /// `None` if no target is a constructor.
    pub(super) fn constructed_by(view: &'v View, targets: &[DefRef]) -> Option<Self> {
        let constructors: Vec<DefRef> = targets
            .iter()
            .copied()
            .filter(|&at| is_constructor(view, at))
            .collect();
        let name = view.def(*constructors.first()?).name();
        let definers: Vec<DefRef> = constructors.iter().map(|&at| view.parent(at)).collect();
        let (mut all, mut fresh) = (BTreeSet::new(), definers.clone());
        while !fresh.is_empty() {
            all.extend(&fresh);
            let bases = Search::new(view, fresh, Relation::Callers);
            fresh = bases
                .files()
                .into_par_iter()
                .flat_map_iter(|file| bases.heirs(file, name, &constructors))
                .collect();
            fresh.retain(|heir| !all.contains(heir));
        }
        Some(Self {
            search: Search::new(view, all.into_iter().collect(), Relation::Callers),
            definers,
        })
    }

    /// What a site's `link` to the classes says of their constructors.
    pub(super) fn link(
        &self,
        binder: &mut Binder<'v>,
        file: FileId,
        site: &Site,
        link: Link,
    ) -> Link {
        let view = self.search.view;
        let is_definer = matches!(binder.meaning(file, site.expr), Value::Def(at) if self.definers.contains(&at));
        match link {
            Link::Possible(Reason::Unnamed)
                if is_definer && view.body(file).names.get(site.name) == "super" =>
            {
                Link::Sure
            }
            // A decorator such as `dataclass` may give a subclass a constructor that is not written.
            Link::Sure if !is_definer => Link::Possible(Reason::Inherited),
            link => link,
        }
    }
}

impl<'v> Search<'v> {
    /// The classes of `file` that may extend a target, and have no constructor called `name` but one of these.
    fn heirs(&self, file: FileId, name: &str, constructors: &[DefRef]) -> Vec<DefRef> {
        let Some(family) = self.family_of(file) else {
            return Vec::new();
        };
        let mut binder = Binder::new(self.view, family);
        let is_heir = |&class: &DefRef| {
            let def = self.view.def(class);
            def.kind.is_type()
                && def
                    .bases
                    .iter()
                    .any(|&base| self.may_name_target(&mut binder, file, base))
                && match binder.member(
                    Value::Instance(class, Fit::Exact),
                    name,
                    Space::VALUE,
                    false,
                ) {
                    Value::Def(found) => constructors.contains(&found),
                    _ => true,
                }
        };
        self.view.defs_in(file).filter(is_heir).collect()
    }

    fn may_name_target(&self, binder: &mut Binder<'v>, file: FileId, expr: ExprId) -> bool {
        let (body, named) = (self.view.body(file), binder.meaning(file, expr));
        let has_name = body
            .last_name(expr)
            .is_some_and(|name| self.public_names().contains(body.names.get(name)));
        let held = binder.held(named);
        self.is_target(held) || has_name && self.may_be(held)
    }

    /// The names of the sites that may call a class among the targets without naming it.
    pub(super) fn stand_ins(&self, family: Family) -> &'static [&'static str] {
        match family {
            _ if self.relation != Relation::Callers || self.classes().next().is_none() => &[],
            Family::Python => &[CLASS_OF],
            Family::Script => &[SCRIPT_CONSTRUCTOR, "super", "this"],
            Family::Rust | Family::Go => &[],
        }
    }

    fn classes(&self) -> impl Iterator<Item = DefRef> {
        self.targets
            .iter()
            .copied()
            .filter(|&at| matches!(self.view.def(at).kind, Kind::Class | Kind::Enum))
    }

    /// For a site that has one of the [`stand_ins`](Self::stand_ins) as its name.
    pub(super) fn may_stand_in(&self, binder: &mut Binder<'v>, file: FileId, site: &Site) -> bool {
        let body = self.view.body(file);
        if body.names.get(site.name) == "super" {
            return self.may_name_target(binder, file, site.expr);
        }
        let object = binder.meaning(
            file,
            if let Expr::Member { of, .. } = body.expr(site.expr) {
                of
            } else {
                site.expr
            },
        );
        match binder.held(object) {
            _ if !matches!(site.role, Role::Call | Role::Value) => false,
            Value::Def(known) | Value::Instance(known, _)
                if matches!(self.view.def(known).kind, Kind::Class | Kind::Enum) =>
            {
                self.classes()
                    .any(|class| may_descend(self.view, binder, class, known))
            }
            _ => site.role == Role::Call,
        }
    }
}

fn is_constructor(view: &View, at: DefRef) -> bool {
    let (def, family) = (view.def(at), view.family(at.file));
    def.kind == Kind::Method
        && matches!(
            (family, def.name()),
            (
                Some(Family::Python),
                "__init__" | "__new__" | "__post_init__"
            ) | (Some(Family::Script), SCRIPT_CONSTRUCTOR)
        )
}

/// Whether `class` is `ancestor`, or may inherit from it.
fn may_descend<'v>(
    view: &'v View,
    binder: &mut Binder<'v>,
    class: DefRef,
    ancestor: DefRef,
) -> bool {
    let (mut seen, mut open) = (BTreeSet::from([class]), vec![class]);
    while let Some(class) = open.pop() {
        for &base in &view.def(class).bases {
            let named = binder.meaning(class.file, base);
            match binder.held(named) {
                Value::Def(base) => open.extend(seen.insert(base).then_some(base)),
                // A built-in is found nowhere.
                held if named == Value::Missing || matches!(held, Value::Outside(_)) => {}
                _ => return true,
            }
        }
    }
    seen.contains(&ancestor)
}
