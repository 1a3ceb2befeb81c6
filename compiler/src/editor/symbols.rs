//! The places in a structural hint that only the code index, which the caller has, can say more about.

use super::Editor;
use crate::lower::{Kind, SYMBOL_KINDS};
use crate::{Check, Span, StructuralCheck, Symbol, SymbolKind};

/// A symbol's name that is being typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolSlot {
    /// `None` for the path of a count.
    pub kind: Option<SymbolKind>,
    /// It ends at the cursor.
    pub typed: Span,
    /// Whether `in FILE` is there already.
    pub has_file: bool,
}

impl<'a> Editor<'a> {
    pub fn symbol_slot(&self, offset: usize) -> Option<SymbolSlot> {
        let (Some(hint @ (Kind::Symbol | Kind::References | Kind::Callers)), payload) =
            self.open_hint(self.line_up_to(offset))?
        else {
            return None;
        };
        let payload = payload.of(self.source.text());
        let clause = payload.rsplit(" within ").next().unwrap_or(payload);
        let (kind, name) = match clause.split_once(' ') {
            Some((word, name)) => (
                Some(
                    SYMBOL_KINDS
                        .iter()
                        .find(|(it, _)| it.eq_ignore_ascii_case(word))?
                        .1,
                ),
                name,
            ),
            None if hint != Kind::Symbol && clause == payload && !clause.is_empty() => {
                (None, clause)
            }
            None => return None,
        };
        let after = self.source.text()[offset..]
            .trim_start_matches(|c: char| !c.is_whitespace() && c != ']');
        let typed = Span::new(offset - name.len(), offset);
        (!name.contains(' ')).then(|| SymbolSlot {
            kind,
            typed,
            has_file: after.starts_with(" in "),
        })
    }

    pub fn structural_at(&self, offset: usize) -> Option<&'a StructuralCheck> {
        match &self.hint_at(offset)?.0.check {
            Check::Structural(check) => Some(check),
            _ => None,
        }
    }

    /// The symbol that the hint at `offset` names; of two, the one that was last begun.
    pub fn symbol_at(&self, offset: usize) -> Option<&'a Symbol> {
        let is_in_scope =
            self.source.text()[self.hint_at(offset)?.1.start..offset].contains(" within ");
        match self.structural_at(offset)? {
            StructuralCheck::Within { scope, .. } if is_in_scope => Some(scope),
            StructuralCheck::Defines(target) | StructuralCheck::Within { target, .. } => {
                Some(target)
            }
            StructuralCheck::Count { .. } => None,
        }
    }
}
