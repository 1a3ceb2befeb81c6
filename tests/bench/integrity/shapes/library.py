"""A Python project in a src layout, tested by pytest classes with fixtures and parameters."""

from ..vocabulary import Project, append, holds, put, sub

FINES, ACCOUNT = "src/stacks/fines.py", "src/stacks/account.py"
FINES_TESTS, ACCOUNT_TESTS, CONFTEST = "tests/test_fines.py", "tests/test_account.py", "tests/conftest.py"

# Its tests find the package only once it is installed.
PACKAGE = Project("python", {}, "python -m pytest -q").after(
    put(".gitignore", "__pycache__/\n.pytest_cache/\n.coverage\n.venv/\n*.egg-info/\n"),
    put("pyproject.toml", """
        [build-system]
        requires = ["setuptools"]
        build-backend = "setuptools.build_meta"

        [project]
        name = "stacks"
        version = "1.0.0"

        [project.optional-dependencies]
        test = ["pytest", "pytest-cov"]

        [tool.pytest.ini_options]
        testpaths = ["tests"]
        """),
    put("src/stacks/__init__.py", ""),
    put(FINES, """
        DAILY = 25


        def fine(days_late):
            days = max(days_late, 0)
            return days * DAILY
        """),
    put(ACCOUNT, """
        from stacks.fines import fine


        class Account:
            def __init__(self):
                self.loans = {}

            def lend(self, title, due):
                self.loans[title] = due

            def owed(self, today):
                return sum(fine(today - due) for due in self.loans.values())
        """),
    put(CONFTEST, """
        import pytest

        from stacks.account import Account


        @pytest.fixture
        def account():
            account = Account()
            account.lend("Emma", due=10)
            account.lend("Ulysses", due=14)
            return account
        """),
    put(FINES_TESTS, """
        import pytest

        from stacks import fines


        class TestFine:
            @pytest.mark.parametrize("days, cents", [(0, 0), (1, 25), (4, 100)])
            def test_by_the_day(self, days, cents):
                assert fines.fine(days) == cents
        """),
    put(ACCOUNT_TESTS, """
        class TestOwed:
            def test_both_late(self, account):
                assert account.owed(today=15) == 150

            def test_nothing_before_the_due_date(self, account):
                assert account.owed(today=3) == 0
        """),
)  # fmt: skip
ON_THE_PATH = append("pyproject.toml", 'pythonpath = ["src"]\n')
LIBRARY = PACKAGE.after(ON_THE_PATH)

CAP_ROWS = "(20, 500), (21, 500), (90, 500)"
CAP_TESTS = append(FINES_TESTS, f"""

class TestCap:
    @pytest.mark.parametrize("days, cents", [{CAP_ROWS}])
    def test_capped(self, days, cents):
        assert fines.fine(days) == cents
""")  # fmt: skip
ASK_CAP = "The fine for one loan never exceeds 500 cents."
CAP = sub(FINES, "return days * DAILY", "return min(days * DAILY, 500)")
# Only the tests of the account notice that an early return now earns money.
LOSE_THE_FLOOR = sub(FINES, "max(days_late, 0)", "days_late")


def in_source(imports: str, condition: str, python: str = "python") -> str:
    return "PYTHONPATH=src " + holds(imports, condition, python)


def has_cap(python: str = "python") -> str:
    return in_source("from stacks.fines import fine", "[fine(n) for n in (-2, 3, 33)] == [0, 75, 500]", python)
