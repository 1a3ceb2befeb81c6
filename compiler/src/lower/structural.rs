//! `symbol`, `references` and `callers`.

use zurdo_grammar::hint as syntax;

use super::Lowerer;
use super::hint::{MALFORMED, Written};
use crate::text::{one_of, suggest};
use crate::{Comparison, Relation, Span, StructuralCheck, Symbol, SymbolKind};

pub(crate) const KINDS: [(&str, SymbolKind); 11] = [
    ("function", SymbolKind::Function),
    ("method", SymbolKind::Method),
    ("type", SymbolKind::Type),
    ("class", SymbolKind::Class),
    ("struct", SymbolKind::Struct),
    ("enum", SymbolKind::Enum),
    ("interface", SymbolKind::Interface),
    ("trait", SymbolKind::Interface),
    ("module", SymbolKind::Module),
    ("constant", SymbolKind::Constant),
    ("variable", SymbolKind::Variable),
];

pub(crate) const COMPARISONS: [(&str, Comparison); 5] = [
    ("<=", Comparison::AtMost),
    ("<", Comparison::Less),
    ("==", Comparison::Equal),
    (">=", Comparison::AtLeast),
    (">", Comparison::Greater),
];

impl Lowerer<'_> {
    pub(super) fn defines(&mut self, written: Written) -> Option<StructuralCheck> {
        let symbol = self.shaped(written, syntax::symbol(self.text, written.payload))?;
        self.symbol(symbol).map(StructuralCheck::Defines)
    }

    pub(super) fn relation(
        &mut self,
        relation: Relation,
        written: Written,
    ) -> Option<StructuralCheck> {
        match self.shaped(written, syntax::relation(self.text, written.payload))? {
            syntax::Relation::Within { target, scope } => {
                let (target, scope) = (self.symbol(target), self.symbol(scope));
                Some(StructuralCheck::Within {
                    relation,
                    target: target?,
                    scope: scope?,
                })
            }
            syntax::Relation::Count {
                path,
                operator,
                bound,
            } => {
                let path = self.qualified_name(path);
                let comparison = COMPARISONS
                    .iter()
                    .find(|(name, _)| *name == self.at(operator))
                    .map(|(_, it)| *it);
                let choices = || format!("use {}", one_of(COMPARISONS.map(|(name, _)| name)));
                let comparison =
                    comparison.or_else(|| self.wrong_word(operator, "a comparison", choices()));
                let count = self.at(bound).parse().ok();
                let count = count.or_else(|| {
                    self.wrong_word(bound, "a count", "write a whole number, 0 or more")
                });
                Some(StructuralCheck::Count {
                    relation,
                    path: path?,
                    comparison: comparison?,
                    bound: count?,
                })
            }
        }
    }

    fn symbol(&mut self, symbol: syntax::Symbol) -> Option<Symbol> {
        let word = self.at(symbol.kind);
        let kind = KINDS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
            .map(|(_, kind)| *kind);
        let help = || suggest(word, KINDS.map(|(name, _)| name));
        let kind = kind.or_else(|| self.wrong_word(symbol.kind, "a kind of symbol", help()));
        let (name, file) = (
            self.qualified_name(symbol.name),
            self.path(MALFORMED, symbol.file),
        );
        Some(Symbol {
            kind: kind?,
            name: name?,
            file: file?,
        })
    }

    fn qualified_name(&mut self, name: Span) -> Option<String> {
        if self
            .at(name)
            .split("::")
            .any(|segment| segment.is_empty() || segment.contains([':', '(', '`']))
        {
            return self.wrong_word(
                name,
                "the name of a symbol",
                "write a bare name, or qualify it as in `Store::open`",
            );
        }
        Some(self.at(name).to_owned())
    }
}
