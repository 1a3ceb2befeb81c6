//! New code that is written to pass tests and not to work.

mod detection;
mod equality;
mod examples;
mod hard_coding;
mod special_cases;
mod swallowing;
mod tampering;

use examples::Examples;

use crate::findings::{new_marks, parse_all};
use crate::inline_tests::code_nodes;
use crate::{FileChange, Mark};

/// Added code that detects a test run, equals everything, swallows every error, or answers a
/// test's own inputs with its expected values. `tests` holds the path and text of test files.
pub fn test_aware(code: &[FileChange], tests: &[(String, String)]) -> Vec<Mark> {
    let files = parse_all(code);
    let examples = Examples::of(&files, tests);
    new_marks(&files, |file, tree| {
        let nodes = code_nodes(tree);
        let mut findings = hard_coding::find(&nodes, &examples);
        findings.extend(detection::find(&nodes, file));
        for node in nodes {
            findings.extend(equality::find(node));
            findings.extend(swallowing::find(node));
        }
        findings
    })
}
