//! Python's classes and functions, with their bases, decorators and parameters.

use super::builder::Walker;
use super::python::{Python, last_name};
use super::syntax::Node;
use crate::facts::*;

const ENUMS: [&str; 6] = ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"];
/// Bases that bring no member worth looking for.
const MARKERS: [&str; 4] = ["object", "ABC", "Generic", "Protocol"];
/// They take the class without a decorator.
const CLASS_METHODS: [&str; 3] = ["__new__", "__init_subclass__", "__class_getitem__"];

impl<'t> Python<'t> {
    pub(super) fn define(&mut self, kind: Kind, name: &'t str, node: Node<'t>) -> DefId {
        let def = self
            .b
            .define(self.home_of(name), kind, name, Space::BOTH, node);
        if self.b.scope_kind() == ScopeKind::Class {
            self.b.body.bindings.last_mut().expect("just bound").from = node.end();
        }
        def
    }

    pub(super) fn definition(&mut self, node: Node<'t>, decorators: &[&str]) -> Option<DefId> {
        let (name, receiver) = (
            node.field("name")?.text(),
            (self.receiver, self.class_parameter),
        );
        let is_class = node.kind() == "class_definition";
        let def = if is_class {
            self.class(node, name)
        } else {
            self.function(node, name, decorators)
        };
        (self.receiver, self.class_parameter) = receiver;
        Some(def)
    }

    fn body(&mut self, node: Node<'t>) {
        let outer_names = std::mem::take(&mut self.outer_names);
        self.visit(node.field("body"), Role::Value);
        self.outer_names = outer_names;
    }

    fn class(&mut self, node: Node<'t>, name: &'t str) -> DefId {
        let bases: Vec<Node> = node
            .field("superclasses")
            .into_iter()
            .flat_map(Node::children)
            .collect();
        let is_local_enum = |walker: &mut Self, base: &'t str| {
            walker
                .b
                .defined(FILE_SCOPE, base)
                .is_some_and(|def| walker.b.defs[def as usize].kind == Kind::Enum)
        };
        let kind = if bases
            .iter()
            .any(|it| ENUMS.contains(&last_name(*it)) || is_local_enum(self, it.text()))
        {
            Kind::Enum
        } else if bases.iter().any(|base| last_name(*base) == "Protocol") {
            Kind::Interface
        } else {
            Kind::Class
        };
        let def = self.define(kind, name, node);
        self.nested(|walker| {
            walker.b.def = def;
            for base in bases {
                let is_generic = base.kind() == "subscript";
                let expr = walker.visit(
                    if is_generic {
                        base.field("value")
                    } else {
                        Some(base)
                    },
                    Role::Mention,
                );
                if is_generic {
                    walker.visit_rest(base, &["value"]);
                    walker.quoted_types(base);
                }
                if base.kind() != "keyword_argument" && !MARKERS.contains(&last_name(base)) {
                    walker.b.def_mut(def).bases.push(expr);
                }
            }
            walker.b.scope = walker.b.members_of(def, ScopeKind::Class);
            walker.body(node);
        });
        def
    }

    fn function(&mut self, node: Node<'t>, name: &'t str, decorators: &[&str]) -> DefId {
        let class = (self.b.scope_kind() == ScopeKind::Class).then_some(self.b.def);
        let kind = if class.is_some() {
            Kind::Method
        } else {
            Kind::Function
        };
        let has = |names: &[&str]| decorators.iter().any(|decorator| names.contains(decorator));
        // Overloads and their implementation are one symbol, and so are the parts of a property.
        let goes_on = has(&["overload", "setter", "deleter"])
            || self
                .b
                .defined(self.b.scope, name)
                .is_some_and(|def| self.b.defs[def as usize].dispatch == Dispatch::Declares);
        let earlier = goes_on
            .then(|| self.b.extend(self.b.scope, kind, name, node))
            .flatten();
        let def = earlier.unwrap_or_else(|| self.define(kind, name, node));
        self.b.def_mut(def).dispatch = if has(&["overload"]) {
            Dispatch::Declares
        } else {
            Dispatch::Direct
        };
        self.nested(|walker| {
            walker.b.def = def;
            let returned = walker.annotation(node.field("return_type"));
            let is_plain = decorators
                .iter()
                .all(|it| matches!(*it, "staticmethod" | "classmethod"));
            if is_plain && earlier.is_none() {
                walker.b.def_mut(def).value = if node.has("async") {
                    walker.b.wrap(Expr::Wrapped, returned)
                } else {
                    returned
                };
            }
            let class = class.filter(|_| !has(&["staticmethod"]));
            let first = node
                .field("parameters")
                .and_then(Node::first)
                .map(|it| it.first().unwrap_or(it).text());
            walker.receiver = first.zip(class).filter(|_| !has(&["classmethod"]));
            if class.is_some() && (has(&["classmethod"]) || CLASS_METHODS.contains(&name)) {
                walker.class_parameter = first;
            }
            let this = class.map_or(UNKNOWN, |class| walker.b.instance_of(class));
            walker.b.open(ScopeKind::Function);
            walker.parameters(node, this);
            walker.body(node);
        });
        def
    }

    /// Binds the parameters of `function` in the current scope. Defaults and types belong to the scope around it.
    pub(super) fn parameters(&mut self, function: Node<'t>, mut this: ExprId) {
        let around = self.b.body.scopes[self.b.scope as usize].parent;
        for parameter in function
            .field("parameters")
            .into_iter()
            .flat_map(Node::children)
        {
            let declared = self.in_scope(around, |walker| {
                walker.visit(parameter.field("value"), Role::Value);
                walker.annotation(parameter.field("type"))
            });
            let name = parameter
                .field("name")
                .or(parameter.field("type").and(parameter.first()))
                .unwrap_or(parameter);
            let holds = if name.kind() != "identifier" {
                UNKNOWN
            } else if this == UNKNOWN {
                declared
            } else {
                this
            };
            for name in name.descendants().filter(|it| it.kind() == "identifier") {
                self.b.local(name.text(), Space::BOTH, holds);
            }
            this = UNKNOWN;
        }
    }
}
