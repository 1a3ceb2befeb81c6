"""pytest, unittest and Django."""

from .cases import Samples, coloured, usual

PYTHON = {
    "test_shop.py": """import os, unittest
CASE = os.environ["CASE"]

@unittest.skipIf(CASE == "skip", "later")
class Shop(unittest.TestCase):
    def test_first(self): pass
    def test_second(self):
        if CASE == "exit": os._exit(0)
        self.assertNotEqual(CASE, "fail")

if CASE == "quit":
    def test_third(): __import__("pytest").exit("enough", returncode=0)

if CASE == "class-skip":
    del Shop.test_second
    class Later(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise unittest.SkipTest("later")
        def test_third(self): pass
"""
}
SUGAR = "PYTHONPATH=$ZURDO_TEST_TOOLS/runners/python pytest --force-sugar"

SAMPLES: Samples = {
    "pytest": [
        (
            PYTHON,
            usual("plain", "pytest", "-k nothing")
            + usual("quiet", "pytest -q", "-k nothing")
            + usual("quieter", "pytest -qq", None)
            + usual("quieter-uncaptured", "pytest -qq -s", None)
            + usual("verbose", "python -m pytest -v", None)
            + usual("xdist", "pytest -n 2", None, "pass fail skip")
            + coloured("pytest")
            + [
                ("quit/plain", "pytest"),
                ("none/collect", "pytest --collect-only"),
                ("none/collect-quiet", "pytest --collect-only -q"),
                ("pass/version", "pytest --version"),
                ("pass/markers", "pytest --markers"),
            ],
        )
    ],
    "unittest": [
        (
            PYTHON,
            usual("plain", "python -m unittest", "-k nothing")
            + usual("verbose", "python -m unittest -v", None)
            + usual("quiet", "python -m unittest -q", None)
            + [("class-skip/plain", "python -m unittest")],
        )
    ],
    "pytest-sugar": [
        (
            PYTHON,
            usual("plain", SUGAR, "-k nothing")
            + usual("quiet", f"{SUGAR} -q", None)
            + usual("verbose", f"{SUGAR} -v", None, "pass skip")
            + coloured(SUGAR),
        )
    ],
    "django": [
        (
            PYTHON,
            [("set-up", "django-admin startproject shop .")]
            + usual("plain", "python manage.py test", "-k nothing"),
        )
    ],
}
