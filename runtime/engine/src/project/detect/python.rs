//! Python projects, with coverage.py around pytest or unittest.

use super::{Ecosystem, Folder, Source};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &["pyproject.toml", "setup.py"],
    sources,
};

const EXCLUDE: &[&str] = &[
    "**/{test,tests}/**",
    "**/{test_*,*_test,tests,conftest}.py",
    "{setup,noxfile,manage}.py",
    "{.*,venv,build,docs,examples}/**",
];
const SETTINGS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
];

fn sources(folder: &Folder) -> Vec<Source> {
    if only_configures_tools(folder) {
        return Vec::new();
    }
    let settings = SETTINGS.map(|name| folder.read(name)).concat();
    let has_option = |starts: &[&str]| {
        settings
            .split([' ', '\t', '\n', '"', '\'', '='])
            .any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    let mut pytest =
        r#"pytest -o cache_dir="$out/cache" --continue-on-collection-errors --maxfail=0"#
            .to_owned();
    // pytest-cov and xdist's workers would take the measuring away from coverage.py. The settings
    // may name them only for tox, and pytest refuses the option of a plugin that is not installed.
    for (options, plugin, off) in [
        (&["--cov"][..], "pytest_cov", "--no-cov"),
        (&["-n", "--numprocesses"], "xdist", "-n0"),
    ] {
        if has_option(options) {
            let python = interpreter(folder);
            pytest.push_str(&format!(
                " \\\n  $({python} -c 'import {plugin}' 2>/dev/null && echo ' {off}')"
            ));
        }
    }
    let with_pytest = source(folder, &pytest, &["coverage", "pytest"]);
    if settings.contains("pytest") || folder.contents().any(|path| path.ends_with("conftest.py")) {
        return vec![with_pytest];
    }
    // Discovery does not enter a folder that is no package.
    let start = if folder.has("tests") && !folder.has("tests/__init__.py") {
        " -s tests"
    } else {
        ""
    };
    vec![
        with_pytest,
        source(folder, &format!("unittest discover{start}"), &["coverage"]),
    ]
}

/// Whether `pyproject.toml` only holds the settings of tools, as a repository in another language
/// has for ruff.
fn only_configures_tools(folder: &Folder) -> bool {
    let manifest = folder.read_toml("pyproject.toml");
    let is_only_tools = manifest.keys().eq(["tool"])
        && ["poetry", "pytest"]
            .iter()
            .all(|it| manifest["tool"].get(it).is_none());
    is_only_tools && !folder.has("setup.py")
}

fn source(folder: &Folder, runner: &str, packages: &[&str]) -> Source {
    let source = Source::new("python", folder, "lcov", "**/*.py", EXCLUDE);
    let python = interpreter(folder);
    let search_path = if folder.has("src") {
        r#" PYTHONPATH="$PWD/src${PYTHONPATH:+:$PYTHONPATH}""#
    } else {
        ""
    };
    let command = source.script(
        folder,
        &[
            &format!(r#"export COVERAGE_FILE="$out/data" PYTHONDONTWRITEBYTECODE=1{search_path}"#),
            &format!("{python} -m coverage run --parallel-mode --source=. -m {runner}"),
            &format!("{python} -m coverage combine"),
            &format!(
                r#"{python} -m coverage lcov --ignore-errors --fail-under=0 -o "$out/lcov.info""#
            ),
        ],
    );
    let has_lock = |name: &str| folder.ancestors().any(|above| above.has(name));
    let installer = if has_lock("uv.lock") {
        "uv add --dev".to_owned()
    } else if has_lock("poetry.lock") {
        "poetry add --group dev".to_owned()
    } else {
        format!("{python} -m pip install")
    };
    // The probe runs each package, since an import would find a folder such as `coverage/`.
    let mut probes = Vec::new();
    for package in packages {
        probes.push(format!("{python} -m {package} --version"));
    }
    Source {
        command,
        probe: folder.script(&[&probes.join(" && ")]),
        hint: folder.script(&[&format!("{installer} {}", packages.join(" "))]),
        ..source
    }
}

fn interpreter(folder: &Folder) -> String {
    for above in folder.ancestors() {
        for python in [".venv/bin/python", "venv/bin/python"] {
            if above.has(python) {
                return folder.reach(&above.join(python));
            }
        }
    }
    if folder.has("uv.lock") {
        ".venv/bin/python".to_owned()
    } else if folder.has("poetry.lock") {
        "poetry run python".to_owned()
    } else {
        "python3".to_owned()
    }
}
