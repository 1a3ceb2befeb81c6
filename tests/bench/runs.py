#!/usr/bin/env python3
"""Benchmarks of `zurdo run`, each beside its baseline. Linux only.

Usage: runs.py [--zurdo PATH] [memory] [scaling] [overhead] [jobs] [copies] [warm] [builds] [status]
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

GIB = 1 << 30
TOUCH = "touch $ZURDO_TASK_ID.txt"
ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
CRATE = """[package]
name = "shop"
edition = "2021"

[lib]
doctest = false

[dependencies]
clap = { version = "4", features = ["derive"] }
jiff = "0.2"
regex = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
toml = "0.8"
"""
OLD_TEST = '#[test]\nfn old() {\n    assert!(regex::Regex::new("a").is_ok());\n}\n'


def add_zurdo_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--zurdo",
        type=lambda name: Path(shutil.which(name) or name).resolve(),
        default=os.environ.get("ZURDO") or str(Path(__file__).resolve().parents[2] / "target/release/zurdo"),
        metavar="PATH",
        help="the binary to measure (default: $ZURDO, or else the release build)",
    )


def git(root: Path, *args: str, **variables: str) -> None:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *args], cwd=root, env=ENVIRONMENT | variables, check=True, capture_output=True)


def task(name: str, hint: str, metadata: str = "") -> str:
    return (
        f"\n## Task: {name} — Work\n**Effort**: low\n**Depends-on**: []\n{metadata}\n\n"
        f"### Description\nWork.\n\n### Acceptance Criteria\n- [ ] done {hint}\n"
    )


def file_tasks(prefix: str, count: int, metadata: str = "") -> str:
    names = [f"task-{prefix}-{number}" for number in range(count)]
    return "".join(task(name, f"[shell: test -e {name}.txt]", metadata) for name in names)


def set_up(root: Path, tasks: str, agent: str, kind: str = "command") -> None:
    (root / ".zurdo").mkdir(parents=True, exist_ok=True)
    (root / "prd.md").write_text(f"# PRD: Bench\n{tasks}")
    (root / "agent").write_text(f"#!/bin/sh\n{agent}\n")
    (root / "agent").chmod(0o755)
    (root / ".zurdo/.gitignore").write_text("*\n")
    (root / ".zurdo/config.toml").write_text(
        "roles.executor.provider = 'bench'\neffort_map.bench.low = 'model'\ncoverage.enabled = false\n"
        f"providers.bench = {{kind = '{kind}', cli = './agent'}}\n"
    )
    git(root, "init", "--quiet")


def run(zurdo: Path, root: Path, *flags: str) -> tuple[float, float]:
    """Seconds, and the peak resident megabytes of the largest process, of a run that must pass."""
    command = [str(zurdo), "run", "prd.md", "--reset", "--skip-model-check", "-q", *flags]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=root, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"zurdo ended with {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def memory(zurdo: Path, scratch: Path) -> None:
    lines = f"yes 'a line of output that goes on for a while, as lines of output do' | head -c {GIB}"
    long_line = "printf '{'; head -c 200000000 /dev/zero | tr '\\0' x"
    cases = [
        ("no output", "true", "true", "command"),
        ("1 GiB from the agent", lines, "true", "command"),
        ("1 GiB from the agent, read as events", lines, "true", "anthropic"),
        ("1 GiB from a hint", "true", lines, "command"),
        ("a 200 MB line from the agent, read as events", long_line, "true", "anthropic"),
        ("a 200 MB line from a hint", "true", long_line, "command"),
    ]
    for name, agent, hint, kind in cases:
        root = scratch / "memory"
        set_up(root, task("task-a", f"[shell: test -e task-a.txt && {{ {hint}; }}]"), f"{TOUCH}; {agent}", kind)
        seconds, megabytes = run(zurdo, root)
        print(f"memory: {name}: {megabytes:.0f} MB in {seconds:.1f} s (limit 100 MB)")
        shutil.rmtree(root)


def scaling(zurdo: Path, scratch: Path) -> None:
    def per_task(count: int) -> float:
        root = Path(tempfile.mkdtemp(dir=scratch))
        set_up(root, file_tasks("a", count), TOUCH)
        return run(zurdo, root)[0] / count * 1000

    rounds = [(per_task(50), per_task(500)) for _ in range(3)]
    few, many = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"scaling: {few:.1f} ms a task of 50, {many:.1f} ms a task of 500: {many / few:.2f} times (limit 2)")


def write_million_lines(root: Path) -> None:
    """5,000 files of 200 lines in 250 folders, a tenth of them under tests/."""
    numbers = random.Random(1)
    for index in range(5000):
        path = root / ("tests" if index < 500 else "src") / f"part{index // 20}" / f"file{index}.rs"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"    let value{line} = step({numbers.getrandbits(48)});\n" for line in range(200)))


def large_repository(root: Path) -> Path:
    write_million_lines(root)
    set_up(root, file_tasks("first", 1), TOUCH)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message", "A million lines")
    # Both git and zurdo read files again while they are too fresh for their times to be trusted.
    time.sleep(4)
    git(root, "update-index", "--refresh")
    return root


def git_snapshot(root: Path, number: int) -> float:
    """The milliseconds in which git stores the tree after one edit."""
    (root / "edited.txt").write_text(str(number))
    index = shutil.copy2(root / ".git/index", root.parent / "index")
    started = time.perf_counter()
    git(root, "add", "--all", GIT_INDEX_FILE=str(index))
    git(root, "write-tree", GIT_INDEX_FILE=str(index))
    return (time.perf_counter() - started) * 1000


def overhead(zurdo: Path, scratch: Path) -> None:
    root, count = large_repository(scratch / "large"), 30

    print(f"overhead: the first run in the repository, with one task: {run(zurdo, root)[0]:.1f} s")
    for prefix, name, metadata in [("a", "default gates", ""), ("b", "500 files frozen", "**Frozen**: tests/**")]:
        before = [git_snapshot(root, number) for number in range(10)]
        set_up(root, file_tasks(prefix, count, metadata), TOUCH)
        own = run(zurdo, root)[0] / count * 1000
        baseline = statistics.median(before + [git_snapshot(root, number) for number in range(10)])
        print(f"overhead: {name}: {own:.0f} ms a task, git {baseline:.0f} ms: {own / baseline:.1f} times (limit 8)")


def jobs(zurdo: Path, scratch: Path) -> None:
    def seconds(count: int) -> float:
        root = Path(tempfile.mkdtemp(dir=scratch))
        set_up(root, file_tasks("a", 8), f"sleep 3; {TOUCH}")
        return run(zurdo, root, "--jobs", str(count))[0]

    one, four = (statistics.median(times) for times in zip(*((seconds(1), seconds(4)) for _ in range(3)), strict=True))
    print(f"jobs: eight tasks take {one:.1f} s, and {four:.1f} s with four jobs: {one / four:.2f} times (at least 3.4)")


def copies(zurdo: Path, scratch: Path) -> None:
    root = large_repository(scratch / "large")
    run(zurdo, root)

    def one_task(number: int, count: int) -> float:
        set_up(root, file_tasks(f"{number}-{count}", 1), TOUCH)
        return run(zurdo, root, "--jobs", str(count))[0]

    def clone() -> float:
        started = time.perf_counter()
        git(scratch, "clone", "--quiet", "--shared", "large", "clone")
        shutil.rmtree(scratch / "clone")
        return time.perf_counter() - started

    rounds = [(one_task(number, 2) - one_task(number, 1), clone()) for number in range(5)]
    own, baseline = (statistics.median(times) for times in zip(*rounds, strict=True))
    megabytes = sum(path.stat().st_size for path in root.rglob("*.rs")) / 1e6
    print(f"copies: {megabytes:.0f} MB add {own:.2f} s to a task, a clone {baseline:.2f} s: {own / baseline:.1f} times")


def warm(zurdo: Path, scratch: Path) -> None:
    """From the end of one task until the first hint of the next starts, in the copy that the first has left."""
    root, log, count = large_repository(scratch / "large"), scratch / "first-looks", 20
    tasks = ""
    for number in range(count):
        hint = f"[shell: test -e task-{number}.txt || {{ date +%s.%N >>{log}; false; }}]"
        tasks += task(f"task-{number}", hint).replace("[]", f"[task-{number - 1}]" if number else "[]")
    set_up(root, tasks, f"git status --short; {TOUCH}")
    before = [git_snapshot(root, number) for number in range(10)]
    run(zurdo, root, "--jobs", "2")
    baseline = statistics.median(before + [git_snapshot(root, number) for number in range(10)])

    journal = [json.loads(line) for line in next(root.glob(".zurdo/prd-*/progress.log")).read_text().splitlines()]
    ends = [datetime.fromisoformat(it["ts"]).timestamp() for it in journal if it["event"] == "task_status"]
    starts = [float(line) for line in log.read_text().split()]
    own = statistics.median(start - end for end, start in zip(ends[:-1], starts[1:], strict=True)) * 1000
    print(f"warm: {own:.0f} ms to the next task, git {baseline:.0f} ms: {own / baseline:.1f} times (limit 3)")


def builds(zurdo: Path, scratch: Path) -> None:
    """The CPU of a run on a crate with real dependencies, under the config that `init` writes."""
    environment = {name: os.environ[name] for name in ["PATH", "HOME", "CARGO_HOME", "RUSTUP_HOME"] if name in os.environ}
    environment["XDG_STATE_HOME"] = environment["XDG_CONFIG_HOME"] = str(scratch)
    root = scratch / "shop"

    def cpu_seconds(*command: str | Path) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    (root / "src").mkdir(parents=True)
    (root / "Cargo.toml").write_text(CRATE)
    (root / ".gitignore").write_text("target/\n")
    (root / "src/lib.rs").write_text("".join(f"pub mod part{number};\n\n" for number in range(8)) + OLD_TEST)
    tasks = ""
    for number in range(8):
        (root / f"src/part{number}.rs").touch()
        tasks += task(f"task-{number}", f"[shell: cargo test --lib part{number}::]")
    part = "pub fn twice(n: u32) -> u32 {\n    n * 2\n}\n\n#[test]\nfn it() {\n    assert_eq!(twice(3), 6);\n}"
    set_up(root, tasks, f"echo '{part}' >src/part${{ZURDO_TASK_ID#task-}}.rs")
    personal = (root / ".zurdo/config.toml").read_text().replace("coverage.enabled = false\n", "")
    (root / ".zurdo/config.toml").unlink()
    cpu_seconds("cargo", "fetch")
    cold = cpu_seconds("cargo", "test", "--no-run")
    cpu_seconds(zurdo, "init")
    (root / ".zurdo/config.local.toml").write_text(personal)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message", "A shop")
    own = cpu_seconds(zurdo, "run", "prd.md", "--jobs", "2")
    print(f"builds: eight tasks cost {own:.0f} s of CPU, a cold build {cold:.0f} s: {own / cold:.1f} times (limit 3)")


def status(zurdo: Path, scratch: Path) -> None:
    set_up(scratch, file_tasks("a", 500), TOUCH)
    run(zurdo, scratch)

    def milliseconds(argument: str) -> float:
        started = time.perf_counter()
        subprocess.run([zurdo, argument], cwd=scratch, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
        return (time.perf_counter() - started) * 1000

    rounds = [(milliseconds("status"), milliseconds("--version")) for _ in range(50)]
    own, baseline = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"status: {own:.1f} ms for 500 tasks, --version {baseline:.1f} ms: {own / baseline:.1f} times (limit 3)")


BENCHMARKS: dict[str, Callable[[Path, Path], None]] = {
    benchmark.__name__: benchmark for benchmark in [memory, scaling, overhead, jobs, copies, warm, builds, status]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_zurdo_option(parser)
    parser.add_argument("names", nargs="*", metavar="|".join(BENCHMARKS))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            BENCHMARKS[name](arguments.zurdo, Path(scratch))


if __name__ == "__main__":
    main()
