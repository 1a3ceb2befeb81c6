//! The salsa database. The PRD is cut into chunks, and every other query works on one chunk with spans relative
//! to it, so an edit inside one task parses, lowers and lints only that task again.

use std::sync::Arc;

use rayon::prelude::*;
use zurdo_grammar::{PartKind, outline};

use crate::diagnostic::Finding;
use crate::lints::Subject;
use crate::lower::LoweredTask;
use crate::notes::Notes;
use crate::parse::{Prose, TaskSyntax};
use crate::surroundings::{Outside, Surroundings};
use crate::{Pattern, RepoPath, lints, lower, parse};

/// Below this many chunks, starting threads costs more than it saves.
const MIN_PARALLEL_CHUNKS: usize = 64;
/// A file of junk can have millions, most of which are never looked at.
const MAX_PARALLEL_CHUNKS: usize = 20_000;

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn outside(&self) -> &Outside;
}

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    pub(crate) outside: Arc<Outside>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn outside(&self) -> &Outside {
        &self.outside
    }
}

impl Database {
    pub(crate) fn new(outside: Outside, storage: salsa::Storage<Self>) -> Self {
        Self {
            storage,
            outside: Arc::new(outside),
        }
    }

    /// Works through the chunks of a large file on all cores, so that later queries find them done.
    pub(crate) fn warm_up(&self, file: PrdFile) {
        let count = chunks(self, file).len();
        if count >= MIN_PARALLEL_CHUNKS {
            let indices = (0..count.min(MAX_PARALLEL_CHUNKS))
                .into_par_iter()
                .with_min_len(16);
            indices.for_each_with(self.clone(), |db, index| {
                _ = lint_chunk(db, chunks(db, file)[index].1)
            });
        }
    }
}

#[salsa::input]
pub(crate) struct PrdFile {
    /// `None` for a PRD outside the repository.
    pub(crate) path: Option<RepoPath>,
    pub(crate) text: Arc<str>,
}

/// A task, or a stretch of prose.
#[salsa::tracked]
pub(crate) struct Chunk<'db> {
    file: PrdFile,
    /// The task's id, which keeps a chunk the same chunk when others come, go or move. `None` for prose.
    pub(crate) key: Option<String>,
    #[tracked]
    #[returns(deref)]
    pub(crate) text: String,
}

#[salsa::interned]
struct PatternText<'db> {
    #[returns(deref)]
    text: String,
}

/// Each chunk, and its offset in the file.
#[salsa::tracked(returns(deref))]
pub(crate) fn chunks(db: &dyn Db, file: PrdFile) -> Vec<(usize, Chunk<'_>)> {
    let text = file.text(db);
    let chunk = |part: zurdo_grammar::Part| {
        let key = match part.kind {
            PartKind::Task { id } => Some(id.of(text).to_owned()),
            PartKind::Prose => None,
        };
        (
            part.span.start,
            Chunk::new(db, file, key, part.span.of(text).to_owned()),
        )
    };
    outline(text).into_iter().map(chunk).collect()
}

#[salsa::tracked]
pub(crate) fn parse_task<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> TaskSyntax {
    parse::parse_task(chunk.text(db))
}

#[salsa::tracked]
pub(crate) fn lower_task<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> LoweredTask {
    lower::lower_task(chunk.text(db), parse_task(db, chunk), &|source| {
        pattern(db, source)
    })
}

#[salsa::tracked]
pub(crate) fn parse_prose<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Prose {
    parse::parse_prose(chunk.text(db))
}

#[salsa::tracked(returns(deref))]
pub(crate) fn lint_chunk<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Vec<Finding> {
    let task = chunk.key(db).is_some().then(|| lower_task(db, chunk));
    let hints = task
        .iter()
        .flat_map(|lowered| lowered.task.hints())
        .collect();
    let around = Surroundings::new(db, chunk.file(db).path(db).as_ref());
    lints::check(&Subject::new(
        chunk.text(db),
        notes(db, chunk),
        task,
        hints,
        around,
    ))
}

pub(crate) fn notes<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> &'db Notes {
    if chunk.key(db).is_some() {
        &lower_task(db, chunk).notes
    } else {
        &parse_prose(db, chunk).notes
    }
}

pub(crate) fn pattern(db: &dyn Db, source: &str) -> Pattern {
    interned_pattern(db, PatternText::new(db, source)).clone()
}

#[salsa::tracked]
fn interned_pattern<'db>(db: &'db dyn Db, text: PatternText<'db>) -> Pattern {
    Pattern::new(text.text(db))
}
