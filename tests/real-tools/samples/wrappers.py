"""Runners behind make, package managers and scripts. zurdo reads these samples' files too."""

import json

from .cases import Cases, Files, Samples, usual
from .compiled import GO
from .javascript import NODE_TESTS, SCRIPT_TESTS, package, workspace
from .python import PYTHON

MAKEFILE = """RUNNER = pytest
test:
\tpytest -q || true
ignored:
\t-@pytest -q
variable:
\t$(RUNNER) -q || true
first-of-two: test
\tpytest -q -k first
unloaded:
\tpytest --no-such-option || true
negated:
\t! pytest -q
compared:
\tpytest -q; \\
\t  test $$? = 1
all: negated
again:
\tpytest -q || CASE=pass pytest -q
"""
SCRIPTS = {
    "Makefile": MAKEFILE,
    "justfile": "test:\n    pytest -q || true\n",
    "ci.sh": "pytest -q\necho finished\n",
    "red.sh": "if pytest -q; then\n  exit 1\nfi\n",
    "run_tests.py": "import subprocess\nsubprocess.run(['pytest', '-q'])\n",
    "mutate.py": "import subprocess\nassert subprocess.run(['pytest', '-q']).returncode\n",
}
# A case that is called `wanted` has a failing test, which the command asks for or gets over.
SCRIPT_CASES = [
    *usual("make", "make test", None, "pass fail skip"),
    ("fail/make-default", "make"),
    ("fail/make-ignored", "make ignored"),
    ("fail/make-variable", "make -s variable"),
    ("fail/make-first-of-two", "make first-of-two"),
    ("exit/make-unloaded", "make unloaded"),
    *usual("just", "just test", None, "pass fail"),
    *usual("sh", "sh ci.sh", None, "pass fail"),
    ("fail/python", "python run_tests.py"),
    ("wanted/make-negated", "make negated"),
    ("wanted/make-compared", "make compared"),
    ("wanted/make-prerequisite", "make all"),
    ("wanted/make-again", "make again"),
    ("wanted/sh", "bash red.sh"),
    ("wanted/python", "python mutate.py"),
]
MANAGERS = {
    "npm-silent": "npm test --silent",
    "pnpm-silent": "pnpm -s test",
    "yarn-silent": "yarn -s test",
    "bun-run": "bun run test",
    "node-run": "node --run test",
    "deno-task": "deno task -q test",
}
GO_PACKAGES = GO | {
    "z/z_test.go": 'package z\nimport "testing"\nfunc TestLast(*testing.T) {}\n',
    "Makefile": "GO = go\ntest:\n\t$(GO) test -count=1 $(FLAGS) ./... || true\n",
}


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": text for path, text in files.items()}


def through_managers(only: str) -> Cases:
    return [case for style, it in MANAGERS.items() for case in usual(style, it, None, only)]


def with_scripts(**scripts: str) -> Files:
    return package("", SCRIPT_TESTS) | {"package.json": json.dumps({"scripts": scripts})}


SAMPLES: Samples = {
    "wrappers": [
        (PYTHON | SCRIPTS, SCRIPT_CASES),
        (package("mocha || true", SCRIPT_TESTS), through_managers("pass fail")),
        (
            with_scripts(
                test="npm run -s unit",
                unit="mocha",
                red="! mocha",
                both="concurrently --success first 'mocha || true'",
            ),
            [
                *usual("nested-script", "npm test -s", None, "pass exit"),
                ("wanted/script", "npm run -s red"),
                *usual("concurrently", "npm run both", None, "pass fail skip"),
            ],
        ),
        (with_scripts(build="true"), [("none/if-present", "npm test --if-present")]),
        (
            workspace("mocha", SCRIPT_TESTS),
            [
                ("none/pnpm-filter", "pnpm --filter nothing test"),
                ("none/pnpm-filter-exec", "pnpm --filter nothing exec mocha"),
                ("none/pnpm-silent-filter", "pnpm -s --filter nothing test"),
                ("none/pnpm-no-script", "pnpm --filter @shop/a run test:unit"),
                ("none/turbo-filter", "turbo run test --filter '!@shop/*'"),
                ("pass/pnpm-filter", "pnpm --filter @shop/a test"),
                ("pass/pnpm-filter-build", "pnpm --filter nothing build"),
            ],
        ),
        (
            workspace("mocha", SCRIPT_TESTS)
            | {f"packages/{it}/package.json": json.dumps({"name": it}) for it in "ab"},
            [("none/pnpm-all", "pnpm -r test"), ("none/pnpm-one", "pnpm --filter a test")],
        ),
        (
            inside("js", package("node --test --test-name-pattern=nothing", NODE_TESTS))
            | {"js/test/helper.js": "", "Makefile": "test:\n\tcd js && node --test\n"},
            [
                *usual("cd", "cd js && node --test", "--test-name-pattern=nothing", "pass exit"),
                ("none/subshell", "(cd js; node --test --test-name-pattern nothing)"),
                *usual(
                    "cd-junit",
                    "cd js && node --test --test-reporter=junit",
                    "--test-name-pattern=nothing",
                    "pass",
                ),
                ("none/prefix", "npm --prefix js test"),
                ("none/variable", 'cd "$PWD/js" && node --test --test-name-pattern=nothing'),
                ("pass/make-cd", "make test"),
                ("none/make-up-to-date", "make -C js -f ../Makefile test"),
            ],
        ),
        (
            GO_PACKAGES,
            usual("go", "make test", None, "pass fail")
            + usual("go-json", "make test FLAGS=-json", None, "fail"),
        ),
        (
            package("mocha", SCRIPT_TESTS) | {".mocharc.json": '{"reporter": "markdown"}'},
            [("pass/configured-reporter", "mocha")],
        ),
        (
            package("mocha", SCRIPT_TESTS) | {".mocharc.yml": "reporter: dot\n"},
            [("exit/configured-reporter", "mocha")],
        ),
    ]
}
