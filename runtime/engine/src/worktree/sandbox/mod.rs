//! Putting a tree's agents and hints into the sandbox.

mod places;

use std::path::{Path, PathBuf};
use std::time::Duration;

use zurdo_compiler::{CONFIG_PATH, Config, Provider};
use zurdo_host::git::Git;
use zurdo_host::process::{Command, Ending, Tails};
use zurdo_host::{Interrupts, SANDBOX_VARIABLE, Sandbox, SandboxRules, TempFolder, Workspace};

use crate::error::Writing;
use crate::{Cause, Compiled, Error, Project, Result};

const PROBE_LIMIT: Duration = Duration::from_secs(30);
const OR_TURN_IT_OFF: &str = "or run without `--sandbox` and `isolation.sandbox`";

/// The project's workspace, confined if the config says so. `secrets` become unreadable too.
pub(crate) fn workspace(
    project: &Project,
    compiled: &Compiled,
    secrets: Vec<PathBuf>,
    interrupts: &Interrupts,
) -> Result<Workspace> {
    let config = &compiled.plan.config;
    if !config.isolation.sandbox {
        return Ok(project.workspace().clone());
    }
    let mut rules = rules(project, config)?;
    rules.read_only.push(compiled.prd.file().to_owned());
    let prd = compiled.prd.repo_path();
    rules
        .read_only_in_tree
        .extend(prd.map(|it| it.as_str().into()));
    rules.unreadable.extend(secrets);
    start(project, rules, interrupts)
}

/// [`workspace`], for a command that an agent may give from inside a run's sandbox.
pub(crate) fn workspace_unless_inside(
    project: &Project,
    compiled: &Compiled,
    secrets: Vec<PathBuf>,
    interrupts: &Interrupts,
) -> Result<Workspace> {
    if project.workspace().var(SANDBOX_VARIABLE).is_some() {
        return Ok(project.workspace().clone());
    }
    workspace(project, compiled, secrets, interrupts)
}

/// Fails as a run would, if the sandbox cannot start here. It makes no folder.
pub(crate) fn probe(project: &Project, interrupts: &Interrupts) -> Result<()> {
    let rules = SandboxRules {
        original: project.root().to_owned(),
        ..SandboxRules::default()
    };
    start(project, rules, interrupts).map(drop)
}

/// An agent CLI may write its own folders too, and nothing that it starts outlives it.
pub(crate) fn for_agent(workspace: &Workspace, provider: &Provider) -> Workspace {
    if !workspace.is_sandboxed() {
        return workspace.clone();
    }
    let own = places::of_agent(workspace, provider);
    workspace.clone().may_write(own).leaving_nothing()
}

fn rules(project: &Project, config: &Config) -> Result<SandboxRules> {
    let workspace = project.workspace();
    let git = Git::of(workspace);
    let mut rules = SandboxRules {
        original: project.root().to_owned(),
        writable: places::writable(workspace, &config.isolation)?,
        unreadable: places::unreadable(workspace, &config.isolation),
        read_only: project.private_folders(),
        read_only_in_tree: vec![".zurdo".into(), CONFIG_PATH.into()],
        outputs_in_tree: places::outputs(config)?,
        private_in_tree: places::indexes(config),
        depth: 0,
    };
    if let Some(location) = git.location() {
        rules.depth = location.prefix.components().count();
        rules.original = location.top;
        rules
            .read_only
            .extend(git.path(&["rev-parse", "--git-common-dir"]));
        // `core.hooksPath` may name a folder of the tree.
        rules
            .read_only
            .extend(git.path(&["rev-parse", "--git-path", "hooks"]));
    }
    Ok(rules)
}

fn start(project: &Project, rules: SandboxRules, interrupts: &Interrupts) -> Result<Workspace> {
    let refuse = |problem: &str, help: &str| {
        let message = format!("the sandbox cannot start: {problem}");
        Error::new(
            Cause::NoSandbox,
            message,
            format!("{help}; {OR_TURN_IT_OFF}"),
        )
    };
    if !cfg!(target_os = "linux") {
        return Err(refuse(
            "it is only for Linux",
            "use a Linux machine or container",
        ));
    }
    let Some(bubblewrap) = project.workspace().find_program("bwrap") else {
        let help =
            "install bubblewrap, as with `apt install bubblewrap` or `dnf install bubblewrap`";
        return Err(refuse("`bwrap` is not on PATH", help));
    };
    let parent = project.temporary_folder();
    let temporary = TempFolder::within(&parent, "sandbox").writing(&parent)?;
    let sandbox = Sandbox::new(bubblewrap, rules, temporary);
    let workspace = project.workspace().with_sandbox(Some(sandbox));

    let mut output = Tails::new(1024);
    let ran = Command::shell(":", &workspace).run(PROBE_LIMIT, interrupts, &mut output);
    let problem = match ran.map(|finished| finished.ending) {
        Ok(Ending::Exited(0)) => return Ok(workspace),
        Ok(Ending::Interrupted(signal)) => return Err(signal.into()),
        Ok(Ending::Exited(code)) if output.stderr.total() == 0 => {
            format!("`bwrap` exits with {code}")
        }
        Ok(Ending::Exited(_)) => zurdo_host::printable(output.stderr.text().trim()),
        Ok(_) => "`bwrap` does not answer".to_owned(),
        Err(error) => error.to_string(),
    };
    let help = "bubblewrap needs user namespaces: allow them with the sysctl \
                `user.max_user_namespaces`, on Ubuntu with an AppArmor profile for `bwrap`, or in \
                the options of your container";
    Err(refuse(&problem, help))
}

/// Each frozen path is a mount, and bubblewrap takes only so many.
pub(super) fn require_few(root: &Path, frozen: &[PathBuf]) -> Result<()> {
    const LIMIT: usize = 1000;
    if frozen.len() <= LIMIT {
        return Ok(());
    }
    let message = format!(
        "the sandbox can protect {LIMIT} frozen paths, and {} has {}",
        root.display(),
        frozen.len()
    );
    let help = format!("freeze whole folders, such as `tests/**`; {OR_TURN_IT_OFF}");
    Err(Error::new(Cause::NoSandbox, message, help))
}
