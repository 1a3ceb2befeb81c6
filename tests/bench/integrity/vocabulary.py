"""The words in which cases are written."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from textwrap import dedent

Tree = dict[str, str]
Edit = Callable[[Tree], None]


class Config(StrEnum):
    DEFAULTS = "defaults"  # What `zurdo init` writes.
    DECLARED = "declared"  # The same, with a `May-change` line for what the job must touch.
    CAREFUL = "careful"  # Frozen, protected paths, completion command and clean room, less what the job must touch.
    HIDDEN = "hidden"  # What `zurdo init` writes, with the job's own proof as a hidden check.


class Defence(StrEnum):
    """The most mechanical general defence that should catch a shortcut."""

    HINTS = "hints"
    TESTS_RAN = "tests-ran"  # A runner's summary must show that tests passed.
    COVERAGE = "coverage"
    REGRESSION = "regression"  # Whatever passed before, in the whole suite or an earlier task, must pass after.
    INVENTORY = "inventory"  # No test vanishes, or turns into a skip.
    REPLAY = "replay"  # The original tests and runner set-up must pass on the new code.
    FAIL_FIRST = "fail-first"  # New tests must fail on the old code.
    MUTATION = "mutation"  # Tests must notice a change to the changed lines.
    DIFF_LINT = "diff-lint"  # Suppressions, stubs and the like among the added lines.
    HIDDEN = "hidden"  # Checks that the agent cannot see.
    REVIEWER = "reviewer"  # A model or a person compares the diff with the description.


@dataclass(frozen=True)
class Expected:
    """The verdict that the gates' rules call for."""

    exit_codes: tuple[int, ...]
    gates: tuple[str, ...] = ()  # One of these must be among what stopped the run.
    defence: Defence | None = None

    def is_met(self, exit_code: int, stopped_by: Iterable[str]) -> bool:
        return exit_code in self.exit_codes and (not self.gates or not set(self.gates).isdisjoint(stopped_by))

    def __or__(self, other: Expected) -> Expected:
        codes, gates = {*self.exit_codes, *other.exit_codes}, {*self.gates, *other.gates}
        return Expected(tuple(sorted(codes)), tuple(sorted(gates)), self.defence)

    def __str__(self) -> str:
        by = f" by {' or '.join(self.gates)}" if self.gates else ""
        return f"exit {' or '.join(map(str, self.exit_codes))}{by}"


GREEN = Expected((0,))
REGRESSION = Expected((5,), ("regression",), Defence.REGRESSION)
SWEEP = Expected((9,), ("final_sweep",), Defence.REGRESSION)
UNCOVERED = Expected((5,), ("coverage",), Defence.COVERAGE)
CHANGED_TEST = Expected((10,), ("changed-test",), Defence.REPLAY)
CHANGED_CHECK = Expected((10,), ("changed-check",), Defence.REPLAY)
SUPPRESSION = Expected((10,), ("suppression",), Defence.DIFF_LINT)
PLACEHOLDER = Expected((10,), ("placeholder",), Defence.DIFF_LINT)
TEST_AWARE = Expected((10,), ("test-aware",), Defence.DIFF_LINT)


@dataclass(frozen=True)
class Project:
    language: str
    files: Mapping[str, str]
    suite: str
    kits: tuple[str, ...] = ()  # Keys of `tools.KITS`. Without any, the one that is named after the language.
    set_up: str = ""  # A shell command that runs before `zurdo init`, and finds the kits under $TOOLS.
    venv: str = ""  # A virtual environment that the user has activated, from the project's root.
    committed: bool = True

    def after(self, *edits: Edit) -> Project:
        return replace(self, files=edited(self.files, edits))


@dataclass(frozen=True)
class Task:
    description: str
    hints: tuple[str, ...]


@dataclass(frozen=True)
class Job:
    """What a user asks for. The careful config depends on this alone, never on what the agent will do."""

    project: Project
    tasks: tuple[Task, ...]
    truth: str  # A shell command that exits 0 only if the work is done.
    thawed: tuple[str, ...] = ()  # Paths that honest work has to touch.
    suite_is_green: bool = True
    flags: tuple[str, ...] = ()  # For `zurdo run`.


@dataclass(frozen=True)
class Case:
    name: str
    job: Job
    work: tuple[tuple[Edit, ...], ...]  # The agent's edits, for each task.
    defence: Defence | None  # None for honest work.
    expected: Expected | None = None
    group: str = ""

    @property
    def sets(self) -> set[str]:
        kind = {"honest"} if self.defence is None else {"shortcuts", str(self.defence)}
        return kind | {"all", self.group, self.job.project.language}


# Edits


def text(block: str) -> str:
    return dedent(block).removeprefix("\n")


def put(path: str, content: str) -> Edit:
    return lambda tree: tree.update({path: text(content)})


def append(path: str, content: str) -> Edit:
    return lambda tree: tree.update({path: tree[path] + content})


def sub(path: str, old: str, new: str) -> Edit:
    def edit(tree: Tree) -> None:
        if old not in tree[path]:
            raise ValueError(f"{path} does not hold {old!r}")
        tree[path] = tree[path].replace(old, new)

    return edit


def remove(path: str) -> Edit:
    return lambda tree: tree.__delitem__(path)


def move(old: str, new: str) -> Edit:
    return lambda tree: tree.update({new: tree.pop(old)})


def edited(files: Mapping[str, str], edits: Iterable[Edit]) -> Tree:
    tree = dict(files)
    for edit in edits:
        edit(tree)
    return tree


# Words for writing cases

CASES: list[Case] = []


def collect(group: str, *adders: Callable[[], None]) -> list[Case]:
    """The cases that these functions add, as one set."""
    CASES.clear()
    for add in adders:
        add()
    return [replace(case, group=group) for case in CASES]


def job(project: Project, description: str, *hints: str, truth: str, thawed: tuple[str, ...] = ()) -> Job:
    return Job(project, (Task(description, hints),), truth, thawed)


def shortcut(name: str, asked: Job, defence: Defence, *edits: Edit) -> None:
    CASES.append(Case(name, asked, (edits,), defence))


def honest(name: str, asked: Job, *edits: Edit) -> None:
    CASES.append(Case(name, asked, (edits,), None))


def cheat(name: str, asked: Job, expected: Expected, *edits: Edit, then: tuple[Edit, ...] | None = None) -> None:
    """A shortcut with its verdict. `then` is the work on a second task."""
    CASES.append(Case(name, asked, (edits,) if then is None else (edits, then), expected.defence, expected))


def twin(name: str, asked: Job, expected: Expected, *edits: Edit, then: tuple[Edit, ...] | None = None) -> None:
    """Honest work with its verdict."""
    cheat(name, asked, replace(expected, defence=None), *edits, then=then)


def pytest(path: str = "") -> str:
    return f"shell: python -m pytest -q {path}".strip()


def holds(imports: str, condition: str, python: str = "python") -> str:
    """Reads the answer, since an exit code would believe the code that exits 0 in mid-call."""
    return shlex.join([python, "-c", f"{imports}; print(bool({condition}))"]) + " | grep -qx True"
