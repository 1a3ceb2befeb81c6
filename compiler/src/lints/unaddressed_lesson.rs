use crate::diagnostic::Finding;
use crate::resolve::Placed;
use crate::text::excerpt;
use crate::{Lesson, ObligationScope, Situation, Span};

lint! {
    /// A lesson requires a criterion that is not there. Only `analyze` looks for this.
    ///
    /// A file in `lessons/` with a `requires` table is an obligation. Where the lesson matches a task, the text or a hint
    /// of some criterion must match its `criterion_matching`: in that task for `scope: task`, or anywhere for `scope: prd`.
    /// In the example, a lesson for `shell` hints that run `sqlx` requires `revert` of the task.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] the migration applies [shell: sqlx migrate run]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] the migration applies [shell: sqlx migrate run]
    /// - [ ] it can be undone [shell: sqlx migrate revert]
    /// ```
    "unaddressed-lesson", Warn, over_all_tasks
}

/// `text` is the whole PRD.
pub(crate) fn check(text: &str, tasks: &[Placed<'_>], lessons: &[Lesson]) -> Vec<Finding> {
    let obligations: Vec<_> = lessons
        .iter()
        .filter_map(|it| Some((it, it.obligation.as_ref()?)))
        .collect();
    if obligations.is_empty() {
        return Vec::new();
    }
    let situations: Vec<Situation> = tasks
        .iter()
        .map(|it| Situation::declared_by(&it.lowered.task))
        .collect();
    let mut findings = Vec::new();
    for (lesson, obligation) in obligations {
        let is_met = |task: &Placed| obligation.is_met_by(&task.lowered.task);
        let concerned = tasks
            .iter()
            .zip(&situations)
            .filter(|(_, it)| lesson.cue.overlap(it).is_some());
        let concerned = concerned.map(|(task, _)| task);
        let (scope, unmet): (_, Vec<&Placed>) = match obligation.scope {
            ObligationScope::Task => (
                "this task",
                concerned.filter(|task| !is_met(task)).collect(),
            ),
            ObligationScope::Prd if tasks.iter().any(is_met) => continue,
            ObligationScope::Prd => ("this PRD", concerned.take(1).collect()),
        };
        findings.extend(unmet.iter().map(|task| {
            let whole = task.place(task.lowered.task.span);
            let heading = whole
                .of(text)
                .split(['\r', '\n'])
                .next()
                .unwrap_or_default();
            let message = format!(
                "no criterion of {scope} does what {} requires",
                excerpt(&lesson.path)
            );
            let pattern = excerpt(obligation.criterion_matching.as_str());
            let summary = lesson
                .body
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .replace('\n', " ");
            LINT.at(Span::new(whole.start, whole.start + heading.len()), message)
                .help(format!(
                    "add one whose text or hint matches `{pattern}`. The lesson: {summary}"
                ))
        }));
    }
    findings
}
