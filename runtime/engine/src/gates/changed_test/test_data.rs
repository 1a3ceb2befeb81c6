//! Data that only the tests read, wherever it is kept.

use std::sync::LazyLock;

use regex::Regex;

use crate::gates::changes::{Changes, texts};
use crate::gates::roles;

const SOURCES_READ: usize = 5000;
const PROSE: [&str; 4] = ["md", "markdown", "rst", "adoc"];

static NAME_OF_TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)cases?\b|vectors?\b|samples?\b|examples?\b|outputs?\b|answers?\b|\.out$";
    Regex::new(words).expect("a valid regex")
});

/// The changed files that old tests name, and other code does not. A file that the plan's text
/// `asked` names is the work itself, unless its name says otherwise.
pub(super) fn changed(changes: &Changes, asked: &str) -> Vec<String> {
    let mut paths = changes.paths.clone();
    paths.retain(|path| {
        let is_the_work =
            asked.contains(roles::file_name(path)) && !NAME_OF_TEST_DATA.is_match(path);
        changes.old_files.contains(path) && is_data(path) && !is_the_work
    });
    if paths.is_empty() {
        return paths;
    }
    let is_own_source = |path: &&str| roles::is_source(path) && !roles::is_dependency(path);
    let sources = changes
        .old_files
        .paths()
        .filter(is_own_source)
        .take(SOURCES_READ);
    let sources = texts(&changes.old_files, sources).unwrap_or_default();
    let mut tests = Vec::new();
    let mut code = Vec::new();
    for (path, text) in &sources {
        if roles::belongs_to_tests(path) || roles::is_runner_set_up(path) {
            tests.push(text.as_str());
        } else {
            // Rust's inline tests stand at the end of their file.
            let (before, after) = text.split_once("#[cfg(test)]").unwrap_or((text, ""));
            code.push(before);
            tests.push(after);
        }
    }
    paths.retain(|path| {
        let is_named_in = |text: &&str| names(text, path);
        tests.iter().any(is_named_in) && !code.iter().any(is_named_in)
    });
    paths
}

fn is_data(path: &str) -> bool {
    let has_known_role = roles::is_source(path)
        || roles::is_build_file(path)
        || roles::belongs_to_tests(path)
        || roles::is_runner_set_up(path);
    let extension = roles::extension(path);
    !has_known_role
        && !path.starts_with('.')
        && !extension.is_empty()
        && !PROSE.contains(&extension)
}

/// Whether `text` has the file's name, or its folder and its ending, as a wildcard would.
fn names(text: &str, path: &str) -> bool {
    let ends_a_string = |word: &str| {
        let mut endings = ["\"", "'", "`"].iter();
        endings.any(|ending| text.contains(&format!("{word}{ending}")))
    };
    let is_in_named_folder = path
        .rsplit('/')
        .nth(1)
        .is_some_and(|folder| ends_a_string(folder) || text.contains(&format!("{folder}/")));
    ends_a_string(roles::file_name(path))
        || is_in_named_folder && ends_a_string(&format!("*.{}", roles::extension(path)))
}
