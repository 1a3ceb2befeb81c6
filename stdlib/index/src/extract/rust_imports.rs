//! Rust's `use` trees, and the names that they bind.

use super::builder::{Walker, spelled};
use super::rust::Rust;
use super::syntax::Node;
use crate::facts::*;

impl<'t> Rust<'t> {
    /// One branch of a `use` tree, below `prefix`.
    pub(super) fn import(
        &mut self,
        node: Option<Node<'t>>,
        prefix: Option<ExprId>,
        is_public: bool,
    ) {
        let Some(node) = node else { return };
        self.deeper(node, |walker| {
            match node.kind() {
                "use_list" => node
                    .children()
                    .for_each(|branch| walker.import(Some(branch), prefix, is_public)),
                "scoped_use_list" => {
                    let prefix = node
                        .field("path")
                        .map(|path| walker.imported(path, prefix, Space::TYPE))
                        .or(prefix);
                    walker.import(node.field("list"), prefix, is_public);
                }
                "use_wildcard" => {
                    let source = node
                        .first()
                        .map(|path| walker.imported(path, prefix, Space::TYPE))
                        .or(prefix);
                    walker
                        .b
                        .glob(walker.b.scope, source.unwrap_or(UNKNOWN), is_public);
                }
                "self" => {
                    if let Some(name) = prefix.and_then(|prefix| walker.b.body.last_name(prefix)) {
                        let target = Target::Import(prefix.unwrap_or(UNKNOWN));
                        let binding = walker.b.bind(walker.b.scope, "self", Space::TYPE, target);
                        (binding.name, binding.is_public) = (name, is_public);
                    }
                }
                _ => {
                    let path = node
                        .field("path")
                        .filter(|_| node.kind() == "use_as_clause")
                        .unwrap_or(node);
                    let source = walker.imported(path, prefix, Space::ANY);
                    walker.bind_import(
                        node,
                        node.field("alias").or(node.field("name")).unwrap_or(node),
                        source,
                        is_public,
                    );
                }
            }
            UNKNOWN
        });
    }

    fn imported(&mut self, path: Node<'t>, prefix: Option<ExprId>, space: Space) -> ExprId {
        let Some(prefix) = prefix else {
            return self.path(path, space, Role::Mention);
        };
        self.deeper(path, |walker| {
            let of = path.field("path").map_or(prefix, |outer| {
                walker.imported(outer, Some(prefix), Space::TYPE)
            });
            let name = path.field("name").unwrap_or(path);
            match name.kind() {
                "self" => of,
                "super" => walker.b.wrap(Expr::Super, of),
                _ => walker.b.access(of, name, space, Role::Mention, true),
            }
        })
    }

    pub(super) fn bind_import(
        &mut self,
        node: Node<'t>,
        name: Node<'t>,
        source: ExprId,
        is_public: bool,
    ) {
        if name.place() == "alias" && name.text() != "_" {
            self.b.describe(Kind::Alias, spelled(name), node);
        }
        self.b
            .bind(
                self.b.scope,
                spelled(name),
                Space::ANY,
                Target::Import(source),
            )
            .is_public = is_public;
    }
}
