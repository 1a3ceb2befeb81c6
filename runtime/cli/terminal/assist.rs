//! What the commands that ask the analyzer have in common on the screen.

use zurdo_compiler::Plan;
use zurdo_engine::assist::Bill;
use zurdo_engine::lessons::{Effect, Match, TaskMatches};
use zurdo_engine::{Observer, RunEvent};
use zurdo_host::visible;

use super::figures::{self, counted};
use super::layout::{cut, one_line};
use super::progress::Brief;
use super::{DIM, GREEN, RED, Terminal};

const SUMMARY_WIDTH: usize = 110;

/// [`Brief`], with notes on stderr, since stdout may be one document.
pub(crate) struct Aside<'a>(pub &'a Terminal);

impl Observer for Aside<'_> {
    fn receive(&self, event: &RunEvent, plan: Option<&Plan>) {
        match event {
            RunEvent::Note(text) => self.0.note(text),
            _ => Brief(self.0).receive(event, plan),
        }
    }
}

impl Terminal {
    pub(crate) fn show_bill(&self, bill: &Bill) {
        self.stop_spinner();
        if bill.calls > 0 {
            let calls = format!("{} to {}", counted(bill.calls, "call"), bill.model);
            self.note(
                &[vec![calls], figures::spending(&bill.sum)]
                    .concat()
                    .join(" · "),
            );
        }
    }
}

/// Nothing in it can hide from the person who is to say yes.
pub(crate) fn diff(patch: &str) -> String {
    let line = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => DIM,
            _ => anstyle::Style::new(),
        };
        format!("{style}{}{style:#}", visible(line))
    };
    patch.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn lessons(tasks: &[TaskMatches]) -> String {
    let lesson = |Match {
                      path,
                      overlap,
                      effect,
                      body,
                  }: &Match| {
        let effect = match effect {
            Effect::Injected => "in the first prompt",
            Effect::Outranked => "outranked",
            Effect::Obligation => "an obligation",
        };
        let summary = cut(&one_line(body), SUMMARY_WIDTH);
        format!(
            "\n  {} ({effect}; by {})\n    {summary}",
            one_line(path),
            overlap.join(", ")
        )
    };
    let task = |it: &TaskMatches| {
        format!(
            "{}{}",
            it.task_id,
            it.lessons.iter().map(lesson).collect::<String>()
        )
    };
    tasks.iter().map(task).collect::<Vec<_>>().join("\n")
}
