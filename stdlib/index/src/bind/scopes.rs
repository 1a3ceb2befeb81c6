//! A bare name: the scopes around it, their glob imports, and what the language adds beyond the file.

use super::{Binder, Value, modules};
use crate::facts::{Binding, FILE_SCOPE, Glob, Kind, NameId, ScopeId, ScopeKind, Space, Target};
use crate::language::Family;
use crate::view::{DefRef, FileId};

/// What the glob imports of one scope bring.
struct Globbed<'v> {
    value: Value<'v>,
    /// Whether one of them leads where the index cannot look.
    is_open_ended: bool,
}

impl<'v> Binder<'v> {
    pub(super) fn look_up(
        &mut self,
        file: FileId,
        start: ScopeId,
        name: NameId,
        at: u32,
        space: Space,
    ) -> Value<'v> {
        let body = self.view.body(file);
        let text = body.names.get(name);
        // What a nearer import may or may not have brought in.
        let mut doubt = Value::Missing;
        let mut id = start;
        loop {
            let scope = body.scopes[id as usize];
            if scope.kind == ScopeKind::Dynamic {
                return Value::Unknown;
            }
            if scope.kind != ScopeKind::Class || id == start {
                let bindings = body.bound(id, name);
                let latest = bindings
                    .iter()
                    .rfind(|it| it.from > 0 && it.from <= at && it.space.meets(space));
                let mut found = match latest.filter(|_| self.family != Family::Python) {
                    Some(binding) => self.target(file, binding, space),
                    None => self.agreed(file, bindings.iter().filter(|it| it.from <= at), space),
                };
                // `use other::name` may import only a type or a module, and leave a function of that name in sight.
                if self.family == Family::Rust
                    && space == Space::VALUE
                    && matches!(found, Value::Outside(_))
                {
                    (doubt, found) = (doubt.merge(found), Value::Missing);
                }
                found = self.unless_overridden(file, id, bindings, text, found);
                if found == Value::Missing {
                    // A glob's source cannot depend on globs where a crate has the same name.
                    if self.family == Family::Rust
                        && self.open_globs > 0
                        && scope.kind == ScopeKind::Module
                    {
                        found = modules::rust::external_crate(self.view, file, text);
                    }
                    let globbed =
                        self.through_globs(file, id, text, space, |_| true, &mut Vec::new());
                    found = found.or(|| globbed.value);
                    if found == Value::Missing && globbed.is_open_ended {
                        doubt = doubt.or(|| Value::Unknown);
                    }
                }
                if found != Value::Missing {
                    return if doubt == Value::Missing {
                        found
                    } else {
                        doubt.merge(found)
                    };
                }
            }
            let ends_here = self.family == Family::Rust
                && scope.kind == ScopeKind::Module
                && space != Space::MACRO;
            if id == FILE_SCOPE || ends_here {
                break;
            }
            id = scope.parent;
        }
        match self.family {
            Family::Rust if space.meets(Space::TYPE) => {
                modules::rust::beyond_scopes(self.view, file, text).or(|| doubt)
            }
            Family::Go => self.in_go_package(file, text).or(|| doubt),
            _ => doubt,
        }
    }

    fn in_go_package(&mut self, file: FileId, name: &str) -> Value<'v> {
        let files = modules::go::own_package(self.view, file, name);
        self.defined_in(files, name)
            .or(|| modules::go::unnamed_import(self.view, file, name))
    }

    /// The top-level definition of `name` in any of these files.
    pub(super) fn defined_in(&mut self, files: Vec<FileId>, name: &str) -> Value<'v> {
        let mut found = Value::Missing;
        for file in files {
            let bindings = self.view.body(file).bound_by_name(FILE_SCOPE, name).iter();
            found = found.merge(self.agreed(
                file,
                bindings.filter(|it| matches!(it.target, Target::Def(_))),
                Space::ANY,
            ));
        }
        found
    }

    /// What the members of `owner` say of `name`, without its globs and bases.
    pub(super) fn declared_in(&mut self, owner: DefRef, name: &str, space: Space) -> Value<'v> {
        let Some(scope) = self.view.def(owner).members else {
            return Value::Missing;
        };
        let bindings = self.view.body(owner.file).bound_by_name(scope, name);
        let found = self.agreed(owner.file, bindings.iter(), space);
        self.unless_overridden(owner.file, scope, bindings, name, found)
    }

    /// What the module `owner` has imported or exported again with a glob.
    pub(super) fn globbed_into(&mut self, owner: DefRef, name: &str, space: Space) -> Value<'v> {
        let Some(scope) = self.view.def(owner).members else {
            return Value::Missing;
        };
        self.through_globs(owner.file, scope, name, space, |_| true, &mut Vec::new())
            .value
    }

    /// The one meaning of bindings that all hold at once, as under `if` and `else` or two `cfg`s.
    fn agreed<'b>(
        &mut self,
        file: FileId,
        bindings: impl Iterator<Item = &'b Binding>,
        space: Space,
    ) -> Value<'v> {
        let (mut found, mut is_conditional) = (Value::Missing, false);
        for binding in bindings.filter(|binding| binding.space.meets(space)) {
            is_conditional |= binding.is_conditional;
            found = match (found, self.target(file, binding, space)) {
                // They would clash if the import had anything in this namespace.
                (Value::Outside(_), own @ Value::Def(_))
                | (own @ Value::Def(_), Value::Outside(_))
                    if self.family == Family::Rust && !is_conditional =>
                {
                    own
                }
                (_, value) => found.merge(value),
            };
            if !self.may_step() {
                return Value::Unknown;
            }
        }
        found
    }

    fn target(&mut self, file: FileId, binding: &Binding, space: Space) -> Value<'v> {
        match binding.target {
            Target::Local(holds) => Value::Local(file, holds),
            Target::Def(def) => modules::canonical(self.view, DefRef { file, def }),
            Target::Import(source) => match self.evaluate(file, source, space) {
                // An import that leads nowhere still hides the name, unless it is for another namespace or for itself.
                Value::Missing if self.evaluate(file, source, Space::ANY) == Value::Missing => {
                    if self.is_open((file, source, space))
                        || self.is_open((file, source, Space::ANY))
                    {
                        Value::Missing
                    } else {
                        Value::Unknown
                    }
                }
                value => value,
            },
        }
    }

    /// In Python a later `import *` replaces a name.
    fn unless_overridden(
        &mut self,
        file: FileId,
        scope: ScopeId,
        bindings: &[Binding],
        name: &str,
        found: Value<'v>,
    ) -> Value<'v> {
        let Some(last) = bindings
            .last()
            .filter(|_| self.family == Family::Python && found != Value::Missing)
        else {
            return found;
        };
        let is_later = |glob: &Glob| match last.target {
            Target::Def(def) => glob.after > def,
            Target::Local(expr) | Target::Import(expr) => glob.source > expr,
        };
        let later = self.through_globs(file, scope, name, Space::ANY, is_later, &mut Vec::new());
        if later.is_open_ended {
            Value::Unknown
        } else {
            found.merge(later.value)
        }
    }

    fn through_globs(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: &str,
        space: Space,
        is_wanted: impl Fn(&Glob) -> bool,
        seen: &mut Vec<DefRef>,
    ) -> Globbed<'v> {
        let (view, body) = (self.view, self.view.body(file));
        let mut all = Globbed {
            value: Value::Missing,
            is_open_ended: false,
        };
        for glob in body
            .globs
            .iter()
            .filter(|glob| glob.scope == scope && is_wanted(glob))
        {
            if self.is_open((file, glob.source, Space::TYPE)) {
                continue;
            }
            self.open_globs += 1;
            let source = self.evaluate(file, glob.source, Space::TYPE);
            self.open_globs -= 1;
            let one = match source {
                _ if !self.may_step() => Globbed {
                    value: Value::Unknown,
                    is_open_ended: true,
                },
                Value::Def(source) if seen.contains(&source) => continue,
                Value::Def(source)
                    if matches!(view.def(source).kind, Kind::Module | Kind::Enum) =>
                {
                    seen.push(source);
                    self.taken_from(
                        source,
                        DefRef {
                            file,
                            def: body.scopes[scope as usize].def,
                        },
                        name,
                        space,
                        seen,
                    )
                }
                Value::Folder(_) => Globbed {
                    value: self.member(source, name, space, true),
                    is_open_ended: false,
                },
                _ => Globbed {
                    value: Value::Missing,
                    is_open_ended: true,
                },
            };
            // Elsewhere a clash between two globs is an error, and so cannot be what an unseen one does.
            let may_override =
                self.family == Family::Python && one.is_open_ended && all.value != Value::Missing;
            all.value = if may_override {
                Value::Unknown
            } else {
                all.value.merge(one.value)
            };
            all.is_open_ended |= one.is_open_ended;
        }
        all
    }

    /// What a glob in `importer` takes from `source`.
    fn taken_from(
        &mut self,
        source: DefRef,
        importer: DefRef,
        name: &str,
        space: Space,
        seen: &mut Vec<DefRef>,
    ) -> Globbed<'v> {
        let view = self.view;
        let Some(scope) = view.def(source).members else {
            return Globbed {
                value: Value::Missing,
                is_open_ended: false,
            };
        };
        let is_rust = self.family == Family::Rust;
        let is_inside = std::cell::LazyCell::new(|| {
            is_rust
                && modules::rust::ancestry(view, Value::Def(importer))
                    .any(|module| module == Value::Def(source))
        });
        let bindings = view.body(source.file).bound_by_name(scope, name);
        let value = self.agreed(
            source.file,
            bindings.iter().filter(|it| it.is_public || *is_inside),
            space,
        );
        if value != Value::Missing || bindings.iter().any(|it| it.space == space) {
            return Globbed {
                value,
                is_open_ended: false,
            };
        }
        let is_wanted: &dyn Fn(&Glob) -> bool = &|glob| glob.is_public || *is_inside;
        self.through_globs(source.file, scope, name, space, is_wanted, seen)
    }
}
