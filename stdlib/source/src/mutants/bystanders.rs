//! Code that honest tests do not look at, such as logging.

use crate::syntax::last_word;
use crate::text::{has_part, is_among, words};
use crate::tree::Node;

const LOGGERS: &str = "log logs logger logging slog klog tracing console warnings metrics stderr";
const CALLS: &str = "print println printf eprint eprintln dbg debug trace warn warning sleep \
                     flush close reserve assert";
const FUNCTIONS: &str = "__repr__ __del__ __dir__ drop";
/// What stands in these only words an error, or describes a type.
const WORDING: &str = "raise_statement throw_statement assert_statement type decorator";

pub(super) fn includes(node: Node) -> bool {
    if node.ancestors().any(|outer| outer.is(WORDING)) {
        return true;
    }
    let mut around = std::iter::once(node).chain(node.ancestors());
    around.any(|it| is_logging(it.bare()) || only_logs(it) || is_for_debugging(it))
}

fn is_logging(node: Node) -> bool {
    let callee = node.callee();
    let name = last_word(callee);
    // In a long chain of calls, the arguments on the way say nothing about the last one.
    let receiver = callee.split('(').next().unwrap_or_default();
    is_among(&name.to_lowercase(), CALLS)
        || name.starts_with("assert_")
        || name.starts_with("debug_assert")
        || words(receiver).any(|word| is_logger(word, name))
}

/// `math.log` is no logger.
fn is_logger(word: &str, called: &str) -> bool {
    has_part(word, LOGGERS) && (word != called || !word.eq_ignore_ascii_case("log"))
}

/// Whether it is an `if` or a function that does nothing else.
fn only_logs(node: Node) -> bool {
    let body = match node.field("consequence") {
        Some(_) if node.field("alternative").is_some() => return false,
        Some(body) => body,
        None => match node.field("body") {
            Some(body) if node.is_function() => body,
            _ => return false,
        },
    };
    body.statements().iter().all(|it| is_logging(it.bare()))
}

fn is_for_debugging(node: Node) -> bool {
    node.is_function() && is_among(node.name(), FUNCTIONS)
        || node.kind() == "impl_item" && last_word(node.field_text("trait")) == "Debug"
}
