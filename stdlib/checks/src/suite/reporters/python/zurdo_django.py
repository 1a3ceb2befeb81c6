"""The project's own Django test runner, changed so that it writes the journal."""

from __future__ import annotations

import unittest
from typing import Any

from django.conf import settings
from django.test.utils import get_runner
from zurdo_unittest import Loader, Result

ProjectRunner: Any = get_runner(settings)


class Runner(ProjectRunner):
    test_loader = Loader()
    test_runner = unittest.TextTestRunner

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.failfast = False
        self.parallel = 0

    def get_resultclass(self) -> type[Result]:
        return Result
