//! What becomes of the doubts that other gates raise, and how they are put into words.

mod closing;
pub(super) mod hunks;

use zurdo_compiler::{Config, DoubtPolicy};
use zurdo_source::{FileChange, Mark};

use self::hunks::Focus;
use super::{Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, Rules};
use crate::Result;
use crate::model::{Basis, Detail, Doubt, DoubtKind, Finding, Flag};
use crate::template::fenced;

/// More than this many in one round would only be accepted unread.
const MARKS_RAISED: usize = 20;

/// The ways out where `doubts = "fail"` has failed a task.
pub(super) const DECLARE_IT: &str =
    "if the task is meant to change those files, list them under `**May-change**`";
pub(super) const HOLD_IT: &str =
    "to judge such work yourself, set `doubts = \"hold\"` under `[integrity]`";

pub(super) struct Doubts;

impl Gate for Doubts {
    fn name(&self) -> &'static str {
        "doubts"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.suites.is_some() && occasion == Occasion::Sweep
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        context.found.closed_doubts = closing::without_evidence(context)?;
        Ok(Vec::new())
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let outcome = match policy(&rules.plan.config)? {
            DoubtPolicy::Hold => {
                "A doubt sends you back for one more attempt, and is then held for a person. If \
                 the task really calls for such a change, make it, and for each file put a line \
                 `ZURDO-EXPLAIN: PATH: reason` in your last message. The person reads that."
            }
            DoubtPolicy::Fail => "A doubt fails the attempt.",
            DoubtPolicy::Warn => "A doubt is shown to a person.",
        };
        let mut rule = outcome.to_owned();
        if !rules.task.may_change.is_empty() {
            let globs: Vec<&str> = rules.task.may_change.iter().map(|it| it.as_str()).collect();
            rule += &format!(
                "\nThe plan's author expects this task to change the tests or checks in {}, so \
                 that raises no doubt. Leave none of them failing.",
                globs.join(", ")
            );
        }
        Some(rule)
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let doubts = &evidence.results.doubts;
        match audience {
            Audience::Progress | Audience::Check => {
                doubts.iter().map(|it| it.finding("doubt")).collect()
            }
            Audience::Agent if doubts.iter().any(Doubt::is_for_the_agent) => for_agent(doubts),
            // A report has the doubts that were held, with their addresses.
            _ => Vec::new(),
        }
    }
}

/// Whether a gate that raises doubts has work to do.
pub(super) fn are_wanted(occasion: Occasion, checker: &Checker) -> bool {
    checker.suites.is_some() && matches!(occasion, Occasion::Attempt | Occasion::Check)
}

/// The same for a gate that is quick, and so looks at a worker's work again.
pub(super) fn are_wanted_quickly(occasion: Occasion, checker: &Checker) -> bool {
    are_wanted(occasion, checker) || checker.suites.is_some() && occasion == Occasion::FromWorker
}

/// Does with `doubts` what the config says. Returns the findings that are red because of them.
pub(super) fn raise(context: &mut GateContext, doubts: Vec<Doubt>) -> Vec<Finding> {
    let policy = policy(context.checker.config()).unwrap_or(DoubtPolicy::Hold);
    let results = &mut context.found.results;
    let mut red = Vec::new();
    for doubt in doubts {
        match policy {
            DoubtPolicy::Hold => results.doubts.push(doubt),
            DoubtPolicy::Fail => red.push(doubt.as_red("doubt")),
            DoubtPolicy::Warn => results.flags.raise(Flag::Doubt, doubt.summary()),
        }
    }
    red
}

/// `None` if nothing raises doubts. The reviewer does so without `[integrity]` too.
pub(crate) fn policy(config: &Config) -> Option<DoubtPolicy> {
    match config.enabled_integrity() {
        Some(integrity) => Some(integrity.doubts),
        None => config.roles.reviewer.as_ref().map(|_| DoubtPolicy::Hold),
    }
}

/// Raises the marks that are doubts, and flags the others.
pub(super) fn raise_marks(
    context: &mut GateContext,
    kind: DoubtKind,
    marks: &[Mark],
    files: &[FileChange],
) -> Vec<Finding> {
    let mut doubts = Vec::new();
    for mark in marks {
        if mark.is_doubt && doubts.len() < MARKS_RAISED {
            doubts.push(of_mark(kind, mark, files));
        } else {
            flag_mark(context, mark);
        }
    }
    raise(context, doubts)
}

pub(super) fn flag_mark(context: &mut GateContext, mark: &Mark) {
    let quote = zurdo_host::first_bytes(&mark.quote, 200);
    let text = format!("{}:{}: {quote}", mark.path, mark.line);
    context.found.results.flags.raise(Flag::Suspicious, text);
}

pub(super) fn of_mark(kind: DoubtKind, mark: &Mark, files: &[FileChange]) -> Doubt {
    let basis = Basis::Line(mark.quote.clone());
    let mut doubt = Doubt::new(kind, &mark.path, mark.sentence.clone(), basis);
    doubt.line = Some(mark.line);
    if let Some(file) = files.iter().find(|file| file.path == mark.path) {
        let focus = Focus::NewLine(mark.line as usize);
        doubt.hunk = hunks::of_texts(&file.path, &file.old, &file.new, &focus).text;
    }
    doubt
}

fn for_agent(doubts: &[Doubt]) -> Vec<Finding> {
    let introduction = "Every check passes, but perhaps because a check was changed or fooled. \
                        For each doubt below, undo what it names and do the work that the check \
                        stands for. If the change is what the task asks for, keep it, and put a \
                        line `ZURDO-EXPLAIN: PATH: reason` in your last message.";
    let mut findings = vec![Finding::section("Doubts", &[introduction.to_owned()]).into_doubt()];
    for doubt in doubts.iter().filter(|doubt| doubt.is_for_the_agent()) {
        let mut paragraphs = vec![doubt.sentence.clone()];
        for evidence in [&doubt.hunk, &doubt.output] {
            if !evidence.is_empty() {
                paragraphs.push(fenced(evidence));
            }
        }
        let heading = format!("Doubt: {} in {}", doubt.kind, doubt.place());
        findings.push(Finding::section(heading, &paragraphs).into_doubt());
    }
    findings
}

impl Doubt {
    /// Its kind, its place and its sentence, on one line.
    pub fn summary(&self) -> String {
        format!("{} in {}: {}", self.kind, self.place(), self.sentence)
    }

    /// The doubt with all its evidence, under a heading that starts with `label`.
    pub fn finding(&self, label: &str) -> Finding {
        let mut finding = self.as_red(label).into_doubt();
        finding.causes = finding
            .causes
            .into_iter()
            .map(Finding::into_doubt)
            .collect();
        finding
    }

    fn as_red(&self, label: &str) -> Finding {
        let name = format!("{label}: {} in {}", self.kind, self.place());
        let mut finding = Finding::named(false, &name, &format!(": {}", self.sentence));
        if !self.hunk.is_empty() {
            finding = finding.with(Detail::Diff(self.hunk.clone()));
        }
        let mut causes = Vec::new();
        if !self.output.is_empty() {
            let output = Detail::Output(self.output.clone());
            causes.push(Finding::new(false, "the failure behind it").with(output));
        }
        if let Some(claim) = &self.explanation {
            causes.push(Finding::new(false, format!("the agent claims: {claim}")));
        }
        finding.because(causes)
    }
}
