use super::Subject;
use crate::diagnostic::Finding;

lint! {
    /// The marker that `scaffold` and `import` leave in a draft.
    ///
    /// A model or an importer wrote the PRD, and nobody has said that its criteria are right. Read them, then delete the marker.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// # PRD: Export
    /// <!-- zurdo:scaffold unreviewed -->
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// # PRD: Export
    /// ```
    "unreviewed-scaffold", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |span: &_| {
        LINT.at(*span, "this PRD is a draft that nobody has reviewed")
            .help(
                "check that each criterion fails until its work is done, then delete this comment",
            )
    };
    subject.notes.scaffold_markers.iter().map(finding).collect()
}
