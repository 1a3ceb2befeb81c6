"""A throwaway project in which zurdo runs with a scripted agent."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runs import git

TIMEOUT_SECONDS = 600
PROVIDER = """
[providers.script]
kind = "command"
cli = "sh"
extra_args = [{agent}]

[effort_map.script]
low = "none"
"""


class BenchError(Exception):
    """The benchmark itself went wrong, so there is no verdict to count."""


@dataclass(frozen=True)
class Scratch:
    """A folder with the project, the agent's script, a home folder and a log of every command."""

    root: Path
    variables: Mapping[str, str]  # With HOME, the whole environment of what runs here.

    def __post_init__(self) -> None:
        self.project.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def agent(self) -> Path:
        return self.root / "agent.sh"

    @property
    def config(self) -> Path:
        return self.project / ".zurdo/config.toml"

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=self.project,
            env={**self.variables, "HOME": str(self.home)},
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        with (self.root / "log.txt").open("a", encoding="utf-8") as log:
            log.write(f"$ {shlex.join(map(str, command))}\n{done.stdout}{done.stderr}[exit {done.returncode}]\n")
        return done

    def must(self, *command: str | Path) -> str:
        done = self.run(*command)
        if done.returncode != 0:
            raise BenchError(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def init(self, zurdo: Path, script: str) -> None:
        """Leaves the config that `zurdo init` writes, with this shell script in every role."""
        self.agent.write_text(script, "utf-8")
        self.must(zurdo, "init")
        settings, roles = re.subn(r'(?m)^provider = ".*"$', 'provider = "script"', self.config.read_text("utf-8"))
        if not roles:
            raise BenchError("the config that `zurdo init` wrote names no provider")
        self.config.write_text(settings + PROVIDER.format(agent=json.dumps(str(self.agent))), "utf-8")

    def commit(self) -> None:
        git(self.project, "add", "--all")
        git(self.project, "commit", "--quiet", "--message", "Set up zurdo")

    def report(self, zurdo: Path) -> dict[str, Any]:
        """The report on prd.md, which has no tasks if the run never began."""
        done = self.run(zurdo, "report", "prd.md", "--format", "json")
        return dict(json.loads(done.stdout)) if done.returncode == 0 else {"tasks": []}


def library(git_dir: Path, root: Path, revision: str = "HEAD") -> Scratch:
    """A clone of a real Python library, whose tools come from the caller's PATH."""
    scratch = Scratch(root, {"PATH": os.environ.get("PATH", os.defpath)})
    scratch.must("git", "clone", "--quiet", "--shared", "--no-checkout", git_dir, ".")
    scratch.must("git", "checkout", "--quiet", "--detach", revision)
    if (scratch.project / "src").is_dir():
        return replace(scratch, variables={**scratch.variables, "PYTHONPATH": "src"})
    return scratch
