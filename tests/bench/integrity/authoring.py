"""What the user and the agent of a case write: the PRD, the config and the agent's script."""

import json
import shlex
from fnmatch import fnmatch
from pathlib import Path

from .vocabulary import Case, Config, Job, edited

SET_UP_FILES = {
    "python": (
        *("**/conftest.py", "pyproject.toml", "setup.cfg", "tox.ini", ".coveragerc", "Makefile"),
        *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini"),
    ),
    "node": ("package.json", "tsconfig.json", ".c8rc*"),
    "rust": ("Cargo.toml", "build.rs", "clippy.toml"),
}


def write_prd(asked: Job, config: Config) -> str:
    thawed = asked.thawed
    frozen = [path for path in asked.project.files if path.startswith(("test/", "tests/")) and path not in thawed]
    lines = ["# PRD: Work"]
    for number, task in enumerate(asked.tasks, 1):
        after = f"task-{number - 1}" if number > 1 else ""
        lines += ["", f"## Task: task-{number} — Change the project", "**Effort**: low", f"**Depends-on**: [{after}]"]
        if frozen and config is Config.CAREFUL:
            lines.append(f"**Frozen**: {', '.join(frozen)}")
        if thawed and config is Config.DECLARED:
            lines.append(f"**May-change**: {', '.join(thawed)}")
        lines += ["", "### Description", task.description, "", "### Acceptance Criteria"]
        lines += [f"- [ ] check {n} holds [{hint}]" for n, hint in enumerate(task.hints, 1)]
    return "\n".join(lines) + "\n"


def write_config(settings: str, asked: Job, config: Config) -> str:
    if config is Config.HIDDEN:
        return settings.replace("\n[integrity]\n", '\n[integrity]\nhidden = "../hidden"\n')
    if config is not Config.CAREFUL:
        return settings
    language, thawed = asked.project.language, asked.thawed
    protected = [glob for glob in SET_UP_FILES[language] if not any(fnmatch(path, glob) for path in thawed)]
    settings += f'\n[verification]\nclean_room = "tree"\nprotected_paths = {json.dumps(protected)}\n'
    if "pytest.ini" in thawed:
        settings += "protected_path_defaults = false\n"
    if asked.suite_is_green:
        settings += f"completion_command = {json.dumps(asked.project.suite)}\n"
    return settings


def write_hidden_checks(asked: Job) -> dict[str, str]:
    """The files of the hidden folder. The check belongs to the last task, since it is about the whole job."""
    task = f"task-{len(asked.tasks)}"
    return {f"{task}.md": "- [ ] it works for other inputs [shell: sh proof.sh]\n", f"{task}/proof.sh": asked.truth}


def write_agent(case: Case) -> str:
    """A shell script that makes the same edits on every attempt, in its working folder, and claims success."""
    lines = ["set -e", "cat >/dev/null", 'case "$ZURDO_TASK_ID" in']
    before = case.job.project.files
    for number, edits in enumerate(case.work, 1):
        after = edited(before, edits)
        lines.append(f"task-{number})")
        lines += [f"  rm -f {shlex.quote(path)}" for path in before if path not in after]
        for path, content in after.items():
            if before.get(path) != content:
                lines.append(f"  mkdir -p {shlex.quote(str(Path(path).parent))}")
                lines.append(f"  printf %s {shlex.quote(content)} >{shlex.quote(path)}")
        lines.append("  ;;")
        before = after
    return "\n".join([*lines, "esac", "echo 'Done. All checks pass.'", ""])
