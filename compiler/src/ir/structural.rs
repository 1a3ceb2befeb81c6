use super::RepoPath;

/// A question for the code index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StructuralCheck {
    /// `[symbol: KIND NAME in FILE]`
    Defines(Symbol),
    /// `[references: SYMBOL within SYMBOL]`, or `callers`.
    Within {
        relation: Relation,
        target: Symbol,
        scope: Symbol,
    },
    /// `[references: PATH OP N]`, or `callers`.
    Count {
        relation: Relation,
        path: String,
        comparison: Comparison,
        bound: u64,
    },
}

impl StructuralCheck {
    /// The files that it names, in the order written.
    pub fn files(&self) -> impl Iterator<Item = &RepoPath> {
        let symbols = match self {
            Self::Defines(symbol) => [Some(symbol), None],
            Self::Within { target, scope, .. } => [Some(target), Some(scope)],
            Self::Count { .. } => [None, None],
        };
        symbols.into_iter().flatten().map(|symbol| &symbol.file)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub kind: SymbolKind,
    /// May be qualified with `::`.
    pub name: String,
    pub file: RepoPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Function,
    Method,
    Type,
    Class,
    Struct,
    Enum,
    /// Also written `trait`.
    Interface,
    Module,
    Constant,
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    References,
    Callers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}
