//! Collects a file's facts while a language's walker goes through its tree.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::syntax::Node;
use crate::facts::*;
use crate::lines;

/// Whatever lies deeper is recorded as opaque names, so that the stack has a bound.
const MAX_DEPTH: u32 = 500;
/// Each nested definition repeats its parents' names.
const MAX_PREFIX_BYTES: usize = 1024;

pub(super) struct Builder<'t> {
    pub defs: Vec<Def>,
    pub body: Body,
    pub scope: ScopeId,
    /// The definition that the walk is in.
    pub def: DefId,
    pub in_macro: Option<NameId>,
    /// Whether the walk is in an import or export, whose names are no sites.
    pub is_importing: bool,
    names: Vec<Cow<'t, str>>,
    ids: FxHashMap<Cow<'t, str>, NameId>,
    /// The first definition of each name in each scope.
    defined: FxHashMap<(ScopeId, NameId), DefId>,
    depth: u32,
    line_starts: Vec<u32>,
    /// The offsets of the bytes that start no character.
    continuations: Vec<u32>,
}

impl<'t> Builder<'t> {
    pub(super) fn new(source: &'t str, module: &str) -> Self {
        let after_breaks = lines::starts(source.as_bytes()).map(|at| at as u32);
        let inside = (0..source.len())
            .filter(|&at| !source.is_char_boundary(at))
            .map(|at| at as u32);
        let file_scope = Scope {
            kind: ScopeKind::Module,
            parent: FILE_SCOPE,
            def: FILE,
        };
        let mut builder = Self {
            defs: Vec::new(),
            body: Body {
                exprs: vec![Expr::Unknown],
                scopes: vec![file_scope],
                ..Body::default()
            },
            scope: FILE_SCOPE,
            def: FILE,
            in_macro: None,
            is_importing: false,
            names: Vec::new(),
            ids: FxHashMap::default(),
            defined: FxHashMap::default(),
            depth: 0,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
            continuations: if source.is_ascii() {
                Vec::new()
            } else {
                inside.collect()
            },
        };
        builder.record(
            Kind::Module,
            module.to_owned(),
            0,
            source.trim_end().len() as u32,
        );
        builder.def_mut(FILE).members = Some(FILE_SCOPE);
        builder
    }

    pub(super) fn finish(mut self) -> (Vec<Def>, Body) {
        self.body.names = Names::new(&self.names);
        self.body
            .bindings
            .sort_by_key(|binding| (binding.scope, binding.name));
        (self.defs, self.body)
    }

    fn position(&self, at: u32) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= at);
        let characters =
            |end: u32| end - self.continuations.partition_point(|&byte| byte < end) as u32;
        Position {
            line: line as u32,
            column: characters(at) - characters(self.line_starts[line - 1]) + 1,
        }
    }

    pub(super) fn intern(&mut self, name: impl Into<Cow<'t, str>>) -> NameId {
        let name = name.into();
        if let Some(&id) = self.ids.get(&name) {
            return id;
        }
        self.ids.insert(name.clone(), self.names.len() as u32);
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    pub(super) fn spelling(&self, name: NameId) -> &str {
        &self.names[name as usize]
    }

    pub(super) fn expr(&mut self, expr: Expr) -> ExprId {
        self.body.exprs.push(expr);
        self.body.exprs.len() as u32 - 1
    }

    /// `make(inner)`, unless nothing is known of `inner`.
    pub(super) fn wrap(&mut self, make: fn(ExprId) -> Expr, inner: ExprId) -> ExprId {
        if inner == UNKNOWN {
            UNKNOWN
        } else {
            self.expr(make(inner))
        }
    }

    pub(super) fn instance_of(&mut self, def: DefId) -> ExprId {
        let def = self.expr(Expr::Def(def));
        self.wrap(Expr::Instance, def)
    }

    pub(super) fn module(&mut self, specifier: impl Into<Cow<'t, str>>) -> ExprId {
        let specifier = self.intern(specifier);
        self.expr(Expr::Module(specifier))
    }

    pub(super) fn site(&mut self, name: NameId, expr: ExprId, at: u32, role: Role) {
        if !self.is_importing {
            let (within, position, in_macro) = (self.def, self.position(at), self.in_macro);
            self.body.sites.push(Site {
                name,
                expr,
                role,
                within,
                position,
                in_macro,
            });
        }
    }

    /// A name, without recording a site.
    pub(super) fn lookup(&mut self, name: &'t str, at: u32, space: Space) -> ExprId {
        let name = self.intern(name);
        self.expr(Expr::Name {
            name,
            scope: self.scope,
            at,
            space,
        })
    }

    pub(super) fn name(&mut self, node: Node<'t>, space: Space, role: Role) -> ExprId {
        let name = self.intern(spelled(node));
        let expr = self.expr(Expr::Name {
            name,
            scope: self.scope,
            at: node.start(),
            space,
        });
        self.site(name, expr, node.start(), role);
        expr
    }

    /// A member, without recording a site.
    pub(super) fn select(&mut self, of: ExprId, name: &'t str) -> ExprId {
        let name = self.intern(name);
        self.expr(Expr::Member {
            of,
            name,
            space: Space::ANY,
            is_path: false,
        })
    }

    pub(super) fn member(
        &mut self,
        of: ExprId,
        node: Option<Node<'t>>,
        space: Space,
        role: Role,
    ) -> ExprId {
        node.map_or(UNKNOWN, |node| self.access(of, node, space, role, false))
    }

    pub(super) fn access(
        &mut self,
        of: ExprId,
        node: Node<'t>,
        space: Space,
        role: Role,
        is_path: bool,
    ) -> ExprId {
        let name = self.intern(spelled(node));
        let expr = self.expr(Expr::Member {
            of,
            name,
            space,
            is_path,
        });
        self.site(name, expr, node.start(), role);
        expr
    }

    /// A name of which nothing is known.
    pub(super) fn unbound(&mut self, name: &'t str, at: u32, role: Role) {
        let name = self.intern(name);
        self.site(name, UNKNOWN, at, role);
    }

    /// Each word of a string's content, as a name of which nothing is known.
    pub(super) fn unbound_words(&mut self, content: Node<'t>, role: Role) {
        words(content.text())
            .for_each(|(at, word)| self.unbound(word, content.start() + at as u32, role));
    }

    pub(super) fn opaque(&mut self, node: Node<'t>) {
        for name in node.descendants().filter(|node| is_name(*node)) {
            self.unbound(spelled(name), name.start(), Role::Opaque);
        }
    }

    /// Opens a scope inside the current one, and enters it.
    pub(super) fn open(&mut self, kind: ScopeKind) -> ScopeId {
        self.scope = self.detached(kind);
        self.scope
    }

    /// Opens a scope without entering it.
    pub(super) fn detached(&mut self, kind: ScopeKind) -> ScopeId {
        self.body.scopes.push(Scope {
            kind,
            parent: self.scope,
            def: self.def,
        });
        self.body.scopes.len() as u32 - 1
    }

    /// The scope of the members of `def`, which is opened if need be.
    pub(super) fn members_of(&mut self, def: DefId, kind: ScopeKind) -> ScopeId {
        let scope = self.defs[def as usize]
            .members
            .unwrap_or_else(|| self.detached(kind));
        self.body.scopes[scope as usize].def = def;
        *self.def_mut(def).members.insert(scope)
    }

    pub(super) fn scope_kind(&self) -> ScopeKind {
        self.body.scopes[self.scope as usize].kind
    }

    /// The current scope or the nearest around it that is no block.
    pub(super) fn function_scope(&self) -> ScopeId {
        let mut scope = self.scope;
        while matches!(
            self.body.scopes[scope as usize].kind,
            ScopeKind::Block | ScopeKind::Dynamic
        ) {
            scope = self.body.scopes[scope as usize].parent;
        }
        scope
    }

    pub(super) fn bind(
        &mut self,
        scope: ScopeId,
        name: &'t str,
        space: Space,
        target: Target,
    ) -> &mut Binding {
        let name = self.intern(name);
        self.body.bindings.push(Binding {
            scope,
            name,
            space,
            from: 0,
            is_public: true,
            is_conditional: false,
            target,
        });
        self.body.bindings.last_mut().expect("just pushed")
    }

    pub(super) fn local(&mut self, name: &'t str, space: Space, holds: ExprId) -> &mut Binding {
        self.bind(self.scope, name, space, Target::Local(holds))
    }

    pub(super) fn glob(&mut self, scope: ScopeId, source: ExprId, is_public: bool) {
        self.body.globs.push(Glob {
            scope,
            source,
            after: self.defs.len() as u32,
            is_public,
        });
    }

    fn record(&mut self, kind: Kind, qualified: String, start: u32, end: u32) -> DefId {
        self.defs.push(Def::new(
            kind,
            qualified,
            self.position(start),
            self.position(end),
            self.def,
        ));
        self.defs.len() as u32 - 1
    }

    /// A definition inside the current one, which no name leads to yet.
    pub(super) fn describe(&mut self, kind: Kind, name: &str, node: Node) -> DefId {
        let outer = &self.defs[self.def as usize].qualified;
        let is_qualified = self.def != FILE && outer.len() < MAX_PREFIX_BYTES;
        let qualified = if is_qualified {
            [outer, "::", name].concat()
        } else {
            name.to_owned()
        };
        self.record(kind, qualified, node.start(), node.end())
    }

    pub(super) fn define(
        &mut self,
        scope: ScopeId,
        kind: Kind,
        name: &'t str,
        space: Space,
        node: Node,
    ) -> DefId {
        let def = self.describe(kind, name, node);
        let name = self.bind(scope, name, space, Target::Def(def)).name;
        self.defined.entry((scope, name)).or_insert(def);
        def
    }

    pub(super) fn defined(&mut self, scope: ScopeId, name: &'t str) -> Option<DefId> {
        let name = self.intern(name);
        self.defined.get(&(scope, name)).copied()
    }

    /// Makes `node` a further part of an earlier definition, as an overload or a setter is, if there is one.
    pub(super) fn extend(
        &mut self,
        scope: ScopeId,
        kind: Kind,
        name: &'t str,
        node: Node,
    ) -> Option<DefId> {
        let def = self
            .defined(scope, name)
            .filter(|&def| self.defs[def as usize].kind == kind)?;
        let end = self.position(node.end());
        (self.def_mut(def).end, self.def_mut(def).value) = (end, UNKNOWN);
        Some(def)
    }

    /// A decorator stands before its definition, but belongs to it.
    pub(super) fn attribute(&mut self, sites: Range<usize>, def: DefId) {
        self.body.sites[sites]
            .iter_mut()
            .for_each(|site| site.within = def);
    }

    pub(super) fn def_mut(&mut self, def: DefId) -> &mut Def {
        &mut self.defs[def as usize]
    }
}

pub(super) fn is_name(node: Node) -> bool {
    (node.kind().ends_with("identifier") || node.kind().ends_with("identifier_pattern"))
        && node.first().is_none()
}

pub(super) fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The runs of letters, digits and `_` in `text`, with their offsets.
pub(super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text
        .split(|it| !is_word_part(it))
        .filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// A name without Rust's `r#` or the quotes of a property.
pub(super) fn spelled(node: Node<'_>) -> &str {
    let text = node.text();
    if text.starts_with(['"', '\'']) {
        node.unquoted()
    } else {
        text.strip_prefix("r#").unwrap_or(text)
    }
}

/// The walk over one language's tree.
pub(super) trait Walker<'t>: Sized {
    fn builder(&mut self) -> &mut Builder<'t>;

    /// Records what is in `node`, and returns what it stands for. Only [`Walker::visit`] calls it.
    fn walk(&mut self, node: Node<'t>, role: Role) -> ExprId;

    fn visit(&mut self, node: impl Into<Option<Node<'t>>>, role: Role) -> ExprId {
        let Some(node) = node.into() else {
            return UNKNOWN;
        };
        self.deeper(node, |walker| walker.walk(node, role))
    }

    /// Every recursion goes through here. Inside a syntax error definitions count, but no name binds.
    fn deeper(&mut self, node: Node<'t>, walk: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        if self.builder().depth >= MAX_DEPTH {
            self.builder().opaque(node);
            return UNKNOWN;
        }
        self.builder().depth += 1;
        let first_site = self.builder().body.sites.len();
        let mut expr = UNKNOWN;
        if node.kind() == "ERROR" {
            self.visit_all(node);
            let sites = &mut self.builder().body.sites[first_site..];
            sites
                .iter_mut()
                .for_each(|site| (site.role, site.expr) = (Role::Opaque, UNKNOWN));
        } else {
            expr = walk(self);
        }
        self.builder().depth -= 1;
        expr
    }

    fn visit_all(&mut self, node: Node<'t>) -> ExprId {
        self.visit_rest(node, &[])
    }

    /// Visits the children but those in the named places.
    fn visit_rest(&mut self, node: Node<'t>, done: &[&str]) -> ExprId {
        for child in node
            .children()
            .filter(|child| !done.contains(&child.place()))
        {
            self.visit(child, Role::Value);
        }
        UNKNOWN
    }

    /// Comes back to the current scope and definition afterwards.
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.builder().scope, self.builder().def);
        let result = walk(self);
        (self.builder().scope, self.builder().def) = before;
        result
    }

    fn scoped<T>(&mut self, kind: ScopeKind, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|walker| {
            walker.builder().open(kind);
            walk(walker)
        })
    }

    /// Walks inside `def`, in a new scope.
    fn within<T>(&mut self, def: DefId, kind: ScopeKind, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.nested(|walker| {
            walker.builder().def = def;
            walker.scoped(kind, walk)
        })
    }

    fn importing<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.builder().is_importing, true);
        let result = walk(self);
        self.builder().is_importing = before;
        result
    }
}
