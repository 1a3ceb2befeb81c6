use super::Subject;
use crate::diagnostic::Finding;
use crate::{Check, Scrutiny};

lint! {
    /// A task with only `[manual]` hints and no `Always-run`.
    ///
    /// A task with nothing red passes with no attempt, so no agent will see this one. That is right for work that a person
    /// does. If an agent should do it, set `Always-run`, or add a hint that is red until it is done. Under
    /// `[integrity]` such a task gets an attempt anyway, and this lint is silent. The hints of `## Every Task` do not
    /// count, since they may be green all along.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// ### Acceptance Criteria
    /// - [ ] the page reads well [manual]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// **Always-run**: true
    ///
    /// ### Acceptance Criteria
    /// - [ ] the page reads well [manual]
    /// ```
    "never-attempted", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    if subject.around.rules().has_integrity || !subject.looks(Scrutiny::Validate) {
        return Vec::new();
    }
    let is_all_manual =
        !subject.hints.is_empty() && subject.hints.iter().all(|hint| hint.check == Check::Manual);
    let idle = subject
        .task
        .filter(|lowered| is_all_manual && !lowered.task.always_run && !subject.notes.has_errors());
    let finding = |heading| {
        LINT.at(
            heading,
            "no agent will see this task, since it has only `[manual]` hints",
        )
        .help("if one should do it, add `**Always-run**: true`")
    };
    idle.map(|lowered| finding(lowered.heading))
        .into_iter()
        .collect()
}
