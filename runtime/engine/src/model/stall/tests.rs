use super::*;

fn red(output: &str) -> CheckResults {
    let result = HintResult {
        hint: "shell: make test".to_owned(),
        exit_code: Some(1),
        stdout_truncated: Some(output.to_owned()),
        stdout_bytes: output.len() as u64,
        ..HintResult::default()
    };
    CheckResults {
        criteria_results: vec![result],
        ..CheckResults::default()
    }
}

fn of(results: &CheckResults) -> String {
    fingerprint(results, "").unwrap()
}

/// Each letter is the fingerprint of one attempt. The last `attempts` are the current budget's.
fn record(fingerprints: &str, attempts: u32) -> TaskRecord {
    let mut record = TaskRecord {
        attempts,
        ..TaskRecord::default()
    };
    for (attempt, letter) in (1..).zip(fingerprints.chars()) {
        let failure_fingerprint = Some(letter.to_string());
        record.iterations.push(Iteration {
            attempt,
            failure_fingerprint,
            ..Iteration::default()
        });
    }
    record
}

#[test]
fn green_checks_have_no_fingerprint() {
    let mut results = red("");
    results.criteria_results[0].passed = true;
    assert_eq!(fingerprint(&results, "coverage passed"), None);
}

#[test]
fn times_temporary_paths_and_addresses_do_not_tell_failures_apart() {
    let pairs = [
        ("1 failed in 0.12s", "1 failed in 13.5s"),
        ("at 2026-01-01T10:00:00Z", "at 2026-03-04T11:22:33Z"),
        ("no /tmp/pytest-1/a.txt", "no /tmp/pytest-22/a.txt"),
        ("<Cart at 0x7f00aa11bb22>", "<Cart at 0x7f99cc33dd44>"),
        (
            "thread 'main' (41) panicked",
            "thread 'main' (977) panicked",
        ),
    ];
    for (one, other) in pairs {
        assert_eq!(of(&red(one)), of(&red(other)), "{one}");
    }
}

#[test]
fn another_value_exit_code_hint_or_gate_is_another_failure() {
    let first = red("expected 900, got 1000");
    assert_ne!(of(&first), of(&red("expected 900, got 950")));
    assert_ne!(of(&first), fingerprint(&first, "a gate's key").unwrap());

    let mut other = first.clone();
    other.criteria_results[0].exit_code = Some(2);
    assert_ne!(of(&first), of(&other));

    let mut other = first.clone();
    other.criteria_results[0].hint = "shell: make lint".to_owned();
    assert_ne!(of(&first), of(&other));
}

#[test]
fn of_output_that_was_cut_only_the_last_whole_lines_count() {
    let cut = |start: &str, lines: usize| {
        let mut results = red(&format!("{start}\n{}", "the same\n".repeat(lines)));
        results.criteria_results[0].stdout_bytes = 1 << 20;
        of(&results)
    };
    assert_eq!(cut("alf a line", 3), cut("f a line", 3));
    assert_eq!(cut("x\none", LINES_COMPARED), cut("x\ntwo", LINES_COMPARED));
    assert_ne!(cut("x\none", 3), cut("x\ntwo", 3));
}

#[test]
fn a_findings_key_leaves_out_its_times() {
    let key = |heading| finding_key(&Finding::new(false, heading));
    assert_eq!(key("2 failed in 1.5s"), key("2 failed in 20s"));
    assert_ne!(key("2 failed in 1.5s"), key("3 failed in 1.5s"));
}

#[test]
fn a_streak_ends_when_the_failure_changes() {
    let record = record("aabaaa", 6);
    let found: Vec<_> = streaks(&record)
        .iter()
        .map(|it| (it.last.attempt, it.length))
        .collect();
    assert_eq!(found, [(2, 2), (3, 1), (6, 3)]);
}

#[test]
fn the_latest_stall_is_found_after_the_task_has_moved_on() {
    let record = record("aabbbc", 6);
    assert_eq!(latest(&record, 2).unwrap().attempt, 5);
    assert!(latest(&record, 4).is_none());
}

#[test]
fn attempts_of_an_earlier_budget_are_no_part_of_a_stall() {
    assert!(latest(&record("aaa", 1), 2).is_none());
    assert!(streaks(&record("aaa", 0)).is_empty());
}
