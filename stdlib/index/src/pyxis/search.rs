//! The way in: repair the store, choose how to rank, and answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zurdo_host::{Interrupts, Workspace};

use super::corpus::{self, Corpus};
use super::embedding::Embedding;
use super::model::{Cache, IS_BUILT_IN};
use super::vectors::Vectors;
use super::{Error, FOLDER, Step, Tell, bm25, ranking, sections};
use crate::Error::{Damaged, Writing};
use crate::store::Store;
use crate::upkeep::{Upkeep, threads};
use crate::{Rows, Settings, Skip};

/// The most passages that a query embeds: a few seconds' work. More is left to later queries, or to `install`.
const QUERY_BUDGET: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Lexical,
    Hybrid,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lexical => "lexical",
            Self::Hybrid => "hybrid",
        }
    }

    /// Similarity is worth its cost once most passages have a vector, or a query can make up the rest.
    fn for_coverage(embedding: &Embedding) -> Self {
        if embedding.missing() <= QUERY_BUDGET.max(embedding.passages() / 2) {
            Self::Hybrid
        } else {
            Self::Lexical
        }
    }
}

#[derive(Debug)]
pub struct Answer {
    pub rows: Rows,
    pub shortfall: Option<Shortfall>,
}

/// Why a ranking made less use of the model than its user may expect. `install` mends each.
#[derive(Clone, Copy, Debug)]
pub enum Shortfall {
    /// The model was installed from another repository.
    NeverEmbedded,
    ModelGone,
    Unembedded {
        missing: usize,
        passages: usize,
    },
}

#[derive(Debug)]
pub struct Installed {
    pub folder: PathBuf,
    /// Whether any of the model's files had to be fetched.
    pub is_new: bool,
    pub embedded: usize,
    pub passages: usize,
}

#[derive(Debug)]
pub struct Status {
    /// `None` while a query would be refused.
    pub mode: Option<Mode>,
    pub model: ModelState,
    /// `None` if no usable index has been built.
    pub contents: Option<Contents>,
}

#[derive(Debug)]
pub enum ModelState {
    NotBuiltIn,
    Absent,
    Damaged(Error),
    Sound(PathBuf),
}

/// What the index held when it was last written.
#[derive(Debug, Default)]
pub struct Contents {
    pub files: usize,
    pub symbols: usize,
    /// A long section counts as several.
    pub sections: usize,
    pub embedded: usize,
    pub skipped: Vec<(String, Skip)>,
}

/// The search of one tree.
#[derive(Debug)]
pub struct Pyxis {
    workspace: Workspace,
    settings: Settings,
    store: Store,
}

impl Pyxis {
    /// Nothing is read or written yet.
    pub fn new(workspace: &Workspace, mut settings: Settings) -> Self {
        settings.languages.sort_unstable();
        let store = Store::new(workspace.root().join(FOLDER), corpus::version(&settings));
        Self {
            workspace: workspace.clone(),
            settings,
            store,
        }
    }

    /// At most `limit` rows, or all for 0.
    pub fn query(
        &self,
        text: &str,
        limit: usize,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<Answer, Error> {
        let is_embedded = IS_BUILT_IN && Vectors::exist(self.store.folder());
        let (encoder, unused) = match (self.filled_cache(), is_embedded) {
            (Some(cache), true) => (Some(cache.load()?), None),
            (Some(_), false) => (None, Some(Shortfall::NeverEmbedded)),
            (None, _) => (None, is_embedded.then_some(Shortfall::ModelGone)),
        };
        self.read(interrupts, tell, |corpus| {
            let (mut scores, mut mode, mut shortfall) = (
                bm25::scores(corpus, text).ok_or(Damaged)?,
                Mode::Lexical,
                unused,
            );
            if let Some(encoder) = &encoder {
                let mut embedding = Embedding::load(corpus, self.store.folder())?;
                mode = Mode::for_coverage(&embedding);
                if mode == Mode::Hybrid {
                    embedding.extend(encoder, QUERY_BUDGET, interrupts, tell)?;
                    scores = ranking::fuse(&scores, &embedding.similarities(encoder, text)?);
                }
                let (missing, passages) = (embedding.missing(), embedding.passages());
                shortfall = (missing > 0).then_some(Shortfall::Unembedded { missing, passages });
            }
            Ok(Answer {
                rows: ranking::rows(corpus, scores, mode, limit).ok_or(Damaged)?,
                shortfall,
            })
        })
    }

    /// Makes the model sound, `from` a folder or else from the network, and embeds every passage that has no vector.
    pub fn install(
        &self,
        from: Option<&Path>,
        interrupts: &Interrupts,
        tell: Tell,
    ) -> Result<Installed, Error> {
        if !IS_BUILT_IN {
            return Err(Error::NotBuiltIn);
        }
        let (cache, folder) = (
            Cache::of(&self.workspace).ok_or(Error::NoCacheFolder)?,
            self.store.folder(),
        );
        let is_new = cache.install(&self.workspace, from, interrupts, tell)?;
        let encoder = cache.load()?;
        Vectors::open(folder).map_err(|error| Writing(folder.to_owned(), error))?;
        self.read(interrupts, tell, |corpus| {
            let mut embedding = Embedding::load(corpus, folder)?;
            let missing = embedding.missing();
            embedding.extend(&encoder, usize::MAX, interrupts, tell)?;
            Ok(Installed {
                folder: cache.folder().to_owned(),
                is_new,
                embedded: missing,
                passages: embedding.passages(),
            })
        })
    }

    /// Checks the model, but repairs nothing.
    pub fn status(&self) -> Status {
        let model = match self.filled_cache() {
            Some(cache) => cache.verify().map_or_else(ModelState::Damaged, |()| {
                ModelState::Sound(cache.folder().into())
            }),
            None if IS_BUILT_IN => ModelState::Absent,
            None => ModelState::NotBuiltIn,
        };
        let corpus = self.store.load().map(|snapshot| Corpus(Arc::new(snapshot)));
        let embedding = corpus
            .as_ref()
            .and_then(|corpus| Embedding::load(corpus, self.store.folder()).ok());
        let mode = match (&model, Vectors::exist(self.store.folder())) {
            (ModelState::Damaged(_), true) => None,
            (ModelState::Sound(_), true) => {
                Some(embedding.as_ref().map_or(Mode::Hybrid, Mode::for_coverage))
            }
            _ => Some(Mode::Lexical),
        };
        let contents = corpus
            .as_ref()
            .zip(embedding)
            .and_then(|(corpus, embedding)| Contents::of(corpus, &embedding));
        Status {
            mode,
            model,
            contents,
        }
    }

    fn filled_cache(&self) -> Option<Cache> {
        Cache::of(&self.workspace).filter(|cache| IS_BUILT_IN && cache.is_filled())
    }

    /// Repairs the store and answers from it. `ask` runs again if it came upon damage.
    fn read<T: Send>(
        &self,
        interrupts: &Interrupts,
        tell: Tell,
        ask: impl Fn(&Corpus) -> Result<T, Error> + Sync,
    ) -> Result<T, Error> {
        let Self {
            workspace,
            settings,
            store,
        } = self;
        let progress = &|files| tell(Step::Indexing(files));
        let upkeep = Upkeep {
            workspace,
            settings,
            subject: &corpus::SUBJECT,
            store: Some(store),
            interrupts,
            progress,
        };
        let attempt = |from_nothing: bool| {
            let known = || {
                (!from_nothing)
                    .then(|| store.load().map(Arc::new))
                    .flatten()
            };
            let corpus = Corpus(upkeep.repair(None, known)?);
            threads()?.install(|| ask(&corpus))
        };
        match attempt(false) {
            Err(Error::Index(Damaged)) => {
                tracing::info!("the search index is damaged, and is built again");
                attempt(true)
            }
            answer => answer,
        }
    }
}

impl Contents {
    fn of(corpus: &Corpus, embedding: &Embedding) -> Option<Self> {
        let mut contents = Self {
            embedded: embedding.passages() - embedding.missing(),
            ..Self::default()
        };
        for (entry, passages) in corpus
            .entries()
            .iter()
            .zip(corpus.scan(|_, postings| postings.lengths().len())?)
        {
            match entry.skipped {
                Some(Skip::LanguageOff) => {}
                Some(why) => contents.skipped.push((entry.path.clone(), why)),
                None if sections::is_markdown(&entry.path) => contents.sections += passages,
                None => contents.symbols += passages,
            }
            contents.files += usize::from(entry.skipped.is_none());
        }
        Some(contents)
    }
}
