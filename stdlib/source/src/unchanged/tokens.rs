//! A file as statements of tokens, in a form that a formatter does not change.

use std::ops::{Range, RangeInclusive};

use zurdo_index::Language;

use crate::text::{Text, is_among};
use crate::tree::{Node, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Other,
    /// A parenthesis that shows how operators group, whether or not it is written.
    Grouping,
    Variable,
    /// A name after a dot, or a key.
    Member,
    /// The name of a keyword argument.
    Keyword,
}

pub(super) struct Token {
    pub(super) text: String,
    pub(super) role: Role,
    pub(super) offset: usize,
    pub(super) lines: RangeInclusive<u32>,
    pub(super) definition: Option<Definition>,
}

/// A place where a name is introduced.
#[derive(Clone)]
pub(super) struct Definition {
    /// The function to which the name is local.
    pub(super) scope: Option<Range<usize>>,
    pub(super) is_parameter: bool,
}

impl Token {
    fn plain(text: &str, offset: usize, line: u32) -> Self {
        Self {
            text: text.to_owned(),
            role: Role::Other,
            offset,
            lines: line..=line,
            definition: None,
        }
    }

    pub(super) fn is_name(&self) -> bool {
        matches!(self.role, Role::Variable | Role::Member | Role::Keyword)
    }
}

/// A simple statement, or the part of a compound one before or after its body.
pub(super) type Statement = Vec<Token>;

/// In a file that no grammar reads, each line is a statement.
pub(super) fn statements(path: &str, source: &str) -> Vec<Statement> {
    if let Some(tree) = Tree::parse(path, source) {
        return Reader::default().read(&tree);
    }
    let text = Text::new(source);
    let mut statements = Vec::new();
    for line in 1..=text.line_count() {
        let words = text.line(line).split_whitespace();
        statements.push(
            words
                .map(|word| Token::plain(word, 0, line))
                .collect::<Statement>(),
        );
    }
    statements.retain(|statement| !statement.is_empty());
    statements
}

#[derive(Default)]
struct Reader {
    done: Vec<Statement>,
    current: Statement,
    /// The end of the last token that was read or left out.
    offset: usize,
}

impl Reader {
    fn read(mut self, tree: &Tree) -> Vec<Statement> {
        let mut open: Vec<Node> = Vec::new();
        for node in tree.root().walk(|node| is_atom(node) || is_ignored(node)) {
            while let Some(closed) = open.pop_if(|outer| !outer.contains(node)) {
                self.close(closed);
            }
            if is_ignored(node) {
                self.read_gap(tree, node.range().start);
                self.offset = node.range().end;
                continue;
            }
            if stands_alone(node) {
                self.end_statement();
            }
            if is_grouped(node) {
                self.group("(", node.range().start, node.line());
            }
            if is_atom(node) {
                self.read_gap(tree, node.range().start);
                self.offset = node.range().end;
                self.current.extend(token(node));
            }
            open.push(node);
        }
        while let Some(closed) = open.pop() {
            self.close(closed);
        }
        self.end_statement();
        self.done
    }

    fn close(&mut self, node: Node) {
        if !node.is_code() {
            return;
        }
        self.read_gap(node.tree, node.range().end);
        if is_grouped(node) {
            self.group(")", node.range().end, *node.lines().end());
        }
        if stands_alone(node) {
            self.end_statement();
        }
    }

    /// A grammar hides some tokens, such as the width in a format string.
    fn read_gap(&mut self, tree: &Tree, end: usize) {
        let gap = tree.text.slice(self.offset..end);
        let hidden =
            gap.trim_matches(|letter: char| letter.is_whitespace() || "\\;".contains(letter));
        if !hidden.is_empty() {
            let start = end - gap.trim_start().len();
            let mut token = Token::plain(hidden, start, tree.text.line_at(start));
            token.lines = tree.text.line_at(start)..=tree.text.line_at(start + hidden.len());
            self.current.push(token);
        }
        self.offset = self.offset.max(end);
    }

    fn group(&mut self, text: &str, offset: usize, line: u32) {
        let mut token = Token::plain(text, offset, line);
        token.role = Role::Grouping;
        self.current.push(token);
    }

    fn end_statement(&mut self) {
        if !self.current.is_empty() {
            self.done.push(std::mem::take(&mut self.current));
        }
    }
}

fn is_atom(node: Node) -> bool {
    let is_plain_string = node.is_string()
        && !node
            .children()
            .any(|child| child.is("interpolation template_substitution"));
    node.size() == 1 || is_plain_string || node.kind() == "string_content" || is_joined(node)
}

/// Python strings that stand side by side and mean what one longer string would.
fn is_joined(node: Node) -> bool {
    node.kind() == "concatenated_string"
        && node
            .children()
            .all(|part| part.text().starts_with(['"', '\'']))
}

/// A Rust block around one expression, which a formatter adds when an arm or a closure is long.
fn is_wrapping(block: Node) -> bool {
    let mut inside = block.children();
    block.is("block")
        && block.is_child_of("match_arm closure_expression")
        && inside
            .next()
            .is_some_and(|only| !only.text().ends_with(';'))
        && inside.next().is_none()
}

fn stands_alone(node: Node) -> bool {
    if node.parent().is_some_and(is_wrapping) {
        return false;
    }
    let holders = "declaration_list class_body match_block switch_body decorated_definition";
    node.is_code() && node.place() != "value" && (node.is_statement() || node.is_child_of(holders))
        || node.is_case()
        || node.is("elif_clause else_clause")
}

/// Written parentheses are left out, and these nodes get a pair whether they had one or not.
fn is_grouped(node: Node) -> bool {
    match node.kind() {
        "binary_expression"
        | "binary_operator"
        | "boolean_operator"
        | "comparison_operator"
        | "unary_expression"
        | "unary_operator"
        | "not_operator"
        | "conditional_expression"
        | "ternary_expression"
        | "lambda"
        | "await"
        | "await_expression"
        | "named_expression"
        | "type_cast_expression"
        | "as_expression"
        | "range_expression"
        | "reference_expression"
        | "sequence_expression"
        | "assignment_expression"
        | "new_expression"
        | "pattern_list" => node.is_code(),
        "expression_list" => node.tree.language == Language::Python,
        // The one parameter of an arrow function may or may not have parentheses.
        _ => node.place() == "parameter" && node.is_child_of("arrow_function"),
    }
}

fn is_ignored(node: Node) -> bool {
    let is_python = node.tree.language == Language::Python;
    let is_annotation = |it: Node| is_python && matches!(it.place(), "type" | "return_type");
    match node.kind() {
        "line_continuation" => true,
        "{" | "}" => node.parent().is_some_and(is_wrapping),
        "(" | ")" => node.is_child_of("parenthesized_expression import_from_statement with_clause"),
        ";" => {
            node.tree.language != Language::Rust && !node.is_child_of("for_clause for_statement")
        }
        "," => is_trailing_comma(node),
        ":" | "->" => node.next().is_some_and(is_annotation),
        _ => node.is_comment() || is_annotation(node),
    }
}

fn is_trailing_comma(comma: Node) -> bool {
    let next = comma.later().find(|node| !node.is_comment());
    // The comma of `(a,)` is what makes it a tuple.
    let makes_tuple = comma
        .is_child_of("tuple tuple_expression tuple_pattern expression_list subscript pattern_list")
        && !comma.earlier().any(|node| node.kind() == ",");
    next.is_none_or(|next| next.is(") ] } >")) && !makes_tuple
}

fn token(node: Node) -> Option<Token> {
    let unescaped = |text: &str| text.replace("\\'", "'").replace("\\\"", "\"");
    let prefix = |text: &str| {
        let prefix = text.split(['"', '\'', '`']).next().unwrap_or_default();
        prefix.to_lowercase().replace('u', "")
    };
    let text = match node.kind() {
        "string"
            if node
                .parent()
                .is_some_and(|it| it.is("expression_statement") && it.is_docstring()) =>
        {
            node.content()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        }
        "concatenated_string" => {
            let joined: String = node.children().map(Node::content).collect();
            format!("\"{}\"", unescaped(&joined))
        }
        "integer" | "float" | "number" => node.text().to_lowercase(),
        "string" if node.is_code() => {
            format!("{}\"{}\"", prefix(node.text()), unescaped(node.content()))
        }
        "string_start" | "string_end" => format!("{}\"", prefix(node.text())),
        "string_content" => unescaped(node.text()),
        "jsx_text" => node.text().split_whitespace().collect::<Vec<_>>().join(" "),
        _ => node.text().to_owned(),
    };
    if text.is_empty() || !node.is_code() && text.trim().is_empty() {
        return None;
    }
    let role = match node.kind() {
        _ if !node.is_name() => Role::Other,
        _ if node.place() == "name" && node.is_child_of("keyword_argument") => Role::Keyword,
        "identifier" | "type_identifier" if node.place() != "attribute" => Role::Variable,
        _ => Role::Member,
    };
    Some(Token {
        text,
        role,
        offset: node.range().start,
        lines: node.lines(),
        definition: if node.is_name() {
            definition(node)
        } else {
            None
        },
    })
}

fn definition(name: Node) -> Option<Definition> {
    let lists = "pattern_list tuple_pattern list_pattern array_pattern expression_list mut_pattern \
        ref_pattern list_splat_pattern dictionary_splat_pattern rest_pattern tuple_struct_pattern";
    let mut target = name;
    while target.is_child_of(lists) && target.place() != "type" {
        target = target.parent()?;
    }
    let holder = target.parent()?;
    let is_own_field = matches!(name.place(), "attribute" | "property")
        && matches!(holder.field_text("object"), "self" | "this")
        && holder.place() == "left";
    let is_parameter = holder
        .is("parameters formal_parameters lambda_parameters closure_parameters")
        || target.place() == "parameter"
        || holder.kind().contains("parameter")
            && holder.first() == Some(target)
            && target.place() != "type"
        || holder.kind() == "parameter_declaration" && target.place() == "name";
    let is_defined = match target.place() {
        "name" => {
            let endings = "definition declaration declarator item spec variant signature elem";
            let ending = holder.kind().rsplit('_').next().unwrap_or_default();
            is_among(ending, endings) || holder.is_function()
        }
        "left" => {
            holder.is("assignment short_var_declaration")
                || holder.is("for_statement for_in_statement for_in_clause range_clause")
        }
        "pattern" | "alias" => true,
        _ => holder.is("as_pattern_target match_pattern"),
    };
    if !is_own_field && !is_parameter && !is_defined {
        return None;
    }
    // A function's own name belongs to what is around the function.
    let outside = if holder.is_function() && !is_parameter {
        holder
    } else {
        name
    };
    let is_member = is_own_field || name.is("property_identifier field_identifier");
    Some(Definition {
        scope: outside.function().filter(|_| !is_member).map(Node::range),
        is_parameter,
    })
}
