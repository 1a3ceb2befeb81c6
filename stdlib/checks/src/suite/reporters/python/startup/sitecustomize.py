"""Start coverage.py in each Python process, which its older releases do not do by themselves."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


def start_coverage() -> None:
    # A test may start a Python that has no coverage.py.
    spec = importlib.util.find_spec("coverage")
    if spec is not None and spec.origin is not None:
        importlib.import_module("coverage").process_startup()


def run_the_hidden_one() -> None:
    """Run the environment's own sitecustomize, which this file is in front of."""
    here = os.path.dirname(__file__)
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        module = importlib.util.module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


start_coverage()
run_the_hidden_one()
