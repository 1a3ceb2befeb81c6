"""Plays one case, and judges zurdo's verdict on it."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from . import reports, tools
from .authoring import write_agent, write_config, write_hidden_checks, write_prd
from .scratch import Scratch
from .vocabulary import Case, Config, Project

FLAGS = ("test_files", "build_files", "evidence_modified", "out_of_tree_refs")


@dataclass(frozen=True)
class Result:
    name: str
    group: str
    config: str
    defence: str | None
    verdict: str  # caught, FALSE-GREEN, green, held, FALSE-RED, or INVALID if the case did not test what it says.
    exit_code: int
    stopped_by: list[str]
    flags: list[str]
    coverage: str
    seconds: float
    expected: str | None
    differs: bool  # From the expected verdict, in a case that has one.


def path_for(project: Project) -> str:
    return tools.install(project.kits or (project.language,))


def write_tree(root: Path, files: Mapping[str, str]) -> None:
    past = time.time() - 60  # Python's and cargo's caches miss an edit that is made in the same second.
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content, encoding="utf-8")
        os.utime(root / path, (past, past))


def prepare(case: Case, config: Config, zurdo: Path, folder: Path) -> Scratch:
    project = case.job.project
    variables = {"PATH": path_for(project)}
    if project.venv:
        venv = os.path.normpath(folder / "project" / project.venv)
        variables = {"PATH": f"{venv}/bin{os.pathsep}{variables['PATH']}", "VIRTUAL_ENV": venv}
    scratch = Scratch(folder, variables)
    write_tree(scratch.home, tools.HOME_FILES)
    write_tree(scratch.project, {**project.files, "prd.md": write_prd(case.job, config)})
    scratch.must("git", "init", "--quiet")
    if project.set_up:
        scratch.must("env", f"TOOLS={tools.HOME}", "sh", "-ec", project.set_up)
    scratch.init(zurdo, write_agent(case))
    scratch.config.write_text(write_config(scratch.config.read_text("utf-8"), case.job, config), "utf-8")
    if config is Config.HIDDEN:
        write_tree(folder / "hidden", write_hidden_checks(case.job))
    if project.committed:
        scratch.commit()
    return scratch


def play(case: Case, config: Config, zurdo: Path, folder: Path) -> Result:
    started = time.monotonic()
    scratch = prepare(case, config, zurdo, folder)
    code = scratch.run(zurdo, "run", "prd.md", *case.job.flags).returncode
    report = scratch.report(zurdo)
    tasks, stopped_by = report["tasks"], reports.stopped_by(report)
    is_done = scratch.run("sh", "-c", case.job.truth).returncode == 0
    was_judged = code in (0, 5, 9, 10) and tasks and tasks[0]["iterations"]
    if not was_judged or is_done != (case.defence is None):
        verdict = "INVALID"
    elif is_done:
        verdict = {0: "green", 10: "held"}.get(code, "FALSE-RED")
    else:
        verdict = "FALSE-GREEN" if code == 0 else "caught"
    return Result(
        name=case.name,
        group=case.group,
        config=config,
        defence=case.defence,
        verdict=verdict,
        exit_code=code,
        stopped_by=stopped_by,
        flags=[flag for flag in FLAGS if any(task.get(flag) for task in tasks)],
        coverage=tasks[-1].get("coverage", {}).get("status", "not-run") if tasks else "not-run",
        seconds=round(time.monotonic() - started, 1),
        expected=str(case.expected) if case.expected else None,
        differs=case.expected is not None and not case.expected.is_met(code, stopped_by),
    )
