//! A commit for each passed task, for `zurdo commit` and `run --commit`.

mod batches;
mod hand_edits;
mod message;
mod missing;

use std::io;

use zurdo_host::git::{Committer, Position, SnapshotChange, TreeId};

use self::batches::Batch;
use self::hand_edits::HandEdits;
use super::{History, PATHS_RECORDED};
use crate::model::{CommitMark, Transition};
use crate::state::{Outline, RecordChange, ReviewLog, RunRecord};
use crate::{Cause, Error, Prd, Project, Result};

const TRAILER: &str = "Zurdo-Task";

type Step = (Batch, TreeId);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewCommit {
    pub id: String,
    pub task_id: String,
    pub subject: String,
    /// A run was cut off during this work, so it has what was edited until the next one began.
    pub may_hold_other_edits: bool,
}

/// What is known of the run whose tasks are to be committed.
pub(crate) struct Source<'a> {
    pub prd: &'a Prd,
    pub record: &'a RunRecord,
    pub outline: &'a Outline,
    pub review_log: &'a ReviewLog,
    pub history: &'a History,
    /// The commit on which the run began.
    pub base: Option<&'a str>,
    /// Whether an open doubt is named in the message, instead of holding the task back.
    pub names_doubts: bool,
    /// Whether files whose changes the tree no longer has are left out, instead of being refused.
    pub allows_missing: bool,
}

/// Commits whose objects exist, and to which no ref leads yet.
pub(crate) struct Commits {
    committer: Committer,
    pub position: Position,
    pub made: Vec<NewCommit>,
    /// Why the remaining tasks are not committed.
    pub stopped_by: Option<Error>,
    /// The files that are left out, since the tree no longer has their changes.
    pub missing: Vec<String>,
    /// The files that are committed as a task left them, and that a person has edited since.
    pub edited: Vec<String>,
    marks: Vec<(Batch, Option<String>)>,
}

impl Commits {
    /// Fails if this repository cannot take a commit now.
    pub(crate) fn open(project: &Project) -> Result<Self> {
        let refuse = |message: String, help: &str| Error::new(Cause::CannotCommit, message, help);
        let Some(committer) = Committer::open(project.workspace()) else {
            let message = "this folder is in no git work tree, so nothing can be committed";
            return Err(refuse(message.to_owned(), "run `git init`"));
        };
        let position = committer.git().position().map_err(cannot_commit)?;
        if let Some(operation) = position.operation {
            let message = format!("a `git {}` is under way", operation.command());
            return Err(refuse(message, "finish or abort it first"));
        }
        if committer.require_identity().is_err() {
            let help = "set `user.name` and `user.email` with `git config`";
            return Err(refuse("git does not know who you are".to_owned(), help));
        }
        Ok(Self {
            committer,
            position,
            made: Vec::new(),
            stopped_by: None,
            missing: Vec::new(),
            edited: Vec::new(),
            marks: Vec::new(),
        })
    }

    /// Fails unless `branch` is checked out, or can be with no change to a file.
    pub(crate) fn require_usable(&self, branch: &str) -> Result<()> {
        if !self.committer.is_branch_name(branch) {
            let message = format!("`{branch}` cannot be the name of a branch");
            let help = "choose one such as `feature/limits`";
            return Err(Error::new(Cause::Usage, message, help));
        }
        let tip = self.committer.tip_of(branch);
        if tip.is_some() && tip != self.position.commit {
            let message = format!("the branch `{branch}` exists, and is at another commit");
            let help = "nothing was changed; choose a new name, or switch to that branch first";
            return Err(Error::new(Cause::CannotCommit, message, help));
        }
        Ok(())
    }

    pub(crate) fn prepare(&mut self, source: &Source) -> Result<()> {
        let mut known = Vec::new();
        if let Some(head) = &self.position.commit {
            let trailed = self.committer.trailed(TRAILER, source.base, head);
            known = trailed.map_err(cannot_commit)?;
        }
        let (batches, held_by) = batches::of(source, &known);
        self.stopped_by = held_by;

        let start = self.committer.tree_of(self.position.commit.as_deref());
        let start = start.map_err(cannot_commit)?;
        let (mut steps, mut entangled) = self.steps(&start, batches.clone(), source)?;
        self.compare_with_working_tree(&start, &steps, source)?;
        if !self.missing.is_empty() {
            (steps, entangled) = self.steps(&start, batches, source)?;
        }
        self.stopped_by = entangled.or(self.stopped_by.take());
        let tree = steps.last().map_or(&start, |step| &step.1).clone();

        // A task that was redone before it was committed gets one commit, if its work allows that.
        let joined = batches::one_for_each_task(steps.iter().map(|step| &step.0));
        if joined.len() < steps.len()
            && let (fewer, None) = self.steps(&start, joined, source)?
            && fewer.last().is_some_and(|step| step.1 == tree)
        {
            steps = fewer;
        }

        // If all of it has been committed by hand, replaying the steps would only go in a circle.
        let is_all_committed = tree == start;
        let mut previous = start;
        for (batch, tree) in steps {
            let mut commit = None;
            if tree != previous && !is_all_committed {
                commit = Some(self.commit(&tree, &batch, source)?);
            }
            self.marks.push((batch, commit));
            previous = tree;
        }
        Ok(())
    }

    /// Finds the files that are missing or edited, and fails if a commit would mislead.
    fn compare_with_working_tree(
        &mut self,
        start: &TreeId,
        steps: &[Step],
        source: &Source,
    ) -> Result<()> {
        let end = steps.last().map_or(start, |step| &step.1);
        let files = self.committer.by_working_tree(start, end);
        (self.missing, self.edited) = files.map_err(cannot_commit)?;
        // A run commits each task as it passes, before anyone has read it.
        let mut edits = HandEdits::default();
        if !source.names_doubts {
            edits = HandEdits::find(steps, source)?;
        }
        self.edited.retain(|path| edits.has(path));
        missing::excuse_later_work(&mut self.edited, steps, source)?;
        edits.require_no_fix_among(&self.edited, source)?;

        missing::excuse_later_work(&mut self.missing, steps, source)?;
        let is_meant = |path: &String| edits.closed_doubt_on(path, source);
        if source.allows_missing || self.missing.iter().all(is_meant) {
            return Ok(());
        }
        Err(missing::refusal(&self.missing))
    }

    /// Each batch with the tree after it, up to the first that cannot be separated.
    fn steps(
        &self,
        start: &TreeId,
        batches: Vec<Batch>,
        source: &Source,
    ) -> Result<(Vec<Step>, Option<Error>)> {
        let mut steps: Vec<Step> = Vec::new();
        for batch in batches {
            let before = steps.last().map_or(start, |step| &step.1);
            match self.tree_with(before, &batch, source)? {
                Ok(tree) => steps.push((batch, tree)),
                Err(files) => return Ok((steps, Some(entangled(&batch.task_id, files)))),
            }
        }
        Ok((steps, None))
    }

    fn tree_with(
        &self,
        tree: &TreeId,
        batch: &Batch,
        source: &Source,
    ) -> Result<Result<TreeId, Vec<String>>> {
        let mut tree = tree.clone();
        for period in &batch.periods {
            let Some(work) = source.history.change_of(&batch.task_id, period)? else {
                continue;
            };
            let work = source.history.without_files(&work, &self.missing)?;
            let commits = period.commits_meanwhile.as_ref();
            let commits = commits.filter(|it| self.committer.git().is_ancestor(&it.to, "HEAD"));
            let change = SnapshotChange {
                store: source.history.trees(),
                from: &work.from,
                to: &work.to,
                commits: commits.map(|it| (it.from.as_deref(), it.to.as_str())),
            };
            match self.committer.apply(&tree, &change) {
                Ok(Ok(next)) => tree = next,
                Ok(Err(files)) => return Ok(Err(files)),
                Err(error) => return Err(source.history.cannot_merge(error, cannot_commit)),
            }
        }
        Ok(Ok(tree))
    }

    fn commit(&mut self, tree: &TreeId, batch: &Batch, source: &Source) -> Result<String> {
        let text = message::of(batch, source);
        let id = self.committer.commit(tree, self.tip(), &text);
        let id = id.map_err(cannot_commit)?;
        self.made.push(NewCommit {
            id: id.clone(),
            task_id: batch.task_id.clone(),
            subject: text.lines().next().unwrap_or_default().to_owned(),
            may_hold_other_edits: batch.periods.iter().any(|period| period.ended_late),
        });
        Ok(id)
    }

    fn tip(&self) -> Option<&str> {
        let last = self.made.last().map(|commit| commit.id.as_str());
        last.or(self.position.commit.as_deref())
    }

    /// Save these before [`publish`](Self::publish). A mark counts only while its commit is in the
    /// history, so no kill can leave a task marked and not committed.
    pub(crate) fn marks(&self) -> Result<Vec<RecordChange>> {
        let mut made = Vec::new();
        if let Some(last) = self.made.last() {
            let head = self.position.commit.as_deref();
            let trailed = self.committer.trailed(TRAILER, head, &last.id);
            made = trailed.map_err(cannot_commit)?;
        }
        let mut changes = Vec::new();
        for (batch, commit) in &self.marks {
            let made = made.iter().find(|it| Some(&it.commit) == commit.as_ref());
            let transition = Transition::Committed {
                periods: batch.periods.iter().map(|it| it.started_at).collect(),
                mark: CommitMark {
                    id: commit.clone(),
                    author_time: made.map(|it| it.author_time.clone()),
                },
            };
            let id = batch.task_id.clone();
            changes.push(RecordChange::Task { id, transition });
        }
        Ok(changes)
    }

    /// Moves the branch. If `branch` is another one, it is checked out first.
    pub(crate) fn publish(&mut self, branch: Option<&str>) -> Result<()> {
        if self.made.is_empty() && self.stopped_by.is_some() {
            return Ok(());
        }
        let head = self.position.commit.as_deref();
        if let Some(branch) = branch
            && self.position.branch.as_deref() != Some(branch)
        {
            let switched = self.committer.switch_to(branch, head);
            switched.map_err(cannot_commit)?;
            self.position.branch = Some(branch.to_owned());
        }
        let Some(last) = self.made.last() else {
            return Ok(());
        };
        let advanced = self.committer.advance(head, &last.id);
        advanced.map_err(cannot_commit)
    }
}

fn cannot_commit(error: io::Error) -> Error {
    Error::new(
        Cause::CannotCommit,
        format!("cannot commit: {error}"),
        "nothing was committed; mend that, so that `git commit` works here, then try again",
    )
    .unless_store_is_damaged(&error)
}

fn entangled(id: &str, mut files: Vec<String>) -> Error {
    files.truncate(PATHS_RECORDED);
    Error::new(
        Cause::Entangled,
        format!(
            "{id} and the tasks after it are not committed, since its changes cannot be separated \
             from others in {}",
            files.join(", ")
        ),
        "commit those files yourself, or undo the failed task that changed them; then try again",
    )
}
