//! Running hidden criteria, in a copy of the tree that nothing else uses.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use zurdo_checks::HintResult;
use zurdo_compiler::{Criterion, Hint, Task};
use zurdo_host::git::TreeId;
use zurdo_host::{TempFolder, Workspace, locked};

use super::overlay::Overlay;
use crate::error::Writing;
use crate::gates::scratch::{Scratch, Tried, Version};
use crate::gates::services::Services;
use crate::gates::{Checker, GateContext, Occasion, clean_room};
use crate::model::Events;
use crate::project::HiddenFolder;
use crate::worktree::{ScratchCopy, TreeCopy};
use crate::{Compiled, Observer, Project, Result};

/// The results of each criterion.
type Results = Vec<Vec<HintResult>>;

pub(crate) struct HiddenChecks {
    pub folder: HiddenFolder,
    /// Its build folders hold what the hidden files say, so no other gate may use it.
    scratch: OnceLock<Scratch>,
    /// For each task, the tree on which all of its checks last passed.
    green_on: Mutex<HashMap<String, TreeId>>,
    /// It holds the copy, and comes last so that it is deleted last.
    parent: TempFolder,
}

impl HiddenChecks {
    /// `None` if no folder is named.
    pub(crate) fn open(project: &Project, compiled: &Compiled) -> Result<Option<Self>> {
        let Some(folder) = HiddenFolder::read(project, compiled)? else {
            return Ok(None);
        };
        let temporary = project.temporary_folder();
        Ok(Some(Self {
            folder,
            scratch: OnceLock::new(),
            green_on: Mutex::default(),
            parent: TempFolder::within(&temporary, "checks").writing(&temporary)?,
        }))
    }

    /// Keeps one copy of `original` warm from now on. Until then, each round makes its own.
    pub(crate) fn keep_a_copy_of(&self, original: &Workspace) {
        let parent = self.parent.path().to_owned();
        self.scratch
            .get_or_init(|| Scratch::new(original, parent, false));
    }

    /// What a sandbox must not read.
    pub(crate) fn places(&self) -> [PathBuf; 2] {
        [self.folder.path.clone(), self.parent.path().to_owned()]
    }

    /// The final sweep gets no results for a task that was green on the same tree.
    pub(super) fn run(
        &self,
        context: &mut GateContext,
        task: &Task,
        criteria: &[&Criterion],
    ) -> Tried<Results> {
        // The copy's own services need their ports.
        context.stop_services();
        let checker = context.checker;
        checker.events.busy("running the hidden checks");
        let run = |copy: &Checker| self.run_in(copy, task, criteria);
        let (Some(scratch), Some((trees, now))) = (self.scratch.get(), context.subject.current()?)
        else {
            return self.in_fresh_copy(checker, run);
        };
        let was_green = locked(&self.green_on).get(task.id.as_str()) == Some(&now);
        if was_green && context.occasion == Occasion::Sweep {
            return Ok(Ok(Vec::new()));
        }
        let version = Version {
            trees,
            tree: &now,
            now: &now,
        };
        let results = scratch.with(checker, version, run)?;
        if let Ok(results) = &results
            && results.iter().flatten().all(|result| result.passed)
        {
            locked(&self.green_on).insert(task.id.to_string(), now);
        }
        Ok(results)
    }

    fn in_fresh_copy(
        &self,
        checker: &Checker,
        run: impl FnOnce(&Checker) -> Result<Results>,
    ) -> Tried<Results> {
        let isolation = &checker.config().isolation;
        let isolation = ScratchCopy::with_usual_dependencies(isolation, checker.workspace);
        let copy = TreeCopy::of(checker.workspace, &isolation, self.parent.path())?;
        if let Some(setup) = clean_room::failed_setup(checker, &copy.workspace)? {
            let why = format!("`isolation.setup` fails there: {}", setup.summary());
            return Ok(Err(why));
        }
        run(&checker.moved_to(&copy.workspace)).map(Ok)
    }

    fn run_in(&self, copy: &Checker, task: &Task, criteria: &[&Criterion]) -> Result<Results> {
        struct Nobody;
        impl Observer for Nobody {}

        let root = copy.workspace.root();
        let files = self.folder.files_of(task);
        let _overlay = Overlay::lay(&files, root).writing(root)?;
        // An event or a line of the log would quote a hint.
        let events = Events::new(&Nobody, None);
        let _silence = tracing::dispatcher::set_default(&tracing::Dispatch::none());
        let mut copy = copy.moved_to(copy.workspace);
        copy.events = &events;

        let services = Services::start(&copy, &task.services)?;
        let hints: Vec<&Hint> = criteria.iter().flat_map(|it| &it.hints).collect();
        let mut all = copy.hints(&hints, &services, &|_| {})?.into_iter();
        let of_criterion = |it: &&Criterion| all.by_ref().take(it.hints.len()).collect();
        Ok(criteria.iter().map(of_criterion).collect())
    }
}
