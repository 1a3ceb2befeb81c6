//! Cargo packages and workspaces, with cargo-llvm-cov.

use std::path::Path;

use zurdo_compiler::SuiteFormat;

use super::folders::quoted;
use super::tests_command::reporter;
use super::{Ecosystem, Folder, Source, TestsCommand, Way, no_other_folders};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "rust",
    manifests: &["Cargo.toml"],
    other_folders: no_other_folders,
    ways,
};

/// cargo-llvm-cov leaves these out of its report.
const EXCLUDE: &[&str] = &[
    "**/{tests,examples,benches,target}/**",
    "**/{build,tests,*_tests,*-tests}.rs",
];
const PROBE: &str = "cargo llvm-cov --version && \
    ls \"${LLVM_COV:-$(rustc --print target-libdir)/../bin/llvm-cov}\"";

fn ways(folder: &Folder, name: &str) -> Vec<Way> {
    if is_member(folder) {
        return Vec::new();
    }
    let run = format!("sh {}", folder.reach(&reporter("cargo.sh")));
    let options = without_doctests(folder);
    let tests = TestsCommand {
        name: name.to_owned(),
        runner: "cargo test",
        command: folder.script(&[&format!("{run}{options}")]),
        format: SuiteFormat::Cargo,
        report: None,
        paths: Vec::new(),
        probe: folder.script(&["cargo --version"]),
    };
    let source = Source::new(name, folder, "lcov", "**/*.rs", EXCLUDE);
    let lcov = folder.reach(&source.report);
    let source = Source {
        command: folder.script(&[&format!("{run} --lcov {lcov}{options}")]),
        probe: folder.script(&[PROBE]),
        hint: "cargo install cargo-llvm-cov && rustup component add llvm-tools".to_owned(),
        ..source
    };
    vec![Way { tests, source }]
}

/// An option for each package that turns its doctests off, which `cargo test --doc` overlooks.
fn without_doctests(folder: &Folder) -> String {
    let mut options = String::new();
    for package in folder.with_any(&["Cargo.toml"]) {
        if package.path != folder.path && !folder.holds(&package) {
            continue;
        }
        let manifest = package.read_toml("Cargo.toml");
        let value = |table: &str, key: &str| manifest.get(table)?.get(key);
        if let Some(toml::Value::Boolean(false)) = value("lib", "doctest")
            && let Some(toml::Value::String(name)) = value("package", "name")
        {
            options += &format!(" --no-doctests {}", quoted(name));
        }
    }
    options
}

/// Cargo refuses to build a package under a workspace unless it is a member, is excluded, or is a
/// workspace itself.
fn is_member(folder: &Folder) -> bool {
    for above in folder.ancestors() {
        if let Some(workspace) = above.read_toml("Cargo.toml").get("workspace") {
            return above.path != folder.path && !excludes(workspace, &above, folder);
        }
    }
    false
}

/// Whether the `[workspace]` table in `root` has `folder` under its `exclude`.
fn excludes(workspace: &toml::Value, root: &Folder, folder: &Folder) -> bool {
    let Some(toml::Value::Array(paths)) = workspace.get("exclude") else {
        return false;
    };
    for path in paths.iter().filter_map(toml::Value::as_str) {
        let excluded = Path::new(root.path).join(path.trim_start_matches("./"));
        if Path::new(folder.path).starts_with(excluded) {
            return true;
        }
    }
    false
}
