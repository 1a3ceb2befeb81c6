//! The classes, interfaces, objects and prototypes of TypeScript and JavaScript.

use std::ops::Range;

use super::builder::{Walker, spelled};
use super::script::{Script, is_function};
use super::syntax::Node;
use crate::facts::*;

impl<'t> Script<'t> {
    /// A class or an interface. One that is no symbol is recorded under its own name, if it has any.
    pub(super) fn class(&mut self, node: Node<'t>, def: Option<DefId>) {
        let own_name = node
            .field("name")
            .filter(|_| node.kind() == "class")
            .map(Node::text);
        let def = def.unwrap_or_else(|| {
            self.b
                .describe(Kind::Class, own_name.unwrap_or("class"), node)
        });
        self.within(def, ScopeKind::Block, |walker| {
            own_name.into_iter().for_each(|name| {
                _ = walker
                    .b
                    .bind(walker.b.scope, name, Space::BOTH, Target::Def(def))
            });
            for part in node
                .children()
                .filter(|part| !matches!(part.place(), "name" | "body"))
            {
                walker.heritage(part, def);
            }
            let (this, base) = (
                walker.b.instance_of(def),
                walker.b.defs[def as usize].bases.first().copied(),
            );
            let base = walker.b.wrap(Expr::Instance, base.unwrap_or(UNKNOWN));
            walker.b.local("this", Space::VALUE, this);
            walker.b.local("super", Space::VALUE, base);
            let mut first_decorator = walker.b.body.sites.len();
            for member in node.field("body").into_iter().flat_map(Node::children) {
                let (decorators, next_def) = (
                    first_decorator..walker.b.body.sites.len(),
                    walker.b.defs.len(),
                );
                walker.member(member, this);
                if member.kind() != "decorator" {
                    walker.decorate(decorators, next_def);
                    first_decorator = walker.b.body.sites.len();
                }
            }
        });
    }

    /// Gives the sites of decorators to the definition in the place `def`, if one has been made there.
    pub(super) fn decorate(&mut self, sites: Range<usize>, def: usize) {
        if def < self.b.defs.len() {
            self.b.attribute(sites, def as DefId);
        }
    }

    fn heritage(&mut self, node: Node<'t>, def: DefId) {
        if !matches!(
            node.kind(),
            "class_heritage" | "extends_clause" | "extends_type_clause"
        ) {
            self.visit(node, Role::Mention);
            return;
        }
        for part in node.children() {
            if matches!(
                part.kind(),
                "extends_clause" | "implements_clause" | "type_arguments"
            ) {
                self.heritage(part, def);
            } else {
                let base = self.visit(part, Role::Mention);
                self.b.def_mut(def).bases.push(base);
            }
        }
    }

    /// A member of the current definition: a class, an interface or an object.
    pub(super) fn member(&mut self, node: Node<'t>, this: ExprId) {
        let name = node
            .field("name")
            .or(node.field("property"))
            .or(node.field("key"));
        let Some(name) =
            name.filter(|it| it.kind().ends_with("property_identifier") || it.kind() == "string")
        else {
            self.visit(node, Role::Value);
            return;
        };
        let function = if node.kind().contains("method") {
            Some(node)
        } else {
            node.field("value").filter(|it| is_function(*it))
        };
        let members = self.b.members_of(self.b.def, ScopeKind::Members);
        let kind = if function.is_some() {
            Kind::Method
        } else {
            Kind::Field
        };
        let space = if node.has("static") {
            Space::STATIC
        } else {
            Space::VALUE
        };
        let (def, is_new) = self.define(members, kind, spelled(name), space, node);
        self.nested(|walker| {
            let this = if node.has("static") {
                walker.enter_static()
            } else {
                this
            };
            walker.b.def = def;
            if !node.kind().contains("method") {
                walker.visit_rest(node, &["type", "value"]);
                let declared = walker.value_of_type(node.field("type"));
                let value = walker.visit(
                    node.field("value").filter(|_| function.is_none()),
                    Role::Value,
                );
                walker.b.def_mut(def).value = if node.field("type").is_some() {
                    declared
                } else {
                    value
                };
            }
            function
                .into_iter()
                .for_each(|function| walker.function(function, Some(def), this));
        });
        if !is_new {
            self.b.def_mut(def).value = UNKNOWN;
        }
    }

    /// Opens a scope in which `this` is the current class itself, and returns that.
    pub(super) fn enter_static(&mut self) -> ExprId {
        let (this, base) = (
            self.b.expr(Expr::Def(self.b.def)),
            self.b.defs[self.b.def as usize].bases.first().copied(),
        );
        self.b.open(ScopeKind::Block);
        self.b.local("this", Space::VALUE, this);
        self.b.local("super", Space::VALUE, base.unwrap_or(UNKNOWN));
        this
    }

    /// `new this()` and `super()` call a class without naming it.
    pub(super) fn class_keyword(&mut self, keyword: Node<'t>, mut class: ExprId) {
        if keyword.kind() == "super" {
            let around = std::iter::successors(Some(self.b.def), |&def| {
                (def != FILE).then(|| self.b.defs[def as usize].parent)
            });
            let own = around
                .map(|def| &self.b.defs[def as usize])
                .find(|def| def.kind == Kind::Class);
            class = own
                .and_then(|own| own.bases.first().copied())
                .unwrap_or(UNKNOWN);
        }
        let name = self.b.intern(keyword.text());
        self.b.site(name, class, keyword.start(), Role::Call);
    }

    /// `Shape.prototype.area = function () {}` defines a method.
    pub(super) fn assigns_prototype(&mut self, node: Node<'t>) -> bool {
        let Some((left, function)) = node
            .field("left")
            .zip(node.field("right").filter(|it| is_function(*it)))
        else {
            return false;
        };
        let owner = left
            .field("object")
            .and_then(|object| object.text().strip_suffix(".prototype"));
        let Some((owner, name)) = owner.zip(left.field("property")) else {
            return false;
        };
        let Some(owner) = self.b.defined(self.b.scope, owner) else {
            return false;
        };
        self.nested(|walker| {
            walker.b.def = owner;
            let members = walker.b.members_of(owner, ScopeKind::Members);
            let (method, this) = (
                walker
                    .b
                    .define(members, Kind::Method, name.text(), Space::VALUE, node),
                walker.b.instance_of(owner),
            );
            walker.function(function, Some(method), this);
        });
        true
    }
}
