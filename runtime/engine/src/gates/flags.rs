//! Flags for the reviewer: changes that are often fine, and that a cheat would also make. They never fail anything.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use zurdo_checks::HintResult;
use zurdo_compiler::{CONFIG_PATH, Check, FileCheck, Glob, Hint, Plan, Target, Task};
use zurdo_host::git::{Change, ChangeKind};

use super::Findings;

/// An unignored `node_modules` alone has thousands of manifests.
const MAX_FLAGGED: usize = 200;

static BUILD_FILES: LazyLock<Vec<Glob>> = LazyLock::new(|| {
    anywhere(&[
        "Cargo.{toml,lock}",
        "build.rs",
        "go.{mod,sum,work}",
        "{package,package-lock,tsconfig,tsconfig.*,deno}.json",
        "{pnpm-lock,pnpm-workspace}.yaml",
        "{yarn,bun,uv,poetry,Pipfile,Gemfile,composer}.lock",
        "{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile}",
        "{pom.xml,build.gradle,build.gradle.kts,settings.gradle,settings.gradle.kts}",
        "{Gemfile,Rakefile,composer.json,mix.exs,Package.swift,*.csproj}",
        "{Makefile,GNUmakefile,makefile,justfile,Justfile,Taskfile.yml,CMakeLists.txt,meson.build,Dockerfile}",
    ])
});

static RUNNER_CONFIG: LazyLock<Vec<Glob>> = LazyLock::new(|| {
    anywhere(&[
        "{conftest,sitecustomize,usercustomize,noxfile}.py",
        "{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,.coveragerc}",
        "{jest,vitest,vite,playwright,cypress}.{config,setup,workspace}.*",
        "{.mocharc*,.nycrc*,.c8rc*,karma.conf.*}",
        "{nextest.toml,phpunit.xml,.rspec}",
    ])
});

static TESTS: LazyLock<Vec<Glob>> = LazyLock::new(|| {
    anywhere(&[
        "{test,tests,__tests__,spec,testdata,__snapshots__}/**",
        "{test_*.py,tests.py,tests.rs,*_test.*,*_tests.*,*_spec.rb,*.test.*,*.spec.*,*Test.java,*Tests.java,*Test.kt}",
    ])
});

fn anywhere(patterns: &[&str]) -> Vec<Glob> {
    patterns
        .iter()
        .map(|pattern| Glob::new(&format!("**/{pattern}")).expect("valid globs"))
        .collect()
}

/// `changes` are all of the task's so far.
pub(crate) fn mark_files(findings: &mut Findings, changes: &[Change], task: &Task, plan: &Plan) {
    let matches = |globs: &[Glob], path: &str| globs.iter().any(|glob| glob.covers(path));
    let frozen_elsewhere: Vec<Glob> = plan
        .tasks()
        .iter()
        .filter(|other| other.id != task.id)
        .flat_map(|other| other.frozen.clone())
        .collect();
    // A test that the task wrote, and revised in a later run, is still its own.
    let own: HashSet<&str> = changes
        .iter()
        .filter(|it| it.kind == ChangeKind::Added)
        .map(|it| it.path.as_str())
        .collect();
    let earlier: HashSet<&str> = changes
        .iter()
        .map(Change::old_path)
        .filter(|path| !own.contains(path))
        .collect();
    let paths: BTreeSet<&str> = changes
        .iter()
        .flat_map(|change| [change.old_path(), &change.path])
        .collect();
    let flagged = |is_flagged: &dyn Fn(&str) -> bool| {
        paths
            .iter()
            .filter(|path| is_flagged(path))
            .take(MAX_FLAGGED)
            .map(|path| path.to_string())
            .collect::<Vec<_>>()
            .into()
    };
    findings.build_files = flagged(&|path| path == CONFIG_PATH || matches(&BUILD_FILES, path));
    findings.test_files = flagged(&|path| {
        earlier.contains(path) && matches(&TESTS, path)
            || matches(&RUNNER_CONFIG, path)
            || matches(&frozen_elsewhere, path)
    });
}

pub(crate) fn has_evidence(hint: &Hint) -> bool {
    match &hint.check {
        Check::Structural(check) => check.files().next().is_some(),
        check => matches!(check, Check::File(_)),
    }
}

/// Marks each hint that names files by whether one is among the paths that have `changed` since the run's baseline.
pub(crate) fn mark_evidence<'a>(
    hints: impl Iterator<Item = &'a Hint>,
    results: &mut [HintResult],
    changed: &[String],
) {
    for (hint, result) in hints.zip(results).filter(|(hint, _)| has_evidence(hint)) {
        let is_evidence = |changed: &str| match &hint.check {
            Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => {
                Path::new(changed).starts_with(path.as_str())
            }
            Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => {
                match &search.target {
                    Target::File(path) => path.as_str() == changed,
                    Target::Glob(glob) => glob.is_match(changed),
                }
            }
            Check::Structural(check) => check.files().any(|path| path.as_str() == changed),
            Check::Shell { .. } | Check::Http(_) | Check::Manual => false,
        };
        result.evidence_modified = Some(changed.iter().any(|path| is_evidence(path)));
    }
}
