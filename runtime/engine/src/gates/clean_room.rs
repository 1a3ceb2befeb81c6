//! The clean room. Green checks are repeated without the variables, and the ignored files, that
//! happen to be here.

use zurdo_compiler::{self as compiler, Config};
use zurdo_host::Workspace;
use zurdo_host::process::{Command, Tails};

use super::{
    Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, Rules, Tasks, run_command,
    standing, sweep,
};
use crate::agent::prompt::failure_text;
use crate::model::{
    CLEAN_VARIABLES, CheckResults, CleanRoomResult, CommandResult, Detail, Finding, Place,
    Position, Regression, stall,
};
use crate::template::fenced;
use crate::worktree::TreeCopy;
use crate::{Cause, Error, Result};

const LIST_EDITABLE_INSTALLS: &str = include_str!("editable_installs.py");
/// Like `PATH`, these say where the tools are. Without them, cargo does not even start in Rust's own image.
const TOOLCHAIN_VARIABLES: [&str; 7] = [
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "PYENV_ROOT",
];
pub(crate) const SETUP_HELP: &str =
    "mend it, or list the ignored files that it needs in `isolation.copy`; no attempt was used";

pub(super) struct CleanRoom;

impl Gate for CleanRoom {
    fn name(&self) -> &'static str {
        "clean room"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.clean_room != compiler::CleanRoom::Off
            && matches!(
                occasion,
                Occasion::Attempt | Occasion::Sweep | Occasion::Check
            )
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        context.stop_services();
        if let (Occasion::Sweep, Tasks::Finished(tasks)) = (context.occasion, context.tasks)
            && sweep::is_all_known(
                context.checker.plan,
                tasks,
                &context.found.caches[Place::CleanRoom],
            )
        {
            return Ok(Vec::new());
        }
        context.found.results.clean_room = Some(repeat_checks(context)?).into();
        Ok(Vec::new())
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some("supply what its checks need with `[isolation]` or `verification.env_passthrough`")
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let place = match rules.clean_room {
            compiler::CleanRoom::Off => return None,
            compiler::CleanRoom::Tree => {
                "in a fresh copy without the files that git ignores, and with"
            }
            _ => "with",
        };
        Some(format!(
            "The checks are repeated {place} almost no environment variables, and must pass there too."
        ))
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let Some(room) = &*evidence.results.clean_room else {
            return Vec::new();
        };
        match audience {
            Audience::Progress | Audience::Check => vec![for_terminal(room)],
            Audience::Report => for_report(room),
            _ if room.passed => Vec::new(),
            Audience::Agent => vec![for_agent(room)],
            Audience::Reasoner => vec![for_reasoner(room)],
        }
    }

    fn stable_key(&self, results: &CheckResults) -> String {
        match &*results.clean_room {
            Some(CleanRoomResult {
                failed_setup: Some(setup),
                ..
            }) => stall::command_key(setup),
            _ => String::new(),
        }
    }
}

fn repeat_checks(context: &mut GateContext) -> Result<CleanRoomResult> {
    let checker = context.checker;
    let config = checker.config();
    let mut copy = None;
    if checker.clean_room == compiler::CleanRoom::Tree {
        checker.events.busy("copying the tree for the clean room");
        copy = Some(TreeCopy::of(
            checker.workspace,
            &config.isolation,
            &std::env::temp_dir(),
        )?);
    }
    let mut result = CleanRoomResult {
        passed: false,
        copied: copy.is_some(),
        failures: Vec::new(),
        failed_setup: None,
    };
    let room = match &copy {
        Some(copy) => with_clean_environment(&copy.workspace, config),
        None => with_clean_environment(checker.workspace, config),
    };
    if let Some(copy) = &copy {
        if let Some(setup) = failed_setup(checker, &copy.workspace)? {
            require_setup_before_the_work(context)?;
            context.found.red_in_clean_room = vec![Regression::of_setup(setup.clone())];
            result.failed_setup = Some(setup);
            return Ok(result);
        }
        warn_of_editable_installs(checker, &room);
    }

    let in_room = checker.moved_to(&room);
    let tasks = context.run_hints(&in_room, Place::CleanRoom, &|_| {});
    let standing = match &tasks {
        Ok(_) => standing::run_in(context, &in_room, Place::CleanRoom),
        Err(_) => Ok(Vec::new()),
    };
    // They run in the copy, so they must end before it is deleted, on an error too.
    context.stop_services();
    let red = Regression::among(&tasks?, &standing?, true);
    result.passed = red.is_empty();
    result.failures = red.iter().map(|it| it.result.clone()).collect();
    context.found.red_in_clean_room = red;
    Ok(result)
}

/// Runs `isolation.setup` in a copy, and returns how it failed if it did. It keeps the whole
/// environment, since an installer may need a proxy or a token.
pub(crate) fn failed_setup(checker: &Checker, copy: &Workspace) -> Result<Option<CommandResult>> {
    let config = checker.config();
    let Some(script) = &config.isolation.setup else {
        return Ok(None);
    };
    checker.events.busy(script);
    let result = run_command(script, config.timeouts.completion, copy, checker.interrupts)?;
    Ok(if result.succeeded() {
        None
    } else {
        Some(result)
    })
}

/// A set-up that fails without the work too is the config's fault, and must cost no attempt.
fn require_setup_before_the_work(context: &GateContext) -> Result<()> {
    let checker = context.checker;
    if context.occasion == Occasion::Check {
        return Ok(());
    }
    let Some((trees, before)) = context.subject.before() else {
        return Ok(());
    };
    let copy = TreeCopy::of_snapshot(
        checker.workspace,
        &checker.config().isolation,
        trees,
        &before,
    )?;
    let Some(result) = failed_setup(checker, &copy.workspace)? else {
        return Ok(());
    };
    let message = format!(
        "`isolation.setup` fails even on the tree from before the task: {}",
        result.summary()
    );
    Err(Error::new(Cause::SetupFailed, message, SETUP_HELP))
}

/// A copy must test itself, but an editable install makes Python import the original.
fn warn_of_editable_installs(checker: &Checker, copy: &Workspace) {
    // Pre-flight has then shown that a copy imports its own code, or the config sees to it.
    if checker.suites.is_some() || !checker.config().isolation.python_path.is_empty() {
        return;
    }
    let pythons = [".venv/bin/python", "venv/bin/python", "python3", "python"];
    let Some(python) = pythons.iter().find_map(|name| copy.find_program(name)) else {
        return;
    };
    let mut found = Tails::new(1024);
    let command = Command::new(python, copy)
        .args(["-B", "-c", LIST_EDITABLE_INSTALLS])
        .args([checker.workspace.root()]);
    let _ = command.run(
        checker.config().timeouts.criterion,
        checker.interrupts,
        &mut found,
    );
    if let Some(folder) = found.stdout.text().lines().next() {
        let message = format!(
            "an editable Python install points at {folder}, so checks in a copy of the tree may \
             test that code instead"
        );
        let help = "make a virtual environment in `isolation.setup` and use it in the hints, as \
                    `uv sync` and `uv run` do";
        checker.events.warn_once(&message, help);
    }
}

fn with_clean_environment(workspace: &Workspace, config: &Config) -> Workspace {
    let passed_through = &config.verification.env_passthrough;
    workspace.keeping_vars(|name| {
        CLEAN_VARIABLES.contains(&name)
            || TOOLCHAIN_VARIABLES.contains(&name)
            || name.starts_with("LC_")
            || name == "PYTHONPATH" && !config.isolation.python_path.is_empty()
            || passed_through.iter().any(|it| it == name)
    })
}

fn for_terminal(room: &CleanRoomResult) -> Finding {
    if room.passed {
        return Finding::new(true, "clean room");
    }
    let mut causes = Vec::new();
    if let Some(setup) = &room.failed_setup {
        let finding = Finding::new(false, format!("set-up: {}", setup.ending()));
        causes.push(finding.with(Detail::Output(setup.output())));
    }
    for failure in &room.failures {
        causes.push(Finding::of_hint("", failure));
    }
    Finding::new(false, format!("clean room: {}", room.difference())).because(causes)
}

fn for_report(room: &CleanRoomResult) -> Vec<Finding> {
    let mut finding = Finding::named(
        room.passed,
        "Clean room",
        &format!(": {}", room.difference()),
    );
    if let Some(setup) = &room.failed_setup {
        finding = finding.with(Detail::Output(format!(
            "{}\n{}",
            setup.ending(),
            setup.output()
        )));
    }
    let mut findings = vec![finding];
    for failure in &room.failures {
        findings.push(Finding::of_hint("In the clean room: ", failure));
    }
    findings
}

fn for_agent(room: &CleanRoomResult) -> Finding {
    let mut paragraphs = vec![format!(
        "The checks pass in this working tree, but not in {}. The work relies on something that \
         exists only here.",
        room.difference()
    )];
    if let Some(setup) = &room.failed_setup {
        paragraphs.push(format!("### The set-up {}", setup.ending()));
        paragraphs.push(fenced(&setup.output()));
    }
    for failure in &room.failures {
        paragraphs.push(format!("### [{}]", failure.hint));
        paragraphs.push(failure_text(failure));
    }
    Finding::section("Failed in the clean room", &paragraphs).at(Position::Last)
}

fn for_reasoner(room: &CleanRoomResult) -> Finding {
    let mut paragraphs = Vec::new();
    if let Some(setup) = &room.failed_setup {
        paragraphs.push(format!("The set-up {}", setup.ending()));
        paragraphs.push(fenced(&setup.output()));
    }
    for failure in &room.failures {
        paragraphs.push(format!("## There: [{}]", failure.hint));
        paragraphs.push(failure_text(failure));
    }
    let heading = format!(
        "The checks pass in the agent's tree, but not in {}",
        room.difference()
    );
    Finding::section(heading, &paragraphs)
}
