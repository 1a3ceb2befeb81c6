//! Groups the grammar's lines into the structure of a task. Spans are relative to the part of the PRD given.

mod blocks;
mod every_task;
mod list;
mod metadata;
mod prose;
mod sections;
mod strays;
mod task;

pub(crate) use blocks::read_allow;
pub(crate) use list::{Joined, ListItem};
pub(crate) use metadata::{Key, MetadataEntry};
pub(crate) use prose::{Prose, parse_prose};
pub(crate) use task::{TaskSyntax, parse_task};
