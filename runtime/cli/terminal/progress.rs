//! A run's events, as they happen.

use std::collections::HashMap;
use std::sync::Mutex;

use jiff::Timestamp;
use zurdo_checks::HintResult;
use zurdo_compiler::Plan;
use zurdo_engine::gates::SweepStatus;
use zurdo_engine::state::Status;
use zurdo_engine::{CallSummary, Compiled, Observer, RunEvent, WaitReason};
use zurdo_host::{locked, printable};
use zurdo_providers::Step;

use super::banner::Banner;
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

/// Shows only a spinner and warnings, for commands that print their results at the end.
pub(crate) struct Brief<'a>(pub &'a Terminal);

impl Observer for Brief<'_> {
    fn receive(&self, event: &RunEvent, _: Option<&Plan>) {
        match event.split_job() {
            (None, RunEvent::Warning { message, help }) => self.0.warning(message, help),
            (Some(id), RunEvent::Warning { message, help }) => {
                self.0.warning(&format!("[{id}] {message}"), help)
            }
            (None, RunEvent::LockTakenOver { pid }) => {
                let who = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
                self.0.warning(
                    &format!("the last run{who} died without releasing its lock"),
                    "nothing to do: this run has taken it over",
                );
            }
            (None, RunEvent::Busy(activity) | RunEvent::HintStarted(activity)) => {
                self.0.spin(activity)
            }
            _ => {}
        }
    }
}

pub(crate) struct Progress<'a> {
    terminal: &'a Terminal,
    compiled: &'a Compiled,
    agent_view: AgentView,
    /// The run's own, and each job's by the id of its task.
    views: Mutex<HashMap<Option<String>, View<'a>>>,
}

/// A lane, and what it has to remember from one event to the next.
struct View<'a> {
    lane: Lane<'a>,
    agent_view: AgentView,
    /// The plan has more than one.
    names_providers: bool,
    /// Those of `## Every Task`, which may be green before the work.
    shared_hints: Vec<String>,
    /// Verdicts from before any attempt. They are shown in full only if no attempt follows.
    first_look: Vec<HintResult>,
    first_look_at_gates: Vec<String>,
    is_in_task: bool,
    steps: usize,
    /// Where the agent works, which its steps need not repeat.
    root: String,
}

impl Observer for Progress<'_> {
    fn receive(&self, event: &RunEvent, plan: Option<&Plan>) {
        let (job, inner) = event.split_job();
        let mut views = locked(&self.views);
        if matches!(
            inner,
            RunEvent::Warning { .. } | RunEvent::LockTakenOver { .. }
        ) {
            return Brief(self.terminal).receive(event, plan);
        }
        let key = job.map(str::to_owned);
        let view = views
            .entry(key.clone())
            .or_insert_with(|| self.open_view(job));
        match *inner {
            RunEvent::RunStarted {
                resumed,
                tasks,
                done,
                jobs,
                ..
            } => {
                Banner {
                    resumed,
                    tasks,
                    done,
                    jobs,
                }
                .show(self.compiled, &view.lane);
            }
            RunEvent::JobEnded => {
                view.lane.close();
                views.remove(&key);
            }
            _ => view.show(inner),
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
            views: Mutex::default(),
        }
    }

    /// Takes the live lines off the screen, also those of jobs that never ended.
    pub(crate) fn close(&self) {
        for view in locked(&self.views).values() {
            view.lane.close();
        }
    }

    fn open_view(&self, job: Option<&str>) -> View<'a> {
        let lane = match job {
            None => Lane::only(self.terminal),
            Some(id) => {
                self.terminal.stop_spinner();
                let widths = self
                    .compiled
                    .plan
                    .tasks()
                    .iter()
                    .map(|task| task.id.as_str().len());
                Lane::of_job(self.terminal, id, widths.max().unwrap_or_default())
            }
        };
        let plan = &self.compiled.plan;
        let criteria = plan
            .tasks()
            .first()
            .into_iter()
            .flat_map(|task| &task.criteria);
        let shared = criteria.filter(|it| it.is_shared).flat_map(|it| &it.hints);
        View {
            lane,
            shared_hints: shared.map(|hint| hint.source.clone()).collect(),
            names_providers: plan.providers_of(plan.tasks()).len() > 1,
            agent_view: self.agent_view,
            first_look: Vec::new(),
            first_look_at_gates: Vec::new(),
            is_in_task: false,
            steps: 0,
            root: String::new(),
        }
    }
}

impl View<'_> {
    fn show(&mut self, event: &RunEvent) {
        let verdicts = self.lane.verdicts(4);
        match event {
            RunEvent::Note(text) => {
                let indent = if self.is_in_task { "    " } else { "" };
                self.lane.wrapped(indent, &printable(text));
            }
            RunEvent::Busy(activity) | RunEvent::HintStarted(activity) => {
                self.lane.spin(activity, None)
            }
            RunEvent::Placed { worker, .. } => {
                self.lane.dimmed(&format!("  on {}", one_line(worker)));
            }
            RunEvent::ModelProbed { model, .. } => {
                let text = format!("{} answers", one_line(model));
                self.lane.wrapped(&format!("{GREEN}✓{GREEN:#} "), &text);
            }
            RunEvent::TaskStarted {
                task_id,
                title,
                position,
                of,
            } => self.start_task(task_id, title, *position, *of),
            RunEvent::AttemptStarted {
                attempt,
                of,
                provider,
                model,
                ..
            } if self.names_providers => {
                self.start_attempt(*attempt, *of, &format!("{model} ({provider})"))
            }
            RunEvent::AttemptStarted {
                attempt, of, model, ..
            } => self.start_attempt(*attempt, *of, model),
            RunEvent::ProviderSwitched {
                from,
                to,
                model,
                message,
                until,
                ..
            } => {
                if let (Some(message), Some(until)) = (message, until) {
                    let message = cut(&one_line(message), LOG_WIDTH);
                    let time = time_of_day(*until);
                    self.remark(
                        '!',
                        &format!("{} is out until {time}: {message}", one_line(from)),
                    );
                }
                let text = format!("Going on with {model} ({to}). This uses no attempt.");
                self.lane.wrapped("      ", &one_line(&text));
            }
            RunEvent::AgentInvoked { root, .. } => {
                self.steps = 0;
                self.root = format!("{}/", root.display());
                if self.agent_view == AgentView::Raw && !self.lane.is_of_job() {
                    self.lane.pause();
                } else {
                    self.lane.spin("the agent is working", None);
                }
            }
            RunEvent::AgentOutput(bytes)
                if self.agent_view == AgentView::Raw && !bytes.is_empty() =>
            {
                self.lane.raw(bytes)
            }
            RunEvent::AgentStep(step) if self.agent_view == AgentView::Steps => {
                self.show_step(step)
            }
            RunEvent::AgentCompleted { call, .. } => {
                self.lane.pause();
                self.lane.end_raw_line();
                self.lane.wrapped("    ", &call_line(call));
            }
            RunEvent::Waiting {
                reason,
                message,
                until,
                ..
            } => self.show_wait(*reason, message, *until),
            RunEvent::HintChecked {
                attempt: None,
                result,
                ..
            } => self.first_look.push(result.clone()),
            RunEvent::HintChecked { result, .. } => self.lane.say(&verdicts.hint(result)),
            RunEvent::Judged {
                attempt: None,
                findings,
                ..
            } => {
                self.first_look_at_gates = findings.iter().map(|it| verdicts.finding(it)).collect();
            }
            RunEvent::Judged { findings, .. } => {
                for finding in findings {
                    self.lane.say(&verdicts.finding(finding));
                }
            }
            RunEvent::Merged { findings, .. } => {
                self.show_first_look();
                for finding in findings {
                    self.lane.say(&verdicts.finding(finding));
                }
            }
            RunEvent::TaskStalled { repeat_count, .. } => {
                self.remark(
                    '!',
                    &format!("Stalled: the same failure {repeat_count} times in a row"),
                );
            }
            RunEvent::Diagnosed {
                opinion: Ok(opinion),
                ..
            } => {
                let confidence = opinion.confidence;
                let hypothesis = one_line(&opinion.hypothesis);
                self.remark(
                    '?',
                    &format!("Diagnosis, with {confidence} confidence: {hypothesis}"),
                );
            }
            RunEvent::TaskEnded {
                status,
                attempts,
                reason,
                ..
            } => self.end_task(*status, *attempts, reason.as_deref()),
            RunEvent::Swept(sweep) => {
                let passed = sweep.status == SweepStatus::Passed;
                let line = self.lane.verdicts(0).marked(passed, "final sweep");
                self.lane.say(&format!("\n{line}"));
            }
            RunEvent::Completed(result) => {
                let passed = result.command.succeeded();
                self.lane
                    .say(&self.lane.verdicts(0).marked(passed, "completion gate"));
            }
            _ => {}
        }
    }

    fn start_task(&mut self, id: &str, title: &str, position: usize, of: usize) {
        self.is_in_task = true;
        let mut heading = one_line(title);
        if !self.lane.is_of_job() {
            self.lane.say("");
            heading = format!("{BOLD}{id}{BOLD:#} — {heading}");
        }
        self.lane
            .wrapped(&format!("{BOLD}[{position}/{of}]{BOLD:#} "), &heading);
    }

    fn start_attempt(&mut self, attempt: u32, of: u32, model: &str) {
        for result in self.first_look.drain(..) {
            let is_own = !self.shared_hints.contains(&result.hint);
            if attempt == 1 && result.passed && !result.is_manual() && is_own {
                let hint = one_line(&result.hint);
                self.lane
                    .dimmed(&format!("  already true, so it proves nothing: {hint}"));
            }
        }
        self.first_look_at_gates.clear();
        self.lane.say(&format!(
            "  Attempt {attempt} of {of}, with {}",
            one_line(model)
        ));
    }

    fn end_task(&mut self, status: Status, attempts: u32, reason: Option<&str>) {
        self.is_in_task = false;
        self.lane.pause();
        self.show_first_look();
        let detail = match reason {
            Some(reason) => format!(": {}", one_line(reason)),
            None if attempts == 0 => " with no attempt".to_owned(),
            None => format!(" after {}", counted(attempts as usize, "attempt")),
        };
        self.lane
            .wrapped("  ", &format!("{}{detail}", status_word(status)));
    }

    fn show_first_look(&mut self) {
        for result in self.first_look.drain(..) {
            self.lane.say(&self.lane.verdicts(4).hint(&result));
        }
        for lines in self.first_look_at_gates.drain(..) {
            self.lane.say(&lines);
        }
    }

    fn show_step(&mut self, step: &Step) {
        if self.lane.has_live_steps() {
            return self.lane.reword(&describe(step, &self.root));
        }
        self.steps += 1;
        if self.steps <= MAX_STEPS_SHOWN {
            self.lane
                .dimmed(&format!("    │ {}", describe(step, &self.root)));
        } else if self.steps == MAX_STEPS_SHOWN + 1 {
            self.lane
                .dimmed("    │ (further steps are only in the transcript)");
        }
    }

    fn show_wait(&mut self, reason: WaitReason, message: &str, until: Timestamp) {
        let what = match reason {
            WaitReason::UsageLimit => "Usage limit",
            WaitReason::Transient => "The provider is unavailable",
        };
        let time = time_of_day(until);
        self.remark(
            '!',
            &format!("{what}: {}", cut(&one_line(message), LOG_WIDTH)),
        );
        self.lane.wrapped(
            "      ",
            &format!("Trying again at {time}. This uses no attempt."),
        );
        self.lane.spin("until the next try", Some(until));
    }

    fn remark(&self, mark: char, text: &str) {
        self.lane
            .wrapped(&format!("    {YELLOW}{mark}{YELLOW:#} "), text);
    }
}

fn time_of_day(time: Timestamp) -> String {
    let is_far = Timestamp::now().duration_until(time).as_hours() >= 12;
    figures::local_time(time, if is_far { "%a %H:%M" } else { "%H:%M:%S" })
}

fn describe(step: &Step, root: &str) -> String {
    one_line(&step.summary(8 * LOG_WIDTH).replace(root, ""))
}

fn call_line(call: &CallSummary) -> String {
    let time = figures::duration(call.duration);
    let ending = match call.exit_code {
        _ if call.timed_out => format!("{YELLOW}The agent timed out{YELLOW:#} after {time}"),
        Some(0) => format!("The agent took {time}"),
        Some(code) => format!("The agent exited with {code} after {time}"),
        None => format!("The agent was stopped after {time}"),
    };
    let spend = &call.spend;
    let mut parts = vec![ending];
    parts.extend(figures::usage(
        spend.tokens_in,
        spend.tokens_out,
        spend.premium_requests,
    ));
    parts.extend(spend.cost_usd_est.map(figures::dollars));
    parts.join(" · ")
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
