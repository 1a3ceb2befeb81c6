//! Whether a copy of the tree has the tools that the checks start, and loads its own code.

use std::path::Path;

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Check, Config, Task};
use zurdo_grammar::shell::{self, CommandKind, Pipeline};
use zurdo_host::Workspace;
use zurdo_host::process::{Command, Tails};

use super::Checker;
use crate::project::detect;
use crate::{Cause, Error, Project};

const PRINT_IMPORTED_PACKAGE: &str = include_str!("imported_from.py");
const NODE_LAUNCHERS: [&str; 6] = ["npm", "npx", "pnpm", "yarn", "bun", "node"];
/// These make an environment of the copy's own.
const PYTHON_LAUNCHERS: [&str; 4] = ["uv", "tox", "nox", "hatch"];

/// What the checks find in the user's tree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tools {
    programs: Vec<String>,
    /// The one among them that needs `node_modules`, if the tree has that.
    node_launcher: Option<String>,
    /// The plain paths of `isolation.copy` that the tree has.
    copied: Vec<String>,
}

impl Tools {
    /// Those of the hints, the standing rules and the `suites`' commands.
    pub(crate) fn of(checker: &Checker, tasks: &[&Task], suites: &[&str]) -> Self {
        let mut hints: Vec<_> = tasks.iter().flat_map(|task| task.hints()).collect();
        hints.extend(checker.plan.standing().iter().map(|rule| &rule.hint));
        let mut programs = Vec::new();
        for hint in hints {
            if let Check::Shell { command, .. } = &hint.check {
                add_programs(&shell::parse(command), &mut programs);
            }
        }
        for command in suites {
            add_programs(&shell::parse(command), &mut programs);
        }
        programs.sort();
        programs.dedup();
        let mut node_launcher = programs
            .iter()
            .find(|it| NODE_LAUNCHERS.contains(&it.as_str()))
            .cloned();
        node_launcher.take_if(|_| !has_node_packages(checker.workspace));
        programs.retain(|program| {
            // A program that a hint builds, such as `target/debug/app`, is built in a copy too.
            let is_installed = !program.contains('/')
                || program.contains("bin/")
                || tasks.iter().any(|task| starts_with(task, program));
            is_installed && checker.workspace.find_program(program).is_some()
        });
        let mut copied = Vec::from_iter(
            checker
                .config()
                .isolation
                .copy
                .iter()
                .map(ToString::to_string),
        );
        copied.retain(|path| checker.workspace.root().join(path).exists());
        Self {
            programs,
            node_launcher,
            copied,
        }
    }

    /// Why `copy`, of the tree at `original`, does not work.
    pub(crate) fn problem_in(&self, original: &Path, copy: &Checker) -> Option<String> {
        if let Some(program) = self.missing_program(copy.workspace) {
            let mut why = format!("`{program}` is in your tree, but git ignores it");
            if let Some(top) = top_folder(program) {
                why += &format!(", so a copy needs `copy = [\"{top}\"]`");
            }
            return Some(why);
        }
        if let Some(program) = self.without_packages(copy.workspace) {
            return Some(format!("`{program}` needs node_modules, which git ignores"));
        }
        if self
            .programs
            .iter()
            .any(|it| PYTHON_LAUNCHERS.contains(&it.as_str()))
        {
            return None;
        }
        imported_from(original, copy)
    }

    /// What a copy on another machine lacks.
    pub(crate) fn missing_on_worker(&self, copy: &Workspace) -> Option<String> {
        match self.missing_program(copy) {
            Some(program) => Some(format!("`{program}`")),
            None => self
                .without_packages(copy)
                .map(|_| "node_modules".to_owned()),
        }
    }

    /// What local copies get, and this one lacks. The checks may do without.
    pub(crate) fn ignored_files_missing_in(&self, copy: &Workspace) -> Vec<String> {
        let mut missing = self.copied.clone();
        missing.retain(|path| !copy.root().join(path).exists());
        missing
    }

    fn missing_program(&self, copy: &Workspace) -> Option<&String> {
        self.programs
            .iter()
            .find(|it| copy.find_program(it).is_none())
    }

    fn without_packages(&self, copy: &Workspace) -> Option<&String> {
        self.node_launcher
            .as_ref()
            .filter(|_| !has_node_packages(copy))
    }
}

pub(crate) fn refusal(project: &Project, config: &Config, why: &str) -> Error {
    let message = format!("a copy of the tree does not work: {why}");
    let help = format!("no attempt was used; {}", remedy(project, config));
    Error::new(Cause::CopyBroken, message, help)
}

pub(super) fn remedy(project: &Project, config: &Config) -> String {
    let isolation = &config.isolation;
    let has_table = isolation.setup.is_some()
        || !isolation.copy.is_empty()
        || !isolation.python_path.is_empty();
    let keys = "`copy` lists the ignored files that a copy needs, `setup` is a command that \
                installs them, and `python_path` lists the folders that hold the project's \
                Python packages";
    let table = detect::isolation_table(project);
    if has_table || table.trim().is_empty() {
        format!("supply what is missing under `[isolation]` in the config: {keys}")
    } else {
        format!("add this to the config:\n\n{}", table.trim())
    }
}

fn has_node_packages(tree: &Workspace) -> bool {
    tree.root().join("node_modules/.bin").exists()
}

/// Whether the task's hints start `program` before anything could have built it.
fn starts_with(task: &Task, program: &str) -> bool {
    let mut programs = Vec::new();
    for hint in task.hints() {
        if let Check::Shell { command, .. } = &hint.check {
            add_programs(&shell::parse(command), &mut programs);
        }
    }
    programs.first().is_some_and(|first| first == program)
        && top_folder(program) == program.strip_prefix("./")
}

/// The first part of a program's path, which is the file itself if it lies at the root.
fn top_folder(program: &str) -> Option<&str> {
    let path = program.trim_start_matches("./");
    path.split('/').next().filter(|_| program.contains('/'))
}

fn add_programs(pipelines: &[Pipeline], programs: &mut Vec<String>) {
    for command in pipelines.iter().flat_map(|pipeline| &pipeline.commands) {
        match &command.kind {
            CommandKind::Simple(words) => {
                let mut words = words.iter().filter(|word| !word.text.contains('='));
                match words.next().map(|word| word.text.as_str()) {
                    // What is activated is no program, but its folder has the interpreter.
                    Some("." | "source") => {
                        let script = words.next().and_then(|it| it.text.strip_suffix("activate"));
                        programs.extend(script.map(|folder| format!("{folder}python")));
                    }
                    program => programs.extend(program.map(str::to_owned)),
                }
            }
            CommandKind::Group(inner) | CommandKind::Control(inner) => {
                add_programs(inner, programs)
            }
        }
    }
}

/// Says which package the copy's Python imports from the tree at `original`, if it does.
pub(super) fn imported_from(original: &Path, copy: &Checker) -> Option<String> {
    let pythons = [".venv/bin/python", "venv/bin/python", "python3", "python"];
    let python = pythons
        .iter()
        .find_map(|name| copy.workspace.find_program(name))?;
    let mut output = Tails::new(1024);
    Command::new(python, copy.workspace)
        .args(["-B", "-c", PRINT_IMPORTED_PACKAGE])
        .args([original])
        .run(
            copy.config().timeouts.criterion,
            copy.interrupts,
            &mut output,
        )
        .ok()?;
    let text = output.stdout.text();
    let package = text.lines().next()?;
    Some(format!(
        "Python imports `{package}` from your tree, through an editable install"
    ))
}
