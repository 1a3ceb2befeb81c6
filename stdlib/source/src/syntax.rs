//! Functions, blocks, calls and variables, in the same terms for every language.

use std::collections::HashMap;

use zurdo_index::Language;

use crate::text::{squeezed, words};
use crate::tree::{Node, Tree};

/// How many earlier bindings of a name are tried before it counts as unknown.
const MAX_BINDINGS: usize = 32;

impl<'t> Node<'t> {
    pub(crate) fn is_function(self) -> bool {
        let is_function = matches!(
            self.kind(),
            "function_definition"
                | "function_item"
                | "function_declaration"
                | "method_declaration"
                | "method_definition"
                | "function_expression"
                | "arrow_function"
                | "generator_function"
                | "generator_function_declaration"
                | "func_literal"
                | "closure_expression"
                | "lambda"
        );
        is_function && self.is_code()
    }

    pub(crate) fn is_class(self) -> bool {
        let is_class = matches!(
            self.kind(),
            "class_definition"
                | "class_declaration"
                | "abstract_class_declaration"
                | "class"
                | "impl_item"
                | "trait_item"
        );
        is_class && self.is_code()
    }

    pub(crate) fn is_block(self) -> bool {
        matches!(self.kind(), "block" | "statement_block") || self.is_case()
    }

    /// A case of a `switch`, which holds its statements without a block.
    pub(crate) fn is_case(self) -> bool {
        matches!(
            self.kind(),
            "switch_case" | "switch_default" | "expression_case" | "default_case" | "type_case"
        )
    }

    pub(crate) fn is_call(self) -> bool {
        matches!(
            self.kind(),
            "call" | "call_expression" | "new_expression" | "macro_invocation"
        )
    }

    pub(crate) fn is_name(self) -> bool {
        self.kind().ends_with("identifier") && self.size() == 1
    }

    pub(crate) fn is_return(self) -> bool {
        matches!(self.kind(), "return_statement" | "return_expression")
    }

    /// Whether it stands directly in a block or at the top of the file.
    pub(crate) fn is_statement(self) -> bool {
        self.parent().is_some_and(|parent| {
            parent.is_block() || parent.kind() == "statement_list" || parent.index == 0
        })
    }

    /// A Python string that stands alone, as a docstring does.
    pub(crate) fn is_docstring(self) -> bool {
        self.tree.language == Language::Python
            && self.kind() == "expression_statement"
            && self
                .children()
                .all(|child| child.is("string concatenated_string"))
    }

    /// The nearest function around it.
    pub(crate) fn function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// The class, `impl` or trait of which this function is a method.
    pub(crate) fn class(self) -> Option<Self> {
        let outer = self
            .ancestors()
            .find(|node| node.is_class() || node.is_function())?;
        outer.is_class().then_some(outer)
    }

    /// A function's own name, or that of the variable or property that holds it.
    pub(crate) fn name(self) -> &'t str {
        if let Some(name) = self.field("name") {
            return name.text();
        }
        let Some(holder) = self
            .parent()
            .filter(|_| matches!(self.place(), "value" | "right"))
        else {
            return "";
        };
        let places = ["name", "left", "key", "property", "pattern"];
        let target = places.iter().find_map(|place| holder.field(place));
        target.map_or("", |target| last_word(target.text()))
    }

    /// The name of the nearest named function around it, or `""`.
    pub(crate) fn function_name(self) -> &'t str {
        let functions = self.ancestors().filter(|node| node.is_function());
        functions
            .map(Self::name)
            .find(|name| !name.is_empty())
            .unwrap_or_default()
    }

    /// How a sentence speaks of the function that it is in.
    pub(crate) fn subject(self) -> String {
        match self.function_name() {
            "" => "This code".to_owned(),
            name => format!("`{name}`"),
        }
    }

    /// The names of a function's parameters, with its receiver.
    pub(crate) fn parameters(self) -> Vec<&'t str> {
        let mut names = vec!["self", "this"];
        for place in ["receiver", "parameters", "parameter"] {
            let Some(list) = self.field(place) else {
                continue;
            };
            for node in list.walk(|node| matches!(node.place(), "type" | "value" | "right")) {
                if node.is("identifier shorthand_property_identifier_pattern") {
                    names.push(node.text());
                }
            }
        }
        names
    }

    /// The statements of a block or a file, less docstrings. Anything else is its own statement.
    pub(crate) fn statements(self) -> Vec<Self> {
        if !self.is_block() && self.index != 0 {
            return vec![self];
        }
        let mut statements = Vec::new();
        for child in self.children() {
            if child.kind() == "statement_list" {
                statements.extend(child.children());
            } else if !matches!(child.place(), "value" | "type") && !child.is_docstring() {
                statements.push(child);
            }
        }
        statements
    }

    /// The expression inside parentheses, a statement or a list of one.
    pub(crate) fn bare(mut self) -> Self {
        while self.is("parenthesized_expression expression_statement expression_list")
            || self.is("literal_element await await_expression as_expression")
        {
            let mut children = self.children();
            match (children.next(), children.next()) {
                (Some(only), None) => self = only,
                (Some(value), _) if self.kind() == "as_expression" => self = value,
                _ => break,
            }
        }
        self
    }

    /// The text of what a call calls, or `""`.
    pub(crate) fn callee(self) -> &'t str {
        if !self.is_call() {
            return "";
        }
        self.first().map_or("", Self::text)
    }

    pub(crate) fn arguments(self) -> Vec<Self> {
        match self.field("arguments") {
            Some(list) => list.children().collect(),
            None => Vec::new(),
        }
    }

    /// The left operand, the operator and the right operand of a binary expression.
    pub(crate) fn operation(self) -> Option<(Self, &'t str, Self)> {
        if !self.is("binary_expression binary_operator boolean_operator comparison_operator") {
            return None;
        }
        let mut operands = self.children();
        let left = operands.next()?;
        let right = operands.next()?;
        let operator = left
            .later()
            .find(|part| !part.is_code() && !part.is_comment())?;
        operands
            .next()
            .is_none()
            .then_some((left, operator.kind(), right))
    }

    /// Whether it holds a name, as opposed to a string or a comment, with this text.
    pub(crate) fn mentions(self, name: &str) -> bool {
        self.descendants()
            .any(|node| node.size() == 1 && node.text() == name && !node.is_text())
    }

    fn is_text(self) -> bool {
        self.kind().ends_with("_content") || self.kind() == "string_fragment"
    }

    /// Its tokens without comments. A string is one token.
    pub(crate) fn tokens(self) -> impl Iterator<Item = Self> {
        self.walk(|node| node.is_string() || node.is_comment())
            .filter(|node| !node.is_comment() && (node.size() == 1 || node.is_string()))
    }

    /// Its text without comments and whatever a formatter may change.
    pub(crate) fn fingerprint(self) -> String {
        self.tokens().map(|token| squeezed(token.text())).collect()
    }

    /// The expressions whose value a function may return.
    pub(crate) fn results(self) -> Vec<Self> {
        let Some(body) = self.field("body") else {
            return Vec::new();
        };
        let mut open = vec![body];
        for node in body.walk(Self::is_function) {
            if node.is_return() {
                open.push(node.first().unwrap_or(node));
            }
        }
        let mut results = Vec::new();
        while let Some(node) = open.pop() {
            let node = node.bare();
            match node.kind() {
                "block" | "statement_block" => open.extend(node.tail()),
                "else_clause" | "match_block" => open.extend(node.children()),
                "match_expression" => open.extend(node.field("body")),
                "match_arm" => open.extend(node.field("value")),
                "if_expression" | "ternary_expression" => open.extend(node.children().skip(1)),
                "conditional_expression" => open.extend(node.children().step_by(2)),
                _ if node.is_return() && node.first().is_some() => {}
                _ => results.push(node),
            }
        }
        results
    }

    /// The expression that gives a Rust block its value.
    fn tail(self) -> Option<Self> {
        let last = self.children().last()?;
        (self.tree.language == Language::Rust && !last.text().ends_with(';')).then_some(last)
    }

    /// The target and the value of an assignment or a declaration.
    pub(crate) fn assignment(self) -> Option<(Self, Self)> {
        let (target, value) = match self.kind() {
            "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "short_var_declaration" => ("left", "right"),
            "variable_declarator"
            | "var_spec"
            | "const_spec"
            | "const_item"
            | "static_item"
            | "public_field_definition" => ("name", "value"),
            "field_definition" => ("property", "value"),
            "let_declaration" => ("pattern", "value"),
            _ => return None,
        };
        Some((self.field(target)?.bare(), self.field(value)?.bare()))
    }

    /// What the variable of this name was last given, in its function or outside all functions.
    pub(crate) fn value(self) -> Option<Self> {
        if self.kind() != "identifier" {
            return None;
        }
        let tree = self.tree;
        let all = tree
            .bindings
            .get_or_init(|| bindings(tree))
            .get(self.text())?;
        let (earlier, later) = all.split_at(all.partition_point(|(at, _)| *at < self.index));
        for &(target, value) in earlier.iter().rev().take(MAX_BINDINGS) {
            let scope = tree.node(target).function();
            let value = tree.node(value);
            if scope.is_none_or(|scope| scope.contains(self)) && !value.contains(self) {
                return Some(value);
            }
        }
        // A function can use a constant that is defined further down.
        let &(target, value) = later.last()?;
        let is_visible = self.function().is_some() && tree.node(target).function().is_none();
        is_visible.then(|| tree.node(value))
    }
}

fn bindings(tree: &Tree) -> HashMap<String, Vec<(usize, usize)>> {
    let mut bindings: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
    for node in tree.root().descendants() {
        let Some((target, value)) = node.assignment() else {
            continue;
        };
        let mut pairs = vec![(target, value)];
        if target.is("pattern_list tuple_pattern array_pattern expression_list") {
            pairs = match value.is("expression_list tuple tuple_expression array") {
                true => target.children().zip(value.children()).collect(),
                false => target.children().map(|name| (name, value)).collect(),
            };
        }
        for (name, value) in pairs {
            if name.kind() == "identifier" {
                let entry = bindings.entry(name.text().to_owned()).or_default();
                entry.push((name.index, value.index));
            }
        }
    }
    bindings
}

/// The last name of a path such as `os.path.join`.
pub(crate) fn last_word(text: &str) -> &str {
    let mut words = text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

pub(crate) fn first_word(text: &str) -> &str {
    words(text).next().unwrap_or_default()
}
