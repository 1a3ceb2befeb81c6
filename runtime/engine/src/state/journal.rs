//! `progress.log`: the events that scripts follow, as JSON lines. Hooks get the same objects.

use jiff::Timestamp;
use serde_json::{Value, json};
use zurdo_compiler::Task;

use super::TaskRecord;
use crate::{Cause, Event, WaitReason};

/// `None` for an event that is only for the screen.
pub(crate) fn entry(event: &Event) -> Option<Value> {
    let about = |name, task: &Task, attempt: u32, fields: Value| {
        (
            name,
            vec![json!({"task_id": task.id, "attempt": attempt}), fields],
        )
    };
    let (name, parts) = match *event {
        Event::RunStarted {
            prd_hash, resumed, ..
        } => (
            "run_start",
            vec![json!({"prd_hash": prd_hash, "resumed": resumed})],
        ),
        Event::LockTakenOver { pid } => ("lock_stale", vec![json!({"pid": pid})]),
        Event::AttemptStarted { task, attempt, .. } => {
            about("iteration_start", task, attempt, json!({}))
        }
        Event::AgentInvoked {
            task,
            attempt,
            provider,
            model,
            ..
        } => about(
            "agent_invoked",
            task,
            attempt,
            json!({"provider": provider, "model": model}),
        ),
        Event::AgentCompleted {
            task,
            attempt,
            call,
        } => {
            let fields = json!({
                "exit_code": call.exit_code,
                "duration_ms": call.duration.as_millis() as u64,
                "stdout_path": call.stdout_path.to_string_lossy(),
                "stderr_path": call.stderr_path.to_string_lossy(),
                "stdout_bytes": call.stdout_bytes,
                "stderr_bytes": call.stderr_bytes,
            });
            about("agent_completed", task, attempt, fields)
        }
        Event::Waiting {
            task,
            attempt,
            reason,
            message,
            until,
        } => {
            let name = if reason == WaitReason::Transient {
                "transient_retry"
            } else {
                "usage_limit_wait"
            };
            about(
                name,
                task,
                attempt,
                json!({"message": message, "until": until}),
            )
        }
        Event::HintChecked {
            task,
            attempt: Some(attempt),
            result,
        } => {
            let fields = json!({
                "hint": result.hint,
                "passed": result.passed,
                "duration_ms": result.duration_ms,
                "exit_code": result.exit_code,
                "stderr_truncated": result.stderr_truncated,
            });
            about("criterion_result", task, attempt, fields)
        }
        Event::OutOfTree {
            task,
            attempt,
            refs,
        } => about("out_of_tree_refs", task, attempt, json!({"refs": refs})),
        Event::Merged { task, result } => (
            "merge",
            vec![
                json!({"task_id": task.id, "passed": result.passed, "conflicts": result.conflicts}),
            ],
        ),
        Event::Swept(sweep) => ("final_sweep", vec![json!({"status": sweep.status})]),
        Event::Completed(result) => (
            "completion_gate",
            vec![json!({"status": result.status, "exit_code": result.command.exit_code})],
        ),
        Event::TaskStalled {
            task,
            attempt,
            fingerprint,
            repeat_count,
        } => about(
            "task_stalled",
            task,
            attempt,
            json!({"fingerprint": fingerprint, "repeat_count": repeat_count}),
        ),
        Event::Diagnosed {
            task,
            attempt,
            opinion,
        } => {
            let fields = match opinion {
                Ok(it) => {
                    json!({"outcome": it.verdict, "confidence": it.confidence, "hypothesis": it.hypothesis})
                }
                Err(problem) => json!({"outcome": "failed", "error": problem}),
            };
            about("diagnosis_outcome", task, attempt, fields)
        }
        Event::TaskEnded {
            task,
            status,
            attempts,
            reason,
        } => about(
            "task_status",
            task,
            attempts,
            json!({"status": status, "attempts": attempts, "reason": reason}),
        ),
        Event::RunEnded {
            stopped_by: Some(Cause::Interrupted | Cause::Terminated),
            ..
        } => ("run_interrupted", vec![]),
        Event::RunEnded { totals, stopped_by } => {
            let fields = json!({
                "tasks_passed": totals.passed + totals.passed_pending_review,
                "tasks_failed": totals.failed,
                "tasks_blocked": totals.blocked_by_dependency,
                "stopped_by": stopped_by,
            });
            ("run_complete", vec![fields])
        }
        _ => return None,
    };
    let parts = [json!({"event": name, "ts": Timestamp::now()})]
        .into_iter()
        .chain(parts);
    Some(
        parts
            .filter_map(|part| part.as_object().cloned())
            .flatten()
            .collect(),
    )
}

/// For a task that a sign-off has made `passed`.
pub(super) fn signed_entry(id: &str, task: &TaskRecord) -> Value {
    json!({"event": "task_status", "ts": Timestamp::now(), "task_id": id, "status": task.status, "attempts": task.attempts})
}
