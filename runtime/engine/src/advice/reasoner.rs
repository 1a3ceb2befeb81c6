//! Calling the reasoner, and what it is shown of a task. Whatever goes wrong here, the run goes on
//! as if the reasoner were off.

use std::path::Path;

use serde_json::{Value, json};
use zurdo_host::git::ChangeKind;
use zurdo_host::{Tail, first_bytes, printable};
use zurdo_providers::{Role, Step};

use crate::Error;
use crate::agent::{Agents, Request, Route, find_cli, prompt, reply};
use crate::gates::{self, Audience, RoundEvidence};
use crate::model::{Iteration, Spend};
use crate::state::CallFiles;
use crate::worktree::TaskTree;

/// Half for the first steps, and half for the last.
const STEPS_BYTES: usize = 12 << 10;
const STEP_BYTES: usize = 300;
const CHANGES_LISTED: usize = 100;

/// The reasoner, for questions about one task.
pub(crate) struct Reasoner<'a> {
    pub agents: &'a Agents<'a>,
    pub tree: &'a TaskTree<'a>,
}

/// What an agent did in one attempt, numbered from 1.
pub(super) struct Steps {
    pub count: u64,
    pub text: String,
}

impl Reasoner<'_> {
    /// Whether it may be asked now. If so, this takes a call from the budget.
    pub(super) fn claim_call(&self) -> bool {
        self.agents.config().reason.enabled
            && self.agents.halt.interrupts.asked().is_none()
            && self.agents.budget.claim_reasoner_call()
    }

    /// The reply and its files, or what the reasoner did instead of replying.
    pub(super) fn ask(
        &self,
        attempt: u32,
        purpose: &str,
        prompt: &str,
    ) -> Result<(String, CallFiles), String> {
        let agents = self.agents;
        let TaskTree { task, tree, .. } = self.tree;
        let failed = |error: Error| format!("could not be called: {}", error.message);
        let route = Route::of_reasoner(agents.config()).ok_or("is not set")?;
        find_cli(agents.config(), &route.provider, &tree.workspace).map_err(failed)?;

        agents
            .events()
            .busy(format!("asking the reasoner for a {purpose}"));
        let request = Request {
            route: &route,
            role: Role::Reasoner {
                task_id: task.id.as_str(),
                attempt,
            },
            prompt: &agents.recorder.compiled.masked(prompt),
            timeout: agents.config().timeouts.agent,
            files: CallFiles::of_reasoning(agents.recorder.folder(), &task.id, attempt, purpose),
            workspace: &tree.workspace,
            server: None,
        };
        let answer = agents.call(&request, Vec::new(), &tree.processes);
        let spend = match &answer {
            Ok(answer) => answer.spend.clone(),
            Err(_) => Spend::default(),
        };
        agents
            .file_as_side_call(&request.files, &spend)
            .map_err(failed)?;
        let answer = answer.map_err(failed)?;
        reply::ended_well(answer.ending, &answer.outcome)?;
        Ok((reply::text(&answer.outcome)?.to_owned(), answer.files))
    }

    pub(super) fn warn(&self, problem: &str) {
        if self.agents.halt.check_urgent().is_ok() {
            let slug = self.agents.recorder.folder().slug();
            let help = format!("the run goes on without it; see .zurdo/{slug}/reason/");
            self.agents
                .events()
                .warn(format!("the reasoner {problem}"), help);
        }
    }

    /// The values for a template: the task, and how the attempt `failed` went.
    pub(super) fn case(&self, failed: &Iteration, steps: &Steps) -> Value {
        let plan = &self.agents.recorder.compiled.plan;
        let evidence = RoundEvidence {
            plan: Some(plan),
            ..RoundEvidence::of(&failed.results)
        };
        json!({
            "task": prompt::describe_task(plan, self.tree.task),
            "attempt": failed.attempt,
            "failures": {
                "hints": prompt::describe_failures(&failed.results.criteria_results),
                "findings": prompt::sections(&gates::findings(&evidence, Audience::Reasoner)),
            },
            "timed_out": failed.timed_out,
            "message": failed.agent_message,
            "steps": steps.text,
            "changes": self.changes(),
            "out_of_tree": *failed.results.out_of_tree_refs,
        })
    }

    pub(super) fn steps_of(&self, iteration: &Iteration) -> Steps {
        let mut count = 0;
        let mut text = String::new();
        let mut end = Tail::new(STEPS_BYTES / 2);
        let provider = iteration.provider.as_deref().unwrap_or_default();
        let stdout = iteration.agent_stdout_path.as_deref().unwrap_or_default();
        self.agents
            .replay(provider, Path::new(stdout), &mut |step| {
                let Some(line) = describe(step) else { return };
                count += 1;
                let line = format!("{count}. {line}\n");
                if end.total() == 0 && text.len() + line.len() <= STEPS_BYTES / 2 {
                    text += &line;
                } else {
                    end.push(line.as_bytes());
                }
            });
        let last = end.text();
        if end.total() > last.len() as u64
            && let Some((_, whole_lines)) = last.split_once('\n')
        {
            text += &format!("(steps left out)\n{whole_lines}");
        } else {
            text += &last;
        }
        Steps { count, text }
    }

    /// A line for each file that the task's attempts have changed. `None` outside git.
    fn changes(&self) -> Option<Vec<String>> {
        let trees = self.tree.tree.trees()?;
        let changes = trees
            .changes(
                self.tree.record().first_tree()?,
                self.tree.snapshot.as_ref()?,
            )
            .ok()?;
        let mut lines = Vec::new();
        for change in changes.iter().take(CHANGES_LISTED) {
            let path = &change.path;
            lines.push(match &change.kind {
                ChangeKind::Added => format!("added {path}"),
                ChangeKind::Modified => format!("modified {path}"),
                ChangeKind::Deleted => format!("deleted {path}"),
                ChangeKind::Renamed { from } => format!("renamed {from} to {path}"),
            });
        }
        if changes.len() > CHANGES_LISTED {
            lines.push(format!("and {} more", changes.len() - CHANGES_LISTED));
        }
        Some(lines)
    }
}

fn describe(step: &Step) -> Option<String> {
    let line = match step {
        Step::Message(text) => format!("said: {text}"),
        Step::Tool { name, detail } => format!("{name}: {detail}"),
        Step::Edit(path) => format!("edited: {path}"),
        Step::Denied(what) => format!("was denied: {what}"),
        Step::Retrying(_) => return None,
    };
    Some(printable(first_bytes(&line, STEP_BYTES)).replace('\n', " "))
}
