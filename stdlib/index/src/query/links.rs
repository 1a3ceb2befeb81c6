//! Whether one site uses a definition: surely, possibly, or not.

use std::fmt;

use super::aliases::Names;
use super::constructors::Classes;
use super::{Relation, Symbol};
use crate::bind::{Binder, Fit, Value};
use crate::facts::{Dispatch, Expr, FILE, Role, Site, Space, UNKNOWN};
use crate::language::{Family, folder, is_declaration};
use crate::store::{Key, Skip};
use crate::view::{DefRef, FileId};
use crate::{Kind, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Sure,
    /// It counts toward an upper bound, and toward nothing else.
    Possible(Reason),
    None(Reason),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    Local,
    Other(Symbol),
    Outside,
    NotCalled,
    UnknownReceiver,
    Unresolved,
    Opaque,
    Dispatch(Symbol),
    Held,
    Unnamed,
    Inherited,
    Unindexed(Skip),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("it names a local or a parameter"),
            Self::Other(symbol) => write!(f, "it names the {symbol}"),
            Self::Outside => f.write_str("it names something from outside the repository"),
            Self::NotCalled => f.write_str("it is named there, but not called"),
            Self::UnknownReceiver => {
                f.write_str("the type or module that it is taken from is not known")
            }
            Self::Unresolved => {
                f.write_str("no definition or static import surely gives it that name")
            }
            Self::Opaque => f.write_str("it is inside a macro, a syntax error or too deep a nest"),
            Self::Dispatch(symbol) => write!(f, "it names the {symbol}, which may stand for it"),
            Self::Held => f.write_str("it is a variable that may hold it"),
            Self::Unnamed => f.write_str("it stands for a class, which may be that one"),
            Self::Inherited => f.write_str("it names a subclass, which may inherit it"),
            Self::Unindexed(why) => write!(f, "the file is not indexed, since {why}"),
        }
    }
}

/// A search for the uses of any of some definitions.
pub(super) struct Search<'v> {
    pub view: &'v View,
    /// In order.
    pub targets: Vec<DefRef>,
    pub relation: Relation,
    pub families: Vec<Family>,
    names: Names<'v>,
    /// Those whose constructors are among the targets.
    constructed: Option<Box<Classes<'v>>>,
}

impl<'v> Search<'v> {
    pub(super) fn new(view: &'v View, mut targets: Vec<DefRef>, relation: Relation) -> Self {
        targets.sort_unstable();
        let has = |family: &Family| {
            targets
                .iter()
                .any(|at| view.family(at.file) == Some(*family))
        };
        let families = [Family::Rust, Family::Python, Family::Go, Family::Script]
            .into_iter()
            .filter(has)
            .collect();
        let constructed = Classes::constructed_by(view, &targets).map(Box::new);
        let search = Self {
            view,
            targets,
            relation,
            families,
            names: Names::new(),
            constructed,
        };
        Self {
            names: search.find_public_names(),
            ..search
        }
    }

    pub(super) fn public_names(&self) -> &Names<'v> {
        &self.names
    }

    pub(super) fn constructed(&self) -> Option<&Classes<'v>> {
        self.constructed.as_deref()
    }

    /// `None` if the file's language cannot reach any target.
    pub(super) fn family_of(&self, file: FileId) -> Option<Family> {
        self.view
            .family(file)
            .filter(|family| self.families.contains(family))
    }

    pub(super) fn is_target(&self, value: Value) -> bool {
        let is_package = |at: &DefRef, path| {
            at.def == FILE
                && self.view.family(at.file) == Some(Family::Go)
                && folder(self.view.path(at.file)) == path
        };
        match value {
            Value::Def(at) => self.targets.binary_search(&at).is_ok(),
            Value::Folder(path) => self.targets.iter().any(|at| is_package(at, path)),
            _ => false,
        }
    }

    pub(super) fn may_be(&self, value: Value) -> bool {
        let is_declared =
            matches!(value, Value::Def(at) if is_declaration(self.view.path(at.file)));
        self.is_target(value) || is_declared || matches!(value, Value::Unknown | Value::Missing)
    }

    /// Whether `value` is a variable that was given what may be a target.
    pub(super) fn may_hold(&self, binder: &mut Binder<'v>, value: Value<'v>) -> bool {
        let (file, holds) = match value {
            Value::Local(file, holds) => (file, holds),
            Value::Def(at) if self.view.def(at).kind.holds_value() => {
                (at.file, self.view.def(at).value)
            }
            _ => return false,
        };
        let is_named = matches!(
            self.view.body(file).expr(holds),
            Expr::Name { .. } | Expr::Member { .. } | Expr::Perhaps(_) | Expr::Required(_)
        );
        // Every module's whole export has the same name, so here the name alone says too little.
        let held = match self.view.body(file).expr(holds) {
            Expr::Perhaps(inner)
                if matches!(self.view.body(file).expr(inner), Expr::Required(_)) =>
            {
                binder.meaning(file, inner)
            }
            _ => value,
        };
        is_named && self.may_be(binder.held(held))
    }

    pub(super) fn link(
        &self,
        binder: &mut Binder<'v>,
        family: Family,
        file: FileId,
        site: &Site,
    ) -> Link {
        if site.role == Role::Opaque || self.is_in_redefined_macro(file, site) {
            return Link::Possible(Reason::Opaque);
        }
        let site = &Site {
            role: role_of(self.view, binder, file, site),
            ..*site
        };
        let link = self.link_of_name(binder, family, file, site);
        // As in `handler.bind(this)` and `task.delay()`.
        let may_lead_to_a_call = site.role == Role::Value
            || site.role == Role::Qualifier
                && matches!(family, Family::Python | Family::Script)
                && self
                    .targets
                    .iter()
                    .any(|&at| self.view.def(at).kind.is_callable());
        match link {
            _ if self.relation == Relation::References || site.role == Role::Call => link,
            Link::Sure if may_lead_to_a_call => Link::Possible(Reason::NotCalled),
            Link::Possible(_) if may_lead_to_a_call => link,
            Link::Sure | Link::Possible(_) => Link::None(Reason::NotCalled),
            Link::None(_) => link,
        }
    }

    fn link_of_name(
        &self,
        binder: &mut Binder<'v>,
        family: Family,
        file: FileId,
        site: &Site,
    ) -> Link {
        let view = self.view;
        let (value, expr) = (
            binder.meaning(file, site.expr),
            view.body(file).expr(site.expr),
        );
        let is_call = self.relation == Relation::Callers && site.role == Role::Call;
        let mut targets = self
            .targets
            .iter()
            .copied()
            .filter(|at| view.family(at.file) == Some(family));
        let link = |is_possible: bool, reason| {
            if is_possible {
                Link::Possible(reason)
            } else {
                Link::None(reason)
            }
        };
        match value {
            _ if self.is_target(value) => Link::Sure,
            _ if is_call && self.may_hold(binder, value) => Link::Possible(Reason::Held),
            Value::Local(..) => Link::None(Reason::Local),
            Value::Def(other) => {
                let implemented = (family == Family::Rust)
                    .then(|| binder.trait_of(other))
                    .flatten();
                let is_namesake = |at: DefRef| view.def(at).name() == view.def(other).name();
                if implemented.is_some()
                    && targets
                        .clone()
                        .any(|at| is_namesake(at) && Some(view.parent(at)) == implemented)
                {
                    return Link::Sure;
                }
                let receiver = match expr {
                    Expr::Member { of, .. } => binder.meaning(file, of),
                    _ => Value::Missing,
                };
                let receiver = match (receiver, binder.held(receiver)) {
                    // The `this` of a static method may be a subclass.
                    (Value::Local(..), Value::Def(class)) => Value::Instance(class, Fit::Declared),
                    (_, held) => held,
                };
                let stands_for = |at: DefRef| {
                    is_namesake(at)
                        && (self.is_member(at) == self.is_member(other))
                        && (is_declaration(view.path(other.file))
                            || self.is_member(at)
                                && implemented.is_none()
                                && self.may_dispatch(family, receiver, other, at))
                };
                match targets.any(stands_for) {
                    true => Link::Possible(Reason::Dispatch(view.symbol(other))),
                    false => Link::None(Reason::Other(view.symbol(other))),
                }
            }
            Value::Outside(depth) => {
                // An outside trait may lead back here, and an outside variable may hold any object.
                let leads_back = |at: DefRef| match family {
                    Family::Rust => view.def(at).dispatch != Dispatch::Direct,
                    _ => depth > 1 && self.is_member(at),
                };
                link(
                    matches!(expr, Expr::Member { .. }) && targets.any(leads_back),
                    Reason::Outside,
                )
            }
            _ => {
                let reason = if matches!(expr, Expr::Member { .. }) {
                    Reason::UnknownReceiver
                } else {
                    Reason::Unresolved
                };
                link(
                    targets.any(|at| self.has_room_for(binder, family, file, expr, value, at)),
                    reason,
                )
            }
        }
    }

    /// Whether a use of the member `named` on `receiver` may reach `target` instead, or count as a use of it.
    fn may_dispatch(&self, family: Family, receiver: Value, named: DefRef, target: DefRef) -> bool {
        let view = self.view;
        let is_declared = |at: DefRef| view.def(view.parent(at)).kind == Kind::Interface;
        let are_methods = view.def(named).kind == view.def(target).kind;
        match family {
            Family::Rust => {
                are_methods
                    && (is_declared(named)
                        || is_declared(target) && view.def(named).dispatch != Dispatch::Direct)
            }
            Family::Go => are_methods && (is_declared(named) || is_declared(target)),
            // Types are structural or unchecked here, so only a receiver that was seen being made rules anything out.
            Family::Python | Family::Script => {
                let is_exact = matches!(receiver, Value::Def(_) | Value::Instance(_, Fit::Exact));
                let is_abstract =
                    is_declared(target) || view.def(target).dispatch == Dispatch::Declares;
                !is_exact || is_abstract || !view.def(view.parent(named)).bases.is_empty()
            }
        }
    }

    /// Whether an expression that could not be followed has a shape in which the language could mean `target`.
    fn has_room_for(
        &self,
        binder: &mut Binder<'v>,
        family: Family,
        file: FileId,
        expr: Expr,
        value: Value,
        target: DefRef,
    ) -> bool {
        let is_member = self.is_member(target);
        match expr {
            Expr::Name { space, .. } | Expr::Member { space, .. }
                if family == Family::Rust
                    && !space.meets(rust_space(self.view.def(target).kind)) =>
            {
                false
            }
            Expr::Name { .. } => !is_member || value == Value::Unknown,
            Expr::Member { is_path: false, .. } if family == Family::Rust => is_member,
            // Only a package has members that are no methods or fields, and a package is no value.
            Expr::Member {
                of, is_path: false, ..
            } if family == Family::Go && !is_member => {
                matches!(self.view.body(file).expr(of), Expr::Name { .. })
                    && matches!(
                        binder.meaning(file, of),
                        Value::Unknown | Value::Missing | Value::Folder(_)
                    )
            }
            _ => true,
        }
    }

    fn is_member(&self, at: DefRef) -> bool {
        let def = self.view.def(at);
        def.owner != UNKNOWN
            || matches!(def.kind, Kind::Method | Kind::Field)
            || self.view.def(self.view.parent(at)).kind.is_type()
    }

    /// A `macro_rules! assert` of the repository's own need not compile its arguments.
    fn is_in_redefined_macro(&self, file: FileId, site: &Site) -> bool {
        let Some(name) = site
            .in_macro
            .map(|name| self.view.body(file).names.get(name))
        else {
            return false;
        };
        let package = self
            .view
            .path(file)
            .rsplit_once("src/")
            .map_or("", |(package, _)| package);
        let mut near = self
            .view
            .files_with(Key::defines(name))
            .filter(|&it| self.view.path(it).starts_with(package));
        near.any(|other| {
            let is_it = |kind| kind == Kind::Macro || kind == Kind::Alias && other == file;
            self.view
                .defs(other)
                .iter()
                .any(|def| is_it(def.kind) && def.name() == name)
        })
    }
}

/// The role of `site`, now that its name can be followed.
pub(super) fn role_of(view: &View, binder: &mut Binder, file: FileId, site: &Site) -> Role {
    if site.role != Role::IndexedCall {
        return site.role;
    }
    match binder.meaning(file, site.expr) {
        Value::Def(at) if view.def(at).kind.holds_value() => Role::Value,
        _ => Role::Call,
    }
}

fn rust_space(kind: Kind) -> Space {
    match kind {
        Kind::Function | Kind::Method | Kind::Constant | Kind::Variable => Space::VALUE,
        Kind::Field => Space::FIELD,
        Kind::Macro => Space::MACRO,
        Kind::Struct | Kind::EnumVariant => Space::BOTH,
        _ => Space::TYPE,
    }
}
