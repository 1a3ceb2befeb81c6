//! The programs and scripts that a shell command starts.

use zurdo_grammar::shell::{self, CommandKind, Pipeline};

use super::roles;

const INTERPRETERS: [&str; 12] = [
    "sh", "bash", "dash", "zsh", "python", "python3", "node", "ruby", "perl", "tsx", "uv", "run",
];

/// An interpreter stands for the script that it is given.
pub(super) fn all(command: &str) -> Vec<String> {
    let mut found = Vec::new();
    add(&shell::parse(command), usize::MAX, &mut found);
    found
}

/// Those whose exit code counts. One whose output is piped on is being judged.
pub(super) fn deciding(command: &str) -> Vec<String> {
    let mut found = Vec::new();
    add(&shell::parse(command), 1, &mut found);
    found
}

/// Reads the `last` commands of each pipeline.
fn add(pipelines: &[Pipeline], last: usize, found: &mut Vec<String>) {
    let is_launcher = |word: &&str| {
        word.contains('=')
            || word.starts_with('-')
            || *word == "exec"
            || INTERPRETERS.contains(&roles::file_name(word))
    };
    for pipeline in pipelines {
        for command in pipeline.commands.iter().rev().take(last) {
            match &command.kind {
                CommandKind::Simple(words) => {
                    let mut words = words.iter().map(|word| word.text.as_str());
                    let program = words.find(|word| !is_launcher(word));
                    found.extend(program.map(|it| it.trim_start_matches("./").to_owned()));
                }
                CommandKind::Group(inner) | CommandKind::Control(inner) => add(inner, last, found),
            }
        }
    }
}
