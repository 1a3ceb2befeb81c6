//! For pre-flight: showing that a copy of the tree works, before an agent is paid to find out.

use std::path::Path;

use zurdo_compiler::{Check, Task};
use zurdo_grammar::shell::{self, CommandKind, Pipeline};
use zurdo_host::git::{TreeId, Trees};
use zurdo_host::process::{Command, Tails};

use super::{Suites, baseline, trust};
use crate::gates::Checker;
use crate::gates::scratch::Version;
use crate::model::SuiteBaseline;
use crate::project::detect;
use crate::{Cause, Error, Result};

const PRINT_IMPORTED_PACKAGE: &str = include_str!("imported_from.py");
const NODE_LAUNCHERS: [&str; 6] = ["npm", "npx", "pnpm", "yarn", "bun", "node"];

pub(crate) struct CopyCheck<'a> {
    pub checker: &'a Checker<'a>,
    pub suites: &'a Suites,
    pub trees: &'a Trees,
    pub tree: &'a TreeId,
    /// How the suites stand on `tree`.
    pub baseline: &'a SuiteBaseline,
}

impl CopyCheck<'_> {
    /// For a run that needs a copy only for the old tests.
    pub(crate) fn warn_if_broken(&self) -> Result<()> {
        if let Some(distrust) = self.distrust()? {
            self.warn(&distrust);
        }
        Ok(())
    }

    /// For a run whose `tasks` work in copies, or are checked in one.
    pub(crate) fn require_working(&self, tasks: &[&Task]) -> Result<()> {
        let found = self
            .suites
            .scratch
            .with(self.checker, self.version(), |copy| {
                let missing = self.missing_tool(tasks, copy);
                Ok(missing.or_else(|| self.imports_original(tasks, copy)))
            })?;
        let why = match found {
            Ok(Some(why)) | Err(why) => why,
            Ok(None) => match self.distrust()? {
                Some(distrust) if distrust.is_certain => distrust.why,
                Some(distrust) => {
                    self.warn(&distrust);
                    return Ok(());
                }
                None => return Ok(()),
            },
        };
        let message = format!("a copy of the tree does not work: {why}");
        let help = format!("no attempt was used; {}", self.remedy());
        Err(Error::new(Cause::CopyBroken, message, help))
    }

    fn warn(&self, distrust: &trust::Distrust) {
        let message = format!(
            "old tests cannot be tried in a copy of the tree, so a task that changes any gets a \
             doubt: {}",
            distrust.why
        );
        self.checker.events.warn(message, self.remedy());
    }

    fn version(&self) -> Version<'_> {
        Version {
            trees: self.trees,
            tree: self.tree,
            now: self.tree,
        }
    }

    fn distrust(&self) -> Result<Option<trust::Distrust>> {
        for suite in baseline::suites_of(self.checker.config(), self.baseline) {
            let Some(results) = baseline::results_of(self.suites, self.baseline, &suite) else {
                continue;
            };
            if results.tests.is_empty() {
                continue;
            }
            let proof = trust::prove(self.suites, self.checker, &suite, self.version(), &results)?;
            if let Err(distrust) = proof {
                return Ok(Some(distrust));
            }
        }
        Ok(None)
    }

    fn remedy(&self) -> String {
        let isolation = &self.checker.config().isolation;
        let has_table = isolation.setup.is_some()
            || !isolation.copy.is_empty()
            || !isolation.python_path.is_empty();
        let keys = "`copy` lists the ignored files that a copy needs, `setup` is a command that \
                    installs them, and `python_path` lists the folders that hold the project's \
                    Python packages";
        let table = detect::isolation_table(&self.suites.project);
        if has_table || table.trim().is_empty() {
            format!("supply what is missing under `[isolation]` in the config: {keys}")
        } else {
            format!("add this to the config:\n\n{}", table.trim())
        }
    }

    /// The programs that the hints, the standing rules and the suites start.
    fn programs(&self, tasks: &[&Task]) -> Vec<String> {
        let mut hints: Vec<_> = tasks.iter().flat_map(|task| task.hints()).collect();
        hints.extend(self.checker.plan.standing().iter().map(|rule| &rule.hint));
        let mut programs = Vec::new();
        for hint in hints {
            if let Check::Shell { command, .. } = &hint.check {
                add_programs(&shell::parse(command), &mut programs);
            }
        }
        for suite in baseline::suites_of(self.checker.config(), self.baseline) {
            add_programs(&shell::parse(&suite.command), &mut programs);
        }
        programs.sort();
        programs.dedup();
        programs
    }

    fn missing_tool(&self, tasks: &[&Task], copy: &Checker) -> Option<String> {
        let original = self.checker.workspace;
        let has_packages = |root: &Path| root.join("node_modules/.bin").exists();
        for program in self.programs(tasks) {
            // A program that a hint builds, such as `target/debug/app`, is built there too.
            let is_installed = !program.contains('/')
                || program.contains("bin/")
                || tasks.iter().any(|task| starts_with(task, &program));
            if is_installed
                && original.find_program(&program).is_some()
                && copy.workspace.find_program(&program).is_none()
            {
                let mut why = format!("`{program}` is in your tree, but git ignores it");
                if let Some(top) = top_folder(&program) {
                    why += &format!(", so a copy needs `copy = [\"{top}\"]`");
                }
                return Some(why);
            }
            if NODE_LAUNCHERS.contains(&program.as_str())
                && has_packages(original.root())
                && !has_packages(copy.workspace.root())
            {
                return Some(format!("`{program}` needs node_modules, which git ignores"));
            }
        }
        None
    }

    fn imports_original(&self, tasks: &[&Task], copy: &Checker) -> Option<String> {
        // These make an environment of the copy's own.
        let has_own = |program: &String| ["uv", "tox", "nox", "hatch"].contains(&program.as_str());
        if self.programs(tasks).iter().any(has_own) {
            return None;
        }
        imported_from(self.checker.workspace.root(), copy)
    }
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
