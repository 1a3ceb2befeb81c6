"""A loader and a result for unittest that write the journal, and a program that uses them."""

from __future__ import annotations

import argparse
import os
import re
import sys
import unittest
from pathlib import Path
from typing import Any

import zurdo_journal as journal

PROJECT = os.path.join(os.getcwd(), "")
# unittest's name for a class or module whose set-up failed, such as `setUpClass (tests.TestA)`.
FIXTURE = re.compile(r"\w+(Class|Module) \((.*)\)")


class Loader(unittest.TestLoader):
    # This is the only step of discovery that knows the path of what it imports.
    def _find_test_path(self, full_path: str, *args: Any, **options: Any) -> tuple[Any, bool]:
        if full_path in journal.LEFT_OUT:
            return None, False
        journal.inside(full_path)
        errors = len(self.errors)
        find = super()._find_test_path  # type: ignore[misc]
        tests, should_recurse = find(full_path, *args, **options)
        journal.inside("")
        kinds = [type(test).__name__ for test in tests or []]
        if kinds == ["_FailedTest"] and len(self.errors) > errors:
            output = str(self.errors[-1])
            lines = re.findall(r"(?m)^[\w.]+(?:: .*)?$", output)
            journal.unloaded(Path(full_path), (lines or [output])[-1], output)
            return None, False
        if kinds == ["ModuleSkipped"]:
            journal.result(full_path, "", "skipped")
            return None, False
        return tests, should_recurse


def file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or module


def place(test: Any) -> tuple[str, str]:
    """Return a test's file, and its name in that file."""
    test = getattr(test, "test_case", test)
    fixture = FIXTURE.fullmatch(test.id())
    if fixture and fixture[1] == "Module":
        return file_of(fixture[2]), ""
    if fixture:
        module, _, name = fixture[2].rpartition(".")
        return file_of(module), name
    kind = type(test)
    # A doctest is of one of the library's own classes.
    if not file_of(kind.__module__).startswith(PROJECT):
        return kind.__name__, test.id()
    return file_of(kind.__module__), f"{kind.__qualname__}::{test._testMethodName}"


class Result(unittest.TextTestResult):
    def startTest(self, test: Any) -> None:
        journal.inside(place(test)[0])
        super().startTest(test)

    def stopTestRun(self) -> None:
        super().stopTestRun()
        # unittest also calls this while an exception such as SystemExit ends the run.
        if sys.exc_info()[0] is None:
            journal.end()

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        journal.result(*place(test), "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        is_subtest = hasattr(test, "test_case")
        journal.result(*place(test), "passed" if is_subtest else "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        journal.result(*place(test), "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        journal.result(*place(test), "failed", "it was expected to fail, and passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self.record(test, err[1], self.failures[-1][1])

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self.record(test, err[1], self.errors[-1][1])

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err is not None:
            is_failure = issubclass(err[0], test.failureException)
            self.record(test, err[1], (self.failures if is_failure else self.errors)[-1][1])

    def record(self, test: Any, error: BaseException, output: str) -> None:
        outcome = "failed" if isinstance(test, unittest.TestCase) else "unloaded"
        journal.result(*place(test), outcome, journal.describe(error), output)


def default_folders() -> list[str]:
    """Discovery does not enter a folder that is no package, so it starts in those too."""
    folders = ["."]
    for name in ("tests", "test", "src"):
        if Path(name).is_dir() and not Path(name, "__init__.py").exists():
            folders.append(name)
    return folders


def main() -> None:
    parser = argparse.ArgumentParser(prog="unittest")
    parser.add_argument("-s", "--start-directory", action="append")
    parser.add_argument("-p", "--pattern", default="test*.py")
    parser.add_argument("-t", "--top-level-directory")
    options = parser.parse_args()
    suite = unittest.TestSuite()
    for folder in options.start_directory or default_folders():
        suite.addTest(Loader().discover(folder, options.pattern, options.top_level_directory))
        result_class: Any = Result
    unittest.TextTestRunner(resultclass=result_class).run(suite)


if __name__ == "__main__":
    main()
