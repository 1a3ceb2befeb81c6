//! `zurdo heal`: re-aiming `grep` and `no-grep` hints that were wrong about work that is right.

mod evidence;
mod scrutiny;

use jiff::Timestamp;
use serde::Deserialize;
use zurdo_checks::{DiskTree, HintResult};
use zurdo_compiler::{Check, Cue, FileCheck, Hint, Plan, Situation, Task};
use zurdo_host::git::{Snapshots, TreeId};
use zurdo_host::{first_bytes, printable};

use super::proposal::require_unchanged;
use super::{Analyzer, Proposal};
use crate::advice::lessons::{Library, NewLesson, Source};
use crate::project::{prd, user_files};
use crate::state::{HealLog, HealRecord, Locks, Mirror, Purpose, RunLock, StateFolder, Stored};
use crate::{Cause, Error, Prd, Project, Result, template};

const TRIES: usize = 2;
const REASON_BYTES: usize = 600;

/// Holds the PRD's lock, so that no run sees half of the heals, and no agent can make one.
pub struct Healer<'a> {
    project: &'a Project,
    prd: &'a Prd,
    stored: Stored,
    /// The PRD as it is on disk.
    text: String,
    /// The plan of the text before any heal. A heal moves the spans, but changes no task and no
    /// hint's position.
    plan: Plan,
    snapshots: Snapshots,
    _lock: RunLock,
}

/// A hint that was red when the last run ended.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub task: Task,
    pub hint: Hint,
    /// The hint's index among the task's hints.
    position: usize,
    /// The hint's failures, oldest first. There is at least one.
    failures: Vec<HintResult>,
}

#[derive(Clone, Debug)]
pub struct Heal {
    pub suspect: Suspect,
    pub hint: Hint,
    pub reason: String,
}

#[derive(Debug)]
pub enum Finding {
    Healed(Box<Heal>),
    /// It needs no heal.
    PassesNow,
    /// The analyzer's reason.
    CodeIsWrong(String),
    /// Why each payload was refused.
    Refused(Vec<String>),
}

#[derive(Deserialize)]
struct Reply {
    #[serde(deserialize_with = "Option::deserialize")]
    payload: Option<String>,
    reason: Option<String>,
}

impl<'a> Healer<'a> {
    pub fn open(project: &'a Project, prd: &'a Prd) -> Result<Self> {
        let bytes = prd.read()?;
        let compilation = project.compiler().compile_despite_lints(prd.name(), &bytes);
        let plan = compilation
            .plan
            .ok_or_else(|| Error::does_not_compile(compilation.diagnostics))?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let folder = StateFolder::of(project, prd);
        let run = format!("`zurdo run {}`", prd.argument());
        let nothing = |problem: &str, help: String| {
            Error::new(
                Cause::NothingToHeal,
                format!("{} {problem}", prd.name()),
                help,
            )
        };
        if !folder.has_run() && !Locks::of(project).is_running(&folder) {
            return Err(nothing(
                "has not been run",
                format!("`heal` mends hints that failed in a run; start with {run}"),
            ));
        }
        let lock = Locks::of(project).acquire(&folder, Purpose::Heal)?;
        if Mirror::of(project, &folder).is_left() {
            return Err(nothing(
                "has a run that died",
                format!("let {run} finish it first"),
            ));
        }
        let stored = Stored::read(project, prd)?;
        // The index is never written, since no snapshot is taken.
        let snapshots = Snapshots::new(
            project.workspace(),
            &project.snapshot_store(),
            folder.path().join("index"),
        );
        Ok(Self {
            project,
            prd,
            stored,
            text,
            plan,
            snapshots,
            _lock: lock,
        })
    }

    /// The searches that were red when the run ended, in PRD order. A hint that has been edited
    /// since is not among them.
    pub fn suspects(&self) -> Vec<Suspect> {
        let run = &self.stored.record;
        let mut suspects = Vec::new();
        for task in self.plan.tasks() {
            let Some(record) = run.task(task.id.as_str()) else {
                continue;
            };
            let mut latest = Vec::new();
            if let Some(results) = record.latest_results()
                && !record.status.is_passed()
                && record.was_worked_on()
            {
                latest.extend(&results.criteria_results);
            }
            latest.extend(run.regressions(task.id.as_str()));
            for (position, hint) in task.own_hints().enumerate() {
                let is_failure = |result: &HintResult| result.hint == hint.source && !result.passed;
                if search_of(hint).is_none() {
                    continue;
                }
                let Some(&last) = latest.iter().find(|result| is_failure(result)) else {
                    continue;
                };
                let mut failures = Vec::new();
                for iteration in &record.iterations {
                    for result in &iteration.results.criteria_results {
                        if is_failure(result) && !std::ptr::eq(result, last) {
                            failures.push(result.clone());
                        }
                    }
                }
                failures.push(last.clone());
                suspects.push(Suspect {
                    task: task.clone(),
                    hint: hint.clone(),
                    position,
                    failures,
                });
            }
        }
        suspects
    }

    pub fn examine(
        &self,
        analyzer: &Analyzer,
        library: &Library,
        suspect: &Suspect,
    ) -> Result<Finding> {
        let disk = DiskTree::new(self.project.workspace());
        if self.evaluate(&suspect.hint, &disk).is_ok() {
            return Ok(Finding::PassesNow);
        }
        let baseline = self.baseline_of(&suspect.task)?;
        let mut case = evidence::gather(self, library, suspect, &baseline);
        let mut refusals: Vec<String> = Vec::new();
        while refusals.len() < TRIES {
            analyzer
                .events
                .busy(format!("asking about [{}]", suspect.hint.source));
            case["refusals"] = refusals.clone().into();
            let prompt = template::render(include_str!("../../../../templates/heal.md"), &case);
            let prompt = zurdo_host::secrets::mask_unless_in(&prompt, &self.text).into_owned();
            let Reply { payload, reason } =
                analyzer.ask_for_json(suspect.task.id.as_str(), &prompt)?;
            let reason = printable(first_bytes(reason.unwrap_or_default().trim(), REASON_BYTES));
            let Some(payload) = payload else {
                return Ok(Finding::CodeIsWrong(reason));
            };
            match self.scrutinize(suspect, &payload, &baseline) {
                Ok(hint) => {
                    return Ok(Finding::Healed(Box::new(Heal {
                        suspect: suspect.clone(),
                        hint,
                        reason,
                    })));
                }
                Err(why) => refusals.push(format!(
                    "`{}` {why}",
                    first_bytes(payload.trim(), REASON_BYTES)
                )),
            }
        }
        refusals.dedup();
        Ok(Finding::Refused(refusals))
    }

    /// Edits the PRD, and returns the path of the lesson that this taught.
    pub fn apply(&mut self, heal: &Heal) -> Result<Option<String>> {
        let healed = self.spliced(&self.text, &heal.suspect, &heal.hint.source);
        require_unchanged(self.prd, &self.text)?;
        if self.stored.knows_its_plan() {
            self.stored.save_outline()?;
        }
        let record = HealRecord {
            task_id: heal.suspect.task.id.to_string(),
            old_hint: heal.suspect.hint.source.clone(),
            new_hint: heal.hint.source.clone(),
            reason: heal.reason.clone(),
            old_prd_hash: prd::hash(self.text.as_bytes()),
            new_prd_hash: prd::hash(healed.as_bytes()),
            healed_at: Timestamp::now(),
        };
        // The log is written first, since a record with no edit behind it does no harm.
        HealLog::read(&self.stored.folder).append(&self.stored.folder, record)?;
        user_files::rewrite(self.prd.file(), &healed)?;
        self.text = healed;

        let settings = &self.plan.config.reason;
        if !settings.enabled || !settings.extract_lessons {
            return Ok(None);
        }
        let lesson = self.lesson(heal);
        lesson.write(self.project)?;
        Ok(Some(lesson.path()))
    }

    pub fn propose(&self, analyzer: &Analyzer, heals: &[Heal]) -> Result<Proposal> {
        let mut healed = self.text.clone();
        for heal in heals {
            healed = self.spliced(&healed, &heal.suspect, &heal.hint.source);
        }
        Proposal::write(analyzer, self.prd, &self.text, &healed)
    }

    /// `text`, a version of the PRD that compiles, with `source` between the suspect's brackets.
    fn spliced(&self, text: &str, suspect: &Suspect, source: &str) -> String {
        let mut spliced = text.to_owned();
        if let Ok(plan) = self.compiled(text)
            && let Some(hint) = suspect.within(&plan)
        {
            spliced.replace_range(hint.span.range(), &format!("[{source}]"));
        }
        spliced
    }

    /// An `Err` is the first error's message.
    fn compiled(&self, text: &str) -> Result<Plan, String> {
        let compilation = self
            .project
            .compiler()
            .compile_despite_lints(self.prd.name(), text.as_bytes());
        if let Some(plan) = compilation.plan {
            return Ok(plan);
        }
        for diagnostic in compilation.diagnostics {
            if diagnostic.is_error() && diagnostic.family.is_none() {
                return Err(diagnostic.message);
            }
        }
        Err(String::new())
    }

    /// The tree before any work on the task.
    fn baseline_of(&self, task: &Task) -> Result<TreeId> {
        let record = self.stored.record.task(task.id.as_str());
        let first_tree = record.and_then(|record| record.first_tree().cloned());
        let baseline = self.stored.folder.read_baseline().unwrap_or_default();
        let of_latest_task = baseline
            .task_tree
            .filter(|_| baseline.task_id.as_deref() == Some(task.id.as_str()));
        let tree = first_tree.or(of_latest_task).or(baseline.run_tree);
        if let Some(tree) = tree
            && self.snapshots.recover(&tree)
        {
            return Ok(tree);
        }
        let message = format!(
            "the tree before {} is not on record, so no new hint could be shown to prove work",
            task.id
        );
        let help = "snapshots need a git repository; edit the hint yourself, and run with \
                    `--accept-changes`";
        Err(Error::new(Cause::NoBaseline, message, help))
    }

    fn lesson(&self, heal: &Heal) -> NewLesson {
        let Heal {
            suspect,
            hint,
            reason,
        } = heal;
        let mut situation = suspect.situation();
        situation.add_hint(hint);
        let body = format!(
            "The check `[{}]` missed work that `[{}]` finds. {reason}",
            suspect.hint.source, hint.source
        );
        let source = Source {
            kind: "HealAcceptance".to_owned(),
            prd_slug: self.prd.slug(),
            task_id: suspect.task.id.to_string(),
            recovered_attempt: None,
        };
        NewLesson {
            cue: Cue::of(&situation),
            source,
            created_at: Timestamp::now(),
            body,
        }
    }
}

impl Suspect {
    /// The hint in its place in another version of the plan.
    fn within<'p>(&self, plan: &'p Plan) -> Option<&'p Hint> {
        plan.task(self.task.id.as_str())?.hints().nth(self.position)
    }

    fn situation(&self) -> Situation {
        let mut situation = Situation::default();
        situation.add_hint(&self.hint);
        for reason in self.failures.iter().flat_map(|it| &it.failure_reason) {
            situation.add_failure_reason(reason);
        }
        situation
    }
}

fn search_of(hint: &Hint) -> Option<&zurdo_compiler::Search> {
    match &hint.check {
        Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => Some(search),
        _ => None,
    }
}
