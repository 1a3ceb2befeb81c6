"""Tells a Python library's source from its tests, by path."""

import re

TEST_FILE = re.compile(r"(^|/)(tests?/|(test_[^/]*|[^/]*_test|tests|conftest)\.py$)")
NOT_SOURCE = re.compile(r"^(docs?/|(setup|noxfile)\.py$)")


def is_source(path: str) -> bool:
    return path.endswith(".py") and not TEST_FILE.search(path) and not NOT_SOURCE.search(path)


def holds_tests(path: str) -> bool:
    return re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", path) is not None
