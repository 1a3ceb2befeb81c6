//! Fills in the texts under `templates/`.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

/// The parts that other templates include.
const SHARED: [(&str, &str); 2] = [
    ("case.md", include_str!("../templates/case.md")),
    ("language.md", include_str!("../templates/language.md")),
];

/// Values are inserted as they are, and never read as template code.
pub(crate) fn render(template: &'static str, values: &impl Serialize) -> String {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.expect("the default delimiters are valid"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("fenced", fenced);
    let added = SHARED
        .into_iter()
        .try_for_each(|(name, source)| environment.add_template(name, source));
    added
        .and_then(|()| environment.render_str(template, Serde(values)))
        .expect("the bundled templates are valid")
}

/// A code block that `text` cannot close early.
pub(crate) fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
