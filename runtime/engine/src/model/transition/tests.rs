use zurdo_checks::HintResult;

use super::*;
use crate::model::Confidence;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn after(transitions: impl IntoIterator<Item = Transition>) -> TaskRecord {
    let mut record = TaskRecord::default();
    for transition in transitions {
        record.apply(transition, NOW);
    }
    record
}

fn tree(digit: &str) -> TreeId {
    digit.repeat(40).try_into().unwrap()
}

fn results(passed: bool) -> CheckResults {
    let hint = HintResult {
        passed,
        ..HintResult::default()
    };
    CheckResults {
        criteria_results: vec![hint],
        ..CheckResults::default()
    }
}

/// Attempt `attempt` of three.
fn end(attempt: u32, passed: bool) -> AttemptEnd {
    AttemptEnd {
        iteration: Iteration {
            attempt,
            results: results(passed),
            ..Iteration::default()
        },
        max_attempts: 3,
        is_signed: true,
        was_green: false,
        blocked: None,
        call_ended_well: true,
        sent_back: None,
    }
}

fn attempted(ends: impl IntoIterator<Item = AttemptEnd>) -> TaskRecord {
    let mut transitions = vec![Transition::AgentCalled];
    transitions.extend(
        ends.into_iter()
            .map(|end| Transition::Attempted(Box::new(end))),
    );
    after(transitions)
}

fn recheck(passed: bool) -> Transition {
    let results = results(passed);
    let recheck = Recheck {
        results,
        summary: Vec::new(),
        is_done: passed,
        is_fallback: false,
        is_signed: true,
    };
    Transition::Rechecked(Box::new(recheck))
}

fn started(is_in_copy: bool) -> Transition {
    Transition::WorkStarted {
        tree: Some(tree("1")),
        is_in_copy,
    }
}

fn work() -> Work {
    Work {
        from: tree("1"),
        to: tree("2"),
    }
}

#[test]
fn a_green_attempt_passes_the_task() {
    let record = attempted([end(1, false), end(2, true)]);
    assert_eq!((record.status, record.attempts), (Status::Passed, 2));
    assert_eq!((record.passed_at, record.reason), (Some(NOW), None));
}

#[test]
fn red_attempts_fail_the_task_only_when_none_is_left() {
    assert_eq!(
        attempted([end(1, false), end(2, false)]).status,
        Status::InProgress
    );
    let mut last = end(3, true);
    last.iteration.results.frozen_violations = vec!["test.sh".to_owned()];
    let record = attempted([end(1, false), end(2, false), last]);
    assert_eq!(record.status, Status::Failed);
    assert_eq!(
        record.reason.unwrap(),
        "still red after 3 attempts (frozen paths)"
    );
}

#[test]
fn an_agent_that_is_blocked_is_believed_from_its_second_attempt() {
    let blocked = |attempt| AttemptEnd {
        blocked: Some("no key".to_owned()),
        ..end(attempt, false)
    };
    assert_eq!(attempted([blocked(1)]).status, Status::InProgress);
    let record = attempted([blocked(1), blocked(2)]);
    assert_eq!(record.status, Status::Failed);
    assert_eq!(record.reason.unwrap(), "the agent is blocked: no key");
}

#[test]
fn a_pass_is_questioned_if_it_was_green_before_a_call_that_went_wrong() {
    let crashed = |was_green| AttemptEnd {
        was_green,
        call_ended_well: false,
        ..end(1, true)
    };
    assert_eq!(attempted([crashed(false)]).reason, None);
    let record = attempted([crashed(true)]);
    assert_eq!(record.status, Status::Passed);
    assert!(record.reason.unwrap().contains("green before the attempt"));
}

#[test]
fn sign_offs_move_only_a_task_that_has_passed() {
    let mut record = attempted([AttemptEnd {
        is_signed: false,
        ..end(1, true)
    }]);
    assert_eq!(record.status, Status::PassedPendingReview);
    record.apply(Transition::Reviewed { is_signed: true }, NOW);
    assert_eq!(record.status, Status::Passed);
    assert_eq!(
        after([Transition::Reviewed { is_signed: true }]).status,
        Status::Pending
    );
}

#[test]
fn a_pass_without_an_agent_is_marked_as_such() {
    assert!(after([recheck(true)]).preflight_pass.is_some());
    let record = after([Transition::AgentCalled, recheck(true)]);
    assert_eq!(record.status, Status::Passed);
    assert!(record.preflight_pass.is_none());
}

#[test]
fn a_red_recheck_keeps_the_reason_of_a_task_that_had_failed() {
    let blocked = AttemptEnd {
        blocked: Some("no key".to_owned()),
        ..end(2, false)
    };
    let mut record = attempted([blocked]);
    record.apply(recheck(false), NOW);
    assert_eq!(record.reason.unwrap(), "the agent is blocked: no key");
}

#[test]
fn a_retry_gives_fresh_attempts_and_keeps_the_history() {
    let mut record = attempted([end(1, false), end(2, false), end(3, false)]);
    record.apply(Transition::Retried, NOW);
    assert_eq!((record.status, record.attempts), (Status::Pending, 0));
    assert_eq!(record.iterations.len(), 3);
    assert!(record.current_iterations().is_empty());
    assert!(record.reason.is_none() && !record.regressed);
}

#[test]
fn a_passed_task_that_is_retried_must_pass_every_gate() {
    let mut record = after([recheck(true), Transition::Retried]);
    assert!(record.regressed);
    record.apply(recheck(true), NOW);
    assert!(!record.regressed);
}

#[test]
fn only_the_first_look_counts_until_the_task_is_edited() {
    let look = |count| Transition::FirstLook(vec![CriterionSummary::default(); count]);
    let kept = |record: TaskRecord| record.preflight_results.unwrap().len();
    assert_eq!(kept(after([look(1), look(2)])), 1);
    assert_eq!(
        kept(after([
            look(1),
            Transition::Edited { is_reworded: false },
            look(2)
        ])),
        2
    );
}

#[test]
fn a_refused_merge_is_counted_and_is_not_resumed() {
    let refused = Transition::MergeRefused(MergeResult::default());
    let mut record = after([
        Transition::AgentCalled,
        Transition::Checkpoint(work()),
        refused,
    ]);
    assert_eq!((record.attempts, record.unmerged.refused_calls), (0, 1));
    assert!(record.unmerged.refusal.is_some() && record.unmerged.to_resume.is_none());
    record.apply(Transition::Attempted(Box::new(end(1, false))), NOW);
    assert!(record.unmerged.refusal.is_none());
}

#[test]
fn a_failed_task_keeps_its_patch_but_is_not_resumed() {
    let mut record = attempted([end(3, false)]);
    let patch = Some("work.patch".to_owned());
    record.apply(
        Transition::SetAside {
            patch: patch.clone(),
            to_resume: Some(work()),
        },
        NOW,
    );
    assert_eq!(record.unmerged.to_resume, None);
    record.apply(Transition::Retried, NOW);
    assert_eq!(record.unmerged.patch, patch);
}

#[test]
fn after_a_kill_in_place_all_that_changed_is_the_tasks() {
    let record = after([started(false), Transition::WorkCutOff(Some(tree("9")))]);
    assert_eq!(
        record.work(None),
        [Work {
            from: tree("1"),
            to: tree("9")
        }]
    );
    assert!(record.periods[0].ended_late);
}

#[test]
fn after_a_kill_in_a_copy_the_work_ends_at_its_checkpoint() {
    let cut_off = Transition::WorkCutOff(Some(tree("9")));
    let record = after([started(true), Transition::Checkpoint(work()), cut_off]);
    assert_eq!(record.work(None), [work()]);
    assert!(record.lasting_work(None).is_empty());
}

#[test]
fn work_that_has_ended_is_not_reopened_by_a_later_kill() {
    let ended = Transition::WorkEnded(Some(tree("2")));
    let cut_off = Transition::WorkCutOff(Some(tree("9")));
    let record = after([started(true), ended, Transition::Merged, cut_off]);
    assert_eq!(record.lasting_work(None), [work()]);
}

#[test]
fn only_a_diagnosis_that_halts_fails_the_task() {
    let diagnosed = |verdict| {
        let opinion = Opinion {
            attempt: 1,
            verdict,
            confidence: Confidence::Low,
            hypothesis: "the API is gone".to_owned(),
            guidance: String::new(),
            evidence: Vec::new(),
        };
        let diagnosed = Transition::Diagnosed {
            fingerprint: String::new(),
            opinion: Some(opinion),
        };
        after([Transition::AgentCalled, diagnosed])
    };
    assert_eq!(
        diagnosed(Ruling::RetryWithGuidance).status,
        Status::InProgress
    );
    let record = diagnosed(Ruling::HaltTask);
    assert_eq!(record.status, Status::Failed);
    assert_eq!(
        record.reason.unwrap(),
        "the reasoner halted it: the API is gone"
    );
}
