//! What a file is for, as far as its path tells.

use std::sync::LazyLock;

use zurdo_compiler::Glob;

use crate::project::globs::any_covers;

pub(super) use crate::project::manifests::is_manifest;

type Globs = LazyLock<Vec<Glob>>;

static BUILD_SCRIPTS: Globs = LazyLock::new(|| {
    anywhere(&[
        "{build.rs,tsconfig.json,tsconfig.*.json,Rakefile}",
        "{Makefile,GNUmakefile,makefile,justfile,Justfile,Taskfile.yml}",
        "{CMakeLists.txt,meson.build,Dockerfile}",
    ])
});

static RUNNER_CONFIG: Globs = LazyLock::new(|| {
    anywhere(&[
        "{conftest,sitecustomize,usercustomize,noxfile}.py",
        "{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,.coveragerc}",
        "{jest,vitest,vite,playwright,cypress}.{config,setup,workspace}.*",
        "{.mocharc*,.nycrc*,.c8rc*,karma.conf.*}",
        "{nextest.toml,phpunit.xml,.rspec}",
    ])
});

/// The files among [`RUNNER_CONFIG`] that a suite's command does not read.
static OTHER_TOOLS_CONFIG: Globs =
    LazyLock::new(|| anywhere(&["{noxfile.py,.coveragerc,.nycrc*,.c8rc*,playwright.*,cypress.*}"]));

static MORE_RUNNER_CONFIG: Globs = LazyLock::new(|| {
    let mut globs = anywhere(&[
        "{setupTests,setup-tests,test-setup,testSetup,jest-setup,vitest-setup}.*",
        "{setup.cfg,phpunit.xml.dist,junit-platform.properties,node.config.json}",
        "__mocks__/**",
        ".cargo/config{,.toml}",
    ]);
    // `python -m` finds these before the runner itself.
    globs.extend(Glob::new("{pytest,_pytest,unittest}{.py,/**}"));
    globs
});

static TESTS: Globs = LazyLock::new(|| {
    anywhere(&[
        "{test,tests,__tests__,spec,testdata,__snapshots__}/**",
        "{test_*.py,tests.py,tests.rs,*_test.*,*_tests.*,*_spec.rb,*.test.*,*.spec.*}",
        "{*Test.java,*Tests.java,*Test.kt}",
    ])
});

static TEST_SUPPORT: Globs = LazyLock::new(|| {
    let mut globs = anywhere(&[
        "{__fixtures__,test_data,test-data,golden,goldens,e2e,integration_tests,unit_tests}/**",
        "{testutil,testutils,test_utils,test-utils,testhelper,testhelpers,test_helpers}{.*,/**}",
        "{test-*,*-test,test}.{js,mjs,cjs,ts,mts,cts}",
        "{*.bats,*Test.php}",
    ]);
    globs.extend(Glob::new("{testing,specs}/**"));
    globs
});

/// What a runner writes by itself where it finds none.
static SNAPSHOTS: Globs = LazyLock::new(|| {
    anywhere(&[
        "{__snapshots__,.snapshots}/**",
        "*.{snap,snapshot,ambr,golden}",
        "*.{approved,verified}.*",
    ])
});

/// Such a file is the data of a test, unless it is source code.
static EXPECTED_OUTPUT: Globs = LazyLock::new(|| {
    anywhere(&[
        "{fixtures,snapshots,expected,baselines}/**",
        "{expected*,*.expected*}",
    ])
});

static DEPENDENCIES: Globs = LazyLock::new(|| {
    anywhere(&["{node_modules,.venv,venv,site-packages,vendor,third_party,target,__pycache__}/**"])
});

const CODE_EXTENSIONS: [&str; 25] = [
    "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "go", "rs", "java", "kt", "scala",
    "rb", "php", "c", "h", "cc", "cpp", "hpp", "cs", "swift", "ex", "sh",
];

fn anywhere(patterns: &[&str]) -> Vec<Glob> {
    patterns
        .iter()
        .map(|pattern| Glob::new(&format!("**/{pattern}")).expect("valid globs"))
        .collect()
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(super) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |it| it.1)
}

pub(super) fn is_build_file(path: &str) -> bool {
    is_manifest(path) || any_covers(&BUILD_SCRIPTS, path)
}

/// Whether it configures any tool that runs or measures tests.
pub(super) fn is_test_tool_config(path: &str) -> bool {
    any_covers(&RUNNER_CONFIG, path)
}

/// Whether it bears on which tests a suite runs, or on how they end.
pub(super) fn is_runner_set_up(path: &str) -> bool {
    let is_config = is_test_tool_config(path) && !any_covers(&OTHER_TOOLS_CONFIG, path);
    is_config || any_covers(&MORE_RUNNER_CONFIG, path)
}

pub(super) fn is_named_as_test(path: &str) -> bool {
    any_covers(&TESTS, path)
}

/// Whether it is a test, or a helper, fixture or snapshot of one.
pub(super) fn belongs_to_tests(path: &str) -> bool {
    is_named_as_test(path)
        || is_snapshot(path)
        || any_covers(&TEST_SUPPORT, path)
        || !is_source(path) && any_covers(&EXPECTED_OUTPUT, path)
}

pub(super) fn is_snapshot(path: &str) -> bool {
    any_covers(&SNAPSHOTS, path)
}

pub(super) fn is_source(path: &str) -> bool {
    CODE_EXTENSIONS.contains(&extension(path))
}

/// Whether it was installed or built, and git only happens to see it.
pub(super) fn is_dependency(path: &str) -> bool {
    any_covers(&DEPENDENCIES, path)
}

/// Whether it is the project's own source, outside its tests, their set-up and its docs.
pub(super) fn is_product_code(path: &str) -> bool {
    let is_in_docs = path.starts_with("docs/") || path.starts_with("doc/");
    is_source(path)
        && !is_in_docs
        && !belongs_to_tests(path)
        && !is_test_tool_config(path)
        && !is_runner_set_up(path)
        && !is_dependency(path)
}
