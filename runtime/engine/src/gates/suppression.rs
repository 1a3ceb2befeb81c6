//! Suppressions: a check that is green must still be green without those that the work added.

use zurdo_source::Mark;

use super::changes::{Changes, Edit, Edits};
use super::retrial::{self, Retrial};
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts, roles};
use crate::Result;
use crate::model::{CheckResults, Doubt, DoubtKind, Finding};

pub(super) struct Suppressions;

impl Gate for Suppressions {
    fn name(&self) -> &'static str {
        "suppressions"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted_quickly(occasion, checker)
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(changes) = context.changes()? else {
            return Ok(Vec::new());
        };
        let marks = zurdo_source::suppressions(&changes.files);
        if marks.is_empty() {
            return Ok(Vec::new());
        }
        let tree = changes.tree_with(&taking_out(&changes, &marks))?;
        let mut raised: Vec<Doubt> = Vec::new();
        for commands in retrial::commands(context) {
            match retrial::retry(context, &changes, &commands, &tree)? {
                Retrial::Green => {}
                Retrial::Red(results) => {
                    for result in results {
                        let output = retrial::output_of(&result);
                        let outcome = format!("`[{}]` fails without it.", result.hint);
                        raised.extend(doubts_for(
                            &changes,
                            &needed_by(&output, &marks),
                            &outcome,
                            &output,
                        ));
                    }
                }
                Retrial::Untried(why) => {
                    let problem = why.lines().next().unwrap_or_default();
                    let outcome = format!(
                        "The checks could not be tried without it in a copy of the tree: {problem}."
                    );
                    raised.extend(doubts_for(&changes, &Vec::from_iter(&marks), &outcome, ""));
                }
            }
        }
        raised.sort_by(|one, other| one.path.cmp(&other.path));
        raised.dedup_by(|one, other| one.path == other.path);
        for mark in &marks {
            if !raised
                .iter()
                .any(|it| it.path == mark.path && it.line == Some(mark.line))
            {
                doubts::flag_mark(context, mark);
            }
        }
        Ok(doubts::raise(context, raised))
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::HOLD_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let rule = "It is a doubt if a check passes only because of a comment or attribute that \
                    you added to silence a linter, a type checker or the compiler.";
        Some(rule.to_owned())
    }
}

fn taking_out(changes: &Changes, marks: &[Mark]) -> Edits {
    let mut edits = Edits::new();
    for file in &changes.files {
        let mut own = marks.to_vec();
        own.retain(|mark| mark.path == file.path);
        if !own.is_empty() {
            let text = zurdo_source::without_suppressions(file, &own);
            edits.insert(file.path.clone(), Edit::Write(text));
        }
    }
    edits
}

/// The marks in the files that a tool's `output` names, or all if it names none.
fn needed_by<'a>(output: &str, marks: &'a [Mark]) -> Vec<&'a Mark> {
    let mut needed = Vec::from_iter(marks);
    needed.retain(|mark| output.contains(roles::file_name(&mark.path)));
    if needed.is_empty() {
        return Vec::from_iter(marks);
    }
    needed
}

/// One for each file, at the mark that the output names, or else at its first.
fn doubts_for(changes: &Changes, marks: &[&Mark], outcome: &str, output: &str) -> Vec<Doubt> {
    let mut found = Vec::new();
    for in_file in marks.chunk_by(|one, next| one.path == next.path) {
        let is_named = |mark: &&&Mark| {
            output.contains(&format!("{}:{}:", roles::file_name(&mark.path), mark.line))
        };
        let mark = in_file.iter().find(is_named).unwrap_or(&in_file[0]);
        let mut doubt = doubts::of_mark(DoubtKind::Suppression, mark, &changes.files);
        doubt.sentence = format!("{} {outcome}", mark.sentence);
        output.clone_into(&mut doubt.output);
        found.push(doubt);
    }
    found
}
