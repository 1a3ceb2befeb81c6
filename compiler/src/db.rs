//! The salsa database. The PRD is cut into chunks, and every other query works on one chunk with spans relative
//! to it, so an edit inside one task parses, lowers and lints only that task again.

use std::sync::Arc;

use zurdo_grammar::{PartKind, outline_up_to};

use crate::diagnostic::Finding;
use crate::limits::{MAX_SECTION_LINES, MAX_SECTIONS};
use crate::lints::Subject;
use crate::lower::{LoweredTask, Matchers};
use crate::notes::Notes;
use crate::parse::{Prose, TaskSyntax};
use crate::surroundings::{Outside, Surroundings};
use crate::{Glob, GlobError, Pattern, RepoPath, lints, lower, parse};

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

/// Each chunk, and its offset in the file. One more than the limit shows that it was passed.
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
    outline_up_to(text, MAX_SECTIONS + 1, MAX_SECTION_LINES)
        .into_iter()
        .map(chunk)
        .collect()
}

#[salsa::tracked]
pub(crate) fn parse_task<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> TaskSyntax {
    parse::parse_task(chunk.text(db))
}

#[salsa::tracked]
pub(crate) fn lower_task<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> LoweredTask {
    lower::lower_task(chunk.text(db), parse_task(db, chunk), &Shared(db))
}

#[salsa::tracked]
pub(crate) fn parse_prose<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Prose {
    parse::parse_prose(chunk.text(db))
}

#[salsa::tracked]
fn lower_every_task<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Option<LoweredTask> {
    let syntax = parse_prose(db, chunk).every_task.as_ref()?;
    Some(lower::lower_task(chunk.text(db), syntax, &Shared(db)))
}

/// A task, or `## Every Task` as a task that has only criteria.
pub(crate) fn with_criteria<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Option<&'db LoweredTask> {
    if chunk.key(db).is_some() {
        return Some(lower_task(db, chunk));
    }
    parse_prose(db, chunk).every_task.as_ref()?;
    lower_every_task(db, chunk).as_ref()
}

#[salsa::tracked(returns(deref))]
pub(crate) fn lint_chunk<'db>(db: &'db dyn Db, chunk: Chunk<'db>) -> Vec<Finding> {
    let task = chunk.key(db).is_some().then(|| lower_task(db, chunk));
    let hints = with_criteria(db, chunk)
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
    match with_criteria(db, chunk) {
        Some(lowered) => &lowered.notes,
        None => &parse_prose(db, chunk).notes,
    }
}

/// Gives equal patterns, and equal globs, one compiled form.
pub(crate) struct Shared<'db>(pub(crate) &'db dyn Db);

impl Matchers for Shared<'_> {
    fn pattern(&self, source: &str) -> Pattern {
        interned_pattern(self.0, PatternText::new(self.0, source)).clone()
    }

    fn glob(&self, source: &str) -> Result<Glob, GlobError> {
        if !Glob::is_wild(source) {
            return Glob::new(source);
        }
        interned_glob(self.0, PatternText::new(self.0, source)).clone()
    }
}

#[salsa::tracked]
fn interned_glob<'db>(db: &'db dyn Db, text: PatternText<'db>) -> Result<Glob, GlobError> {
    Glob::new(text.text(db))
}

#[salsa::tracked]
fn interned_pattern<'db>(db: &'db dyn Db, text: PatternText<'db>) -> Pattern {
    Pattern::new(text.text(db))
}
