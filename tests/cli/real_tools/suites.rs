//! The suites that `zurdo init` generates, run with the real runners.

use std::env;

use zurdo_checks::coverage::Report;
use zurdo_checks::suite::TestResults;
use zurdo_compiler::Suite;

use super::with_tools;
use crate::support::{Repo, outcomes};

/// Each project lies here, which a command must quote.
const FOLDER: &str = "apps/my shop";

struct Sample {
    /// A project that has no tests and no code yet.
    start: &'static [(&'static str, &'static str)],
    files: &'static [(&'static str, &'static str)],
    /// The outcome and id of each test, with `~` for the project's folder.
    expected: &'static [&'static str],
    /// A file, and a line of it that only a process which a test starts reaches.
    subprocess: Option<(&'static str, u32)>,
}

const PYTHON_CLI: (&str, &str) = ("shop/cli.py", "print('hello')\n");
const UNITTEST_FILES: &[(&str, &str)] = &[
    ("shop/__init__.py", ""),
    PYTHON_CLI,
    (
        "shop/test_a.py",
        "import subprocess, sys, unittest
class A(unittest.TestCase):
    def test_good(self): subprocess.run([sys.executable, 'cli.py'], cwd='shop', check=True)
    def test_bad(self): raise TypeError('boom')
    @unittest.skip('later')
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
",
    ),
    ("shop/test_broken.py", "import shop.refund\n"),
    (
        "shop/test_dies.py",
        "import os, unittest\nclass A(unittest.TestCase):\n    def test_it(self): os._exit(0)\n",
    ),
];

const UNITTEST: Sample = Sample {
    // The `pytest` here stands in front of the installed one, so the project has none.
    start: &[("setup.py", ""), ("pytest.py", "raise SystemExit(1)\n")],
    files: UNITTEST_FILES,
    expected: &[
        "failed ~/shop/test_a.py::A::test_bad",
        "passed ~/shop/test_a.py::A::test_good",
        "skipped ~/shop/test_a.py::A::test_known",
        "skipped ~/shop/test_a.py::A::test_skipped",
        "unloaded ~/shop/test_broken.py",
        "unloaded ~/shop/test_dies.py",
    ],
    subprocess: Some(("shop/cli.py", 1)),
};

const PYTEST: Sample = Sample {
    start: &[(
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = '-x --junitxml=own.xml'\n\
         [tool.coverage.run]\nrelative_files = true\n",
    )],
    ..UNITTEST
};

const DJANGO: Sample = Sample {
    start: &[
        (
            "manage.py",
            "import os
from django.core.management import execute_from_command_line
os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'
execute_from_command_line()
",
        ),
        ("settings.py", "SECRET_KEY = 'test'\n"),
    ],
    ..UNITTEST
};

/// `node --test` has no globals, so a file imports what the other runners provide.
const NODE_FILES: &[(&str, &str)] = &[
    ("src/cli.js", "console.log('hello');\n"),
    (
        "test/a.test.js",
        "const { describe, it } = globalThis.it ? globalThis : require('node:test');
describe('price', () => {
  it('good', () => { require('child_process').execFileSync(process.execPath, ['src/cli.js']) });
  it('bad', () => { throw new TypeError('boom') });
  it.skip('skipped', () => {});
});
",
    ),
    ("test/broken.test.js", "require('../src/refund');\n"),
    (
        "test/dies.test.js",
        "const { it } = globalThis.it ? globalThis : require('node:test');
it('dies', () => { process.kill(process.pid, 'SIGKILL') });
",
    ),
];

const NODE: Sample = Sample {
    start: &[("package.json", r#"{"scripts": {"test": "node --test"}}"#)],
    files: NODE_FILES,
    expected: &[
        "failed ~/test/a.test.js::price > bad",
        "passed ~/test/a.test.js::price > good",
        "skipped ~/test/a.test.js::price > skipped",
        "unloaded ~/test/broken.test.js",
        "unloaded ~/test/dies.test.js",
    ],
    subprocess: Some(("src/cli.js", 1)),
};

const MOCHA: Sample = Sample {
    start: &[
        ("package.json", r#"{"scripts": {"test": "mocha"}}"#),
        (".mocharc.json", r#"{"bail": true, "reporter": "dot"}"#),
    ],
    ..NODE
};

const JEST: Sample = Sample {
    start: &[(
        "package.json",
        r#"{"scripts": {"test": "jest -i"}, "jest": {"bail": 1, "collectCoverage": true}}"#,
    )],
    subprocess: None,
    ..NODE
};

const VITEST: Sample = Sample {
    start: &[(
        "package.json",
        r#"{"scripts": {"test": "vitest --globals --bail 1"}}"#,
    )],
    ..NODE
};

const CARGO: Sample = Sample {
    start: &[
        (
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2024'\n[workspace]\nmembers = ['shop']\n",
        ),
        ("src/main.rs", "fn main() {\n    println!();\n}\n"),
        (
            "shop/Cargo.toml",
            "[package]\nname = 'my-shop'\nedition = '2024'\n",
        ),
        ("shop/src/lib.rs", ""),
    ],
    files: &[
        ("shop/src/lib.rs", "pub mod price;\n"),
        (
            "shop/src/price.rs",
            r#"/// ```
/// my_shop::price::of();
/// ```
/// ```ignore
/// ```
pub fn of() {}
#[test] fn bad() { println!("test printed ... ok"); panic!("boom") }
#[test] #[ignore] fn skipped() {}
"#,
        ),
        (
            "tests/same.rs",
            r#"#[test] fn one() {
    std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap();
}"#,
        ),
        ("shop/tests/same.rs", "#[test] fn one() {}"),
        ("shop/tests/broken.rs", "#[test] fn one() { refund() }"),
        (
            "shop/tests/dies.rs",
            "#[test] fn one() { std::process::exit(0) }",
        ),
    ],
    expected: &[
        "passed ~/shop/src/lib.rs::(doctest) price::of #1",
        "skipped ~/shop/src/lib.rs::(doctest) price::of #2",
        "failed ~/shop/src/lib.rs::price::bad",
        "skipped ~/shop/src/lib.rs::price::skipped",
        "unloaded ~/shop/tests/broken.rs",
        "unloaded ~/shop/tests/dies.rs",
        "passed ~/shop/tests/same.rs::one",
        "passed ~/tests/same.rs::one",
    ],
    subprocess: Some(("src/main.rs", 2)),
};

const GO: Sample = Sample {
    start: &[("go.mod", "module example.com/shop\n\ngo 1.22\n")],
    files: &[
        (
            "cli/main.go",
            "package main\nfunc main() {\n\tprintln()\n}\n",
        ),
        (
            "a_test.go",
            r#"package shop
import ("fmt"; "os/exec"; "testing")
func TestGood(t *testing.T) { exec.Command("go", "run", "./cli").Run() }
func TestBad(t *testing.T) { fmt.Println("--- PASS: TestPrinted (0.00s)"); t.Fatal("boom") }
func TestTable(t *testing.T) { t.Run("a row", func(t *testing.T) { t.Skip() }) }
"#,
        ),
        ("broken/a_test.go", "package broken\nvar _ = refund\n"),
        (
            "dies/a_test.go",
            "package dies\nimport (\"os\"; \"testing\")\nfunc TestIt(*testing.T) { os.Exit(1) }\n",
        ),
    ],
    expected: &[
        "unloaded example.com/shop/broken::",
        "unloaded example.com/shop/dies::",
        "failed example.com/shop::TestBad",
        "passed example.com/shop::TestGood",
        "passed example.com/shop::TestTable",
        "skipped example.com/shop::TestTable/a_row",
    ],
    subprocess: Some(("cli/main.go", 3)),
};

const JAVA_TEST: &str = "package shop;
import org.junit.*;
public class PriceTest {
  @Test public void good() {}
  @Test public void bad() { throw new IllegalStateException(\"boom\"); }
  @Test @Ignore public void skipped() {}
}";
const JAVA_UNLOADED: &str = "package shop;
import org.junit.*;
public class CartTest {
  @BeforeClass public static void start() { throw new Error(); }
  @Test public void good() {}
}";
/// These are the releases in Debian's own Maven repository.
const POM: &str = "<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties>
  <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies><dependency>
  <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies>
<build><plugins>
  <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
  <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>";
const BUILD_GRADLE: &str = "plugins { id 'java' }
dependencies {
  testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
}
test { failFast = true }";

fn write(repo: &Repo, files: &[(&str, &str)]) {
    for (path, content) in files {
        repo.write(&format!("{FOLDER}/{path}"), content);
    }
    repo.sh("git add -A; git commit -qm Next");
}

/// Runs `script`, which must report and must leave the tree as it was.
fn run(repo: &Repo, suite: &Suite, script: &str) -> TestResults {
    let run = repo.run_suite(suite, script, &repo.root);
    assert_eq!(repo.sh("git status --porcelain"), "", "{script}");
    assert!(
        script == suite.command || run.ending.exit_code() == Some(0),
        "{run:?}"
    );
    run.results.clone().unwrap_or_else(|_| panic!("{run:?}"))
}

fn assert_outcomes(results: &TestResults, expected: &[&str]) {
    let expected: Vec<String> = expected.iter().map(|it| it.replace('~', FOLDER)).collect();
    assert_eq!(outcomes(results), expected, "{results:#?}");
    for (id, test) in &results.tests {
        assert!(test.file.is_some() || id.ends_with("::"), "{id}");
        let is_bad = id.to_lowercase().ends_with("bad");
        assert_eq!(test.message.ends_with("boom"), is_bad, "{test:?}");
    }
}

fn run_in_a_copy(repo: &Repo, suite: &Suite) -> TestResults {
    repo.sh("git clone -q . \"$NOTES/copy\"; cp -P node_modules \"$NOTES/copy\"");
    let run = repo.run_suite(suite, &suite.command, &repo.notes.join("copy"));
    run.results.clone().unwrap_or_else(|_| panic!("{run:?}"))
}

fn assert_reported(sample: &Sample) {
    let repo = with_tools();
    write(&repo, sample.start);
    let source = super::init(&repo).remove(0);
    let suite = repo.suites().remove(0);
    assert_eq!(suite.coverage.as_ref(), Some(&source.name));
    repo.sh("git add -A; git commit -qm Init");
    assert_outcomes(&run(&repo, &suite, &source.command), &[]);
    Report::read(&source, &repo.root).unwrap();

    write(&repo, sample.files);
    assert_outcomes(&run(&repo, &suite, &suite.command), sample.expected);
    assert_outcomes(&run(&repo, &suite, &source.command), sample.expected);
    let coverage = Report::read(&source, &repo.root).unwrap();
    if let Some((file, line)) = sample.subprocess {
        let lines = coverage.lines(&format!("{FOLDER}/{file}"));
        assert_eq!(
            lines.and_then(|it| it.get(&line)),
            Some(&true),
            "{coverage:?}"
        );
    }
    assert_outcomes(&run_in_a_copy(&repo, &suite), sample.expected);
}

/// JaCoCo's plugins come only from a Maven repository, so the coverage command is not run.
fn assert_reported_on_the_jvm(repo: Repo, manifest: (&str, &str)) {
    repo.sh("printf 'build/\\n.gradle/\\n' >>.gitignore");
    let tests = [
        ("src/test/java/shop/PriceTest.java", JAVA_TEST),
        ("src/test/java/shop/CartTest.java", JAVA_UNLOADED),
    ];
    write(&repo, &[manifest, tests[0], tests[1]]);
    repo.zurdo("init").assert_exit(0);
    let suite = repo.suites().remove(0);
    repo.sh("git add -A; git commit -qm Init");
    let expected = [
        "unloaded shop.CartTest",
        "failed shop.PriceTest::bad",
        "passed shop.PriceTest::good",
        "skipped shop.PriceTest::skipped",
    ];
    assert_outcomes(&run_in_a_copy(&repo, &suite), &expected);

    write(&repo, &[(tests[1].0, "class CartTest { @Test refund }")]);
    let expected = [
        "unloaded ~/src/test/java/shop/CartTest.java",
        "unloaded ~/src/test/java/shop/PriceTest.java",
    ];
    assert_outcomes(&run(&repo, &suite, &suite.command), &expected);
}

macro_rules! samples {
    ($($name:ident: $sample:ident),*) => {$(
        #[test]
        #[ignore = "needs the real tools"]
        fn $name() {
            assert_reported(&$sample);
        }
    )*};
}

samples!(pytest: PYTEST, unittest: UNITTEST, django: DJANGO, cargo: CARGO, go: GO);
samples!(jest: JEST, vitest: VITEST, mocha: MOCHA, node_test: NODE);

#[test]
#[ignore = "needs the real tools"]
fn maven() {
    let repo = with_tools();
    let options = "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n";
    repo.write(&format!("{FOLDER}/.mvn/maven.config"), options);
    assert_reported_on_the_jvm(repo, ("pom.xml", POM));
}

#[test]
#[ignore = "needs the real tools"]
fn gradle() {
    let home = format!("{}/gradle-home", env::var("ZURDO_TEST_TOOLS").unwrap());
    let repo = with_tools().env("GRADLE_USER_HOME", &home);
    assert_reported_on_the_jvm(repo, ("build.gradle", BUILD_GRADLE));
}
