use super::Subject;
use crate::diagnostic::Finding;
use crate::notes::SpacedPath;
use crate::text::excerpt;
use crate::{Entry, Glob, RepoPath, Tree};

lint! {
    /// A frozen or `file-absent` path that has a space or another separator in it, and names nothing that exists.
    ///
    /// It was probably meant as several paths. Read as one, it guards nothing or always passes. It is an error in `Frozen` and
    /// `protected_paths`; there, `?` can stand for a space in the name of a file that is yet to come.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// **Frozen**: tests/api.sh src/lib.rs
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// **Frozen**: tests/api.sh, src/lib.rs
    /// ```
    "spaced-path", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |SpacedPath {
                       path,
                       span,
                       is_frozen,
                   }: &SpacedPath| {
        let lint = LINT.at(
            *span,
            format!(
                "`{}` is read as one path, and nothing has that name",
                excerpt(path)
            ),
        );
        match is_frozen {
            true => {
                lint.help("list each path by itself, with commas between; `?` stands for a space in a name").denied()
            }
            false => lint.help("write a `file-absent` hint for each path"),
        }
    };
    subject
        .notes
        .spaced_paths
        .iter()
        .filter(|it| !is_real(subject, &it.path))
        .map(finding)
        .collect()
}

/// Whether the part of `path` that holds its separators exists.
fn is_real(subject: &Subject<'_>, path: &str) -> bool {
    let last_separator = path
        .rfind(|c: char| c.is_whitespace() || ",;|，、".contains(c))
        .unwrap_or(0);
    let named = &path[..path[last_separator..]
        .find('/')
        .map_or(path.len(), |slash| last_separator + slash)];
    !Glob::is_wild(named)
        && RepoPath::new(named).is_ok_and(|path| subject.around.entry(&path) != Entry::Missing)
}
