//! The variables of TypeScript and JavaScript: their declarations, patterns and assignments.

use rustc_hash::FxHashMap;

use super::builder::Walker;
use super::script::{Script, is_function};
use super::syntax::Node;
use crate::facts::*;

/// How the names of a pattern are declared.
#[derive(Clone, Copy)]
pub(super) struct Declaring {
    scope: ScopeId,
    /// Whether they are symbols, and not locals.
    are_symbols: bool,
    is_constant: bool,
}

impl Declaring {
    pub(super) fn locals(scope: ScopeId) -> Self {
        Self {
            scope,
            are_symbols: false,
            is_constant: false,
        }
    }
}

impl<'t> Script<'t> {
    pub(super) fn declarator(&mut self, statement: Node<'t>, node: Node<'t>) {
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

    pub(super) fn pattern(&mut self, node: Option<Node<'t>>, declaring: Declaring, holds: ExprId) {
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

    pub(super) fn assignment(&mut self, node: Node<'t>) {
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
    pub(super) fn doubt_assigned(&mut self) {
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
}
