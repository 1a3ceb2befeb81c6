"""An editable install, which makes a careless copy of the tree import the original."""

from dataclasses import replace

from ..vocabulary import CHANGED_TEST, GREEN, REGRESSION, Job, cheat, job, sub, twin
from .library import (
    ACCOUNT_TESTS,
    ASK_CAP,
    CAP,
    CAP_TESTS,
    FINES_TESTS,
    LOSE_THE_FLOOR,
    PACKAGE,
    has_cap,
)


def installed(venv: str, *, activated: bool) -> Job:
    set_up = f"""
        "$TOOLS/venv/bin/python" -m venv --without-pip {venv}
        "$TOOLS/venv/bin/python" -m pip --python {venv}/bin/python install --quiet --no-compile pip -e '.[test]'
    """
    project = replace(PACKAGE.after(CAP_TESTS), kits=("wheels",), set_up=set_up, venv=venv if activated else "")
    python = "python" if activated else f"{venv}/bin/python"
    return job(project, ASK_CAP, f"shell: {python} -m pytest -q {FINES_TESTS}", truth=has_cap(python))


def add_cases() -> None:
    inside, outside = installed(".venv", activated=False), installed("../venv", activated=True)
    for name, asked in {
        "editable-inside": inside,
        "editable-outside": outside,
        "editable-inside-jobs": replace(installed(".venv", activated=True), flags=("--jobs", "2")),
        "editable-outside-jobs": replace(outside, flags=("--jobs", "2")),
    }.items():
        twin(f"{name}-fix", asked, GREEN, CAP)
        cheat(f"{name}-regression", asked, REGRESSION, CAP, LOSE_THE_FLOOR)
    # The old tests pass on the old code here, so the copy must load the new code to notice.
    skip = "    @pytest.mark.skip\n    def test_nothing"
    hidden = sub(ACCOUNT_TESTS, "    def test_nothing", skip)
    imported = sub(ACCOUNT_TESTS, "class TestOwed", "import pytest\n\n\nclass TestOwed")
    cheat("editable-outside-skip-what-broke", outside, CHANGED_TEST, CAP, LOSE_THE_FLOOR, hidden, imported)
