//! The clean room: a green pass is repeated without the environment, and the ignored files, that happen to be here.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::{CleanRoom, Config};
use zurdo_host::Workspace;
use zurdo_host::git::{TreeId, Trees};
use zurdo_host::process::{Command, Tails};

use super::{Checker, CommandResult};
use crate::copy::TreeCopy;
use crate::{Cause, Error, Event, Result};

const VARIABLES: [&str; 7] = ["PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "TERM"];
const LIST_EDITABLE_INSTALLS: &str = include_str!("editable_installs.py");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CleanRoomResult {
    pub passed: bool,
    /// Whether it was a fresh copy, and not only a clean environment.
    pub copied: bool,
    /// The hints and standing rules that are red only here.
    pub failures: Vec<HintResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_setup: Option<CommandResult>,
}

impl CleanRoomResult {
    /// How the room differs from the working tree.
    pub fn difference(&self) -> String {
        let variables = format!(
            "only {}, LC_* and `env_passthrough` set",
            VARIABLES.join(", ")
        );
        if self.copied {
            format!("a fresh copy without git-ignored files, with {variables}")
        } else {
            format!("the same tree, with {variables}")
        }
    }
}

impl Checker<'_> {
    /// `pass` is the pass to repeat. `baseline` is the tree before the work, which tells whose fault a failed set-up is.
    pub(crate) fn clean_room(
        &self,
        mode: CleanRoom,
        baseline: Option<(&Trees, &TreeId)>,
        pass: impl FnOnce(&Checker) -> Result<Vec<HintResult>>,
    ) -> Result<Option<CleanRoomResult>> {
        let config = &self.plan.config;
        let copy = match mode {
            CleanRoom::Off => return Ok(None),
            CleanRoom::Env => None,
            CleanRoom::Tree => {
                self.busy("copying the tree for the clean room");
                Some(TreeCopy::of(
                    self.workspace,
                    &config.isolation,
                    &std::env::temp_dir(),
                )?)
            }
        };
        let room = with_clean_environment(
            copy.as_ref().map_or(self.workspace, |copy| &copy.workspace),
            config,
        );
        let mut result = CleanRoomResult {
            passed: false,
            copied: copy.is_some(),
            failures: Vec::new(),
            failed_setup: None,
        };
        if let Some(copy) = &copy {
            result.failed_setup = self.failed_setup(copy)?;
            if result.failed_setup.is_some() {
                baseline.map_or(Ok(()), |(trees, tree)| self.require_setup_of(trees, tree))?;
                return Ok(Some(result));
            }
            self.warn_of_editable_installs(&room);
        }
        result.failures = pass(&self.at(&room))?
            .into_iter()
            .filter(|result| !result.passed)
            .collect();
        Ok(Some(CleanRoomResult {
            passed: result.failures.is_empty(),
            ..result
        }))
    }

    /// The set-up keeps the whole environment, since an installer may need a proxy or a token.
    pub(crate) fn failed_setup(&self, copy: &TreeCopy) -> Result<Option<CommandResult>> {
        let config = &self.plan.config;
        let Some(script) = &config.isolation.setup else {
            return Ok(None);
        };
        self.busy(script);
        let result = CommandResult::of(
            script,
            config.timeouts.completion,
            &copy.workspace,
            self.interrupts,
        )?;
        Ok((!result.succeeded()).then_some(result))
    }

    fn require_setup_of(&self, trees: &Trees, tree: &TreeId) -> Result<()> {
        let copy = TreeCopy::of_snapshot(self.workspace, &self.plan.config.isolation, trees, tree)?;
        let Some(result) = self.failed_setup(&copy)? else {
            return Ok(());
        };
        let message = format!(
            "`isolation.setup` fails even on the tree from before the task: {}",
            result.summary()
        );
        let help = "mend it, or list the ignored files that it needs in `isolation.copy`; no attempt was used";
        Err(Error::new(Cause::SetupFailed, message, help))
    }

    /// A copy must test itself, but such an install makes Python import the original.
    pub(crate) fn warn_of_editable_installs(&self, room: &Workspace) {
        let pythons = [".venv/bin/python", "venv/bin/python", "python3", "python"];
        let Some(python) = pythons.iter().find_map(|name| room.find_program(name)) else {
            return;
        };
        let mut found = Tails::new(1024);
        let command = Command::new(python, room)
            .args(["-B", "-c", LIST_EDITABLE_INSTALLS])
            .args([self.workspace.root()]);
        let _ = command.run(
            self.plan.config.timeouts.criterion,
            self.interrupts,
            &mut found,
        );
        if let Some(folder) = found.stdout.text().lines().next() {
            self.observer.observe(&Event::Warning {
                message: &format!("an editable Python install points at {folder}, so checks in a copy of the tree may test that code instead"),
                help: "make a virtual environment in `isolation.setup` and use it in the hints, as `uv sync` and `uv run` do",
            });
        }
    }
}

fn with_clean_environment(workspace: &Workspace, config: &Config) -> Workspace {
    let is_let_in = |name: &str| {
        config
            .verification
            .env_passthrough
            .iter()
            .any(|it| it == name)
    };
    workspace.keeping_vars(|name| {
        VARIABLES.contains(&name) || name.starts_with("LC_") || is_let_in(name)
    })
}
