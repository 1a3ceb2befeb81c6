//! Flags for the reviewer: changes that are often fine, and that a cheat would also make. They
//! never fail anything.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use zurdo_compiler::{CONFIG_PATH, Check, FileCheck, Glob, Hint, Plan, Target, Task};
use zurdo_host::git::{Change, ChangeKind};

use crate::model::CheckResults;
use crate::project::globs::any_covers;
use crate::worktree::TaskTree;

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

/// Adds the flags for all that the task has changed so far.
pub(crate) fn raise(results: &mut CheckResults, tree: &TaskTree, plan: &Plan) -> io::Result<()> {
    let (Some(trees), Some(now)) = (tree.tree.trees(), &tree.snapshot) else {
        return Ok(());
    };
    let mut changes = Vec::new();
    for work in tree.record().lasting_work(Some(now)) {
        changes.extend(trees.changes(&work.from, &work.to)?);
    }
    flag_files(results, &changes, tree.task, plan);

    if let Some(start) = tree
        .recorder
        .store
        .baseline(|baseline| baseline.run_tree.clone())
        && tree.task.hints().any(names_files)
    {
        let changed = trees.changed_paths(&start, now)?;
        for (hint, result) in tree.task.hints().zip(&mut results.criteria_results) {
            if names_files(hint) {
                result.evidence_modified = Some(changed.iter().any(|path| reads(hint, path)));
            }
        }
    }
    Ok(())
}

fn flag_files(results: &mut CheckResults, changes: &[Change], task: &Task, plan: &Plan) {
    let mut frozen_elsewhere = Vec::new();
    for other in plan.tasks() {
        if other.id != task.id {
            frozen_elsewhere.extend_from_slice(&other.frozen);
        }
    }
    let mut paths = BTreeSet::new();
    let mut old_paths = HashSet::new();
    for change in changes {
        paths.extend([change.old_path(), &change.path]);
        old_paths.insert(change.old_path());
    }
    // A test that the task wrote, and revised in a later run, is still its own.
    for change in changes {
        if change.kind == ChangeKind::Added {
            old_paths.remove(change.path.as_str());
        }
    }

    let mut build_files = Vec::new();
    let mut test_files = Vec::new();
    for path in paths {
        if path == CONFIG_PATH || any_covers(&BUILD_FILES, path) {
            build_files.push(path.to_owned());
        }
        let is_old_test = old_paths.contains(path) && any_covers(&TESTS, path);
        if is_old_test || any_covers(&RUNNER_CONFIG, path) || any_covers(&frozen_elsewhere, path) {
            test_files.push(path.to_owned());
        }
    }
    build_files.truncate(MAX_FLAGGED);
    test_files.truncate(MAX_FLAGGED);
    results.build_files = build_files.into();
    results.test_files = test_files.into();
}

fn names_files(hint: &Hint) -> bool {
    match &hint.check {
        Check::Structural(check) => check.files().next().is_some(),
        check => matches!(check, Check::File(_)),
    }
}

fn reads(hint: &Hint, file: &str) -> bool {
    match &hint.check {
        Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => {
            Path::new(file).starts_with(path.as_str())
        }
        Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => match &search.target {
            Target::File(path) => path.as_str() == file,
            Target::Glob(glob) => glob.is_match(file),
        },
        Check::Structural(check) => check.files().any(|path| path.as_str() == file),
        Check::Shell { .. } | Check::Http(_) | Check::Manual => false,
    }
}
