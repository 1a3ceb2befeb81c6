//! The projects in a repository, and the tables of the config that follow from them.

mod folders;
mod go;
mod isolation;
mod jvm;
mod node;
mod python;
mod rust;
mod source;
mod sync;
mod tables;
mod tests_command;
mod usual_command;

use std::collections::BTreeSet;
use std::time::Duration;

use zurdo_compiler::{CONFIG_PATH, Config, Suite};
use zurdo_host::Interrupts;
use zurdo_host::process::{Command, Ending, Tails};

use crate::{Cause, Error, Project, Result};
use folders::Folder;
pub(crate) use isolation::isolation_table;
use source::Source;
pub use tables::{CoverageTable, IntegrityTable, Tables};
use tests_command::TestsCommand;
pub(crate) use usual_command::usual_test_command;

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// A kind of project.
struct Ecosystem {
    /// How the names of its suites and coverage sources start.
    name: &'static str,
    manifests: &'static [&'static str],
    /// The folders that may be projects, though they have none of the manifests.
    other_folders: for<'a> fn(Folder<'a>) -> Vec<Folder<'a>>,
    /// The ways to test a folder under the given name, best first. None if it is no project of its
    /// own.
    ways: fn(&Folder, &str) -> Vec<Way>,
}

/// One runner's commands for a project. Both write the same report of the tests.
struct Way {
    tests: TestsCommand,
    source: Source,
}

/// A project, and the way to test it that suits this machine.
struct Found {
    tests: TestsCommand,
    source: Source,
    has_runner: bool,
    has_manifest: bool,
}

const ECOSYSTEMS: [Ecosystem; 6] = [
    rust::ECOSYSTEM,
    go::ECOSYSTEM,
    python::ECOSYSTEM,
    node::ECOSYSTEM,
    jvm::MAVEN,
    jvm::GRADLE,
];

/// Finds the projects, and runs each one's probes.
pub fn tables(project: &Project, interrupts: &Interrupts) -> Result<Tables> {
    let found = find(project, interrupts)?;
    let measured = measured(&found, project, interrupts)?;
    let is_measured = |source: &Source| measured.iter().any(|(it, _)| it.name == source.name);
    Ok(Tables {
        coverage: tables::coverage(&measured),
        integrity: tables::integrity(&found, is_measured),
        isolation: isolation_table(project),
    })
}

/// Finds the projects, and runs each one's probes.
pub fn coverage_table(project: &Project, interrupts: &Interrupts) -> Result<CoverageTable> {
    let found = find(project, interrupts)?;
    Ok(tables::coverage(&measured(&found, project, interrupts)?))
}

/// The `[integrity]` table to add to `config`. A suite names a coverage source only if that source
/// has today's command, since an older one writes no report of the tests.
pub fn integrity_table(
    project: &Project,
    config: &Config,
    interrupts: &Interrupts,
) -> Result<IntegrityTable> {
    let is_in_config = |source: &Source| {
        let mut known = config.coverage.iter().flat_map(|table| &table.sources);
        known.any(|it| it.name == source.name && it.command.trim() == source.command.trim())
    };
    Ok(tables::integrity(&find(project, interrupts)?, is_in_config))
}

/// The suite of each project whose runner is installed, for a config that names none.
pub(crate) fn suites(project: &Project, interrupts: &Interrupts) -> Result<Vec<Suite>> {
    let found = find(project, interrupts)?;
    let ready = found.iter().filter(|it| it.has_runner);
    Ok(ready.filter_map(|it| it.tests.as_suite()).collect())
}

fn find(project: &Project, interrupts: &Interrupts) -> Result<Vec<Found>> {
    let files = folders::files(project);
    let root = Folder::root(project.workspace(), &files);
    let mut names = BTreeSet::new();
    let mut candidates = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        for (folder, ways) in ecosystem.projects(root, &mut names) {
            candidates.push((ecosystem, folder, ways));
        }
    }
    let folders: Vec<Folder> = candidates.iter().map(|(_, folder, _)| *folder).collect();

    let mut found = Vec::new();
    for (ecosystem, folder, mut ways) in candidates {
        let ready = first_ready(&ways, project, interrupts)?;
        let Way { mut tests, source } = ways.swap_remove(ready.unwrap_or(0));
        if isolation::stands_alone(&folder, &folders) {
            tests.paths.push(folder.glob("**"));
        }
        found.push(Found {
            tests,
            source,
            has_runner: ready.is_some(),
            has_manifest: !python::is_bare(&folder) || ecosystem.name != python::ECOSYSTEM.name,
        });
    }
    Ok(found)
}

/// Each project's coverage source, and whether its tools are installed.
fn measured<'a>(
    found: &'a [Found],
    project: &Project,
    interrupts: &Interrupts,
) -> Result<Vec<(&'a Source, bool)>> {
    let mut sources = Vec::new();
    for one in found {
        let is_ready = passes(&one.source.probe, project, interrupts)?;
        // A few tested scripts must not turn the gate off for the projects beside them.
        if is_ready || one.has_manifest || found.iter().all(|it| !it.has_manifest) {
            sources.push((&one.source, is_ready));
        }
    }
    Ok(sources)
}

impl Ecosystem {
    /// The ways to test each project, under a name that is not yet in `names`. No project's
    /// coverage includes the files of a project inside it.
    fn projects<'a>(
        &self,
        root: Folder<'a>,
        names: &mut BTreeSet<String>,
    ) -> Vec<(Folder<'a>, Vec<Way>)> {
        let (samples, mut folders): (Vec<Folder>, Vec<Folder>) = root
            .with_any(self.manifests)
            .into_iter()
            .partition(Folder::is_sample);
        folders.extend((self.other_folders)(root));
        folders.sort_by_key(|folder| folder.path);
        folders.dedup_by_key(|folder| folder.path);

        let mut projects = Vec::new();
        for folder in folders {
            let mut name = self.name.to_owned();
            for part in folder.path.split_terminator('/') {
                name.push('-');
                name.push_str(part);
            }
            while names.contains(&name) {
                name.push('_');
            }
            let ways = (self.ways)(&folder, &name);
            if !ways.is_empty() {
                names.insert(name);
                projects.push((folder, ways));
            }
        }
        let mut separate: Vec<Folder> = projects.iter().map(|(folder, _)| *folder).collect();
        separate.extend(samples);
        for (folder, ways) in &mut projects {
            let globs = inner_globs(folder, &separate);
            for way in ways {
                way.source.exclude.extend_from_slice(&globs);
            }
        }
        projects
    }
}

fn no_other_folders(_: Folder) -> Vec<Folder> {
    Vec::new()
}

/// A glob for each of the outermost of `others` that lie inside `folder`.
fn inner_globs(folder: &Folder, others: &[Folder]) -> Vec<String> {
    let inner: Vec<&Folder> = others.iter().filter(|it| folder.holds(it)).collect();
    let mut globs = Vec::new();
    for one in &inner {
        if !inner.iter().any(|other| other.holds(one)) {
            globs.push(one.glob("**"));
        }
    }
    globs
}

fn first_ready(ways: &[Way], project: &Project, interrupts: &Interrupts) -> Result<Option<usize>> {
    for (index, way) in ways.iter().enumerate() {
        if passes(&way.tests.probe, project, interrupts)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn passes(probe: &str, project: &Project, interrupts: &Interrupts) -> Result<bool> {
    let probe = Command::shell(probe, project.workspace()).env("PYTHONDONTWRITEBYTECODE", "1");
    let Ok(finished) = probe.run(PROBE_TIMEOUT, interrupts, &mut Tails::new(0)) else {
        return Ok(false);
    };
    match finished.ending {
        Ending::Interrupted(signal) => Err(Error::from(signal)),
        ending => Ok(ending == Ending::Exited(0)),
    }
}

/// The error for a config without `[coverage]`, with a table to paste.
pub(crate) fn missing_coverage(project: &Project, consequence: &str) -> Error {
    // Nothing is written, so a signal may simply end the process.
    let table = match coverage_table(project, &Interrupts::default()) {
        Ok(table) => table,
        Err(error) => return error,
    };
    let message = format!("the config has no `[coverage]` table, so {consequence}");
    let help = format!(
        "add this to {CONFIG_PATH}; `enabled = false` is all that it takes to go without the \
         gate:\n\n{}",
        table.text.trim()
    );
    Error::new(Cause::MissingConfig, message, help)
}
