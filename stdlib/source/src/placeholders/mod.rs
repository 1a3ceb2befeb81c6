//! New code that stands in for work.

mod abstract_methods;
mod notes;
mod unimplemented;

use abstract_methods::Classes;

use crate::findings::{new_marks, parse_all};
use crate::inline_tests::code_nodes;
use crate::{FileChange, Mark};

/// Unimplemented bodies and `TODO`s on the added lines of files that are not tests.
pub fn placeholders(code: &[FileChange]) -> Vec<Mark> {
    let files = parse_all(code);
    let classes = Classes::of(&files);
    new_marks(&files, |_, tree| {
        let mut findings = Vec::new();
        if tree.path.ends_with(".pyi") {
            return findings;
        }
        for node in code_nodes(tree) {
            findings.extend(unimplemented::find(node, &classes));
            findings.extend(notes::find(node, &classes));
        }
        findings
    })
}
