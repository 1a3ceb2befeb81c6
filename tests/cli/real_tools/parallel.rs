//! Parallel runs with only the config that `init` writes. The packages come from `vendor/`, not a registry.

use super::with_tools;
use crate::support::{Repo, prd, task};

/// `task-add` adds a dependency, two tasks run beside it, and `task-use` needs what it has added.
///
/// `write` is a shell function that writes the code and the test `$1`, which use the package `$2`.
/// `test` runs the test `NAME`.
fn passes(repo: Repo, write: &str, add: &str, test: &str) {
    let hint = |name: &str| format!("[shell: {}]", test.replace("NAME", name));
    let tasks = [
        task("task-add", "", "", &[&hint("add")]),
        task("task-one", "", "", &[&hint("one")]),
        task("task-two", "", "", &[&hint("two")]),
        task("task-use", "task-add", "", &[&hint("reuse")]),
    ];
    let agent = format!(
        "set -e; write() {{ {write}\n}}\ncase $ZURDO_TASK_ID in
        task-add) ({add}); write add extra;; task-one) write one base;; task-two) write two base;;
        task-use) write reuse extra;; esac"
    );
    let repo = repo.prd(&prd(&tasks)).agent(&agent);
    repo.sh("mv .zurdo/config.toml $NOTES/agent.toml");
    repo.zurdo("init").assert_exit(0);
    repo.sh("sed '/^\\[coverage\\]/,/^$/d' $NOTES/agent.toml >.zurdo/config.local.toml; git add -A; git commit -qm Base");
    repo.zurdo("run prd.md --jobs 3 --clean-room")
        .assert_exit(0)
        .assert_stdout("no regression");
    assert_eq!(repo.calls(), 4);
    repo.sh(&test.replace("NAME", "reuse"));
}

fn node_project() -> Repo {
    let repo = with_tools();
    repo.sh(r#"rm node_modules; mkdir vendor; for name in base extra; do
          mkdir -p $NOTES/$name/package; cd $NOTES/$name
          echo "{\"name\": \"$name\", \"version\": \"1.0.0\"}" >package/package.json
          echo 'module.exports = 7' >package/index.js; tar -czf $REPO/vendor/$name.tgz package
        done"#);
    repo.env("npm_config_offline", "true")
}

const WRITE_JS: &str = r#"mkdir -p src test; echo "module.exports = () => require('$2') + 1" >src/$1.js
    echo "require('node:test')('$1', () => require('node:assert').equal(require('../src/$1')(), 8))" >test/$1.test.js"#;

#[test]
#[ignore = "needs the real tools"]
fn an_npm_project() {
    let repo = node_project().file(
        "package.json",
        r#"{"name": "shop", "scripts": {"test": "node --test"}}"#,
    );
    repo.sh(&format!(
        "npm install ./vendor/base.tgz; set -- old base; {WRITE_JS}"
    ));
    passes(
        repo,
        WRITE_JS,
        "npm install ./vendor/extra.tgz",
        "test -e test/NAME.test.js && node --test test/NAME.test.js",
    );
}

#[test]
#[ignore = "needs the real tools"]
fn a_pnpm_workspace() {
    let package = |name| {
        format!(r#"{{"name": "{name}", "version": "1.0.0", "scripts": {{"test": "node --test"}}}}"#)
    };
    let repo = node_project()
        .file(
            "package.json",
            r#"{"name": "top", "private": true, "scripts": {"test": "pnpm -r test"}}"#,
        )
        .file("pnpm-workspace.yaml", "packages:\n  - packages/*\n")
        .file("packages/shop/package.json", package("shop"))
        .file("packages/till/package.json", package("till"));
    repo.sh(&format!(
        "for it in shop till; do (cd packages/$it; pnpm add ../../vendor/base.tgz; set -- old base; {WRITE_JS}); done"
    ));
    let test = "cd packages/shop && test -e test/NAME.test.js && pnpm test test/NAME.test.js";
    let add = "cd packages/shop; pnpm add ../../vendor/extra.tgz";
    passes(repo, &format!("cd packages/shop; {WRITE_JS}"), add, test);
}

#[test]
#[ignore = "needs the real tools"]
fn a_uv_project() {
    let write = r#"mkdir -p tests; printf 'import %s\n\n\ndef value():\n    return %s.VALUE + 1\n' $2 $2 >src/shop/$1.py
        printf 'import unittest\nfrom shop.%s import value\n\n\nclass Test(unittest.TestCase):\n    def test(self):\n        self.assertEqual(value(), 8)\n' $1 >tests/test_$1.py"#;
    let repo = with_tools().env("UV_OFFLINE", "1");
    repo.sh(&format!(
        r#"set -e; rm node_modules; echo __pycache__ >>.gitignore
        for name in base extra; do
          (cd $NOTES; uv init -q --lib --vcs none $name; cd $name; echo 'VALUE = 7' >src/$name/__init__.py; uv build -q --wheel -o $REPO/vendor)
        done
        rm vendor/.gitignore; uv init -q --lib --name shop; uv add -q vendor/base-*.whl; set -- old base; {write}; touch tests/__init__.py"#
    ));
    passes(
        repo,
        write,
        "uv add vendor/extra-*.whl",
        "uv run python -m unittest tests.test_NAME",
    );
}

#[test]
#[ignore = "needs the real tools"]
fn a_cargo_workspace() {
    let write = r##"mkdir -p shop/tests; printf '#[test]\nfn it() { assert_eq!(%s::VALUE + shop::one(), 8) }\n' $2 >shop/tests/$1.rs"##;
    let repo = with_tools();
    let home = repo.notes.join("cargo-home");
    let repo = repo
        .env("CARGO_HOME", home.to_str().unwrap())
        .file(".gitignore", "target/\n")
        .file(
            "Cargo.toml",
            "[workspace]\nresolver = '2'\nmembers = ['shop', 'till']\n",
        );
    repo.sh(&format!(
        r#"set -e; rm node_modules
        for name in base extra; do
          (cd $NOTES; cargo new -q --lib $name; cd $name; echo 'pub const VALUE: u32 = 7;' >src/lib.rs; git add -A; git commit -qm First)
        done
        for name in shop till; do
          mkdir -p $name/src; echo 'pub fn one() -> u32 {{ 1 }}' >$name/src/lib.rs
          printf '[package]\nname = "%s"\nedition = "2021"\n[lib]\ndoctest = false\n' $name >$name/Cargo.toml
        done
        cargo add -q -p shop --git file://$NOTES/base; set -- old base; {write}; cargo test -q"#
    ));
    passes(
        repo,
        write,
        "cargo add -p shop --git file://$NOTES/extra; cargo fetch",
        "cargo test -p shop --test NAME",
    );
}
