//! Running checks on another version of the tree, in the scratch copy.

use std::path::PathBuf;
use std::sync::Mutex;

use zurdo_host::git::{TreeId, Trees};
use zurdo_host::{Workspace, locked};

use super::{Checker, clean_room};
use crate::project::manifests;
use crate::worktree::{ScratchCopy, WarmCopy};
use crate::{Cause, Error, Result};

/// The inner error says why the copy could not be used.
pub(super) type Tried<T> = Result<Result<T, String>>;

pub(crate) struct Scratch {
    original: Workspace,
    parent: PathBuf,
    /// Whether it gets only what `[isolation]` names, as the copy of a job does.
    is_strict: bool,
    /// Jobs take turns at it.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// It is made when it is first needed.
    copy: Option<ScratchCopy>,
    /// The tree whose dependencies it has.
    supplied_for: Option<TreeId>,
}

/// A version of the tree to try.
#[derive(Clone, Copy)]
pub(crate) struct Version<'a> {
    pub trees: &'a Trees,
    pub tree: &'a TreeId,
    /// The tree that the checker works in. The copy gets its dependencies.
    pub now: &'a TreeId,
}

impl Scratch {
    pub(crate) fn new(original: &Workspace, parent: PathBuf, is_strict: bool) -> Self {
        Self {
            original: original.clone(),
            parent,
            is_strict,
            state: Mutex::default(),
        }
    }

    /// Calls `work` with a checker that works in `version`.
    pub(super) fn with<T>(
        &self,
        checker: &Checker,
        version: Version,
        work: impl FnOnce(&Checker) -> Result<T>,
    ) -> Tried<T> {
        let mut state = locked(&self.state);
        match self.prepare(&mut state, checker, version) {
            Ok(workspace) => work(&checker.moved_to(&workspace)).map(Ok),
            Err(stop) if matches!(stop.cause, Cause::Interrupted | Cause::Terminated) => Err(stop),
            Err(error) => {
                *state = State::default();
                Ok(Err(error.message))
            }
        }
    }

    /// Gives a new copy of a job what has been built here.
    pub(crate) fn share_build(&self, copy: &WarmCopy) {
        if copy.made_at.is_some()
            && let Some(scratch) = &locked(&self.state).copy
        {
            scratch.share_build(copy);
        }
    }

    /// Has the next use bring the dependencies again. They can change while no manifest does.
    pub(super) fn forget_dependencies(&self) {
        locked(&self.state).supplied_for = None;
    }

    fn prepare(&self, state: &mut State, checker: &Checker, version: Version) -> Result<Workspace> {
        let Version { trees, tree, now } = version;
        let copy = match &mut state.copy {
            Some(copy) => copy,
            absent => {
                checker.events.busy("making a scratch copy of the tree");
                absent.insert(ScratchCopy::new(&self.original, &self.parent)?)
            }
        };
        let is_supplied = match &state.supplied_for {
            Some(earlier) => !manifests::differ(trees, earlier, now)?,
            None => false,
        };
        if !is_supplied {
            let mut isolation = checker.config().isolation.clone();
            if !self.is_strict {
                isolation = ScratchCopy::with_usual_dependencies(&isolation, checker.workspace);
            }
            copy.switch_to(trees, now)?;
            copy.supply(checker.workspace, &isolation)?;
            if let Some(setup) = clean_room::failed_setup(checker, &copy.workspace())? {
                let message = format!("`isolation.setup` fails there: {}", setup.summary());
                return Err(Error::new(
                    Cause::SetupFailed,
                    message,
                    clean_room::SETUP_HELP,
                ));
            }
            state.supplied_for = Some(now.clone());
        }
        copy.switch_to(trees, tree)?;
        Ok(copy.workspace())
    }
}
