//! One compiler for each repository that has an open buffer.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zurdo_compiler::{CONFIG_PATH, Compiler, Diagnostic, Scrutiny};
use zurdo_engine::Project;

use super::document::Document;
use super::watch::WatchedTree;

pub(super) struct Repository {
    pub project: Project,
    pub compiler: Compiler,
    tree: Arc<WatchedTree>,
    /// While the config is open in the editor, the buffer counts and not the file.
    has_open_config: bool,
    /// The config or a file has changed, so any diagnostic may have.
    pub is_stale: bool,
    pub published_for_config: Vec<Diagnostic>,
    /// By the file of each personal layer of the config.
    pub published_for_layers: HashMap<PathBuf, Vec<Diagnostic>>,
}

impl Repository {
    pub(super) fn new(project: Project) -> Self {
        let tree = Arc::new(WatchedTree::new(project.workspace()));
        let watcher = Arc::clone(&tree);
        let owner = project.clone();
        let mut compiler = Compiler::new(tree.clone()).with_skills(move |config, name| {
            for file in zurdo_engine::skills::skill_files(&owner, config, name) {
                watcher.watch(&file);
                if file.is_file() {
                    return true;
                }
            }
            false
        });
        for path in project.layer_paths() {
            tree.watch(&path);
        }
        compiler.set_layers(project.layers());
        compiler = compiler.with_finished_hints(zurdo_engine::authoring::finished_hints(&project));
        compiler.set_scrutiny(Scrutiny::Advise);
        Self {
            project,
            compiler,
            tree,
            has_open_config: false,
            is_stale: true,
            published_for_config: Vec::new(),
            published_for_layers: HashMap::new(),
        }
    }

    /// Takes the config from the editor's `buffer`, or with `None` from the file again.
    pub(super) fn use_config(&mut self, buffer: Option<&str>) {
        match buffer {
            Some(text) => self.compiler.set_config(Some(text.as_bytes())),
            None => self.compiler.reload_config(),
        }
        self.has_open_config = buffer.is_some();
        self.is_stale = true;
    }

    /// `is_certain` says that something has changed, even if no watched file shows it.
    pub(super) fn look_for_changes(&mut self, is_certain: bool) {
        let changed = match self.tree.changes() {
            Some(changed) => changed,
            None if is_certain => Vec::new(),
            None => return,
        };
        self.compiler.invalidate(&changed);
        self.compiler.set_layers(self.project.layers());
        if !self.has_open_config && changed.iter().any(|path| path.as_str() == CONFIG_PATH) {
            self.compiler.reload_config();
        }
        self.is_stale = true;
    }

    /// Those of the config's diagnostics that are in `file`.
    pub(super) fn config_diagnostics(&self, file: &Path) -> Vec<Diagnostic> {
        let mut found = self.compiler.config().diagnostics;
        found.retain(|it| self.project.root().join(it.source.path()) == file);
        found
    }

    pub(super) fn diagnose(&mut self, document: &Document) -> Vec<Diagnostic> {
        if document.is_config() {
            self.config_diagnostics(&self.project.config_path())
        } else if document.is_served() {
            self.compiler
                .diagnose(document.name(), document.text.as_bytes())
        } else {
            Vec::new()
        }
    }
}
