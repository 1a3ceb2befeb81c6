#!/usr/bin/env python3
"""What the integrity gates add to a task, beside one run of a real Python library's suite.

A scripted agent does two tasks under the defaults of `zurdo init`, without mutation. Each adds a function to the
largest module and tests it in a new file. The second also adds an assertion to an old test. Two tests that are planted
beforehand note when they run: one in a file of its own, and one in the old file that is edited. A process that runs
both counts as a run of the suite, and one that runs either as a partial run. So the suite must run in one process.

git, python, coverage and the test runner come from $PATH. The library's tests are run with your rights, so read them
first.
"""

import argparse
import ast
import json
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from integrity import reports
from integrity.authoring import write_agent
from integrity.layout import holds_tests, is_source
from integrity.scratch import BenchError, Scratch, library
from integrity.vocabulary import Case, Edit, Job, Project, append, put
from runs import add_zurdo_option

TASKS = {"task-1": "(b) edits code, adds a test file", "task-2": "(c) also edits an old test"}
TASK = """
## Task: {name} — Add a function
**Effort**: low
**Depends-on**: [{after}]
**Max-Attempts**: 1
**Always-run**: true

### Description
Add a function, and test it.

### Acceptance Criteria
- [ ] the tests pass [shell: {hint}]
"""
COUNTER = """

class TestCountsRuns(__import__("unittest").TestCase):
    def test_notes_the_time(self):
        with open({log!r}, "a") as log:
            print(__import__("os").getpid(), __import__("time").time(), file=log)
"""
NEW_TEST = """
import unittest

from {module} import times_{factor}


class TestTimes(unittest.TestCase):
    def test_product(self):
        self.assertEqual(times_{factor}(7), {factor} * 7)
"""


@dataclass(frozen=True)
class Subject:
    scratch: Scratch
    source: str
    old_tests: str

    @property
    def module(self) -> str:
        return self.source.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    @property
    def log(self) -> Path:
        return self.scratch.root / "runs.txt"

    def beside_old_tests(self, name: str) -> str:
        return str(PurePosixPath(self.old_tests).with_name(name))

    def runs(self, start: float, end: float) -> Counter[str]:
        notes = (line.split() for line in self.log.read_text().splitlines())
        by_process = Counter(process for process, moment in notes if start <= float(moment) < end)
        return Counter("whole" if count > 1 else "partial" for count in by_process.values())


def choose(scratch: Scratch) -> Subject:
    def largest(kind: str, wanted: Callable[[str], bool]) -> str:
        paths = list(filter(wanted, scratch.must("git", "ls-files", "-z").split("\0")))
        if not paths:
            raise BenchError(f"the library has no {kind}")
        return max(paths, key=lambda path: (scratch.project / path).stat().st_size)

    return Subject(scratch, largest("Python source", is_source), largest("test file", holds_tests))


def plant_counters(subject: Subject) -> None:
    subject.log.touch()
    for path in (subject.beside_old_tests("test_counts_runs.py"), subject.old_tests):
        with (subject.scratch.project / path).open("a", encoding="utf-8") as file:
            file.write(COUNTER.format(log=str(subject.log)))


def strengthen(path: str, statement: str) -> Edit:
    """Adds a statement to the end of a file's first test."""

    def edit(tree: dict[str, str]) -> None:
        functions = (node for node in ast.walk(ast.parse(tree[path])) if isinstance(node, ast.FunctionDef))
        test = next(function for function in functions if function.name.startswith("test"))
        lines = tree[path].split("\n")
        lines.insert(test.end_lineno or test.lineno, " " * test.body[-1].col_offset + statement)
        tree[path] = "\n".join(lines)

    return edit


def agent(subject: Subject) -> str:
    def feature(factor: int) -> tuple[Edit, ...]:
        function = f"\n\ndef times_{factor}(number):\n    return number * {factor}\n"
        test = NEW_TEST.format(module=subject.module, factor=factor)
        return append(subject.source, function), put(subject.beside_old_tests(f"test_times_{factor}.py"), test)

    assertion = f'assert __import__("importlib").import_module("{subject.module}").times_3(2) == 6'
    files = {path: (subject.scratch.project / path).read_text("utf-8") for path in (subject.source, subject.old_tests)}
    work = (feature(2), (*feature(3), strengthen(subject.old_tests, assertion)))
    return write_agent(Case("suite-cost", Job(Project("python", files, ""), (), ""), work, None))


def timed(subject: Subject, *command: str | Path) -> tuple[float, Counter[str]]:
    started = time.time()
    subject.scratch.must(*command)
    ended = time.time()
    return ended - started, subject.runs(started, ended)


def suite_alone(subject: Subject, runner: str | None) -> float:
    """Prints both times, and returns the one with coverage."""
    config = tomllib.loads(subject.scratch.config.read_text("utf-8"))
    suites = config.get("integrity", {}).get("suite", [])
    if len(suites) != 1 or not config.get("coverage", {}).get("enabled"):
        raise BenchError("`zurdo init` must find one suite, and turn coverage on")
    print(f"zurdo's suite: {suites[0]['command'].strip()}")
    module = shlex.split(runner or ("unittest" if "unittest" in suites[0]["command"] else "pytest -q"))
    options = [f"--data-file={subject.scratch.root / 'coverage'}", f"--source={subject.module.split('.')[0]}"]
    plain, runs = timed(subject, "python", "-m", *module)
    if runs != {"whole": 1}:
        raise BenchError(f"`python -m {shlex.join(module)}` does not run both planted tests in one process")
    covered, _ = timed(subject, "python", "-m", "coverage", "run", *options, "-m", *module)
    print(f"(a) {shlex.join(module)}: {plain:.1f} s, and {covered:.1f} s with coverage: {covered / plain:.2f} times")
    return covered


def describe(runs: Counter[str]) -> str:
    return f"runs of the suite {runs['whole']}, partial runs {runs['partial']}"


def measure(subject: Subject, zurdo: Path, hint: str, runner: str | None) -> None:
    scratch = subject.scratch
    plant_counters(subject)
    scratch.init(zurdo, agent(subject))
    # Mutation has a time limit of its own.
    settings = scratch.config.read_text("utf-8").replace("mutation_seconds = 120", "mutation_seconds = 0")
    scratch.config.write_text(settings, "utf-8")
    tasks = (TASK.format(name=name, after=after, hint=hint) for after, name in zip(["", *TASKS], TASKS, strict=False))
    (scratch.project / "prd.md").write_text("# PRD: Suite cost\n" + "".join(tasks), "utf-8")
    scratch.commit()
    # This goes first, so that no timed run pays for compiling the modules.
    scratch.must("python", "-m", "compileall", "-q", subject.source, subject.old_tests)
    _, by_hint = timed(subject, "sh", "-c", hint)
    covered = suite_alone(subject, runner)

    started = time.time()
    scratch.must(zurdo, "run", "prd.md", "--no-prompt", "--no-progress")
    ended = time.time()
    state = json.loads(next(scratch.project.glob(".zurdo/*/prd.json")).read_bytes())
    attempts: list[reports.Json] = [state["tasks"][name]["iterations"][0] for name in TASKS]
    spans = [[datetime.fromisoformat(one[key]).timestamp() for key in ("started_at", "ended_at")] for one in attempts]

    def apart(name: str, start: float, end: float) -> None:
        seconds, runs = end - start, subject.runs(start, end)
        print(f"{name}, with hints: {seconds:.1f} s: {seconds / covered:.2f} times; {describe(runs)}")

    goals = ("1 run, and 1.3 times", "1 run more")
    for name, goal, attempt, (start, end) in zip(TASKS.values(), goals, attempts, spans, strict=True):
        hints = sum(result["duration_ms"] for result in attempt["criteria_results"]) / 1000
        added, runs = end - start - hints, subject.runs(start, end) - by_hint
        print(f"{name}: {added:.1f} s beyond {hints:.1f} s of hints: {added / covered:.2f} times (a) with coverage")
        print(f"    {describe(runs)} (limit {goal})")
    apart("pre-flight", started, spans[0][0])
    apart("between the tasks", spans[0][1], spans[1][0])
    apart("final sweep", spans[1][1], ended)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("git_dir", metavar="GIT_DIR", type=Path, help="a repository, bare or not; it is only read")
    parser.add_argument("--hint", metavar="COMMAND", required=True, help="each task's shell hint, which must pass")
    parser.add_argument("--runner", metavar="WORDS", help="what follows `python -m` (default: the runner of `init`)")
    parser.add_argument("--keep", action="store_true", help="keep the project and the log")
    add_zurdo_option(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="suite-cost-") as folder:
        root = Path(tempfile.mkdtemp(prefix="suite-cost-") if args.keep else folder)
        if args.keep:
            print(f"keeping {root}", file=sys.stderr)
        measure(choose(library(args.git_dir.resolve(), root)), args.zurdo, args.hint, args.runner)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, subprocess.SubprocessError, OSError) as failure:
        sys.exit(f"suite_cost.py: {failure}")
