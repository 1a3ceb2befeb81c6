//! Git's ignore rules as they were at one moment, so that a rule added later hides nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use crate::git::{Git, Location};
use crate::{Workspace, files, is_state, names};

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
    /// If the root is a package of a larger repository, the folders above it from the top down.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    above: Vec<OuterRules>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct OuterRules {
    /// From the folder that has the rules to the root.
    to_root: String,
    rules: Vec<String>,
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
        let mut above = Vec::new();
        let git = Git::of(workspace);
        if !areas.is_empty()
            && let Some(location) = git.location()
        {
            let local = git.path(&["rev-parse", "--git-path", "info/exclude"]).ok();
            outer.extend(
                [global_excludes(&git, workspace), local]
                    .iter()
                    .flatten()
                    .flat_map(|file| read_rules(file)),
            );
            tracked.extend(git.tracked_despite_rules().unwrap_or_default());
            tracked.retain(|path: &String| areas.iter().any(|area| area.holds(path)));
            if !location.is_top() {
                above = rules_above(&location, std::mem::take(&mut outer));
            }
        }
        outer.extend(read_rules(&root.join(".gitignore")));
        let mut by_folder = BTreeMap::from([(String::new(), outer)]);
        for area in areas {
            let mut rules_of = |folder: &str| {
                let read = || read_rules(&root.join(names::to_path(folder)).join(".gitignore"));
                by_folder
                    .entry(folder.to_owned())
                    .or_insert_with(read)
                    .clone()
            };
            Walk::through(root, area, &above, &mut rules_of);
        }
        by_folder.retain(|_, rules| !rules.is_empty());
        Self {
            by_folder,
            tracked,
            above,
        }
    }

    /// The files, links and other non-folders in `area` that these rules do not ignore. Links are not followed.
    pub fn list(&self, root: &Path, area: &Area) -> Vec<String> {
        let mut found = Walk::through(root, area, &self.above, &mut |folder| {
            self.by_folder.get(folder).cloned().unwrap_or_default()
        });
        let is_there = |path: &&String| {
            let file = root.join(names::to_path(path));
            area.holds(path) && file.symlink_metadata().is_ok()
        };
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

/// `outside` are the rules from outside the tree, which count from its top.
fn rules_above(location: &Location, mut outside: Vec<String>) -> Vec<OuterRules> {
    let mut above = Vec::new();
    let mut folder = location.top.clone();
    let mut rest = location.prefix.components();
    loop {
        let to_root = names::to_text(rest.as_path());
        let Some(next) = rest.next() else {
            return above;
        };
        let mut rules = std::mem::take(&mut outside);
        rules.extend(read_rules(&folder.join(".gitignore")));
        above.push(OuterRules { to_root, rules });
        folder.push(next);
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
    /// One for each folder above the root, with the way from there to the root.
    outer_matchers: Vec<(Gitignore, PathBuf)>,
    found: Vec<String>,
}

impl<'a> Walk<'a> {
    fn through(
        root: &'a Path,
        area: &Area,
        above: &[OuterRules],
        rules_of: &'a mut dyn FnMut(&str) -> Vec<String>,
    ) -> Vec<String> {
        if !root.join(area.folder).is_dir() {
            return Vec::new();
        }
        let mut outer_matchers = Vec::new();
        for outer in above {
            let to_root = root.join(names::to_path(&outer.to_root));
            outer_matchers.push((matcher(root, &outer.rules), to_root));
        }
        let mut walk = Self {
            root,
            depth: area.depth,
            rules_of,
            matchers: Vec::new(),
            outer_matchers,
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
        for entry in fs::read_dir(self.root.join(names::to_path(folder)))
            .into_iter()
            .flatten()
            .flatten()
        {
            let path = child(folder, &names::to_text(entry.file_name()));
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
        let rules = (self.rules_of)(folder);
        let folder = self.root.join(names::to_path(folder));
        self.matchers.push(matcher(&folder, &rules));
    }

    /// The innermost rule that matches decides.
    fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let path = names::to_path(path);
        let inner = self.matchers.iter().map(|matcher| (matcher, self.root));
        let outer = self.outer_matchers.iter().map(|it| (&it.0, it.1.as_path()));
        for (matcher, root) in outer.chain(inner).rev() {
            let verdict = matcher.matched(root.join(&path), is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

fn matcher(folder: &Path, rules: &[String]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for rule in rules {
        // Like git, pass over a line that is no pattern.
        let _ = builder.add_line(None, rule);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}
