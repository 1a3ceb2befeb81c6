//! The way in: repair the index, then read one view of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use std::{fs, io};

use zurdo_host::{IgnoreRules, Interrupts, Signal, Workspace, locked};

use crate::store::{Skip, Snapshot, Store};
use crate::upkeep::{Subject, Upkeep, threads};
use crate::{Language, View, extract, language};

const FOLDER: &str = ".zurdo/lumen";
const SUBJECT: Subject = Subject {
    is_listed: language::is_listed,
    digest: extract::digest,
};

#[derive(Clone, Debug)]
pub struct Settings {
    pub languages: Vec<Language>,
    pub max_file_bytes: u64,
}

/// How many of the files that have to be read have been.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot list the files to index: {0}")]
    Listing(io::Error),
    #[error("cannot write the code index in {}: {}", .0.display(), .1)]
    Writing(PathBuf, io::Error),
    #[error("the code index reads back damaged as soon as it is written")]
    Damaged,
    #[error("cannot start threads for the code index: {0}")]
    Threads(String),
    #[error("interrupted")]
    Interrupted(Signal),
}

impl Error {
    /// What to do about it.
    pub fn help(&self) -> &'static str {
        match self {
            Self::Listing(_) => "check that `git status` works here, then try again",
            Self::Writing(..) | Self::Damaged => {
                "check the disk space and that you may write there, then run `zurdo lumen clear --yes` and try again"
            }
            Self::Threads(_) => "check `ulimit -u` and `ulimit -v`, then try again",
            Self::Interrupted(_) => "try again",
        }
    }
}

/// What the index held when it was last written.
#[derive(Clone, Debug)]
pub struct Status {
    pub files: BTreeMap<Language, usize>,
    pub definitions: u64,
    pub references: u64,
    pub calls: u64,
    /// The files of the wanted languages that have no facts.
    pub skipped: Vec<(String, Skip)>,
    pub bytes: u64,
    pub updated: SystemTime,
}

/// The index of one tree. Clones share what has been parsed.
#[derive(Clone, Debug)]
pub struct Lumen {
    workspace: Workspace,
    settings: Settings,
    store: Option<Store>,
    /// The last snapshot, if what others write to the store is not to be believed.
    own: Option<Arc<Mutex<Option<Arc<Snapshot>>>>>,
    earlier_rules: Option<IgnoreRules>,
}

impl Lumen {
    /// The index in `.zurdo/lumen/`. Nothing is read or written yet.
    pub fn shared(workspace: &Workspace, mut settings: Settings) -> Self {
        settings.languages.sort_unstable();
        let store = Store::new(workspace.root().join(FOLDER), extract::version(&settings));
        Self {
            workspace: workspace.clone(),
            settings,
            store: Some(store),
            own: None,
            earlier_rules: None,
        }
    }

    /// An index made from the files alone, which leaves nothing behind.
    pub fn private(workspace: &Workspace, settings: Settings) -> Self {
        Self {
            workspace: workspace.clone(),
            settings,
            store: None,
            own: Some(Arc::default()),
            earlier_rules: None,
        }
    }

    /// For judging an agent's work. After the first read only this process's own parsing counts, whatever happens to
    /// the store, and a file that `rules` do not ignore stays in the index under any later rule.
    pub fn guarded(self, rules: IgnoreRules) -> Self {
        Self {
            own: Some(Arc::default()),
            earlier_rules: Some(rules),
            ..self
        }
    }

    /// A private index of a copy of the tree, which parses only the files that differ from this one's.
    pub fn for_copy(&self, copy: &Workspace) -> Self {
        let (own, earlier_rules) = (
            Some(Arc::new(Mutex::new(self.remembered()))),
            self.earlier_rules.clone(),
        );
        Self {
            own,
            earlier_rules,
            ..Self::private(copy, self.settings.clone())
        }
    }

    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// Repairs the index and answers from it. `ask` runs again if it came upon damage.
    pub fn read<T: Send>(
        &self,
        interrupts: &Interrupts,
        ask: impl Fn(&View) -> T + Sync,
    ) -> Result<T, Error> {
        for from_nothing in [false, true] {
            if let Some(answer) =
                self.answer(self.repair(from_nothing, interrupts, &|_| {})?, &ask)?
            {
                return Ok(answer);
            }
            tracing::info!("the code index is damaged, and is built again");
        }
        Err(Error::Damaged)
    }

    /// Answers from the view of the last [`read`](Self::read), for a caller that has changed nothing since.
    pub fn read_again<T: Send>(
        &self,
        interrupts: &Interrupts,
        ask: impl Fn(&View) -> T + Sync,
    ) -> Result<T, Error> {
        let answer = self
            .remembered()
            .map(|snapshot| self.answer(snapshot, &ask))
            .transpose()?;
        answer
            .flatten()
            .map_or_else(|| self.read(interrupts, ask), Ok)
    }

    /// `None` if `ask` came upon damage.
    fn answer<T: Send>(
        &self,
        snapshot: Arc<Snapshot>,
        ask: &(impl Fn(&View) -> T + Sync),
    ) -> Result<Option<T>, Error> {
        let view = View::new(self.root(), snapshot);
        let answer = threads()?.install(|| ask(&view));
        Ok((!view.is_damaged()).then_some(answer))
    }

    fn remembered(&self) -> Option<Arc<Snapshot>> {
        locked(self.own.as_ref()?).clone()
    }

    /// Parses every file again.
    pub fn rebuild(
        &self,
        interrupts: &Interrupts,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Status, Error> {
        self.repair(true, interrupts, progress)
            .map(|snapshot| Status::of(&snapshot))
    }

    /// `None` if no usable index has been built. Repairs nothing.
    pub fn status(&self) -> Option<Status> {
        self.store
            .as_ref()?
            .load()
            .map(|snapshot| Status::of(&snapshot))
    }

    /// Whether anything is in the place of the tree's index.
    pub fn exists(root: &Path) -> bool {
        root.join(FOLDER).symlink_metadata().is_ok()
    }

    /// Deletes the tree's index. A process that is reading it finishes undisturbed.
    pub fn clear(root: &Path) -> Result<(), Error> {
        let folder = root.join(FOLDER);
        let removed = if folder.is_dir() {
            fs::remove_dir_all(&folder)
        } else {
            fs::remove_file(&folder)
        };
        removed.or_else(|error| match error.kind() {
            // In the second case another process has begun a new index already.
            io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty => Ok(()),
            _ => Err(Error::Writing(folder, error)),
        })
    }

    fn repair(
        &self,
        from_nothing: bool,
        interrupts: &Interrupts,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Arc<Snapshot>, Error> {
        let mut own = self.own.as_deref().map(locked);
        let remembered = own.as_deref().cloned().flatten();
        let known = || match from_nothing {
            true => None,
            false => remembered
                .clone()
                .or_else(|| self.store.as_ref()?.load().map(Arc::new)),
        };
        let (workspace, settings, store) = (&self.workspace, &self.settings, self.store.as_ref());
        let upkeep = Upkeep {
            workspace,
            settings,
            subject: &SUBJECT,
            store,
            interrupts,
            progress,
        };
        let snapshot = upkeep.repair(self.earlier_rules.as_ref(), known)?;
        own.iter_mut()
            .for_each(|own| **own = Some(snapshot.clone()));
        Ok(snapshot)
    }
}

impl Status {
    fn of(snapshot: &Snapshot) -> Self {
        let (files, skipped, bytes, updated) = (
            BTreeMap::new(),
            Vec::new(),
            snapshot.pack.size(),
            snapshot.catalog.updated,
        );
        let mut status = Self {
            files,
            definitions: 0,
            references: 0,
            calls: 0,
            skipped,
            bytes,
            updated,
        };
        for entry in &snapshot.catalog.entries {
            match (entry.language(), entry.skipped) {
                (None, _) | (_, Some(Skip::LanguageOff)) => {}
                (_, Some(why)) => status.skipped.push((entry.path.clone(), why)),
                (Some(language), None) => *status.files.entry(language).or_default() += 1,
            }
            status.definitions += u64::from(entry.definitions);
            status.references += u64::from(entry.references);
            status.calls += u64::from(entry.calls);
        }
        status
    }
}
