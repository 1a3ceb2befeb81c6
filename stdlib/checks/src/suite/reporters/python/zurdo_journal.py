"""Tell run.py what the tests do as they go, so that it knows even if this process dies."""

from __future__ import annotations

import json
import os
import traceback
from pathlib import Path

OUTPUT_LIMIT = 4000

# They are taken out of the environment, so that no process that a test starts writes here too.
_PATH = os.environ.pop("ZURDO_JOURNAL", os.devnull)
LEFT_OUT = frozenset(json.loads(os.environ.pop("ZURDO_LEFT_OUT", "[]")))

# These are bound now, since tests may replace them with mocks.
_DESCRIPTOR = os.open(_PATH, os.O_WRONLY | os.O_APPEND)
_OWNER = os.getpid()
_write_bytes, _getpid, _dumps = os.write, os.getpid, json.dumps


def _write(**event: object) -> None:
    if _getpid() == _OWNER:
        _write_bytes(_DESCRIPTOR, (_dumps(event) + "\n").encode())


def inside(file: str) -> None:
    """Say which test file is being loaded or run. An empty name means none."""
    _write(inside=file)


def result(file: str, name: str, outcome: str, message: str = "", output: str = "") -> None:
    """Record a test as passed, failed or skipped, or a file or class as unloaded."""
    message = message[:OUTPUT_LIMIT]
    _write(file=file, name=name, outcome=outcome, message=message, output=output[-OUTPUT_LIMIT:])


def unloaded(path: Path, message: str, output: str) -> None:
    """Record that a test file did not load, or that none of those in a folder did."""
    if path.is_file():
        result(str(path), "", "unloaded", message, output)
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if _may_hold_tests(Path(folder, name))]
        for name in names:
            if name.startswith("test") and name.endswith(".py") or name.endswith("_test.py"):
                result(os.path.join(folder, name), "", "unloaded", message, output)


def end() -> None:
    """Say that the runner has been through all the tests."""
    _write(end=True)


def describe(error: BaseException) -> str:
    """Return the line that names an exception in a traceback."""
    lines = traceback.format_exception_only(type(error), error)
    return next((line for line in lines if not line.startswith(" ")), lines[-1])


def _may_hold_tests(folder: Path) -> bool:
    is_foreign = folder.name in ("node_modules", "build") or (folder / "pyvenv.cfg").exists()
    return not is_foreign and not folder.name.startswith(".")
