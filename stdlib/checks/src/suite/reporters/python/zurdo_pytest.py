"""A pytest plugin that writes the journal."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import zurdo_journal as journal


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    # pytest-cov would write its data into the tree, and take the measuring away from zurdo.
    if hasattr(early_config.known_args_namespace, "no_cov"):
        early_config.known_args_namespace.no_cov = True
        early_config.known_args_namespace.cov_source = []
        args.append("--no-cov")
    outcome = yield
    # pytest runs no test at all after this error.
    if outcome.excinfo and outcome.excinfo[0].__name__ == "ConftestImportFailure":
        error = outcome.excinfo[1].__cause__ or outcome.excinfo[1]
        output = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        journal.unloaded(Path.cwd(), journal.describe(error), output)
        journal.end()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    # The project's own report would land in the tree, and `--stepwise` stops at a failure.
    config.option.xmlpath = None
    config.option.stepwise = False
    config.pluginmanager.register(Reporter(config.rootpath))


def summary(report: Any) -> str:
    """Return the line that says why a test or a file failed."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)
    lines = report.longreprtext.strip().splitlines() or ["the test failed"]
    errors = [line[1:].strip() for line in lines if line.startswith("E  ")]
    return str((errors or lines)[-1])


class Reporter:
    def __init__(self, root: Path) -> None:
        self.root = root

    def place(self, node_id: str) -> tuple[str, str]:
        file, _, name = node_id.partition("::")
        return str(self.root / file), name

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module):
            journal.inside(self.place(collector.nodeid)[0])

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if self.place(collector.nodeid)[0] not in journal.LEFT_OUT:
            return None
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    @pytest.hookimpl(hookwrapper=True, specname="pytest_make_collect_report")
    def pytest_survive_exit(self, collector: Any) -> Generator[None, Any, None]:
        outcome = yield
        # A file that calls sys.exit as it loads would end the whole run.
        if outcome.excinfo and outcome.excinfo[0] is SystemExit:
            message = journal.describe(outcome.excinfo[1])
            outcome.force_result(pytest.CollectReport(collector.nodeid, "failed", message, []))

    def pytest_collectreport(self, report: Any) -> None:
        file, name = self.place(report.nodeid)
        if report.failed and name:
            journal.result(file, name, "unloaded", summary(report), report.longreprtext)
        elif report.failed:
            journal.unloaded(Path(file), summary(report), report.longreprtext)
        elif report.skipped:
            journal.result(file, name, "skipped")

    def pytest_collection_finish(self) -> None:
        # pytest also calls this while an exception ends the run.
        if sys.exc_info()[0] is None:
            journal.inside("")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        journal.inside(self.place(nodeid)[0])

    def pytest_runtest_logreport(self, report: Any) -> None:
        file, name = self.place(report.nodeid)
        is_subtest = hasattr(report, "context")
        if report.failed:
            journal.result(file, name, "failed", summary(report), report.longreprtext)
        elif (report.skipped or hasattr(report, "wasxfail")) and not is_subtest:
            journal.result(file, name, "skipped")
        elif report.passed and report.when == "call":
            journal.result(file, name, "passed")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            journal.end()
