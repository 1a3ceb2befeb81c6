//! Python.

use rustc_hash::FxHashSet;

use super::builder::{Builder, Walker};
use super::syntax::Node;
use crate::facts::*;

const ENUMS: [&str; 6] = ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"];
/// Bases that bring no member worth looking for.
const MARKERS: [&str; 4] = ["object", "ABC", "Generic", "Protocol"];
/// They take the class without a decorator.
const CLASS_METHODS: [&str; 3] = ["__new__", "__init_subclass__", "__class_getitem__"];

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
    receiver: Option<(&'t str, DefId)>,
    /// In a class method: the name of its first parameter.
    class_parameter: Option<&'t str>,
    /// Where the current function's `global` and `nonlocal` names live.
    outer_names: Vec<(&'t str, ScopeId)>,
    /// `__all__`.
    exported: Option<FxHashSet<&'t str>>,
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
    fn in_scope<T>(&mut self, scope: ScopeId, walk: impl FnOnce(&mut Self) -> T) -> T {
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
    fn home_of(&self, name: &str) -> ScopeId {
        self.outer_names
            .iter()
            .find(|(outer, _)| *outer == name)
            .map_or(self.b.scope, |(_, scope)| *scope)
    }

    fn define(&mut self, kind: Kind, name: &'t str, node: Node<'t>) -> DefId {
        let def = self
            .b
            .define(self.home_of(name), kind, name, Space::BOTH, node);
        if self.b.scope_kind() == ScopeKind::Class {
            self.b.body.bindings.last_mut().expect("just bound").from = node.end();
        }
        def
    }

    fn definition(&mut self, node: Node<'t>, decorators: &[&str]) -> Option<DefId> {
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
    fn parameters(&mut self, function: Node<'t>, mut this: ExprId) {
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

    fn note_exports(&mut self, node: Node<'t>) {
        if self.b.scope == FILE_SCOPE
            && node
                .field("left")
                .is_some_and(|left| left.text() == "__all__")
        {
            let names = node
                .descendants()
                .filter(|it| it.kind() == "string_content")
                .map(Node::text);
            self.exported.get_or_insert_default().extend(names);
        }
    }

    fn assignment(&mut self, node: Node<'t>) -> ExprId {
        self.note_exports(node);
        let (first_def, first_site) = (self.b.defs.len(), self.b.body.sites.len());
        let declared = self.annotation(node.field("type"));
        let value = self.visit(node.field("right"), Role::Value);
        if node.field("type").map(last_name) == Some("TypeAlias") {
            node.field("right")
                .into_iter()
                .for_each(|aliased| self.quoted_types(aliased));
        }
        let is_alone = first_def == self.b.defs.len();
        self.assign(
            node.field("left"),
            Some(node),
            if node.field("type").is_some() {
                declared
            } else {
                value
            },
        );
        // What the value uses, a variable of the module or the class uses.
        if is_alone
            && self.b.defs.len() == first_def + 1
            && self.b.scope_kind() != ScopeKind::Function
        {
            self.b
                .attribute(first_site..self.b.body.sites.len(), first_def as DefId);
        }
        value
    }

    /// Binds the names in `target`. Only an assignment `statement` defines any.
    fn assign(&mut self, target: Option<Node<'t>>, statement: Option<Node<'t>>, holds: ExprId) {
        let Some(target) = target else { return };
        self.deeper(target, |walker| {
            match target.kind() {
                "identifier" => walker.assign_name(target, statement, holds),
                "attribute" => walker.assign_attribute(target, statement, holds),
                "subscript" => _ = walker.visit(target, Role::Value),
                _ => target
                    .children()
                    .for_each(|part| walker.assign(Some(part), statement, UNKNOWN)),
            }
            UNKNOWN
        });
    }

    fn assign_name(&mut self, target: Node<'t>, statement: Option<Node<'t>>, holds: ExprId) {
        let (name, scope) = (target.text(), self.home_of(target.text()));
        let earlier = self.b.defined(scope, name);
        if let Some(def) = earlier.filter(|&def| self.b.defs[def as usize].kind.holds_value()) {
            self.b.def_mut(def).value = self.b.wrap(Expr::Perhaps, holds);
            if statement.is_some() {
                self.b.name(target, Space::BOTH, Role::Mention);
            }
            return;
        }
        let annotation = statement
            .and_then(|statement| statement.field("type"))
            .map(last_name);
        let kind = match self.b.scope_kind() {
            _ if statement.is_none() || earlier.is_some() => None,
            ScopeKind::Module if annotation == Some("TypeAlias") => Some(Kind::Type),
            ScopeKind::Module => Some(Kind::Variable),
            ScopeKind::Class if self.b.defs[self.b.def as usize].kind == Kind::Enum => {
                Some(Kind::EnumVariant)
            }
            ScopeKind::Class => Some(Kind::Field),
            _ => None,
        };
        let Some((kind, statement)) = kind.zip(statement) else {
            self.b.bind(scope, name, Space::BOTH, Target::Local(holds));
            return;
        };
        let def = self.define(kind, name, statement);
        self.b.def_mut(def).value = holds;
    }

    /// The first assignment to `self.name` defines a field.
    fn assign_attribute(&mut self, target: Node<'t>, statement: Option<Node<'t>>, holds: ExprId) {
        let object = target.field("object").map(Node::text);
        let class = self
            .receiver
            .filter(|(name, _)| Some(*name) == object)
            .map(|(_, class)| class);
        let (Some(class), Some(name)) = (class, target.field("attribute").map(Node::text)) else {
            self.visit(target, Role::Mention);
            return;
        };
        let members = self.b.members_of(class, ScopeKind::Class);
        match (self.b.defined(members, name), statement) {
            (None, Some(statement)) => self.nested(|walker| {
                walker.b.def = class;
                let field = walker
                    .b
                    .define(members, Kind::Field, name, Space::BOTH, statement);
                walker.b.def_mut(field).value = holds;
                walker.b.body.bindings.last_mut().expect("just bound").from = u32::MAX;
            }),
            (earlier, _) => {
                if let Some(field) =
                    earlier.filter(|&def| self.b.defs[def as usize].kind == Kind::Field)
                {
                    self.b.def_mut(field).value = self.b.wrap(Expr::Perhaps, holds);
                }
                self.visit(target, Role::Mention);
            }
        }
    }

    fn case(&mut self, pattern: Node<'t>) {
        self.deeper(pattern, |walker| {
            for (at, part) in pattern.children().enumerate() {
                let is_label =
                    at == 0 && matches!(pattern.kind(), "class_pattern" | "keyword_pattern");
                match part.kind() {
                    "identifier" if is_label => {}
                    "dotted_name" if is_label || part.has(".") => {
                        _ = walker.visit(part, Role::Mention)
                    }
                    "identifier" => walker.assign_name(part, None, UNKNOWN),
                    _ => walker.case(part),
                }
            }
            UNKNOWN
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
