//! Python's walker, with its expressions, scopes and imports.

use rustc_hash::FxHashSet;

use super::builder::{Builder, Walker};
use super::syntax::Node;
use crate::facts::*;

pub(super) fn walk<'t>(builder: Builder<'t>, root: Node<'t>) -> Builder<'t> {
    let mut walker = Python {
        b: builder,
        receiver: None,
        class_parameter: None,
        outer_names: Vec::new(),
        exported: None,
    };
    walker.visit(root, Role::Value);
    let Python {
        mut b, exported, ..
    } = walker;
    for at in 0..b.body.bindings.len() {
        let name = b.spelling(b.body.bindings[at].name);
        b.body.bindings[at].is_public = exported
            .as_ref()
            .map_or(!name.starts_with('_'), |all| all.contains(name));
    }
    b
}

pub(super) struct Python<'t> {
    pub b: Builder<'t>,
    /// In a method: the name of its first parameter, and its class.
    pub receiver: Option<(&'t str, DefId)>,
    /// In a class method: the name of its first parameter.
    pub class_parameter: Option<&'t str>,
    /// Where the current function's `global` and `nonlocal` names live.
    pub outer_names: Vec<(&'t str, ScopeId)>,
    /// `__all__`.
    pub exported: Option<FxHashSet<&'t str>>,
}

impl<'t> Walker<'t> for Python<'t> {
    fn builder(&mut self) -> &mut Builder<'t> {
        &mut self.b
    }

    fn walk(&mut self, node: Node<'t>, role: Role) -> ExprId {
        match node.kind() {
            "identifier" => {
                let expr = self.b.name(node, Space::BOTH, role);
                if self.class_parameter == Some(node.text()) {
                    self.class_site(node, expr, role);
                }
                return expr;
            }
            "attribute" => {
                let of = self.visit(node.field("object"), Role::Qualifier);
                return self
                    .b
                    .member(of, node.field("attribute"), Space::BOTH, role);
            }
            "member_type" | "dotted_name" => {
                let mut parts = node.children();
                let first = self.visit(parts.next(), Role::Mention);
                return parts.fold(first, |of, name| {
                    self.b.member(of, Some(name), Space::BOTH, Role::Mention)
                });
            }
            "call" => return self.call(node, role),
            "await" => {
                let inner = self.visit(node.first(), Role::Value);
                return self.b.wrap(Expr::Unwrap, inner);
            }
            "subscript" => self.subscript(node),
            "parenthesized_expression" => return self.visit(node.first(), role),
            "type" => return self.visit(node.first(), Role::Mention),
            "keyword_argument" => _ = self.visit_rest(node, &["name"]),
            "decorated_definition" => {
                let decorators: Vec<Node> = node
                    .children()
                    .filter(|it| it.kind() == "decorator")
                    .collect();
                let first_site = self.b.body.sites.len();
                decorators
                    .iter()
                    .for_each(|decorator| _ = self.visit(decorator.first(), Role::Call));
                let sites = first_site..self.b.body.sites.len();
                let names: Vec<&str> = decorators
                    .iter()
                    .filter_map(|it| it.first().map(last_name))
                    .collect();
                if let Some(def) = node
                    .field("definition")
                    .and_then(|definition| self.definition(definition, &names))
                {
                    self.b.attribute(sites, def);
                }
            }
            "function_definition" | "class_definition" => _ = self.definition(node, &[]),
            "lambda" => self.scoped(ScopeKind::Function, |walker| {
                walker.parameters(node, UNKNOWN);
                walker.visit(node.field("body"), Role::Value);
            }),
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                self.comprehension(node);
            }
            "assignment" => return self.assignment(node),
            "augmented_assignment" | "for_statement" => {
                self.note_exports(node);
                self.assign(node.field("left"), None, UNKNOWN);
                self.visit_rest(
                    node,
                    if node.kind() == "for_statement" {
                        &["left"]
                    } else {
                        &[]
                    },
                );
            }
            "named_expression" => {
                self.visit(node.field("value"), Role::Value);
                let name = node.field("name").map_or("", Node::text);
                self.b.bind(
                    self.b.function_scope(),
                    name,
                    Space::BOTH,
                    Target::Local(UNKNOWN),
                );
            }
            "as_pattern" | "except_clause" => {
                self.assign(node.field("alias"), None, UNKNOWN);
                self.visit_rest(node, &["alias"]);
            }
            "case_pattern" => self.case(node),
            "global_statement" | "nonlocal_statement" => {
                let around = self.b.body.scopes[self.b.scope as usize].parent;
                let scope = if node.kind() == "global_statement" {
                    FILE_SCOPE
                } else {
                    around
                };
                for name in node.children() {
                    self.outer_names.push((name.text(), scope));
                    if scope != around {
                        let outer = self.in_scope(scope, |walker| {
                            walker.b.lookup(name.text(), u32::MAX, Space::BOTH)
                        });
                        self.b.bind(
                            self.b.scope,
                            name.text(),
                            Space::BOTH,
                            Target::Import(outer),
                        );
                    }
                }
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "future_import_statement" => {}
            "type_alias_statement" => {
                let name = node
                    .field("left")
                    .and_then(|left| left.descendants().find(|it| it.kind() == "identifier"));
                let def = self.b.define(
                    self.b.scope,
                    Kind::Type,
                    name.map_or("", Node::text),
                    Space::BOTH,
                    node,
                );
                self.within(def, ScopeKind::Block, |walker| {
                    walker.annotation(node.field("right"))
                });
            }
            _ => _ = self.visit_all(node),
        }
        UNKNOWN
    }
}

impl<'t> Python<'t> {
    pub(super) fn in_scope<T>(&mut self, scope: ScopeId, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|walker| {
            walker.b.scope = scope;
            walk(walker)
        })
    }

    fn call(&mut self, node: Node<'t>, role: Role) -> ExprId {
        let callee = self.visit(node.field("function"), Role::Call);
        let function = node.field("function").map_or("", Node::text);
        let arguments = || node.field("arguments").into_iter().flat_map(Node::children);
        if function == "type" && arguments().count() == 1 && node.has("argument_list") {
            let object = self.visit(arguments().next(), Role::Value);
            let class = self.b.select(object, CLASS_OF);
            self.class_site(node, class, role);
            return UNKNOWN;
        }
        self.visit_rest(node, &["function"]);
        self.quoted_arguments(function, arguments());
        if let Some((_, class)) = self.receiver.filter(|_| node.text() == "super()") {
            let class = self.b.expr(Expr::Def(class));
            return self.b.wrap(Expr::Super, class);
        }
        self.b.wrap(Expr::Call, callee)
    }

    fn class_site(&mut self, node: Node<'t>, class: ExprId, role: Role) {
        if matches!(role, Role::Call | Role::Value) {
            let name = self.b.intern(CLASS_OF);
            self.b.site(name, class, node.start(), role);
        }
    }

    /// Where an assignment to `name` lands.
    pub(super) fn home_of(&self, name: &str) -> ScopeId {
        self.outer_names
            .iter()
            .find(|(outer, _)| *outer == name)
            .map_or(self.b.scope, |(_, scope)| *scope)
    }

    fn comprehension(&mut self, node: Node<'t>) {
        let first = node.child("for_in_clause");
        self.visit(first.and_then(|clause| clause.field("right")), Role::Value);
        self.scoped(ScopeKind::Block, |walker| {
            for part in node.children() {
                if part.kind() != "for_in_clause" {
                    walker.visit(part, Role::Value);
                    continue;
                }
                walker.assign(part.field("left"), None, UNKNOWN);
                let is_first = first.map(Node::start) == Some(part.start());
                part.fields("right")
                    .skip(usize::from(is_first))
                    .for_each(|it| _ = walker.visit(it, Role::Value));
            }
        });
    }

    fn import(&mut self, node: Node<'t>) {
        let dotted = |path: Node| {
            path.text()
                .replace(|c: char| c.is_whitespace() || c == '\\', "")
        };
        let from = node
            .field("module_name")
            .map(|module| self.b.module(dotted(module)));
        if let Some(from) = from.filter(|_| node.has("wildcard_import")) {
            self.b.glob(self.b.scope, from, true);
        }
        for imported in node.fields("name") {
            let (path, alias) = (
                imported.field("name").unwrap_or(imported),
                imported.field("alias"),
            );
            let Some(first) = path.first().map(Node::text) else {
                continue;
            };
            let source = match from {
                Some(from) => self.b.select(from, first),
                None if alias.is_some() => self.b.module(dotted(path)),
                None => self.b.module(first),
            };
            let name = alias.map_or(first, Node::text);
            if name != first || alias.is_some() && path.has(".") {
                self.b.describe(Kind::Alias, name, imported);
            }
            self.b.bind(
                self.home_of(name),
                name,
                Space::BOTH,
                Target::Import(source),
            );
        }
    }
}

/// `Protocol` for `typing.Protocol[T]`, and `setter` for `size.setter`.
pub(super) fn last_name(node: Node<'_>) -> &str {
    let path = node.text().split(['[', '(']).next().unwrap_or_default();
    path.rsplit('.').next().unwrap_or(path)
}
