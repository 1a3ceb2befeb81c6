//! The command that a person would type to test the repository.

use std::collections::BTreeSet;

use super::ECOSYSTEMS;
use super::folders::{self, Folder, quoted};
use crate::Project;

/// That of the project nearest to the root, or else the root's `make test`. It runs nothing.
pub(crate) fn usual_test_command(project: &Project) -> Option<String> {
    let files = folders::files(project);
    let root = Folder::root(project.workspace(), &files);
    let mut found = Vec::new();
    for ecosystem in &ECOSYSTEMS {
        for (folder, ways) in ecosystem.projects(root, &mut BTreeSet::new()) {
            found.extend(ways.first().map(|way| (folder, way.tests.runner)));
        }
    }
    let Some((folder, runner)) = found.into_iter().min_by_key(|it| it.0.path.len()) else {
        let has_target = root
            .read("Makefile")
            .lines()
            .any(|it| it.starts_with("test:"));
        return has_target.then(|| "make test".to_owned());
    };
    let has = |name| folder.nearest_with(name).is_some();
    let command = match runner {
        "cargo test" => "cargo test",
        "go test" => "go test ./...",
        "Maven" if folder.has("mvnw") => "./mvnw test",
        "Maven" => "mvn test",
        "Gradle" if folder.has("gradlew") => "./gradlew test",
        "Gradle" => "gradle test",
        "pytest" if has("uv.lock") => "uv run pytest",
        "pytest" if has("poetry.lock") => "poetry run pytest",
        "pytest" => "python3 -m pytest",
        "django" => "python3 manage.py test",
        "unittest" => "python3 -m unittest",
        _ if has("pnpm-lock.yaml") => "pnpm test",
        _ if has("yarn.lock") => "yarn test",
        _ => "npm test",
    };
    if folder.path.is_empty() {
        return Some(command.to_owned());
    }
    Some(format!("cd {} && {command}", quoted(folder.path)))
}
