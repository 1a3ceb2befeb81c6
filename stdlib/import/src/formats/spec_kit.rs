//! spec-kit: `T001` steps in phases, with `spec.md` beside them.

use std::collections::{HashMap, HashSet};

use crate::checklist::{self, Group, Step, is_checkbox, shares};
use crate::draft::{Criterion, Draft, Task};
use crate::markdown::{self, Line};
use crate::{Result, Source, checks, order};

/// spec-kit's steps are often a whole file each, so fewer of them make a task.
const MOST_IN_TURN: usize = 8;
/// Fewer `[P]` steps than this are too little work for two tasks.
const FEWEST_SIDE_BY_SIDE: usize = 4;

/// For a step's id, the ids of those that it depends on.
type Dependencies<'a> = HashMap<&'a str, Vec<&'a str>>;

pub(super) fn is_step(line: &Line) -> bool {
    let is_bare_item = line.is_listed() && !is_about_order(line.text);
    id(line).is_some() && (is_checkbox(line) || is_bare_item && line.indent() == 0)
}

fn is_about_order(text: &str) -> bool {
    regex!(r"(?i)^\W*T\d+\w?\W*(T\d|blocks?|depends|before|after|requires|must|can|and|→)")
        .is_match(text)
}

fn id<'a>(line: &Line<'a>) -> Option<&'a str> {
    let id = regex!(r"^[*`\[]*(T-?(?:[0-9]{2,}|XXX)(?:[a-z]|[._-][0-9]+)?)\b");
    Some(id.captures(line.text)?.get(1)?.as_str())
}

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let mut lines = checklist::read(&source.text)?;
    let has_boxes = lines.iter().any(|it| is_checkbox(it) && is_step(it));
    let is_step = |line: &Line| is_step(line) && (is_checkbox(line) || !has_boxes);
    if !lines.iter().any(is_step) {
        promote_headings(&mut lines);
    }
    let title = markdown::title(&lines).unwrap_or_default();
    let mut draft = Draft {
        title: title.trim_start_matches("Tasks:").trim().to_owned(),
        ..Draft::default()
    };
    let steps: Vec<&Line> = lines.iter().filter(|line| is_step(line)).collect();
    let dependencies = dependencies(&lines, &steps, all, &source.name())?;

    let level = phase_level(&lines);
    let mut phases = Vec::new();
    for part in checklist::parts(&lines, |line| line.level() <= level) {
        let mut phase = Group::new(part, is_step);
        if phase.steps.is_empty() {
            keep(part, true, &mut draft);
            continue;
        }
        if !all {
            phase.drop_finished(&mut draft);
        }
        sort(&mut phase, &dependencies, source, &mut draft)?;
        phases.push(phase);
    }
    report_backward_dependencies(&phases, &dependencies, &mut draft);

    let spec = checklist::read(source.companion())?;
    for part in checklist::parts(&spec, |line| line.level() <= Some(2)) {
        keep(part, false, &mut draft);
    }
    let spec = Spec::new(&spec);
    let mut before = Vec::new();
    for phase in &phases {
        for stage in stages(&phase.steps, &dependencies) {
            let mut keys = Vec::new();
            for steps in stage {
                let mut task = task(phase, steps, &spec);
                task.after.clone_from(&before);
                keys.push(draft.push_unique(task));
            }
            before = keys;
        }
    }
    Ok(draft)
}

/// Whether a heading is a step. They count only in a plan that lists none.
pub(super) fn is_step_heading(line: &Line) -> bool {
    line.level() > Some(1) && id(line).is_some()
}

fn promote_headings(lines: &mut [Line]) {
    for line in lines.iter_mut().filter(|line| is_step_heading(line)) {
        let is_done = regex!(r"\[[xX]\]|✅").is_match(line.text);
        line.kind = markdown::Kind::Checkbox(is_done);
    }
}

/// The level of the `Phase` headings, which is usually the second.
fn phase_level(lines: &[Line]) -> Option<usize> {
    let is_phase = |line: &&Line| regex!(r"(?i)^\W*phase\s+\w{1,4}\b").is_match(line.text);
    let first = lines.iter().filter(is_phase).find_map(Line::level);
    first.max(Some(2))
}

/// The template's instructions to its own agent would mislead the one that does a task.
fn keep(part: &[Line], is_of_tasks: bool, draft: &mut Draft) {
    let template = regex!(
        r"(?i)execution (flow|status)|^format\b|parallel|generation rules|checklist|implementation strategy|^dependenc|quick guidelines|summary"
    );
    let heading = part.first().filter(|line| line.level() > Some(1));
    if heading.is_some_and(|line| template.is_match(line.text)) {
        draft.appendix.push(markdown::join(part));
    } else if is_of_tasks {
        checklist::keep_as_context(part, draft);
    } else {
        draft.context.push(markdown::join(part));
    }
}

/// From `(depends on T012, T013)` in a step, and from lines such as `T013 blocks T015`.
fn dependencies<'a>(
    lines: &[Line<'a>],
    steps: &[&Line<'a>],
    all: bool,
    file: &str,
) -> Result<Dependencies<'a>> {
    let ids: Vec<&str> = steps.iter().filter_map(|line| id(line)).collect();
    let inline = regex!(r"(?i)\b(?:depends? on|blocked by):?((?:[\s,&–-]|and|T[0-9]{2,}\w?)+)");
    let mut found = Dependencies::new();
    for (line, &own) in steps.iter().zip(&ids) {
        let Some(list) = inline.captures(line.text).and_then(|it| it.get(1)) else {
            continue;
        };
        for wanted in named(list.as_str(), &ids) {
            if ids.contains(&wanted) {
                found.entry(own).or_default().push(wanted);
            } else if all || line.kind != markdown::Kind::Checkbox(true) {
                return Err(order::missing(file, line.number, own, wanted));
            }
        }
    }
    let relation = regex!(r"(?i)\b(?:(blocks?|before)|depends? on|after|requires?)\b");
    let mut count = 0;
    for line in lines.iter().filter(|it| it.is_prose() && !is_checkbox(it)) {
        let Some(word) = relation.captures(line.text) else {
            continue;
        };
        let mut earlier = named(&line.text[..word.get_match().start()], &ids);
        let mut later = named(&line.text[word.get_match().end()..], &ids);
        if word.get(1).is_none() {
            std::mem::swap(&mut earlier, &mut later);
        }
        count += earlier.len() * later.len();
        order::require_few_dependencies(count)?;
        // Prose is loose, so it only confirms the order of the file.
        for step in later {
            let before = earlier.iter().filter(|other| **other < step);
            found.entry(step).or_default().extend(before);
        }
    }
    Ok(found)
}

/// The ids in `text`, with ranges such as `T004-T012` spelt out.
fn named<'a>(text: &'a str, ids: &[&'a str]) -> Vec<&'a str> {
    let mut found = Vec::new();
    let range = regex!(r"\b(T[0-9]{2,}[a-z]?)(?:\s*[-–]\s*(T[0-9]{2,}))?");
    for range in range.captures_iter(text).take(100) {
        let first = range.get(1).map_or("", |it| it.as_str());
        match range.get(2) {
            Some(last) => found.extend(
                ids.iter()
                    .filter(|id| (first..=last.as_str()).contains(*id)),
            ),
            None => found.push(first),
        }
    }
    found
}

fn awaited<'a, 'b>(step: &Step, dependencies: &'b Dependencies<'a>) -> &'b [&'a str] {
    let own = id(&step.line).unwrap_or_default();
    dependencies.get(own).map_or(&[], Vec::as_slice)
}

/// Moves a step behind a later one of its phase that it depends on.
fn sort(
    phase: &mut Group,
    dependencies: &Dependencies,
    source: &Source,
    draft: &mut Draft,
) -> Result<()> {
    let ids: HashSet<&str> = phase.steps.iter().filter_map(|it| id(&it.line)).collect();
    if ids.len() < phase.steps.len() {
        draft.note(
            phase.line,
            "this phase repeats an id, so its steps keep their order",
        );
        return Ok(());
    }
    let mut items = Vec::new();
    for step in &phase.steps {
        let inside = awaited(step, dependencies)
            .iter()
            .filter(|it| ids.contains(*it));
        items.push(Task {
            key: id(&step.line).unwrap_or_default().to_owned(),
            line: step.line.number,
            after: inside.map(|it| (*it).to_owned()).collect(),
            ..Task::default()
        });
    }
    let order = order::sorted(&items, &source.name())?;
    phase.steps = order.iter().map(|&at| phase.steps[at].clone()).collect();
    Ok(())
}

fn report_backward_dependencies(phases: &[Group], dependencies: &Dependencies, draft: &mut Draft) {
    let mut later = HashSet::new();
    for phase in phases.iter().rev() {
        for step in &phase.steps {
            let mut wanted = awaited(step, dependencies).iter();
            if let Some(other) = wanted.find(|it| later.contains(**it)) {
                let message =
                    format!("{other} is in a later phase, so this dependency is only text");
                draft.note(step.line.number, message);
            }
        }
        later.extend(phase.steps.iter().filter_map(|step| id(&step.line)));
    }
}

/// The stages of a phase follow each other, and the tasks of one stage go side by side.
fn stages<'a, 'b>(steps: &'b [Step<'a>], dependencies: &Dependencies) -> Vec<Vec<&'b [Step<'a>]>> {
    let is_parallel = |step: &Step| step.line.text.contains("[P]");
    let mut stages = Vec::new();
    let mut waiting = 0;
    let mut at = 0;
    for run in steps.chunk_by(|a, b| is_parallel(a) == is_parallel(b)) {
        let is_wide = is_parallel(&run[0]) && run.len() >= FEWEST_SIDE_BY_SIDE;
        if is_wide && are_independent(run, dependencies) {
            for share in shares(&steps[waiting..at], MOST_IN_TURN) {
                stages.push(vec![share]);
            }
            stages.push(shares(run, run.len().div_ceil(2).min(FEWEST_SIDE_BY_SIDE)));
            waiting = at + run.len();
        }
        at += run.len();
    }
    for share in shares(&steps[waiting..], MOST_IN_TURN) {
        stages.push(vec![share]);
    }
    stages
}

/// Plans also put `[P]` on steps that edit one file, or that depend on each other.
fn are_independent(steps: &[Step], dependencies: &Dependencies) -> bool {
    let ids: HashSet<&str> = steps.iter().filter_map(|step| id(&step.line)).collect();
    let mut files = HashSet::new();
    for step in steps {
        let paths = checks::paths(step.line.text).filter(|path| path.contains('/'));
        let own: HashSet<&str> = paths.collect();
        let waits = awaited(step, dependencies)
            .iter()
            .any(|it| ids.contains(it));
        if waits || !files.is_disjoint(&own) {
            return false;
        }
        files.extend(own);
    }
    true
}

/// What tasks can refer to in `spec.md`.
struct Spec<'a> {
    requirements: HashMap<&'a str, &'a str>,
    /// The acceptance scenarios, by the number of their story.
    scenarios: HashMap<String, Vec<String>>,
}

impl<'a> Spec<'a> {
    fn new(lines: &[Line<'a>]) -> Self {
        let mut requirements = HashMap::new();
        let mut scenarios = HashMap::new();
        for (at, line) in lines.iter().enumerate() {
            let requirement = regex!(r"^\**((?:N?FR|SC)-[0-9]+[a-z]?)[*:\s]+(.+)");
            if let Some(found) = requirement.captures(line.text) {
                let [key, text] = found.extract().1;
                requirements.insert(key, text);
            } else if let Some(number) = story(line.text).filter(|_| line.level().is_some()) {
                let label = regex!(r"(?i)^acceptance (scenarios|criteria)$");
                let list = markdown::list_under(markdown::section(lines, at), label);
                scenarios.entry(number).or_insert(list);
            }
        }
        Self {
            requirements,
            scenarios,
        }
    }
}

fn story(heading: &str) -> Option<String> {
    let found = regex!(r"(?i)\b(?:user story |US-?)([0-9]+)").captures(heading)?;
    Some(found[1].to_owned())
}

fn task(phase: &Group, steps: &[Step], spec: &Spec) -> Task {
    let mut task = phase.task(steps);
    let ids: Vec<&str> = steps.iter().filter_map(|step| id(&step.line)).collect();
    task.key = match ids[..] {
        [first, .., last] => format!("{first}–{last}"),
        _ => ids.concat(),
    };
    task.title = format!("{} ({})", phase.title, task.key);
    for line in steps.iter().flat_map(Step::lines) {
        for key in regex!(r"\b(?:N?FR|SC)-[0-9]+[a-z]?").find_iter(line.text) {
            if let Some(text) = spec.requirements.get(key.as_str()) {
                task.require(key.as_str(), text);
            }
        }
    }
    if !phase.ends_with(steps) {
        return task;
    }
    let outcome = regex!(r"(?i)^\**(?:independent test|checkpoint)[*:\s]+(.+)");
    for line in phase.intro.iter().chain(&phase.outro) {
        if let Some(found) = outcome.captures(line.text) {
            task.criteria.push(checks::of_criterion(&found[1]));
        }
    }
    let scenarios = story(&phase.title).and_then(|number| spec.scenarios.get(&number));
    for scenario in scenarios.into_iter().flatten() {
        task.criteria.push(Criterion::manual(scenario));
    }
    task
}
