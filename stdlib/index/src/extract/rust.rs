//! Rust.

use super::builder::{Builder, Walker, spelled};
use super::syntax::Node;
use super::{rust_macros, rust_types};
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
    owner: Option<Owner<'t>>,
    /// The `#[path]` of the next `mod`.
    path_attribute: Option<&'t str>,
    /// Whether the attributes of the next item have a `cfg`.
    has_cfg: bool,
}

#[derive(Clone, Copy)]
enum Owner<'t> {
    Impl {
        name: &'t str,
        target: ExprId,
        implemented: Option<(ExprId, Node<'t>)>,
        dispatch: Dispatch,
    },
    Trait(ScopeId),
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
    fn item(&mut self, node: Node<'t>) -> Option<ExprId> {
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

    fn implementation(&mut self, node: Node<'t>) -> ExprId {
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

    fn parameters(&mut self, list: Option<Node<'t>>) {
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

    /// One branch of a `use` tree, below `prefix`.
    fn import(&mut self, node: Option<Node<'t>>, prefix: Option<ExprId>, is_public: bool) {
        let Some(node) = node else { return };
        self.deeper(node, |walker| {
            match node.kind() {
                "use_list" => node
                    .children()
                    .for_each(|branch| walker.import(Some(branch), prefix, is_public)),
                "scoped_use_list" => {
                    let prefix = node
                        .field("path")
                        .map(|path| walker.imported(path, prefix, Space::TYPE))
                        .or(prefix);
                    walker.import(node.field("list"), prefix, is_public);
                }
                "use_wildcard" => {
                    let source = node
                        .first()
                        .map(|path| walker.imported(path, prefix, Space::TYPE))
                        .or(prefix);
                    walker
                        .b
                        .glob(walker.b.scope, source.unwrap_or(UNKNOWN), is_public);
                }
                "self" => {
                    if let Some(name) = prefix.and_then(|prefix| walker.b.body.last_name(prefix)) {
                        let target = Target::Import(prefix.unwrap_or(UNKNOWN));
                        let binding = walker.b.bind(walker.b.scope, "self", Space::TYPE, target);
                        (binding.name, binding.is_public) = (name, is_public);
                    }
                }
                _ => {
                    let path = node
                        .field("path")
                        .filter(|_| node.kind() == "use_as_clause")
                        .unwrap_or(node);
                    let source = walker.imported(path, prefix, Space::ANY);
                    walker.bind_import(
                        node,
                        node.field("alias").or(node.field("name")).unwrap_or(node),
                        source,
                        is_public,
                    );
                }
            }
            UNKNOWN
        });
    }

    fn imported(&mut self, path: Node<'t>, prefix: Option<ExprId>, space: Space) -> ExprId {
        let Some(prefix) = prefix else {
            return self.path(path, space, Role::Mention);
        };
        self.deeper(path, |walker| {
            let of = path.field("path").map_or(prefix, |outer| {
                walker.imported(outer, Some(prefix), Space::TYPE)
            });
            let name = path.field("name").unwrap_or(path);
            match name.kind() {
                "self" => of,
                "super" => walker.b.wrap(Expr::Super, of),
                _ => walker.b.access(of, name, space, Role::Mention, true),
            }
        })
    }

    fn bind_import(&mut self, node: Node<'t>, name: Node<'t>, source: ExprId, is_public: bool) {
        if name.place() == "alias" && name.text() != "_" {
            self.b.describe(Kind::Alias, spelled(name), node);
        }
        self.b
            .bind(
                self.b.scope,
                spelled(name),
                Space::ANY,
                Target::Import(source),
            )
            .is_public = is_public;
    }
}
