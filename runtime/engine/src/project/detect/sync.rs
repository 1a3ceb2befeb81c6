//! The commands that install a project's dependencies as its manifests have them, and rewrite none.

use indexmap::IndexSet;

use super::folders::Folder;
use super::python;

const REQUIREMENTS: [&str; 2] = ["requirements.txt", "requirements-dev.txt"];

pub(super) fn commands(root: Folder) -> Vec<String> {
    let mut commands = IndexSet::new();
    for folder in root.with_any(&["package.json"]) {
        if !folder.is_sample() || folder.has("node_modules") {
            commands.extend(of_node(folder));
        }
    }
    for folder in python::projects(root) {
        commands.extend(of_python(&folder));
    }
    commands.into_iter().collect()
}

/// A package of a workspace is installed from the workspace's top.
fn of_node(package: Folder) -> Option<String> {
    let is_workspace = |it: &Folder| {
        it.has("pnpm-workspace.yaml") || it.read("package.json").contains("\"workspaces\"")
    };
    let top = package.ancestors().find(is_workspace).unwrap_or(package);
    let (program, command) = if top.has("pnpm-lock.yaml") || top.has("pnpm-workspace.yaml") {
        // Without a terminal, pnpm would otherwise give up where it has to ask.
        ("pnpm", "CI=true pnpm install --frozen-lockfile")
    } else if top.has("yarn.lock") && top.has(".yarnrc.yml") {
        ("yarn", "yarn install --immutable")
    } else if top.has("yarn.lock") {
        ("yarn", "yarn install --frozen-lockfile")
    } else if top.has("bun.lock") {
        ("bun", "bun install --frozen-lockfile")
    } else {
        ("npm", "npm install --no-save --no-audit --no-fund")
    };
    top.has_program(program).then(|| top.subshell(command))
}

fn of_python(folder: &Folder) -> Option<String> {
    if let Some(above) = python::uv_project(folder) {
        // Without `--inexact` it would remove what the user has installed by hand.
        return Some(above.subshell("uv sync --frozen --inexact"));
    }
    if python::uses_poetry(folder) {
        return Some(folder.subshell("poetry install --no-interaction"));
    }
    let (above, name) = python::environment(folder)?;
    let python = folder.reach(&above.join(&format!("{name}/bin/python")));
    let mut command = if above.has(&format!("{name}/bin/pip")) {
        format!("{python} -m pip install --quiet")
    } else if folder.has_program("uv") {
        format!("uv pip install --quiet --python {python}")
    } else {
        return None;
    };
    let lists = Vec::from_iter(REQUIREMENTS.iter().filter(|name| folder.has(name)));
    for list in &lists {
        command += &format!(" -r {list}");
    }
    if lists.is_empty() {
        if python::is_bare(folder) {
            return None;
        }
        command += " -e .";
    }
    Some(folder.subshell(&command))
}
