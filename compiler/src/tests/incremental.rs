use std::sync::{Arc, Mutex};

use salsa::{EventKind, Storage};

use super::{CLEAN, MemoryTree, codes, compile, plan_of, task};
use crate::{Compiler, RepoPath, Scrutiny};

/// A compiler that has compiled the clean file, and the queries that it has run since.
struct Watched {
    compiler: Compiler,
    tree: Arc<MemoryTree>,
    executed: Arc<Mutex<Vec<String>>>,
}

impl Watched {
    fn new() -> Self {
        let executed = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&executed);
        let storage = Storage::new(Some(Box::new(move |event| {
            if let EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(format!("{database_key:?}"));
            }
        })));
        let tree = MemoryTree::new(&[]);
        let mut watched = Self {
            compiler: Compiler::with_storage(tree.clone(), storage),
            tree,
            executed,
        };
        watched.compiler.set_scrutiny(Scrutiny::Advise);
        watched.queries_for(CLEAN);
        watched
    }

    /// The names of the queries that compiling `prd` runs.
    fn queries_for(&mut self, prd: &str) -> Vec<String> {
        let plan = plan_of(self.compiler.compile("prd.md", prd.as_bytes()));
        assert_eq!(plan.tasks(), plan_of(compile(prd)).tasks());
        self.take_queries()
    }

    fn take_queries(&self) -> Vec<String> {
        let executed = std::mem::take(&mut *self.executed.lock().unwrap());
        let mut names: Vec<_> = executed
            .iter()
            .map(|key| key.split('(').next().unwrap().to_owned())
            .collect();
        names.sort();
        names
    }
}

const ONE_TASK: [&str; 4] = ["chunks", "lint_chunk", "lower_task", "parse_task"];

#[test]
fn an_edit_inside_one_task_redoes_only_that_task() {
    assert_eq!(
        Watched::new().queries_for(&CLEAN.replace("Keep the café", "Keep every last café")),
        ONE_TASK
    );
}

#[test]
fn a_new_task_leaves_those_after_it_alone() {
    let new = task("task-new", "**Depends-on**: []", "- [ ] it [manual]");
    let prd = CLEAN.replace(
        "## Task: task-limiter",
        &format!("{new}## Task: task-limiter"),
    );
    assert_eq!(Watched::new().queries_for(&prd), ONE_TASK);
}

#[test]
fn a_new_config_redoes_no_task() {
    let mut watched = Watched::new();
    watched
        .compiler
        .set_config(Some(b"defaults.max_attempts = 9"));
    assert_eq!(watched.queries_for(CLEAN), [""; 0]);
}

#[test]
fn a_changed_target_is_noticed_when_told_and_lints_only_the_task_that_names_it() {
    let mut watched = Watched::new();
    let target = [RepoPath::new("src/limit.rs").unwrap()];
    for (content, expected) in [
        ("// Not yet.", &[][..]),
        ("/// Documented.", &["grep-tautology"]),
    ] {
        watched.tree.write("src/limit.rs", content.as_bytes());
        assert_eq!(watched.queries_for(CLEAN), [""; 0]);
        watched.compiler.invalidate(&target);
        assert_eq!(watched.queries_for(CLEAN), ["entry", "lint_chunk"]);
        assert_eq!(
            codes(&watched.compiler.diagnose("prd.md", CLEAN.as_bytes())),
            expected
        );
    }
}

#[test]
fn an_edit_in_a_file_that_was_compiled_on_many_threads_redoes_one_task() {
    let tasks: String = (0..200)
        .map(|n| {
            task(
                &format!("task-{n}"),
                "**Depends-on**: []",
                &format!("- [ ] it [shell: make {n}]"),
            )
        })
        .collect();
    let (mut watched, prd) = (Watched::new(), format!("# PRD: Many\n{tasks}"));
    watched.compiler.compile("many.md", prd.as_bytes());
    watched.executed.lock().unwrap().clear();
    let found = watched.compiler.diagnose(
        "many.md",
        prd.replace("make 77]", "make 77 || true]").as_bytes(),
    );
    assert_eq!(
        (codes(&found), watched.take_queries()),
        (vec!["masked-exit"], ONE_TASK.map(String::from).to_vec())
    );
}
