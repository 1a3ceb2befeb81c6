//! What the commands that ask the analyzer have in common on the screen.

use zurdo_compiler::Plan;
use zurdo_engine::assist::Bill;
use zurdo_engine::lessons::{Effect, TaskMatches};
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
            let mut parts = vec![calls];
            parts.extend(figures::spending(&bill.sum));
            self.note(&parts.join(" · "));
        }
    }
}

/// The patch in color. Nothing in it can hide from the person who is to say yes.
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
    let mut lines = Vec::new();
    for task in tasks {
        lines.push(task.task_id.to_string());
        for lesson in &task.lessons {
            let effect = match lesson.effect {
                Effect::Injected => "in the first prompt",
                Effect::Outranked => "outranked",
                Effect::Obligation => "an obligation",
            };
            let path = one_line(lesson.path);
            let overlap = lesson.overlap.join(", ");
            let summary = cut(&one_line(lesson.body), SUMMARY_WIDTH);
            lines.push(format!("  {path} ({effect}; by {overlap})"));
            lines.push(format!("    {summary}"));
        }
    }
    lines.join("\n")
}
