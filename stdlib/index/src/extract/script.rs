//! TypeScript and JavaScript, whose grammars share most of their nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Builder, Walker};
use super::script_variables::Declaring;
use super::syntax::Node;
use crate::facts::*;

pub(super) fn walk<'t>(mut builder: Builder<'t>, root: Node<'t>) -> Builder<'t> {
    let exports = builder.detached(ScopeKind::Members);
    builder.def_mut(FILE).members = Some(exports);
    let mut walker = Script {
        b: builder,
        exports,
        assigned: FxHashMap::default(),
        statics: FxHashSet::default(),
    };
    walker.visit(root, Role::Value);
    walker.doubt_assigned();
    walker.require_called_namespaces();
    walker.b
}

pub(super) struct Script<'t> {
    pub b: Builder<'t>,
    /// What other files see of this one.
    pub exports: ScopeId,
    /// Each name left of an `=`, with the scope that it is written in, and the first thing known that it is given.
    pub assigned: FxHashMap<(ScopeId, NameId), ExprId>,
    pub statics: FxHashSet<DefId>,
}

pub(super) fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function" | "function_expression" | "generator_function"
    )
}

impl<'t> Walker<'t> for Script<'t> {
    fn builder(&mut self) -> &mut Builder<'t> {
        &mut self.b
    }

    fn walk(&mut self, node: Node<'t>, role: Role) -> ExprId {
        match node.kind() {
            "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern" => {
                return self.b.name(node, Space::VALUE, role);
            }
            "type_identifier" => return self.b.name(node, Space::TYPE, Role::Mention),
            "this" | "super" => {
                let expr = self.b.lookup(node.text(), node.start(), Space::VALUE);
                if role == Role::Call {
                    self.class_keyword(node, expr);
                }
                return expr;
            }
            "member_expression" | "nested_identifier" => {
                let of = self.visit(node.field("object"), Role::Qualifier);
                return self
                    .b
                    .member(of, node.field("property"), Space::VALUE, role);
            }
            "subscript_expression"
                if node
                    .field("index")
                    .is_some_and(|index| index.kind() == "string") =>
            {
                let of = self.visit(node.field("object"), Role::Qualifier);
                return self.b.member(of, node.field("index"), Space::VALUE, role);
            }
            "nested_type_identifier" => {
                let of = self.visit(node.field("module"), Role::Qualifier);
                return self
                    .b
                    .member(of, node.field("name"), Space::TYPE, Role::Mention);
            }
            "call_expression" | "new_expression" => return self.call(node, role),
            "await_expression" => {
                let inner = self.visit(node.first(), Role::Value);
                return self.b.wrap(Expr::Unwrap, inner);
            }
            "parenthesized_expression"
            | "non_null_expression"
            | "type_annotation"
            | "generic_type" => {
                node.children()
                    .skip(1)
                    .for_each(|rest| _ = self.visit(rest, Role::Mention));
                return self.visit(node.first(), role);
            }
            "union_type" => {
                let present = node
                    .children()
                    .filter(|part| !matches!(part.text(), "undefined" | "null"));
                let present: Vec<ExprId> = present
                    .map(|part| self.visit(part, Role::Mention))
                    .collect();
                return if let [only] = present[..] {
                    only
                } else {
                    UNKNOWN
                };
            }
            "type_query" => _ = self.visit(node.first(), Role::Mention),
            "decorator" => _ = self.visit(node.first(), Role::Call),
            "jsx_opening_element" | "jsx_self_closing_element" => {
                let is_tag = |name: &Node| {
                    name.kind() == "identifier" && name.text().starts_with(char::is_lowercase)
                };
                self.visit(node.field("name").filter(|name| !is_tag(name)), Role::Call);
                self.visit_rest(node, &["name"]);
            }
            "jsx_closing_element" | "string" => {}
            "statement_block" | "for_statement" | "switch_body" | "conditional_type"
            | "object_type" => {
                self.scoped(ScopeKind::Block, |walker| walker.visit_all(node));
            }
            "with_statement" => {
                _ = self.scoped(ScopeKind::Dynamic, |walker| walker.visit_all(node))
            }
            "for_in_statement" if node.field("kind").is_some() => {
                self.scoped(ScopeKind::Block, |walker| {
                    let scope = if node.has("var") {
                        walker.b.function_scope()
                    } else {
                        walker.b.scope
                    };
                    walker.pattern(node.field("left"), Declaring::locals(scope), UNKNOWN);
                    walker.visit_rest(node, &["left"]);
                })
            }
            "catch_clause" => self.scoped(ScopeKind::Block, |walker| {
                walker.pattern(
                    node.field("parameter"),
                    Declaring::locals(walker.b.scope),
                    UNKNOWN,
                );
                walker.visit_rest(node, &["parameter"]);
            }),
            "type_parameter" | "mapped_type_clause" | "infer_type" | "index_signature" => {
                let name = node
                    .first()
                    .filter(|name| name.kind().ends_with("identifier"));
                name.into_iter()
                    .for_each(|name| _ = self.b.local(name.text(), Space::TYPE, UNKNOWN));
                node.children()
                    .skip(usize::from(name.is_some()))
                    .for_each(|it| _ = self.visit(it, Role::Mention));
            }
            "lexical_declaration" | "variable_declaration" => {
                node.children()
                    .for_each(|declarator| self.declarator(node, declarator));
            }
            "arrow_function"
            | "function_expression"
            | "generator_function"
            | "method_definition"
            | "function_type"
            | "constructor_type"
            | "method_signature"
            | "call_signature"
            | "construct_signature" => {
                self.function(node, None, UNKNOWN);
            }
            "class" => self.class(node, None),
            "class_static_block" => self.nested(|walker| {
                walker.enter_static();
                walker.visit_all(node);
            }),
            "import_statement" | "import_alias" => self.import(node),
            "export_statement" => self.export(node),
            "assignment_expression"
                if self.assigns_export(node) || self.assigns_prototype(node) => {}
            "assignment_expression" => self.assignment(node),
            _ if self.declaration(node).is_some() => {}
            _ => _ = self.visit_all(node),
        }
        UNKNOWN
    }
}

impl<'t> Script<'t> {
    fn call(&mut self, node: Node<'t>, role: Role) -> ExprId {
        if let Some(module) = self.loaded_module(node, role) {
            return module;
        }
        let callee = self.visit(
            node.field("function").or(node.field("constructor")),
            Role::Call,
        );
        self.visit_rest(node, &["function", "constructor"]);
        self.b.wrap(Expr::Call, callee)
    }

    /// Walks a type, and returns a value of it.
    pub(super) fn value_of_type(&mut self, node: Option<Node<'t>>) -> ExprId {
        let generic = node.and_then(|node| node.child("generic_type"));
        if let Some(promise) = generic.filter(|it| {
            it.field("name")
                .is_some_and(|name| name.text() == "Promise")
        }) {
            let named = self.visit(
                promise.field("type_arguments").and_then(Node::first),
                Role::Mention,
            );
            let value = self.b.wrap(Expr::Instance, named);
            return self.b.wrap(Expr::Wrapped, value);
        }
        let named = self.visit(node, Role::Mention);
        self.b.wrap(Expr::Instance, named)
    }
}
