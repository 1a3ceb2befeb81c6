//! Calling the reasoner, and what it is shown of a task. Whatever goes wrong here, the run goes on as if it were off.

use std::fs::File;

use serde_json::{Value, json};
use zurdo_compiler::ProviderKind;
use zurdo_host::git::ChangeKind;
use zurdo_host::{Tail, first_bytes, printable};
use zurdo_providers::{Role, Step};

use super::Run;
use super::call::Request;
use super::stint::Stint;
use crate::assist::reply;
use crate::state::{Iteration, Spend, Stem, TaskRecord};
use crate::{Event, prompt, provider_errors};

/// Half for the first steps, and half for the last.
const STEPS_BYTES: usize = 12 << 10;
const STEP_BYTES: usize = 300;
const CHANGES_LISTED: usize = 100;

/// What an agent did in one attempt, numbered from 1.
#[derive(Default)]
pub(super) struct Steps {
    pub count: u64,
    pub text: String,
}

impl Run<'_> {
    /// Takes a call from the budget if the answer is yes.
    pub(super) fn may_consult(&self) -> bool {
        self.config.reason.enabled
            && self.interrupts.asked().is_none()
            && self.claim_reasoner_call()
    }

    /// The reply and its files, or what the reasoner did instead.
    pub(super) fn consult(
        &self,
        stint: &Stint,
        attempt: u32,
        purpose: &str,
        prompt: &str,
    ) -> Result<(String, Stem), String> {
        let role = self.config.roles.reasoner.as_ref().ok_or("is not set")?;
        let (provider, workspace) = (
            &self.config.providers[&role.provider],
            &stint.site.workspace,
        );
        let failed = |error: crate::Error| format!("could not be called: {}", error.message);
        provider_errors::find_cli(provider, workspace).map_err(failed)?;

        self.emit(Event::Busy(&format!("asking the reasoner for a {purpose}")));
        let stem = Stem::of_reasoning(&self.store.folder, &stint.task.id, attempt, purpose);
        let request = Request {
            provider,
            role: Role::Reasoner {
                task_id: stint.task.id.as_str(),
                attempt,
            },
            model: &role.model,
            prompt,
            timeout: self.config.timeouts.agent,
            stem: stem.clone(),
            site: stint.site,
        };
        let call = self.call(request, |_| {});
        self.file_as_side_call(
            &stem,
            call.as_ref().map_or(&Spend::default(), |call| &call.spend),
        )
        .map_err(failed)?;
        let call = call.map_err(failed)?;
        reply::ended_well(call.ending, &call.outcome)?;
        Ok((reply::text(&call.outcome)?.to_owned(), stem))
    }

    pub(super) fn warn_of_reasoner(&self, problem: &str) {
        if self.interrupts.urgent().is_none() {
            let help = format!(
                "the run goes on without it; see .zurdo/{}/reason/",
                self.store.folder.slug()
            );
            self.warn(&format!("the reasoner {problem}"), &help);
        }
    }

    /// The task, and how `failed` went.
    pub(super) fn case(
        &self,
        stint: &Stint,
        record: &TaskRecord,
        failed: &Iteration,
        steps: &Steps,
    ) -> Value {
        json!({
            "task": prompt::describe_task(self.plan, stint.task),
            "attempt": failed.attempt,
            "failures": prompt::describe_findings(self.plan, &failed.findings),
            "timed_out": failed.timed_out,
            "message": failed.agent_message,
            "steps": steps.text,
            "changes": changes(stint, record),
            "out_of_tree": *failed.findings.out_of_tree_refs,
        })
    }

    pub(super) fn steps_of(&self, iteration: &Iteration) -> Steps {
        let provider = iteration
            .provider
            .as_ref()
            .and_then(|name| self.config.providers.get(name));
        let kind = provider.map_or(ProviderKind::Command, |provider| provider.kind);
        let (mut steps, mut end) = (Steps::default(), Tail::new(STEPS_BYTES / 2));
        let mut add = |step: &Step| {
            let (label, text) = match step {
                Step::Message(text) => ("said", text),
                Step::Tool { name, detail } => (name.as_str(), detail),
                Step::Edit(path) => ("edited", path),
                Step::Denied(what) => ("was denied", what),
                Step::Retrying(_) => return,
            };
            steps.count += 1;
            let line =
                printable(first_bytes(&format!("{label}: {text}"), STEP_BYTES)).replace('\n', " ");
            let line = format!("{}. {line}\n", steps.count);
            match end.total() == 0 && steps.text.len() + line.len() <= STEPS_BYTES / 2 {
                true => steps.text += &line,
                false => end.push(line.as_bytes()),
            }
        };
        // The agent may have deleted its transcript.
        if let Some(Ok(file)) = iteration.agent_stdout_path.as_ref().map(File::open) {
            let _ = zurdo_providers::replay(kind, file, &mut add);
        }
        let last = end.text();
        steps.text += &match last
            .split_once('\n')
            .filter(|_| end.total() > last.len() as u64)
        {
            Some((_, whole_lines)) => format!("(steps left out)\n{whole_lines}"),
            None => last,
        };
        steps
    }
}

/// A line for each file that the task's attempts have changed. `None` outside git.
fn changes(stint: &Stint, record: &TaskRecord) -> Option<Vec<String>> {
    let (trees, from) = (stint.site.trees()?, &record.spans.first()?.from);
    let changes = trees.changes(from, stint.tree.as_ref()?).ok()?;
    let lines = changes
        .iter()
        .take(CHANGES_LISTED)
        .map(|change| match &change.kind {
            ChangeKind::Added => format!("added {}", change.path),
            ChangeKind::Modified => format!("modified {}", change.path),
            ChangeKind::Deleted => format!("deleted {}", change.path),
            ChangeKind::Renamed { from } => format!("renamed {from} to {}", change.path),
        });
    let more = (changes.len() > CHANGES_LISTED)
        .then(|| format!("and {} more", changes.len() - CHANGES_LISTED));
    Some(lines.chain(more).collect())
}
