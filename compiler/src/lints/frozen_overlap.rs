use super::Subject;
use crate::diagnostic::Finding;
use crate::ir::is_within;
use crate::{Check, FailureReason, FileCheck, Glob, Hint, RepoPath, Scrutiny, Search, Target};

lint! {
    /// A file hint that is red now and points at a path that its task may not change.
    ///
    /// The agent must then break either the hint or the freeze. Unfreeze the path, or move the criterion to a task that may
    /// change it. If an earlier task turns the hint green, allow the lint at that place.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// **Frozen**: src/**
    ///
    /// ### Acceptance Criteria
    /// - [ ] the writer exists [file-exists: src/writer.rs]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// **Frozen**: src/lib.rs
    ///
    /// ### Acceptance Criteria
    /// - [ ] the writer exists [file-exists: src/writer.rs]
    /// ```
    "frozen-overlap", Strict
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |hint: &&Hint| {
        let Check::File(check) = &hint.check else {
            return None;
        };
        let frozen = obstacle(subject, check)?;
        let finding = LINT.at(
            hint.span,
            format!("this hint is red now, and `{frozen}` freezes what would have to change"),
        );
        Some(finding.help(
            "unfreeze the path; or, if an earlier task does that work, put `<!-- zurdo: allow frozen-overlap -->` above",
        ))
    };
    subject
        .hints
        .iter()
        .filter(|_| subject.looks(Scrutiny::Validate))
        .filter_map(finding)
        .collect()
}

/// The frozen glob that keeps `check` red.
fn obstacle<'a>(subject: &Subject<'a>, check: &FileCheck) -> Option<&'a Glob> {
    let is_red = |check: &FileCheck| {
        let outcome = subject.around.evaluate(check);
        outcome.is_err_and(|failure| failure.reason != FailureReason::Timeout)
    };
    let at = |path: &RepoPath| subject.freezer_of(path.as_str());
    let (search, glob) = match check {
        FileCheck::Exists(path) | FileCheck::Absent(path) => {
            return at(path).filter(|_| is_red(check));
        }
        FileCheck::Grep(search) | FileCheck::NoGrep(search) => match &search.target {
            _ if search.pattern.problem().is_some() => return None,
            Target::File(path) => return at(path).filter(|_| is_red(check)),
            Target::Glob(glob) => (search, glob),
        },
    };
    let whole = subject.frozen().find(|frozen| covers_all(frozen, glob));
    if whole.is_some() || matches!(check, FileCheck::Grep(_)) {
        return whole.filter(|_| is_red(check));
    }
    // One frozen file with a match is enough to keep a `no-grep` red.
    search
        .files(&subject.around, subject.around.prd)
        .ok()?
        .into_iter()
        .find_map(|file| {
            let alone = |file| {
                FileCheck::NoGrep(Search {
                    pattern: search.pattern.clone(),
                    target: Target::File(file),
                })
            };
            at(&file).filter(|_| is_red(&alone(file)))
        })
}

fn covers_all(frozen: &Glob, target: &Glob) -> bool {
    let folder = frozen
        .as_str()
        .strip_suffix("/**")
        .unwrap_or(frozen.as_str());
    frozen == target
        || matches!(folder, "." | "**")
        || RepoPath::new(folder).is_ok_and(|folder| is_within(target.literal_prefix(), &folder))
}
