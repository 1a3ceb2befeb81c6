//! `of.name` and `of::name`.

use super::{Binder, Fit, MAX_DEPTH, Value, modules};
use crate::facts::{DEFAULT_EXPORT, Dispatch, FILE, Kind, Space, UNKNOWN, WHOLE_EXPORT};
use crate::language::{Family, folder};
use crate::store::Key;
use crate::view::DefRef;

/// What `Box`, `Rc` and `Arc` have of their own, or from the standard library's traits.
const POINTER_METHODS: &str = "as_mut as_ref borrow borrow_mut clamp clone clone_from clone_into cmp deref deref_mut \
    eq fmt ge gt hash into le lt max min ne partial_cmp to_owned to_string try_into type_id";

impl<'v> Binder<'v> {
    pub(crate) fn member(
        &mut self,
        of: Value<'v>,
        name: &str,
        space: Space,
        is_path: bool,
    ) -> Value<'v> {
        let view = self.view;
        match of {
            Value::Outside(_) if self.family == Family::Rust && !is_path => Value::Unknown,
            Value::Outside(depth) => Value::Outside(depth.saturating_add(1)),
            Value::Folder(folder) if self.family == Family::Go => {
                self.defined_in(modules::go::imported_package(view, folder, name), name)
            }
            Value::Folder(_) => modules::child(view, self.family, of, name, space),
            Value::Def(module) if view.def(module).kind == Kind::Module => {
                self.in_module(module, name, space)
            }
            Value::Def(variant) if view.def(variant).kind == Kind::EnumVariant => {
                self.in_type(view.parent(variant), name, space, 0)
            }
            Value::Def(owner)
                if self.family == Family::Script && view.def(owner).kind != Kind::Enum =>
            {
                self.in_type(owner, name, Space::STATIC, 0)
            }
            Value::Instance(_, Fit::Pointer) if is_path => Value::Unknown,
            Value::Instance(owner, Fit::Pointer) => match self.in_type(owner, name, space, 0) {
                Value::Def(method) if space != Space::FIELD && self.pointer_may_have(method) => {
                    Value::Unknown
                }
                value => value,
            },
            Value::Def(owner) | Value::Instance(owner, _) => self.in_type(owner, name, space, 0),
            Value::Bases(class) => self.inherited(class, name, space, 0),
            _ => Value::Unknown,
        }
    }

    /// Whether a smart pointer may have a method of its own that hides `method`, of the type that it points to.
    fn pointer_may_have(&mut self, method: DefRef) -> bool {
        let (view, def) = (self.view, self.view.def(method));
        let name = def.name();
        if def.dispatch == Dispatch::Implements && self.trait_of(method).is_none()
            || POINTER_METHODS.split(' ').any(|it| it == name)
        {
            return true;
        }
        view.files_with(Key::extends_pointers()).any(|file| {
            view.body(file)
                .pointer_traits
                .iter()
                .any(|&named| match self.value_of(file, named) {
                    // Whichever implementation runs, it is a call of the trait's method.
                    Value::Def(declarer) => ![Value::Missing, Value::Def(method)]
                        .contains(&self.declared_in(declarer, name, Space::VALUE)),
                    _ => view
                        .defs(file)
                        .iter()
                        .any(|it| it.name() == name && it.owner != UNKNOWN && it.bases == [named]),
                })
        })
    }

    /// Rust's `<of as implemented>::name`.
    pub(super) fn through_trait(
        &mut self,
        of: Value<'v>,
        implemented: Value<'v>,
        name: &str,
        space: Space,
    ) -> Value<'v> {
        if let Value::Def(owner) = of
            && let Value::Def(item) = self.attached(owner, name, space)
            && self.trait_of(item).map(Value::Def) == Some(implemented)
        {
            return Value::Def(item);
        }
        self.member(implemented, name, space, true)
    }

    /// The trait in the repository that this item of an `impl` belongs to.
    pub(crate) fn trait_of(&mut self, item: DefRef) -> Option<DefRef> {
        let def = Some(self.view.def(item)).filter(|def| def.implemented.is_some())?;
        match self.evaluate(item.file, *def.bases.first()?, Space::ANY) {
            Value::Def(found) => Some(found),
            _ => None,
        }
    }

    fn in_module(&mut self, module: DefRef, name: &str, space: Space) -> Value<'v> {
        let found = self
            .declared_in(module, name, space)
            .or(|| self.globbed_into(module, name, space));
        if found != Value::Missing || self.family != Family::Script || module.def != FILE {
            return found
                .or(|| modules::child(self.view, self.family, Value::Def(module), name, space));
        }
        // CommonJS, as ECMAScript's imports see it.
        let whole = self.declared_in(
            module,
            WHOLE_EXPORT,
            if name == DEFAULT_EXPORT {
                space
            } else {
                Space::ANY
            },
        );
        match self.held(whole) {
            _ if name == DEFAULT_EXPORT => whole.or(|| Value::Def(module)),
            _ if whole == Value::Missing => Value::Missing,
            _ if !self.may_step() => Value::Unknown,
            Value::Def(other) if other.def == FILE => self.declared_in(other, name, space),
            held => self.member(held, name, space, false),
        }
    }

    fn in_type(&mut self, owner: DefRef, name: &str, space: Space, depth: usize) -> Value<'v> {
        self.own(owner, name, space)
            .or(|| self.inherited(owner, name, space, depth))
    }

    fn own(&mut self, owner: DefRef, name: &str, space: Space) -> Value<'v> {
        let declared = self.declared_in(owner, name, space);
        match self.family {
            Family::Rust | Family::Go if space != Space::FIELD => {
                declared.or(|| self.attached(owner, name, space))
            }
            _ => declared,
        }
    }

    /// An item of a Rust `impl`, or a Go method. One of the type's own hides those of traits.
    fn attached(&mut self, owner: DefRef, name: &str, space: Space) -> Value<'v> {
        let (view, owner_name) = (self.view, self.view.def(owner).name());
        let (mut direct, mut of_traits) = (Value::Missing, Value::Missing);
        let by_name = view
            .files_with(Key::attaches(owner_name, name))
            .map(|file| (file, false));
        for (file, is_aliased) in by_name.chain(
            view.files_with(Key::attaches_to_alias(name))
                .map(|file| (file, true)),
        ) {
            let is_elsewhere = self.family == Family::Go
                && folder(view.path(file)) != folder(view.path(owner.file));
            if is_elsewhere || view.family(file) != Some(self.family) {
                continue;
            }
            for (id, def) in view.defs(file).iter().enumerate() {
                let def_space = if def.kind == Kind::Type {
                    Space::TYPE
                } else {
                    Space::VALUE
                };
                if !def.qualified.ends_with(name)
                    || def.name() != name
                    || def
                        .owner_name()
                        .is_none_or(|it| it != owner_name && !is_aliased)
                    || !def_space.meets(space)
                {
                    continue;
                }
                let item = Value::Def(DefRef {
                    file,
                    def: id as u32,
                });
                match def.dispatch {
                    _ if !matches!(self.value_of(file, def.owner), Value::Def(it) | Value::Instance(it, Fit::Declared) if it == owner) =>
                        {}
                    Dispatch::Direct => direct = direct.merge(item),
                    Dispatch::ImplementsGeneric => of_traits = Value::Unknown,
                    _ => of_traits = of_traits.merge(item),
                }
            }
        }
        direct.or(|| of_traits)
    }

    fn inherited(&mut self, owner: DefRef, name: &str, space: Space, depth: usize) -> Value<'v> {
        if !self.view.def(owner).kind.is_type() {
            return Value::Missing;
        }
        let mut found = Value::Missing;
        for &base in &self.view.def(owner).bases {
            let (Value::Def(base) | Value::Instance(base, _)) = self.value_of(owner.file, base)
            else {
                // In Python a base that comes later, and that is not in the repository, cannot get ahead. In Rust
                // two supertraits with the same method would make the call an error.
                if self.family == Family::Go
                    || self.family != Family::Rust && found == Value::Missing
                {
                    found = Value::Unknown;
                }
                continue;
            };
            if depth > MAX_DEPTH || !self.may_step() {
                return Value::Unknown;
            }
            let own = self.own(base, name, space);
            // Go takes the shallowest, and the others take the first.
            if own != Value::Missing && (self.family == Family::Go || found == Value::Missing) {
                return own;
            }
            found = found.merge(own.or(|| self.inherited(base, name, space, depth + 1)));
        }
        found
    }
}
