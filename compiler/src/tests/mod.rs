//! The crate's tests. They are unit tests only so that `incremental` can listen to salsa in the same binary.

mod config;
mod evaluate;
mod explain;
mod fixtures;
mod incremental;
mod output;
mod plan;
mod properties;
mod same_plan;
mod schema;

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use crate::{
    Compilation, Compiler, Cue, Diagnostic, Entry, Lesson, Obligation, ObligationScope, Plan,
    RepoPath, Scrutiny, Span, Tree,
};

const CLEAN: &str = include_str!("../../fixtures/clean.md");

/// Files in memory. One whose name ends in `.locked` cannot be read.
#[derive(Default)]
struct MemoryTree(Mutex<BTreeMap<String, Vec<u8>>>);

impl MemoryTree {
    fn new(files: &[(&str, &str)]) -> Arc<Self> {
        let tree = Self::default();
        files
            .iter()
            .for_each(|(path, text)| tree.write(path, text.as_bytes()));
        Arc::new(tree)
    }

    fn write(&self, path: &str, bytes: &[u8]) {
        self.0
            .lock()
            .unwrap()
            .insert(path.to_owned(), bytes.to_vec());
    }
}

impl Tree for MemoryTree {
    fn entry(&self, path: &RepoPath) -> Entry {
        if self.0.lock().unwrap().contains_key(path.as_str()) {
            Entry::File
        } else if self.files(path.as_str()).unwrap().is_empty() {
            Entry::Missing
        } else {
            Entry::Directory
        }
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        if path.as_str().ends_with(".locked") {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(self.0.lock().unwrap()[path.as_str()].clone())
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        let files = self.0.lock().unwrap();
        let inside = files
            .keys()
            .filter(|path| under.is_empty() || path.starts_with(&format!("{under}/")));
        Ok(inside.map(|path| RepoPath::new(path).unwrap()).collect())
    }
}

/// A compiler for a repository that has this config and a `src` folder.
fn compiler(config: &str) -> Compiler {
    Compiler::new(MemoryTree::new(&[
        (crate::CONFIG_PATH, config),
        ("src/lib.rs", ""),
    ]))
}

/// A compiler that applies every lint, in a repository with some files, in which only the skill `review` is found.
/// Its lessons require `revert` of a task that runs `sqlx`, and `changelog` of a PRD that greps under `api/`.
fn adviser(config: &str) -> Compiler {
    let tree = MemoryTree::new(&[
        (crate::CONFIG_PATH, config),
        ("src/lib.rs", "pub fn parse() {}\n// TODO: a+b\n"),
        ("tests/api.sh", "exit 1\n"),
        ("tests/api.rs", ""),
        ("tests/test_api.py", ""),
    ]);
    let lesson = |cue, scope, pattern| Lesson {
        path: format!("lessons/{pattern}.md"),
        cue,
        body: "Once\nbitten.\n\nTwice shy.".to_owned(),
        obligation: Some(Obligation {
            scope,
            criterion_matching: regex::Regex::new(pattern).unwrap(),
        }),
    };
    let sqlx = Cue {
        hint_types: vec!["shell".into()],
        command_head: Some("sqlx".into()),
        ..Cue::default()
    };
    let api = Cue {
        hint_types: vec!["NoGrep".into()],
        path_prefixes: vec!["api/".into()],
        ..Cue::default()
    };
    let lessons = vec![
        lesson(sqlx, ObligationScope::Task, "revert"),
        lesson(api, ObligationScope::Prd, "changelog"),
    ];
    let mut compiler = Compiler::new(tree)
        .with_skills(|_, name| name == "review")
        .with_lessons(lessons);
    compiler.set_scrutiny(Scrutiny::Advise);
    compiler
}

/// Fails unless the file in `docs/` has this content. With `UPDATE_DOCS=1`, writes it instead.
fn assert_generated(name: &str, content: &str) {
    let path = format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|found| found == content);
    assert!(
        is_current,
        "docs/{name} is stale; run `UPDATE_DOCS=1 cargo test -p zurdo-compiler`"
    );
}

fn compile(prd: &str) -> Compilation {
    compiler("").compile("prd.md", prd.as_bytes())
}

fn plan_of(compilation: Compilation) -> Plan {
    compilation
        .plan
        .unwrap_or_else(|| panic!("no plan:\n{}", rendered(&compilation.diagnostics)))
}

fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(false))
        .collect()
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code)
        .collect()
}

/// One task, with these metadata lines and criteria.
fn task(id: &str, metadata: &str, criteria: &str) -> String {
    format!(
        "## Task: {id} — Title\n**Effort**: low\n{metadata}\n### Description\nText.\n### Acceptance Criteria\n{criteria}\n"
    )
}

/// A PRD whose only criterion ends in `hints`.
fn with_hints(hints: &str) -> String {
    format!(
        "# PRD: Hints\n{}",
        task("task-a", "**Depends-on**: []", &format!("- [ ] it {hints}"))
    )
}

/// All that a plan means, without the places where it was written.
fn meaning(plan: &Plan) -> String {
    let tasks: Vec<_> = plan
        .tasks()
        .iter()
        .map(|task| task.clone().moved(|_| Span::default()))
        .collect();
    format!("{:?} {:?} {tasks:#?}", plan.title, plan.context)
}
