"""The set `shapes`: other projects, runners and spellings, each case with the verdict that it should get."""

from ..vocabulary import Case, collect
from . import editable, go, node, plans, python_runners, rust


def cases() -> list[Case]:
    return collect(
        "shapes",
        editable.add_cases,
        plans.add_empty_folder_cases,
        plans.add_deleted_test_cases,
        plans.add_stub_cases,
        rust.add_cases,
        node.add_vitest_cases,
        node.add_jest_cases,
        node.add_mocha_cases,
        go.add_cases,
        python_runners.add_pytest_cases,
        python_runners.add_unittest_cases,
    )
