//! Rust's items: what each one defines, and the `impl` or `trait` that it belongs to.

use super::builder::{Walker, spelled};
use super::rust::Rust;
use super::syntax::Node;
use super::{rust_macros, rust_types};
use crate::facts::*;

#[derive(Clone, Copy)]
pub(super) enum Owner<'t> {
    Impl {
        name: &'t str,
        target: ExprId,
        implemented: Option<(ExprId, Node<'t>)>,
        dispatch: Dispatch,
    },
    Trait(ScopeId),
}

impl<'t> Rust<'t> {
    pub(super) fn item(&mut self, node: Node<'t>) -> Option<ExprId> {
        let (kind, space) = match node.kind() {
            "function_item" | "function_signature_item" if self.owner.is_some() => {
                (Kind::Method, Space::VALUE)
            }
            "function_item" | "function_signature_item" => (Kind::Function, Space::VALUE),
            "struct_item" if !node.has("field_declaration_list") => (Kind::Struct, Space::BOTH),
            "struct_item" | "union_item" => (Kind::Struct, Space::TYPE),
            "enum_item" => (Kind::Enum, Space::TYPE),
            "enum_variant" => (Kind::EnumVariant, Space::BOTH),
            "field_declaration" => (Kind::Field, Space::FIELD),
            "trait_item" => (Kind::Interface, Space::TYPE),
            "type_item" | "associated_type" => (Kind::Type, Space::TYPE),
            "mod_item" => (Kind::Module, Space::TYPE),
            "const_item" => (Kind::Constant, Space::VALUE),
            "static_item" => (Kind::Variable, Space::VALUE),
            "macro_definition" => (Kind::Macro, Space::MACRO),
            "extern_crate_declaration" => {
                let source = self.b.module(spelled(node.field("name")?));
                self.bind_import(
                    node,
                    node.field("alias").or(node.field("name"))?,
                    source,
                    true,
                );
                return Some(UNKNOWN);
            }
            _ => return None,
        };
        let owner = self.owner.take();
        let def = self.define(node, kind, space, owner);
        if let Some(def) = def {
            self.within(def, ScopeKind::Function, |walker| {
                walker.inside(node, def, kind)
            });
        }
        self.owner = owner;
        def.map(|_| UNKNOWN)
    }

    fn define(
        &mut self,
        node: Node<'t>,
        kind: Kind,
        space: Space,
        owner: Option<Owner<'t>>,
    ) -> Option<DefId> {
        let name = spelled(node.field("name")?);
        let (scope, dispatch) = match owner {
            Some(Owner::Impl {
                name: type_name,
                target,
                implemented,
                dispatch,
            }) => {
                let def = self.b.describe(kind, &format!("{type_name}::{name}"), node);
                (self.b.def_mut(def).owner, self.b.def_mut(def).dispatch) = (target, dispatch);
                self.b
                    .def_mut(def)
                    .bases
                    .extend(implemented.map(|(named, _)| named));
                self.b.def_mut(def).implemented =
                    implemented.map(|(_, written)| rust_types::trait_path(written));
                return Some(def);
            }
            Some(Owner::Trait(members)) => (members, Dispatch::Declares),
            None if matches!(kind, Kind::Field | Kind::EnumVariant) => (
                self.b.members_of(self.b.def, ScopeKind::Members),
                Dispatch::Direct,
            ),
            None => (self.b.scope, Dispatch::Direct),
        };
        let def = self.b.define(scope, kind, name, space, node);
        self.b.def_mut(def).dispatch = dispatch;
        self.b.body.bindings.last_mut()?.is_public =
            node.has("visibility_modifier") || kind == Kind::EnumVariant;
        Some(def)
    }

    /// Walks the item `node` from inside its definition.
    fn inside(&mut self, node: Node<'t>, def: DefId, kind: Kind) {
        self.type_parameters(node.field("type_parameters"), node.child("where_clause"));
        self.parameters(node.field("parameters"));
        let declared = self.value_of_type(node.field("return_type").or(node.field("type")));
        let is_async = node
            .child("function_modifiers")
            .is_some_and(|modifiers| modifiers.has("async"));
        self.b.def_mut(def).value = if is_async { UNKNOWN } else { declared };
        self.b.def_mut(def).is_constant = kind == Kind::Variable && !node.has("mutable_specifier");
        match kind {
            Kind::Macro => {
                return node
                    .children()
                    .skip(1)
                    .for_each(|rule| rust_macros::opaque(&mut self.b, rule));
            }
            Kind::Module if node.field("body").is_none() => {
                let path = self.path_attribute.take().map(|path| self.b.intern(path));
                self.b.def_mut(def).value = self.b.expr(Expr::Submodule { def, path });
            }
            Kind::Module => {
                self.path_attribute = None;
                self.b.scope = self.b.members_of(def, ScopeKind::Module);
            }
            Kind::Interface => {
                let this = self.b.instance_of(def);
                self.b.local("Self", Space::TYPE, this);
                self.supertraits(node, def);
                self.owner = Some(Owner::Trait(self.b.members_of(def, ScopeKind::Members)));
                self.visit_rest(node, &["name", "type_parameters", "bounds"]);
                return;
            }
            Kind::Struct | Kind::Enum => {
                let this = self.b.expr(Expr::Def(def));
                self.b
                    .bind(self.b.scope, "Self", Space::BOTH, Target::Import(this));
            }
            _ => {}
        }
        self.visit_rest(
            node,
            &[
                "name",
                "type_parameters",
                "parameters",
                "return_type",
                "type",
            ],
        );
    }

    pub(super) fn implementation(&mut self, node: Node<'t>) -> ExprId {
        self.scoped(ScopeKind::Function, |walker| {
            walker.type_parameters(node.field("type_parameters"), node.child("where_clause"));
            let Some(written) = node.field("type") else {
                return walker.visit_all(node);
            };
            let mut named = written;
            while let Some(inner) = named
                .field("type")
                .or(named.field("trait"))
                .or(named.field("name"))
            {
                named = inner;
            }
            let target = walker.path(written, Space::TYPE, Role::Mention);
            walker
                .b
                .bind(walker.b.scope, "Self", Space::BOTH, Target::Import(target));
            let dispatch = match node.field("trait").map(Node::kind) {
                None => Dispatch::Direct,
                Some("generic_type") => Dispatch::ImplementsGeneric,
                Some(_) if written.kind() == "reference_type" => Dispatch::ImplementsGeneric,
                Some(_) => Dispatch::Implements,
            };
            let implemented = node
                .field("trait")
                .map(|it| (walker.path(it, Space::TYPE, Role::Mention), it));
            if let Some((implemented, _)) =
                implemented.filter(|_| walker.may_be_pointer(spelled(named), node))
            {
                walker.b.body.pointer_traits.push(implemented);
            }
            walker.visit_rest(node, &["type_parameters", "trait", "type", "body"]);
            let outer = walker.owner.replace(Owner::Impl {
                name: spelled(named),
                target,
                implemented,
                dispatch,
            });
            walker.visit(node.field("body"), Role::Value);
            walker.owner = outer;
            UNKNOWN
        })
    }
}
