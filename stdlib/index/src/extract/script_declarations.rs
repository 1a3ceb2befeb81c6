//! The named declarations of TypeScript and JavaScript, and the inside of their functions.

use super::builder::{Walker, spelled};
use super::script::{Script, is_function};
use super::script_variables::Declaring;
use super::syntax::Node;
use crate::facts::*;

impl<'t> Script<'t> {
    /// A declaration with a name, which is defined in the current scope.
    pub(super) fn declaration(&mut self, node: Node<'t>) -> Option<()> {
        let (kind, space) = match node.kind() {
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                (Kind::Function, Space::VALUE)
            }
            "class_declaration" | "abstract_class_declaration" => (Kind::Class, Space::BOTH),
            "interface_declaration" => (Kind::Interface, Space::TYPE),
            "type_alias_declaration" => (Kind::Type, Space::TYPE),
            "enum_declaration" => (Kind::Enum, Space::BOTH),
            "internal_module" | "module" => (Kind::Module, Space::BOTH),
            _ => return None,
        };
        let (def, is_new) = self.define(
            self.b.scope,
            kind,
            spelled(node.field("name")?),
            space,
            node,
        );
        match kind {
            Kind::Function => self.function(node, Some(def), UNKNOWN),
            Kind::Class | Kind::Interface => self.class(node, Some(def)),
            _ => self.nested(|walker| {
                walker.b.def = def;
                let scope = if kind == Kind::Module {
                    ScopeKind::Module
                } else {
                    ScopeKind::Block
                };
                walker.b.scope = if kind == Kind::Type {
                    walker.b.detached(scope)
                } else {
                    walker.b.members_of(def, scope)
                };
                walker.visit(node.field("type_parameters"), Role::Mention);
                walker.b.def_mut(def).value = walker.value_of_type(node.field("value"));
                for member in node.field("body").into_iter().flat_map(Node::children) {
                    if kind == Kind::Enum {
                        let name = spelled(member.field("name").unwrap_or(member));
                        walker.b.define(
                            walker.b.scope,
                            Kind::EnumVariant,
                            name,
                            Space::BOTH,
                            member,
                        );
                    }
                    walker.visit(member, Role::Value);
                }
            }),
        }
        if !is_new {
            self.b.def_mut(def).value = UNKNOWN;
        }
        Some(())
    }

    /// Overloads, accessors and merged declarations are parts of one symbol. Also says whether it is a new one.
    pub(super) fn define(
        &mut self,
        scope: ScopeId,
        kind: Kind,
        name: &'t str,
        space: Space,
        node: Node<'t>,
    ) -> (DefId, bool) {
        let is_open = node.kind().ends_with("signature")
            || node.has("get")
            || node.has("set")
            || matches!(kind, Kind::Interface | Kind::Module | Kind::Enum);
        let was_open = self
            .b
            .defined(scope, name)
            .is_some_and(|it| self.b.defs[it as usize].dispatch == Dispatch::Declares);
        let is_alike = |def: DefId| self.statics.contains(&def) == (space == Space::STATIC);
        let was_open = was_open && self.b.defined(scope, name).is_some_and(is_alike);
        let earlier = was_open
            .then(|| self.b.extend(scope, kind, name, node))
            .flatten();
        let def = earlier.unwrap_or_else(|| self.b.define(scope, kind, name, space, node));
        self.b.def_mut(def).dispatch = if is_open {
            Dispatch::Declares
        } else {
            Dispatch::Direct
        };
        self.statics.extend((space == Space::STATIC).then_some(def));
        (def, earlier.is_none())
    }

    /// `this` is what the keyword means inside, unless it is an arrow function.
    pub(super) fn function(&mut self, node: Node<'t>, def: Option<DefId>, this: ExprId) {
        self.within(def.unwrap_or(self.b.def), ScopeKind::Function, |walker| {
            if node.kind() != "arrow_function" {
                walker.b.local("this", Space::VALUE, this);
            }
            if let Some(name) = node.field("name").filter(|_| is_function(node)) {
                walker.b.bind(
                    walker.b.scope,
                    name.text(),
                    Space::VALUE,
                    def.map_or(Target::Local(UNKNOWN), Target::Def),
                );
                walker.b.open(ScopeKind::Function);
            }
            let locals = Declaring::locals(walker.b.scope);
            walker.pattern(node.field("parameter"), locals, UNKNOWN);
            for parameter in node
                .field("parameters")
                .into_iter()
                .flat_map(Node::children)
            {
                walker.parameter(parameter, locals);
            }
            let returned = walker.value_of_type(node.field("return_type"));
            if let Some(def) = def.filter(|_| !node.has("get")) {
                walker.b.def_mut(def).value = returned;
            }
            walker.visit(
                node.field("name")
                    .filter(|name| name.kind() == "computed_property_name"),
                Role::Value,
            );
            walker.visit_rest(node, &["name", "parameter", "parameters", "return_type"]);
        });
    }

    fn parameter(&mut self, node: Node<'t>, locals: Declaring) {
        if !node.kind().ends_with("_parameter") {
            return self.pattern(Some(node), locals, UNKNOWN);
        }
        let (pattern, holds) = (
            node.field("pattern").or(node.field("name")),
            self.value_of_type(node.field("type")),
        );
        let is_plain =
            pattern.is_some_and(|pattern| matches!(pattern.kind(), "identifier" | "this"));
        self.pattern(pattern, locals, if is_plain { holds } else { UNKNOWN });
        self.visit_rest(node, &["pattern", "name", "type"]);
        if let Some(name) =
            pattern.filter(|_| node.has("accessibility_modifier") || node.has("readonly"))
        {
            self.nested(|walker| {
                walker.b.def = walker.b.defs[walker.b.def as usize].parent;
                let members = walker.b.members_of(walker.b.def, ScopeKind::Members);
                let field = walker
                    .b
                    .define(members, Kind::Field, name.text(), Space::VALUE, node);
                walker.b.def_mut(field).value = holds;
            });
        }
    }

    /// Defines the function or class `value` under the name that `node` gives it.
    pub(super) fn define_value(
        &mut self,
        scope: ScopeId,
        name: &'t str,
        node: Node<'t>,
        value: Node<'t>,
    ) -> DefId {
        let is_class = value.kind() == "class";
        let (kind, space) = if is_class {
            (Kind::Class, Space::BOTH)
        } else {
            (Kind::Function, Space::VALUE)
        };
        let def = self.b.define(scope, kind, name, space, node);
        if is_class {
            self.class(value, Some(def))
        } else {
            self.function(value, Some(def), UNKNOWN)
        }
        def
    }
}
