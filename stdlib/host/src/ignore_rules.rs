//! Git's ignore rules as they were at one moment, so that a rule added later hides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use crate::git::Git;
use crate::{Workspace, files, is_state};

/// Written by merely running tests or opening a folder, also where nobody has written a `.gitignore` yet.
pub(crate) const ALWAYS_IGNORED: [&str; 3] = ["__pycache__/", ".pytest_cache/", ".DS_Store"];
const MAX_RULE_BYTES: u64 = 1 << 20;

/// The default ignores nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct IgnoreRules {
    /// The rules of each folder that has any. The root's begin with those from outside the tree.
    by_folder: BTreeMap<String, Vec<String>>,
    /// Tracked, and so not ignored, although a rule matches.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    tracked: BTreeSet<String>,
}

/// A part of the tree to look through.
#[derive(Clone, Copy, Debug)]
pub struct Area<'a> {
    /// `""` is the root.
    pub folder: &'a str,
    /// The most segments that a wanted path has.
    pub depth: usize,
    /// Look into `folder` although it, or one above it, is ignored.
    pub even_if_ignored: bool,
}

impl Area<'_> {
    pub const EVERYTHING: Self = Area {
        folder: "",
        depth: usize::MAX,
        even_if_ignored: false,
    };

    fn holds(&self, path: &str) -> bool {
        Path::new(path).starts_with(self.folder)
    }
}

impl IgnoreRules {
    /// Reads the rules that bear on `areas`.
    pub fn capture(workspace: &Workspace, areas: &[Area]) -> Self {
        let root = workspace.root();
        let mut outer = ALWAYS_IGNORED.map(str::to_owned).to_vec();
        let mut tracked = BTreeSet::new();
        if Git::is_repository(root) && !areas.is_empty() {
            let git = Git::of(workspace);
            let local = git.path(&["rev-parse", "--git-path", "info/exclude"]).ok();
            outer.extend(
                [global_excludes(&git, workspace), local]
                    .iter()
                    .flatten()
                    .flat_map(|file| read_rules(file)),
            );
            tracked.extend(git.tracked_despite_rules().unwrap_or_default());
            tracked.retain(|path: &String| areas.iter().any(|area| area.holds(path)));
        }
        outer.extend(read_rules(&root.join(".gitignore")));
        let mut by_folder = BTreeMap::from([(String::new(), outer)]);
        for area in areas {
            let mut rules_of = |folder: &str| {
                let read = || read_rules(&root.join(folder).join(".gitignore"));
                by_folder
                    .entry(folder.to_owned())
                    .or_insert_with(read)
                    .clone()
            };
            Walk::through(root, area, &mut rules_of);
        }
        by_folder.retain(|_, rules| !rules.is_empty());
        Self { by_folder, tracked }
    }

    /// The files, links and other non-folders in `area` that these rules do not ignore. Links are not followed.
    pub fn list(&self, root: &Path, area: &Area) -> Vec<String> {
        let mut found = Walk::through(root, area, &mut |folder| {
            self.by_folder.get(folder).cloned().unwrap_or_default()
        });
        let is_there =
            |path: &&String| area.holds(path) && root.join(path).symlink_metadata().is_ok();
        found.extend(
            self.tracked
                .iter()
                .filter(is_there)
                .filter(|path| !is_state(path))
                .cloned(),
        );
        found
    }
}

fn global_excludes(git: &Git, workspace: &Workspace) -> Option<PathBuf> {
    git.path(&["config", "--path", "--get", "core.excludesFile"])
        .ok()
        .or_else(|| {
            let in_home = || Some(Path::new(workspace.var("HOME")?).join(".config"));
            Some(
                workspace
                    .var("XDG_CONFIG_HOME")
                    .map(PathBuf::from)
                    .or_else(in_home)?
                    .join("git/ignore"),
            )
        })
}

fn read_rules(file: &Path) -> Vec<String> {
    let bytes = files::read_regular(file, MAX_RULE_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect()
}

struct Walk<'a> {
    root: &'a Path,
    depth: usize,
    rules_of: &'a mut dyn FnMut(&str) -> Vec<String>,
    /// One for each folder from the root down to the current one.
    matchers: Vec<Gitignore>,
    found: Vec<String>,
}

impl<'a> Walk<'a> {
    fn through(
        root: &'a Path,
        area: &Area,
        rules_of: &'a mut dyn FnMut(&str) -> Vec<String>,
    ) -> Vec<String> {
        if !root.join(area.folder).is_dir() {
            return Vec::new();
        }
        let mut walk = Self {
            root,
            depth: area.depth,
            rules_of,
            matchers: Vec::new(),
            found: Vec::new(),
        };
        let mut folder = String::new();
        for name in area.folder.split_terminator('/') {
            walk.enter(&folder);
            folder = child(&folder, name);
            if !area.even_if_ignored && walk.is_ignored(&folder, true) {
                return Vec::new();
            }
        }
        walk.visit(&folder);
        walk.found
    }

    fn visit(&mut self, folder: &str) {
        self.enter(folder);
        for entry in fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let path = child(folder, &entry.file_name().to_string_lossy());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if entry.file_name() == ".git" || is_state(&path) || self.is_ignored(&path, is_folder) {
                continue;
            }
            if !is_folder {
                self.found.push(path);
            } else if self.matchers.len() < self.depth {
                self.visit(&path);
            }
        }
        self.matchers.pop();
    }

    fn enter(&mut self, folder: &str) {
        let mut builder = GitignoreBuilder::new(self.root.join(folder));
        // Like git, pass over a line that is no pattern.
        (self.rules_of)(folder)
            .iter()
            .for_each(|rule| _ = builder.add_line(None, rule));
        self.matchers
            .push(builder.build().unwrap_or_else(|_| Gitignore::empty()));
    }

    fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let path = self.root.join(path);
        let mut verdicts = self
            .matchers
            .iter()
            .rev()
            .map(|matcher| matcher.matched(&path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}

fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}
