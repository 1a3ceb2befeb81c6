//! A small program on the released API. It uses only hints that start no process, since a process
//! needs a keeper, which a test harness cannot be.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use zurdo_engine::check::Check;
use zurdo_engine::run::{self, Options};
use zurdo_engine::{Event, Observer, Prd, Project, state};
use zurdo_host::Interrupts;

const PRD: &str = "# PRD: Hello

## Task: task-hello — Say hello
**Effort**: low
**Depends-on**: []

### Description
Write hello.txt.

### Acceptance Criteria
- [ ] it greets [grep: hello in hello.txt]
";

#[derive(Default)]
struct Started(Mutex<Vec<String>>);

impl Observer for Started {
    fn observe(&self, event: &Event) {
        if let Event::HintStarted(hint) = event {
            self.0.lock().unwrap().push(hint.source.clone());
        }
    }
}

fn project_in(root: &Path) -> (Project, Prd) {
    fs::create_dir(root.join(".zurdo")).unwrap();
    fs::write(root.join(".zurdo/config.toml"), "coverage.enabled = false").unwrap();
    fs::write(root.join("prd.md"), PRD).unwrap();
    let project = Project::find(Some(root)).unwrap();
    let prd = Prd::locate(&project, &project.root().join("prd.md"));
    (project, prd)
}

#[test]
fn a_check_tells_its_observer_of_each_hint() {
    let folder = tempfile::tempdir().unwrap();
    let (project, prd) = project_in(folder.path());
    let started = Started::default();
    let check = Check {
        project: &project,
        only: &[],
        base: None,
        clean_room: false,
        interrupts: &Interrupts::default(),
        observer: &started,
    };
    let compiled = check.compile(prd).unwrap();

    assert!(!check.run(&compiled).unwrap().ok);
    fs::write(folder.path().join("hello.txt"), "hello").unwrap();
    assert!(check.run(&compiled).unwrap().ok);

    let expected = ["grep: hello in hello.txt"; 2];
    assert_eq!(*started.0.lock().unwrap(), expected);
}

#[test]
fn a_dry_run_gives_the_first_prompts_and_leaves_no_state() {
    let folder = tempfile::tempdir().unwrap();
    let (project, prd) = project_in(folder.path());
    let compiled = project.compile(prd).unwrap();

    let prompts = run::dry_run(&project, &compiled, &Options::default()).unwrap();

    assert_eq!(prompts.len(), 1);
    assert!(prompts[0].1.starts_with("# Task\n\nSay hello\n"));
    assert!(state::list(&project).is_empty());
}
