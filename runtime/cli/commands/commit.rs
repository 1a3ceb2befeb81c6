use std::path::PathBuf;

use zurdo_engine::commit::{self, Committed, NewCommit, Request};
use zurdo_engine::{Cause, Prd, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::YELLOW;
use crate::terminal::figures::{counted, some_of};
use crate::terminal::layout::one_line;

/// Make a commit for each passed task that has none
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Each commit holds one task's changes. Your files and what you have staged stay as they are, no hook
runs, and nothing is pushed.

Exit codes:
  0  Every passed task is committed
  2  Not a name for a branch
  3  A task's changes cannot be separated from others or are no longer in the tree, git cannot
     commit, or the lock is held
  4  No earlier run, or its state is unreadable
  9  It stopped at a task that the final sweep found red
  10 It stopped at a task with an open doubt

Examples:
  zurdo commit prds/limits.md
  zurdo commit prds/limits.md --branch limits")]
pub(crate) struct Commit {
    /// The markdown file
    prd: PathBuf,
    /// Start this branch from where you are, switch to it, and commit there
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Leave out the files whose changes are no longer in the tree
    #[arg(long)]
    allow_missing: bool,
}

impl Commit {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let prd = Prd::locate(project, &self.prd);
        terminal.spin("committing");
        let mut request = Request::default();
        request.branch.clone_from(&self.branch);
        request.allow_missing = self.allow_missing;
        let committed = commit::commit(project, &prd, &request)?;
        terminal.result(&listing(&committed))?;
        for commit in committed
            .commits
            .iter()
            .filter(|it| it.may_hold_other_edits)
        {
            let NewCommit { id, task_id, .. } = commit;
            terminal.warning(
                &format!(
                    "a run was cut off during {task_id}, so its commit also has what you edited \
                     before the next run"
                ),
                &format!("read `git show --stat {id:.10}` before you push"),
            );
        }
        let Some(error) = &committed.stopped_by else {
            let prd = prd.argument();
            terminal.next(&match committed.branch {
                Some(_) => format!("zurdo report {prd} --format pr"),
                None => format!("zurdo commit {prd} --branch NAME to put the work on a branch"),
            });
            return Ok(exit::SUCCESS);
        };
        if error.cause == Cause::DoubtsOpen {
            terminal.held(error);
        } else {
            terminal.error(error);
        }
        Ok(error.cause.exit_code())
    }
}

fn listing(committed: &Committed) -> String {
    let place = match &committed.branch {
        Some(branch) => format!("the branch {}", one_line(branch)),
        None => "a detached HEAD".to_owned(),
    };
    let mut lines = vec![match committed.commits.len() {
        0 if committed.stopped_by.is_some() => "Nothing was committed.".to_owned(),
        0 => format!("Nothing was committed, since no task's work lacks a commit on {place}."),
        count => format!("Made {} on {place}:", counted(count, "commit")),
    }];
    for commit in &committed.commits {
        let task = one_line(&commit.task_id);
        lines.push(format!(
            "  {YELLOW}{:.10}{YELLOW:#} {} ({task})",
            commit.id, commit.subject
        ));
    }
    let left_out = [
        ("they have not passed", &committed.unpassed),
        (
            "they passed without an agent's work",
            &committed.without_work,
        ),
        ("the tree no longer has their changes", &committed.missing),
    ];
    for (why, names) in left_out {
        if !names.is_empty() {
            lines.push(format!(
                "Left out, since {why}: {}",
                one_line(&some_of(names))
            ));
        }
    }
    if !committed.edited.is_empty() {
        lines.push(format!(
            "Your own later edits stay uncommitted in: {}",
            one_line(&some_of(&committed.edited))
        ));
    }
    lines.join("\n")
}
