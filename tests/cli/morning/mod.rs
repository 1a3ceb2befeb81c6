//! What people do after a run.

mod commit;
mod commit_settings;
mod diff;
mod hooks;
mod kills;
mod missing_work;
mod pull_request;
mod random_plans;
mod reject;
mod status;
mod undo;

use crate::support::{Repo, prd, task};

/// Tasks, each given as its id, its dependencies and its agent's script. A task passes once its
/// script has ended well.
fn scripted(tasks: &[(&str, &str, &str)]) -> Repo {
    let mut texts = Vec::new();
    let mut cases = String::new();
    for (id, depends_on, script) in tasks {
        let hint = format!("[file-exists: {id}.txt]");
        texts.push(task(id, depends_on, "**Max-Attempts**: 1", &[&hint]));
        cases += &format!("{id}) {script}\n;;\n");
    }
    let agent = format!(
        "{EDITING}set -e\ncase $ZURDO_TASK_ID in\n{cases}esac\necho $CALL >$ZURDO_TASK_ID.txt"
    );
    Repo::new()
        .prd(&prd(&texts))
        .file("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")
        .agent(&agent)
}

/// `edit FILE LINE TEXT` replaces one line.
const EDITING: &str = r#"edit() { sed "$2s/.*/$3/" $1 >$1.new; cat $1.new >$1; rm $1.new; }
"#;

fn as_user(repo: &Repo, script: &str) -> String {
    repo.sh(&format!("{EDITING}set -e; {script}"))
}

/// The subjects of the commits on this branch, oldest first.
fn subjects(repo: &Repo) -> Vec<String> {
    let log = repo.sh("git log --reverse --format=%s");
    log.lines().map(str::to_owned).collect()
}

/// The lines that a commit adds and removes.
fn changed_lines(repo: &Repo, commit: &str) -> String {
    repo.sh(&format!(
        "git show --format= -U0 {commit} | grep '^[+-]' | grep -v '^--- \\|^+++ ' | xargs"
    ))
}
