//! All that a lint may look at besides its own task: the repository, the config and the installed skills.
//!
//! Each path that a query asks about becomes a salsa input that holds only a counter. Raising the counter makes
//! the queries that asked run again, and no file's contents stay in memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use salsa::Setter;

use crate::db::{Database, Db};
use crate::{
    Config, Entry, FileCheck, FileFailure, Glob, Hint, Language, RepoPath, Scrutiny, Span, Tree,
};

/// Whether a skill of this name is installed for the config's executor.
pub(crate) type SkillFinder = Box<dyn Fn(&Config, &str) -> bool + Send + Sync>;

pub(crate) struct Outside {
    pub(crate) tree: Arc<dyn Tree + Send + Sync>,
    pub(crate) skills: OnceLock<SkillFinder>,
    paths: Mutex<HashMap<RepoPath, PathInput>>,
}

impl Outside {
    pub(crate) fn new(tree: Arc<dyn Tree + Send + Sync>) -> Self {
        Self {
            tree,
            skills: OnceLock::new(),
            paths: Mutex::default(),
        }
    }

    fn paths(&self) -> MutexGuard<'_, HashMap<RepoPath, PathInput>> {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The part of the config that lints read. A change to any other part lints nothing again.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    pub(crate) scrutiny: Scrutiny,
    pub(crate) protected: Vec<Glob>,
    /// The part of `protected` that the user listed, which no `May-change` can open.
    pub(crate) protected_paths: Vec<Glob>,
    pub(crate) has_integrity: bool,
    /// Without their spans.
    pub(crate) standing: Vec<Hint>,
    /// `None` when the index is off.
    pub(crate) languages: Option<Vec<Language>>,
}

impl Rules {
    fn new(config: &Config, scrutiny: Scrutiny) -> Self {
        let standing = config.verification.standing.iter();
        Self {
            scrutiny,
            protected: config.verification.protected(),
            protected_paths: config.verification.protected_paths.clone(),
            has_integrity: config.enabled_integrity().is_some(),
            standing: standing
                .map(|rule| Hint {
                    span: Span::default(),
                    ..rule.hint.clone()
                })
                .collect(),
            languages: config.lumen.enabled.then(|| config.lumen.languages.clone()),
        }
    }
}

#[salsa::input(singleton)]
struct Settings {
    rules: Rules,
    config: Arc<Config>,
    /// Raised by any change outside, since any may add a file to a listing or install a skill.
    changes: u64,
}

#[salsa::input]
struct PathInput {
    path: RepoPath,
    changes: u64,
}

#[salsa::interned]
struct Name<'db> {
    #[returns(deref)]
    text: String,
}

impl Database {
    pub(crate) fn configure(&mut self, config: Arc<Config>, scrutiny: Scrutiny) {
        let rules = Rules::new(&config, scrutiny);
        let Some(settings) = Settings::try_get(self) else {
            Settings::new(self, rules, config, 0);
            return;
        };
        if *settings.rules(self) != rules {
            settings.set_rules(self).to(rules);
        }
        settings.set_config(self).to(config);
    }

    pub(crate) fn invalidate(&mut self, paths: &[RepoPath]) {
        let settings = Settings::get(self);
        let changes = settings.changes(self) + 1;
        settings.set_changes(self).to(changes);
        let inputs: Vec<_> = paths
            .iter()
            .filter_map(|path| self.outside.paths().get(path).copied())
            .collect();
        for input in inputs {
            input.set_changes(self).to(changes);
        }
    }
}

#[salsa::tracked]
fn entry(db: &dyn Db, input: PathInput) -> Entry {
    input.changes(db);
    db.outside().tree.entry(input.path(db))
}

#[salsa::tracked]
fn listing<'db>(
    db: &'db dyn Db,
    folder: Name<'db>,
) -> Result<Vec<RepoPath>, (io::ErrorKind, String)> {
    Settings::get(db).changes(db);
    db.outside()
        .tree
        .files(folder.text(db))
        .map_err(|error| (error.kind(), error.to_string()))
}

#[salsa::tracked]
fn lacks_skill<'db>(db: &'db dyn Db, name: Name<'db>, agent: Option<Name<'db>>) -> bool {
    let settings = Settings::get(db);
    settings.changes(db);
    let Some(finds) = db.outside().skills.get() else {
        return false;
    };
    let config = settings.config(db);
    match agent.map(|agent| agent.text(db)) {
        // Each CLI has its own folders of skills.
        Some(agent) if config.providers.contains_key::<str>(agent) => {
            let mut config = Config::clone(config);
            config.roles.executor = agent.to_string();
            !finds(&config, name.text(db))
        }
        _ => !finds(config, name.text(db)),
    }
}

/// A view in which every read is recorded for the running query.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    db: &'a dyn Db,
    /// The PRD, which globs leave out.
    pub(crate) prd: Option<&'a RepoPath>,
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(db: &'a dyn Db, prd: Option<&'a RepoPath>) -> Self {
        Self { db, prd }
    }

    pub(crate) fn rules(self) -> &'a Rules {
        Settings::get(self.db).rules(self.db)
    }

    pub(crate) fn lacks_skill(self, name: &str, agent: Option<&str>) -> bool {
        let agent = agent.map(|agent| Name::new(self.db, agent));
        *lacks_skill(self.db, Name::new(self.db, name), agent)
    }

    pub(crate) fn evaluate(self, check: &FileCheck) -> Result<(), FileFailure> {
        check.evaluate_briefly(&self, self.prd)
    }

    fn input(self, path: &RepoPath) -> PathInput {
        *self
            .db
            .outside()
            .paths()
            .entry(path.clone())
            .or_insert_with(|| PathInput::new(self.db, path.clone(), 0))
    }
}

impl Tree for Surroundings<'_> {
    fn entry(&self, path: &RepoPath) -> Entry {
        entry(self.db, self.input(path)).clone()
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        self.input(path).changes(self.db);
        self.db.outside().tree.read(path)
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        listing(self.db, Name::new(self.db, under))
            .clone()
            .map_err(|(kind, message)| io::Error::new(kind, message))
    }
}
