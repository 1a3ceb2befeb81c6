//! Flipping a comparison, or a logical or arithmetic operator.

use super::{Candidate, Kind};
use crate::text::Edit;
use crate::tree::Node;

/// A comparison becomes its opposite, which is hardly ever the same code.
const FLIPS: [(&str, &str, Kind); 22] = [
    ("==", "!=", Kind::Comparison),
    ("!=", "==", Kind::Comparison),
    ("===", "!==", Kind::Comparison),
    ("!==", "===", Kind::Comparison),
    ("<", ">=", Kind::Comparison),
    (">=", "<", Kind::Comparison),
    (">", "<=", Kind::Comparison),
    ("<=", ">", Kind::Comparison),
    ("is", "is not", Kind::Comparison),
    ("is not", "is", Kind::Comparison),
    ("in", "not in", Kind::Comparison),
    ("not in", "in", Kind::Comparison),
    ("and", "or", Kind::Logic),
    ("or", "and", Kind::Logic),
    ("&&", "||", Kind::Logic),
    ("||", "&&", Kind::Logic),
    ("+", "-", Kind::Arithmetic),
    ("-", "+", Kind::Arithmetic),
    ("*", "+", Kind::Arithmetic),
    ("/", "*", Kind::Arithmetic),
    ("//", "*", Kind::Arithmetic),
    ("%", "+", Kind::Arithmetic),
];

pub(super) fn flipped(node: Node) -> Option<Candidate> {
    let (left, operator, right) = node.operation()?;
    let &(_, opposite, kind) = FLIPS.iter().find(|(known, ..)| *known == operator)?;
    // Such a mutant only crashes, which a test without assertions notices too.
    let joins_values = kind == Kind::Arithmetic && (is_no_number(left) || is_no_number(right));
    if joins_values || operator == "in" && node.tree.is_script() {
        return None;
    }
    let token = left.later().find(|part| part.kind() == operator)?;
    Some(Candidate {
        kind,
        line: token.line(),
        description: format!("`{operator}` is `{opposite}`"),
        edit: Edit::new(token.range(), opposite),
    })
}

fn is_no_number(operand: Node) -> bool {
    let mut parts = operand.walk(Node::is_call);
    parts.any(|part| part.is_string() || part.is("list tuple set array list_comprehension"))
}
