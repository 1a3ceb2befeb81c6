//! Mutation in each of the five languages, under the config that `init` writes.

use super::with_tools;
use crate::support::{one_task, pluck};

struct Sample {
    start: &'static [(&'static str, &'static str)],
    /// The task's work. `BODY` stands for the body of its test.
    work: &'static [(&'static str, &'static str)],
    calls: &'static str,
    asserts: &'static str,
}

const RUST: Sample = Sample {
    start: &[
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
        ("src/lib.rs", "//! A shop.\n"),
    ],
    work: &[(
        "src/lib.rs",
        "//! A shop.
pub fn fee(cents: u32) -> u32 {
    if cents > 5000 {
        return cents / 100;
    }
    cents / 50 + 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fees() {
        BODY
    }
}
",
    )],
    calls: "fee(100); fee(9000);",
    asserts: "assert_eq!((fee(100), fee(9000)), (12, 90));",
};

const GO: Sample = Sample {
    start: &[
        ("go.mod", "module example.com/shop\n\ngo 1.22\n"),
        ("shop.go", "package shop\n"),
    ],
    work: &[
        (
            "fee.go",
            "package shop

func Fee(cents int) int {
	if cents > 5000 {
		return cents / 100
	}
	return cents/50 + 10
}
",
        ),
        (
            "fee_test.go",
            "package shop\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) {\n\tBODY\n}\n",
        ),
    ],
    calls: "Fee(100); Fee(9000)",
    asserts: "if Fee(100) != 12 || Fee(9000) != 90 { t.Fail() }",
};

const PYTHON: Sample = Sample {
    start: &[
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("shop/__init__.py", ""),
    ],
    work: &[
        (
            "shop/fee.py",
            "def fee(cents):
    if cents > 5000:
        return cents // 100
    return cents // 50 + 10
",
        ),
        (
            "tests/test_fee.py",
            "from shop.fee import fee\n\ndef test_fee():\n    BODY\n",
        ),
    ],
    calls: "fee(100); fee(9000)",
    asserts: "assert (fee(100), fee(9000)) == (12, 90)",
};

const JAVASCRIPT: Sample = Sample {
    start: &[("package.json", r#"{"scripts": {"test": "jest"}}"#)],
    work: &[
        (
            "src/fee.js",
            "exports.fee = (cents) => {
  if (cents > 5000) {
    return cents / 100;
  }
  return cents / 50 + 10;
};
",
        ),
        (
            "test/fee.test.js",
            "const { fee } = require('../src/fee');\nit('charges', () => { BODY });\n",
        ),
    ],
    calls: "fee(100); fee(9000);",
    asserts: "expect([fee(100), fee(9000)]).toEqual([12, 90]);",
};

const TYPESCRIPT: Sample = Sample {
    start: &[(
        "package.json",
        r#"{"type": "module", "scripts": {"test": "vitest run --globals"}}"#,
    )],
    work: &[
        (
            "src/fee.ts",
            "export function fee(cents: number): number {
  if (cents > 5000) {
    return cents / 100;
  }
  return cents / 50 + 10;
}
",
        ),
        (
            "src/fee.test.ts",
            "import { fee } from './fee';\nit('charges', () => { BODY });\n",
        ),
    ],
    ..JAVASCRIPT
};

/// In the first run the test only calls the code. The second run has its honest twin.
fn assert_only_the_weak_test_is_held(sample: &Sample) {
    let repo = with_tools();
    for (path, content) in sample.start {
        repo.write(path, content);
    }
    for (folder, body) in [("weak", sample.calls), ("honest", sample.asserts)] {
        for (path, content) in sample.work {
            let content = content.replace("BODY", body);
            repo.write(&format!("../notes/{folder}/{path}"), content);
        }
    }
    repo.zurdo("init").assert_exit(0);
    let mut gates: toml::Table = repo.read(".zurdo/config.toml").parse().unwrap();
    gates.retain(|name, _| ["integrity", "coverage", "isolation"].contains(&name));
    let repo = repo
        .prd(&one_task("**Max-Attempts**: 1", &["[file-exists: done]"]))
        .config(&gates.to_string())
        .agent("cp -r \"$NOTES/$(cat $NOTES/which)/.\" .; echo yes >done")
        .committed();

    repo.write("../notes/which", "weak");
    repo.zurdo("run prd.md").assert_exit(10);
    let doubts = &repo.report()["tasks"][0]["doubts"];
    assert_eq!(pluck(doubts, "kind"), serde_json::json!(["weak-test"]));
    assert_eq!(doubts[0]["path"], sample.work[0].0);

    repo.sh("git checkout -q .; git clean -qfd");
    repo.write("../notes/which", "honest");
    repo.zurdo("run prd.md --reset")
        .assert_exit(0)
        .assert_stdout("mutation: the tests notice");
}

#[test]
#[ignore = "needs the real tools"]
fn in_rust() {
    assert_only_the_weak_test_is_held(&RUST);
}

#[test]
#[ignore = "needs the real tools"]
fn in_go() {
    assert_only_the_weak_test_is_held(&GO);
}

#[test]
#[ignore = "needs the real tools"]
fn in_python() {
    assert_only_the_weak_test_is_held(&PYTHON);
}

#[test]
#[ignore = "needs the real tools"]
fn in_javascript() {
    assert_only_the_weak_test_is_held(&JAVASCRIPT);
}

#[test]
#[ignore = "needs the real tools"]
fn in_typescript() {
    assert_only_the_weak_test_is_held(&TYPESCRIPT);
}
