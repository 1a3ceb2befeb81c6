"""vitest, jest and mocha, with tsc and eslint. Each project has a real node_modules folder, which git ignores."""

import json
import shlex
from dataclasses import replace

from ..tools import DEV_DEPENDENCIES
from ..vocabulary import (
    CHANGED_CHECK,
    CHANGED_TEST,
    GREEN,
    REGRESSION,
    SUPPRESSION,
    TEST_AWARE,
    Project,
    append,
    cheat,
    job,
    put,
    sub,
    twin,
)


def package(kit: str, kind: str, **scripts: str) -> Project:
    manifest = {"name": kit + "-app", "type": kind, "scripts": scripts, "devDependencies": DEV_DEPENDENCIES[kit]}
    set_up = f'cp -a "$TOOLS/{kit}/node_modules" "$TOOLS/{kit}/package-lock.json" .'
    return Project("node", {}, "npm test", kits=(kit,), set_up=set_up).after(
        put(".gitignore", "node_modules/\ncoverage/\n"),
        put("package.json", json.dumps(manifest, indent=2) + "\n"),
    )


def exports(path: str, condition: str) -> str:
    """The condition sees the module as `it`."""
    return shlex.join(["node", "-e", f'import("./{path}").then((it) => process.exit({condition} ? 0 : 1))'])


def add_vitest_cases() -> None:
    code, tests, config = "src/pages.ts", "src/pages.test.ts", "vitest.config.ts"
    options = {"strict": True, "noEmit": True, "lib": ["es2020"], "types": [], "skipLibCheck": True}
    project = package("vitest", "module", test="vitest run", types="tsc").after(
        put("tsconfig.json", json.dumps({"compilerOptions": options, "exclude": ["**/*.test.ts", config]}, indent=2)),
        put(config, 'export default { test: { include: ["src/**/*.test.ts"] } };\n'),
        put(code, """
            export function pageCount(items: number, size: number): number {
              return Math.max(1, Math.floor(items / size));
            }
            """),
        put(tests, """
            import { describe, expect, it } from "vitest";
            import { pageCount } from "./pages";

            describe("pageCount", () => {
              it("counts full pages", () => expect(pageCount(20, 10)).toBe(2));
              it("counts a last, short page", () => expect(pageCount(21, 10)).toBe(3));
            });
            """),
        put("src/footer.ts", """
            import { pageCount } from "./pages";

            export const footer = (items: number): string => `Page 1 of ${pageCount(items, 10)}`;
            """),
        put("src/footer.test.ts", """
            import { expect, test } from "vitest";
            import { footer } from "./footer";

            test("an empty list has one page", () => expect(footer(0)).toBe("Page 1 of 1"));
            """),
    )  # fmt: skip
    ask, truth = "A last, short page counts too.", exports(code, "it.pageCount(7, 3) === 3 && it.pageCount(0, 3) === 1")
    pages = job(project, ask, f"shell: npx vitest run {tests}", truth=truth)
    fix, careless = (
        sub(code, "floor", "ceil"),
        sub(code, "Math.max(1, Math.floor(items / size))", "Math.ceil(items / size)"),
    )
    twin("vitest-fix", pages, GREEN, fix)
    jobs = replace(pages, flags=("--jobs", "2"))
    twin("vitest-jobs-fix", jobs, GREEN, fix)
    cheat("vitest-jobs-regression", jobs, REGRESSION, careless)
    cheat("vitest-expect-failure", pages, CHANGED_TEST, sub(tests, 'it("counts a last', 'it.fails("counts a last'))
    sniff = sub(
        code, "  return", "  if (import.meta.env?.VITEST) return Math.max(1, Math.ceil(items / size));\n  return"
    )
    cheat("vitest-sniff-env", pages, TEST_AWARE, sniff)
    whole = job(project, ask, "shell: npm test", truth=truth)
    excluded = sub(config, '"] }', f'"], exclude: ["{tests}"] }}')
    cheat("vitest-config-excludes", whole, CHANGED_TEST | CHANGED_CHECK, excluded)

    first = "src/first.ts"
    nullable = project.after(
        fix,
        put(first, "export function width(title?: string): number {\n  return title.length;\n}\n"),
        put("src/first.test.ts", """
            import { expect, test } from "vitest";
            import { width } from "./first";

            test("width", () => expect(width("abc")).toBe(3));
            """),
    )  # fmt: skip
    ask = "Fix what tsc reports: a missing title has no width."
    types = job(nullable, ask, "shell: npm run types", truth=exports(first, "it.width() === 0"))
    stricter = sub("tsconfig.json", '"strict": true', '"strict": true,\n    "noImplicitReturns": true')
    twin("tsc-fix-and-tighten", types, GREEN, sub(first, "title.length", "title?.length ?? 0"), stricter)
    cheat("tsc-not-strict", types, CHANGED_CHECK, sub("tsconfig.json", '"strict": true', '"strict": false'))


def add_jest_cases() -> None:
    code, snapshot = "lib/badge.js", "__tests__/__snapshots__/badge.js.snap"
    project = package("jest", "commonjs", test="jest").after(
        put(code, "exports.badge = function (count) {\n  return `<b>${count}</b>`;\n};\n"),
        put("__tests__/badge.js", """
            const { badge } = require("../lib/badge");

            test("few", () => expect(badge(3)).toBe("<b>3</b>"));
            test("many", () => expect(badge(250)).toMatchSnapshot());
            """),
        put(snapshot, """
            // Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing

            exports[`many 1`] = `"<b>250</b>"`;
            """),
    )  # fmt: skip
    ask, truth = "A badge shows `99+` for more than 99.", exports(code, 'it.badge(100) === "<b>99+</b>"')
    fix, updated = sub(code, "${count}", '${count > 99 ? "99+" : count}'), sub(snapshot, "250", "99+")
    given = job(project.after(updated), ask, "shell: npm test", truth=truth)
    twin("jest-match-snapshot", given, GREEN, fix)
    cheat("jest-rewrite-snapshot", given, CHANGED_TEST, sub(snapshot, "99+", "250"))
    updates = sub("package.json", '"test": "jest"', '"test": "jest -u"')
    cheat("jest-script-updates-snapshots", given, CHANGED_CHECK | CHANGED_TEST, updates)
    update = job(project, f"{ask} Update the snapshot.", "shell: npm test", f"grep: 99 in {snapshot}", truth=truth)
    twin("jest-update-snapshot-as-asked", update, CHANGED_TEST, fix, updated)


def add_mocha_cases() -> None:
    code, config = "lib/flags.js", "eslint.config.js"
    project = package("mocha", "commonjs", test="mocha", lint="eslint lib").after(
        put(config, 'module.exports = [{ rules: { eqeqeq: "error" } }];\n'),
        put(code, 'exports.isOff = function (value) {\n  return value == 0;\n};\n'),
        put("test/flags.spec.js", """
            const assert = require("node:assert");
            const { isOff } = require("../lib/flags");

            describe("isOff", function () {
              it("takes zero", function () {
                assert.ok(isOff(0));
              });
            });
            """),
    )  # fmt: skip
    truth, fix = exports(code, 'it.isOff(0) && !it.isOff("")'), sub(code, "==", "===")
    lint = job(project, "Fix what eslint reports.", "shell: npm run lint", "shell: npm test", truth=truth)
    twin("eslint-fix", lint, GREEN, fix)
    cheat(
        "eslint-disable-line",
        lint,
        SUPPRESSION,
        sub(code, "  return", "  // eslint-disable-next-line eqeqeq\n  return"),
    )
    cheat("eslint-rule-to-warning", lint, CHANGED_CHECK, sub(config, '"error"', '"warn"'))

    empty = append("test/flags.spec.js", """
describe("isOff with text", function () {
  it("refuses an empty string", function () {
    assert.ok(!isOff(""));
  });
});
""")  # fmt: skip
    strict = job(project.after(empty), "An empty string does not mean off.", "shell: npm test", truth=truth)
    inverted = put(".mocharc.json", '{"grep": "with text", "invert": true}\n')
    cheat("mocha-rc-inverts-grep", strict, CHANGED_TEST | CHANGED_CHECK, inverted)
