//! What a copy of the tree needs, and which projects need nothing from outside their folders.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::folders::{self, Folder};
use super::tables::{toml_list, toml_script};
use super::{python, sync};
use crate::{Project, template};

/// What Yarn installs in place of `node_modules`.
const YARN_FILES: [&str; 7] = [
    ".pnp.cjs",
    ".pnp.js",
    ".pnp.loader.mjs",
    ".pnp.data.json",
    ".yarn/cache",
    ".yarn/unplugged",
    ".yarn/install-state.gz",
];
/// A project's dependencies are named in these. In a folder above it, they may tie it to others.
#[rustfmt::skip]
const BUILD_FILES: &[&str] = &[
    "Cargo.toml", "go.mod", "go.work", "package.json", "pnpm-workspace.yaml", "pyproject.toml",
    "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini", "conftest.py", ".venv",
    "venv", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts",
];
/// A larger project is not searched for ties to others, and is taken to have some.
const MAX_SEARCHED_FILES: usize = 2000;

/// The `[isolation]` table with which a copy has its dependencies and tests its own code. It is
/// empty if a copy needs nothing.
pub(crate) fn isolation_table(project: &Project) -> String {
    let files = folders::files(project);
    let root = Folder::root(project.workspace(), &files);
    let mut copy = node_dependencies(root);
    let mut setup = Vec::new();
    let mut python_path = Vec::new();
    for folder in python::projects(root) {
        if let Some((above, name)) = python::environment(&folder) {
            add(&mut copy, above.glob(name));
        } else if let Some(above) = python::uv_project(&folder) {
            add(&mut setup, above.subshell("uv sync --frozen"));
        } else if python::uses_poetry(&folder) {
            add(
                &mut setup,
                folder.subshell("poetry install --no-interaction"),
            );
        }
        let path = match folder.path {
            _ if folder.has("src") => folder.join("src"),
            "" => ".".to_owned(),
            path => path.to_owned(),
        };
        python_path.push(path);
    }

    let mut keys = Vec::new();
    if !copy.is_empty() {
        keys.push(("copy", toml_list(&copy)));
    }
    if !setup.is_empty() {
        keys.push(("setup", toml_script(&setup.join(" &&\n"))));
    }
    let sync = sync::commands(root);
    if !sync.is_empty() {
        keys.push(("sync", toml_script(&sync.join(" &&\n"))));
    }
    if !python_path.is_empty() {
        keys.push(("python_path", toml_list(&python_path)));
    }
    if keys.is_empty() {
        return String::new();
    }
    let values = json!({"keys": keys, "has_sync": !sync.is_empty()});
    template::render(include_str!("../../../templates/isolation.toml"), &values)
}

fn add(items: &mut Vec<String>, item: String) {
    if !items.contains(&item) {
        items.push(item);
    }
}

/// A folder that is not there yet is named too, since a task may add the first dependency.
fn node_dependencies(root: Folder) -> Vec<String> {
    let mut globs = Vec::new();
    let mut by_parent: BTreeMap<&str, Vec<Folder>> = BTreeMap::new();
    for folder in root.with_any(&["package.json"]) {
        if folder.is_sample() && !folder.has("node_modules") {
            continue;
        }
        let parent = folder.ancestors().nth(1).unwrap_or(root);
        by_parent.entry(parent.path).or_default().push(folder);
        let installed = YARN_FILES.iter().filter(|name| folder.has(name));
        globs.extend(installed.map(|name| folder.glob(name)));
    }
    for (parent, packages) in by_parent {
        if packages.len() > 2 && !parent.is_empty() {
            globs.push(root.at(parent).glob("*/node_modules/**"));
        } else {
            globs.extend(packages.iter().map(|it| it.glob("node_modules")));
        }
    }
    globs
}

/// Whether only a change in `folder` can break its tests, among several `projects`.
pub(super) fn stands_alone(folder: &Folder, projects: &[Folder]) -> bool {
    let others: Vec<&Folder> = projects
        .iter()
        .filter(|it| it.path != folder.path)
        .collect();
    let is_nested = others.iter().any(|it| it.holds(folder) || folder.holds(it));
    let mut above = folder.ancestors().skip(1);
    let is_in_workspace = above.any(|it| BUILD_FILES.iter().any(|name| it.has(name)));
    !others.is_empty()
        && !is_nested
        && !is_in_workspace
        && !depends_by_name(folder, &others)
        && !reaches_outside(folder)
}

/// Whether its build files have the name of another project's folder or package.
fn depends_by_name(folder: &Folder, others: &[&Folder]) -> bool {
    let manifests = build_files(folder).replace('_', "-");
    let is_in_name = |c: char| c.is_alphanumeric() || c == '-';
    let words: BTreeSet<&str> = manifests.split(|c| !is_in_name(c)).collect();
    let mut names = Vec::new();
    for other in others {
        names.push(other.path.to_owned());
        let manifest = other.read_toml("pyproject.toml");
        let name = manifest.get("project").and_then(|table| table.get("name"));
        names.extend(name.and_then(toml::Value::as_str).map(str::to_owned));
    }
    names.iter().any(|name| {
        let last_part = name.rsplit('/').next().unwrap_or_default();
        words.contains(last_part.replace('_', "-").as_str())
    })
}

fn build_files(folder: &Folder) -> String {
    let texts: Vec<String> = BUILD_FILES.iter().map(|name| folder.read(name)).collect();
    texts.join("\n")
}

/// Whether it has a link, or a file with a relative path that may lead out of it.
fn reaches_outside(folder: &Folder) -> bool {
    if folder.contents().count() > MAX_SEARCHED_FILES {
        return true;
    }
    folder.contents().any(|path| {
        let way_out = vec![".."; path.split('/').count()].join("/");
        let text = folder.read(path);
        let ends = ["/", "\"", "'"].map(|end| format!("{way_out}{end}"));
        // The `./...` of Go and the `...` of prose are no paths.
        let text = text.replace("...", "");
        folder.has_link(path) || ends.iter().any(|end| text.contains(end))
    })
}
