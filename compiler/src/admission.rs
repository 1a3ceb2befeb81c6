//! Holds a PRD to its [limits](crate::limits) before anything is linted, and does the work on a
//! large one on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::Span;
use crate::db::{self, Chunk, Database, Db, PrdFile};
use crate::diagnostic::Finding;
use crate::limits::{self, MAX_PROBLEMS, MAX_SECTIONS, SPLIT_THE_PRD, Tally};

/// Below this many chunks, starting threads costs more than it saves.
const MIN_PARALLEL_CHUNKS: usize = 64;

pub(crate) struct Admitted<'db> {
    /// The chunks that may be looked at, each with its offset.
    pub(crate) chunks: &'db [(usize, Chunk<'db>)],
    /// Why they are not the whole file.
    pub(crate) excess: Option<Finding>,
}

pub(crate) fn admit(db: &dyn Db, file: PrdFile) -> Admitted<'_> {
    let chunks = db::chunks(db, file);
    if let Some(&(offset, _)) = chunks.get(MAX_SECTIONS) {
        let message = "the file has more than 50,000 tasks and other `#` or `##` sections";
        return Admitted {
            chunks: &[],
            excess: Some(limits::exceeded(Span::at(offset), message, SPLIT_THE_PRD)),
        };
    }
    let mut tally = Tally::default();
    for (index, &(offset, chunk)) in chunks.iter().enumerate() {
        count(db, chunk, &mut tally);
        if let Some(excess) = tally.excess(Span::at(offset)) {
            // Of too many problems, the first are still worth showing.
            let shown = if tally.has_too_many_problems() {
                index + 1
            } else {
                0
            };
            return Admitted {
                chunks: &chunks[..shown],
                excess: Some(excess),
            };
        }
    }
    Admitted {
        chunks,
        excess: None,
    }
}

/// Works through the chunks of a large file, so that later queries find them done.
pub(crate) fn warm_up(db: &Database, file: PrdFile) {
    if !(MIN_PARALLEL_CHUNKS..=MAX_SECTIONS).contains(&db::chunks(db, file).len()) {
        return;
    }
    let tally = Mutex::new(Tally::default());
    let is_within_limits = all_in_parallel(db, file, |db, chunk| {
        // The slow part, lowering and parsing the patterns, must not hold the lock.
        for placed in &db::notes(db, chunk).searches {
            placed.search.pattern.cost();
        }
        let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
        count(db, chunk, &mut tally);
        tally.excess(Span::default()).is_none()
    });
    if is_within_limits {
        let problems = AtomicUsize::new(0);
        all_in_parallel(db, file, |db, chunk| {
            let found = db::lint_chunk(db, chunk).len();
            problems.fetch_add(found, Ordering::Relaxed) + found <= MAX_PROBLEMS
        });
    }
}

fn count<'db>(db: &'db dyn Db, chunk: Chunk<'db>, tally: &mut Tally) {
    tally.add_notes(db::notes(db, chunk));
    if chunk.key(db).is_some() {
        tally.add_task(db::lower_task(db, chunk));
    }
}

/// Stops once `work` has returned false, and then does so too.
fn all_in_parallel(
    db: &Database,
    file: PrdFile,
    work: impl for<'db> Fn(&'db dyn Db, Chunk<'db>) -> bool + Sync,
) -> bool {
    let indices = 0..db::chunks(db, file).len();
    indices
        .into_par_iter()
        .with_min_len(16)
        .map_with(db.clone(), |db, index| {
            work(db, db::chunks(db, file)[index].1)
        })
        .all(|goes_on| goes_on)
}
