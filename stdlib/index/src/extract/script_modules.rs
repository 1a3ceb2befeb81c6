//! Imports and exports of TypeScript and JavaScript, both ECMAScript's and CommonJS's.

use rustc_hash::FxHashMap;

use super::builder::{Walker, spelled};
use super::script::{Script, is_function};
use super::syntax::Node;
use crate::facts::*;

impl<'t> Script<'t> {
    pub(super) fn import(&mut self, node: Node<'t>) {
        let scope = self.b.scope;
        if node.kind() == "import_alias" {
            let source =
                self.importing(|walker| walker.visit(node.children().nth(1), Role::Mention));
            return node
                .first()
                .into_iter()
                .for_each(|name| self.alias(scope, name, source));
        }
        let module = node
            .field("source")
            .map_or(UNKNOWN, |source| self.b.module(source.unquoted()));
        for part in node.descendants() {
            match (part.kind(), part.first()) {
                ("import_clause", Some(name)) if name.kind() == "identifier" => {
                    let source = self.b.select(module, DEFAULT_EXPORT);
                    self.b
                        .bind(scope, name.text(), Space::BOTH, Target::Import(source));
                }
                ("namespace_import", Some(name)) => self.alias(scope, name, module),
                ("import_require_clause", Some(name)) => {
                    let source = part
                        .field("source")
                        .map_or(UNKNOWN, |source| self.required(source));
                    self.b
                        .bind(scope, name.text(), Space::BOTH, Target::Import(source));
                }
                ("import_specifier", Some(name)) => {
                    let source = self.b.select(module, spelled(name));
                    match part.field("alias") {
                        Some(alias) => self.alias(scope, alias, source),
                        None => {
                            _ = self.b.bind(
                                scope,
                                spelled(name),
                                Space::BOTH,
                                Target::Import(source),
                            )
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn alias(&mut self, scope: ScopeId, name: Node<'t>, source: ExprId) {
        self.b.describe(Kind::Alias, spelled(name), name);
        self.b
            .bind(scope, spelled(name), Space::BOTH, Target::Import(source));
    }

    fn publish(&mut self, name: &'t str, source: ExprId) {
        // In a namespace, `export` shows a name to the namespace's users, not to the file's.
        if self.b.function_scope() == FILE_SCOPE {
            let binding = self
                .b
                .bind(self.exports, name, Space::BOTH, Target::Import(source));
            binding.is_public = name != DEFAULT_EXPORT && name != WHOLE_EXPORT;
        }
    }

    pub(super) fn export(&mut self, node: Node<'t>) {
        let first_site = self.b.body.sites.len();
        node.fields("decorator")
            .for_each(|decorator| _ = self.visit(decorator, Role::Value));
        let module = node
            .field("source")
            .map(|source| self.b.module(source.unquoted()));
        if let Some(declaration) = node.field("declaration") {
            let first = self.b.body.bindings.len();
            let (decorators, next_def) = (first_site..self.b.body.sites.len(), self.b.defs.len());
            self.visit(declaration, Role::Value);
            self.decorate(decorators, next_def);
            let declared = self.b.body.bindings[first..]
                .iter()
                .filter(|it| it.scope == self.b.scope);
            for name in declared.map(|binding| binding.name).collect::<Vec<_>>() {
                let source = self.b.expr(Expr::Name {
                    name,
                    scope: self.b.scope,
                    at: 0,
                    space: Space::ANY,
                });
                let is_default = node.has("default");
                self.publish(if is_default { DEFAULT_EXPORT } else { "" }, source);
                if let Some(binding) = self
                    .b
                    .body
                    .bindings
                    .last_mut()
                    .filter(|it| it.scope == self.exports && !is_default)
                {
                    binding.name = name;
                }
            }
        } else if let Some(clause) = node.child("export_clause") {
            for name in clause
                .children()
                .filter_map(|specifier| Some((specifier.field("name")?, specifier.field("alias"))))
            {
                let source = match module {
                    Some(module) => self.b.select(module, spelled(name.0)),
                    None => self.b.lookup(spelled(name.0), node.start(), Space::ANY),
                };
                self.publish(spelled(name.1.unwrap_or(name.0)), source);
            }
        } else if let Some(module) = module {
            match node.child("namespace_export").and_then(Node::first) {
                Some(name) => self.publish(spelled(name), module),
                None => self.b.glob(self.exports, module, true),
            }
        } else if let Some(value) = node
            .field("value")
            .or(node.first().filter(|_| node.has("=")))
        {
            self.export_value(
                if node.has("default") {
                    DEFAULT_EXPORT
                } else {
                    WHOLE_EXPORT
                },
                node,
                value,
            );
        }
    }

    /// Exports what `value` names or defines.
    fn export_value(&mut self, name: &'t str, node: Node<'t>, value: Node<'t>) {
        let source = if value.kind() == "identifier" {
            self.b.lookup(value.text(), value.start(), Space::ANY)
        } else if self.is_required(value) {
            self.importing(|walker| walker.visit(value, Role::Value))
        } else if is_function(value) || matches!(value.kind(), "class" | "method_definition") {
            let is_nameless = name == DEFAULT_EXPORT || name == WHOLE_EXPORT;
            let shown = if is_nameless {
                value.field("name").map_or(DEFAULT_EXPORT, Node::text)
            } else {
                name
            };
            let unseen = self.b.detached(ScopeKind::Members);
            let def = self.define_value(unseen, shown, node, value);
            self.b.expr(Expr::Def(def))
        } else {
            let holds = self.visit(value, Role::Value);
            self.b
                .bind(self.exports, name, Space::BOTH, Target::Local(holds))
                .is_public = name != DEFAULT_EXPORT;
            return;
        };
        self.publish(name, source);
    }

    /// Walks `node` if it assigns to `module.exports` or to one of its properties.
    pub(super) fn assigns_export(&mut self, node: Node<'t>) -> bool {
        let Some((left, value)) = node.field("left").zip(node.field("right")) else {
            return false;
        };
        let is_exports = |object: Node| matches!(object.text(), "exports" | "module.exports");
        if self.b.function_scope() != FILE_SCOPE {
            return false;
        } else if let Some(name) = left
            .field("property")
            .filter(|_| left.field("object").is_some_and(is_exports))
        {
            // Compilers declare each export first, as `exports.name = void 0`.
            if !value.text().ends_with("void 0") {
                self.export_value(name.text(), node, value);
            }
        } else if left.text() != "module.exports" {
            return false;
        } else if value.kind() != "object" {
            self.export_value(WHOLE_EXPORT, node, value);
        } else {
            for property in value.children() {
                let name = property
                    .field("key")
                    .or(property.field("name"))
                    .unwrap_or(property);
                match name.kind() {
                    "shorthand_property_identifier" => {
                        let source = self.b.lookup(name.text(), name.start(), Space::ANY);
                        self.publish(name.text(), source);
                    }
                    "property_identifier" | "string" => {
                        self.export_value(
                            spelled(name),
                            property,
                            property.field("value").unwrap_or(property),
                        );
                    }
                    "spread_element" => {
                        let source = self.visit(property.first(), Role::Value);
                        self.b.glob(self.exports, source, true);
                    }
                    _ => _ = self.visit(property, Role::Value),
                }
            }
        }
        true
    }

    fn required(&mut self, specifier: Node<'t>) -> ExprId {
        let specifier = self.b.intern(specifier.unquoted());
        self.b.expr(Expr::Required(specifier))
    }

    /// What `require("name")` or `import("name")` gives. The first is a use of what the module exports as a whole.
    pub(super) fn loaded_module(&mut self, call: Node<'t>, role: Role) -> Option<ExprId> {
        let specifier = specifier_of(call)?;
        match call.field("function")?.text() {
            "require" => {
                let (name, whole) = (self.b.intern(WHOLE_EXPORT), self.required(specifier));
                self.b.site(name, whole, call.start(), role);
                Some(whole)
            }
            "import" => Some(self.b.module(specifier.unquoted())),
            _ => None,
        }
    }

    /// Without `esModuleInterop`, `import * as name` is a `require`. Only then can `name` be called.
    pub(super) fn require_called_namespaces(&mut self) {
        let Body {
            bindings,
            exprs,
            sites,
            ..
        } = &mut self.b.body;
        let mut namespaces = FxHashMap::default();
        for binding in bindings.iter().filter(|it| it.scope == FILE_SCOPE) {
            if let Target::Import(source) = binding.target
                && let Expr::Module(specifier) = exprs[source as usize]
            {
                namespaces.insert(binding.name, (source, specifier));
            }
        }
        for site in sites.iter().filter(|site| site.role == Role::Call) {
            if let (Expr::Name { .. }, Some(&(source, specifier))) =
                (exprs[site.expr as usize], namespaces.get(&site.name))
            {
                exprs[source as usize] = Expr::Required(specifier);
            }
        }
    }

    /// Whether `value` is `require("name")`, `await import("name")`, or a property of one.
    fn is_required(&self, mut value: Node<'t>) -> bool {
        while let Some(inner) = value
            .field("object")
            .or(value.first().filter(|_| value.has("await")))
        {
            if value.kind() == "subscript_expression" {
                return false;
            }
            value = inner;
        }
        specifier_of(value).is_some()
            && value
                .field("function")
                .is_some_and(|function| matches!(function.text(), "require" | "import"))
    }

    /// Binds `name`, which may be a flat object pattern, as an import if `value` is a required module.
    pub(super) fn binds_required(
        &mut self,
        scope: ScopeId,
        name: Node<'t>,
        value: Node<'t>,
    ) -> bool {
        let is_flat = |part: Node| {
            part.field("value")
                .unwrap_or(part)
                .kind()
                .contains("identifier")
        };
        let is_simple = name.kind() == "identifier"
            || name.kind() == "object_pattern" && name.children().all(is_flat);
        if !is_simple || !self.is_required(value) {
            return false;
        }
        let module = self.importing(|walker| walker.visit(value, Role::Value));
        if name.kind() == "identifier" {
            self.b
                .bind(scope, name.text(), Space::BOTH, Target::Import(module));
        }
        for part in name.children() {
            let source = self
                .b
                .select(module, spelled(part.field("key").unwrap_or(part)));
            match part.field("value") {
                Some(alias) => self.alias(scope, alias, source),
                None => {
                    _ = self
                        .b
                        .bind(scope, part.text(), Space::BOTH, Target::Import(source))
                }
            }
        }
        true
    }
}

fn specifier_of(call: Node<'_>) -> Option<Node<'_>> {
    let is_fixed = |it: &Node| {
        matches!(it.kind(), "string" | "template_string") && !it.has("template_substitution")
    };
    call.field("arguments")?.first().filter(is_fixed)
}
