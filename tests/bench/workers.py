#!/usr/bin/env python3
"""Benchmarks of workers, on the hosts and the Slurm of `tests/real-tools/with-cluster.sh`.

Usage: with-cluster.sh workers.py [--zurdo PATH] [speed] [traffic]
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import runs

CLUSTER = os.environ.get("ZURDO_TEST_CLUSTER", "")
SRUN = ["env", f"SLURM_CONF={CLUSTER}/slurm.conf", "srun", "--unbuffered", "--export=PATH"]


def ssh(host: str) -> list[str]:
    return ["ssh", "-F", f"{CLUSTER}/ssh_config", host]


def add_worker(root: Path, zurdo: Path, name: str, launch: list[str], jobs: int) -> None:
    with (root / ".zurdo/config.toml").open("a") as config:
        config.write(f"[[worker]]\nname = '{name}'\nlaunch = {json.dumps(launch)}\njobs = {jobs}\nprogram = '{zurdo}'\n")


def speed(zurdo: Path, scratch: Path) -> None:
    def seconds(workers: list[tuple[str, list[str], int]]) -> float:
        root = Path(tempfile.mkdtemp(dir=scratch))
        runs.set_up(root, runs.file_tasks("a", 16), f"sleep 30; {runs.TOUCH}")
        for worker in workers:
            add_worker(root, zurdo, *worker)
        return runs.run(zurdo, root, "--jobs", "0" if workers else "1")[0]

    cases = {"ssh": [("one", ssh("one"), 4), ("two", ssh("two"), 4)], "Slurm": [("slurm", SRUN, 8)]}
    # The run with one job only sleeps, so the others go meanwhile.
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(seconds, [])
        times = {name: seconds(workers) for name, workers in cases.items()}
    alone = pending.result()
    for name, own in times.items():
        print(f"speed: {name}: {own:.1f} s on eight jobs, {alone:.1f} s with one: {alone / own:.2f} times (at least 6.5)")


def traffic(zurdo: Path, scratch: Path) -> None:
    root, sent, received = runs.large_repository(scratch / "large"), scratch / "sent", scratch / "received"
    tasks = runs.file_tasks("a", 1) + runs.file_tasks("b", 1).replace("[]", "[task-a-0]")
    runs.set_up(root, tasks, runs.TOUCH)
    add_worker(root, zurdo, "one", ["sh", "-c", f'tee {sent} | "$@" | tee {received}', "-", *ssh("one")], 1)
    runs.run(zurdo, root, "--jobs", "0")
    down, up = sent.read_bytes(), received.read_bytes()
    second = down.rindex(b"Z ", 0, down.rindex(b'{"Task":'))
    print(f"traffic: {second:,} bytes to the worker for its first task, and {len(down) - second:,} for its second")
    print(f"traffic: {len(up):,} bytes back for both")


def main() -> None:
    benchmarks = {"speed": speed, "traffic": traffic}
    parser = argparse.ArgumentParser(description=__doc__)
    runs.add_zurdo_option(parser)
    parser.add_argument("names", nargs="*", metavar="|".join(benchmarks))
    arguments = parser.parse_args()
    if not CLUSTER:
        parser.error("run this under tests/real-tools/with-cluster.sh")
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in arguments.names or benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            benchmarks[name](arguments.zurdo, Path(scratch))


if __name__ == "__main__":
    main()
