//! The trees that tasks work in: the user's own, and copies of it.

mod cargo_build;
pub(crate) mod changed_lines;
mod commits;
mod copies;
mod copy;
mod environment;
mod frozen_guard;
mod history;
mod job_copy;
mod losses;
mod recovery;
pub(crate) mod sandbox;
mod scratch;
mod task_tree;
mod transfer;
mod tree;
mod user_tree;
mod visible_files;
mod warm_copy;
mod watch;

pub use commits::NewCommit;
pub(crate) use commits::{Commits, Source};
pub(crate) use copies::Copies;
pub(crate) use copy::TreeCopy;
pub(crate) use frozen_guard::{FrozenGuard, list_violations};
pub(crate) use history::History;
pub(crate) use job_copy::{JobCopy, save_patch};
pub(crate) use losses::Losses;
pub(crate) use recovery::{Rescued, clear_up_after_kill};
pub(crate) use scratch::ScratchCopy;
pub(crate) use task_tree::TaskTree;
pub(crate) use transfer::{PATHS_RECORDED, Transfer, shown};
pub(crate) use tree::{Processes, Worktree};
pub(crate) use user_tree::{Shutdown, UserTree};
pub(crate) use warm_copy::WarmCopy;
pub(crate) use watch::Watch;
