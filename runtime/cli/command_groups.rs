//! The list of commands in `zurdo --help`, grouped by what the user is doing. clap has no groups of
//! commands.

use std::fmt::Write;

use clap::Command;

/// Longer lines are hard to read.
pub(crate) const WIDEST: usize = 100;
const NAME_COLUMN: usize = 14;

const GROUPS: [(&str, &[&str]); 8] = [
    ("Get started", &["demo", "init", "doctor", "help"]),
    (
        "Write a plan",
        &[
            "new", "import", "scaffold", "validate", "explain", "analyze", "plan",
        ],
    ),
    ("Run it", &["run", "status", "check"]),
    (
        "Review the work and ship it",
        &["diff", "review", "undo", "commit", "report", "verify"],
    ),
    (
        "Find out what went wrong",
        &["config", "state", "reason", "heal"],
    ),
    ("Search the code", &["lumen", "pyxis", "vela"]),
    (
        "Connect editors, agents and machines",
        &["lsp", "mcp", "skills", "worker"],
    ),
    (
        "Other commands",
        &["completions", "man-pages", "check-models"],
    ),
];

pub(crate) fn with_grouped_help(root: Command) -> Command {
    let header = root.get_styles().get_header();
    let literal = root.get_styles().get_literal();
    let columns = console::Term::stdout().size_checked();
    let width = columns.map_or(WIDEST, |(_, columns)| WIDEST.min(columns.into()));
    let indent = format!("\n  {:NAME_COLUMN$}", "");

    let mut list = String::new();
    for (heading, names) in GROUPS {
        let _ = writeln!(list, "{header}{heading}:{header:#}");
        for name in names {
            let command = root
                .find_subcommand(name)
                .expect("a group has only commands");
            let about = command.get_about().unwrap_or_default().to_string();
            let lines = textwrap::wrap(&about, width.saturating_sub(NAME_COLUMN + 2).max(20));
            let about = lines.join(&indent);
            let _ = writeln!(list, "  {literal}{name:NAME_COLUMN$}{literal:#}{about}");
        }
        list.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}\
         {header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    root.help_template(template)
}
