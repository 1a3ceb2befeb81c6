//! `zurdo check --attempt`: the verdict that the attempt under way would get now. It writes only to
//! a temporary folder, so it also works where the agent's sandbox makes `.git` read-only.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use zurdo_compiler::{CleanRoom, Plan, Task};
use zurdo_host::git::{Snapshots, TreeId, Trees};
use zurdo_host::{Interrupts, TempFolder, names};

use crate::agent::prompt::Feedback;
use crate::error::Writing;
use crate::gates::{
    self, Audience, Background, Checker, Diff, Occasion, Round, RoundEvidence, Scratch, Subject,
    Suites, Tasks,
};
use crate::model::{CheckResults, Events, Finding, HintCaches, Violation, Work};
use crate::state::AttemptNote;
use crate::worktree::{Watch, Worktree};
use crate::{Cause, Error, Observer, Prd, Project, Result};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AttemptOutcome {
    /// True for a green verdict alone.
    pub ok: bool,
    pub task_id: String,
    pub verdict: AttemptVerdict,
    /// What the next prompt would say about it, in markdown.
    pub feedback: String,
    /// What the real verdict has in addition.
    pub left_out: Vec<&'static str>,
    #[serde(flatten)]
    pub results: CheckResults,
}

impl AttemptOutcome {
    pub fn findings_for_terminal(&self) -> Vec<Finding> {
        gates::findings(&RoundEvidence::of(&self.results), Audience::Progress)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttemptVerdict {
    Green,
    Doubt,
    Red,
}

pub fn attempt(
    project: &Project,
    interrupts: &Interrupts,
    observer: &dyn Observer,
) -> Result<AttemptOutcome> {
    let note = find_note(project)?;
    let (prd_bytes, config) = note.mirror.inputs().map_err(|_| no_attempt())?;
    let prd = Prd::locate(project, &project.root().join(&note.prd));
    let as_in_the_run = project.with_layers(note.mirror.layers());
    let compiled = as_in_the_run.compile_bytes(prd, prd_bytes, Some(config))?;
    let plan = &compiled.plan;
    let task = plan.task(&note.task_id).ok_or_else(no_attempt)?;

    let parent = project.temporary_folder();
    let temporary = TempFolder::within(&parent, "check").writing(&parent)?;
    let tree = open_tree(project, &note, temporary.path())?;
    let scratch = Scratch::new(project.workspace(), temporary.path().to_owned(), false);
    let suites = Suites::new(
        project,
        scratch,
        note.result_files.clone(),
        note.suite_index.clone(),
    )
    .read_only();
    let events = Events::new(observer, Some(plan));
    let mut checker = Checker::new(&compiled, project.workspace(), interrupts, &events);
    checker.suites = plan.config.enabled_integrity().map(|_| &suites);
    checker.is_for_the_agent = true;
    checker.clean_room = if note.has_clean_room_flag {
        CleanRoom::Tree
    } else {
        plan.config.verification.clean_room
    };

    let round = Round {
        checker: &checker,
        occasion: Occasion::Attempt,
        tasks: Tasks::One(task),
        on_result: &|_| {},
    };
    let mut work = OpenAttempt {
        plan,
        task,
        now: tree.snapshot()?,
        tree: &tree,
        note,
    };
    let found = round.judge(&mut work, HintCaches::default())?;
    let mut violations = Vec::from_iter(found.violations);
    violations.dedup_by(|one, other| one.path == other.path);
    Ok(outcome(&work, found.results, &violations))
}

fn find_note(project: &Project) -> Result<AttemptNote<Watch>> {
    let mut notes = AttemptNote::<Watch>::all(project.root());
    // Some CLIs start their MCP servers without the agent's variables.
    if let Some(id) = project.workspace().var("ZURDO_TASK_ID") {
        notes.retain(|note| id == note.task_id.as_str());
    }
    if notes.len() > 1 {
        return Err(Error::new(
            Cause::Usage,
            "attempts of several PRDs are under way in this tree",
            "set ZURDO_TASK_ID to the id of your task; if they share it, give each PRD a `git worktree`",
        ));
    }
    notes.pop().ok_or_else(no_attempt)
}

fn no_attempt() -> Error {
    Error::new(
        Cause::Usage,
        "no attempt is under way in this tree",
        "`--attempt` is for the agent, during its call in `zurdo run`; to check the tree yourself, \
         give `zurdo check PRD --base REV`",
    )
}

fn open_tree(project: &Project, note: &AttemptNote<Watch>, temporary: &Path) -> Result<Worktree> {
    let mut snapshots = None;
    if let Some(store) = &note.snapshot_store {
        let own = Snapshots::new(
            project.workspace(),
            &temporary.join("store"),
            temporary.join("index"),
        );
        own.borrow_objects(&names::to_path(store))
            .writing(temporary)?;
        own.leave_out(&note.ignored);
        snapshots = Some(own);
    }
    let tree = Worktree::new(project.workspace().clone(), snapshots);
    tree.take_over(note.watch.clone());
    Ok(tree)
}

fn outcome(work: &OpenAttempt, results: CheckResults, violations: &[Violation]) -> AttemptOutcome {
    let verdict = if !results.is_green() {
        AttemptVerdict::Red
    } else if results.doubts.is_empty() {
        AttemptVerdict::Green
    } else {
        AttemptVerdict::Doubt
    };
    let evidence = RoundEvidence {
        plan: Some(work.plan),
        violations,
        ..RoundEvidence::of(&results)
    };
    let feedback = Feedback {
        red: (verdict == AttemptVerdict::Red).then_some(&results),
        findings: gates::findings(&evidence, Audience::Agent),
        ..Feedback::default()
    };
    let mut left_out = Vec::new();
    let config = &work.plan.config;
    if work.note.has_hidden_checks {
        left_out.push("the hidden checks");
    }
    let integrity = config.enabled_integrity();
    if integrity.is_some_and(|it| !it.mutation_time.is_zero()) {
        left_out.push("mutation");
    }
    if config.roles.reviewer.is_some() {
        left_out.push("the reviewer");
    }
    if work.note.is_in_copy {
        left_out.push("the merge into the original tree");
    }
    AttemptOutcome {
        ok: verdict == AttemptVerdict::Green,
        task_id: work.note.task_id.clone(),
        verdict,
        feedback: feedback.render_alone(),
        left_out,
        results,
    }
}

/// The task's work up to this moment.
struct OpenAttempt<'a> {
    plan: &'a Plan,
    task: &'a Task,
    tree: &'a Worktree,
    note: AttemptNote<Watch>,
    now: Option<TreeId>,
}

impl OpenAttempt<'_> {
    fn diff_of(&self, pieces: Vec<Work>) -> Option<Diff<'_>> {
        let trees = self.tree.trees()?;
        let now = self.now.clone()?;
        (!pieces.is_empty()).then_some(Diff { trees, pieces, now })
    }
}

impl Subject for OpenAttempt<'_> {
    fn violations(&self) -> Result<Vec<Violation>> {
        Ok(self.tree.violations())
    }

    fn settle(&mut self) -> Result<()> {
        let before = std::mem::replace(&mut self.now, self.tree.snapshot()?);
        if let (Some(trees), Some(before), Some(now)) = (self.tree.trees(), before, &self.now) {
            let written = gates::snapshots_written(trees, &before, now)?;
            self.note.record.integrity.written_by_checks.extend(written);
        }
        Ok(())
    }

    fn before(&self) -> Option<(&Trees, TreeId)> {
        Some((self.tree.trees()?, self.note.record.first_tree()?.clone()))
    }

    fn diff(&self) -> Result<Option<Diff<'_>>> {
        Ok(self.diff_of(self.note.record.work(self.now.as_ref())))
    }

    fn lasting_diff(&self) -> Result<Option<Diff<'_>>> {
        Ok(self.diff_of(self.note.record.lasting_work(self.now.as_ref())))
    }

    fn background(&self) -> Background {
        Background::of_task(
            self.plan,
            self.task,
            self.note.record.clone(),
            self.note.finished.clone(),
        )
    }

    fn hidden_files(&self) -> BTreeSet<String> {
        self.tree
            .hidden_files(&self.note.measured, &self.note.record)
    }
}
