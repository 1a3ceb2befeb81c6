use std::path::PathBuf;

use serde_json::json;
use zurdo_compiler::{Diagnostic, Severity, Task};
use zurdo_engine::assist::{self, Analysis, Analyzer, Examiner, Proposal, Tightened};
use zurdo_engine::lessons::TaskMatches;
use zurdo_engine::{Prd, Result};
use zurdo_host::Interrupts;

use super::Context;
use crate::exit::Code;
use crate::findings::{Findings, Format};
use crate::terminal::assist::{self as shown, Aside};
use crate::terminal::figures::counted;
use crate::terminal::layout::one_line;

pub(super) const NAME: &str = "analyze";
const DEFAULT_ROUNDS: u32 = 5;

/// Show every diagnostic on a PRD, and have a model critique its tasks. Runs no task and no hint
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  No error. There may be warnings, except with --fix
  2  An error in the PRD or the config
  3  The config has no analyzer, or it is unavailable or gave no usable reply
  4  The analyzer's model is unknown, or the PRD was edited before a proposal could be applied
  6  --fix reached --max-iterations with warnings left
  7  --fix did not improve for three rounds
  8  --fix got a PRD that does not compile

Examples:
  zurdo analyze prds/limits.md
  zurdo analyze prds/limits.md --static-only --strict
  zurdo analyze prds/limits.md --fix --max-iterations 3")]
pub(crate) struct Analyze {
    /// The markdown file
    prd: PathBuf,
    /// Ask no model
    #[arg(long)]
    static_only: bool,
    /// Ask for tighter versions, and write the best to <stem>.proposed.md
    #[arg(long, conflicts_with = "static_only")]
    fix: bool,
    /// The most rounds of --fix [default: 5]
    #[arg(
        long,
        value_name = "N",
        requires = "fix",
        value_parser = clap::value_parser!(u32).range(1..)
    )]
    max_iterations: Option<u32>,
    /// Treat the warnings that can hide a wrong plan as errors
    #[arg(long)]
    strict: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl Analyze {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let prd = Prd::locate(project, &self.prd);
        let mut findings = Findings::default();
        let bytes = match prd.read() {
            Ok(bytes) => bytes,
            Err(error) => {
                findings.failures.push((Some(prd.name().to_owned()), error));
                return findings.print(NAME, self.format, "", terminal);
            }
        };
        let mut examiner = Examiner::new(project, &prd, self.strict);
        examiner.library.warn_of_skipped(&Aside(terminal));
        let mut analysis = examiner.examine(&bytes);
        // Nobody should pay for opinions on a PRD that has to change anyway, unless the model is to
        // change it.
        if !self.static_only && analysis.plan.is_some() && (self.fix || !analysis.has_errors()) {
            let asked = self.ask(context, &prd, &mut examiner, &mut analysis, &mut findings);
            if let Err(error) = asked {
                findings.failures.push((Some(prd.name().to_owned()), error));
            }
        }

        let Analysis {
            plan, diagnostics, ..
        } = analysis;
        let order = plan.as_ref().map(|plan| plan.order()).unwrap_or_default();
        let lessons = plan
            .as_ref()
            .map(|plan| examiner.library.by_task(plan))
            .unwrap_or_default();
        findings.facts.insert(
            "order".to_owned(),
            order.iter().map(|task| json!(task.id)).collect(),
        );
        findings.facts.insert("lessons".to_owned(), json!(lessons));
        let verdict = summary(&order, &lessons, &diagnostics);
        findings.diagnostics = diagnostics;
        findings.print(NAME, self.format, &verdict, terminal)
    }

    fn ask(
        &self,
        context: &Context,
        prd: &Prd,
        examiner: &mut Examiner,
        analysis: &mut Analysis,
        findings: &mut Findings,
    ) -> Result<()> {
        let interrupts = super::listening(Interrupts::immediate())?;
        let observer = Aside(context.terminal);
        let analyzer = Analyzer::new(&context.project, prd, &interrupts, &observer)?;
        let critiqued = analyzer.critique(analysis);
        let max_rounds = self.max_iterations.unwrap_or(DEFAULT_ROUNDS);
        let mut tightened = None;
        if self.fix && critiqued.is_ok() {
            tightened = Some(assist::tighten(
                &analyzer,
                examiner,
                analysis.clone(),
                max_rounds,
            ));
        }
        context.terminal.show_bill(&analyzer.bill());
        findings
            .facts
            .insert("usage".to_owned(), json!(analyzer.bill()));
        let Some(Tightened {
            best,
            rounds,
            proposal,
            ending,
        }) = tightened
        else {
            return critiqued;
        };

        *analysis = best;
        let path = proposal.as_ref().map(|it| it.file.name());
        let diff = proposal.as_ref().map(Proposal::diff);
        findings.facts.insert(
            "fix".to_owned(),
            json!({"rounds": rounds, "proposal": path, "diff": diff}),
        );
        let Some(proposal) = proposal else {
            return ending;
        };
        let is_applied = self.offer(context, prd, &proposal, &interrupts);
        if !matches!(is_applied, Ok(true)) {
            analysis.relabel(proposal.file.name());
        }
        is_applied?;
        ending
    }

    /// Shows the proposal, asks about it, and says whether it was applied.
    fn offer(
        &self,
        context: &Context,
        prd: &Prd,
        proposal: &Proposal,
        interrupts: &Interrupts,
    ) -> Result<bool> {
        let terminal = context.terminal;
        let name = one_line(prd.name());
        if self.format == Format::Text {
            terminal.result(&shown::diff(&proposal.diff()))?;
            if interrupts.asked().is_none()
                && terminal.confirm(&format!("Apply this to {name}?"), interrupts)? == Some(true)
            {
                proposal.apply()?;
                terminal.result(&format!("Rewrote {name}."))?;
                return Ok(true);
            }
        }
        terminal.note(&format!(
            "The proposal is in {}, and {name} is unchanged.",
            proposal.file.name()
        ));
        Ok(false)
    }
}

fn summary(order: &[&Task], lessons: &[TaskMatches], diagnostics: &[Diagnostic]) -> String {
    let mut text = "Order:\n".to_owned();
    for (number, task) in (1..).zip(order) {
        text += &format!("{number:>4}. {} — {}\n", task.id, one_line(&task.title));
    }
    text += "\n";
    if !lessons.is_empty() {
        text += &format!("Lessons:\n{}\n\n", shown::lessons(lessons));
    }
    let count = |severity| {
        diagnostics
            .iter()
            .filter(|it| it.severity == severity)
            .count()
    };
    let warnings = counted(count(Severity::Warning), "warning");
    let notes = counted(count(Severity::Info), "note");
    format!("{text}OK: no errors, {warnings}, {notes}")
}
