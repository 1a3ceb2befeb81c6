//! The places outside the tree that the sandbox may write, and those that it cannot read.

use std::fs;
use std::path::{Path, PathBuf};

use zurdo_compiler::{Config, Isolation, Provider};
use zurdo_host::Workspace;

use crate::{Cause, Error, Result};

/// The tool that needs a cache, a variable that moves it, and its usual place. The folders that
/// hold a tool's programs or its config are not among them.
const CACHES: [(&str, &str, &str); 18] = [
    ("sh", "XDG_CACHE_HOME", "~/.cache"),
    ("cargo", "CARGO_TARGET_DIR", ""),
    ("cargo", "", "$CARGO_HOME/registry"),
    ("cargo", "", "$CARGO_HOME/git"),
    ("go", "GOCACHE", ""),
    ("go", "GOMODCACHE", "$GOPATH/pkg"),
    ("npm", "npm_config_cache", "~/.npm"),
    ("pnpm", "", "~/.local/share/pnpm/store"),
    ("yarn", "YARN_CACHE_FOLDER", "~/.yarn/berry"),
    ("bun", "BUN_INSTALL_CACHE_DIR", "~/.bun/install/cache"),
    ("uv", "UV_CACHE_DIR", ""),
    ("pip", "PIP_CACHE_DIR", ""),
    ("java", "", "~/.m2/repository"),
    ("java", "", "~/.m2/wrapper"),
    ("java", "GRADLE_USER_HOME", "~/.gradle"),
    ("dotnet", "NUGET_PACKAGES", "~/.nuget/packages"),
    ("ccache", "CCACHE_DIR", ""),
    ("sccache", "SCCACHE_DIR", ""),
];
const HOMES: [(&str, &str); 2] = [("CARGO_HOME", "~/.cargo"), ("GOPATH", "~/go")];

const KEYS: [&str; 16] = [
    "~/.ssh",
    "~/.gnupg",
    "~/.aws",
    "~/.azure",
    "~/.config/gcloud",
    "~/.config/gh",
    "~/.kube",
    "~/.docker",
    "~/.netrc",
    "~/.git-credentials",
    "~/.pypirc",
    "~/.cargo/credentials.toml",
    "~/.password-store",
    "~/.vault-token",
    "/var/run/docker.sock",
    "/run/podman/podman.sock",
];

/// Where the commands that `init` writes put their reports and caches.
const OUTPUTS: [&str; 3] = [".zurdo/suites", ".zurdo/coverage", ".zurdo/golangci-lint"];

pub(super) fn writable(workspace: &Workspace, isolation: &Isolation) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for (tool, variable, usual) in CACHES {
        let path = match workspace.var(variable) {
            Some(moved) => Some(workspace.root().join(moved)),
            None => usual_place(workspace, usual),
        };
        let Some(path) = path else { continue };
        // The tool could not make its cache from inside.
        if workspace.find_program(tool).is_some() {
            let _ = fs::create_dir_all(&path);
        }
        paths.extend(path.canonicalize());
    }
    for written in &isolation.writable {
        let path = workspace
            .locate(written)
            .and_then(|it| it.canonicalize().ok());
        paths.push(path.ok_or_else(|| {
            let message = format!("`isolation.writable` names `{written}`, which does not exist");
            Error::new(
                Cause::NoSandbox,
                message,
                "make it, or take it out of the config",
            )
        })?);
    }
    // One that lies in another could be replaced from inside, by a link to anywhere.
    let all = paths.clone();
    paths.retain(|path| {
        let mut outer = all.iter().map(PathBuf::as_path).chain([workspace.root()]);
        !outer.any(|it| path != it && path.starts_with(it))
    });
    Ok(paths)
}

fn usual_place(workspace: &Workspace, usual: &str) -> Option<PathBuf> {
    for (variable, default) in HOMES {
        if let Some(rest) = usual.strip_prefix(&format!("${variable}/")) {
            let home = workspace.var(variable).map(PathBuf::from);
            return Some(home.or_else(|| workspace.locate(default))?.join(rest));
        }
    }
    workspace.locate(usual).filter(|_| !usual.is_empty())
}

pub(super) fn unreadable(workspace: &Workspace, isolation: &Isolation) -> Vec<PathBuf> {
    if let Some(written) = &isolation.unreadable {
        return written.iter().flat_map(|it| workspace.locate(it)).collect();
    }
    let mut paths: Vec<PathBuf> = KEYS.iter().flat_map(|it| workspace.locate(it)).collect();
    paths.extend(workspace.var("SSH_AUTH_SOCK").map(PathBuf::from));
    paths
}

/// The folders under `.zurdo/` that checks write.
pub(super) fn outputs(config: &Config) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from(OUTPUTS.map(PathBuf::from));
    let suites = config
        .enabled_integrity()
        .into_iter()
        .flat_map(|it| &it.suites);
    let coverage = config.coverage.iter().filter(|it| it.enabled);
    let sources = coverage.flat_map(|it| &it.sources);
    let of_suites = suites.flat_map(|suite| &suite.report);
    for report in of_suites.chain(sources.map(|source| &source.report)) {
        let parts: Vec<&str> = report.as_str().split('/').collect();
        match parts[..] {
            [".zurdo", folder, _, ..] => folders.push(Path::new(".zurdo").join(folder)),
            [".zurdo", _] => {
                let message = format!("the report {report} cannot be written in the sandbox");
                let help = "have its command write it under `.zurdo/suites/` or `.zurdo/coverage/`";
                return Err(Error::new(Cause::NoSandbox, message, help));
            }
            _ => {}
        }
    }
    Ok(folders)
}

/// An agent's search has to write its index, and must not write the one that judges its hints.
pub(super) fn indexes(config: &Config) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if config.lumen.enabled {
        folders.push(".zurdo/lumen".into());
    }
    if config.pyxis.enabled {
        folders.push(".zurdo/pyxis".into());
    }
    folders
}

pub(super) fn of_agent(workspace: &Workspace, provider: &Provider) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for own in zurdo_providers::own_paths(provider) {
        let moved = own.variable.and_then(|name| workspace.var(name));
        let Some(path) = moved
            .map(PathBuf::from)
            .or_else(|| workspace.locate(own.usual))
        else {
            continue;
        };
        if own.usual.ends_with('/') {
            let _ = zurdo_host::files::create_private_dir(&path);
        }
        paths.push(path);
    }
    paths
}
