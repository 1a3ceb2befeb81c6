//! Structural hints: their verdicts, and their place in a run.

use serde_json::json;

use super::{assert_verdicts, indexed, results};
use crate::support::{HELLO, Repo, one_task, pluck};

const RUN: &str = "run prd.md --skip-model-check";
const RULE: &str = "verification.standing = [{hint = '[callers: provider::AgentCli::invoke <= 2]', why = 'One way in.'}]";
const PROVIDER: &str = "pub trait AgentCli { fn invoke(&self); }
pub struct Claude;
impl AgentCli for Claude { fn invoke(&self) {} }
pub fn connect() {}
";
const CALLERS: &str = "use crate::provider::AgentCli;
fn execute(cli: &dyn AgentCli) { cli.invoke(); }
fn analyze(cli: &impl AgentCli) { cli.invoke(); }
";

fn project() -> Repo {
    indexed()
        .file("src/lib.rs", "mod provider;\nmod run;\n")
        .file("src/provider.rs", PROVIDER)
        .file("src/run.rs", CALLERS)
}

#[test]
fn a_symbol_must_be_defined_once_with_that_kind() {
    let repo = project()
        .file(
            "src/uses.rs",
            "use crate::provider::connect; // fn connect() {}\nfn f() { connect(); \"fn connect() {}\"; }",
        )
        .file(".gitignore", "ignored.rs")
        .file("ignored.rs", "fn f() {}")
        .file("web/index.ts", "export const LIMIT = 1; let count = 0;")
        .file("a.py", "def f(): pass")
        .config("lumen.languages = ['rust', 'typescript']");
    assert_verdicts(
        &repo,
        &[
            ("[symbol: trait AgentCli in src/provider.rs]", ""),
            ("[symbol: interface AgentCli in src/provider.rs]", ""),
            ("[symbol: method Claude::invoke in src/provider.rs]", ""),
            ("[symbol: module provider in src/provider.rs]", ""),
            ("[symbol: module web in web/index.ts]", ""),
            ("[symbol: constant LIMIT in web/index.ts]", ""),
            (
                "[symbol: constant count in web/index.ts]",
                "but it has: variable `count`",
            ),
            (
                "[symbol: function conect in src/provider.rs]",
                "near names: function `connect` at src/provider.rs:4:1",
            ),
            (
                "[symbol: enum Claude in src/provider.rs]",
                "but it has: struct `Claude` at src/provider.rs:2:1",
            ),
            (
                "[symbol: method invoke in src/provider.rs]",
                "`AgentCli::invoke` at src/provider.rs:1:22, method `Claude::",
            ),
            (
                "[symbol: function connect in src/uses.rs]",
                "symbol_unresolved: src/uses.rs has no function `connect`",
            ),
            (
                "[symbol: function f in gone.rs]",
                "symbol_unresolved: gone.rs does not exist",
            ),
            ("[symbol: function f in ignored.rs]", "is ignored"),
            (
                "[symbol: function f in a.py]",
                "its language is not in `lumen.languages`",
            ),
            (
                "[callers: invoke <= 9]",
                "symbol_unresolved: the repository has more than one",
            ),
            (
                "[callers: provider::conect <= 9]",
                "near names: function `connect`",
            ),
        ],
    );
    assert!(!repo.has(".zurdo/lumen"), "`check` keeps no state");
}

#[test]
fn a_failed_binding_says_why() {
    let repo = indexed().file(
        "a.py",
        "def f(): pass\ndef local(f): f()\ndef value(): return f\ndef silent(): pass\n",
    );
    let within =
        |scope: &str| format!("[callers: function f in a.py within function {scope} in a.py]");
    assert_verdicts(
        &repo,
        &[
            (
                &within("local"),
                "binding_unresolved: a.py:2:15: `f` in `local` (it names a local or a parameter)",
            ),
            (&within("value"), "it is named there, but not called"),
            (&within("silent"), "never names the function `f`"),
            (&within("absent"), "symbol_unresolved"),
        ],
    );
}

#[test]
fn a_lower_bound_counts_sure_sites_and_an_upper_bound_possible_ones_too() {
    let repo = indexed().file(
        "a.py",
        "def f(): pass\nf(); f()\ndef g(thing): thing.f()\ndef once(): pass\nonce()\n",
    );
    let miscounted = "count_out_of_bounds: a.py:2:1: `f` in `a`\na.py:2:6: `f` in `a`\na.py:3:21: `thing.f` in `g` (possible";
    assert_verdicts(
        &repo,
        &[
            ("[callers: f >= 2]", ""),
            ("[callers: f > 1]", ""),
            ("[callers: f > 2]", miscounted),
            ("[callers: f <= 3]", ""),
            ("[callers: f < 4]", ""),
            (
                "[callers: f < 3]",
                "`f` has 2 sure and 1 possible calls, and the hint wants at most 2",
            ),
            ("[callers: f == 2]", miscounted),
            ("[callers: f == 3]", miscounted),
            ("[references: a::once == 1]", ""),
            ("[references: g == 0]", ""),
        ],
    );
}

#[test]
fn of_many_sites_the_latest_edit_is_shown() {
    let repo = indexed()
        .file("z.py", format!("def f(): pass\n{}", "f()\n".repeat(50)))
        .file("a.py", "from z import f\nf()");
    repo.sh("touch -t 202001010000 z.py");
    assert_verdicts(
        &repo,
        &[(
            "[callers: f <= 50]",
            "a.py:2:1: `f` in `a`\n`f` has 51 calls",
        )],
    );
}

#[test]
fn a_third_caller_breaks_the_rule_however_it_is_written_and_the_agent_is_told_where() {
    let padding = "x".repeat(2000);
    let ways = [
        "fn third(cli: Box<dyn crate::provider::AgentCli>) { cli.invoke(); }",
        "use crate::provider::AgentCli as Agent; fn third(cli: &dyn Agent) { Agent::invoke(cli); }",
        "type Agent = dyn crate::provider::AgentCli; fn third(cli: &Agent) { cli.invoke(); }",
        "use crate::provider::*; fn third() { Claude.invoke(); }",
        "use crate::provider::*; fn third() { <Claude as AgentCli>::invoke(&Claude); }",
        "fn third<T>(all: Vec<T>) where T: crate::provider::AgentCli { all[0].invoke(); }",
        "fn third(all: &[Claude]) { all.iter().for_each(crate::provider::AgentCli::invoke); }",
        "macro_rules! call { ($cli:expr) => { $cli.invoke() } }",
        "fn third(cli: &Claude) { tracing::info!(result = ?cli.invoke()); }",
        &format!("fn third(cli: &Claude) {{ cli.invoke(); }} // Too large to index: {padding}"),
    ];
    for way in ways {
        let agent = "touch done; if [ $CALL = 1 ]; then cp \"$NOTES/third.rs\" src; else rm src/third.rs; fi";
        let repo = project()
            .prd(&one_task("", &["[file-exists: done]"]))
            .config(RULE)
            .agent(agent);
        let repo = repo
            .config("lumen.max_file_bytes = 1000")
            .file("../notes/third.rs", way);
        let place = format!("src/third.rs:1:{}", way.rfind("invoke").unwrap() + 1);
        repo.zurdo(RUN).assert_exit(0).assert_stdout(&place);
        let prompt = repo.prompt("task-a", 2);
        for part in [
            "# Standing Rules",
            "One way in.",
            "count_out_of_bounds",
            &place,
            "wants at most 2",
        ] {
            assert!(prompt.contains(part), "{way}: no {part} in {prompt}");
        }
    }
}

#[test]
fn a_new_ignore_rule_hides_no_caller_also_after_a_resume() {
    let agent =
        "touch done; echo third.rs >.gitignore; echo 'fn third() { cli().invoke() }' >src/third.rs";
    let repo = project()
        .prd(&one_task("", &["[file-exists: done]"]))
        .config(RULE)
        .agent(agent);
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6)
        .assert_stdout("src/third.rs:1:20");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("src/third.rs:1:20");
}

#[test]
fn a_rule_that_is_broken_already_stops_pre_flight() {
    let repo = project()
        .prd(HELLO)
        .config(RULE)
        .agent("true")
        .file("src/third.rs", "fn third() { cli().invoke() }");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("src/third.rs:1:20")
        .assert_stderr("One way in.");
    assert_eq!(repo.calls(), 0);
}

#[test]
fn a_task_satisfies_its_own_hints_and_the_record_says_what_was_found() {
    let hints = [
        "[symbol: function open in src/new.rs]",
        "[callers: function connect in src/provider.rs within function open in src/new.rs]",
    ];
    let agent = "git clean -fdxq .zurdo/lumen; if [ $CALL = 1 ]; then echo 'fn open() { connect(); }' >src/new.rs
        else echo 'fn open() { crate::provider::connect(); }' >src/new.rs; fi";
    let repo = project()
        .prd(&one_task("", &hints))
        .config(RULE)
        .agent(agent)
        .committed();
    repo.zurdo(&format!("{RUN} --clean-room")).assert_exit(0);

    let evidence = repo
        .prompt("task-a", 1)
        .split("# Evidence Paths")
        .nth(1)
        .unwrap()
        .to_owned();
    assert!(
        evidence.contains("src/new.rs") && evidence.contains("src/provider.rs"),
        "{evidence}"
    );
    assert!(
        repo.prompt("task-a", 2)
            .contains("src/new.rs:1:13: `connect` in `open` (possible: no definition or")
    );
    let results = &repo.task("task-a")["iterations"][1]["criteria_results"];
    assert_eq!(pluck(results, "evidence_modified"), json!([true, true]));
    assert_eq!(
        results[0]["structural"]["symbol"],
        json!({"kind": "function", "name": "open", "file": "src/new.rs", "line": 1, "column": 1, "end_line": 1, "end_column": 42})
    );
    let verdicts = &repo.report()["structural_verdicts"];
    assert_eq!(pluck(verdicts, "passed"), json!([true, true, true]));
    assert_eq!(pluck(verdicts, "standing"), json!([false, false, true]));
    assert_eq!(
        pluck(verdicts, "sites"),
        json!([
            null,
            ["src/new.rs:1:30"],
            ["src/run.rs:2:38", "src/run.rs:3:39"]
        ])
    );

    repo.write("src/new.rs", "fn open() {}");
    repo.zurdo("verify prd.md")
        .assert_exit(5)
        .assert_stdout("binding_unresolved");
}

#[test]
fn the_clean_room_asks_about_its_own_copy() {
    let repo = project()
        .prd(&one_task("", &["[symbol: function f in f.rs]"]))
        .agent("echo 'fn f() {}' >f.rs");
    let repo = repo.config("isolation.setup = 'echo >f.rs'\ndefaults.max_attempts = 1");
    repo.zurdo(&format!("{RUN} --clean-room"))
        .assert_exit(5)
        .assert_stdout("f.rs has no function `f`");
}

#[test]
fn a_hint_sees_what_an_earlier_one_wrote() {
    let hints = [
        "[symbol: function f in f.rs]",
        "[shell: echo 'fn g() {}' >f.rs]",
        "[symbol: function g in f.rs]",
    ];
    let found = results(&indexed().file("f.rs", "fn f() {}"), &hints);
    assert_eq!(pluck(&json!(found), "passed"), json!([true, true, true]));
}

#[test]
fn a_plan_without_structural_hints_never_opens_the_index() {
    let repo = project()
        .prd(HELLO)
        .agent("echo hello >hello.txt")
        .config("vela.enabled = true");
    repo.zurdo(RUN).assert_exit(0).assert_never("ignores");
    assert!(!repo.has(".zurdo/lumen") && !repo.has(".zurdo/vela"));
    assert!(repo.report().get("structural_verdicts").is_none());
}

#[test]
fn an_index_that_cannot_be_repaired_stops_pre_flight_and_later_fails_the_hint() {
    let agent = "echo 'fn f() {}' >f.rs; rm -r .zurdo/lumen; touch .zurdo/lumen";
    let repo = project()
        .prd(&one_task(
            "**Max-Attempts**: 1",
            &["[symbol: function f in f.rs]"],
        ))
        .agent(agent);
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("cannot write the code index");
    repo.zurdo(&format!("{RUN} --reset"))
        .assert_exit(3)
        .assert_stderr("zurdo lumen clear --yes");
    repo.zurdo("lumen clear --yes").assert_exit(0);
    repo.zurdo(&format!("{RUN} --reset")).assert_exit(0);
    assert_eq!(repo.calls(), 1);
}
