//! Follows a name through scopes, imports and declared types to its definition. Any doubt makes it `Unknown`.

mod members;
pub(crate) mod modules;
mod scopes;

use rustc_hash::FxHashMap;

use crate::View;
use crate::facts::{Expr, ExprId, Kind, Space, UNKNOWN, WHOLE_EXPORT};
use crate::language::Family;
use crate::view::{DefRef, FileId};

/// These two bound the stack and the time that one name can take.
const MAX_DEPTH: usize = 200;
const MAX_STEPS: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value<'v> {
    /// It could be anything.
    Unknown,
    /// There is no such name where it was looked for.
    Missing,
    /// From outside the repository: a module (0), or something this many members below one.
    Outside(u8),
    Def(DefRef),
    /// A local or a parameter, with what it holds.
    Local(FileId, ExprId),
    /// A Go package, or a module that has no file of its own.
    Folder(&'v str),
    Instance(DefRef, Fit),
    /// An instance inside a `Result`, an `Option` or a `Promise`.
    Wrapped(DefRef, Fit),
    /// Python's `super()` in this class.
    Bases(DefRef),
}

/// How a value relates to the type that it is known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    /// It was seen being made.
    Exact,
    Declared,
    /// It is behind a smart pointer, whose own methods come first.
    Pointer,
    /// The type is the bound of a type parameter, which says nothing outside the generic code.
    Bound,
}

impl Value<'_> {
    /// What is known of a name that has both meanings.
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Missing, only) | (only, Self::Missing) => only,
            _ if self == other => self,
            (Self::Local(file, _), Self::Local(..)) => Self::Local(file, UNKNOWN),
            (Self::Outside(a), Self::Outside(b)) => Self::Outside(a.max(b)),
            _ => Self::Unknown,
        }
    }

    fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::Missing { other() } else { self }
    }
}

type Question = (FileId, ExprId, Space);

/// One is made for each file that is asked about, so that no answer depends on the order of files.
pub(crate) struct Binder<'v> {
    view: &'v View,
    family: Family,
    answers: FxHashMap<Question, Value<'v>>,
    /// The questions that wait for the current one.
    open: Vec<Question>,
    /// The outermost open question that the current answer had to leave out. Until that closes, none is final.
    cycle_start: usize,
    steps: u32,
    /// How many glob imports are having their source looked up.
    open_globs: u32,
}

impl<'v> Binder<'v> {
    pub(crate) fn new(view: &'v View, family: Family) -> Self {
        let (answers, open) = Default::default();
        Self {
            view,
            family,
            answers,
            open,
            cycle_start: usize::MAX,
            steps: 0,
            open_globs: 0,
        }
    }

    /// What the expression names.
    pub(crate) fn meaning(&mut self, file: FileId, expr: ExprId) -> Value<'v> {
        self.steps = 0;
        self.evaluate(file, expr, Space::ANY)
    }

    /// What is in a variable, or behind a type alias. Anything else stands for itself.
    pub(crate) fn held(&mut self, mut value: Value<'v>) -> Value<'v> {
        for _ in 0..MAX_DEPTH {
            value = match value {
                Value::Local(file, holds) => self.evaluate(file, holds, Space::ANY),
                Value::Def(at) => match self.view.def(at) {
                    def if def.kind.holds_value()
                        || def.kind == Kind::Type && def.value != UNKNOWN =>
                    {
                        self.declared(at)
                    }
                    _ => return value,
                },
                Value::Missing => return Value::Unknown,
                _ => return value,
            }
        }
        Value::Unknown
    }

    /// What a definition holds or returns, as its users see it.
    fn declared(&mut self, at: DefRef) -> Value<'v> {
        match self.evaluate(at.file, self.view.def(at).value, Space::ANY) {
            Value::Instance(_, Fit::Bound) | Value::Wrapped(_, Fit::Bound) | Value::Missing => {
                Value::Unknown
            }
            Value::Instance(of, Fit::Exact) => Value::Instance(of, Fit::Declared),
            value => value,
        }
    }

    fn evaluate(&mut self, file: FileId, expr: ExprId, space: Space) -> Value<'v> {
        let question = (file, expr, space);
        if expr == UNKNOWN {
            return Value::Unknown;
        } else if let Some(&answer) = self.answers.get(&question) {
            return answer;
        } else if self.is_open(question) {
            return Value::Missing;
        } else if !self.may_step() || self.open.len() >= MAX_DEPTH {
            self.cycle_start = 0;
            return Value::Unknown;
        }
        let outer_cycle = std::mem::replace(&mut self.cycle_start, usize::MAX);
        self.open.push(question);
        let answer = self.work_out(file, expr, space);
        self.open.pop();
        if self.cycle_start >= self.open.len() {
            self.answers.insert(question, answer);
            self.cycle_start = usize::MAX;
        }
        self.cycle_start = self.cycle_start.min(outer_cycle);
        answer
    }

    fn is_open(&mut self, question: Question) -> bool {
        let depth = self.open.iter().position(|open| *open == question);
        self.cycle_start = self.cycle_start.min(depth.unwrap_or(usize::MAX));
        depth.is_some()
    }

    fn may_step(&mut self) -> bool {
        self.steps = self.steps.saturating_add(1);
        self.steps < MAX_STEPS
    }

    fn value_of(&mut self, file: FileId, expr: ExprId) -> Value<'v> {
        let value = self.evaluate(file, expr, Space::ANY);
        self.held(value)
    }

    fn work_out(&mut self, file: FileId, expr: ExprId, wanted: Space) -> Value<'v> {
        let (view, body) = (self.view, self.view.body(file));
        match body.expr(expr) {
            Expr::Unknown | Expr::Perhaps(_) | Expr::As { .. } => Value::Unknown,
            Expr::Name {
                name,
                scope,
                at,
                space,
            } => self.look_up(file, scope, name, at, space.and(wanted)),
            Expr::Member {
                of, name, space, ..
            } if let Expr::As { of, implemented } = body.expr(of) => {
                let (of, implemented) = (self.value_of(file, of), self.value_of(file, implemented));
                self.through_trait(of, implemented, body.names.get(name), space.and(wanted))
            }
            Expr::Member {
                of,
                name,
                space,
                is_path,
            } => {
                let of = self.value_of(file, of);
                self.member(of, body.names.get(name), space.and(wanted), is_path)
            }
            Expr::Call(callee) => self.result_of(file, callee),
            Expr::Instance(named) => self.instance_of(file, named),
            Expr::Wrapped(inner) => match self.value_of(file, inner) {
                Value::Instance(of, fit) => Value::Wrapped(of, fit),
                _ => Value::Unknown,
            },
            Expr::Unwrap(outer) => match self.value_of(file, outer) {
                Value::Wrapped(of, fit) => Value::Instance(of, fit),
                value if self.family == Family::Script => value,
                _ => Value::Unknown,
            },
            Expr::Pointer(inner) => match self.value_of(file, inner) {
                Value::Instance(of, Fit::Bound) => Value::Instance(of, Fit::Bound),
                Value::Instance(of, _) => Value::Instance(of, Fit::Pointer),
                _ => Value::Unknown,
            },
            Expr::Either(first, second) => match self.value_of(file, first) {
                known @ Value::Instance(..) => known,
                _ => self.value_of(file, second),
            },
            Expr::Def(def) => Value::Def(DefRef { file, def }),
            Expr::Module(specifier) => {
                modules::imported(view, self.family, file, body.names.get(specifier))
            }
            Expr::Required(specifier) => {
                let module = modules::imported(view, self.family, file, body.names.get(specifier));
                let Value::Def(at) = module else {
                    return module;
                };
                self.declared_in(at, WHOLE_EXPORT, wanted).or(|| module)
            }
            Expr::Submodule { def, .. } => modules::rust::submodule(view, DefRef { file, def }),
            Expr::Root => modules::rust::ancestry(view, Value::Def(DefRef::module(file)))
                .last()
                .unwrap_or(Value::Unknown),
            Expr::Super(inner) => match self.value_of(file, inner) {
                Value::Def(class) if self.family == Family::Python => Value::Bases(class),
                module => modules::rust::ancestry(view, module)
                    .nth(1)
                    .unwrap_or(Value::Unknown),
            },
        }
    }

    fn instance_of(&mut self, file: FileId, named: ExprId) -> Value<'v> {
        let named = self.evaluate(file, named, Space::ANY);
        // A script's object literal is its own type.
        if let Value::Def(at) = named
            && self.view.def(at).members.is_some()
        {
            return Value::Instance(at, Fit::Declared);
        }
        match (named, self.held(named)) {
            (Value::Local(..), Value::Instance(of, _)) if self.family != Family::Python => {
                Value::Instance(of, Fit::Bound)
            }
            (Value::Def(alias), aliased @ (Value::Instance(..) | Value::Wrapped(..)))
                if self.view.def(alias).kind == Kind::Type =>
            {
                aliased
            }
            (_, Value::Def(at)) if self.view.def(at).kind.is_type() => {
                Value::Instance(at, Fit::Declared)
            }
            _ => Value::Unknown,
        }
    }

    fn result_of(&mut self, file: FileId, callee: ExprId) -> Value<'v> {
        let body = self.view.body(file);
        if let Expr::Member {
            of,
            name,
            is_path: false,
            ..
        } = body.expr(callee)
            && self.family == Family::Rust
            && matches!(body.names.get(name), "unwrap" | "expect")
            && let Value::Wrapped(inner, fit) = self.value_of(file, of)
        {
            return Value::Instance(inner, fit);
        }
        let Value::Def(at) = self.value_of(file, callee) else {
            return Value::Unknown;
        };
        // The `this` of a static method may be a subclass.
        let is_named = self.evaluate(file, callee, Space::ANY) == Value::Def(at);
        match self.view.def(at) {
            def if def.kind.is_type() => {
                Value::Instance(at, if is_named { Fit::Exact } else { Fit::Declared })
            }
            def if def.kind == Kind::EnumVariant => {
                Value::Instance(self.view.parent(at), Fit::Exact)
            }
            // A function with a prototype is a constructor.
            def if def.kind.is_callable() && def.members.is_some() => {
                Value::Instance(at, Fit::Declared)
            }
            def if def.kind.is_callable() => self.declared(at),
            _ => Value::Unknown,
        }
    }
}
