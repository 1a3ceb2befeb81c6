//! `analyze --fix`: rounds of asking for a tighter PRD, and judging what comes back.

use serde_json::{Value, json};
use zurdo_compiler::{Diagnostic, Source};

use super::analysis::quoted;
use super::{Analysis, Analyzer, Examiner, Proposal, layout, scaffold, weakening};
use crate::agent::reply;
use crate::{Cause, Error, Result, template};

/// It gives up after this many rounds in a row with no progress.
const PATIENCE: u32 = 3;

#[derive(Debug)]
pub struct Tightened {
    /// The version with the fewest findings, which may be the first.
    pub best: Analysis,
    pub rounds: u32,
    /// `None` if no round was better than the first version.
    pub proposal: Option<Proposal>,
    /// `Ok` only if `best` has no warning left.
    pub ending: Result<()>,
}

struct Rounds<'a, 'e> {
    analyzer: &'a Analyzer<'a>,
    examiner: &'a mut Examiner<'e>,
    layout: String,
    best: Analysis,
    count: u32,
    /// Why the last round was not kept, for the next prompt.
    setbacks: Vec<String>,
}

/// `first` must have a plan, and its critique. Whatever ends the rounds, the best version so far is
/// proposed.
pub fn tighten(
    analyzer: &Analyzer,
    examiner: &mut Examiner,
    first: Analysis,
    max_rounds: u32,
) -> Tightened {
    let original = first.source.clone();
    let prd = examiner.prd;
    let layout = layout::describe(analyzer.project);
    let mut rounds = Rounds {
        analyzer,
        examiner,
        layout,
        best: first,
        count: 0,
        setbacks: Vec::new(),
    };
    let mut ending = rounds.repeat(max_rounds);
    let Rounds { best, count, .. } = rounds;
    let mut proposal = None;
    if best.source != original {
        match Proposal::write(analyzer, prd, original.text(), best.source.text()) {
            Ok(written) => proposal = Some(written),
            Err(error) => ending = Err(error),
        }
    }
    Tightened {
        best,
        rounds: count,
        proposal,
        ending,
    }
}
impl Rounds<'_, '_> {
    fn repeat(&mut self, max_rounds: u32) -> Result<()> {
        let mut idle = 0;
        loop {
            let (_, findings) = self.best.score();
            let left = match findings {
                0 => return Ok(()),
                1 => "1 finding is left".to_owned(),
                _ => format!("{findings} findings are left"),
            };
            if self.count >= max_rounds {
                let message = format!("{left} after round {max_rounds}, the last");
                let help = "mend the rest by hand, or allow more rounds with `--max-iterations`";
                return Err(Error::new(Cause::BudgetSpent, message, help));
            }
            if idle >= PATIENCE {
                let message =
                    format!("{left}, and the last {PATIENCE} rounds were refused or no better");
                let help = "mend by hand those that you agree with";
                return Err(Error::new(Cause::StoppedImproving, message, help));
            }
            self.count += 1;
            if self.round()? {
                idle = 0;
            } else {
                idle += 1;
            }
        }
    }

    /// Asks for one more version, and says whether it was better.
    fn round(&mut self) -> Result<bool> {
        let analyzer = self.analyzer;
        let number = self.count;
        let say = |text: String| analyzer.events.note(format!("Round {number}: {text}"));
        let broken =
            |message: String| Error::new(Cause::ProposalDoesNotCompile, message, analyzer.advice());
        analyzer
            .events
            .busy(format!("round {number}: asking for a tighter PRD"));
        let body = match analyzer.ask(None, &self.prompt(), reply::prd)? {
            Ok(body) => body,
            Err(problem) => return Err(broken(format!("the analyzer {problem}"))),
        };
        let text = in_place_of(&self.best.source, &body);
        let kept = analyzer.folder.save_round(number, &text)?;
        let kept = analyzer.project.shown(&kept);

        let mut next = self.examiner.examine(text.as_bytes());
        if next.plan.is_none() {
            let first = next.diagnostics.iter().find(|it| it.is_error());
            let first = first.map(placed).unwrap_or_default();
            return Err(broken(format!(
                "the PRD of round {number} does not compile: {kept}:{first}"
            )));
        }
        self.setbacks = weakening::of(&self.best, &next);
        if !self.setbacks.is_empty() {
            say(format!("refused, because {}", self.setbacks.join("; ")));
            return Ok(false);
        }
        analyzer.critique(&mut next)?;
        let before = self.best.score();
        let after = next.score();
        if after >= before {
            say(format!(
                "not kept, since findings went from {} to {}",
                before.1, after.1
            ));
            self.setbacks = next
                .mendable()
                .map(|it| format!("it still had this: {}", it.message))
                .collect();
            return Ok(false);
        }
        say(format!("findings went from {} to {}", before.1, after.1));
        self.best = next;
        Ok(true)
    }

    fn prompt(&self) -> String {
        let source = &self.best.source;
        let config = &self.analyzer.config;
        let values = json!({
            "prd": source.text()[title_offset(source)..].replace(source.line_ending(), "\n"),
            "findings": self.best.mendable().map(quoted).collect::<Vec<Value>>(),
            "setbacks": self.setbacks,
            "layout": self.layout,
            "efforts": config.efforts().map(|efforts| efforts.keys().collect::<Vec<_>>()),
            "has_index": config.lumen.enabled,
        });
        template::render(include_str!("../../../templates/tighten.md"), &values)
    }
}

fn placed(error: &Diagnostic) -> String {
    format!(
        "{}: {}",
        error.source.position(error.span.start).line,
        error.message
    )
}

fn title_offset(source: &Source) -> usize {
    for index in 0..=source.line_index(source.text().len()) {
        let line = source.line(index);
        if reply::is_title(line.of(source.text())) {
            return line.start;
        }
    }
    0
}

/// `body` with what a model is not shown, or may not remove: front matter, line ends, the mark of a
/// draft.
fn in_place_of(old: &Source, body: &str) -> String {
    let (front, old_body) = old.text().split_at(title_offset(old));
    let body = if scaffold::is_marked(old_body) {
        scaffold::marked(body)
    } else {
        body.to_owned()
    };
    front.to_owned() + &body.replace('\n', old.line_ending())
}
