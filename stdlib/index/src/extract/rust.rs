//! Rust's walker, with its expressions, paths and patterns.

use super::builder::{Builder, Walker, spelled};
use super::rust_items::Owner;
use super::rust_macros;
use super::syntax::Node;
use crate::facts::*;

pub(super) fn walk<'t>(builder: Builder<'t>, root: Node<'t>, source: &'t str) -> Builder<'t> {
    let mut walker = Rust {
        b: builder,
        source,
        owner: None,
        path_attribute: None,
        has_cfg: false,
    };
    walker.visit(root, Role::Value);
    walker.b
}

pub(super) struct Rust<'t> {
    pub b: Builder<'t>,
    source: &'t str,
    /// Set for the items directly inside an `impl` or a `trait`.
    pub owner: Option<Owner<'t>>,
    /// The `#[path]` of the next `mod`.
    pub path_attribute: Option<&'t str>,
    /// Whether the attributes of the next item have a `cfg`.
    has_cfg: bool,
}

impl<'t> Walker<'t> for Rust<'t> {
    fn builder(&mut self) -> &mut Builder<'t> {
        &mut self.b
    }

    fn walk(&mut self, node: Node<'t>, role: Role) -> ExprId {
        let precedes_item =
            node.kind().starts_with("attribute") || node.kind().ends_with("comment");
        let is_conditional = !precedes_item && std::mem::take(&mut self.has_cfg);
        match node.kind() {
            "identifier" => self.b.name(node, Space::VALUE, role),
            "self" => self.b.lookup("self", node.start(), Space::VALUE),
            "scoped_identifier" => self.path(node, Space::VALUE, role),
            "type_identifier" | "scoped_type_identifier" => {
                self.path(node, Space::TYPE, Role::Mention)
            }
            "field_expression" => {
                let of = self.visit(node.field("value"), Role::Qualifier);
                let space = if role == Role::Call {
                    Space::VALUE
                } else {
                    Space::FIELD
                };
                self.b.member(
                    of,
                    node.field("field")
                        .filter(|it| it.kind() == "field_identifier"),
                    space,
                    role,
                )
            }
            "call_expression" => self.call(node),
            "generic_function" => {
                self.visit_rest(node, &["function"]);
                self.visit(node.field("function"), role)
            }
            "reference_expression" => self.visit(node.field("value"), Role::Value),
            "parenthesized_expression"
                if node
                    .first()
                    .is_some_and(|it| it.kind() != "field_expression") =>
            {
                self.visit(node.first(), role)
            }
            "try_expression" => {
                let inner = self.visit(node.first(), Role::Value);
                self.b.wrap(Expr::Unwrap, inner)
            }
            "array_expression"
                if self.source.as_bytes()[..node.start() as usize].ends_with(b"vec!") =>
            {
                self.in_macro("vec", |walker| walker.visit_all(node))
            }
            "struct_expression" => self.struct_literal(node),
            "macro_invocation" => self.invocation(node),
            "attribute" => self.attribute(node),
            "lifetime"
            | "label"
            | "visibility_modifier"
            | "string_literal"
            | "raw_string_literal" => UNKNOWN,
            "type_binding" => self.visit_rest(node, &["name"]),
            "parameter" => self.visit(node.field("type"), Role::Mention),
            "block" | "while_expression" => {
                self.scoped(ScopeKind::Block, |walker| walker.visit_all(node))
            }
            "if_expression" => {
                self.scoped(ScopeKind::Block, |walker| {
                    walker.visit_rest(node, &["alternative"])
                });
                self.visit(node.field("alternative"), Role::Value);
                UNKNOWN
            }
            "let_declaration" | "let_condition" => self.declaration(node),
            "for_expression" | "match_arm" => self.scoped(ScopeKind::Block, |walker| {
                let is_arm = node.kind() == "match_arm";
                walker.visit(node.field("value").filter(|_| !is_arm), Role::Value);
                let from = node
                    .field(if is_arm { "pattern" } else { "body" })
                    .map_or(0, Node::start);
                walker.pattern(node.field("pattern"), from, UNKNOWN);
                walker.visit_rest(
                    node,
                    if is_arm {
                        &["pattern"]
                    } else {
                        &["pattern", "value"]
                    },
                )
            }),
            "closure_expression" => self.scoped(ScopeKind::Block, |walker| {
                walker.parameters(node.field("parameters"));
                walker.visit_rest(node, &["parameters"])
            }),
            "type_parameters" => self.type_parameters(Some(node), None),
            "use_declaration" => self.importing(|walker| {
                let first = walker.b.body.bindings.len();
                walker.import(
                    node.field("argument"),
                    None,
                    node.has("visibility_modifier"),
                );
                walker.b.body.bindings[first..]
                    .iter_mut()
                    .for_each(|binding| binding.is_conditional = is_conditional);
                UNKNOWN
            }),
            "impl_item" => self.implementation(node),
            _ => self.item(node).unwrap_or_else(|| self.visit_all(node)),
        }
    }
}

impl<'t> Rust<'t> {
    pub(super) fn parameters(&mut self, list: Option<Node<'t>>) {
        for parameter in list.into_iter().flat_map(Node::children) {
            match parameter.kind() {
                "self_parameter" => {
                    let this = self.b.lookup("Self", parameter.start(), Space::TYPE);
                    let this = self.b.wrap(Expr::Instance, this);
                    self.b.local("self", Space::VALUE, this);
                }
                "parameter" => {
                    let holds = self.value_of_type(parameter.field("type"));
                    self.pattern(parameter.field("pattern"), parameter.end(), holds);
                }
                _ => self.pattern(Some(parameter), parameter.end(), UNKNOWN),
            }
        }
    }

    fn declaration(&mut self, node: Node<'t>) -> ExprId {
        let value = self.visit(node.field("value"), Role::Value);
        let holds = if node.field("type").is_some() {
            self.value_of_type(node.field("type"))
        } else {
            value
        };
        self.visit(node.field("alternative"), Role::Value);
        self.pattern(node.field("pattern"), node.end(), holds);
        UNKNOWN
    }

    /// Binds the names of a pattern from the byte `from` on.
    fn pattern(&mut self, node: Option<Node<'t>>, from: u32, holds: ExprId) {
        let Some(node) = node else { return };
        self.deeper(node, |walker| {
            match node.kind() {
                // By convention a capital marks a constant or a variant, which is matched and not bound.
                "identifier" if node.text().starts_with(char::is_uppercase) => {
                    walker.b.name(node, Space::VALUE, Role::Mention);
                }
                "identifier" | "shorthand_field_identifier" | "self" => {
                    walker.b.local(spelled(node), Space::VALUE, holds).from = from;
                }
                "scoped_identifier" => _ = walker.path(node, Space::VALUE, Role::Mention),
                "field_identifier" => walker.b.unbound(spelled(node), node.start(), Role::Mention),
                "macro_invocation" | "attribute_item" | "type_arguments" | "const_block" => {
                    walker.visit(node, Role::Mention);
                }
                _ => {
                    for child in node.children() {
                        match child.place() {
                            "type" if node.kind() == "struct_pattern" => {
                                _ = walker.visit(child, Role::Mention)
                            }
                            "type" => _ = walker.path(child, Space::VALUE, Role::Mention),
                            "condition" => _ = walker.visit(child, Role::Value),
                            _ => walker.pattern(Some(child), from, UNKNOWN),
                        }
                    }
                }
            }
            UNKNOWN
        });
    }

    pub(super) fn path(&mut self, node: Node<'t>, space: Space, role: Role) -> ExprId {
        self.deeper(node, |walker| match node.kind() {
            "identifier" | "type_identifier" => walker.b.name(node, space, role),
            "scoped_identifier" | "scoped_type_identifier" => {
                let Some(name) = node.field("name") else {
                    return UNKNOWN;
                };
                let Some(path) = node.field("path") else {
                    return walker.b.module(spelled(name));
                };
                let of = walker.path(path, Space::TYPE, Role::Qualifier);
                if name.kind() == "super" {
                    return walker.b.wrap(Expr::Super, of);
                }
                walker.b.access(of, name, space, role, true)
            }
            "generic_type" | "generic_type_with_turbofish" | "reference_type" => {
                walker.visit_rest(node, &["type"]);
                node.field("type")
                    .map_or(UNKNOWN, |inner| walker.path(inner, space, role))
            }
            "bracketed_type" => node
                .first()
                .map_or(UNKNOWN, |inner| walker.path(inner, space, role)),
            "qualified_type" => walker.qualified_type(node),
            "crate" => walker.b.expr(Expr::Root),
            "self" | "super" => {
                let mut module = walker.b.def;
                while walker.b.defs[module as usize].kind != Kind::Module {
                    module = walker.b.defs[module as usize].parent;
                }
                let module = walker.b.expr(Expr::Def(module));
                if node.kind() == "self" {
                    module
                } else {
                    walker.b.wrap(Expr::Super, module)
                }
            }
            _ => walker.visit_all(node),
        })
    }

    fn call(&mut self, node: Node<'t>) -> ExprId {
        let Some(function) = node.field("function") else {
            return self.visit_all(node);
        };
        if self.source.as_bytes().get(function.end() as usize) == Some(&b'!') {
            self.path(function, Space::MACRO, Role::Call);
            let name = function.field("name").unwrap_or(function).text();
            return self.in_macro(name, |walker| {
                let arguments: Vec<Node> = node
                    .field("arguments")
                    .into_iter()
                    .flat_map(Node::children)
                    .collect();
                let format = rust_macros::format_string(&mut walker.b, name, &arguments);
                for &argument in arguments.iter().filter(|it| Some(it.start()) != format) {
                    let is_named = argument.kind() == "assignment_expression";
                    walker.visit(
                        if is_named {
                            argument.field("right")
                        } else {
                            Some(argument)
                        },
                        Role::Value,
                    );
                    argument
                        .children()
                        .for_each(|part| rust_macros::captures(&mut walker.b, part));
                }
                UNKNOWN
            });
        }
        let callee = self.visit(function, Role::Call);
        self.visit_rest(node, &["function"]);
        self.b.wrap(Expr::Call, callee)
    }

    fn in_macro(&mut self, name: &'t str, walk: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let outer = self.b.in_macro;
        self.b.in_macro = outer.or(Some(self.b.intern(name)));
        walk(self);
        self.b.in_macro = outer;
        UNKNOWN
    }

    fn invocation(&mut self, node: Node<'t>) -> ExprId {
        let (Some(name), Some(tokens)) = (node.field("macro"), node.child("token_tree")) else {
            return UNKNOWN;
        };
        self.path(name, Space::MACRO, Role::Call);
        let name = name
            .text()
            .trim_start_matches("::")
            .trim_start_matches("std::");
        self.in_macro(name, |walker| {
            rust_macros::plain_arguments(&mut walker.b, name, tokens);
            UNKNOWN
        })
    }

    fn attribute(&mut self, node: Node<'t>) -> ExprId {
        match node.first().map(Node::text) {
            Some("path") => self.path_attribute = node.field("value").map(Node::unquoted),
            Some("cfg") => self.has_cfg = true,
            Some("allow" | "expect" | "warn" | "deny" | "doc" | "repr") => {}
            _ => node
                .field("arguments")
                .into_iter()
                .for_each(|tokens| rust_macros::attribute(&mut self.b, tokens)),
        }
        UNKNOWN
    }

    fn struct_literal(&mut self, node: Node<'t>) -> ExprId {
        let named = node
            .field("name")
            .map_or(UNKNOWN, |name| self.path(name, Space::TYPE, Role::Mention));
        let value = self.b.wrap(Expr::Instance, named);
        for field in node.field("body").into_iter().flat_map(Node::children) {
            let name = field
                .field("field")
                .or(field.child("identifier").filter(|_| !field.has("..")));
            self.b.member(value, name, Space::FIELD, Role::Mention);
            self.visit_rest(field, &["field"]);
        }
        value
    }
}
