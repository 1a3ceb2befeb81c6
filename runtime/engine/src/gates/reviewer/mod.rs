//! The reviewer: a model without tools reads the task and its diff. It can only raise doubts.

mod objections;
mod prompt;

use zurdo_compiler::{Isolation, Task};
use zurdo_providers::Role;

use self::prompt::Prompt;
use super::changes::Changes;
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts};
use crate::agent::{Agents, Request, Route, find_cli, reply};
use crate::model::{Basis, CheckResults, Doubt, DoubtKind, Finding, Flag, Spend};
use crate::state::CallFiles;
use crate::worktree::{Processes, TreeCopy};
use crate::{Cause, Result};

pub(super) struct Reviewer;

impl Gate for Reviewer {
    fn name(&self) -> &'static str {
        "reviewer"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        occasion == Occasion::Attempt
            && checker.agents.is_some()
            && checker.config().roles.reviewer.is_some()
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let checker = context.checker;
        let (Some(agents), Some(task)) = (checker.agents, context.task()) else {
            return Ok(Vec::new());
        };
        let Some(changes) = context.changes()? else {
            let text = "the reviewer's objections, since no diff of the task is known";
            context.found.results.flags.raise(Flag::NotGuarded, text);
            return Ok(Vec::new());
        };
        let prompt = Prompt::new(agents.recorder.compiled, task, &changes);
        if prompt.is_cut {
            let text = "the reviewer's objections to files that did not fit into its prompt";
            context.found.results.flags.raise(Flag::NotGuarded, text);
        }
        let answer = ask(checker, agents, task, &changes, &prompt.text)?;
        let raised = match answer.and_then(|text| reply::json(&text)) {
            Ok(answer) => {
                let flags = &mut context.found.results.flags;
                objections::doubts(answer, &prompt, &changes, flags)
            }
            Err(problem) => vec![unanswered(checker, &changes, &problem)],
        };
        if raised.is_empty() {
            return Ok(vec![Finding::named(true, "reviewer", ": no objection")]);
        }
        Ok(doubts::raise(context, raised))
    }

    fn require_tools(&self, checker: &Checker) -> Result<()> {
        if let Some(route) = Route::of_reviewer(checker.config()) {
            find_cli(checker.config(), &route.provider, checker.workspace)?;
        }
        Ok(())
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::HOLD_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.roles.reviewer.as_ref()?;
        let rule = "A second model reads the task and your diff. It is a doubt if it finds work \
                    that is missing or faked, or a destructive change that was not asked for.";
        Some(rule.to_owned())
    }
}

/// The reply, or what the reviewer did instead of replying.
fn ask(
    checker: &Checker,
    agents: &Agents,
    task: &Task,
    changes: &Changes,
    prompt: &str,
) -> Result<Result<String, String>> {
    let Some(mut route) = Route::of_reviewer(checker.config()) else {
        return Ok(Err("is not set".to_owned()));
    };
    if agents.budget.require_funds().is_err() {
        return Ok(Err("was not asked, since the budget is spent".to_owned()));
    }
    checker.events.busy("asking the reviewer");
    // There it reads no instructions that the agent has written, and what it writes is thrown away.
    let copy = TreeCopy::of_snapshot(
        checker.workspace,
        &Isolation::default(),
        &changes.trees,
        &changes.before,
    )?;
    let user_tree = agents.recorder.project.workspace();
    if copy.workspace.find_program(&route.provider.cli).is_none()
        && let Some(program) = user_tree.find_program(&route.provider.cli)
    {
        route.provider.cli = program.to_string_lossy().into_owned();
    }

    let request = Request {
        route: &route,
        role: Role::Reviewer {
            task_id: task.id.as_str(),
        },
        prompt,
        timeout: checker.config().timeouts.agent,
        files: CallFiles::of_review(agents.recorder.folder(), &task.id),
        workspace: &copy.workspace,
        server: None,
    };
    let answer = agents.call(&request, Vec::new(), &Processes::default());
    let spend = match &answer {
        Ok(answer) => answer.spend.clone(),
        Err(_) => Spend::default(),
    };
    agents.file_as_side_call(&request.files, &spend)?;
    agents.halt.check_urgent()?;
    let answer = match answer {
        Ok(answer) => answer,
        Err(error) if error.cause == Cause::Io => return Err(error),
        Err(error) => return Ok(Err(format!("could not be called: {}", error.message))),
    };
    let ended = reply::ended_well(answer.ending, &answer.outcome);
    Ok(ended.and_then(|()| reply::text(&answer.outcome).map(str::to_owned)))
}

fn unanswered(checker: &Checker, changes: &Changes, problem: &str) -> Doubt {
    let problem = zurdo_host::printable(problem).replace('\n', ": ");
    let sentence = format!(
        "Nobody has reviewed this change: the reviewer {}. Read the diff yourself.",
        problem.trim_end_matches('.')
    );
    let prd = checker.prd.as_ref().map_or(".", |path| path.as_str());
    let path = changes.paths.first().map_or(prd, String::as_str);
    Doubt::new(DoubtKind::Reviewer, path, sentence, Basis::NoAnswer)
}
