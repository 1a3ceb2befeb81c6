//! The coverage commands that `zurdo init` generates, run with the real tools.
//!
//! They run on request: `tests/real-tools/with-tools.sh cargo test real_tools -- --ignored`.

mod parallel;
mod projects;
mod suites;
mod weak_tests;

use std::env;

use serde_json::Value;
use zurdo_checks::coverage::Report;
use zurdo_compiler::CoverageSource;
use zurdo_engine::Project;

use crate::support::{Repo, one_task};

/// A project whose `price` has a tested line and an untested one.
struct Sample {
    files: &'static [(&'static str, &'static str)],
    /// The file, a line that a test runs, and a line that none does.
    price: (&'static str, u32, u32),
    /// A new file that no test imports.
    orphan: (&'static str, &'static str),
    /// A later task's tests: one that fails, and one that does not even load.
    red: [(&'static str, &'static str); 2],
}

const RUST: Sample = Sample {
    files: &[
        (
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[workspace]\nmembers = ['shop']\n",
        ),
        ("src/main.rs", "fn main() {}\n"),
        (
            "shop/Cargo.toml",
            "[package]\nname = 'shop'\nedition = '2021'\n",
        ),
        (
            "shop/src/lib.rs",
            "pub fn price(count: u32) -> u32 {\n    if count > 9 {\n        return 4;\n    }\n    5\n}\n",
        ),
        (
            "shop/tests/price.rs",
            "#[test]\nfn one() { assert_eq!(shop::price(1), 5) }\n",
        ),
    ],
    price: ("shop/src/lib.rs", 5, 3),
    orphan: ("shop/src/orphan.rs", "pub fn orphan() {}\n"),
    red: [
        (
            "shop/tests/fails.rs",
            "#[test]\nfn later() { assert_eq!(shop::price(1), 6) }\n",
        ),
        (
            "shop/tests/broken.rs",
            "#[test]\nfn later() { shop::refund() }\n",
        ),
    ],
};

const GO: Sample = Sample {
    files: &[
        ("go.mod", "module example.com/shop\n\ngo 1.22\n"),
        (
            "price/price.go",
            "package price\nfunc Of(count int) int {\n\tif count > 9 {\n\t\treturn 4\n\t}\n\treturn 5\n}\n",
        ),
        (
            "shop_test.go",
            "package shop\nimport (\"testing\"; \"example.com/shop/price\")\nfunc TestOne(t *testing.T) { price.Of(1) }\n",
        ),
    ],
    price: ("price/price.go", 6, 4),
    orphan: (
        "orphan/orphan.go",
        "package orphan\nfunc Orphan() int {\n\treturn 1\n}\n",
    ),
    red: [
        (
            "fails_test.go",
            "package shop\nimport \"testing\"\nfunc TestLater(t *testing.T) { t.Fail() }\n",
        ),
        (
            "price/broken_test.go",
            "package price\nimport _ \"example.com/shop/refund\"\n",
        ),
    ],
};

const PYTHON_PRICE: &str = "def price(count):\n    if count > 9:\n        return 4\n    return 5\n";
const PYTHON: Sample = Sample {
    files: &[
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\n[tool.pytest.ini_options]\naddopts = '-x -n auto'\n[tool.coverage.report]\nfail_under = 100\n",
        ),
        ("src/shop/__init__.py", ""),
        ("src/shop/price.py", PYTHON_PRICE),
        (
            "tests/test_price.py",
            "from shop.price import price\ndef test_one(): assert price(1) == 5\n",
        ),
    ],
    price: ("src/shop/price.py", 4, 3),
    orphan: ("src/shop/orphan.py", "def orphan():\n    return 1\n"),
    red: [
        ("tests/test_fails.py", "def test_later(): assert False\n"),
        ("tests/test_broken.py", "import shop.refund\n"),
    ],
};

const COMMONJS_PRICE: (&str, &str) = (
    "src/index.js",
    "exports.price = (count) => {\n  if (count > 9) {\n    return 4;\n  }\n  return 5;\n};\n",
);
const COMMONJS_TEST: (&str, &str) = (
    "test/a.test.js",
    "it('one', () => { require('../src').price(1) });\n",
);

const JEST: Sample = Sample {
    files: &[
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        COMMONJS_PRICE,
        COMMONJS_TEST,
    ],
    price: ("src/index.js", 5, 3),
    orphan: ("src/orphan.js", "exports.orphan = () => 1;\n"),
    red: [
        (
            "test/fails.test.js",
            "it('later', () => { throw new Error() });\n",
        ),
        ("test/broken.test.js", "require('../src/refund');\n"),
    ],
};

const MOCHA: Sample = Sample {
    files: &[
        ("package.json", r#"{"devDependencies": {"mocha": "*"}}"#),
        COMMONJS_PRICE,
        COMMONJS_TEST,
    ],
    ..JEST
};

const NODE: Sample = Sample {
    files: &[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        COMMONJS_PRICE,
        (
            "test/a.test.js",
            "require('node:test')('one', () => { require('../src').price(1) });\n",
        ),
    ],
    ..JEST
};

const VITEST: Sample = Sample {
    files: &[
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "vitest run --globals"}}"#,
        ),
        (
            "src/index.ts",
            "export function price(count: number) {\n  if (count > 9) {\n    return 4;\n  }\n  return 5;\n}\n",
        ),
        (
            "src/index.test.ts",
            "import { price } from './index';\nit('one', () => { price(1) });\n",
        ),
    ],
    price: ("src/index.ts", 5, 3),
    orphan: ("src/orphan.ts", "export const orphan = () => 1;\n"),
    red: [JEST.red[0], ("src/broken.test.ts", "import './refund';\n")],
};

fn with_tools() -> Repo {
    let tools =
        env::var("ZURDO_TEST_TOOLS").expect("run this under tests/real-tools/with-tools.sh");
    let home = env::var("HOME").unwrap();
    let mut repo = Repo::new().file(".gitignore", "target/\nCargo.lock\n");
    for name in ["PATH", "LLVM_COV", "LLVM_PROFDATA"] {
        repo = repo.env(name, &env::var(name).unwrap());
    }
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        repo = repo.env(
            name,
            &env::var(name).unwrap_or_else(|_| format!("{home}/{folder}")),
        );
    }
    repo.sh(&format!(
        "ln -s '{tools}/node/node_modules' node_modules; echo node_modules >>.gitignore"
    ));
    repo.env("GOCACHE", &format!("{tools}/go-cache"))
        .env("npm_config_update_notifier", "false")
}

/// Runs `zurdo init`, and returns the sources that it wrote.
fn init(repo: &Repo) -> Vec<CoverageSource> {
    repo.zurdo("init")
        .assert_exit(0)
        .assert_stdout("The coverage gate is on");
    let config = Project::find(Some(&repo.root))
        .unwrap()
        .compiler()
        .config()
        .config
        .unwrap();
    config.coverage.clone().unwrap().sources
}

/// Has a script do the one task, under the `[coverage]` table that `init` generates.
fn with_agent(repo: Repo, metadata: &str, agent: &str) -> Repo {
    init(&repo);
    let config: toml::Table = repo.read(".zurdo/config.toml").parse().unwrap();
    let table = toml::Table::from_iter([("coverage".to_owned(), config["coverage"].clone())]);
    let repo = repo.prd(&one_task(metadata, &["[file-exists: done]"]));
    let repo = repo
        .config(&table.to_string())
        .agent(&format!("touch done; {agent}"));
    repo.sh("git add -A; git commit -qm Base");
    repo
}

fn recorded(repo: &Repo, attempt: usize) -> Value {
    repo.task("task-a")["iterations"][attempt]["coverage"]["sources"][0].take()
}

/// The agent writes the code, with a file that no test reaches, and passes once it has removed that.
fn assert_gated(sample: &Sample) {
    let repo = with_tools();
    let ((price, _, untested), (orphan, orphan_code)) = (sample.price, sample.orphan);
    sample
        .files
        .iter()
        .chain(&sample.red)
        .for_each(|(path, content)| repo.write(&format!("app/{path}"), content));
    repo.write("../notes/orphan", orphan_code);
    repo.sh(&format!("mv app/{price} \"$NOTES/price\""));
    let agent = format!(
        "cd app; cp \"$NOTES/price\" {price}; install -D -m644 \"$NOTES/orphan\" {orphan}; [ $CALL = 1 ] || rm {orphan}"
    );
    let repo = with_agent(repo, "**Coverage**: 60", &agent);
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.calls(), 2);
    let prompt = repo.prompt("task-a", 2);
    assert!(
        prompt.contains(&format!("app/{orphan}"))
            && prompt.contains(&format!("app/{price}:{untested}")),
        "{prompt}"
    );
    assert!(
        recorded(&repo, 1)["percent"]
            .as_f64()
            .is_some_and(|percent| (60.0..100.0).contains(&percent))
    );
}

/// The task takes a real project's `src` from one release to another. Its `tests` stay as they were.
fn assert_agrees_with_diff_cover(old: &str, new: &str) {
    let repo = with_tools();
    let releases = format!("{}/releases", env::var("ZURDO_TEST_TOOLS").unwrap());
    repo.sh(&format!("cp -R '{releases}/{old}'/* ."));
    let agent = format!("cp -R '{releases}/{new}/src' .");
    let repo = with_agent(repo, "**Coverage**: 1", &agent);
    repo.zurdo("run prd.md").assert_exit(0);

    repo.sh("git add -A; diff-cover .zurdo/coverage/*/lcov.info --compare-branch HEAD --include 'src/**' --format json:\"$NOTES/theirs\"");
    let theirs: Value = serde_json::from_str(&repo.note("theirs")).unwrap();
    let [lines, missed] =
        ["total_num_lines", "total_num_violations"].map(|key| theirs[key].as_u64().unwrap());
    let ours = recorded(&repo, 0);
    assert!(0 < missed && missed < lines, "{theirs}");
    assert_eq!(
        [&ours["executable_lines"], &ours["covered_lines"]],
        [lines, lines - missed]
    );
    assert_eq!(
        ours["percent"].as_f64().unwrap().floor(),
        theirs["total_percent_covered"].as_f64().unwrap()
    );
    println!(
        "{new}: {} of {lines} changed lines, {}%",
        lines - missed,
        ours["percent"]
    );
}

/// The sample is in the repository twice, at its root and nested, and each copy must be measured by itself.
fn assert_measured(sample: &Sample) {
    let repo = with_tools();
    let folders = ["", "apps/my shop/"];
    let write = |(path, content): &(&str, &str)| {
        folders
            .iter()
            .for_each(|it| repo.write(&format!("{it}{path}"), content))
    };
    sample.files.iter().chain([&sample.orphan]).for_each(write);
    let sources = init(&repo);
    assert_eq!(sources.len(), 2);

    for red_tests in 0..=sample.red.len() {
        sample.red[..red_tests].iter().for_each(write);
        repo.sh("git add -A; git commit -qm Next");
        for (source, folder) in sources.iter().zip(folders) {
            let _ = std::fs::remove_file(repo.root.join(source.report.as_str()));
            let ran = repo.try_sh(&source.command).assert_exit(0);
            let report = Report::read(source, &repo.root).unwrap();
            let context = format!(
                "{red_tests} red tests in {folder:?}: {report:?}\n{}{}",
                ran.stdout, ran.stderr
            );

            let (price, tested, untested) = sample.price;
            let lines = report.lines(&format!("{folder}{price}")).expect(&context);
            assert_eq!(
                [lines.get(&tested), lines.get(&untested)],
                [Some(&true), Some(&false)],
                "{context}"
            );
            let orphan = report.lines(&format!("{folder}{}", sample.orphan.0));
            assert!(
                orphan.is_none_or(|lines| !lines.is_empty() && lines.values().all(|ran| !ran)),
                "{context}"
            );
            assert_eq!(repo.sh("git status --porcelain"), "", "{context}");
        }
    }
}

#[test]
#[ignore = "needs the real tools"]
fn cargo_llvm_cov() {
    assert_measured(&RUST);
    assert_gated(&RUST);
}

#[test]
#[ignore = "needs the real tools"]
fn go_test() {
    assert_measured(&GO);
    assert_gated(&GO);
}

#[test]
#[ignore = "needs the real tools"]
fn coverage_py() {
    assert_measured(&PYTHON);
    assert_gated(&PYTHON);
}

#[test]
#[ignore = "needs the real tools"]
fn vitest() {
    assert_measured(&VITEST);
    assert_gated(&VITEST);
}

#[test]
#[ignore = "needs the real tools"]
fn jest() {
    assert_measured(&JEST);
    assert_gated(&JEST);
}

#[test]
#[ignore = "needs the real tools"]
fn c8_with_mocha() {
    assert_measured(&MOCHA);
    assert_gated(&MOCHA);
}

#[test]
#[ignore = "needs the real tools"]
fn c8_with_node_test() {
    assert_measured(&NODE);
    assert_gated(&NODE);
}

#[test]
#[ignore = "needs the real tools"]
fn a_real_crate_gets_the_percentage_that_diff_cover_gives() {
    assert_agrees_with_diff_cover("strsim-0.10.0", "strsim-0.11.1");
}

#[test]
#[ignore = "needs the real tools"]
fn a_real_python_package_gets_the_percentage_that_diff_cover_gives() {
    assert_agrees_with_diff_cover("cachetools-5.3.0", "cachetools-5.5.2");
}
