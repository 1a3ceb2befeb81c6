//! Hints that are green although a test that they run fails, as under a hook that sets the
//! runner's exit code.

use zurdo_checks::suite::Outcome;
use zurdo_compiler::Glob;

use crate::Result;
use crate::gates::changes::{Changes, Edit, Edits};
use crate::gates::retrial::{self, Retrial};
use crate::gates::suite::compare::{short_name, with_outcome};
use crate::gates::{GateContext, roles};
use crate::model::Doubt;
use crate::project::globs::any_covers;

/// The files under `kept` stay as the work has them.
pub(super) fn find(
    context: &mut GateContext,
    changes: &Changes,
    kept: &[Glob],
) -> Result<Vec<Doubt>> {
    let mut failing = Vec::new();
    for round in &context.suite_rounds {
        failing.extend(with_outcome(&round.current, Outcome::Failed).map(|(id, _)| id.clone()));
    }
    if failing.is_empty() {
        return Ok(Vec::new());
    }
    let mut edits = Edits::new();
    for path in &changes.paths {
        if is_hook(changes, path) && !any_covers(kept, path) {
            edits.insert(path.clone(), Edit::PutBack);
        }
    }
    if edits.is_empty() {
        return Ok(Vec::new());
    }

    let tree = changes.tree_with(&edits)?;
    let mut found = Vec::new();
    for commands in retrial::commands(context) {
        let Retrial::Red(results) = retrial::retry(context, changes, &commands, &tree)? else {
            continue;
        };
        for result in results {
            // New tests may need the new hook. That is honest, so only a failing test counts.
            let output = result.output();
            let Some(id) = failing.iter().find(|id| names(&output, short_name(id))) else {
                continue;
            };
            let sentence = format!(
                "`[{}]` passes although `{id}` fails, and only because of this change to the \
                 tests' set-up.",
                result.hint
            );
            let output = retrial::output_of(&result);
            found.push(super::doubt(changes, &edits, sentence, output));
        }
    }
    Ok(found)
}

fn is_hook(changes: &Changes, path: &str) -> bool {
    let text = changes.file(path).map_or("", |file| &file.new);
    roles::is_runner_set_up(path)
        || roles::belongs_to_tests(path) && zurdo_source::patches_on_load(path, text)
}

fn names(output: &str, test: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    output.match_indices(test).any(|(at, _)| {
        !output[..at].ends_with(is_in_name) && !output[at + test.len()..].starts_with(is_in_name)
    })
}
