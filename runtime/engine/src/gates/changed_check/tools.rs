//! The files that configure each tool which a check may run.

pub(super) struct Tool {
    /// The words by which a command or a script names it.
    pub names: &'static [&'static str],
    /// Globs for the names of files that are wholly or mostly its own.
    pub files: &'static [&'static str],
    /// A manifest, with the key that holds the tool's settings.
    pub keys: &'static [(&'static str, &'static str)],
}

const fn tool(
    names: &'static [&'static str],
    files: &'static [&'static str],
    keys: &'static [(&'static str, &'static str)],
) -> Tool {
    Tool { names, files, keys }
}

const PYPROJECT: &str = "pyproject.toml";
const PACKAGE: &str = "package.json";
const CARGO: &str = "Cargo.toml";

#[rustfmt::skip]
pub(super) const CHECKERS: &[Tool] = &[
    tool(&["ruff"], &["ruff.toml", ".ruff.toml"], &[(PYPROJECT, "tool.ruff")]),
    tool(&["mypy", "dmypy"], &["mypy.ini", ".mypy.ini", "setup.cfg"], &[(PYPROJECT, "tool.mypy")]),
    tool(&["pyright"], &["pyrightconfig.json"], &[(PYPROJECT, "tool.pyright")]),
    tool(&["flake8", "pycodestyle"], &[".flake8", "setup.cfg", "tox.ini"], &[(PYPROJECT, "tool.flake8")]),
    tool(&["pylint"], &[".pylintrc", "pylintrc"], &[(PYPROJECT, "tool.pylint")]),
    tool(&["black"], &[], &[(PYPROJECT, "tool.black")]),
    tool(&["isort"], &[".isort.cfg", "setup.cfg"], &[(PYPROJECT, "tool.isort")]),
    tool(&["bandit"], &[".bandit"], &[(PYPROJECT, "tool.bandit")]),
    tool(&["tox"], &["tox.ini", "tox.toml"], &[(PYPROJECT, "tool.tox")]),
    tool(&["nox"], &["noxfile.py"], &[]),
    tool(&["pre-commit"], &[".pre-commit-config.yaml"], &[]),
    tool(&["eslint"], &["eslint.config.*", ".eslintrc*", ".eslintignore"],
        &[(PACKAGE, "eslintConfig"), (PACKAGE, "eslintIgnore")]),
    tool(&["tsc", "vue-tsc", "tsgo"], &["tsconfig*.json", "jsconfig.json"], &[]),
    tool(&["prettier"], &[".prettierrc*", "prettier.config.*", ".prettierignore"], &[(PACKAGE, "prettier")]),
    tool(&["biome"], &["biome.json", "biome.jsonc"], &[]),
    tool(&["oxlint"], &[".oxlintrc.json"], &[]),
    tool(&["stylelint"], &[".stylelintrc*", "stylelint.config.*", ".stylelintignore"], &[]),
    tool(&["clippy"], &["clippy.toml", ".clippy.toml"], &[]),
    tool(&["cargo"], &[], &[(CARGO, "lints"), (CARGO, "workspace.lints")]),
    tool(&["fmt", "rustfmt"], &["rustfmt.toml", ".rustfmt.toml"], &[]),
    tool(&["golangci-lint"], &[".golangci.*"], &[]),
    tool(&["staticcheck"], &["staticcheck.conf"], &[]),
    tool(&["shellcheck"], &[".shellcheckrc"], &[]),
    tool(&["rubocop"], &[".rubocop*.yml"], &[]),
    tool(&["phpstan"], &["phpstan*.neon*"], &[]),
    tool(&["markdownlint", "markdownlint-cli2"], &[".markdownlint*"], &[]),
    tool(&["yamllint"], &[".yamllint*"], &[]),
    tool(&["clang-tidy", "clang-format"], &[".clang-tidy", ".clang-format"], &[]),
    tool(&["npm", "npx", "pnpm"], &[".npmrc"], &[]),
];

pub(super) const COVERAGE: Tool = tool(
    &["coverage", "--cov", "c8", "nyc", "--coverage"],
    &[".coveragerc", ".c8rc*", ".nycrc*"],
    &[
        (PYPROJECT, "tool.coverage"),
        (PACKAGE, "c8"),
        (PACKAGE, "nyc"),
        (PACKAGE, "jest.coveragePathIgnorePatterns"),
        (PACKAGE, "jest.collectCoverageFrom"),
        (PACKAGE, "jest.coverageThreshold"),
    ],
);

/// These hold a coverage tool's settings among others.
pub(super) const SHARED_WITH_COVERAGE: [&str; 5] = [
    "setup.cfg",
    "tox.ini",
    "jest.config.*",
    "vitest.config.*",
    "vite.config.*",
];

/// Where a suite runs, these are put back with the old tests instead.
#[rustfmt::skip]
pub(super) const RUNNERS: &[Tool] = &[
    tool(&["pytest"], &["pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"], &[(PYPROJECT, "tool.pytest")]),
    tool(&["jest"], &["jest.config.*"], &[(PACKAGE, "jest")]),
    tool(&["vitest"], &["vitest.config.*", "vite.config.*"], &[]),
    tool(&["mocha"], &[".mocharc*"], &[(PACKAGE, "mocha")]),
    tool(&["rspec"], &[".rspec"], &[]),
    tool(&["phpunit"], &["phpunit.xml*"], &[]),
    tool(&["unittest"], &[], &[]),
];

/// Programs that run the named parts of a file.
pub(super) const TASK_RUNNERS: &[Tool] = &[
    tool(
        &["make", "gmake"],
        &["Makefile", "makefile", "GNUmakefile", "*.mk"],
        &[],
    ),
    tool(&["just"], &["justfile", "Justfile", ".justfile"], &[]),
    tool(&["task"], &["Taskfile.yml", "Taskfile.yaml"], &[]),
    tool(&["rake"], &["Rakefile"], &[]),
];

pub(super) const SCRIPT_RUNNERS: [&str; 5] = ["npm", "pnpm", "yarn", "bun", "--run"];
