//! A markdown plan as a list of steps, and groups of steps as tasks.

use crate::draft::{Criterion, Draft, Task};
use crate::markdown::{self, Kind, Line};
use crate::{Error, Result, checks, order};

/// More than this in one task is too much for one call.
pub(crate) const MOST_STEPS: usize = 12;

/// A checkbox with its details.
#[derive(Clone, Debug)]
pub(crate) struct Step<'a> {
    /// The headings and text between the step before and this one.
    pub lead: Vec<Line<'a>>,
    pub line: Line<'a>,
    pub details: Vec<Line<'a>>,
    pub is_done: bool,
}

/// Steps that belong together, with the text around them.
#[derive(Debug, Default)]
pub(crate) struct Group<'a> {
    pub key: String,
    pub title: String,
    pub line: usize,
    pub intro: Vec<Line<'a>>,
    pub steps: Vec<Step<'a>>,
    pub outro: Vec<Line<'a>>,
}

pub(crate) fn is_checkbox(line: &Line) -> bool {
    matches!(line.kind, Kind::Checkbox(_))
}

/// The lines of a plan, unless it has too many items.
pub(crate) fn read(text: &str) -> Result<Vec<Line<'_>>> {
    if text.lines().count() > 100_000 {
        let help = "split it, or remove what is finished";
        return Err(Error::new("the plan has more than 100,000 lines", help));
    }
    let lines = markdown::lines(text);
    let is_item = |line: &&Line| is_checkbox(line) || line.level().is_some();
    order::require_few(lines.iter().filter(is_item).count())?;
    Ok(lines)
}

/// Cuts `lines` at each heading that `starts` accepts. The first part has no such heading.
pub(crate) fn parts<'a, 'b>(
    lines: &'b [Line<'a>],
    starts: impl Fn(&Line) -> bool,
) -> Vec<&'b [Line<'a>]> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        if line.level().is_some() && starts(line) {
            parts.push(&lines[start..at]);
            start = at;
        }
    }
    parts.push(&lines[start..]);
    parts
}

impl<'a> Step<'a> {
    pub(crate) fn lines(&self) -> impl Iterator<Item = &Line<'a>> {
        std::iter::once(&self.line).chain(&self.details)
    }
}

impl<'a> Group<'a> {
    /// `lines` start with the group's heading, if it has one. A step's details are the lines that
    /// are indented under it or wrap it.
    pub(crate) fn new(lines: &[Line<'a>], is_step: impl Fn(&Line) -> bool) -> Self {
        let mut group = Self::default();
        let mut body = lines;
        if let [first, rest @ ..] = lines {
            group.line = first.number;
            if first.level().is_some() {
                group.title = first.text.to_owned();
                body = rest;
            }
        }
        let mut after_blank = false;
        for line in body {
            let is_open = group.outro.is_empty();
            let last = group.steps.last_mut().filter(|_| is_open);
            if is_step(line) {
                group.steps.push(Step {
                    lead: std::mem::take(&mut group.outro),
                    line: *line,
                    details: Vec::new(),
                    is_done: line.kind == Kind::Checkbox(true),
                });
            } else if let Some(step) = last.filter(|it| is_detail(line, it, after_blank)) {
                step.details.push(*line);
            } else {
                group.outro.push(*line);
            }
            after_blank = line.kind == Kind::Blank;
        }
        // A subheading belongs to the steps under it, and what comes before it to all of them.
        if let Some(first) = group.steps.first_mut() {
            let heading = first.lead.iter().position(|it| it.level().is_some());
            let end = heading.unwrap_or(first.lead.len());
            group.intro = first.lead.drain(..end).collect();
        }
        group
    }

    /// Leaves out the finished steps, and counts them. The text between steps stays.
    pub(crate) fn drop_finished(&mut self, draft: &mut Draft) {
        let mut lead = Vec::new();
        let mut open = Vec::new();
        for mut step in std::mem::take(&mut self.steps) {
            if step.lead.iter().any(|it| it.level().is_some()) {
                lead.retain(|it: &Line| it.level().is_none());
            }
            lead.append(&mut step.lead);
            if step.is_done {
                draft.left_out += 1;
            } else {
                step.lead = std::mem::take(&mut lead);
                open.push(step);
            }
        }
        lead.retain(|it| it.level().is_none());
        self.outro.splice(..0, lead);
        self.steps = open;
    }

    /// The task for `steps`, which are some or all of the group's.
    pub(crate) fn task(&self, steps: &[Step]) -> Task {
        let mut lines: Vec<&Line> = self.intro.iter().collect();
        let mut criteria = Vec::new();
        for step in steps {
            lines.extend(&step.lead);
            lines.extend(step.lines());
            for line in step.lines().filter(|line| line.is_prose()) {
                criteria.extend(checks::of_step(line.text));
            }
        }
        if self.ends_with(steps) {
            lines.extend(&self.outro);
        }
        criteria.push(Criterion::manual("Every step of the description is done"));
        Task {
            key: self.key.clone(),
            title: self.title.clone(),
            line: self.line,
            description: vec![markdown::join(lines)],
            criteria,
            ..Task::default()
        }
    }

    pub(crate) fn ends_with(&self, steps: &[Step]) -> bool {
        let number = |steps: &[Step]| steps.last().map(|it| it.line.number);
        number(steps) == number(&self.steps)
    }

    /// A task for the group, or several if it is long, each with its steps.
    pub(crate) fn tasks(&self) -> Vec<(Task, &[Step<'a>])> {
        let shares = shares(&self.steps, MOST_STEPS);
        let mut tasks = Vec::new();
        for (number, steps) in (1..).zip(&shares) {
            let mut task = self.task(steps);
            if shares.len() > 1 {
                task.key += &format!(" part {number}");
                task.title += &format!(" (part {number} of {})", shares.len());
            }
            tasks.push((task, *steps));
        }
        tasks
    }
}

fn is_detail(line: &Line, step: &Step, after_blank: bool) -> bool {
    match line.kind {
        Kind::Heading(_) => false,
        Kind::Blank | Kind::Code | Kind::Fence => true,
        _ => line.indent() > step.line.indent() || !after_blank && !line.text.starts_with("**"),
    }
}

/// Cuts `steps` into even shares of about `most` at the most. Nested steps stay with their parent.
pub(crate) fn shares<'a, 'b>(steps: &'b [Step<'a>], most: usize) -> Vec<&'b [Step<'a>]> {
    let margin = steps.iter().map(|step| step.line.indent()).min();
    let mut starts = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        if at == 0 || Some(step.line.indent()) == margin {
            starts.push(at);
        }
    }
    let count = starts.len().div_ceil(most);
    let mut shares = Vec::new();
    for share in 0..count {
        let start = starts[share * starts.len() / count];
        let end = starts.get((share + 1) * starts.len() / count);
        shares.push(&steps[start..*end.unwrap_or(&steps.len())]);
    }
    shares
}

/// Keeps a part of the plan that has no task, and reports the boxes in it that are still open.
pub(crate) fn keep_as_context(lines: &[Line], draft: &mut Draft) {
    for line in lines {
        if line.kind == Kind::Checkbox(false) {
            let message = "this item belongs to no task, and is kept as text";
            draft.note(line.number, message);
        }
    }
    let body = lines.iter().filter(|line| line.level() != Some(1));
    draft.context.push(markdown::join(body));
}

/// The number that starts a step or a heading, as in `2.1 Add it`, and the rest of its text.
pub(crate) fn numbered(text: &str) -> Option<(&str, &str)> {
    let number = regex!(r"(?i)^\**(?:task\s+)?([0-9]+[a-z]?(?:\.[0-9]+[a-z]?)*)\\?[.:)]?\**\s+");
    let found = number.captures(text)?;
    Some((found.get(1)?.as_str(), &text[found[0].len()..]))
}
