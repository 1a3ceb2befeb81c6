use std::collections::HashSet;

use super::Subject;
use crate::Scrutiny;
use crate::diagnostic::Finding;
use crate::lower::Name;
use crate::text::excerpt;

lint! {
    /// A skill that is not installed.
    ///
    /// A skill is a folder with a `SKILL.md`. zurdo looks in the executor's skill folders, in the project and in your home,
    /// and in `skills.search_paths`. It never installs a skill that a PRD names. Each missing skill is reported once in a file.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// **Skills**: reveiw
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// **Skills**: review
    /// ```
    "skill-resolution", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    // A run looks for itself, and only for the tasks that are left.
    let skills = subject
        .task
        .iter()
        .filter(|_| subject.looks(Scrutiny::Validate))
        .flat_map(|task| &task.skills);
    let finding = |Name { text, span }: &Name| {
        LINT.at(
            *span,
            format!("the skill `{}` was not found", excerpt(text)),
        )
        .help("install it for the agent, or add its parent folder to `skills.search_paths`")
    };
    let agent = subject.task.and_then(|it| it.task.agent.as_deref());
    skills
        .filter(|skill| subject.around.lacks_skill(&skill.text, agent))
        .map(finding)
        .collect()
}

/// Keeps the first finding about each skill, since one installation mends them all.
pub(crate) fn fold(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|finding| finding.code != LINT.name || seen.insert(finding.message.clone()));
}
