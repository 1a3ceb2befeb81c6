//! What an editor asks about a place in a file. All of it works on half-typed text, and none of it knows LSP.

mod completion;
mod config_completion;
mod hover;
mod ids;
mod outline;
mod request_completion;
mod symbols;

use std::sync::Arc;

pub use completion::{Completion, CompletionKind};
pub use hover::Hover;
pub use ids::{Id, IdKind};
pub use outline::{OutlineItem, OutlineKind};
pub use symbols::SymbolSlot;

use crate::admission::admit;
use crate::config::ConfigFile;
use crate::db::{self, Chunk, Db, PrdFile};
use crate::resolve::Placed;
use crate::surroundings::Surroundings;
use crate::{
    CONFIG_PATH, Check, Config, Entry, FileCheck, Hint, RepoPath, Source, Span, Target, Tree,
};

/// One version of a PRD or of the config. Offsets and spans are in the whole file.
pub struct Editor<'a> {
    db: &'a dyn Db,
    source: Arc<Source>,
    config: Option<&'a ConfigFile>,
    around: Surroundings<'a>,
    chunks: &'a [(usize, Chunk<'a>)],
}

impl<'a> Editor<'a> {
    pub(crate) fn new(
        db: &'a dyn Db,
        file: Option<PrdFile>,
        config: Option<&'a ConfigFile>,
        source: Arc<Source>,
    ) -> Self {
        let around = Surroundings::new(db, file.and_then(|file| file.path(db).as_ref()));
        Self {
            db,
            source,
            config,
            around,
            chunks: file.map_or(&[], |file| admit(db, file).chunks),
        }
    }

    /// The existing file that the hint at `offset` names; of two, the one whose name was last begun.
    pub fn file_at(&self, offset: usize) -> Option<RepoPath> {
        let (hint, span) = self.hint_at(offset)?;
        let before = &self.source.text()[span.start..offset];
        let path = match &hint.check {
            Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => path.clone(),
            Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => {
                match &search.target {
                    Target::File(path) => path.clone(),
                    Target::Glob(_) => search
                        .files(&self.around, self.around.prd)
                        .ok()?
                        .into_iter()
                        .next()?,
                }
            }
            Check::Structural(check) => check
                .files()
                .nth(usize::from(before.contains(" within ")))?
                .clone(),
            Check::Shell { .. } => {
                let is_edge = |c: char| c.is_whitespace() || "[]'\";&|<>()".contains(c);
                let after = &self.source.text()[offset..span.end];
                RepoPath::new(&format!(
                    "{}{}",
                    before.rsplit(is_edge).next()?,
                    after.split(is_edge).next()?
                ))
                .ok()?
            }
            Check::Http(_) | Check::Manual => return None,
        };
        (self.around.entry(&path) == Entry::File).then_some(path)
    }

    fn is_config(&self) -> bool {
        self.source.path() == CONFIG_PATH
    }

    /// The config that is in force, which may be an unsaved buffer.
    pub fn config(&self) -> Option<&'a Config> {
        self.config.map(|file| &*file.config)
    }

    fn tasks(&self) -> impl Iterator<Item = Placed<'a>> {
        self.chunks.iter().filter_map(|chunk| self.task(chunk))
    }

    fn task(&self, &(offset, chunk): &(usize, Chunk<'a>)) -> Option<Placed<'a>> {
        chunk.key(self.db).is_some().then(|| Placed {
            offset,
            lowered: db::lower_task(self.db, chunk),
        })
    }

    fn chunk_at(&self, offset: usize) -> Option<&'a (usize, Chunk<'a>)> {
        self.chunks[..self.chunks.partition_point(|(start, _)| *start <= offset)].last()
    }

    fn task_at(&self, offset: usize) -> Option<Placed<'a>> {
        self.task(self.chunk_at(offset)?)
    }

    /// The task or the `## Every Task` that holds `offset`.
    fn criteria_at(&self, offset: usize) -> Option<Placed<'a>> {
        let &(offset, chunk) = self.chunk_at(offset)?;
        let lowered = db::with_criteria(self.db, chunk)?;
        Some(Placed { offset, lowered })
    }

    fn hint_at(&self, offset: usize) -> Option<(&'a Hint, Span)> {
        let is_here = |(_, span): &(&Hint, Span)| span.range().contains(&offset);
        if self.is_config() {
            let file = self
                .config
                .filter(|file| file.source.text() == self.source.text())?;
            return file
                .config
                .verification
                .standing
                .iter()
                .map(|rule| (&rule.hint, rule.hint.span))
                .find(is_here);
        }
        let task = self.criteria_at(offset)?;
        task.lowered
            .task
            .hints()
            .map(|hint| (hint, task.place(hint.span)))
            .find(is_here)
    }
}
