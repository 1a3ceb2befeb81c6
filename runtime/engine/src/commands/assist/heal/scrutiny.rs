//! Whether a new payload still proves work: green now, red before the task, and about something in
//! particular.

use zurdo_checks::DiskTree;
use zurdo_compiler::{Check, FailureReason, FileFailure, Hint, Target, Tree};
use zurdo_host::git::TreeId;

use super::{Healer, Suspect, search_of};
use crate::commands::assist::layout;
use crate::commands::authoring::GitTree;

impl Healer<'_> {
    /// An `Err` completes a sentence that starts with the payload.
    pub(super) fn scrutinize(
        &self,
        suspect: &Suspect,
        payload: &str,
        baseline: &TreeId,
    ) -> Result<Hint, String> {
        let hint = self.read_payload(suspect, payload)?;
        let (Some(old), Some(new)) = (search_of(&suspect.hint), search_of(&hint)) else {
            return Err("is not `REGEX in PATH`".to_owned());
        };
        let is_same_pattern = old.pattern.as_str() == new.pattern.as_str();
        if new.pattern.is_vague() && !is_same_pattern {
            return Err("would match almost any text".to_owned());
        }
        self.evaluate(&hint, &DiskTree::new(self.project.workspace()))
            .map_err(|failure| format!("does not pass either: {}", failure.message))?;
        // No snapshot has an ignored file, so what it held before the task is not known.
        if let Target::File(path) = &new.target
            && !layout::files(self.project, self.prd.repo_path().as_ref()).contains(path)
        {
            return Err("reads a file that git ignores, or that only quotes the hint".to_owned());
        }

        let git = self.snapshots.trees().git().clone();
        let before = GitTree::new(git, Some(baseline.as_str()))
            .map_err(|error| format!("cannot be tried on the tree before the task: {error}"))?;
        let Err(failure) = self.evaluate(&hint, &before) else {
            return Err("was already true before the task began, so it proves no work".to_owned());
        };
        // Any nonsense is absent from a new file.
        let was_there = failure.reason == FailureReason::PatternFound;
        if hint.kind() == "no-grep" && !was_there && !is_same_pattern {
            return Err("forbids text that was not there before the task either".to_owned());
        }
        Ok(hint)
    }

    pub(super) fn evaluate(&self, hint: &Hint, tree: &dyn Tree) -> Result<(), FileFailure> {
        match &hint.check {
            Check::File(check) => check.evaluate(tree, self.prd.repo_path().as_ref()),
            _ => Ok(()),
        }
    }

    /// The hint that `payload` compiles to in the suspect's place, if that is all that it changes.
    fn read_payload(&self, suspect: &Suspect, payload: &str) -> Result<Hint, String> {
        let kind = suspect.hint.kind();
        let payload = bare_payload(payload, kind);
        if payload.contains(char::is_control) {
            return Err("is not one line of text".to_owned());
        }
        let source = format!("{kind}: {payload}");
        let plan = self.compiled(&self.spliced(&self.text, suspect, &source));
        let plan = plan.map_err(|error| format!("does not compile: {error}"))?;
        // If the hint's text is all of the payload, none of the payload has become anything else.
        match suspect.within(&plan) {
            Some(hint) if hint.source == source => Ok(hint.clone()),
            _ => Err("has a bracket that ends the hint early".to_owned()),
        }
    }
}

/// A model may answer with the whole hint, with or without its brackets.
fn bare_payload<'a>(payload: &'a str, kind: &str) -> &'a str {
    let payload = payload.trim();
    if let Some(rest) = payload.strip_prefix(&format!("[{kind}:"))
        && let Some(inside) = rest.strip_suffix(']')
    {
        return inside.trim();
    }
    match payload.strip_prefix(&format!("{kind}:")) {
        Some(rest) => rest.trim(),
        None => payload,
    }
}
