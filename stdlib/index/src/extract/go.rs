//! Go.

use super::builder::{Builder, Walker};
use super::syntax::Node;
use crate::facts::*;

pub(super) fn walk<'t>(builder: Builder<'t>, root: Node<'t>) -> Builder<'t> {
    let mut walker = Go { b: builder };
    walker.visit(root, Role::Value);
    walker.b
}

struct Go<'t> {
    b: Builder<'t>,
}

impl<'t> Walker<'t> for Go<'t> {
    fn builder(&mut self) -> &mut Builder<'t> {
        &mut self.b
    }

    fn walk(&mut self, node: Node<'t>, role: Role) -> ExprId {
        let as_type = if matches!(role, Role::Call | Role::IndexedCall) {
            role
        } else {
            Role::Mention
        };
        match node.kind() {
            "identifier" if node.text() == "_" => {}
            "identifier" => return self.b.name(node, Space::BOTH, role),
            "type_identifier" | "package_identifier" => {
                return self.b.name(node, Space::BOTH, as_type);
            }
            "selector_expression" => {
                let of = self.visit(node.field("operand"), Role::Qualifier);
                return self.b.member(of, node.field("field"), Space::BOTH, role);
            }
            "qualified_type" => {
                let of = self.visit(node.field("package"), Role::Qualifier);
                return self.b.member(of, node.field("name"), Space::BOTH, as_type);
            }
            "call_expression" => return self.call(node),
            // `f[int](x)` reads as a conversion to a generic type.
            "type_conversion_expression" => {
                let callee = self.visit(node.field("type"), Role::Call);
                self.visit(node.field("operand"), Role::Value);
                return self.b.wrap(Expr::Call, callee);
            }
            "parenthesized_expression" | "parenthesized_type" | "pointer_type" => {
                return self.visit(node.first(), role);
            }
            "generic_type" | "type_instantiation_expression" => {
                self.visit_rest(node, &["type"]);
                return self.visit(
                    node.field("type"),
                    if role == Role::Call {
                        Role::IndexedCall
                    } else {
                        role
                    },
                );
            }
            "index_expression" if role == Role::Call => {
                self.visit(node.field("index"), Role::Value);
                return self.visit(node.field("operand"), Role::IndexedCall);
            }
            "unary_expression" if node.has("&") || node.has("*") => {
                return self.visit(node.field("operand"), Role::Value);
            }
            "type_assertion_expression" => {
                self.visit(node.field("operand"), Role::Value);
                return self.value_of_type(node.field("type"));
            }
            "composite_literal" => {
                let value = self.value_of_type(node.field("type"));
                let has_plain_keys = node
                    .field("type")
                    .is_some_and(|it| it.field("element").or(it.field("key")).is_some());
                node.field("body")
                    .into_iter()
                    .for_each(|body| self.elements(body, value, has_plain_keys));
                return value;
            }
            "literal_value" => self.elements(node, UNKNOWN, false),
            "package_clause" => {
                self.b.def_mut(FILE).qualified = node.first().map_or("", Node::text).to_owned()
            }
            "import_spec" => self.import(node),
            "function_declaration" | "method_declaration" => self.function(node),
            "func_literal" | "function_type" | "method_elem" => {
                _ = self.scoped(ScopeKind::Function, |it| it.signed(node))
            }
            "type_spec" | "type_alias" => self.named_type(node),
            "var_spec" | "const_spec" => self.variables(node),
            "short_var_declaration" => self.short_declaration(node),
            "range_clause" | "receive_statement" if node.has(":=") => {
                self.visit(node.field("right"), Role::Value);
                self.locals(
                    node.field("left").into_iter().flat_map(Node::children),
                    &[],
                    node.end(),
                );
            }
            "type_switch_statement" => self.scoped(ScopeKind::Block, |walker| {
                let from = node.field("value").map_or(0, Node::end);
                walker.locals(
                    node.field("alias").into_iter().flat_map(Node::children),
                    &[],
                    from,
                );
                walker.visit_rest(node, &["alias"]);
            }),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "type_case"
            | "default_case"
            | "communication_case" => {
                self.scoped(ScopeKind::Block, |walker| walker.visit_all(node));
            }
            _ => _ = self.visit_all(node),
        }
        UNKNOWN
    }
}

impl<'t> Go<'t> {
    fn value_of_type(&mut self, node: Option<Node<'t>>) -> ExprId {
        let named = self.visit(node, Role::Mention);
        self.b.wrap(Expr::Instance, named)
    }

    fn call(&mut self, node: Node<'t>) -> ExprId {
        let role = if node.has("type_arguments") {
            Role::IndexedCall
        } else {
            Role::Call
        };
        let callee = self.visit(node.field("function"), role);
        if node
            .field("function")
            .is_some_and(|function| function.text() == "new")
        {
            let mut arguments = node.field("arguments").into_iter().flat_map(Node::children);
            let value = self.value_of_type(arguments.next());
            arguments.for_each(|argument| _ = self.visit(argument, Role::Value));
            return value;
        }
        self.visit_rest(node, &["function"]);
        self.b.wrap(Expr::Call, callee)
    }

    /// A key is a field of `value`, unless the literal is a map, a slice or an array.
    fn elements(&mut self, body: Node<'t>, value: ExprId, has_plain_keys: bool) {
        for element in body.children() {
            let key = element
                .field("key")
                .and_then(Node::first)
                .filter(|key| key.kind() == "identifier");
            match key.filter(|_| !has_plain_keys) {
                Some(key) => {
                    self.b.access(value, key, Space::BOTH, Role::Mention, true);
                    self.visit_rest(element, &["key"])
                }
                None => self.visit(element, Role::Value),
            };
        }
    }

    fn import(&mut self, node: Node<'t>) {
        let source = self.b.module(node.field("path").map_or("", Node::unquoted));
        match node.field("name").map(Node::text) {
            Some(".") => self.b.glob(FILE_SCOPE, source, false),
            Some("_") => {}
            // Only the package can say what it is called, so without a name it is bound to the empty one.
            name => {
                name.into_iter()
                    .for_each(|name| _ = self.b.describe(Kind::Alias, name, node));
                self.b.bind(
                    FILE_SCOPE,
                    name.unwrap_or_default(),
                    Space::BOTH,
                    Target::Import(source),
                );
            }
        }
    }

    fn function(&mut self, node: Node<'t>) {
        let Some(name) = node.field("name").map(Node::text) else {
            return;
        };
        let receiver = node
            .field("receiver")
            .and_then(Node::first)
            .and_then(|receiver| receiver.field("type"));
        let mut names = receiver
            .into_iter()
            .flat_map(Node::descendants)
            .filter(|it| it.kind() == "type_identifier");
        let def = match names.next() {
            Some(owner) => {
                let def = self
                    .b
                    .describe(Kind::Method, &format!("{}::{name}", owner.text()), node);
                self.b.def_mut(def).owner = self.b.lookup(owner.text(), owner.start(), Space::BOTH);
                def
            }
            None => self
                .b
                .define(FILE_SCOPE, Kind::Function, name, Space::BOTH, node),
        };
        self.b.def_mut(def).value = self.within(def, ScopeKind::Function, |walker| {
            names.for_each(|type_parameter| {
                _ = walker.b.local(type_parameter.text(), Space::BOTH, UNKNOWN)
            });
            walker.signed(node)
        });
    }

    /// Walks a signature and its body, and returns the first result.
    fn signed(&mut self, node: Node<'t>) -> ExprId {
        let from = node.field("body").map_or(node.end(), Node::start);
        self.parameters(node.field("type_parameters"), 0);
        self.parameters(node.field("receiver"), from);
        self.parameters(node.field("parameters"), from);
        let result = match node.field("result") {
            Some(list) if list.kind() == "parameter_list" => self.parameters(Some(list), from),
            result => self.value_of_type(result),
        };
        // The body shares the scope of the parameters, which matters to `:=`.
        node.field("body")
            .into_iter()
            .for_each(|body| _ = self.visit_all(body));
        result
    }

    /// Returns the first one.
    fn parameters(&mut self, list: Option<Node<'t>>, from: u32) -> ExprId {
        let mut first = None;
        for parameter in list.into_iter().flat_map(Node::children) {
            let declared = self.value_of_type(parameter.field("type"));
            let holds = if parameter.kind() == "parameter_declaration" {
                declared
            } else {
                UNKNOWN
            };
            parameter
                .fields("name")
                .for_each(|name| self.b.local(name.text(), Space::BOTH, holds).from = from);
            first.get_or_insert(holds);
        }
        first.unwrap_or(UNKNOWN)
    }

    fn named_type(&mut self, node: Node<'t>) {
        let (Some(name), Some(written)) = (node.field("name"), node.field("type")) else {
            return;
        };
        let kind = match written.kind() {
            "struct_type" => Kind::Struct,
            "interface_type" => Kind::Interface,
            _ => Kind::Type,
        };
        let def = self
            .b
            .define(self.b.scope, kind, name.text(), Space::BOTH, node);
        if self.b.scope != FILE_SCOPE {
            self.b.body.bindings.last_mut().expect("just bound").from = node.start();
        }
        self.within(def, ScopeKind::Block, |walker| {
            walker.parameters(node.field("type_parameters"), 0);
            match kind {
                Kind::Struct => written
                    .first()
                    .into_iter()
                    .flat_map(Node::children)
                    .for_each(|it| walker.field(it)),
                Kind::Interface => written
                    .children()
                    .for_each(|element| walker.interface_element(element)),
                _ => {
                    let value = walker.value_of_type(Some(written));
                    walker.b.def_mut(def).value = if node.kind() == "type_alias" {
                        value
                    } else {
                        UNKNOWN
                    };
                }
            }
        });
    }

    fn field(&mut self, node: Node<'t>) {
        let (owner, named) = (self.b.def, self.visit(node.field("type"), Role::Mention));
        let members = self.b.members_of(owner, ScopeKind::Members);
        let mut names: Vec<Node> = node.fields("name").collect();
        if names.is_empty() {
            self.b.def_mut(owner).bases.push(named);
            names.extend(node.descendants().find(|it| it.kind() == "type_identifier"));
        }
        for name in names {
            let field = self
                .b
                .define(members, Kind::Field, name.text(), Space::BOTH, node);
            self.b.def_mut(field).value = self.b.wrap(Expr::Instance, named);
        }
    }

    fn interface_element(&mut self, node: Node<'t>) {
        let owner = self.b.def;
        let Some(name) = node.field("name") else {
            for embedded in node.children() {
                let base = self.visit(embedded, Role::Mention);
                self.b.def_mut(owner).bases.push(base);
            }
            return;
        };
        let members = self.b.members_of(owner, ScopeKind::Members);
        let method = self
            .b
            .define(members, Kind::Method, name.text(), Space::BOTH, node);
        self.b.def_mut(method).dispatch = Dispatch::Declares;
        self.b.def_mut(method).value =
            self.within(method, ScopeKind::Function, |walker| walker.signed(node));
    }

    fn values(&mut self, list: Option<Node<'t>>) -> Vec<ExprId> {
        list.into_iter()
            .flat_map(Node::children)
            .map(|value| self.visit(value, Role::Value))
            .collect()
    }

    fn variables(&mut self, node: Node<'t>) {
        let kind = if node.kind() == "const_spec" {
            Kind::Constant
        } else {
            Kind::Variable
        };
        let names: Vec<Node> = node.fields("name").collect();
        let is_global = |name: &Node| self.b.scope == FILE_SCOPE && name.text() != "_";
        let globals: Vec<(usize, Node)> = names
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, it)| is_global(it))
            .collect();
        let define = |(at, name): (usize, Node<'t>)| {
            (
                at,
                self.b
                    .define(FILE_SCOPE, kind, name.text(), Space::BOTH, node),
            )
        };
        let defs: Vec<(usize, DefId)> = globals.into_iter().map(define).collect();
        let holds = self.nested(|walker| {
            if let [(_, only)] = defs[..] {
                walker.b.def = only;
            }
            let (declared, values) = (
                walker.value_of_type(node.field("type")),
                walker.values(node.field("value")),
            );
            if node.field("type").is_some() {
                vec![declared; names.len()]
            } else {
                values
            }
        });
        for (at, def) in defs {
            self.b.def_mut(def).value = holds.get(at).copied().unwrap_or(UNKNOWN);
        }
        if self.b.scope != FILE_SCOPE {
            self.locals(names.into_iter(), &holds, node.end());
        }
    }

    fn short_declaration(&mut self, node: Node<'t>) {
        let holds = self.values(node.field("right"));
        self.locals(
            node.field("left").into_iter().flat_map(Node::children),
            &holds,
            node.end(),
        );
    }

    fn locals(&mut self, names: impl Iterator<Item = Node<'t>>, holds: &[ExprId], from: u32) {
        for (at, name) in names.enumerate() {
            self.b
                .local(
                    name.text(),
                    Space::BOTH,
                    holds.get(at).copied().unwrap_or(UNKNOWN),
                )
                .from = from;
        }
    }
}
