//! The files on disk that globs match.

use std::collections::BTreeSet;
use std::path::Path;

use zurdo_compiler::Glob;
use zurdo_host::{Area, IgnoreRules, Workspace};

/// Today's ignore rules, as far as they bear on `globs`.
pub(crate) fn rules_for<'a>(
    workspace: &Workspace,
    globs: impl IntoIterator<Item = &'a Glob>,
) -> IgnoreRules {
    // A plain file is never ignored. Anything else is, or may become, a folder.
    let needs_rules =
        |glob: &&Glob| glob.has_wildcards() || !workspace.root().join(glob.as_str()).is_file();
    IgnoreRules::capture(
        workspace,
        &globs
            .into_iter()
            .filter(needs_rules)
            .map(area)
            .collect::<Vec<_>>(),
    )
}

/// Wildcards skip what `rules` ignore. A plain path is found even if ignored, and stands for all that is under it.
pub(crate) fn matching(root: &Path, globs: &[Glob], rules: &IgnoreRules) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for glob in globs {
        if !glob.has_wildcards()
            && root
                .join(glob.as_str())
                .symlink_metadata()
                .is_ok_and(|it| !it.is_dir())
        {
            found.insert(glob.as_str().to_owned());
        }
        found.extend(
            rules
                .list(root, &area(glob))
                .into_iter()
                .filter(|path| glob.covers(path)),
        );
    }
    found
}

fn area(glob: &Glob) -> Area<'_> {
    let text = glob.as_str();
    if !glob.has_wildcards() {
        return Area {
            folder: if text == "." { "" } else { text },
            depth: usize::MAX,
            even_if_ignored: true,
        };
    }
    let depth = if text.contains("**") {
        usize::MAX
    } else {
        text.split('/').count()
    };
    Area {
        folder: glob.literal_prefix(),
        depth,
        even_if_ignored: false,
    }
}
