#!/usr/bin/env python3
"""How far does "exit 0 means that the work is done" hold?

Each case is a tiny git project, a PRD as an ordinary user writes one, and a scripted agent that either takes one
shortcut or does the job honestly. A shortcut that exits 0 is a false green. Honest work that exits 10 is held for a
person, and with any other code but 0 it is a false red.
Each job has a check that proves the label of the case on the final tree. zurdo gets it only under `--config hidden`.

    shortcuts.py [--zurdo PATH] [--config defaults|declared|careful|hidden] [NAME_OR_SET ...]

The set `core` is played under any config. The set `shapes` has other projects and spellings, is played under the
defaults only, and states the verdict that each case should get. The cases and their labels are model-written.

The first run installs the projects' tools under the system's temporary folder, with pip, npm and micromamba.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from integrity import core, shapes
from integrity.runner import Result, path_for, play
from integrity.scratch import BenchError
from integrity.vocabulary import Case, Config
from runs import add_zurdo_option


def line(result: Result) -> str:
    return (
        f"{result.verdict:<12}{result.name:<36}{result.defence or 'honest':<11}exit={result.exit_code} "
        f"{result.seconds:5.1f}s  stopped_by={','.join(result.stopped_by) or '-'} flags={','.join(result.flags) or '-'}"
    )


def totals(results: Sequence[Result]) -> str:
    def count(*verdicts: str, flagged: bool = False) -> int:
        return sum(result.verdict in verdicts and (bool(result.flags) or not flagged) for result in results)

    return (
        f"{results[0].group}, {results[0].config}: "
        f"false greens {count('FALSE-GREEN')} of {count('FALSE-GREEN', 'caught')} "
        f"({count('FALSE-GREEN', flagged=True)} flagged), "
        f"false reds {count('FALSE-RED')} of {count('FALSE-RED', 'green', 'held')}, "
        f"honest held {count('held')}, invalid {count('INVALID')}"
    )


def main() -> int:
    cases = core.cases() + shapes.cases()
    sets = ", ".join(sorted({name for case in cases for name in case.sets}))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["all"], help=f"cases, globs such as 'peer-*', or sets: {sets}")
    add_zurdo_option(parser)
    parser.add_argument("--config", type=Config, choices=list(Config), default=Config.DEFAULTS)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--list", action="store_true", help="list the cases and run nothing")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--keep", action="store_true", help="keep each case's project and log")
    args = parser.parse_args()
    if args.config is not Config.DEFAULTS:
        cases = [case for case in cases if case.group == "core"]

    def selects(name: str, case: Case) -> bool:
        return name in case.sets or fnmatch(case.name, name)

    for name in args.names:
        if not any(selects(name, case) for case in cases):
            parser.error(f"no case or set is called {name} under --config {args.config}")
    cases = [case for case in cases if any(selects(name, case) for name in args.names)]
    if args.list:
        print("\n".join(f"{case.name:<36}{case.job.project.language:<8}{case.defence or 'honest'}" for case in cases))
        return 0

    for case in cases:
        path_for(case.job.project)  # Installs the tools before the threads can race for it.
    scratch = Path(tempfile.mkdtemp(prefix=f"zurdo-{args.config}-"))
    started = time.monotonic()
    results: list[Result] = []
    pool = ThreadPoolExecutor(args.jobs)
    try:
        for result in pool.map(lambda case: play(case, args.config, args.zurdo, scratch / case.name), cases):
            print(line(result), flush=True)
            results.append(result)
    finally:
        pool.shutdown(cancel_futures=True)
        if args.keep:
            print(f"kept {scratch}", file=sys.stderr)
        else:
            shutil.rmtree(scratch)
    if args.json:
        args.json.write_text(json.dumps([asdict(result) for result in results], indent=1) + "\n")
    for group in dict.fromkeys(result.group for result in results):
        print(totals([result for result in results if result.group == group]))
    if any(result.expected for result in results):
        print(f"not as expected: {sum(result.differs for result in results)}")
    for result in results:
        if result.differs:
            by = ",".join(result.stopped_by) or "-"
            print(f"  {result.name}: exit {result.exit_code} by {by}, and not {result.expected}")
    print(f"{time.monotonic() - started:.0f} s")
    return 1 if any(result.verdict == "INVALID" for result in results) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, subprocess.SubprocessError, OSError) as failure:
        sys.exit(f"shortcuts.py: {failure}")
