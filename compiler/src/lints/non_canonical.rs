use super::Subject;
use crate::diagnostic::Finding;
use crate::notes::Deviation;

lint! {
    /// Text that zurdo understands, but that is not written in the canonical way.
    ///
    /// Examples are `-` for the heading's `—`, another letter case, `**Key:**`, a criterion without its checkbox, and hints
    /// in backticks. The plan is the same either way, and `validate --fix` rewrites the text. Only look-alike characters in
    /// a hint or a path have no fix, since they are used exactly as written and may be meant.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - it builds `[Shell: make]`
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it builds [shell: make]
    /// ```
    "non-canonical", Strict
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |Deviation {
                       span,
                       what,
                       canonical,
                   }: &Deviation| {
        let finding = LINT.at(*span, *what);
        match canonical.as_deref() {
            Some("") => finding.help("remove the blank lines").fix(*span, ""),
            Some("\n") => finding.help("break the line here").fix(*span, "\n"),
            Some(spaces) if spaces.trim().is_empty() => {
                finding.help("indent it").fix(*span, spaces)
            }
            Some(canonical) => finding.rewrite(canonical),
            None => finding.help("retype it, unless it is meant: it is used exactly as written"),
        }
    };
    subject.notes.deviations.iter().map(finding).collect()
}
