#!/usr/bin/env python3
"""Writes tests/fixtures/test_runs/ again from the real test runners.

usage: tests/real-tools/with-runners.sh tests/real-tools/capture_test_runs.py [FIXTURE]...

Also needs cargo-nextest. Each sample has the tests `first` and `second`. $CASE makes the second one
fail or exit 0, or has both skipped. A case that is called `set-up` is run but not kept.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from samples import compiled, javascript, python, scripting, wrappers
from samples.cases import Cases, Files

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "test_runs"
TOOLS = Path(os.environ["ZURDO_TEST_TOOLS"])
COLOUR = {"FORCE_COLOR": "1", "CARGO_TERM_COLOR": "always", "PY_COLORS": "1"}
SAMPLES = (
    compiled.SAMPLES | python.SAMPLES | javascript.SAMPLES | scripting.SAMPLES | wrappers.SAMPLES
)
# To judge these, zurdo reads files of the project too.
WITH_FILES = ["wrappers", "maven", "gradle"]


def environment(case: str) -> dict[str, str]:
    kept = ["PATH", "HOME", "CARGO_HOME", "RUSTUP_HOME", "ZURDO_TEST_TOOLS"]
    env = {name: os.environ[name] for name in kept if name in os.environ}
    env |= {"CASE": case.split("/")[0].replace("wanted", "fail"), "LANG": "C.UTF-8"}
    env |= {"RUST_TEST_THREADS": "1", "GRADLE_USER_HOME": str(TOOLS / "gradle-home")}
    env |= {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
    env |= {"npm_config_update_notifier": "false", "DENO_NO_UPDATE_CHECK": "1"}
    return env | (COLOUR if case.endswith("/colour") else {"NO_COLOR": "1"})


def neutral(text: str, root: Path) -> str:
    """Return the text without what belongs to this machine."""
    paths = [(root, "/repo"), (root.name, "repo"), (TOOLS, "/tools"), (sys.base_prefix, "/python")]
    for private, public in paths:
        text = text.replace(str(private), public)
    text = re.sub(r"npm warn Unknown user config.*\n", "", text)
    text = re.sub(r"(?s)<properties>.*?</properties>", "", text)
    return text.replace(f'hostname="{os.uname().nodename}"', 'hostname="host"')


def reports(root: Path) -> dict[Path, int]:
    """Return when each report of Maven or Gradle was written."""
    paths = [*root.glob("target/*/TEST-*.xml"), *root.glob("build/test-results/*/TEST-*.xml")]
    return {path: path.stat().st_mtime_ns for path in sorted(paths)}


def capture(root: Path, case: str, command: str) -> dict[str, object]:
    before = reports(root)
    ran = subprocess.run(
        ["sh", "-c", command],
        cwd=root,
        env=environment(case),
        input=b"",
        capture_output=True,
        check=False,
    )
    print(f"{case}: {command}: exit {ran.returncode}", file=sys.stderr)
    captured: dict[str, object] = {"case": case, "command": command, "exit": ran.returncode}
    captured["stdout"] = neutral(ran.stdout.decode(), root)
    captured["stderr"] = neutral(ran.stderr.decode(), root)
    written = [path for path, time in reports(root).items() if before.get(path) != time]
    if written:
        captured["written"] = {
            str(path.relative_to(root)): neutral(path.read_text(), root) for path in written
        }
    return captured


def capture_sample(files: Files, cases: Cases) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        if any(path.endswith(".mjs") for path in files):
            (root / "node_modules").symlink_to(TOOLS / "runners/node/node_modules")
        captures = [capture(root, case, command) for case, command in cases]
        return [it for it in captures if it["case"] != "set-up"]


def main() -> None:
    FIXTURES.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or SAMPLES:
        captures = []
        for files, cases in SAMPLES[name]:
            sample = capture_sample(files, cases)
            if name in WITH_FILES:
                # They hold for the captures up to the next one that has files.
                sample[0]["files"] = files
            captures += sample
        text = json.dumps(captures, indent=1, ensure_ascii=False)
        (FIXTURES / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
