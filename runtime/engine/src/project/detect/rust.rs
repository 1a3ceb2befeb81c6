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
const PROBE: &str = r#"cargo llvm-cov --version && ls "${LLVM_COV:-$(rustc --print target-libdir)/../bin/llvm-cov}""#;

fn sources(folder: &Folder) -> Vec<Source> {
    if is_member(folder) {
        return Vec::new();
    }
    let source = Source::new("rust", folder, "lcov", "**/*.rs", EXCLUDE);
    let command = source.script(folder, &[
        r#"cargo llvm-cov --workspace --ignore-run-fail --lcov --output-path "$out/lcov.info" && exit"#,
        "# The tests of a later task may not compile yet. Run the targets that do.",
        "for target in --lib --bins $(cargo test --workspace --test 2>&1 | sed -n 's/^    /--test=/p'); do",
        r#"  cargo llvm-cov --workspace --no-clean --ignore-run-fail --lcov --output-path "$out/lcov.info" "$target""#,
        "done",
        r#"test -s "$out/lcov.info""#,
    ]);
    let hint = "cargo install cargo-llvm-cov && rustup component add llvm-tools".to_owned();
    vec![Source {
        command,
        probe: folder.script(&[PROBE]),
        hint,
        ..source
    }]
}

/// Cargo refuses to build a package under a workspace unless it is a member, is excluded, or is a workspace itself.
fn is_member(folder: &Folder) -> bool {
    let workspace = |above: Folder| {
        Some((
            above.path.to_owned(),
            above.read_toml("Cargo.toml").remove("workspace")?,
        ))
    };
    folder
        .ancestors()
        .find_map(workspace)
        .is_some_and(|(root, workspace)| {
            let excluded = workspace
                .get("exclude")
                .and_then(toml::Value::as_array)
                .into_iter()
                .flatten();
            let holds_it = |path: &str| {
                Path::new(folder.path)
                    .starts_with(Path::new(&root).join(path.trim_start_matches("./")))
            };
            root != folder.path && !excluded.filter_map(toml::Value::as_str).any(holds_it)
        })
}
