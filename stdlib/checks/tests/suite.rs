//! The readers of test reports.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;
use zurdo_checks::suite::Outcome::{self, Failed, Passed, Skipped};
use zurdo_checks::suite::{TestResults, parse};
use zurdo_compiler::SuiteFormat::{self, Cargo, Go, Junit};

const FILES: &[(&str, &str)] = &[
    ("tests/test_a.py", ""),
    ("web/a.test.ts", ""),
    ("jvm/src/test/java/shop/PriceTest.java", ""),
    ("go.mod", "module shop\n"),
    ("a_test.go", "func TestOne(t *testing.T) {}"),
    ("a/Cargo.toml", "name = 'a'"),
    ("a/src/lib.rs", "mod price;"),
    ("a/src/price.rs", "fn one() {}"),
    ("a/tests/same.rs", "fn one() {}"),
    ("b/Cargo.toml", "name = 'b-b'"),
    ("b/src/lib.rs", ""),
    ("b/tests/same.rs", ""),
    ("b/tests/broken.rs", ""),
];

const JUNIT: &str = r#"<?xml version="1.0"?><testsuites><testsuite name="pytest">
<testcase classname="tests.test_a.TestA" name="test_it[ROOT/x]"/>
<testcase classname="tests.test_a" name="test_it[&lt;A at 0x7f3a2b1c9d10&gt;]"><skipped/></testcase>
<testcase classname="" name="tests.test_a"><error message="collection failure">a
E   ImportError: no</error></testcase>
<testcase time="0"/>
<testcase classname="web/a.test.ts" name="web/a.test.ts"><failure message="no"/></testcase>
<testcase classname="shop.PriceTest$Bulk" name="one"/>
<testcase classname="shop.PriceTest$Bulk" name="one"><error type="java.lang.Error" message="a"/>
</testcase>
<testcase classname="shop.PriceTest" name="two"><flakyFailure/>
<system-out><![CDATA[<failure/>]]></system-out></testcase>
</testsuite><testsuite name="cart"><testsuite name="empty">
<testcase classname="test" name="is free"><skipped type="todo"/><failure/></testcase>
</testsuite></testsuite></testsuites>"#;

const PLAIN_CARGO: &str = "\
     Running unittests src/lib.rs (target/debug/deps/a-1f)
running 1 test
test price::tests::one - should panic ... \x1b[32mok\x1b[0m
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured;
     Running tests/same.rs (target/debug/deps/same-2f)
running 1 test
test one ... a child's words
test printed ... ok
running 1 test
test inner ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured;
ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured;
     Running unittests src/lib.rs (target/debug/deps/b_b-3f)
running 2 tests
test a ... ok
test b ...      Running tests/same.rs (target/debug/deps/same-4f)
   Doc-tests a
running 2 tests
test a/src/price.rs - price::of (line 12) ... ignored
test a/src/price.rs - price::of (line 9) - compile fail ... ok
test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured;
error[E0425]: cannot find function `refund`
error: could not compile `b-b` (test \"broken\") due to 1 previous error
";

const VERBOSE_GO: &str = "\
# shop/broken [shop/broken.test]
broken/a_test.go:2:9: undefined: refund
=== RUN   TestOne
--- PASS: TestPrinted (0.00s)
ok  \tprinted\t0.1s
=== RUN   TestOne/row
    a_test.go:4: boom
--- FAIL: TestOne (0.00s)
    --- FAIL: TestOne/row (0.00s)
FAIL
FAIL\tshop\t0.1s
FAIL\tshop/broken [build failed]
?   \tshop/none\t[no test files]
=== RUN   TestPanics
--- FAIL: TestPanics (0.00s)
panic: boom [recovered]
FAIL\tshop/panics\t0.1s
FAIL
";

fn tree() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in FILES {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn read(format: SuiteFormat, text: &str) -> Result<TestResults, String> {
    let root = tree();
    // A string's first line loses its indent in Rust.
    let indent = if text.starts_with("Running") {
        "     "
    } else {
        ""
    };
    let text = text.replace("ROOT", root.path().to_str().unwrap());
    parse(format, &format!("{indent}{text}"), root.path())
}

fn lines(format: SuiteFormat, text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, test) in read(format, text).unwrap().tests {
        let outcome = match test.outcome {
            _ if test.is_load_failure => "Unloaded".to_owned(),
            outcome => format!("{outcome:?}"),
        };
        let file = test.file.unwrap_or_default();
        let line = format!("{outcome} {id} [{file}] {}", test.message);
        lines.push(line.trim().to_owned());
    }
    lines
}

#[test]
fn junit_ids_hold_the_file_and_nothing_that_changes_between_runs() {
    assert_eq!(
        lines(Junit, JUNIT),
        [
            "Skipped cart::empty::is free []",
            "Failed shop.PriceTest$Bulk::one [jvm/src/test/java/shop/PriceTest.java] \
             java.lang.Error: a",
            "Passed shop.PriceTest::two [jvm/src/test/java/shop/PriceTest.java]",
            "Unloaded tests/test_a.py [tests/test_a.py] ImportError: no",
            "Passed tests/test_a.py::TestA::test_it[x] [tests/test_a.py]",
            "Skipped tests/test_a.py::test_it[<A at 0x…>] [tests/test_a.py]",
            "Unloaded web/a.test.ts [web/a.test.ts] no",
        ]
    );
}

#[test]
fn plain_cargo_output_is_matched_to_the_packages_in_the_tree() {
    assert_eq!(
        lines(Cargo, PLAIN_CARGO),
        [
            "Passed a/src/lib.rs::(doctest) price::of #1 [a/src/price.rs]",
            "Skipped a/src/lib.rs::(doctest) price::of #2 [a/src/price.rs]",
            "Passed a/src/lib.rs::price::tests::one [a/src/price.rs]",
            "Passed a/tests/same.rs::one [a/tests/same.rs]",
            "Unloaded b/src/lib.rs [b/src/lib.rs] its tests did not run to their end",
            "Passed b/src/lib.rs::a [b/src/lib.rs]",
            "Unloaded b/tests/broken.rs [b/tests/broken.rs] \
             error[E0425]: cannot find function `refund`",
            "Passed b/tests/same.rs [b/tests/same.rs]",
        ]
    );
}

#[test]
fn a_library_that_does_not_compile_fails_each_target_that_needs_it() {
    let target = |kind: &str, path: &str| json!({"kind": [kind], "name": "a", "src_path": format!("ROOT/{path}"), "test": true});
    let targets = [
        target("lib", "a/src/lib.rs"),
        target("test", "a/tests/same.rs"),
    ];
    let metadata = json!({"packages": [{"name": "a", "targets": targets}]});
    let text = format!("{metadata}\nerror: oops\nerror: could not compile `a` (lib)\n");
    assert_eq!(
        lines(Cargo, &text),
        [
            "Unloaded a/src/lib.rs [a/src/lib.rs] error: oops",
            "Unloaded a/tests/same.rs [a/tests/same.rs] error: oops",
        ]
    );
}

#[test]
fn verbose_go_output_is_read_too() {
    assert_eq!(
        lines(Go, VERBOSE_GO),
        [
            "Unloaded shop/broken:: [] broken/a_test.go:2:9: undefined: refund",
            "Unloaded shop/panics:: [] panic: boom [recovered]",
            "Failed shop/panics::TestPanics [] panic: boom [recovered]",
            "Failed shop::TestOne [a_test.go] the test failed",
            "Failed shop::TestOne/row [a_test.go] a_test.go:4: boom",
        ]
    );
}

#[test]
fn output_that_shows_no_run_of_named_tests_is_never_an_empty_green() {
    for (format, text) in [
        (Junit, "3 passed"),
        (Junit, "<coverage/>"),
        (Cargo, "sh: cargo: not found"),
        (Cargo, "running 1 test\n.\ntest result: ok. 1 passed;"),
        (Go, "go: go.mod file not found"),
        (Go, "ok  \tshop\t0.1s"),
        (Go, r#"{"Action":"start","Package":"shop"}"#),
    ] {
        assert!(read(format, text).is_err(), "{text}");
    }
    for (format, text) in [
        (Junit, "<testsuites/>"),
        (Go, "go: warning: \"./...\" matched no packages"),
    ] {
        assert_eq!(read(format, text), Ok(TestResults::default()));
    }
}

/// Each test's outcome and the lines that it prints, by its name.
type Plan = BTreeMap<String, (Outcome, Vec<&'static str>)>;

fn plans() -> impl Strategy<Value = Plan> {
    let all = [
        JUNIT,
        PLAIN_CARGO,
        VERBOSE_GO,
        "failures:\n    printed\n---- a stdout ----",
    ];
    let printed = select(all.into_iter().flat_map(str::lines).collect::<Vec<_>>());
    let test = (
        select(&[Passed, Failed, Skipped][..]),
        prop::collection::vec(printed, 0..8),
    );
    prop::collection::btree_map("t_[a-z]{1,4}", test, 0..6)
}

/// The report of `plan`, and how the ids of its tests start.
fn report(format: SuiteFormat, plan: &Plan) -> (String, &'static str) {
    let mut text = String::new();
    match format {
        Junit => {
            for (name, (outcome, printed)) in plan {
                let mark = ["", "<failure/>", "<skipped/>"][*outcome as usize];
                let printed = printed
                    .join("\n")
                    .replace('&', "&amp;")
                    .replace('<', "&lt;");
                text += &format!("<testcase classname='A' name='{name}'>{mark}");
                text += &format!("<system-out>{printed}</system-out></testcase>");
            }
            (format!("<testsuite>{text}</testsuite>"), "A::")
        }
        Go => {
            let mut event = |action: &str, test: &str, output: &str| {
                let event =
                    json!({"Action": action, "Package": "shop", "Test": test, "Output": output});
                text += &format!("{event}\n");
            };
            for (name, (outcome, printed)) in plan {
                event("run", name, "");
                event("output", name, &printed.join("\n"));
                event(["pass", "fail", "skip"][*outcome as usize], name, "");
            }
            event("output", "", "PASS\n");
            event("pass", "", "");
            (text, "shop::")
        }
        Cargo => (cargo_report(plan), "a/tests/same.rs::"),
    }
}

fn cargo_report(plan: &Plan) -> String {
    let mut text = format!(
        "Running tests/same.rs (same-1f)\nrunning {} tests\n",
        plan.len()
    );
    let mut counts = [0; 3];
    let mut shown = String::new();
    let mut listed = String::new();
    for (name, (outcome, printed)) in plan {
        counts[*outcome as usize] += 1;
        let word = ["ok", "FAILED", "ignored"][*outcome as usize];
        text += &format!("test {name} ... {word}\n");
        if *outcome == Failed {
            shown += &format!("---- {name} stdout ----\n{}\n", printed.join("\n"));
            listed += &format!("    {name}\n");
        }
    }
    if !listed.is_empty() {
        text += &format!("\nfailures:\n\n{shown}\nfailures:\n{listed}");
    }
    let [passed, failed, ignored] = counts;
    let counts = format!("{passed} passed; {failed} failed; {ignored} ignored; 0 measured;");
    format!("{text}\ntest result: ok. {counts}")
}

fn formats() -> impl Strategy<Value = SuiteFormat> {
    select(&[Junit, Cargo, Go][..])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_tests_print_changes_no_outcome(format in formats(), plan in plans()) {
        let (text, start) = report(format, &plan);
        let found = read(format, &text).unwrap().tests.into_iter();
        let found: Vec<_> = found.map(|(id, test)| (id, test.outcome)).collect();
        let planned = plan.iter().map(|(name, (outcome, _))| (format!("{start}{name}"), *outcome));
        prop_assert_eq!(found, planned.collect::<Vec<_>>());
    }

    #[test]
    fn a_report_that_is_cut_off_is_refused_or_has_a_load_failure(
        format in formats(),
        plan in plans(),
        cut in any::<Index>(),
    ) {
        let (text, _) = report(format, &plan);
        // Until it says `running`, a cargo target looks like one with a harness of its own.
        let first = if format == Cargo { text.find(" tests\n").unwrap() + 7 } else { 0 };
        let end = first + cut.index(text.len() - first - 2);
        if let Ok(results) = read(format, &text[..text.floor_char_boundary(end)]) {
            prop_assert!(results.tests.values().any(|test| test.is_load_failure));
        }
    }

    #[test]
    fn a_mangled_report_is_read_within_the_limits_or_refused(
        (format, text) in select(&[(Junit, JUNIT), (Cargo, PLAIN_CARGO), (Go, VERBOSE_GO)][..]),
        edits in prop::collection::vec((any::<Index>(), 0..30_usize, "\\PC{0,4}|é{3000}"), 1..4),
    ) {
        let mut text = text.to_owned();
        for (at, length, inserted) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), &inserted);
        }
        for test in read(format, &text).unwrap_or_default().tests.values() {
            prop_assert!(!test.message.contains('\n') && test.output.len() <= 2048);
        }
    }
}
