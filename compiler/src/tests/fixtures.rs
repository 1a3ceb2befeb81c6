//! Each file in `fixtures/` must give exactly the diagnostics written in it. A line
//!
//! ```text
//! ~~> error[code] spanned text => part of the message, a label or the help
//! ```
//!
//! expects one that starts on the line above. The `=>` part is optional.
//!
//! A file in `fixtures/lints/` is named after a lint, and holds its cases and its near misses. It gets every lint, a
//! repository with some files, and [`LINT_CONFIG`].

use std::fs;
use std::path::{Path, PathBuf};

use super::{adviser, compiler};
use crate::lints::LINTS;
use crate::{Compiler, Diagnostic};

const LINT_CONFIG: &str = "lumen = { enabled = true, languages = ['rust', 'typescript'] }
verification.protected_paths = ['vendor/**']
verification.standing = [{ hint = '[no-grep: dbg! in src/**]', why = 'Debug output must not ship.' }]";

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn every_fixture_gives_the_diagnostics_written_in_it() {
    let paths = fs::read_dir(folder("fixtures"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.is_file()).collect();
    assert!(!paths.is_empty());
    let failures: Vec<_> = paths
        .iter()
        .filter_map(|path| mismatch(path, compiler, ""))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_lint_fires_on_its_cases_and_on_no_near_miss() {
    let names = LINTS
        .iter()
        .map(|lint| format!("{}.md", lint.name))
        .chain(["standing.toml".to_owned()]);
    let paths = names.map(|name| folder("fixtures/lints").join(name));
    let failures: Vec<_> = paths
        .filter_map(|path| mismatch(&path, adviser, LINT_CONFIG))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn mismatch(path: &Path, compiler: fn(&str) -> Compiler, config: &str) -> Option<String> {
    let fixture = fs::read_to_string(path).unwrap();
    let (mut lines, mut expected, mut phrases) = (Vec::new(), Vec::new(), Vec::new());
    for line in fixture.lines() {
        let Some(expectation) = line.strip_prefix("~~> ") else {
            lines.push(line);
            continue;
        };
        let (summary, phrase) = expectation.split_once(" => ").unwrap_or((expectation, ""));
        expected.push(format!("{}: {summary}", lines.len()));
        phrases.push(phrase);
    }
    let text = lines.join("\n");
    let is_config = path
        .extension()
        .is_some_and(|extension| extension == "toml");
    let diagnostics = if is_config {
        compiler(&text).config().diagnostics
    } else {
        compiler(config).diagnose("prd.md", text.as_bytes())
    };
    assert!(
        diagnostics.iter().all(|it| crate::explain(it.code).is_ok()),
        "{diagnostics:?}"
    );

    let actual: Vec<_> = diagnostics.iter().map(summary).collect();
    if actual != expected {
        let only_in = |one: &[String], other: &[String]| {
            one.iter()
                .filter(|it| !other.contains(it))
                .cloned()
                .collect()
        };
        let (missing, unexpected): (Vec<_>, Vec<_>) =
            (only_in(&expected, &actual), only_in(&actual, &expected));
        return Some(format!(
            "{}\nmissing {missing:#?}\nunexpected {unexpected:#?}",
            path.display()
        ));
    }
    let (diagnostic, phrase) = diagnostics
        .iter()
        .zip(phrases)
        .find(|(it, phrase)| !words(it).contains(phrase))?;
    Some(format!(
        "{}: no `{phrase}` in\n{}",
        path.display(),
        diagnostic.render(false)
    ))
}

fn summary(diagnostic: &Diagnostic) -> String {
    let Diagnostic {
        source, span, code, ..
    } = diagnostic;
    let severity = diagnostic.severity.as_str();
    format!(
        "{}: {severity}[{code}] {}",
        source.position(span.start).line,
        span.of(source.text())
    )
}

fn words(diagnostic: &Diagnostic) -> String {
    let labels: Vec<_> = diagnostic
        .labels
        .iter()
        .map(|label| label.message.as_str())
        .collect();
    format!(
        "{} {} {}",
        diagnostic.message,
        labels.join(" "),
        diagnostic.help.as_deref().expect("a help line")
    )
}
