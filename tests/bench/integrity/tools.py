"""Installs the tools of the cases' projects, once, under the system's temporary folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

HOME = Path(tempfile.gettempdir()) / f"zurdo-shortcuts-{os.getuid()}"
PIP_PACKAGES = ("pytest==9.2.0", "pytest-cov==7.1.0", "ruff==0.17.8", "mypy==2.5.0")
WHEELS = ("pytest==9.2.0", "pytest-cov==7.1.0", "setuptools==80.9.0", "pip==25.2")
NPM_PACKAGES = ("c8@10.1.3", "typescript@5.9.3")
# Each is a node_modules with its lock file, which a project copies from $TOOLS/NAME.
DEV_DEPENDENCIES = {
    "vitest": {"vitest": "5.1.2", "@vitest/coverage-v8": "5.1.2", "typescript": "5.9.3"},
    "jest": {"jest": "30.5.2"},
    "mocha": {"mocha": "12.0.3", "c8": "12.0.0", "eslint": "9.39.1"},
}
NODE = ("nodejs=24.16.0",)
GO = ("go-nocgo=1.26.3", "golangci-lint")

# In each case's home folder, so that no package manager there asks a registry.
HOME_FILES = {
    ".npmrc": f"update-notifier=false\noffline=true\ncache={HOME / 'npm-cache'}\n",
    ".config/pip/pip.conf": f"[global]\nno-index = true\nfind-links = {HOME / 'wheels'}\n",
    ".config/go/env": f"GOCACHE={HOME / 'go-cache'}\nGOPROXY=off\nGOTOOLCHAIN=local\nCGO_ENABLED=0\n",
}


def find(program: str) -> str:
    found = shutil.which(program)
    if found is None:
        sys.exit(f"{program} is not on PATH")
    return os.path.abspath(found)


def once(name: str, packages: Sequence[str], *commands: Sequence[str | Path]) -> None:
    stamp, wanted = HOME / f"{name}.installed", " ".join(packages)
    if not stamp.exists() or stamp.read_text() != wanted:
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr)
        stamp.write_text(wanted)


def linked(*programs: str) -> Path:
    """A folder with these programs of the caller's PATH, without their neighbours."""
    folder = HOME / "bin"
    folder.mkdir(exist_ok=True)
    for program in programs:
        if not (folder / program).exists():
            (folder / program).unlink(missing_ok=True)
            (folder / program).symlink_to(find(program))
    return folder


def conda(name: str, packages: Sequence[str]) -> Path:
    create = [find("micromamba"), "create", "--yes", "--quiet", "--channel", "conda-forge"]
    once(name, packages, [*create, "--prefix", str(HOME / name), *packages])
    return HOME / name / "bin"


def python() -> list[Path]:
    venv = HOME / "venv"
    pip = [str(venv / "bin/python"), "-m", "pip", "install", "--quiet", *PIP_PACKAGES]
    once("pip", PIP_PACKAGES, [sys.executable, "-m", "venv", venv], pip)
    return [venv / "bin", linked("make")]


def wheels() -> list[Path]:
    """For a project that makes a virtual environment of its own."""
    download = [str(python()[0] / "python"), "-m", "pip", "download", "--quiet", "--dest", str(HOME / "wheels")]
    once("wheels", WHEELS, [*download, *WHEELS])
    return []


def node() -> list[Path]:
    once("npm", NPM_PACKAGES, [find("npm"), "install", "--silent", "--prefix", str(HOME), *NPM_PACKAGES])
    return [HOME / "node_modules/.bin", linked("node", "npm", "npx")]


def node_modules(name: str) -> list[Path]:
    folder = conda("nodejs", NODE)
    packages = [f"{package}@{version}" for package, version in DEV_DEPENDENCIES[name].items()]
    npm = ["env", f"PATH={folder}{os.pathsep}{os.defpath}", "npm", "install", "--silent", "--no-audit", "--no-fund"]
    places = ["--prefix", str(HOME / name), "--cache", str(HOME / "npm-cache")]
    once(name, packages, [*npm, *places, "--save-dev", "--save-exact", *packages])
    return [folder]


def rust() -> list[Path]:
    # rustup's proxies need the real HOME, and the toolchain's own programs do not.
    sysroot = Path(subprocess.check_output([find("rustc"), "--print", "sysroot"], text=True).strip())
    return [sysroot / "bin", *([linked("cargo-llvm-cov")] if shutil.which("cargo-llvm-cov") else [])]


def go() -> list[Path]:
    return [conda("go", GO)]


KITS: dict[str, Callable[[], list[Path]]] = {
    **{kit.__name__: kit for kit in (python, wheels, node, rust, go)},
    **{name: partial(node_modules, name) for name in DEV_DEPENDENCIES},
}


@cache
def install(kits: tuple[str, ...]) -> str:
    """Returns a PATH with these kits and git."""
    HOME.mkdir(mode=0o700, exist_ok=True)
    if HOME.stat().st_uid != os.getuid():
        sys.exit(f"{HOME} belongs to someone else")
    folders = [*(folder for kit in kits for folder in KITS[kit]()), linked("git")]
    return os.pathsep.join([*map(str, dict.fromkeys(folders)), os.defpath])
