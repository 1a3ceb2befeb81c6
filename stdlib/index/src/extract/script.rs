//! TypeScript and JavaScript, whose grammars share most of their nodes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Builder, Walker, spelled};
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
    assigned: FxHashMap<(ScopeId, NameId), ExprId>,
    statics: FxHashSet<DefId>,
}

/// How the names of a pattern are declared.
#[derive(Clone, Copy)]
struct Declaring {
    scope: ScopeId,
    /// Whether they are symbols, and not locals.
    are_symbols: bool,
    is_constant: bool,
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

impl Declaring {
    fn locals(scope: ScopeId) -> Self {
        Self {
            scope,
            are_symbols: false,
            is_constant: false,
        }
    }
}

impl<'t> Script<'t> {
    fn assignment(&mut self, node: Node<'t>) {
        let first_site = self.b.body.sites.len();
        self.visit(node.field("left"), Role::Mention);
        let sites = first_site..self.b.body.sites.len();
        let value = self.visit(node.field("right"), Role::Value);
        let value = match node.field("left").map_or("", Node::kind) {
            "identifier" => value,
            kind if kind.ends_with("pattern") => UNKNOWN,
            _ => return,
        };
        for site in &self.b.body.sites[sites] {
            let given = self
                .assigned
                .entry((self.b.scope, site.name))
                .or_insert(UNKNOWN);
            *given = if *given == UNKNOWN { value } else { *given };
        }
    }

    /// A function, a class or a required module that is assigned to may be anything afterwards, and a variable that
    /// began empty may hold what it was given.
    fn doubt_assigned(&mut self) {
        let bindings = self.b.body.bindings.iter().enumerate();
        let places: FxHashMap<_, usize> = bindings
            .map(|(place, it)| ((it.scope, it.name), place))
            .collect();
        for ((scope, name), given) in std::mem::take(&mut self.assigned) {
            let around = |&scope: &ScopeId| {
                (scope != FILE_SCOPE).then(|| self.b.body.scopes[scope as usize].parent)
            };
            let place = std::iter::successors(Some(scope), around)
                .find_map(|scope| places.get(&(scope, name)));
            let Some(&place) = place else { continue };
            let (binding, perhaps) = (
                self.b.body.bindings[place],
                self.b.wrap(Expr::Perhaps, given),
            );
            match binding.target {
                Target::Local(UNKNOWN) => {
                    self.b.body.bindings[place].target = Target::Local(perhaps)
                }
                Target::Local(_) => {}
                Target::Def(def) if self.b.defs[def as usize].kind.holds_value() => {
                    let value = &mut self.b.def_mut(def).value;
                    *value = if *value == UNKNOWN { perhaps } else { *value };
                }
                _ => self.b.body.bindings.push(Binding {
                    target: Target::Local(UNKNOWN),
                    ..binding
                }),
            }
        }
    }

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

    /// A declaration with a name, which is defined in the current scope.
    fn declaration(&mut self, node: Node<'t>) -> Option<()> {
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

    fn declarator(&mut self, statement: Node<'t>, node: Node<'t>) {
        let Some(name) = node.field("name") else {
            return;
        };
        let value = node.field("value");
        let scope = if statement.has("var") {
            self.b.function_scope()
        } else {
            self.b.scope
        };
        if value.is_some_and(|value| self.binds_required(scope, name, value)) {
            return;
        }
        let are_symbols = self.b.body.scopes[scope as usize].kind == ScopeKind::Module;
        let declaring = Declaring {
            scope,
            are_symbols,
            is_constant: statement.has("const"),
        };
        let is_plain = name.kind() == "identifier";
        if let Some(value) =
            value.filter(|value| is_plain && (is_function(*value) || value.kind() == "class"))
        {
            let def = self.define_value(scope, name.text(), node, value);
            self.within(def, ScopeKind::Block, |walker| {
                walker.visit(node.field("type"), Role::Mention)
            });
            return;
        }
        let def = (is_plain && are_symbols).then(|| self.variable(name, node, declaring, UNKNOWN));
        let holds = self.nested(|walker| {
            walker.b.def = def.unwrap_or(walker.b.def);
            let declared = walker.value_of_type(node.field("type"));
            let held = match value.filter(|value| def.is_some() && value.kind() == "object") {
                Some(object) => {
                    let this = walker.b.instance_of(walker.b.def);
                    object
                        .children()
                        .for_each(|member| walker.member(member, this));
                    this
                }
                None => walker.visit(value, Role::Value),
            };
            match node.field("type") {
                Some(_) => declared,
                None if declaring.is_constant => held,
                None => walker.b.wrap(Expr::Perhaps, held),
            }
        });
        match def {
            Some(def) => self.b.def_mut(def).value = holds,
            None => self.pattern(Some(name), declaring, holds),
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

    fn variable(
        &mut self,
        name: Node<'t>,
        node: Node<'t>,
        declaring: Declaring,
        holds: ExprId,
    ) -> DefId {
        let def = self.b.define(
            declaring.scope,
            Kind::Variable,
            name.text(),
            Space::VALUE,
            node,
        );
        (self.b.def_mut(def).is_constant, self.b.def_mut(def).value) =
            (declaring.is_constant, holds);
        def
    }

    fn pattern(&mut self, node: Option<Node<'t>>, declaring: Declaring, holds: ExprId) {
        let Some(node) = node else { return };
        self.deeper(node, |walker| {
            match node.kind() {
                "identifier" | "this" | "shorthand_property_identifier_pattern" => {
                    // `{ name } = object` also reads a property.
                    let is_shorthand = node.kind().starts_with("shorthand");
                    let holds = if is_shorthand {
                        walker
                            .b
                            .member(holds, Some(node), Space::VALUE, Role::Value)
                    } else {
                        holds
                    };
                    if declaring.are_symbols {
                        walker.variable(node, node, declaring, holds);
                    } else {
                        walker.b.bind(
                            declaring.scope,
                            node.text(),
                            Space::VALUE,
                            Target::Local(holds),
                        );
                    }
                }
                "pair_pattern" => {
                    let key = node.field("key");
                    walker.visit(key, Role::Value);
                    let key = key.filter(|key| key.kind() != "computed_property_name");
                    let holds = walker.b.member(holds, key, Space::VALUE, Role::Value);
                    walker.pattern(node.field("value"), declaring, holds);
                }
                "assignment_pattern" | "object_assignment_pattern" => {
                    walker.pattern(node.field("left"), declaring, UNKNOWN);
                    walker.visit(node.field("right"), Role::Value);
                }
                "object_pattern" => node
                    .children()
                    .for_each(|part| walker.pattern(Some(part), declaring, holds)),
                _ => node
                    .children()
                    .for_each(|part| walker.pattern(Some(part), declaring, UNKNOWN)),
            }
            UNKNOWN
        });
    }
}
