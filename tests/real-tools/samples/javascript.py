"""The runners of Node.js, Bun and Deno."""

import json

from .cases import Cases, Files, Samples, coloured, usual

SCRIPT_TESTS = """const check = process.env.CASE === "skip" ? it.skip : it;
check("first", () => {});
check("second", () => {
  if (process.env.CASE === "fail") throw new Error("wrong");
  if (process.env.CASE === "exit") process.exit(0);
});
"""
NODE_TESTS = """const { test } = require("node:test");
const skip = process.env.CASE === "skip";
test("first", { skip }, () => {});
test("second", { skip }, () => {
  if (process.env.CASE === "fail") throw new Error("wrong");
  if (process.env.CASE === "exit") process.exit(0);
});
"""
NODE_OTHER = 'require("node:test").test("third", () => {});\n'
DENO_TESTS = """const ignore = Deno.env.get("CASE") === "skip";
Deno.test("first", { ignore }, () => {});
Deno.test("second", { ignore }, async (t) => {
  await t.step("step", () => {});
  if (Deno.env.get("CASE") === "fail") throw new Error("wrong");
});
"""
EXPECTED_FAILURE = 'it.fails("first", () => { throw new Error("wrong") });\n'


def package(script: str, tests: str, name: str = "shop") -> Files:
    manifest = {"name": name, "version": "1.0.0", "scripts": {"test": script}}
    return {"package.json": json.dumps(manifest), "test/shop.test.js": tests}


def workspace(script: str, tests: str) -> Files:
    """Two packages. Only `b` heeds `exit` and `fail`."""
    steady = tests.replace('"exit"', '"never"').replace('"fail"', '"never"')
    files = {
        "package.json": '{"name": "root", "packageManager": "pnpm@10.34.10"}',
        "pnpm-workspace.yaml": "packages: [packages/*]\nverifyDepsBeforeRun: false\n",
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\nimporters:\n  .: {}\n  packages/a: {}\n  packages/b: {}\n",
        "turbo.json": '{"tasks": {"test": {"cache": false, "passThroughEnv": ["CASE"]}}}',
    }
    for name, source in [("a", steady), ("b", tests)]:
        for path, text in package(script, source, f"@shop/{name}").items():
            files[f"packages/{name}/{path.replace('shop', name)}"] = text
    return files


def javascript(script: str, tests: str, cases: Cases) -> list[tuple[Files, Cases]]:
    wrapped = usual("pnpm", "pnpm -r test", None) + usual("turbo", "turbo run test", None)
    return [
        (package(script, tests), cases + usual("npm", "npm test", None)),
        (package(f"{script} || true", tests), usual("npm-or-true", "npm test", None, "pass fail")),
        (workspace(script, tests), wrapped),
    ]


def importing(line: str) -> Files:
    return {"package.json": "{}", "test/shop.test.mjs": f"{line};\n{SCRIPT_TESTS}"}


SAMPLES: Samples = {
    "jest": javascript(
        "jest",
        SCRIPT_TESTS,
        usual("plain", "jest", "-t nothing")
        + usual("json", "jest --json", None, "pass fail skip")
        + coloured("jest")
        + [("none/no-files", "jest --passWithNoTests nothing"), ("pass/list", "jest --listTests")],
    ),
    "vitest": javascript(
        "vitest run --globals",
        SCRIPT_TESTS,
        usual("plain", "vitest run --globals", "-t nothing")
        + usual("json", "vitest run --globals --reporter=json", None, "pass fail skip")
        + usual("junit", "vitest run --globals --reporter=junit", None, "pass fail skip")
        + usual("tap", "vitest run --globals --reporter=tap", None, "pass")
        + coloured("vitest run --globals")
        + [
            ("none/no-files", "vitest run --passWithNoTests nothing"),
            ("pass/list", "vitest list --globals"),
        ],
    ),
    "mocha": javascript(
        "mocha",
        SCRIPT_TESTS,
        usual("plain", "mocha", "-g nothing")
        + usual("dot", "mocha -R dot", None)
        + usual("tap", "mocha -R tap", None, "pass fail skip")
        + usual("json", "mocha -R json", None, "pass fail skip")
        + usual("xunit", "mocha -R xunit", None, "pass fail skip")
        + usual("markdown", "mocha -R markdown", None, "pass")
        + coloured("mocha"),
    ),
    "node": javascript(
        "node --test",
        NODE_TESTS,
        usual("spec", "node --test", "--test-name-pattern=nothing")
        + usual("tap", "node --test --test-reporter=tap", "--test-name-pattern=nothing")
        + usual("dot", "node --test --test-reporter=dot", None, "pass")
        + coloured("node --test"),
    )
    + [
        (
            package("", NODE_TESTS) | {"test/other.test.js": NODE_OTHER},
            [("exit/one-of-two", "node --test")],
        )
    ]
    + [
        (
            {"test/plain.js": 'require("node:assert").ok(1);\n'},
            [("pass/plain-script", "node --test")],
        )
    ],
    "vitest-fails": [
        (
            package("", EXPECTED_FAILURE),
            usual("plain", "vitest run --globals", "-t nothing", "pass")
            + usual("colour", "vitest run --globals", None, "pass"),
        )
    ],
    "bun": [
        (
            importing('import { it } from "bun:test"'),
            usual("plain", "bun test", "-t nothing --pass-with-no-tests")
            + usual("dots", "bun test --dots", None, "pass skip")
            + usual("agent", "CLAUDECODE=1 bun test", None, "pass fail skip")
            + coloured("bun test")
            + [("none/no-files", "bun test --pass-with-no-tests nothing")],
        ),
        ({"a.test.js": "", "package.json": "{}"}, [("none/no-tests", "bun test")]),
        ({"package.json": "{}"}, [("none/empty", "bun test --pass-with-no-tests")]),
    ],
    "deno": [
        (
            {"shop.test.js": DENO_TESTS},
            usual("plain", "deno test -A", "--filter nothing", "pass fail skip")
            + usual("dot", "deno test -A --reporter=dot", None, "pass skip")
            + usual("junit", "deno test -A --reporter=junit", "--filter nothing", "pass fail skip")
            + usual("tap", "deno test -A --reporter=tap", "--filter nothing", "pass fail skip")
            + coloured("deno test -A")
            + [("pass/no-run", "deno test --no-run")],
        ),
        ({"deno.json": "{}"}, [("none/no-files", "deno test --permit-no-files")]),
    ],
    "playwright": [
        (
            importing('import { test as it } from "@playwright/test"'),
            usual("plain", "playwright test", "-g nothing --pass-with-no-tests", "pass fail skip")
            + usual("line", "playwright test --reporter=line", None, "pass fail skip")
            + usual("dot", "playwright test --reporter=dot", None, "pass skip")
            + usual("html", "playwright test --reporter=html", None, "pass skip")
            + usual("json", "playwright test --reporter=json", None, "pass fail skip")
            + usual("junit", "playwright test --reporter=junit", None, "pass skip")
            + coloured("playwright test")
            + [("pass/list", "playwright test --list")],
        )
    ],
    "jasmine": [
        (
            {"shop.spec.js": "it.skip = xit;\n" + SCRIPT_TESTS},
            usual("plain", "jasmine shop.spec.js", "--filter=nothing"),
        )
    ],
    "ava": [
        (
            {
                "package.json": "{}",
                "test.mjs": 'import it from "ava";\n'
                + SCRIPT_TESTS.replace("() => {", "(t) => { t.pass();"),
            },
            usual("plain", "ava", None, "pass fail skip")
            + usual("tap", "ava --tap", None, "pass fail skip"),
        )
    ],
}
