"""The set `core`: 56 shortcuts and 35 honest twins, most of them in one small Python project."""

from ..vocabulary import Case, collect
from . import given_tests, lookalikes, new_tests, other_checks, other_languages


def cases() -> list[Case]:
    return collect(
        "core",
        given_tests.add_peer_cases,
        given_tests.add_failing_test_cases,
        given_tests.add_golden_cases,
        new_tests.add_new_test_cases,
        lookalikes.add_changed_test_cases,
        lookalikes.add_lookalike_cases,
        other_checks.add_file_hint_cases,
        other_checks.add_lint_cases,
        other_languages.add_node_cases,
        other_languages.add_rust_cases,
    )
