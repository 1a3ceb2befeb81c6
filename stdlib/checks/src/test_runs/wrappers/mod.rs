//! Programs that run a project's own commands: make, package managers and shell scripts. Those
//! commands tell a failure that is thrown away from one that is asked for.

mod package;
mod recipes;

use std::path::{Path, PathBuf};

use zurdo_compiler::Invocation;

use super::launch::Launch;
use super::text_at;
use super::walk::launches_in_script;

/// Scripts may call each other in a circle.
const MAX_SCRIPTS: usize = 32;
const MAX_SCRIPT_BYTES: usize = 64 * 1024;

const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
const INTERPRETERS: [&str; 8] = [
    "python", "python3", "node", "bun", "tsx", "ruby", "php", "perl",
];
#[rustfmt::skip]
const TASK_RUNNERS: &[&str] = &[
    "composer", "concurrently", "gmake", "just", "lerna", "make", "mise", "npm", "npm-run-all",
    "nx", "pnpm", "poe", "rake", "run-p", "run-s", "task", "turbo", "yarn",
];

/// Where a wrapper's commands are written down.
#[derive(Clone, Debug)]
pub(super) enum Script {
    Package(package::Call),
    Recipes(recipes::Call),
    /// A file that may be a shell script.
    File(String),
}

impl Script {
    /// `path` is the program as it is written.
    pub(super) fn of(invocation: Invocation, path: &str) -> Option<Self> {
        if SHELLS.contains(&invocation.program) {
            return first_operand(invocation).map(|file| Self::File(file.to_owned()));
        }
        let package = package::Call::of(invocation).map(Self::Package);
        let known = package.or_else(|| recipes::Call::of(invocation).map(Self::Recipes));
        known.or_else(|| path.contains('/').then(|| Self::File(path.to_owned())))
    }

    /// Each text that gets a shell of its own. `None` if it cannot be told what runs.
    fn read(&self, folder: &Path) -> Option<Vec<String>> {
        match self {
            Self::Package(call) => call.scripts(folder),
            Self::Recipes(call) => call.lines(folder),
            Self::File(path) => {
                let text = text_at(&folder.join(path))?;
                let first_line = text.lines().next()?;
                let is_shell = match first_line.strip_prefix("#!") {
                    Some(line) => line.split(['/', ' ']).any(|it| SHELLS.contains(&it)),
                    None => !text.contains('\0'),
                };
                // The text of a here-document would be taken for commands.
                (is_shell && !text.contains("<<")).then(|| vec![text])
            }
        }
    }
}

pub(super) struct Opened {
    /// A package has no such script, which `--if-present` makes no error.
    pub lacks_test_script: bool,
}

/// Adds the launches in each wrapper's script, and in the scripts that those call.
pub(super) fn open(launches: &mut Vec<Launch>, root: &Path) -> Opened {
    let mut opened = Opened {
        lacks_test_script: false,
    };
    let mut scripts_read = 0;
    let mut next = 0;
    while next < launches.len() && scripts_read < MAX_SCRIPTS {
        let wrapper = &mut launches[next];
        next += 1;
        let (Some(script), Some(folder)) = (&wrapper.script, &wrapper.folder) else {
            continue;
        };
        let Some(texts) = script.read(&root.join(folder)) else {
            continue;
        };
        scripts_read += 1;
        let is_package = matches!(script, Script::Package(_));
        opened.lacks_test_script |= is_package && texts.is_empty() && wrapper.looks_like_tests;
        let mut inner = Vec::new();
        for text in texts.iter().filter(|text| text.len() <= MAX_SCRIPT_BYTES) {
            inner.extend(launches_in_script(text, wrapper.flow, Some(folder)));
        }
        // Variables and timestamps decide too much elsewhere to demand a summary on this reading.
        for launch in inner.iter_mut().filter(|_| !is_package) {
            launch.has_usual_reporter &= launch.flow.is_dropped;
        }
        if !inner.is_empty() {
            wrapper.opened();
        }
        launches.extend(inner);
    }
    opened
}

/// Whether its job is to run other commands. A variable in the place of a program may be any.
pub(super) fn is_one(invocation: Invocation, path: &str) -> bool {
    let Invocation { program, .. } = invocation;
    TASK_RUNNERS.contains(&program)
        || SHELLS.contains(&program)
        || package::Call::of(invocation).is_some()
        || program.ends_with(".sh")
        || path.starts_with('$')
}

pub(super) fn is_named_for_tests(invocation: Invocation) -> bool {
    let Invocation { program, .. } = invocation;
    let interprets = SHELLS.contains(&program) || INTERPRETERS.contains(&program);
    let script = first_operand(invocation).filter(|_| interprets);
    let name = script
        .unwrap_or(program)
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let is_about_tests =
        |word: &str| ["test", "tests", "runtests", "spec", "specs"].contains(&word);
    name.split(['-', '_', '.']).any(is_about_tests)
}

/// Where the program works if it is started in `start`. `None` if a variable decides that.
pub(super) fn folder_of(invocation: Invocation, start: &Path) -> Option<PathBuf> {
    let options: &[&str] = match invocation.program {
        "make" | "gmake" => &["-C", "--directory"],
        "npm" | "pnpm" | "yarn" | "bun" => &package::FOLDER_OPTIONS,
        _ => &[],
    };
    let mut folder = start.to_owned();
    let mut words = invocation.args.iter();
    while let Some(word) = words.next() {
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        if options.contains(&name) {
            let value = if value.is_empty() {
                &words.next()?.text
            } else {
                value
            };
            if value.contains(['$', '`']) {
                return None;
            }
            folder.push(value);
        }
    }
    Some(folder)
}

fn first_operand<'a>(invocation: Invocation<'a>) -> Option<&'a str> {
    let mut words = invocation.args.iter().map(|word| word.text.as_str());
    words.find(|word| !word.starts_with('-'))
}
