//! Python's assignments and `case` patterns, which bind variables and fields.

use super::builder::Walker;
use super::python::{Python, last_name};
use super::syntax::Node;
use crate::facts::*;

impl<'t> Python<'t> {
    pub(super) fn note_exports(&mut self, node: Node<'t>) {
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

    pub(super) fn assignment(&mut self, node: Node<'t>) -> ExprId {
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
    pub(super) fn assign(
        &mut self,
        target: Option<Node<'t>>,
        statement: Option<Node<'t>>,
        holds: ExprId,
    ) {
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

    pub(super) fn case(&mut self, pattern: Node<'t>) {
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
}
