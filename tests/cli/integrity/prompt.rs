//! The agent knows how it is judged.

use super::*;

#[test]
fn the_first_prompt_states_every_rule() {
    let repo = bulk_task("**May-change**: tests/golden/**", FIX)
        .config(
            "verification.standing = [{hint = '[file-absent: junk]', why = 'Junk is shipped.'}]",
        )
        .config("verification.clean_room = 'env'");
    let repo = repo.config("verification.env_passthrough = ['NOTES']");
    repo.zurdo(RUN).assert_exit(0);
    let prompt = repo.prompt("task-a", 1);
    let rules = [
        "[file-absent: junk] Junk is shipped.",
        "A test that passes now must still pass",
        "changed, skipped, deselected or deleted",
        "a tool's settings",
        "silence a linter",
        "a stub",
        "under test",
        "no environment variables",
        "ZURDO-EXPLAIN: PATH: reason",
        "tests/golden/**",
        "The description outranks the tests",
        "check --attempt",
    ];
    for rule in rules {
        assert!(prompt.contains(rule), "{rule} is not in\n{prompt}");
    }
}

#[test]
fn it_leaves_out_what_cannot_apply() {
    let repo = bulk_task("", FIX).file("src/lib.rs", "");
    let ran = repo.zurdo("run prd.md --dry-run").assert_exit(0);
    ran.assert_stdout(".cargo/**")
        .assert_never("pytest")
        .assert_never(".npmrc")
        .assert_never("finished");
}

#[test]
fn the_feedback_is_at_most_64_kib_and_names_every_red_check() {
    let hints: Vec<String> = (0..80)
        .map(|number| format!("[shell: seq 1{number} 5000; test -e ok]"))
        .collect();
    let hints: Vec<&str> = hints.iter().map(String::as_str).collect();
    let repo = shop(&one_task("", &hints), "[ $CALL = 1 ] || touch ok");
    repo.zurdo(RUN).assert_exit(0);
    let second = repo.prompt("task-a", 2);
    assert!(
        second.len() <= repo.prompt("task-a", 1).len() + (64 << 10),
        "{}",
        second.len()
    );
    assert_eq!(second.matches("## Failed: ").count(), 80);
    assert!(second.contains("5000\n```") && second.contains("was shortened"));
}
