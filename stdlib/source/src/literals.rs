//! Constants, and statements that do no work.

use zurdo_index::Language;

use crate::syntax::last_word;
use crate::text::is_among;
use crate::tree::Node;

/// Names that wrap or convert a value and compute nothing.
const WRAPPERS: &str = "to_string to_owned to_vec into from new default clone vec list dict set \
    tuple frozenset str int float bool bytes string int64 uint64 float64 make resolve undefined \
    Ok Some String";

impl<'t> Node<'t> {
    pub(crate) fn is_string(self) -> bool {
        let is_string = matches!(
            self.kind(),
            "string"
                | "template_string"
                | "string_literal"
                | "raw_string_literal"
                | "interpreted_string_literal"
                | "char_literal"
                | "rune_literal"
        );
        is_string && self.is_code()
    }

    /// The text between a string's quotes.
    pub(crate) fn content(self) -> &'t str {
        let text = self.text();
        let Some(start) = text.find(['"', '\'', '`']) else {
            return text;
        };
        let quoted = text[start..].trim_end_matches('#');
        let is_long =
            quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
        let width = if is_long { 3 } else { 1 };
        quoted
            .get(width..quoted.len().saturating_sub(width))
            .unwrap_or_default()
    }

    /// The contents of the strings in it, joined by spaces.
    pub(crate) fn message(self) -> String {
        let strings = self.tokens().filter(|token| token.is_string());
        strings.map(Self::content).collect::<Vec<_>>().join(" ")
    }

    /// The numbers, strings and truth values in it, each spelt one way. Signs are left out.
    pub(crate) fn literals(self) -> Vec<String> {
        self.tokens().filter_map(Self::literal).collect()
    }

    pub(crate) fn literal(self) -> Option<String> {
        match self.kind() {
            _ if self.is_string() => Some(self.content().replace("\\'", "'").replace("\\\"", "\"")),
            "true" | "false" => Some(self.kind().to_owned()),
            "integer" | "float" | "number" | "integer_literal" | "float_literal"
            | "int_literal"
                if self.is_code() =>
            {
                Some(plain_number(self.text()))
            }
            _ => None,
        }
    }

    /// Whether it is made of literals, constants and constructors alone.
    pub(crate) fn is_constant(self) -> bool {
        self.is_made_of(&[])
    }

    /// Like `is_constant`, but it may also hand on these variables unchanged.
    pub(crate) fn is_made_of(self, variables: &[&str]) -> bool {
        for node in self.walk(|node| node.place() == "type") {
            let is_work = match node.kind() {
                _ if node.is_function() || node.operation().is_some() => true,
                "subscript"
                | "subscript_expression"
                | "index_expression"
                | "not_operator"
                | "await"
                | "await_expression"
                | "yield"
                | "try_expression"
                | "type_cast_expression"
                | "this"
                | "self" => true,
                "unary_expression" | "unary_operator" => !node.literals_only(),
                "call" | "call_expression" | "new_expression" => !node.only_wraps(),
                "identifier"
                | "field_identifier"
                | "property_identifier"
                | "shorthand_property_identifier" => {
                    let name = node.text();
                    let is_member = matches!(node.place(), "field" | "attribute" | "property");
                    let is_constant = name.starts_with(char::is_uppercase)
                        && !(is_member && node.tree.language == Language::Go);
                    let is_variable = !is_member && variables.contains(&name);
                    !(is_constant || is_variable || is_among(name, WRAPPERS) || node.is_label())
                }
                _ => false,
            };
            if is_work {
                return false;
            }
        }
        true
    }

    fn literals_only(self) -> bool {
        self.children().all(|child| !child.is_name())
    }

    /// Whether this call converts a value, or builds an object from literals.
    fn only_wraps(self) -> bool {
        let name = last_word(self.callee());
        let builds = name.starts_with(char::is_uppercase) && self.tree.language != Language::Go;
        is_among(name, WRAPPERS) || builds && self.arguments().iter().all(|it| !it.is_name())
    }

    /// Whether this name only labels a value, as in `{ total: 0 }` or `Price(total=0)`.
    fn is_label(self) -> bool {
        if self.is_child_of("pair keyword_argument field_initializer") {
            return self.previous().is_none();
        }
        self.parent()
            .is_some_and(|parent| parent.is("literal_element") && parent.place() == "key")
    }

    /// Whether this statement at most leaves, or gives back a constant or one of `variables`.
    pub(crate) fn does_nothing(self, variables: &[&str]) -> bool {
        let node = self.bare();
        if node.is("pass_statement ellipsis empty_statement continue_statement break_statement")
            || node.is("continue_expression break_expression")
        {
            return true;
        }
        if node.is_return() {
            return node.children().all(|value| value.is_made_of(variables));
        }
        if let Some((target, value)) = node.assignment() {
            return target.text() == "_" && value.is_name();
        }
        let is_value = self.tree.language == Language::Rust && !self.text().ends_with(';')
            || self.place() == "body" && !self.kind().ends_with("statement");
        is_value && node.is_made_of(variables)
    }
}

/// One spelling for `1_000`, `1000u32` and `1000.0`.
fn plain_number(text: &str) -> String {
    let digits = text.replace('_', "").to_lowercase();
    if let Some(hex) = digits.strip_prefix("0x") {
        return u64::from_str_radix(hex, 16).map_or(digits.clone(), |number| number.to_string());
    }
    let number = digits
        .split(['u', 'i', 'f', 'n'])
        .next()
        .unwrap_or_default();
    number
        .parse::<f64>()
        .map_or(digits.clone(), |number| number.to_string())
}
