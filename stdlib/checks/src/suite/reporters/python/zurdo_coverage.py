"""Measure the tests, and each Python process that they start, with the project's coverage.py."""

from __future__ import annotations

import configparser
import contextlib
import os
from pathlib import Path

# These settings of the project bear on measuring. The rest apply when the report is written.
KEPT = ("branch", "concurrency", "core", "patch", "plugins", "sigterm", "timid")


def write_settings(data: Path) -> str:
    """Write the project's settings in a form that holds in any folder, and return their path."""
    # Only a run that measures needs coverage.py to be installed.
    import coverage

    config = coverage.Coverage(data_file=None).config
    run = {name: getattr(config, name) for name in KEPT if getattr(config, name, None)}
    if hasattr(config, "patch"):
        # A process that multiprocessing forks ends in os._exit. Other processes inherit these
        # settings without the patch for subprocesses.
        run["patch"] = sorted({*config.patch, "_exit"} - {"subprocess"})
    omit = [it if it.startswith(("*", "?")) else os.path.abspath(it) for it in config.run_omit]
    run["omit"] = [*omit, str(Path(__file__).resolve().parent / "*")]
    run["source"] = os.getcwd()
    run["data_file"] = data / "data"
    run["parallel"] = True

    sections = {"run": run}
    for plugin in config.plugins:
        sections[plugin] = dict(config.get_plugin_options(plugin))
    parser = configparser.RawConfigParser()
    for section, values in sections.items():
        parser[section] = {name: as_setting(value) for name, value in values.items()}
    path = data / "settings"
    with path.open("w", encoding="utf-8") as file:
        parser.write(file)
    return str(path)


def as_setting(value: object) -> str:
    text = "\n".join(value) if isinstance(value, list) else str(value)
    return text.replace("$", "$$")


def write_lcov(data: Path, lcov: Path) -> None:
    """Write the report under the project's own settings. It is empty if there is no code yet."""
    import coverage

    measured = coverage.Coverage(data_file=str(data / "data"))
    measured.set_option("run:relative_files", False)
    measured.set_option("run:parallel", False)
    measured.combine([str(data)])
    lcov.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(coverage.exceptions.NoDataError):
        measured.lcov_report(outfile=str(lcov), ignore_errors=True)
    lcov.touch()
