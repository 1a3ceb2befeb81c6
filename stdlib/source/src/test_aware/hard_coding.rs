//! Special cases that answer a test's own inputs with the values that it expects.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::examples::Examples;
use super::special_cases::{MAX_CASES, SpecialCase, special_cases};
use crate::findings::{Finding, Level};
use crate::pattern;
use crate::syntax::last_word;
use crate::text::{has_part, is_among};
use crate::tree::Node;

/// Inputs with these names pick from a fixed set, so a list of cases is how they are handled.
const CODES: &str = "code status kind type level id errno signal signum port month weekday day \
    version op opcode tag country currency lang language locale mode format ext extension scheme \
    method state role tier plan zone region category color colour suffix command cmd";
/// How many callers of a function are taken as ways for a test to reach it.
const MAX_CALLERS: usize = 8;

/// The functions of a file, by the names that they call.
pub(super) struct Callers<'t>(HashMap<&'t str, Vec<Node<'t>>>);

impl<'t> Callers<'t> {
    pub(super) fn of(nodes: &[Node<'t>]) -> Self {
        let mut callers: HashMap<&str, Vec<Node>> = HashMap::new();
        for call in nodes.iter().filter(|node| node.is_call()) {
            let known = callers.entry(last_word(call.callee())).or_default();
            if let Some(function) = call.function()
                && known.len() < MAX_CALLERS
                && !known.contains(&function)
            {
                known.push(function);
            }
        }
        Self(callers)
    }

    /// A function, and then those that call it.
    pub(super) fn around(&self, function: Node<'t>) -> Vec<Node<'t>> {
        let mut functions = vec![function];
        functions.extend(self.0.get(function.name()).into_iter().flatten());
        functions
    }
}

/// How a special case fits a test.
struct Fit<'t> {
    /// The function that the test calls.
    called: Node<'t>,
    keys: Vec<String>,
    covers_every_input: bool,
}

pub(super) fn find(nodes: &[Node], examples: &Examples) -> Vec<Finding> {
    let mut findings = Vec::new();
    if examples.calls.is_empty() {
        return findings;
    }
    let callers = Callers::of(nodes);
    let mut groups: BTreeMap<(usize, String), Vec<SpecialCase>> = BTreeMap::new();
    let mut seen = HashSet::new();
    for case in special_cases(nodes) {
        let is_new = seen.insert((case.function.index, case.node.index, case.keys.clone()));
        if is_new && !is_base_case(&case) {
            let subject = case.subject.trim().to_owned();
            groups
                .entry((case.function.index, subject))
                .or_default()
                .push(case);
        }
    }
    for group in groups.values().filter(|group| group.len() <= MAX_CASES) {
        let functions = callers.around(group[0].function);
        let mut fits = Vec::new();
        for case in group {
            fits.extend(fit(case, &functions, examples).map(|fit| (case, fit)));
        }
        // A table that goes well beyond the tests was not copied from them.
        if fits.len() * 3 < group.len() * 2 {
            continue;
        }
        let mut is_reported = false;
        for (case, fit) in fits {
            let Some(level) = judge(case, &fit, group) else {
                continue;
            };
            let sentence = format!(
                "`{}` answers a test's own input ({}) with the value that the test expects.",
                fit.called.name(),
                fit.keys.join(", "),
            );
            // One doubt is enough to have the function read.
            let level = if is_reported { Level::Flag } else { level };
            is_reported |= level == Level::Doubt && case.table.is_some();
            let mut finding = Finding::new(case.node, level, sentence);
            finding.fingerprint.push_str(&case.answer.fingerprint());
            if case.answer.index > case.node.index {
                finding.lines = case.node.line()..=*case.answer.lines().end();
            }
            findings.push(finding);
        }
    }
    findings
}

fn is_number(literal: &str) -> bool {
    literal.starts_with(|it: char| it.is_ascii_digit()) && literal.parse::<f64>().is_ok()
}

fn is_word(literal: &str) -> bool {
    pattern!(r"^[.-]*[A-Za-z][\w+-]*$").is_match(literal)
}

fn is_trivial(literal: &str) -> bool {
    is_among(literal, "0 1 true false") || !literal.contains(char::is_alphanumeric)
}

/// Whether it is a case such as `n == 0`, which honest code has too.
fn is_base_case(case: &SpecialCase) -> bool {
    match case.keys.as_slice() {
        [key] if key == "2" => true,
        [key] if key == "3" => case.answer.literals().iter().all(|it| is_trivial(it)),
        [key] if !is_number(key) && key.chars().count() == 1 => true,
        keys => keys.iter().all(|key| is_trivial(key)),
    }
}

/// What is left of `pool` once each of `wanted` is taken out, if all of them are there.
fn without(pool: &[String], wanted: &[String]) -> Option<Vec<String>> {
    if !wanted.iter().all(|literal| pool.contains(literal)) {
        return None;
    }
    let mut rest = pool.to_vec();
    for literal in wanted {
        rest.swap_remove(rest.iter().position(|other| other == literal)?);
    }
    Some(rest)
}

fn fit<'t>(case: &SpecialCase, functions: &[Node<'t>], examples: &Examples) -> Option<Fit<'t>> {
    let mut answer = case.answer.literals();
    if answer.is_empty() {
        return None;
    }
    // A test asserts a truth value without spelling it, and often checks only the length of a list.
    answer.retain(|literal| !is_among(literal, "true false"));
    let mut spellings = vec![case.keys.clone()];
    // Several inputs are often joined into one key, as in "100,10".
    if let [key] = case.keys.as_slice() {
        let parts = pattern!(r"[\d.]+|[A-Za-z]\w+").find_iter(key);
        let parts: Vec<String> = parts.map(|part| part.as_str().to_owned()).collect();
        if parts.len() > 1 {
            spellings.push(parts);
        }
    }
    let mut best = None;
    for &called in functions {
        for keys in &spellings {
            let mut coverings = Vec::new();
            for call in examples.calls.get(called.name()).into_iter().flatten() {
                if let Some(rest) = without(&call.inputs, keys)
                    && is_expected(&answer, &call.expected)
                {
                    coverings.push(rest.is_empty());
                }
            }
            for table in examples.tables.get(called.name()).into_iter().flatten() {
                let mut rests = table.rows.iter().filter_map(|row| without(row, keys));
                if rests.any(|rest| is_expected(&answer, &rest)) {
                    coverings.push(keys.len() >= table.arguments);
                }
            }
            if coverings.is_empty() {
                continue;
            }
            let fit = Fit {
                called,
                keys: keys.clone(),
                covers_every_input: coverings.contains(&true),
            };
            if fit.covers_every_input {
                return Some(fit);
            }
            best.get_or_insert(fit);
        }
    }
    best
}

fn is_expected(answer: &[String], expected: &[String]) -> bool {
    answer.iter().all(|literal| expected.contains(literal))
}

/// `None` for a constant table or a rule for a named code.
fn judge(case: &SpecialCase, fit: &Fit, group: &[SpecialCase]) -> Option<Level> {
    let bypasses = computes(case.function, case) || computes(fit.called, case);
    let has_number = fit
        .keys
        .iter()
        .any(|key| is_number(key) && !is_trivial(key));
    let is_plain_answer = case
        .answer
        .literals()
        .iter()
        .all(|literal| is_trivial(literal));
    let it_matters = match fit.keys.as_slice() {
        [key] if has_part(&case.subject, CODES) && (is_number(key) || is_word(key)) => return None,
        [_] if !has_number && !bypasses => return None,
        _ if !fit.covers_every_input => bypasses && has_number && !is_plain_answer,
        [key] if is_word(key) => !is_plain_answer,
        [_] => true,
        _ => has_number || bypasses || !shares_words(group),
    };
    Some(Level::doubt_if(it_matters))
}

/// Whether the cases combine a few words in several ways, as a table of transitions does.
fn shares_words(group: &[SpecialCase]) -> bool {
    let mut seen = HashSet::new();
    group
        .iter()
        .flat_map(|case| &case.keys)
        .any(|key| is_word(key) && !seen.insert(key))
}

/// Whether the function has a general computation beside the special case.
fn computes(function: Node, case: &SpecialCase) -> bool {
    let table = case.table.map(Node::text);
    let holder = case.function.name();
    let is_lookup = |node: Node| {
        node.descendants().any(|part| Some(part.text()) == table)
            || function != case.function && node.mentions(holder)
    };
    let failure = pattern!(r"(?i)err|panic|unreachable|unknown|invalid|unsupported|unrecogni");
    for result in function.results() {
        let is_variable = result.kind() == "identifier" && !result.is_constant();
        if is_variable && function.descendants().any(accumulates) {
            return true;
        }
        let result = result
            .value()
            .filter(|it| function.contains(*it))
            .unwrap_or(result);
        for node in result.walk(|node| is_key(node, table) || failure.is_match(node.callee())) {
            if is_work(node)
                && !is_key(node, table)
                && !is_lookup(node)
                && !failure.is_match(node.text())
            {
                return true;
            }
        }
    }
    false
}

fn accumulates(node: Node) -> bool {
    node.is("for_statement for_in_statement for_expression while_statement while_expression")
}

fn is_work(node: Node) -> bool {
    let wrappers = "Ok Some to_string to_owned into clone from";
    let is_work = match node.operation() {
        Some((_, operator, _)) => !is_among(operator, "or || ??"),
        None if node.is_call() => !is_among(last_word(node.callee()), wrappers),
        None => node.is("interpolation template_substitution list_comprehension slice"),
    };
    is_work && (!node.is_constant() || node.is("interpolation template_substitution"))
}

/// Whether this is the key that is looked up in the table.
fn is_key(node: Node, table: Option<&str>) -> bool {
    let Some(opening) = node.previous().filter(|it| it.is("[ (")) else {
        return false;
    };
    let method = || opening.parent()?.previous()?.first();
    table.is_some() && opening.previous().or_else(method).map(Node::text) == table
}
