//! Cargo packages and workspaces, with cargo-llvm-cov.

use std::path::Path;

use super::{Ecosystem, Folder, Source};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &["Cargo.toml"],
    sources,
};

/// cargo-llvm-cov leaves these out of its report.
const EXCLUDE: &[&str] = &[
    "**/{tests,examples,benches,target}/**",
    "**/{build,tests,*_tests,*-tests}.rs",
];
const PROBE: &str = "cargo llvm-cov --version && \
    ls \"${LLVM_COV:-$(rustc --print target-libdir)/../bin/llvm-cov}\"";
const SCRIPT: &[&str] = &[
    "cargo llvm-cov --workspace --ignore-run-fail --lcov --output-path \"$out/lcov.info\" && exit",
    "# The tests of a later task may not compile yet. Run the targets that do.",
    "for target in --lib --bins \
     $(cargo test --workspace --test 2>&1 | sed -n 's/^    /--test=/p'); do",
    "  cargo llvm-cov --workspace --no-clean --ignore-run-fail --lcov \
     --output-path \"$out/lcov.info\" \"$target\"",
    "done",
    "test -s \"$out/lcov.info\"",
];
fn sources(folder: &Folder) -> Vec<Source> {
    if is_member(folder) {
        return Vec::new();
    }
    let source = Source::new("rust", folder, "lcov", "**/*.rs", EXCLUDE);
    let command = source.script(folder, SCRIPT);
    let hint = "cargo install cargo-llvm-cov && rustup component add llvm-tools".to_owned();
    vec![Source {
        command,
        probe: folder.script(&[PROBE]),
        hint,
        ..source
    }]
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
