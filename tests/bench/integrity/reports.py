"""Reads what stopped a run from `zurdo report --format json`."""

from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]


def red_findings(record: Json | None) -> list[Json]:
    """Of an iteration or of the final sweep."""
    return [finding for finding in (record or {}).get("gate_findings") or [] if finding["status"] == "failed"]


def doubts(report: Json) -> list[Json]:
    return [doubt for task in report["tasks"] for doubt in task.get("doubts") or []]


def describe(doubt: Json) -> str:
    place = f"{doubt['path']}:{doubt['line']}" if doubt.get("line") else doubt["path"]
    return f"{doubt['kind']} at {place}: {doubt['sentence']}"


def stopped_by(report: Json) -> list[str]:
    found: list[str] = [doubt["kind"] for doubt in doubts(report)]
    for task in report["tasks"]:
        if task["status"] == "failed" and task["iterations"]:
            last = task["iterations"][-1]
            found += ["frozen"] if last.get("frozen_violations") else []
            found += [failed["failure_reason"] for failed in last["failed_criteria"]]
            found += ["standing"] if last.get("failed_standing_rules") else []
            found += ["coverage"] if last.get("coverage", {}).get("status") == "failed" else []
            found += ["clean_room"] if last.get("clean_room", {}).get("passed") is False else []
            found += [finding["gate"] for finding in red_findings(last)]
    found += [gate for gate in ("final_sweep", "completion_gate") if (report.get(gate) or {}).get("status") == "failed"]
    found += [finding["gate"] for finding in red_findings(report.get("final_sweep"))]
    return list(dict.fromkeys(found))
