//! Finds the repository file that each path of a report means.
//!
//! Relative paths start in `source_roots` if given, else in the one project that has them all. A path is
//! never matched by its end alone, and one that could mean two files is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use zurdo_compiler::{CoverageFormat, CoverageSource, RepoPath};
use zurdo_grammar::shell::{self, CommandKind, Pipeline};

use super::listing::Listing;
use super::{ReportError, go};

/// Files that make their folder a project.
const MANIFESTS: [&str; 11] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "pubspec.yaml",
    "mix.exs",
];
const FOLDER_OPTIONS: [&str; 7] = [
    "cd",
    "-C",
    "--prefix",
    "--dir",
    "--directory",
    "--cwd",
    "--root",
];

type Located<K> = Vec<(String, BTreeMap<K, bool>)>;

/// A folder that relative paths may start in. The root is `""`.
struct Base {
    folder: String,
    go_module: Option<String>,
}

struct Locator<'a> {
    source: &'a CoverageSource,
    root: &'a Path,
    real_root: PathBuf,
    /// The report's own folders.
    folders: &'a [String],
}

pub(super) fn locate<K>(
    listing: Listing<K>,
    source: &CoverageSource,
    root: &Path,
) -> Result<Located<K>, ReportError> {
    let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let locator = Locator {
        source,
        root,
        real_root,
        folders: &listing.folders,
    };
    let paths: Vec<&str> = listing.files.keys().map(String::as_str).collect();
    let example = paths
        .first()
        .map(|path| locator.spellings(path).swap_remove(0));
    let bases = locator.bases(&paths);
    let found: Vec<Vec<BTreeSet<String>>> = bases
        .iter()
        .map(|base| paths.iter().map(|path| locator.files(path, base)).collect())
        .collect();
    let chosen = locator.choose(&bases, &found);

    let mut located = Vec::new();
    for (index, (path, listed)) in listing.files.into_iter().enumerate() {
        // Reports that were joined repeat a path for each project that has it.
        let chosen = chosen.filter(|_| !listed.is_repeated);
        let found = chosen.map_or(&found[..], |base| &found[base..=base]);
        let files: BTreeSet<&String> = found.iter().flat_map(|by_path| &by_path[index]).collect();
        match files.iter().collect::<Vec<_>>()[..] {
            [file] => located.push((String::clone(file), listed.covered)),
            [one, other, ..]
                if !listed.covered.is_empty()
                    && files.iter().any(|file| locator.source.measures(file)) =>
            {
                return Err(ReportError::Unreadable(format!(
                    "its `{path}` could be `{one}` or `{other}`; give each project a `[[coverage.source]]` whose \
                     `source_roots` is its folder, or have the tool write whole paths"
                )));
            }
            _ => {}
        }
    }
    match example {
        Some(example) if found.iter().flatten().all(BTreeSet::is_empty) => {
            Err(ReportError::Elsewhere { example })
        }
        _ => Ok(located),
    }
}

impl Locator<'_> {
    fn bases(&self, paths: &[&str]) -> Vec<Base> {
        let is_absolute = |path: &&str| {
            self.spellings(path)
                .iter()
                .all(|path| path.starts_with('/'))
        };
        let mut folders = BTreeSet::new();
        if !self.source.source_roots.is_empty() {
            // An absolute one that is not in the repository stands for its root, as `/app` does in a container.
            let inside = |folder: &String| self.inside(&self.root.join(folder)).unwrap_or_default();
            folders.extend(self.source.source_roots.iter().map(inside));
        } else if paths.iter().all(is_absolute) {
            folders.insert(String::new());
        } else {
            folders.extend(self.project_folders());
            folders.extend(entered_folders(&shell::parse(&self.source.command)));
        }
        let is_go = self.source.format == CoverageFormat::Go;
        let base = |folder: String| Base {
            go_module: is_go
                .then(|| go::module_of(&self.root.join(&folder)))
                .flatten(),
            folder,
        };
        folders.into_iter().map(base).collect()
    }

    fn project_folders(&self) -> Vec<String> {
        let walk = WalkBuilder::new(self.root)
            .parents(false)
            .require_git(false)
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .build();
        let project = |path: &Path| {
            // A Gradle module needs no build file of its own.
            let depth = if path.ends_with("src/main") { 2 } else { 1 };
            let is_marker = depth == 2 || MANIFESTS.contains(&path.file_name()?.to_str()?);
            let folder = path.ancestors().nth(depth).filter(|_| is_marker)?;
            Some(folder.strip_prefix(self.root).ok()?.to_str()?.to_owned())
        };
        walk.flatten()
            .filter_map(|entry| project(entry.path()))
            .chain([String::new()])
            .collect()
    }

    /// The one base that all paths start in, or `None` if they may start in any.
    fn choose(&self, bases: &[Base], found: &[Vec<BTreeSet<String>>]) -> Option<usize> {
        if !self.source.source_roots.is_empty() {
            return None;
        }
        let is_anywhere = |path: usize| found.iter().any(|by_path| !by_path[path].is_empty());
        let wanted: Vec<usize> = (0..found.first()?.len())
            .filter(|&path| is_anywhere(path))
            .collect();
        let mut best: Vec<usize> = (0..bases.len())
            .filter(|&base| wanted.iter().all(|&path| !found[base][path].is_empty()))
            .collect();

        let entered = entered_folders(&shell::parse(&self.source.command));
        let report = Path::new(self.source.report.as_str());
        let holds_report = |base: &&usize| {
            !bases[**base].folder.is_empty() && report.starts_with(&bases[**base].folder)
        };
        let nearest_to_report = best
            .iter()
            .filter(holds_report)
            .max_by_key(|&&base| bases[base].folder.len())
            .copied();
        let tie_breakers: [&dyn Fn(usize) -> bool; 4] = [
            &|base| entered.contains(&bases[base].folder),
            &|base| nearest_to_report == Some(base),
            &|base| {
                found[base]
                    .iter()
                    .flatten()
                    .any(|file| self.source.measures(file))
            },
            &|base| bases[base].folder.is_empty(),
        ];
        for prefers in tie_breakers {
            if best.iter().any(|&base| prefers(base)) {
                best.retain(|&base| prefers(base));
            }
        }
        if let [base] = best[..] {
            Some(base)
        } else {
            None
        }
    }

    /// `path` under each of the report's folders. At least one.
    fn spellings(&self, path: &str) -> Vec<String> {
        let path = path.strip_prefix("file://").unwrap_or(path);
        let under = |folder: &String| Path::new(folder).join(path).to_string_lossy().into_owned();
        if self.folders.is_empty() {
            vec![path.to_owned()]
        } else {
            self.folders.iter().map(under).collect()
        }
    }

    /// The repository files that `path` can mean if it starts in `base`.
    fn files(&self, path: &str, base: &Base) -> BTreeSet<String> {
        let path = match &base.go_module {
            Some(module) if !path.starts_with('/') => match Path::new(path).strip_prefix(module) {
                Ok(inside_module) => inside_module.to_str().unwrap_or(path),
                Err(_) => return BTreeSet::new(),
            },
            _ => path,
        };
        let folder = self.root.join(&base.folder);
        let existing = |spelling: &str| {
            self.existing(&folder.join(spelling))
                .or_else(|| self.relocated(spelling))
        };
        let files: BTreeSet<String> = self
            .spellings(path)
            .iter()
            .filter_map(|spelling| existing(spelling))
            .collect();
        // `source_roots` also stand in for folders of the report that are not here.
        if files.is_empty() && !self.source.source_roots.is_empty() {
            existing(path).into_iter().collect()
        } else {
            files
        }
    }

    /// A path from a copy of the repository at one of the absolute `source_roots`.
    fn relocated(&self, path: &str) -> Option<String> {
        let mut copies = self
            .source
            .source_roots
            .iter()
            .filter(|folder| folder.starts_with('/'));
        copies.find_map(|copy| {
            self.existing(&self.root.join(Path::new(path).strip_prefix(copy).ok()?))
        })
    }

    fn existing(&self, path: &Path) -> Option<String> {
        path.is_file().then(|| self.inside(path)).flatten()
    }

    /// With links resolved, since git knows a file by its real place.
    fn inside(&self, path: &Path) -> Option<String> {
        Some(
            path.canonicalize()
                .ok()?
                .strip_prefix(&self.real_root)
                .ok()?
                .to_str()?
                .to_owned(),
        )
    }
}

/// The folders that a command changes into, with `cd` or an option.
pub(crate) fn entered_folders(pipelines: &[Pipeline]) -> Vec<String> {
    let mut folders = Vec::new();
    for command in pipelines.iter().flat_map(|pipeline| &pipeline.commands) {
        match &command.kind {
            CommandKind::Simple(words) => {
                let pieces: Vec<&str> = words
                    .iter()
                    .flat_map(|word| word.text.splitn(2, '='))
                    .collect();
                let named = pieces
                    .windows(2)
                    .filter(|pair| FOLDER_OPTIONS.contains(&pair[0]));
                let paths = named.filter_map(|pair| RepoPath::new(pair[1]).ok());
                folders.extend(
                    paths
                        .map(|path| path.to_string())
                        .filter(|path| path != "."),
                );
            }
            CommandKind::Group(body) | CommandKind::Control(body) => {
                folders.extend(entered_folders(body))
            }
        }
    }
    folders
}
