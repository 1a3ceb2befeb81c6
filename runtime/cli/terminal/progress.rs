//! A run's events, as they happen.

use std::collections::HashMap;
use std::sync::Mutex;

use zurdo_checks::HintResult;
use zurdo_compiler::{Permissions, ProviderKind, TaskId};
use zurdo_engine::gates::{Findings, SweepStatus, Violation};
use zurdo_engine::state::{Spend, Status};
use zurdo_engine::{CallEnd, Compiled, Event, Observer, WaitReason};
use zurdo_host::{first_bytes, locked, printable};
use zurdo_providers::{Live, Step};

use super::figures::{self, counted};
use super::lane::Lane;
use super::layout::{LOG_WIDTH, cut, one_line};
use super::{BOLD, DIM, GREEN, RED, Terminal, YELLOW};

/// An agent stuck in a loop must not bury the verdicts.
const MAX_STEPS_SHOWN: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AgentView {
    Steps,
    Raw,
    Hidden,
}

/// Shows only a spinner, notes and warnings: enough for commands that print their results at the end.
pub(crate) struct Brief<'a>(pub &'a Terminal);

impl Observer for Brief<'_> {
    fn observe(&self, event: &Event) {
        match *event {
            Event::Warning { message, help } => self.0.warning(message, help),
            Event::InJob {
                task,
                event: Event::Warning { message, help },
            } => {
                self.0.warning(&format!("[{}] {message}", task.id), help);
            }
            Event::LockTakenOver { pid } => {
                let who = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
                self.0.warning(
                    &format!("the last run{who} died without releasing its lock"),
                    "nothing to do: this run has taken it over",
                );
            }
            Event::Busy(activity) => self.0.spin(activity),
            Event::HintStarted(hint) => self.0.spin(&hint.source),
            _ => {}
        }
    }
}

pub(crate) struct Progress<'a> {
    terminal: &'a Terminal,
    compiled: &'a Compiled,
    agent_view: AgentView,
    /// The run's own, and each job's.
    lanes: Mutex<HashMap<Option<TaskId>, (Lane<'a>, State)>>,
}

#[derive(Default)]
struct State {
    /// Verdicts from before any attempt. They are shown in full only if no attempt follows.
    first_look: Vec<HintResult>,
    first_look_at_gates: Vec<String>,
    is_in_task: bool,
    steps: usize,
    /// Where the agent works, which its steps need not repeat.
    root: String,
}

impl State {
    fn show_first_look(&mut self, lane: &Lane) {
        self.first_look
            .drain(..)
            .for_each(|result| lane.say(&lane.verdicts(4).hint(&result)));
        self.first_look_at_gates
            .drain(..)
            .for_each(|lines| lane.say(&lines));
    }
}

impl Observer for Progress<'_> {
    fn observe(&self, event: &Event) {
        let (job, event) = match *event {
            Event::InJob {
                event: Event::Warning { .. },
                ..
            } => (None, event),
            Event::InJob { task, event } => (Some(task.id.clone()), event),
            _ => (None, event),
        };
        let mut lanes = locked(&self.lanes);
        let (lane, state) = lanes
            .entry(job.clone())
            .or_insert_with(|| (self.open_lane(job.as_ref()), State::default()));
        self.show(event, lane, state);
        if let Event::JobEnded = event {
            lanes.remove(&job);
        }
    }
}

impl<'a> Progress<'a> {
    pub(crate) fn new(
        terminal: &'a Terminal,
        compiled: &'a Compiled,
        agent_view: AgentView,
    ) -> Self {
        Self {
            terminal,
            compiled,
            agent_view,
            lanes: Mutex::default(),
        }
    }

    fn open_lane(&self, job: Option<&TaskId>) -> Lane<'a> {
        let Some(id) = job else {
            return Lane::only(self.terminal);
        };
        self.terminal.stop_spinner();
        let widest = self
            .compiled
            .plan
            .tasks()
            .iter()
            .map(|task| task.id.as_str().len())
            .max();
        Lane::of_job(self.terminal, id.as_str(), widest.unwrap_or_default())
    }

    fn show(&self, event: &Event, lane: &mut Lane, state: &mut State) {
        match *event {
            Event::RunStarted {
                resumed,
                tasks,
                done,
                jobs,
                ..
            } => self.banner(lane, resumed, tasks, done, jobs),
            Event::Note(text) => {
                lane.wrapped(if state.is_in_task { "    " } else { "" }, &printable(text))
            }
            Event::ModelProbed { model, .. } => lane.wrapped(
                &format!("{GREEN}✓{GREEN:#} "),
                &format!("{} answers", one_line(model)),
            ),
            Event::TaskStarted { task, position, of } => {
                state.is_in_task = true;
                if !lane.is_of_job() {
                    lane.say("");
                }
                let id = if lane.is_of_job() {
                    String::new()
                } else {
                    format!("{BOLD}{}{BOLD:#} — ", task.id)
                };
                lane.wrapped(
                    &format!("{BOLD}[{position}/{of}]{BOLD:#} "),
                    &(id + &one_line(&task.title)),
                );
            }
            Event::HintChecked {
                attempt: None,
                result,
                ..
            } => state.first_look.push(result.clone()),
            Event::AttemptStarted {
                attempt, of, model, ..
            } => {
                for result in state
                    .first_look
                    .drain(..)
                    .filter(|result| attempt == 1 && result.passed && !result.is_manual())
                {
                    lane.dimmed(&format!(
                        "  already true, so it proves nothing: {}",
                        one_line(&result.hint)
                    ));
                }
                state.first_look_at_gates.clear();
                lane.say(&format!(
                    "  Attempt {attempt} of {of}, with {}",
                    one_line(model)
                ));
            }
            Event::AgentInvoked { root, .. } => {
                (state.steps, state.root) = (0, format!("{}/", root.display()));
                match self.agent_view {
                    AgentView::Raw if !lane.is_of_job() => lane.pause(),
                    _ => lane.spin("the agent is working", None),
                }
            }
            Event::AgentOutput(live) => self.agent_output(lane, live, state),
            Event::AgentCompleted { call, .. } => {
                lane.pause();
                lane.end_raw_line();
                lane.wrapped("    ", &call_line(call));
            }
            Event::Waiting {
                reason,
                message,
                until,
                ..
            } => {
                let what = if reason == WaitReason::UsageLimit {
                    "Usage limit"
                } else {
                    "The provider is unavailable"
                };
                let is_far = jiff::Timestamp::now().duration_until(until).as_hours() >= 12;
                let time = figures::local_time(until, if is_far { "%a %H:%M" } else { "%H:%M:%S" });
                lane.wrapped(
                    &format!("    {YELLOW}!{YELLOW:#} "),
                    &format!("{what}: {}", cut(&one_line(message), LOG_WIDTH)),
                );
                lane.wrapped(
                    "      ",
                    &format!("Trying again at {time}. This uses no attempt."),
                );
                lane.spin("until the next try", Some(until));
            }
            Event::HintChecked { result, .. } => lane.say(&lane.verdicts(4).hint(result)),
            Event::Judged {
                attempt: None,
                findings,
                violations,
            } => state.first_look_at_gates = gates(lane, findings, violations),
            Event::Judged {
                findings,
                violations,
                ..
            } => gates(lane, findings, violations)
                .iter()
                .for_each(|lines| lane.say(lines)),
            Event::Swept(sweep) => lane.say(&format!(
                "\n{}",
                lane.verdicts(0)
                    .marked(sweep.status == SweepStatus::Passed, "final sweep")
            )),
            Event::Completed(result) => lane.say(
                &lane
                    .verdicts(0)
                    .marked(result.command.succeeded(), "completion gate"),
            ),
            Event::TaskStalled { repeat_count, .. } => {
                lane.wrapped(
                    &format!("    {YELLOW}!{YELLOW:#} "),
                    &format!("Stalled: the same failure {repeat_count} times in a row"),
                );
            }
            Event::Diagnosed {
                opinion: Ok(opinion),
                ..
            } => {
                let text = format!(
                    "Diagnosis, with {} confidence: {}",
                    opinion.confidence,
                    one_line(&opinion.hypothesis)
                );
                lane.wrapped(&format!("    {YELLOW}?{YELLOW:#} "), &text);
            }
            Event::TaskEnded {
                status,
                attempts,
                reason,
                ..
            } => {
                state.is_in_task = false;
                lane.pause();
                state.show_first_look(lane);
                let detail = match reason {
                    Some(reason) => format!(": {}", one_line(reason)),
                    None if attempts == 0 => " with no attempt".to_owned(),
                    None => format!(" after {}", counted(attempts as usize, "attempt")),
                };
                lane.wrapped("  ", &format!("{}{detail}", status_word(status)));
            }
            Event::Merged { result, .. } => {
                state.show_first_look(lane);
                lane.say(&lane.verdicts(4).merge(result));
            }
            Event::Busy(activity) => lane.spin(activity, None),
            Event::HintStarted(hint) => lane.spin(&hint.source, None),
            Event::JobEnded => lane.close(),
            _ => Brief(self.terminal).observe(event),
        }
    }

    fn banner(&self, lane: &Lane, resumed: bool, tasks: usize, done: usize, jobs: usize) {
        let Compiled { prd, plan, .. } = self.compiled;
        let provider = plan.config.executor();
        let permissions = match provider.permissions {
            _ if provider.kind == ProviderKind::Command => "the program's own",
            _ if zurdo_providers::facts(provider.kind).permissions_are_in(&provider.extra_args) => {
                "as in extra_args"
            }
            Permissions::Workspace => "workspace",
            Permissions::Full => "full",
        };
        let efforts = plan
            .config
            .effort_map
            .get(&provider.name)
            .into_iter()
            .flatten();
        let of_all = if tasks < plan.tasks().len() {
            format!(" of {}", plan.tasks().len())
        } else {
            String::new()
        };
        let earlier = if resumed {
            format!(", resumed with {done} passed")
        } else {
            String::new()
        };
        let at_once = if jobs > 1 {
            format!(", up to {jobs} at once")
        } else {
            String::new()
        };
        let rows = [
            ("PRD", prd.name().to_owned()),
            ("State", format!(".zurdo/{}", prd.slug())),
            ("Provider", format!("{} ({})", provider.name, provider.cli)),
            (
                "Models",
                efforts
                    .map(|(label, model)| format!("{label}={model}"))
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            ("Permissions", permissions.to_owned()),
            ("Tasks", format!("{tasks}{of_all}{earlier}{at_once}")),
        ];
        lane.wrapped(
            "",
            &format!(
                "{BOLD}zurdo {}{BOLD:#} — {}",
                env!("CARGO_PKG_VERSION"),
                one_line(&plan.title)
            ),
        );
        rows.iter().for_each(|(label, value)| {
            lane.wrapped(&format!("  {DIM}{label:<12}{DIM:#} "), &one_line(value))
        });
    }

    fn agent_output(&self, lane: &mut Lane, live: Live, state: &mut State) {
        match (self.agent_view, live) {
            (AgentView::Raw, Live::Raw(bytes @ [_, ..])) => lane.raw(bytes),
            (AgentView::Steps, Live::Step(step)) if lane.has_live_steps() => {
                lane.reword(&describe(step, &state.root))
            }
            (AgentView::Steps, Live::Step(step)) => {
                state.steps += 1;
                if state.steps <= MAX_STEPS_SHOWN {
                    lane.dimmed(&format!("    │ {}", describe(step, &state.root)));
                } else if state.steps == MAX_STEPS_SHOWN + 1 {
                    lane.dimmed("    │ (further steps are only in the transcript)");
                }
            }
            _ => {}
        }
    }
}

fn gates(lane: &Lane, findings: &Findings, violations: &[Violation]) -> Vec<String> {
    let verdicts = lane.verdicts(4);
    let standing = findings
        .standing_results
        .iter()
        .map(|result| verdicts.labelled("standing rule: ", result));
    let coverage = findings
        .coverage
        .iter()
        .map(|result| verdicts.coverage(result));
    let clean_room = findings
        .clean_room
        .iter()
        .map(|result| verdicts.clean_room(result));
    standing
        .chain(verdicts.frozen(violations))
        .chain(coverage)
        .chain(clean_room)
        .collect()
}

fn describe(step: &Step, root: &str) -> String {
    let (label, text) = match step {
        Step::Message(text) => (String::new(), text),
        Step::Tool { name, detail } => (format!("{name}:"), detail),
        Step::Edit(path) => ("edit:".to_owned(), path),
        Step::Denied(what) => ("denied:".to_owned(), what),
        Step::Retrying(why) => ("retrying:".to_owned(), why),
    };
    let start = first_bytes(text, 8 * LOG_WIDTH);
    one_line(&format!("{label} {}", start.replace(root, "")))
}

fn call_line(call: &CallEnd) -> String {
    let time = figures::duration(call.duration);
    let ending = match call.exit_code {
        _ if call.timed_out => format!("{YELLOW}The agent timed out{YELLOW:#} after {time}"),
        Some(0) => format!("The agent took {time}"),
        Some(code) => format!("The agent exited with {code} after {time}"),
        None => format!("The agent was stopped after {time}"),
    };
    let Spend {
        tokens_in,
        tokens_out,
        premium_requests,
        cost_usd_est,
        ..
    } = *call.spend;
    let usage = figures::usage(tokens_in, tokens_out, premium_requests)
        .into_iter()
        .chain(cost_usd_est.map(figures::dollars));
    [ending]
        .into_iter()
        .chain(usage)
        .collect::<Vec<_>>()
        .join(" · ")
}

pub(crate) fn status_word(status: Status) -> String {
    let style = match status {
        Status::Passed | Status::PassedPendingReview => GREEN,
        Status::Failed => RED,
        Status::BlockedByDependency | Status::InProgress => YELLOW,
        Status::Pending => DIM,
    };
    format!("{style}{}{style:#}", status.as_str())
}
