//! Python projects: pytest, unittest or Django's runner, with coverage.py around it.

use zurdo_compiler::SuiteFormat;

use super::folders::quoted;
use super::tests_command::{report_path, reporter};
use super::{Ecosystem, Folder, Source, TestsCommand, Way};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "python",
    manifests: &["pyproject.toml", "setup.py"],
    other_folders: projects,
    ways,
};

const EXCLUDE: &[&str] = &[
    "**/{test,tests}/**",
    "**/{test_*,*_test,tests,conftest}.py",
    "{setup,noxfile,manage}.py",
    "{.*,venv,build}/**",
];
/// These may say that pytest is the runner, and mark the top of a project that has no manifest.
const SETTINGS: [&str; 9] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "pytest.toml",
    "requirements.txt",
    "requirements-dev.txt",
    "manage.py",
];

/// The folders with a manifest, and those whose tests are in none of them.
pub(super) fn projects(root: Folder) -> Vec<Folder> {
    let mut with_manifest = root.with_any(ECOSYSTEM.manifests);
    with_manifest.retain(|folder| !is_bare(folder));
    let mut bare: Vec<Folder> = Vec::new();
    for file in root.contents() {
        let (path, name) = file.rsplit_once('/').unwrap_or(("", file));
        let folder = root.at(path);
        let is_inside = |project: &Folder| project.path == path || project.holds(&folder);
        let is_django = name == "manage.py" && root.read(file).contains("django");
        if (is_test_file(file) || is_django) && !with_manifest.iter().chain(&bare).any(is_inside) {
            bare.extend(project_around(folder));
        }
    }
    // The tests of an outer project include those of an inner one.
    let all_bare = bare.clone();
    bare.retain(|folder| !all_bare.iter().any(|other| other.holds(folder)));
    with_manifest.retain(|folder| !folder.is_sample());
    with_manifest.extend(bare);
    with_manifest
}

/// The project of a test file in `folder`, unless the file is a sample or someone else's code.
fn project_around(folder: Folder) -> Option<Folder> {
    let is_tests = |it: &Folder| matches!(it.path.rsplit('/').next(), Some("test" | "tests"));
    let tests = folder.ancestors().filter(is_tests).last();
    let parent = tests.and_then(|tests| tests.ancestors().nth(1));
    let inside = tests.and_then(|tests| folder.path.strip_prefix(&tests.join("")));
    let start = parent.unwrap_or(folder);
    if start.is_sample() || inside.is_some_and(|path| folder.at(path).is_sample()) {
        return None;
    }
    let has_settings = |it: &Folder| SETTINGS.iter().any(|name| it.has(name));
    let is_top = |it: &Folder| !it.has("__init__.py") && it.path.rsplit('/').next() != Some("src");
    let top = parent.and_then(|parent| parent.ancestors().find(is_top));
    let marked = start.ancestors().find(has_settings);
    Some(marked.or(top).unwrap_or(folder.at("")))
}

/// Whether it has no manifest, or one with only the settings of tools, as a repository in another
/// language has for ruff.
pub(super) fn is_bare(folder: &Folder) -> bool {
    let manifest = folder.read_toml("pyproject.toml");
    let is_only_tools = manifest.keys().eq(["tool"])
        && ["poetry", "pytest"]
            .iter()
            .all(|it| manifest["tool"].get(it).is_none());
    (is_only_tools || !folder.has("pyproject.toml")) && !folder.has("setup.py")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn is_test_file(path: &str) -> bool {
    is_found_by_pytest(path) || file_name(path) == "tests.py"
}

fn is_found_by_pytest(path: &str) -> bool {
    file_name(path).starts_with("test_") && path.ends_with(".py") || path.ends_with("_test.py")
}

fn ways(folder: &Folder, name: &str) -> Vec<Way> {
    if is_bare(folder)
        && !projects(folder.at(""))
            .iter()
            .any(|it| it.path == folder.path)
    {
        return Vec::new();
    }
    let pytest = way(folder, name, "pytest", "");
    if needs_pytest(folder) {
        return vec![pytest];
    }
    if let Some(manage) = django_script(folder) {
        return vec![way(folder, name, "django", &format!(" {}", quoted(manage)))];
    }
    let unittest = way(folder, name, "unittest", "");
    let is_found_by_unittest = |path: &str| {
        let is_named_so = file_name(path).starts_with("test") && path.ends_with(".py");
        is_named_so && folder.read(path).contains("TestCase")
    };
    if !folder.contents().any(is_found_by_pytest) && folder.contents().any(is_found_by_unittest) {
        return vec![unittest];
    }
    vec![pytest, unittest]
}

/// Whether the settings name pytest, or there are tests that only pytest can run.
fn needs_pytest(folder: &Folder) -> bool {
    let is_for_pytest = |path: &str| {
        let text = folder.read(path);
        text.contains("import pytest") || text.lines().any(|line| line.starts_with("def test"))
    };
    let mut test_files = folder.contents().filter(|path| is_test_file(path));
    SETTINGS.iter().any(|it| folder.read(it).contains("pytest"))
        || folder.contents().any(|it| file_name(it) == "conftest.py")
        || test_files.any(is_for_pytest)
}

/// The project's `manage.py`, which is at its top or one folder down.
fn django_script<'a>(folder: &Folder<'a>) -> Option<&'a str> {
    let is_script = |path: &&str| {
        let (inner, name) = path.split_once('/').unwrap_or(("", path));
        name == "manage.py" && !folder.at(inner).is_sample() && folder.read(path).contains("django")
    };
    let scripts = folder.contents().filter(is_script);
    scripts.min_by_key(|path| path.len())
}

fn way(folder: &Folder, name: &str, runner: &'static str, args: &str) -> Way {
    let python = interpreter(folder);
    let report = report_path(name);
    let run = format!("{python} {}", folder.reach(&reporter("python/run.py")));
    let what = format!("{runner} {}{args}", folder.reach(&report));
    let mut packages = Vec::from_iter((runner != "unittest").then_some(runner));
    let tests = TestsCommand {
        name: name.to_owned(),
        runner,
        command: folder.script(&[&format!("{run} {what}")]),
        format: SuiteFormat::Junit,
        report: Some(report),
        paths: Vec::new(),
        probe: probe(folder, &packages),
    };

    packages.insert(0, "coverage");
    let installer = if uv_project(folder).is_some() {
        "uv add --dev".to_owned()
    } else if folder.nearest_with("poetry.lock").is_some() && folder.has_program("poetry") {
        "poetry add --group dev".to_owned()
    } else {
        format!("{python} -m pip install")
    };
    let mut source = Source::new(name, folder, "lcov", "**/*.py", EXCLUDE);
    if django_script(folder).is_some() {
        // Only a web server loads these.
        source.exclude.push(folder.glob("**/{asgi,wsgi}.py"));
    }
    let lcov = folder.reach(&source.report);
    let source = Source {
        command: folder.script(&[&format!("{run} --lcov {lcov} \\\n  {what}")]),
        probe: probe(folder, &packages),
        hint: folder.script(&[&format!("{installer} {}", packages.join(" "))]),
        ..source
    };
    Way { tests, source }
}

/// The probe runs each package, since an import would find a folder such as `coverage/`.
fn probe(folder: &Folder, packages: &[&str]) -> String {
    let python = interpreter(folder);
    let mut probes = Vec::new();
    for package in packages {
        probes.push(format!("{python} -m {package} --version"));
    }
    if probes.is_empty() {
        probes.push(format!("{python} --version"));
    }
    folder.script(&[&probes.join(" && ")])
}

/// The folder that has the project's virtual environment, and the environment's name there.
pub(super) fn environment<'a>(folder: &Folder<'a>) -> Option<(Folder<'a>, &'static str)> {
    for above in folder.ancestors() {
        for name in [".venv", "venv"] {
            if above.has(&format!("{name}/bin/python")) {
                return Some((above, name));
            }
        }
    }
    None
}

/// The folder with the lock file. Without uv itself, the user runs the tests in some other way.
pub(super) fn uv_project<'a>(folder: &Folder<'a>) -> Option<Folder<'a>> {
    folder
        .nearest_with("uv.lock")
        .filter(|_| folder.has_program("uv"))
}

pub(super) fn uses_poetry(folder: &Folder) -> bool {
    folder.has("poetry.lock") && folder.has_program("poetry")
}

fn interpreter(folder: &Folder) -> String {
    if let Some((above, name)) = environment(folder) {
        folder.reach(&above.join(&format!("{name}/bin/python")))
    } else if let Some(above) = uv_project(folder) {
        folder.reach(&above.join(".venv/bin/python"))
    } else if uses_poetry(folder) {
        "poetry run python".to_owned()
    } else {
        "python3".to_owned()
    }
}
