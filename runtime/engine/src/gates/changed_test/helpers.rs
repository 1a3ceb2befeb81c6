//! Source files that serve the tests, although their paths do not say so.

use std::sync::LazyLock;

use regex::Regex;

use crate::gates::changes::{Changes, texts};
use crate::gates::roles;

/// What only a test's helper has, in JavaScript, Go and Python.
static ASSERTS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r#"(?m)^import \{[^}]*\bexpect\b[^}]*\} from ["'](vitest|@jest/globals|chai)["']"#,
        r"|^func .*\btesting\.(T|TB)\b",
        r"|^class \w+\(.*TestCase\):",
    );
    Regex::new(pattern).expect("a valid regex")
});

/// A runner's setting that lists the files to load before the tests, with its value.
static LOADS_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\b(setupFiles\w*|globalSetup|require)["']?\s*:\s*(\[[^\]]*\]|.*)"#;
    Regex::new(pattern).expect("a valid regex")
});

pub(super) fn is_helper(changes: &Changes, path: &str) -> bool {
    if changes.test_modules.contains(path) {
        return true;
    }
    let Some(file) = changes.file(path) else {
        return false;
    };
    if !roles::is_source(path) || !changes.old_files.contains(path) {
        return false;
    }
    let has_inline_tests = file.old.contains("import.meta.vitest");
    !has_inline_tests && ASSERTS.is_match(&file.old) || is_loaded_first(changes, path)
}

fn is_loaded_first(changes: &Changes, path: &str) -> bool {
    if !["js", "cjs", "mjs", "ts", "mts"].contains(&roles::extension(path)) {
        return false;
    }
    let folder_of = |file: &str| file.len() - roles::file_name(file).len();
    let is_above = |file: &&str| path.starts_with(&file[..folder_of(file)]);
    let settings = changes.old_files.paths().filter(is_above);
    let settings = settings.filter(|file| roles::is_test_tool_config(file));
    let settings = texts(&changes.old_files, settings).unwrap_or_default();
    settings.iter().any(|(file, text)| {
        let from_there = &path[folder_of(file)..];
        let mut values = LOADS_FIRST.find_iter(text);
        values.any(|value| value.as_str().contains(from_there))
    })
}
