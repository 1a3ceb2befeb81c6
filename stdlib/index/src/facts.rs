//! What one file says, in terms that all languages share. Ids are places in the lists of the same file.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::language::module_name;

pub(crate) type DefId = u32;
pub(crate) type ExprId = u32;
pub(crate) type NameId = u32;
pub(crate) type ScopeId = u32;

/// The file itself is its first definition.
pub(crate) const FILE: DefId = 0;
pub(crate) const FILE_SCOPE: ScopeId = 0;
pub(crate) const UNKNOWN: ExprId = 0;
/// The name under which a script exports what it assigns to `module.exports`.
pub(crate) const WHOLE_EXPORT: &str = "export=";
pub(crate) const DEFAULT_EXPORT: &str = "default";
/// The name of a Python site that stands for the class of an object: `cls`, `type(it)` or `it.__class__`.
pub(crate) const CLASS_OF: &str = "__class__";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Method,
    Type,
    Class,
    Struct,
    Enum,
    Interface,
    Module,
    Constant,
    Variable,
    EnumVariant,
    Field,
    Macro,
    Alias,
}

impl Kind {
    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    pub(crate) fn is_type(self) -> bool {
        matches!(
            self,
            Self::Type | Self::Class | Self::Struct | Self::Enum | Self::Interface
        )
    }

    pub(crate) fn holds_value(self) -> bool {
        matches!(self, Self::Constant | Self::Variable | Self::Field)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Type => "type",
            Self::Class => "class",
            Self::Struct => "struct",
            Self::Enum => "enum",
            Self::Interface => "interface",
            Self::Module => "module",
            Self::Constant => "constant",
            Self::Variable => "variable",
            Self::EnumVariant => "enum-variant",
            Self::Field => "field",
            Self::Macro => "macro",
            Self::Alias => "alias",
        })
    }
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Def {
    pub kind: Kind,
    pub qualified: String,
    pub start: Position,
    pub end: Position,
    /// The definition that it is written in.
    pub parent: DefId,
    pub members: Option<ScopeId>,
    /// What a variable holds, a function returns, or an alias or `mod name;` stands for.
    pub value: ExprId,
    /// The types whose members it inherits; for an item of Rust's `impl Trait for`, the trait.
    pub bases: Vec<ExprId>,
    /// The type of a member that is written outside it.
    pub owner: ExprId,
    pub dispatch: Dispatch,
    /// For an item of Rust's `impl Trait<Argument> for`, `Trait::Argument`.
    pub implemented: Option<Box<str>>,
    /// A variable that a hint may also call a constant.
    pub is_constant: bool,
}

impl Def {
    pub(crate) fn new(
        kind: Kind,
        qualified: String,
        start: Position,
        end: Position,
        parent: DefId,
    ) -> Self {
        let (members, bases, dispatch) = (None, Vec::new(), Dispatch::Direct);
        Self {
            kind,
            qualified,
            start,
            end,
            parent,
            members,
            value: UNKNOWN,
            bases,
            owner: UNKNOWN,
            dispatch,
            implemented: None,
            is_constant: false,
        }
    }

    pub(crate) fn has_kind(&self, kind: Kind) -> bool {
        self.kind == kind || kind == Kind::Constant && self.is_constant
    }

    /// The type's name as it is written at a member that is defined outside it.
    pub(crate) fn owner_name(&self) -> Option<&str> {
        self.qualified
            .rsplit("::")
            .nth(1)
            .filter(|_| self.owner != UNKNOWN)
    }

    pub(crate) fn name(&self) -> &str {
        self.qualified
            .rsplit_once("::")
            .map_or(&self.qualified, |(_, name)| name)
    }
}

/// How a method of Rust or Go relates to traits and interfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Dispatch {
    Direct,
    Declares,
    Implements,
    /// The types of the arguments choose among implementations, and some of those may be derived.
    ImplementsGeneric,
}

/// The namespaces that a name is in, or is looked for in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Space(u8);

impl Space {
    pub(crate) const VALUE: Self = Self(1);
    pub(crate) const TYPE: Self = Self(2);
    pub(crate) const BOTH: Self = Self(3);
    pub(crate) const MACRO: Self = Self(4);
    pub(crate) const FIELD: Self = Self(8);
    /// What a script's class has, and its instances have not.
    pub(crate) const STATIC: Self = Self(16);
    pub(crate) const ANY: Self = Self(15);

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// As much of an expression or a type as it takes to follow a name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Expr {
    Unknown,
    /// Seen from `scope`, at the byte `at`.
    Name {
        name: NameId,
        scope: ScopeId,
        at: u32,
        space: Space,
    },
    /// `of::name` or `of.name`.
    Member {
        of: ExprId,
        name: NameId,
        space: Space,
        is_path: bool,
    },
    Call(ExprId),
    /// A value of this type.
    Instance(ExprId),
    /// This value inside a `Result`, an `Option` or a `Promise`.
    Wrapped(ExprId),
    /// Rust's `?`, or `await`.
    Unwrap(ExprId),
    /// This value inside a `Box`, an `Rc` or an `Arc`.
    Pointer(ExprId),
    /// What a variable held at one time. Nothing binds through it.
    Perhaps(ExprId),
    /// The first of two trait bounds that is in the repository.
    Either(ExprId, ExprId),
    /// Rust's `<of as implemented>`.
    As {
        of: ExprId,
        implemented: ExprId,
    },
    Def(DefId),
    /// The module that an import's text names.
    Module(NameId),
    /// The same through `require`.
    Required(NameId),
    /// Rust's `mod name;`, with its `#[path]`.
    Submodule {
        def: DefId,
        path: Option<NameId>,
    },
    /// Rust's `crate`.
    Root,
    /// The parent of a Rust module, or the bases of a Python class.
    Super(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ScopeKind {
    Module,
    Function,
    Block,
    /// A Python class: seen from its own statements, but not from its methods.
    Class,
    /// Reached only through a type or an object.
    Members,
    /// JavaScript's `with`, in which any name may be a property.
    Dynamic,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    pub parent: ScopeId,
    pub def: DefId,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub scope: ScopeId,
    pub name: NameId,
    pub space: Space,
    /// The byte from which it is seen, and hides earlier ones; 0 for the whole scope.
    pub from: u32,
    /// Whether a glob import takes it.
    pub is_public: bool,
    /// It is a Rust import under `#[cfg]`.
    pub is_conditional: bool,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Target {
    Def(DefId),
    /// A local, a parameter or a type parameter, with what it holds.
    Local(ExprId),
    /// Another name for what this names.
    Import(ExprId),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Glob {
    pub scope: ScopeId,
    pub source: ExprId,
    /// How many definitions were written before it.
    pub after: DefId,
    pub is_public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Call,
    /// Go's `name[x]()`, which calls a generic function, or an element of a variable.
    IndexedCall,
    /// Passed or stored, so that someone else may call it.
    Value,
    /// Left of a `.` or `::`.
    Qualifier,
    /// Named in a way that cannot lead to a call, as in a type.
    Mention,
    /// Inside a macro's arguments, a syntax error or too deep a nest.
    Opaque,
}

/// One occurrence of a name. Imports and definitions are none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Site {
    pub name: NameId,
    pub expr: ExprId,
    pub role: Role,
    pub within: DefId,
    pub position: Position,
    /// The standard macro whose argument it is in.
    pub in_macro: Option<NameId>,
}

/// All but the definitions, which a search by name reads alone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Body {
    pub names: Names,
    pub exprs: Vec<Expr>,
    pub scopes: Vec<Scope>,
    /// By scope, then name, then the order written.
    pub bindings: Vec<Binding>,
    pub globs: Vec<Glob>,
    pub sites: Vec<Site>,
    /// The Rust traits that it implements for what may be a smart pointer.
    pub pointer_traits: Vec<ExprId>,
}

impl Body {
    pub(crate) fn expr(&self, id: ExprId) -> Expr {
        self.exprs
            .get(id as usize)
            .copied()
            .unwrap_or(Expr::Unknown)
    }

    pub(crate) fn bound(&self, scope: ScopeId, name: NameId) -> &[Binding] {
        let rest = &self.bindings[self
            .bindings
            .partition_point(|it| (it.scope, it.name) < (scope, name))..];
        &rest[..rest.partition_point(|it| (it.scope, it.name) == (scope, name))]
    }

    pub(crate) fn bound_by_name(&self, scope: ScopeId, name: &str) -> &[Binding] {
        self.names
            .find(name)
            .map_or(&[], |name| self.bound(scope, name))
    }

    /// The name of what `binding` imports, holds or stands for, if that is not the binding's own.
    pub(crate) fn origin<'a>(&'a self, binding: &Binding, defs: &'a [Def]) -> Option<&'a str> {
        let mut expr = match binding.target {
            Target::Def(def) if defs[def as usize].kind.holds_value() => {
                self.expr(defs[def as usize].value)
            }
            Target::Def(def) => Expr::Def(def),
            Target::Local(expr) | Target::Import(expr) => self.expr(expr),
        };
        if let Expr::Perhaps(inner) = expr {
            expr = self.expr(inner);
        }
        let origin = match expr {
            Expr::Name { name, .. } | Expr::Member { name, .. } => self.names.get(name),
            Expr::Def(def) => defs[def as usize].name(),
            Expr::Required(_) => WHOLE_EXPORT,
            Expr::Module(specifier) => module_name(self.names.get(specifier)),
            _ => return None,
        };
        let name = self.names.get(binding.name);
        (origin != name && !name.is_empty()).then_some(origin)
    }

    /// Whether only code in the same file can see the names of `scope`.
    pub(crate) fn is_inner(&self, scope: ScopeId) -> bool {
        matches!(
            self.scopes[scope as usize].kind,
            ScopeKind::Function | ScopeKind::Block | ScopeKind::Dynamic
        )
    }

    /// The name that the expression ends in.
    pub(crate) fn last_name(&self, id: ExprId) -> Option<NameId> {
        match self.expr(id) {
            Expr::Name { name, .. } | Expr::Member { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// Each distinct name once, in one allocation.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    text: String,
    ends: Vec<u32>,
    sorted: Vec<NameId>,
}

impl Names {
    pub(crate) fn new(names: &[impl AsRef<str>]) -> Self {
        let mut all = Self {
            sorted: (0..names.len() as u32).collect(),
            ..Self::default()
        };
        all.sorted
            .sort_unstable_by_key(|&id| names[id as usize].as_ref());
        for name in names {
            all.text.push_str(name.as_ref());
            all.ends.push(all.text.len() as u32);
        }
        all
    }

    pub(crate) fn get(&self, id: NameId) -> &str {
        let start = id
            .checked_sub(1)
            .map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[id as usize] as usize]
    }

    pub(crate) fn find(&self, name: &str) -> Option<NameId> {
        self.sorted
            .binary_search_by_key(&name, |&id| self.get(id))
            .ok()
            .map(|at| self.sorted[at])
    }
}

/// What a `Cargo.toml`, `go.mod`, `package.json` or `tsconfig.json` says about where imports lead.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// What importers call it.
    pub names: Vec<String>,
    /// The files that importing it may lead to, best first. All paths are from the manifest's folder.
    pub entries: Vec<String>,
    /// The roots of a Cargo package's other crates.
    pub programs: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// Whether a `go.mod` redirects any import.
    pub has_replacements: bool,
    pub extends: Vec<String>,
    pub base_url: Option<String>,
    /// Patterns with at most one `*`, each with what it stands for.
    pub paths: Vec<(String, Vec<String>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Dependency {
    pub name: String,
    pub package: String,
    pub path: Option<String>,
    pub is_from_workspace: bool,
}
