"""Run a Python project's tests, and write each one's outcome as JUnit XML.

usage: run.py [--lcov FILE] pytest REPORT [ARG]...
       run.py [--lcov FILE] unittest REPORT [-s FOLDER]... [-p PATTERN] [-t FOLDER]
       run.py [--lcov FILE] django REPORT MANAGE_PY [ARG]...

If a test file ends the process, it is reported as failed and the tests run again without it.
zurdo writes this file again before each use, so edits to it are lost.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import zurdo_coverage

HERE = Path(__file__).resolve().parent
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
COLOUR = re.compile("\x1b\\[[0-9;]*m")

if TYPE_CHECKING:
    Event = dict[str, Any]  # One line of the journal, as zurdo_journal.py writes it.


def command(runner: str, args: list[str], scratch: Path) -> tuple[list[str], Path]:
    """Return the arguments for Python, and the folder to start in."""
    if runner == "pytest":
        ours = ["-p", "zurdo_pytest", "-o", f"cache_dir={scratch / 'cache'}"]
        keep_going = ["--continue-on-collection-errors", "--maxfail=0"]
        return ["-m", "pytest", *ours, *keep_going, *args], Path.cwd()
    if runner == "unittest":
        return ["-m", "zurdo_unittest", *args], Path.cwd()
    manage = Path(args[0] if args else "manage.py").absolute()
    ours = ["--noinput", "--testrunner=zurdo_django.Runner"]
    return [str(manage), "test", *ours, *args[1:]], manage.parent


def run_once(
    runner: str, args: list[str], environment: dict[str, str], left_out: list[str]
) -> tuple[list[Event], int]:
    """Return what the runner wrote in its journal, and its exit code."""
    with tempfile.TemporaryDirectory(prefix="zurdo-") as scratch:
        journal = Path(scratch, "journal")
        journal.touch()
        words, folder = command(runner, args, Path(scratch))
        ours = {"ZURDO_JOURNAL": str(journal), "ZURDO_LEFT_OUT": json.dumps(left_out)}
        code = subprocess.call([sys.executable, *words], cwd=folder, env={**environment, **ours})
        # A last line with no line break was torn.
        lines = journal.read_text("utf-8").split("\n")[:-1]
    return [json.loads(line) for line in lines], code


def run(runner: str, args: list[str], environment: dict[str, str]) -> list[Event] | None:
    """Return the result of each test, or None if the runner did not get as far as the tests."""
    deaths: dict[str, Event] = {}
    while True:
        events, code = run_once(runner, args, environment, list(deaths))
        if any("end" in event for event in events):
            return [event for event in events if "outcome" in event] + list(deaths.values())
        places = [event["inside"] for event in events if "inside" in event]
        if not places or not places[-1] or places[-1] in deaths:
            return None
        message = f"the test process ended inside this file, with exit code {code}"
        deaths[places[-1]] = {"file": places[-1], "outcome": "unloaded", "message": message}


def clean(text: Any) -> str:
    return NOT_IN_XML.sub("?", COLOUR.sub("", str(text)))


def write_report(results: list[Event], report: Path) -> None:
    suite = ElementTree.Element("testsuite")
    for result in results:
        names = {"classname": clean(result["file"]), "name": clean(result.get("name", ""))}
        case = ElementTree.SubElement(suite, "testcase", names)
        if result["outcome"] == "skipped":
            ElementTree.SubElement(case, "skipped")
        elif result["outcome"] != "passed":
            kind = "load" if result["outcome"] == "unloaded" else "test"
            details = {"type": kind, "message": clean(result["message"])}
            failure = ElementTree.SubElement(case, "failure", details)
            failure.text = clean(result.get("output", ""))
    report.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(suite).write(report, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a project's tests for zurdo.")
    parser.add_argument("--lcov", type=Path, help="also measure coverage, into this file")
    parser.add_argument("runner", choices=["pytest", "unittest", "django"])
    parser.add_argument("report", type=Path)
    parser.add_argument("args", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    options.report.unlink(missing_ok=True)

    search_path = [str(Path("src").absolute())] if Path("src").is_dir() else []
    search_path += filter(None, [os.environ.get("PYTHONPATH"), str(HERE)])
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryDirectory(prefix="zurdo-") as data:
        if options.lcov:
            options.lcov.unlink(missing_ok=True)
            search_path.insert(0, str(HERE / "startup"))
            environment["COVERAGE_PROCESS_START"] = zurdo_coverage.write_settings(Path(data))
        environment["PYTHONPATH"] = os.pathsep.join(search_path)
        results = run(options.runner, options.args, environment)
        if results is None:
            return 1
        write_report(results, options.report)
        if options.lcov:
            zurdo_coverage.write_lcov(Path(data), options.lcov)
    return 0


if __name__ == "__main__":
    sys.exit(main())
