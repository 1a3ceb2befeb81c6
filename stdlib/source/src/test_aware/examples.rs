//! The inputs with which tests call a function, and the values that they expect.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::hard_coding::Callers;
use super::special_cases::special_cases;
use crate::findings::Parsed;
use crate::inline_tests::{code_nodes, inline_tests};
use crate::text::words;
use crate::tree::{Node, Tree};

/// A row or an assertion with more nodes than this holds more than one example.
const MAX_SIZE: usize = 250;
/// How many statements after a call may hold what it is expected to give.
const NEARBY: usize = 3;
const MAX_HELPERS: usize = 32;

/// A call whose arguments are written out.
pub(super) struct Call {
    pub(super) inputs: Vec<String>,
    pub(super) expected: Vec<String>,
}

/// A call whose arguments come from a table. Each row holds both inputs and expected values.
pub(super) struct TableTest {
    pub(super) arguments: usize,
    pub(super) rows: Rc<Vec<Vec<String>>>,
}

/// Examples by the name of the function that they call.
#[derive(Default)]
pub(super) struct Examples {
    pub(super) calls: HashMap<String, Vec<Call>>,
    pub(super) tables: HashMap<String, Vec<TableTest>>,
}

/// A test's helper, such as `assert_slug(title, wanted)`, that passes its arguments on.
struct Helper {
    name: String,
    /// The function that it calls, and with how many arguments.
    function: String,
    arguments: usize,
    /// The rows of its own file have been read.
    path: String,
}

impl Examples {
    /// Reads only the tests that name a function with special cases.
    pub(super) fn of(files: &[Parsed], tests: &[(String, String)]) -> Self {
        let mut wanted = HashSet::new();
        for file in files {
            let nodes = code_nodes(&file.new);
            let callers = Callers::of(&nodes);
            let mut seen = HashSet::new();
            for case in special_cases(&nodes) {
                if seen.insert(case.function.index) {
                    wanted.extend(callers.around(case.function).into_iter().map(Node::name));
                }
            }
        }
        let mut examples = Self::default();
        for file in files {
            examples.read("", &inline_tests(&file.new), &wanted);
        }
        let mut helpers = Vec::new();
        for (path, text) in tests {
            if words(text).any(|word| wanted.contains(word))
                && let Some(tree) = Tree::parse(path, text)
            {
                helpers.extend(examples.read(path, &[tree.root()], &wanted));
            }
        }
        helpers.truncate(MAX_HELPERS);
        for (path, text) in tests {
            examples.read_users_of(&helpers, path, text);
        }
        examples
    }

    /// The examples for a helper are in the files that use it.
    fn read_users_of(&mut self, helpers: &[Helper], path: &str, text: &str) {
        let mut used = Vec::from_iter(helpers);
        used.retain(|it| it.path != path && words(text).any(|word| word == it.name));
        if used.is_empty() {
            return;
        }
        let Some(tree) = Tree::parse(path, text) else {
            return;
        };
        let rows = Rc::new(rows(&[tree.root()]));
        for helper in used {
            let table = TableTest {
                arguments: helper.arguments,
                rows: Rc::clone(&rows),
            };
            let tables = self.tables.entry(helper.function.clone()).or_default();
            tables.push(table);
        }
    }

    fn read(&mut self, path: &str, tests: &[Node], wanted: &HashSet<&str>) -> Vec<Helper> {
        let mut helpers = Vec::new();
        let mut tabled = HashSet::new();
        for name in tests.iter().flat_map(|test| test.descendants()) {
            if !name.is_name() || !wanted.contains(name.text()) {
                continue;
            }
            let Some(list) = argument_list(name).filter(|list| list.size() <= MAX_SIZE) else {
                continue;
            };
            let call = call(list);
            self.calls
                .entry(name.text().to_owned())
                .or_default()
                .push(call);
            if list
                .descendants()
                .any(|node| node.is_name() && literal_value(node).is_none())
            {
                tabled.insert((name.text(), count_arguments(list)));
                helpers.extend(helper_around(list).map(|helper| Helper {
                    name: helper.to_owned(),
                    function: name.text().to_owned(),
                    arguments: count_arguments(list),
                    path: path.to_owned(),
                }));
            }
        }
        if tabled.is_empty() {
            return helpers;
        }
        let rows = Rc::new(rows(tests));
        for (name, arguments) in tabled {
            let rows = Rc::clone(&rows);
            self.tables
                .entry(name.to_owned())
                .or_default()
                .push(TableTest { arguments, rows });
        }
        helpers
    }
}

/// The name of the function whose parameters these arguments pass on, unless that is a test.
fn helper_around<'t>(list: Node<'t>) -> Option<&'t str> {
    let function = list.function()?;
    let name = function.name();
    let is_test = name.is_empty() || name.to_lowercase().starts_with("test");
    let passes_on = function.parameters().iter().any(|it| list.mentions(it));
    (passes_on && !is_test).then_some(name)
}

/// The parentheses after a name. Inside a Rust macro they are only a group of tokens.
fn argument_list(name: Node) -> Option<Node> {
    let list = name.next().or_else(|| name.parent()?.next())?;
    (list.is("argument_list arguments token_tree") && list.text().starts_with('(')).then_some(list)
}

fn count_arguments(list: Node) -> usize {
    let separates =
        |part: &Node| part.kind() == "," && part.next().is_some_and(|it| it.kind() != ")");
    list.parts().filter(separates).count() + 1
}

fn literal_value(name: Node) -> Option<Node> {
    name.value()
        .filter(|value| value.size() <= MAX_SIZE && value.is_constant())
}

/// The literals in a node outside `except`, with those of the constants that it names.
fn literals(node: Node, except: Option<Node>) -> Vec<String> {
    let mut literals = Vec::new();
    for token in node.tokens().take(MAX_SIZE) {
        if except.is_none_or(|except| !except.contains(token)) {
            literals.extend(literal_value(token).unwrap_or(token).literals());
        }
    }
    literals
}

fn call(list: Node) -> Call {
    let statement = list
        .ancestors()
        .find(|node| node.is_statement() || node.place() == "body");
    let statement = statement.unwrap_or(list);
    let mut inputs = literals(list, None);
    let mut expected = literals(statement, Some(list));
    // Where the result is kept in a variable, the assertion comes later.
    if list
        .ancestors()
        .take(4)
        .any(|node| node.assignment().is_some())
    {
        for later in statement.later().filter(|node| node.is_code()).take(NEARBY) {
            expected.extend(literals(later, None));
        }
    }
    // A method without arguments works on what its object was given.
    if list.first().is_none() {
        let receiver = statement
            .tokens()
            .take_while(|token| token.index < list.index);
        inputs.extend(receiver.take(MAX_SIZE).filter_map(Node::literal));
        for earlier in statement
            .earlier()
            .filter(|node| node.is_code())
            .take(NEARBY)
        {
            inputs.extend(earlier.tokens().take(MAX_SIZE).filter_map(Node::literal));
        }
    }
    Call { inputs, expected }
}

/// The literals of each group that could be a row of a table of tests.
fn rows(tests: &[Node]) -> Vec<Vec<String>> {
    let kinds = "tuple list array object dictionary pair literal_value keyed_element \
        tuple_expression array_expression struct_expression token_tree argument_list arguments";
    let mut rows = Vec::new();
    for node in tests.iter().flat_map(|test| test.descendants()) {
        if node.size() > 3 && node.size() <= MAX_SIZE && node.is(kinds) {
            // A group of rows would pair one row's input with another's result.
            let is_table =
                node.children().count() > 2 && node.children().all(|it| it.literals().len() > 1);
            let row = node.literals();
            if row.len() > 1 && !is_table {
                rows.push(row);
            }
        }
    }
    rows
}
