//! The `[coverage]` table for the projects in a repository.

mod folders;
mod go;
mod jvm;
mod node;
mod python;
mod rust;
mod source;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;
use zurdo_compiler::CONFIG_PATH;
use zurdo_host::Interrupts;
use zurdo_host::process::{Command, Ending, Tails};

use crate::{Cause, Error, Project, Result, template};
use folders::Folder;
use source::Source;

const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// A kind of project.
struct Ecosystem {
    manifests: &'static [&'static str],
    /// The ways to measure a folder that has a manifest, best first. None if it is no project of
    /// its own.
    sources: fn(&Folder) -> Vec<Source>,
}

const ECOSYSTEMS: [Ecosystem; 6] = [
    rust::ECOSYSTEM,
    go::ECOSYSTEM,
    python::ECOSYSTEM,
    node::ECOSYSTEM,
    jvm::MAVEN,
    jvm::GRADLE,
];

#[derive(Debug)]
pub struct CoverageTable {
    /// TOML with comments, to add to a config.
    pub text: String,
    /// For the terminal: what the gate measures, or why it is off and how to turn it on.
    pub summary: String,
}

/// Finds the projects, and runs each one's probe.
pub fn coverage_table(project: &Project, interrupts: &Interrupts) -> Result<CoverageTable> {
    let files = folders::files(project);
    let mut sources = Vec::new();
    let mut missing = Vec::new();
    let mut names = BTreeSet::new();
    for ecosystem in &ECOSYSTEMS {
        for mut ways in ecosystem.projects(project, &files) {
            let ready = first_ready(&ways, project, interrupts)?;
            let mut source = ways.swap_remove(ready.unwrap_or(0));
            while !names.insert(source.name.clone()) {
                source.name.push('_');
            }
            if ready.is_none() {
                missing.push(format!("{}: {}", source.name, source.hint));
            }
            sources.push(source);
        }
    }
    let tables: Vec<_> = sources.iter().map(Source::as_toml).collect();
    let values = json!({"sources": tables, "missing": missing});
    let text = template::render(include_str!("../../../templates/coverage.toml"), &values);
    let summary = if sources.is_empty() {
        "The coverage gate is off: no project was found. The config says how to turn it on."
            .to_owned()
    } else if missing.is_empty() {
        let names: Vec<&str> = sources.iter().map(|source| source.name.as_str()).collect();
        format!(
            "The coverage gate is on, and measures: {}.",
            names.join(", ")
        )
    } else {
        format!(
            "The coverage gate is off: a tool is missing. Install it, then set `enabled = true` \
             under `[coverage]`.\n  {}",
            missing.join("\n  ")
        )
    };
    Ok(CoverageTable { text, summary })
}

impl Ecosystem {
    /// The ways to measure each project. None of them includes the files of a project inside it.
    fn projects(&self, project: &Project, files: &BTreeSet<String>) -> Vec<Vec<Source>> {
        let mut projects = Vec::new();
        let mut samples = Vec::new();
        for folder in Folder::with_any(self.manifests, project.root(), files) {
            if folder.is_sample() {
                samples.push(folder);
                continue;
            }
            let ways = (self.sources)(&folder);
            if !ways.is_empty() {
                projects.push((folder, ways));
            }
        }
        let mut separate: Vec<Folder> = projects.iter().map(|(folder, _)| *folder).collect();
        separate.extend(samples);

        let mut all_ways = Vec::new();
        for (folder, mut ways) in projects {
            let globs = inner_globs(&folder, &separate);
            for source in &mut ways {
                source.exclude.extend_from_slice(&globs);
            }
            all_ways.push(ways);
        }
        all_ways
    }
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

fn first_ready(
    ways: &[Source],
    project: &Project,
    interrupts: &Interrupts,
) -> Result<Option<usize>> {
    for (index, source) in ways.iter().enumerate() {
        let probe = Command::shell(&source.probe, project.workspace());
        let Ok(finished) = probe.run(PROBE_TIMEOUT, interrupts, &mut Tails::new(0)) else {
            continue;
        };
        match finished.ending {
            Ending::Exited(0) => return Ok(Some(index)),
            Ending::Interrupted(signal) => return Err(Error::from(signal)),
            _ => {}
        }
    }
    Ok(None)
}

/// The error for a config without `[coverage]`, with a table to paste.
pub(crate) fn missing_coverage(project: &Project) -> Error {
    // Nothing is written, so a signal may simply end the process.
    let table = match coverage_table(project, &Interrupts::default()) {
        Ok(table) => table,
        Err(error) => return error,
    };
    let message = "the config has no `[coverage]` table, which `run` needs";
    let help = format!(
        "add this to {CONFIG_PATH}; `enabled = false` is all that it takes to go without the \
         gate:\n\n{}",
        table.text.trim()
    );
    Error::new(Cause::MissingConfig, message, help)
}
