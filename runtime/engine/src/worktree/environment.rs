//! Making a copy use its own tools and its own code, where the original's are named by path.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use zurdo_compiler::Isolation;
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files};

use crate::project::entries;

/// A script or a path file is small. Anything larger in a virtual environment is a program.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// `original` with its root at `copy`, and with the variables that lead into it leading there.
pub(super) fn for_copy(original: &Workspace, copy: &Path, isolation: &Isolation) -> Workspace {
    let in_copy = |path: &Path| Some(copy.join(path.strip_prefix(original.root()).ok()?));
    let mut workspace = Git::unbound(original).moved_to(copy);
    for name in ["PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV"] {
        let mut folders = Vec::new();
        if name == "PYTHONPATH" {
            folders.extend(
                isolation
                    .python_path
                    .iter()
                    .map(|it| copy.join(it.as_str())),
            );
        }
        for folder in original.var(name).into_iter().flat_map(env::split_paths) {
            match in_copy(&folder) {
                Some(own) if own.exists() => folders.push(own),
                // The set-up may still make it. Until then the original's tools serve.
                Some(own) if name == "PATH" => folders.extend([own, folder]),
                _ => folders.push(folder),
            }
        }
        let value: OsString = env::join_paths(folders).unwrap_or_default();
        if !value.is_empty() {
            workspace = workspace.with_var(name, value);
        }
    }
    // golangci-lint caches an issue with its absolute path, and looks for `nolint` in that file.
    workspace.with_var("GOLANGCI_LINT_CACHE", copy.join(".zurdo/golangci-lint"))
}

/// A virtual environment names its own folder, and those of editable installs, by absolute path.
/// `venv` is one that was copied from the tree at `from` to the tree at `to`.
pub(super) fn relocate_venv(venv: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let (Some(from), Some(to)) = (from.to_str(), to.to_str()) else {
        return Ok(());
    };
    let mut candidates = entries(&venv.join("bin"));
    for python in entries(&venv.join("lib")) {
        candidates.extend(path_files(&python.join("site-packages")));
    }
    for path in candidates {
        if path.is_symlink() || path.metadata()?.len() > MAX_TEXT_BYTES {
            continue;
        }
        let Ok(bytes) = files::read_regular(&path, MAX_TEXT_BYTES) else {
            continue;
        };
        if let Ok(text) = String::from_utf8(bytes)
            && text.contains(from)
        {
            fs::write(&path, with_root_replaced(&text, from, to))?;
        }
    }
    Ok(())
}

/// The files by which an editable install is found.
fn path_files(site_packages: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in entries(site_packages) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_finder = name.starts_with('_') && name.contains("editable");
        if name.ends_with(".dist-info") {
            found.push(path.join("direct_url.json"));
        } else if is_finder || name.ends_with(".pth") || name.ends_with(".egg-link") {
            found.push(path);
        }
    }
    found.retain(|path| path.is_file());
    found
}

/// Leaves alone a longer name that only starts with `from`, such as that of a sibling folder.
fn with_root_replaced(text: &str, from: &str, to: &str) -> String {
    let mut parts = text.split(from);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let goes_on = part.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
        replaced += if goes_on { from } else { to };
        replaced += part;
    }
    replaced
}
