mod checks;
mod formats;
mod properties;

use std::path::Path;
use std::sync::Arc;

use zurdo_compiler::{Compiler, Plan};

use crate::writer::NoFiles;
use crate::{Format, Imported, Options, Result, Source, files};

const FIXTURES: [&str; 8] = [
    "spec-kit",
    "kiro",
    "openspec",
    "task-master",
    "ralph",
    "ralphex",
    "superpowers",
    "beads",
];

fn fixture(name: &str) -> Source {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    Source::open(&fixtures.join(name)).unwrap()
}

fn source(text: &str) -> Source {
    Source {
        path: "plan".into(),
        format: Format::of(text.as_bytes()).expect("a known format"),
        text: files::plain(text),
        companions: Vec::new(),
    }
}

fn import(source: &Source, all: bool) -> Result<Imported> {
    source.import(&Options {
        all,
        effort: "medium",
        origin: "plan",
    })
}

/// The PRD must compile, and no warning may say that some text was taken for something else.
fn compile(imported: &Imported) -> Plan {
    let prd = &imported.prd;
    let compilation = Compiler::new(Arc::new(NoFiles)).compile("prd.md", prd.as_bytes());
    for diagnostic in &compilation.diagnostics {
        let is_misread =
            ["stray-criterion", "ignored-text", "unknown-lint"].contains(&diagnostic.code);
        let (message, place) = (&diagnostic.message, diagnostic.span.of(prd));
        assert!(
            !diagnostic.is_error() && !is_misread,
            "{message}: {place}\n{prd}"
        );
    }
    compilation.plan.unwrap()
}

/// A line for each task: its id, what it waits for, and its hints.
fn outline(source: &Source, all: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for task in compile(&import(source, all).unwrap()).tasks() {
        assert!(task.always_run);
        let after: Vec<&str> = task.depends_on.iter().map(|it| it.as_str()).collect();
        let hints: Vec<&str> = task.hints().map(|it| it.source.as_str()).collect();
        lines.push(format!(
            "{} [{}] {}",
            task.id,
            after.join(" "),
            hints.join("; ")
        ));
    }
    lines
}
