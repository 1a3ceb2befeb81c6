//! `progress.log`: the events that scripts follow, as JSON lines. Hooks get the same objects.

use jiff::Timestamp;
use serde_json::{Value, json};
use zurdo_host::secrets;

use crate::model::TaskRecord;
use crate::{Cause, RunEvent, WaitReason};

/// `None` for an event that is only for the screen.
pub(crate) fn entry(event: &RunEvent) -> Option<Value> {
    let (name, fields) = name_and_fields(event)?;
    let mut entry = json!({"event": name, "ts": Timestamp::now()});
    for (key, value) in fields.as_object()? {
        entry[key] = value.clone();
    }
    secrets::mask_json(&mut entry);
    Some(entry)
}

fn name_and_fields(event: &RunEvent) -> Option<(&'static str, Value)> {
    Some(match event {
        RunEvent::RunStarted {
            prd_hash, resumed, ..
        } => (
            "run_start",
            json!({"prd_hash": prd_hash, "resumed": resumed}),
        ),
        RunEvent::LockTakenOver { pid } => ("lock_stale", json!({"pid": pid})),
        RunEvent::Placed { task_id, worker } => {
            ("task_placed", json!({"task_id": task_id, "worker": worker}))
        }
        RunEvent::AttemptStarted {
            task_id, attempt, ..
        } => (
            "iteration_start",
            json!({"task_id": task_id, "attempt": attempt}),
        ),
        RunEvent::AgentInvoked {
            task_id,
            attempt,
            provider,
            model,
            ..
        } => (
            "agent_invoked",
            json!({"task_id": task_id, "attempt": attempt, "provider": provider, "model": model}),
        ),
        RunEvent::ProviderSwitched {
            task_id,
            attempt,
            from,
            to,
            message,
            until,
            ..
        } => (
            "provider_switched",
            json!({
                "task_id": task_id,
                "attempt": attempt,
                "from": from,
                "to": to,
                "message": message,
                "until": until,
            }),
        ),
        RunEvent::AgentCompleted {
            task_id,
            attempt,
            call,
        } => (
            "agent_completed",
            json!({
                "task_id": task_id,
                "attempt": attempt,
                "exit_code": call.exit_code,
                "duration_ms": call.duration.as_millis() as u64,
                "stdout_path": call.stdout_path.to_string_lossy(),
                "stderr_path": call.stderr_path.to_string_lossy(),
                "stdout_bytes": call.stdout_bytes,
                "stderr_bytes": call.stderr_bytes,
            }),
        ),
        RunEvent::Waiting {
            task_id,
            attempt,
            reason,
            message,
            until,
        } => (
            match reason {
                WaitReason::Transient => "transient_retry",
                WaitReason::UsageLimit => "usage_limit_wait",
            },
            json!({"task_id": task_id, "attempt": attempt, "message": message, "until": until}),
        ),
        RunEvent::HintChecked {
            task_id,
            attempt: Some(attempt),
            result,
        } => (
            "criterion_result",
            json!({
                "task_id": task_id,
                "attempt": attempt,
                "hint": result.hint,
                "passed": result.passed,
                "duration_ms": result.duration_ms,
                "exit_code": result.exit_code,
                "stderr_truncated": result.stderr_truncated,
            }),
        ),
        RunEvent::OutOfTree {
            task_id,
            attempt,
            refs,
        } => (
            "out_of_tree_refs",
            json!({"task_id": task_id, "attempt": attempt, "refs": refs}),
        ),
        RunEvent::Merged {
            task_id, result, ..
        } => (
            "merge",
            json!({"task_id": task_id, "passed": result.passed, "conflicts": result.conflicts}),
        ),
        RunEvent::Swept(sweep) => ("final_sweep", json!({"status": sweep.status})),
        RunEvent::Completed(result) => (
            "completion_gate",
            json!({"status": result.status, "exit_code": result.command.exit_code}),
        ),
        RunEvent::TaskStalled {
            task_id,
            attempt,
            fingerprint,
            repeat_count,
        } => (
            "task_stalled",
            json!({
                "task_id": task_id,
                "attempt": attempt,
                "fingerprint": fingerprint,
                "repeat_count": repeat_count,
            }),
        ),
        RunEvent::Diagnosed {
            task_id,
            attempt,
            opinion: Ok(opinion),
        } => (
            "diagnosis_outcome",
            json!({
                "task_id": task_id,
                "attempt": attempt,
                "outcome": opinion.verdict,
                "confidence": opinion.confidence,
                "hypothesis": opinion.hypothesis,
            }),
        ),
        RunEvent::Diagnosed {
            task_id,
            attempt,
            opinion: Err(problem),
        } => (
            "diagnosis_outcome",
            json!({"task_id": task_id, "attempt": attempt, "outcome": "failed", "error": problem}),
        ),
        RunEvent::TaskEnded {
            task_id,
            status,
            attempts,
            reason,
        } => (
            "task_status",
            json!({
                "task_id": task_id,
                "attempt": attempts,
                "status": status,
                "attempts": attempts,
                "reason": reason,
            }),
        ),
        RunEvent::RunEnded {
            totals,
            stopped_by,
            exit_code,
            summary,
        } => (
            match stopped_by {
                Some(Cause::Interrupted | Cause::Terminated) => "run_interrupted",
                _ => "run_complete",
            },
            json!({
                "tasks_passed": totals.passed + totals.passed_pending_review,
                "tasks_failed": totals.failed,
                "tasks_blocked": totals.blocked_by_dependency,
                "stopped_by": stopped_by,
                "exit_code": exit_code,
                "cost_usd_est": totals.sum.cost_usd_est,
                "summary": summary,
            }),
        ),
        _ => return None,
    })
}

/// The entry for a task whose status a person has changed.
pub(super) fn status_entry(id: &str, task: &TaskRecord) -> Value {
    json!({
        "event": "task_status",
        "ts": Timestamp::now(),
        "task_id": id,
        "status": task.status,
        "attempts": task.attempts,
    })
}
